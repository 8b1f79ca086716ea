"""What we remember between events, about one agent, its session and its project.

`model.memory` describes each record's keys. The constants here give their defaults, in the notation of
`store.conform`, so that a missing or damaged record can always be read.
"""

from __future__ import annotations

from router.front.calls import TOOL_SEARCH
from router.front.codec import as_list, as_object, as_text, digest
from router.front.store import conform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.front.codec import Json
    from router.front.request import Caller
    from router.front.store import Store
    from router.model.memory import (
        AgentRecord,
        Breaker,
        Counts,
        Cursor,
        HealthRecord,
        JobRecord,
        Listing,
        Option,
        Pending,
        RegistryEntry,
        RegistryRecord,
        ScanRecord,
        SchemasRecord,
        ServerRecord,
        SessionRecord,
        StartedCall,
        ToolOutline,
    )


MAX_ENTRIES = 128
RESTING = "command "  # In an agent's `off` table, this starts the key of a replacement that can't run.
_JOB_SECONDS = 3600
_AGENT_VERSION = 2

NO_OPTION: Option = {
    "tool": "",
    "group": "",
    "step": "",
    "how": "",
    "command": "",
    "usesCopies": False,
    "freesNothing": False,
}
JOB: JobRecord = {
    "state": "open",
    "at": 0.0,
    "route": "",
    "path": "",
    "options": [NO_OPTION],
    "named": NO_OPTION,
    "call": "",
    "batch": 0,
    "redirected": [""],
    "succeeded": [""],
    "retried": [""],
    "unread": [0],
    "failed": {"*": {"group": "", "kind": "mistake", "reason": ""}},
    "finishedBy": "",
}
PENDING: Pending = {
    "input": "",
    "action": "",
    "route": "",
    "compound": False,
    "targets": [""],
    "replacements": [""],
}
AGENT: AgentRecord = {
    "batch": 0,
    "jobs": {"*": JOB},
    "evicted": {"*": 0},
    "pending": {"*": PENDING},
    "counted": [""],
    "ignored": {"*": 0},
    "off": {"*": ""},
    "worked": [""],
    "expensive": {"*": 0},
    "previous": "",
    "lastErrors": {"*": {"error": "", "arguments": [""]}},
    "type": "",
    "permissionMode": "",
    "batchName": "",
    "held": {"*": ""},
}
STARTED_CALL: StartedCall = {
    "agent": "",
    "isUnderWay": False,
    "changes": {"*": 0},
    "runs": {"*": 0},
    "showsStatus": False,
}
SESSION: SessionRecord = {
    "clock": 0,
    "checks": {"*": {"at": 0, "hasPassed": False}},
    "changed": {"*": 0},
    "started": {"*": STARTED_CALL},
    "advised": [""],
    "read": [""],
    "turnOff": False,
    "asked": {"*": ""},
    "turnRoutes": [{"server": "", "programs": [""], "tools": [""]}],
}
COUNTS: Counts = {"calls": 0, "successes": 0}
REGISTRY_ENTRY: RegistryEntry = {
    **COUNTS,
    "tasks": {"*": COUNTS},
    "streaks": {"*": 0},
    "next": {"*": 0},
    "fixes": {"*": {"added": [""], "removed": [""]}},
}
_REGISTRY: RegistryRecord = {"tools": {}}


class Memory:
    """One caller's documents. Each is read when it is first asked for, and stored when the store commits."""

    __slots__ = ("_agent", "_caller", "_now", "store")

    def __init__(self, store: Store, caller: Caller, now: float) -> None:
        self.store = store
        self._caller = caller
        self._now = now
        self._agent: AgentRecord | None = None

    @property
    def agent(self) -> AgentRecord:
        if self._agent is None:
            agent = self.store.document(self._agent_file(""), AGENT, _AGENT_VERSION, agent_from_version_1)
            # When the clock has been set back, a job that seems to come from the future must expire too.
            jobs = agent["jobs"].items()
            agent["jobs"] = {key: job for key, job in jobs if abs(self._now - job["at"]) < _JOB_SECONDS}
            self._agent = agent
        return self._agent

    @property
    def session(self) -> SessionRecord:
        return self.store.document(f"sessions/{digest(self._caller.session)}.jsonl", SESSION)

    @property
    def health(self) -> HealthRecord:
        return health_cache(self.store)

    @property
    def cursor(self) -> Cursor:
        return self.store.document(self._agent_file(".tools"), CURSOR)

    @property
    def schemas(self) -> dict[str, dict[str, ToolOutline]]:
        return tool_schemas(self.store)

    @property
    def registry(self) -> dict[str, RegistryEntry]:
        """A copy of the registry, in which every entry has been checked."""
        return {tool: conform(entry, REGISTRY_ENTRY) for tool, entry in stored_registry(self.store).items()}

    def key_of(self, call: ToolCall) -> str:
        """Return the key of one of this agent's calls in the session's `started` table."""
        return digest(self._caller.agent + (call.id or call.fingerprint()))

    def _agent_file(self, part: str) -> str:
        """Ids come from a payload, so only their digests become file names."""
        agent = "main"
        if self._caller.agent:
            agent = digest(self._caller.agent)
        return f"sessions/{digest(self._caller.session)}.{agent}{part}.jsonl"


def stored_registry(store: Store) -> dict[str, object]:
    return store.document("registry.jsonl", _REGISTRY)["tools"]


def file_target(path: str) -> str:
    return f"file:{path}"


def resting_keys(command: str) -> list[str]:
    """Return the two keys that an agent's `off` table may have for a replacement or for its program."""
    return [RESTING + words for words in (command.partition(" ")[0], command) if command]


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
CURSOR: Cursor = {"offset": 0, "mark": "", "listing": {**_LISTING, "addedFolders": [""]}}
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
    """Return what probes saw of each tool. It is kept apart from the health cache, which most calls read."""
    return store.document("schemas.json", _SCHEMAS)["servers"]


def last_scan(store: Store) -> dict[str, dict[str, str]]:
    return store.document("scan.json", _SCAN)["servers"]


def server_record(health: HealthRecord, server: str) -> ServerRecord:
    """Return a server's record. A server that has none gets a blank one, which is not stored."""
    return health["servers"].get(server) or conform({}, _SERVER)


def empty_listing() -> Listing:
    return conform({}, CURSOR["listing"])


def tools_only(listing: Listing) -> Listing:
    """Return a listing without what holds only for its own session, as the health cache keeps it."""
    tools = listing.copy()
    tools.pop("addedFolders", None)
    return tools


# The keys that version 2 of an agent's record renamed.
_AGENT_KEYS = {"settled": "counted", "unmended": "lastErrors"}
_JOB_KEYS = {
    "invited": "named",
    "inputs": "redirected",
    "ran": "succeeded",
    "mistakes": "retried",
    "done": "finishedBy",
}
# The flags that made up a job's state, strongest first.
_STATE_FLAGS = {"done": "done", "passes": "released", "waiting": "waiting"}


def agent_from_version_1(agent: Json) -> Json:
    """Upgrade an agent's record from the first version of its format. It may be damaged in any way."""
    jobs = {
        target: _job_from_version_1(as_object(job)) for target, job in as_object(agent.get("jobs")).items()
    }
    return _renamed(agent, _AGENT_KEYS) | {"jobs": jobs}


def _job_from_version_1(old: Json) -> Json:
    kept = {key: value for key, value in old.items() if key not in ("redirected", "waiting", "passes")}
    failed = as_object(old.get("failed")).items()
    return _renamed(kept, _JOB_KEYS) | {
        "state": next((state for flag, state in _STATE_FLAGS.items() if old.get(flag)), "open"),
        "options": [_option_from_version_1(option) for option in as_list(old.get("options"))],
        "named": _option_from_version_1(old.get("invited")),
        "failed": {tool: _renamed(as_object(failure), {"rung": "group"}) for tool, failure in failed},
    }


def _option_from_version_1(old: object) -> Json:
    option = _renamed(as_object(old), {"rung": "group"})
    return option | {"usesCopies": "/tool-router-copies-" in as_text(option.get("how"))}


def _renamed(record: Json, names: dict[str, str]) -> Json:
    return {names.get(key, key): value for key, value in record.items()}


def is_known(listing: Listing) -> bool:
    """Return whether the host has listed any of the agent's tools."""
    return listing["hasLoaded"] or listing["hasDeferred"]


def is_complete(listing: Listing) -> bool:
    """Return whether an MCP tool that the listing lacks is really absent."""
    return listing["hasDeferred"] or (listing["hasLoaded"] and TOOL_SEARCH not in listing["loaded"])


def probed_tools(health: HealthRecord) -> dict[str, list[str]]:
    """Return the tools that the last probe of each server found."""
    return {
        server: entry["probe"]["tools"]
        for server, entry in health["servers"].items()
        if entry["probe"]["tools"]
    }
