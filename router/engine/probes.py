"""Keep what a probe or a scan of the servers has found."""

from __future__ import annotations

import json

from router.base.codec import Json, as_object, as_text, as_texts, digest
from router.engine.breakers import kept_server_record
from router.health.probe import Probe
from router.model.health import ToolOutline
from router.model.kinds import HEALTHY
from router.state.health import MAX_SERVERS, health_cache, last_scan, tool_schemas
from router.state.store import Store, put_bounded

_MAX_DESCRIPTION = 300
_MAX_INPUTS = 40
_HINTS = ("readOnlyHint", "destructiveHint", "openWorldHint")


def save_probes(probes: list[Probe], store: Store, now: float, complete: bool) -> None:
    """`complete` says that these are all the servers there are, so older probes of others are void."""
    health, schemas = health_cache(store), tool_schemas(store)
    if complete:
        schemas.clear()
        for entry in health["servers"].values():
            entry["probe"] = {"state": "", "reason": "", "tools": [], "at": 0.0}
    for probe in probes:
        names = [tool["name"] for tool in probe.tools]
        kept_server_record(health, probe.key)["probe"] = {
            "state": probe.state,
            "reason": probe.reason,
            "tools": names,
            "at": now,
        }
        schemas[probe.key] = {tool["name"]: _outline(tool) for tool in probe.tools}


def _outline(tool: Json) -> ToolOutline:
    schema, hints = as_object(tool.get("inputSchema")), as_object(tool.get("annotations"))
    inputs = list(as_object(schema.get("properties")).items())[:_MAX_INPUTS]
    return {
        "required": as_texts(schema.get("required"))[:_MAX_INPUTS],
        "types": {name: as_text(as_object(spec).get("type")) for name, spec in inputs},
        "description": as_text(tool.get("description"))[:_MAX_DESCRIPTION],
        "hints": {name: hints[name] for name in _HINTS if isinstance(hints.get(name), bool)},
    }


def tool_digests(probe: Probe) -> dict[str, str]:
    return {tool["name"]: digest(json.dumps(tool, sort_keys=True)) for tool in probe.tools}


def save_scan(probes: list[Probe], store: Store) -> None:
    """A server that is down keeps its last scan."""
    for probe in probes:
        if probe.state == HEALTHY:
            put_bounded(last_scan(store), probe.key, tool_digests(probe), MAX_SERVERS)
