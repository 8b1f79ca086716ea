"""Read what earlier sessions and scans have stored about a tool."""

from __future__ import annotations

import json

from router.front.codec import Json, digest
from router.front.memory import COUNTS
from router.model.memory import Fix, ProbeRecord, RegistryEntry

# We take an unmeasured tool to succeed this often, and give that belief the weight of this many calls.
_ASSUMED_RATE = 0.9
_ASSUMED_CALLS = 5
PROBE_SECONDS = 3600
_CLOCK_SKEW_SECONDS = 60


def is_fresh(probe: ProbeRecord, now: float) -> bool:
    """Return whether a server has been probed recently enough for the result to count."""
    return bool(probe["state"]) and -_CLOCK_SKEW_SECONDS < now - probe["at"] < PROBE_SECONDS


def success_rate(entry: RegistryEntry | None, task: str) -> float:
    """Return how often a tool succeeds at a task. It is rounded, so that noise doesn't reorder tools."""
    counts = COUNTS
    if entry:
        counts = entry["tasks"].get(task, COUNTS)
    return round(
        (counts["successes"] + _ASSUMED_RATE * _ASSUMED_CALLS) / (counts["calls"] + _ASSUMED_CALLS), 1
    )


def describe_fix(fix: Fix) -> str:
    """Say in a clause which arguments mended an error."""
    added = ", ".join(fix["added"])
    removed = ", ".join(fix["removed"])
    if added and removed:
        return f"pass {added} in place of {removed}"
    if added:
        return f"also pass {added}"
    return f"leave out {removed}"


def tool_digests(tools: list[Json]) -> dict[str, str]:
    """Return a digest of each tool's definition, by which the next scan sees what has changed."""
    return {tool["name"]: digest(json.dumps(tool, sort_keys=True)) for tool in tools}
