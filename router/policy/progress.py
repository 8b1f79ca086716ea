"""How a job's record changes as calls are decided and their outcomes come in."""

from __future__ import annotations

from router.policy.decision import ABSENT, DOWNLOAD_STEP, MISTAKE, PASS, RECIPE_STEP, REDIRECT, REFUSED
from router.state.memory import MAX_ENTRIES, OPTION, open_job
from router.state.store import add_bounded, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.policy.decision import Decision

MAX_FAILED_RUNGS = 3
_MAX_INPUTS = 32


def earlier_action(memory: Json, call: ToolCall) -> str:
    """What a second install has answered this very call already; empty when none has."""
    pending = memory["pending"].get(call.id)
    return str(pending["action"]) if pending and pending["input"] == call.fingerprint() else ""


def note_decision(memory: Json, call: ToolCall, decision: Decision, now: float, is_editor: bool) -> None:
    """An editor's outcome names its file, so its ordinary passes need no record, and cost no write."""
    if decision.action == REDIRECT:
        for record in open_jobs(memory, decision, now):
            record.update(invited=decision.options[0], redirected=True, waiting=True, call=call.id)
            add_bounded(record["inputs"], call.fingerprint(), _MAX_INPUTS)
    elif decision.repeat:
        records = [memory["jobs"][target] for target in decision.targets]
        tool = records[0]["invited"]["tool"]
        put_bounded(memory["ignored"], tool, memory["ignored"].get(tool, 0) + 1, MAX_ENTRIES)
        for record in records:
            record.update(waiting=False, passes=True, invited=dict(OPTION))
    if call.id and (decision.action != PASS or decision.repeat or (decision.targets and not is_editor)):
        pending = {
            "input": call.fingerprint(),
            "action": decision.action,
            "route": decision.route,
            "compound": decision.compound,
        }
        put_bounded(memory["pending"], call.id, pending | {"targets": decision.targets}, MAX_ENTRIES)


def open_jobs(memory: Json, decision: Decision, now: float) -> list[Json]:
    records = [open_job(memory, target, now) for target in decision.targets]
    for index, record in enumerate(records):
        record.update(route=decision.route, options=decision.options)
        record["path"] = decision.paths[index] if decision.paths else ""
    return records


def jobs_attempted(
    memory: Json, rung: str, targets: list[str], may_serve: Callable[[str, Json], bool]
) -> dict[str, Json]:
    """The jobs that a call was an attempt at: its own, or else the oldest that its tool was named for."""
    live = {target: record for target, record in memory["jobs"].items() if not record["done"]}
    own = {target: live[target] for target in targets if target in live}
    if own or rung == "Bash":
        return own
    named = {
        target: record
        for target, record in live.items()
        if record["invited"]["rung"] == rung and may_serve(target, record)
    }
    oldest = next((record["call"] for record in named.values()), "")
    return {target: record for target, record in named.items() if record["call"] == oldest}


def note_attempt(memory: Json, record: Json, rung: str) -> str:
    """Returns the kind of step, if the call was one that we named and that doesn't finish the job."""
    invited = record["invited"]
    if invited["rung"] != rung:
        return ""
    record["waiting"] = False
    memory["ignored"].pop(invited["tool"], None)
    return str(invited["step"])


def note_success(record: Json, call: ToolCall, rung: str, step: str) -> None:
    if step == RECIPE_STEP:
        record["passes"] = True
    elif step == DOWNLOAD_STEP:
        record["invited"] = dict(OPTION)
    else:
        record.update(done=rung, waiting=False)
        add_bounded(record["ran"], call.fingerprint(), _MAX_INPUTS)


def note_unread(memory: Json, record: Json, rung: str) -> bool:
    """Returns whether this is the first batch in which the file was not read: that one is no failure."""
    note_attempt(memory, record, rung)
    record["unread"] = record["unread"] or [memory["batch"]]
    return bool(record["unread"] == [memory["batch"]])


def note_failure(record: Json, call: ToolCall, rung: str, step: str, kind: str, reason: str) -> bool:
    """Returns whether the agent may try the same tool again."""
    if kind == MISTAKE and step == DOWNLOAD_STEP:
        record["invited"] = dict(OPTION)  # trying to read is all that the prerequisite asks
        return True
    if kind == MISTAKE and call.server and add_bounded(record["mistakes"], rung, _MAX_INPUTS):
        return True
    if not any(failure["rung"] == rung for failure in record["failed"].values()):
        put_bounded(record["failed"], call.tool, {"rung": rung, "kind": kind, "reason": reason}, _MAX_INPUTS)
    record.update(waiting=False, invited=dict(OPTION))
    # What the user refused, or hasn't permitted a built-in to do, is not taken to another tool.
    if kind == REFUSED or (kind == ABSENT and not call.server) or len(record["failed"]) >= MAX_FAILED_RUNGS:
        record["passes"] = True
    return False
