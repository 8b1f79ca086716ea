"""A job's record from its first redirect to its end. Every change of a job's state is made here."""

from __future__ import annotations

from router.base.codec import digest
from router.model.kinds import (
    ABSENT,
    COMMAND_REFUSED,
    DOWNLOAD_STEP,
    MISTAKE,
    PASS,
    RECIPE_STEP,
    REDIRECT,
    REFUSED,
)
from router.state.memory import JOB, MAX_ENTRIES, NO_OPTION
from router.state.store import add_bounded, conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.failure import Failure
    from router.model.memory import AgentRecord, FailedTool, JobRecord, Pending, SessionRecord
    from router.model.sets import JobChange, JobState, StepKind
    from router.model.tools import ToolCall
    from router.policy.decision import Decision

MAX_JOBS = 32
_MAX_EVICTED = 512
_MAX_CALLS = 32

# open: the ladder applies. waiting: redirected, and the named tool is not tried yet.
# released: no call for it is redirected again. done: it stays until its batch ends.
_TRANSITIONS: dict[JobState, dict[JobChange, JobState]] = {
    "open": {"redirected": "waiting", "let through": "released", "finished": "done"},
    "waiting": {"tried": "open", "let through": "released", "finished": "done"},
    "released": {"finished": "done"},
    "done": {},
}


def move(record: JobRecord, change: JobChange) -> None:
    """A change that the table doesn't list leaves the state as it is. A damaged state counts as open."""
    record["state"] = _TRANSITIONS.get(record["state"], _TRANSITIONS["open"]).get(change, record["state"])


def note_decision(
    memory: AgentRecord, call: ToolCall, decision: Decision, now: float, is_editor: bool
) -> None:
    """An editor's outcome names its file, so its ordinary passes need no record, and cost no write."""
    if decision.action == REDIRECT:
        for record in open_jobs(memory, decision, now):
            move(record, "redirected")
            record.update({"named": decision.options[0], "call": call.id})
            add_bounded(record["redirected"], call.fingerprint(), _MAX_CALLS)
    elif decision.repeat:
        records = [memory["jobs"][target] for target in decision.targets]
        tool = records[0]["named"]["command"] or records[0]["named"]["tool"]
        put_bounded(memory["ignored"], tool, memory["ignored"].get(tool, 0) + 1, MAX_ENTRIES)
        for record in records:
            move(record, "let through")
            record["named"] = NO_OPTION
    if call.id and (decision.action != PASS or decision.repeat or (decision.targets and not is_editor)):
        pending: Pending = {
            "input": call.fingerprint(),
            "action": decision.action,
            "route": decision.route,
            "compound": decision.compound,
            "targets": decision.targets,
        }
        put_bounded(memory["pending"], call.id, pending, MAX_ENTRIES)


def note_advice(session: SessionRecord, name: str) -> bool:
    """False when this advice has been given before."""
    return add_bounded(session["advised"], name, MAX_ENTRIES)


def open_jobs(memory: AgentRecord, decision: Decision, now: float) -> list[JobRecord]:
    records = [_open_job(memory, target, now) for target in decision.targets]
    for index, record in enumerate(records):
        path = decision.paths[index] if decision.paths else ""
        record.update({"route": decision.route, "options": decision.options, "path": path})
    return records


def _open_job(memory: AgentRecord, target: str, now: float) -> JobRecord:
    """The record of this job, started afresh if there is none or the last one is done."""
    job = memory["jobs"].get(target)
    if job is None or job["state"] == "done":
        job = conform({}, JOB)
    job.update({"at": now, "batch": memory["batch"]})
    if target not in memory["jobs"] and len(memory["jobs"]) >= MAX_JOBS:
        # Its repeat must still pass, or a very large batch would be redirected for ever.
        oldest, evicted = next(iter(memory["jobs"].items()))
        if evicted["state"] == "waiting":
            put_bounded(memory["evicted"], digest(oldest), evicted["batch"], _MAX_EVICTED)
    put_bounded(memory["jobs"], target, job, MAX_JOBS)
    return job


def note_attempt(memory: AgentRecord, record: JobRecord, group: str) -> StepKind:
    """Returns the kind of step, if the call was one that we named and that doesn't finish the job."""
    named = record["named"]
    if named["group"] != group:
        return ""
    move(record, "tried")
    memory["ignored"].pop(named["command"] or named["tool"], None)
    return named["step"]


def note_success(record: JobRecord, call: ToolCall, group: str, step: StepKind) -> None:
    if step == RECIPE_STEP:
        move(record, "let through")
    elif step == DOWNLOAD_STEP:
        record["named"] = NO_OPTION
    else:
        move(record, "finished")
        record["finishedBy"] = group
        add_bounded(record["succeeded"], call.fingerprint(), _MAX_CALLS)


def note_unread(memory: AgentRecord, record: JobRecord, group: str) -> bool:
    """Returns whether this is the first batch in which the file was not read: that one is no failure."""
    note_attempt(memory, record, group)
    record["unread"] = record["unread"] or [memory["batch"]]
    return record["unread"] == [memory["batch"]]


def note_failure(record: JobRecord, call: ToolCall, group: str, step: StepKind, failure: Failure) -> bool:
    """Returns whether the agent may try the same tool again."""
    from router.policy.fallback import MAX_FAILED_TOOLS

    kind, failed = failure.kind, record["failed"]
    if kind == MISTAKE and step == DOWNLOAD_STEP:
        record["named"] = NO_OPTION  # trying to read is all that the prerequisite asks
        return True
    if kind == MISTAKE and call.server and add_bounded(record["retried"], group, _MAX_CALLS):
        return True
    if not any(earlier["group"] == group for earlier in failed.values()):
        entry: FailedTool = {"group": group, "kind": kind, "reason": failure.reason}
        put_bounded(failed, call.tool, entry, _MAX_CALLS)
    record["named"] = NO_OPTION
    # What the user refused, or hasn't permitted a built-in to do, is not taken to another tool.
    is_forbidden = kind in (REFUSED, COMMAND_REFUSED) or (kind == ABSENT and not call.server)
    is_over = is_forbidden or len(failed) >= MAX_FAILED_TOOLS
    move(record, "let through" if is_over else "tried")
    return False


def forgo_retry(record: JobRecord, group: str) -> None:
    add_bounded(record["retried"], group, _MAX_CALLS)


def note_failed_replacement(record: JobRecord, frees_original: bool) -> None:
    record["named"] = NO_OPTION
    if frees_original:
        move(record, "let through")
