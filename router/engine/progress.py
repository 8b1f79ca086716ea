"""A job's record, from its first redirect to its end. Every change of a job's state is made here."""

from __future__ import annotations

from router.front.calls import ToolCall
from router.front.codec import digest
from router.front.events import Failure
from router.front.memory import JOB, MAX_ENTRIES, NO_OPTION, resting_keys
from router.front.store import add_bounded, conform, put_bounded
from router.model.memory import AgentRecord, FailedTool, JobRecord, Pending, SessionRecord
from router.model.sets import JobChange, JobState, StepKind
from router.policy.decide import Decision
from router.policy.messages import MAX_FAILED_TOOLS

MAX_JOBS = 32
_MAX_EVICTED = 512
_MAX_CALLS = 32

# open: the route's ladder applies to the job.
# waiting: a call was redirected, and the agent has not tried the named tool yet.
# released: no call for the job is redirected again.
# done: a tool has finished the job. The record stays until its batch ends.
_TRANSITIONS: dict[JobState, dict[JobChange, JobState]] = {
    "open": {"redirected": "waiting", "let through": "released", "finished": "done"},
    "waiting": {"tried": "open", "let through": "released", "finished": "done"},
    "released": {"finished": "done"},
    "done": {},
}


def move(record: JobRecord, change: JobChange) -> None:
    """Apply a change to a job's state. A change that the table doesn't list leaves the state as it is."""
    transitions = _TRANSITIONS.get(record["state"], _TRANSITIONS["open"])  # A damaged state counts as open.
    record["state"] = transitions.get(change, record["state"])


def note_decision(
    memory: AgentRecord, call: ToolCall, decision: Decision, now: float, is_editor: bool
) -> None:
    """Update the jobs that a decision is about, and keep the call as pending until it ends."""
    if decision.action == "redirect":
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
    # An edit's outcome names its own file, so an edit that simply passes needs no record.
    needs_record = decision.action != "pass" or decision.repeat or (decision.targets and not is_editor)
    if call.id and needs_record:
        pending: Pending = {
            "input": call.fingerprint(),
            "action": decision.action,
            "route": decision.route,
            "compound": decision.compound,
            "targets": decision.targets,
            "replacements": [],
        }
        if decision.action == "rewrite":
            pending["targets"] = [job.targets[0] for job, _ in decision.swaps]
            pending["replacements"] = [offer.command for _, offer in decision.swaps]
        put_bounded(memory["pending"], call.id, pending, MAX_ENTRIES)


def rest_replacement(agent: AgentRecord, command: str, reason: str) -> None:
    """Stop naming a replacement that could not run. It is named again once it has worked."""
    put_bounded(agent["off"], resting_keys(command)[-1], reason, MAX_ENTRIES)


def let_through(memory: AgentRecord, targets: list[str], route: str, now: float) -> None:
    """Let the next calls for these jobs pass, though none of them was redirected."""
    for target in targets:
        record = _open_job(memory, target, now)
        record.update({"route": route, "named": NO_OPTION})
        move(record, "let through")


def note_advice(session: SessionRecord, name: str) -> bool:
    """Note that some advice is given. Return False if this session has had it before."""
    return add_bounded(session["advised"], name, MAX_ENTRIES)


def open_jobs(memory: AgentRecord, decision: Decision, now: float) -> list[JobRecord]:
    """Return the record of each of a decision's jobs, updated with the decision's route and options."""
    records = [_open_job(memory, target, now) for target in decision.targets]
    for record, path in zip(records, decision.paths or [""] * len(records), strict=True):
        record.update({"route": decision.route, "options": decision.options, "path": path})
    return records


def _open_job(memory: AgentRecord, target: str, now: float) -> JobRecord:
    """Return a job's record. It starts afresh if there is none, or if the last one is done."""
    job = memory["jobs"].get(target)
    if job is None or job["state"] == "done":
        job = conform({}, JOB)
    job.update({"at": now, "batch": memory["batch"]})
    if target not in memory["jobs"] and len(memory["jobs"]) >= MAX_JOBS:
        # The oldest job makes way. Its repeat must still pass, or a huge batch would be redirected for ever.
        oldest, evicted = next(iter(memory["jobs"].items()))
        if evicted["state"] == "waiting":
            put_bounded(memory["evicted"], digest(oldest), evicted["batch"], _MAX_EVICTED)
    put_bounded(memory["jobs"], target, job, MAX_JOBS)
    return job


def note_attempt(memory: AgentRecord, record: JobRecord, group: str) -> StepKind:
    """Note that the agent has tried a tool. If we named it as a step towards the job, return that step."""
    named = record["named"]
    if named["group"] != group:
        return ""
    move(record, "tried")
    memory["ignored"].pop(named["command"] or named["tool"], None)
    return named["step"]


def note_success(record: JobRecord, call: ToolCall, group: str, step: StepKind) -> None:
    if step == "recipe":
        # The agent has edited a downloaded cloud object. It must now upload it with a call like its first.
        move(record, "let through")
    elif step == "download":
        record["named"] = NO_OPTION
    else:
        move(record, "finished")
        record["finishedBy"] = group
        add_bounded(record["succeeded"], call.fingerprint(), _MAX_CALLS)


def note_unread(memory: AgentRecord, record: JobRecord, group: str) -> bool:
    """Note that the host wants the file read first.

    Return True in the first such batch, which is no failure.
    """
    note_attempt(memory, record, group)
    record["unread"] = record["unread"] or [memory["batch"]]
    return record["unread"] == [memory["batch"]]


def note_failure(record: JobRecord, call: ToolCall, group: str, step: StepKind, failure: Failure) -> bool:
    """Note that a tool has failed at a job. Return whether the agent may try the same tool again."""
    kind = failure.kind
    failed = record["failed"]
    if kind == "mistake" and step == "download":
        record["named"] = NO_OPTION  # The step only asks the agent to try to read the object.
        return True
    if kind == "mistake" and call.server and add_bounded(record["retried"], group, _MAX_CALLS):
        return True
    if not any(earlier["group"] == group for earlier in failed.values()):
        entry: FailedTool = {"group": group, "kind": kind, "reason": failure.reason}
        put_bounded(failed, call.tool, entry, _MAX_CALLS)
    record["named"] = NO_OPTION
    # What the user refused, or hasn't permitted a built-in to do, is not taken to another tool.
    is_forbidden = kind in ("refused", "command-refused") or (kind == "absent" and not call.server)
    if is_forbidden or len(failed) >= MAX_FAILED_TOOLS:
        move(record, "let through")
    else:
        move(record, "tried")
    return False


def forgo_retry(record: JobRecord, group: str) -> None:
    """Use up the one retry that a tool gets after a mistake."""
    add_bounded(record["retried"], group, _MAX_CALLS)


def note_failed_replacement(record: JobRecord, frees_original: bool) -> None:
    record["named"] = NO_OPTION
    if frees_original:
        move(record, "let through")
