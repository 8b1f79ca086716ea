"""The changes that commands make to memory: keep what a probe or a scan has found, or clear the registry."""

from __future__ import annotations

from router.engine.tool_health import kept_server_record
from router.front.codec import Json, as_object, as_text, as_texts
from router.front.memory import MAX_SERVERS, health_cache, last_scan, stored_registry, tool_schemas
from router.front.store import Store, put_bounded
from router.health.probe import Probe
from router.health.track_record import tool_digests
from router.model.memory import ToolOutline

_MAX_DESCRIPTION = 300
_MAX_INPUTS = 40
_HINTS = ("readOnlyHint", "destructiveHint", "openWorldHint")


def save_probes(probes: list[Probe], store: Store, now: float, complete: bool) -> None:
    """Store probes. With `complete` they cover every server, so older probes of other servers are dropped."""
    health = health_cache(store)
    schemas = tool_schemas(store)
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
    """Return the little that we keep of a tool's definition."""
    schema = as_object(tool.get("inputSchema"))
    hints = as_object(tool.get("annotations"))
    inputs = list(as_object(schema.get("properties")).items())[:_MAX_INPUTS]
    return {
        "required": as_texts(schema.get("required"))[:_MAX_INPUTS],
        "types": {name: as_text(as_object(spec).get("type")) for name, spec in inputs},
        "description": as_text(tool.get("description"))[:_MAX_DESCRIPTION],
        "hints": {name: hints[name] for name in _HINTS if isinstance(hints.get(name), bool)},
    }


def save_scan(probes: list[Probe], store: Store) -> None:
    """Store each tool's digest. A server that is down keeps its last scan."""
    for probe in probes:
        if probe.state == "healthy":
            put_bounded(last_scan(store), probe.key, tool_digests(probe.tools), MAX_SERVERS)


def clear_tools(store: Store) -> int:
    """Forget the registry, the rests and the refused folders. Return how many tools the registry held."""
    count = len(stored_registry(store))
    stored_registry(store).clear()
    health = health_cache(store)
    health["rests"].clear()
    for server in health["servers"].values():
        server["folders"].clear()
    return count
