"""The health cache: one JSON file per project. docs/formats.md describes it."""

from __future__ import annotations

from router.health.breaker import BREAKER
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.state.store import Store

PROBE_SECONDS = 3600
MAX_PROBED_TOOLS = 500
MAX_SERVERS = 128

# One agent's tool list. `loaded` and `deferred` count only when `hasLoaded` and `hasDeferred` are set.
LISTING = {
    "loaded": [""],
    "deferred": [""],
    "hasLoaded": False,
    "hasDeferred": False,
    "pending": [""],
    "needsAuth": [""],
    "failed": [""],
}
_SERVER = {
    "breaker": BREAKER,
    "probe": {"state": "", "reason": "", "tools": [""], "at": 0.0},
}
_HEALTH = {
    "servers": {"*": _SERVER},
    "lastSession": {"id": "", "at": 0.0, "listing": LISTING, "configured": [""]},
    "notices": [""],
}


def health_cache(store: Store) -> Json:
    return store.document("health.json", _HEALTH)


def server_entry(health: Json, server: str) -> Json:
    """The entry to change, made if there is none."""
    if server not in health["servers"]:
        put_bounded(health["servers"], server, conform({}, _SERVER), MAX_SERVERS)
    entry: Json = health["servers"][server]
    return entry


def is_fresh(probe: Json, now: float) -> bool:
    return bool(probe["state"]) and -60 < now - probe["at"] < PROBE_SECONDS


def empty_listing() -> Json:
    return dict(conform({}, LISTING))


def is_known(listing: Json) -> bool:
    return bool(listing["hasLoaded"] or listing["hasDeferred"])


def is_complete(listing: Json) -> bool:
    """Whether an MCP tool that the listing lacks is really absent."""
    return bool(listing["hasDeferred"] or (listing["hasLoaded"] and "ToolSearch" not in listing["loaded"]))


def tool_schemas(store: Store) -> Json:
    """Server -> tool -> what probes saw of it. Apart from the cache, which is read on most routed calls."""
    shape = {"servers": {"*": {"*": {"required": [""], "types": {"*": ""}, "description": ""}}}}
    servers: Json = store.document("schemas.json", shape)["servers"]
    return servers


def probed_tools(health: Json) -> dict[str, list[str]]:
    return {
        server: entry["probe"]["tools"]
        for server, entry in health["servers"].items()
        if entry["probe"]["tools"]
    }
