"""How far a tool list or a probe can be believed."""

from __future__ import annotations

from router.model.tools import TOOL_SEARCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.health import HealthRecord, Listing, ProbeRecord

PROBE_SECONDS = 3600


def is_fresh(probe: ProbeRecord, now: float) -> bool:
    return bool(probe["state"]) and -60 < now - probe["at"] < PROBE_SECONDS


def is_known(listing: Listing) -> bool:
    return listing["hasLoaded"] or listing["hasDeferred"]


def is_complete(listing: Listing) -> bool:
    """Whether an MCP tool that the listing lacks is really absent."""
    return listing["hasDeferred"] or (listing["hasLoaded"] and TOOL_SEARCH not in listing["loaded"])


def probed_tools(health: HealthRecord) -> dict[str, list[str]]:
    return {
        server: entry["probe"]["tools"]
        for server, entry in health["servers"].items()
        if entry["probe"]["tools"]
    }
