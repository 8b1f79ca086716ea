"""Count a call's outcome, once: update health and its jobs, and say what to do if it failed."""

from __future__ import annotations

from router.base.codec import digest
from router.classify.call import shell_command
from router.config.compiled import CLOUD_ROUTE
from router.engine.outcome import Outcome
from router.engine.registry import learn
from router.model.kinds import ABSENT, AUTH, COMMAND_REFUSED, FOLDER_REFUSED, RATE_LIMIT, REFUSED, TRANSPORT
from router.model.tools import BASH
from router.state.memory import MAX_ENTRIES, RESTING
from router.state.store import add_bounded, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.failure import Failure
    from router.model.memory import AgentRecord
    from router.model.tools import ToolCall


def count_outcome(
    call: ToolCall, text: str, failure: Failure | None, context: Context
) -> tuple[Outcome, list[str]] | None:
    """With what to tell the agent. None when another event, or a second install, has counted it."""
    memory = context.memory.agent
    if call.id and not add_bounded(memory["counted"], digest(call.id), MAX_ENTRIES):
        return None
    outcome, messages = Outcome(call, text, failure, context), []
    _update_health(outcome, context)
    mend = learn(outcome, context)
    if outcome.operation and outcome.operation.verb == "read" and outcome.operation.stored is not None:
        from router.engine.reads import keep_copy

        messages.append(keep_copy(outcome, outcome.operation, context))
    jobs = list(outcome.jobs.values())
    route = jobs[0]["route"] if jobs else outcome.route
    if outcome.has_run_replacement:
        from router.engine.replacements import note_replacement

        messages.append(note_replacement(outcome, context))
    elif failure:
        messages.append(_after_failure(outcome, failure, context))
    elif jobs:
        from router.engine.progress import note_attempt, note_success

        for job in jobs:
            note_success(job, call, outcome.group, note_attempt(memory, job, outcome.group))
    finished = bool(route) and not failure and all(job["state"] == "done" for job in jobs)
    context.log(
        {
            "event": "outcome",
            "id": call.id,
            "tool": call.tool,
            "tier": context.config.cost(call.tool),
            "failure": failure.kind if failure else None,
            "reason": failure.reason if failure else "",
            "route": route,
            "followed": outcome.follows_redirect or None,
            "finished": finished or None,
        }
    )
    return outcome, [*messages, mend]


def _after_failure(outcome: Outcome, failure: Failure, context: Context) -> str:
    if outcome.is_exit_code:
        from router.engine.quoting import quoting_advice

        if advice := quoting_advice(shell_command(outcome.call, context.config), outcome.text, context):
            return advice
        # An exit code says nothing of the job, unless that was a cloud write or this was the last way left.
        is_last_way = not outcome.compound and any(
            job["redirected"] and job["failed"] for job in outcome.jobs.values()
        )
        if outcome.route != CLOUD_ROUTE and not is_last_way:
            return ""
    from router.engine.recovery import recover

    return recover(outcome, failure, context)


def _update_health(outcome: Outcome, context: Context) -> None:
    call, failure, memory = outcome.call, outcome.failure, context.memory.agent
    if failure is None:
        memory["off"].pop(call.tool, None)
        memory["off"].pop(f"{outcome.group} {outcome.path}", None)
        if outcome.group == BASH and memory["off"]:
            _end_rests(shell_command(call, context.config), memory)
        if not context.config.tool(call.tool)["standard"]:
            add_bounded(memory["worked"], call.tool, MAX_ENTRIES)
    elif failure.kind in (ABSENT, REFUSED):
        # Saying no to one path or one command says nothing of a built-in's other calls.
        if call.server or failure.is_tool_missing:
            put_bounded(memory["off"], call.tool, failure.reason, MAX_ENTRIES)
        elif outcome.path and not shell_command(call, context.config):
            put_bounded(memory["off"], f"{outcome.group} {outcome.path}", failure.reason, MAX_ENTRIES)
    if call.server:
        _update_server(outcome, context)


def _end_rests(command: str, memory: AgentRecord) -> None:
    """A resting replacement is named again once it has worked. A pipe may hide a failure."""
    for key in list(memory["off"]):
        words = key.removeprefix(RESTING)
        if (
            words != key
            and f"{command} ".startswith(f"{words} ")
            and not any(mark in command for mark in ";|\n")
        ):
            del memory["off"][key]


def _update_server(outcome: Outcome, context: Context) -> None:
    server, failure = outcome.call.server, outcome.failure
    if failure is None or failure.kind in (TRANSPORT, RATE_LIMIT, AUTH):
        from router.engine.breakers import update_breaker

        update_breaker(server, failure, context)
        if failure is None and (entry := context.memory.health["servers"][server])["folders"]:
            from router.engine.server_refusals import note_folder_success

            note_folder_success(outcome, entry, context)
    elif failure.kind in (FOLDER_REFUSED, COMMAND_REFUSED):
        from router.engine.server_refusals import note_command_refusal, note_folder_refusal

        note = note_folder_refusal if failure.kind == FOLDER_REFUSED else note_command_refusal
        note(outcome, failure, context)
