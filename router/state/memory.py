"""Open what is remembered of one caller: its agent, its session, and its project."""

from __future__ import annotations

from router.base.codec import digest
from router.state.store import conform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.model.health import Cursor, HealthRecord, ToolOutline
    from router.model.memory import (
        AgentRecord,
        Counts,
        JobRecord,
        Option,
        Pending,
        RegistryEntry,
        RegistryRecord,
        SessionRecord,
    )
    from router.model.request import Caller
    from router.state.store import Store

MAX_ENTRIES = 128
RESTING = "command "  # starts the key of a replacement that rests, in an agent's `off` table
_JOB_SECONDS = 3600
_AGENT_VERSION = 2

# These give each record's defaults, in the notation of `store.conform`. `model.memory` describes the keys.
NO_OPTION: Option = {"tool": "", "group": "", "step": "", "how": "", "command": "", "usesCopies": False}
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
PENDING: Pending = {"input": "", "action": "", "route": "", "compound": False, "targets": [""]}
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
SESSION: SessionRecord = {
    "advised": [""],
    "read": [""],
    "turnOff": False,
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
    """Each document is read when it is first asked for, and kept when the store commits."""

    __slots__ = ("_agent", "_caller", "_now", "store")

    def __init__(self, store: Store, caller: Caller, now: float) -> None:
        self.store = store
        self._caller = caller
        self._now = now
        self._agent: AgentRecord | None = None

    @property
    def agent(self) -> AgentRecord:
        if self._agent is None:
            agent = self.store.document(self._agent_file(""), AGENT, _AGENT_VERSION, _upgraded)
            # abs(): after the clock is set back, a job from the future must expire too.
            jobs = agent["jobs"].items()
            agent["jobs"] = {key: job for key, job in jobs if abs(self._now - job["at"]) < _JOB_SECONDS}
            self._agent = agent
        return self._agent

    @property
    def session(self) -> SessionRecord:
        return self.store.document(f"sessions/{digest(self._caller.session)}.jsonl", SESSION)

    @property
    def health(self) -> HealthRecord:
        from router.state.health import health_cache

        return health_cache(self.store)

    @property
    def cursor(self) -> Cursor:
        from router.state.health import CURSOR

        return self.store.document(self._agent_file(".tools"), CURSOR)

    @property
    def schemas(self) -> dict[str, dict[str, ToolOutline]]:
        from router.state.health import tool_schemas

        return tool_schemas(self.store)

    @property
    def registry(self) -> dict[str, RegistryEntry]:
        """A copy, with every entry checked."""
        return {tool: conform(entry, REGISTRY_ENTRY) for tool, entry in stored_registry(self.store).items()}

    def _agent_file(self, part: str) -> str:
        """Ids come from a payload, so only their digests become file names."""
        session, agent = self._caller.session, self._caller.agent
        return f"sessions/{digest(session)}.{digest(agent) if agent else 'main'}{part}.jsonl"


def stored_registry(store: Store) -> dict[str, object]:
    return store.document("registry.jsonl", _REGISTRY)["tools"]


def file_target(path: str) -> str:
    return f"file:{path}"


def resting_keys(command: str) -> list[str]:
    """Where an agent's `off` table notes that a replacement's program, or just this replacement, rests."""
    return [RESTING + words for words in (command.partition(" ")[0], command) if command]


def _upgraded(stored: Json) -> Json:
    from router.state.upgrades import agent_from_version_1

    return agent_from_version_1(stored)
