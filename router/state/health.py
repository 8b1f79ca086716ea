"""Open the health cache, and what probes saw. `model.health` describes the keys."""

from __future__ import annotations

from router.state.store import conform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.health import (
        Breaker,
        Cursor,
        HealthRecord,
        Listing,
        ScanRecord,
        SchemasRecord,
        ServerRecord,
        ToolOutline,
    )
    from router.state.store import Store

MAX_SERVERS = 128

BREAKER: Breaker = {
    "failures": 0,
    "timesOpened": 0,
    "openUntil": 0.0,
    "reason": "",
    "trialJob": "",
    "trialUntil": 0.0,
    "lockedOut": [""],
}
_LISTING: Listing = {
    "loaded": [""],
    "deferred": [""],
    "hasLoaded": False,
    "hasDeferred": False,
    "pending": [""],
    "needsAuth": [""],
    "failed": [""],
}
CURSOR: Cursor = {"offset": 0, "mark": "", "listing": _LISTING}
_SERVER: ServerRecord = {
    "breaker": BREAKER,
    "sessions": {"*": BREAKER},
    "folders": {"*": {"at": 0.0, "reason": "", "allowed": [""]}},
    "probe": {"state": "", "reason": "", "tools": [""], "at": 0.0},
}
_HEALTH: HealthRecord = {
    "servers": {"*": _SERVER},
    "rests": {"*": {"*": BREAKER}},
    "lastSession": {"id": "", "at": 0.0, "listing": _LISTING, "configured": [""]},
    "missingPrograms": [""],
    "notices": [""],
}
_OUTLINE: ToolOutline = {"required": [""], "types": {"*": ""}, "description": "", "hints": {"*": False}}
_SCHEMAS: SchemasRecord = {"servers": {"*": {"*": _OUTLINE}}}
_SCAN: ScanRecord = {"servers": {"*": {"*": ""}}}


def health_cache(store: Store) -> HealthRecord:
    return store.document("health.json", _HEALTH)


def tool_schemas(store: Store) -> dict[str, dict[str, ToolOutline]]:
    """Apart from the health cache, which is read on most routed calls."""
    return store.document("schemas.json", _SCHEMAS)["servers"]


def last_scan(store: Store) -> dict[str, dict[str, str]]:
    return store.document("scan.json", _SCAN)["servers"]


def server_record(health: HealthRecord, server: str) -> ServerRecord:
    """A blank one, which is not kept, for a server that has none."""
    return health["servers"].get(server) or conform({}, _SERVER)


def empty_listing() -> Listing:
    return conform({}, _LISTING)
