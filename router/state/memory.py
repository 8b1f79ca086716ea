"""What is remembered of one session, and of each agent in it."""

from __future__ import annotations

from router.base.codec import digest
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.state.store import Store

MAX_JOBS = 32
MAX_ENTRIES = 128
_MAX_EVICTED = 512
_JOB_SECONDS = 3600
_JOB_BATCHES = 30

# One usable rung of a job, kept so that a failure can be answered without the call that started the job.
OPTION = {"tool": "", "rung": "", "step": "", "how": "", "command": ""}

JOB = {
    "at": 0.0,
    "route": "",
    "path": "",
    "options": [OPTION],
    "invited": OPTION,  # the rung that we named last
    "redirected": False,
    "waiting": False,  # redirected, and the named tool is not tried yet
    "call": "",  # the id and the batch of the call that was redirected
    "batch": 0,
    "inputs": [""],  # digests of the calls that were redirected
    "ran": [""],  # and of those that then succeeded
    "mistakes": [""],  # tools that have had their one retry
    "unread": [0],  # the batches in which the host wanted the file read first
    "failed": {"*": {"rung": "", "kind": "", "reason": ""}},
    "passes": False,
    "done": "",  # the rung that finished it
}

# A classed call between PreToolUse and its outcome.
PENDING = {"input": "", "action": "", "route": "", "compound": False, "targets": [""]}

_AGENT = {
    "batch": 0,
    "jobs": {"*": JOB},
    "evicted": {"*": 0},  # digest of a redirected job that no longer fits above -> its batch
    "pending": {"*": PENDING},
    "settled": [""],  # ids of the calls whose outcome is counted
    "ignored": {"*": 0},
    "off": {"*": ""},  # tool, or "rung path" -> why it is off for this agent
    "worked": [""],
    "expensive": {"*": 0},
    "previous": "",  # the last tool that succeeded
    "unmended": {"*": {"error": "", "arguments": [""]}},
}

_SESSION = {
    "advised": [""],
    "read": [""],  # stored cloud objects that the session has tried to read
    "turnOff": False,
    "turnRoutes": [{"server": "", "programs": [""], "tools": [""]}],
}


def file_name(session: str, agent: str | None = None, part: str = "") -> str:
    """Ids come from a payload, so only their digests become file names."""
    owner = "" if agent is None else f".{digest(agent) if agent else 'main'}"
    return f"sessions/{digest(session)}{owner}{part}.jsonl"


def file_target(path: str) -> str:
    return f"file:{path}"


def session_memory(store: Store, session: str) -> Json:
    return store.document(file_name(session), _SESSION)


def agent_memory(store: Store, session: str, agent: str, now: float) -> Json:
    memory = store.document(file_name(session, agent), _AGENT)
    # abs(): after the clock is set back, a job from the future must expire too.
    memory["jobs"] = {key: job for key, job in memory["jobs"].items() if abs(now - job["at"]) < _JOB_SECONDS}
    return memory


def open_job(memory: Json, target: str, now: float) -> Json:
    """The record of this job, started afresh if there is none or the last one is done."""
    job: Json | None = memory["jobs"].get(target)
    if job is None or job["done"]:
        job = conform({}, JOB)
    assert job is not None
    job.update(at=now, batch=memory["batch"])
    if target not in memory["jobs"] and len(memory["jobs"]) >= MAX_JOBS:
        # Its repeat must still pass, or a very large batch would be redirected for ever.
        oldest, evicted = next(iter(memory["jobs"].items()))
        if evicted["waiting"]:
            put_bounded(memory["evicted"], digest(oldest), evicted["batch"], _MAX_EVICTED)
    put_bounded(memory["jobs"], target, job, MAX_JOBS)
    return job


def was_evicted(memory: Json, target: str) -> bool:
    """Whether this job was redirected in an earlier batch, and its record has made way for others."""
    return bool(memory["evicted"].get(digest(target), memory["batch"]) != memory["batch"])


def end_batch(memory: Json) -> None:
    """Finished jobs are kept until now, so that the rest of their batch isn't redirected halfway."""
    stale = memory["batch"] - _JOB_BATCHES
    memory["jobs"] = {
        key: job for key, job in memory["jobs"].items() if not job["done"] and job["batch"] > stale
    }
    memory["evicted"] = {key: batch for key, batch in memory["evicted"].items() if batch > stale}
    memory["pending"] = {}
    if memory["jobs"] or memory["evicted"]:
        memory["batch"] += 1
