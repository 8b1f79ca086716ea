"""Follow up on an outcome that is not ordinary: update health and jobs, and advise the agent."""

from __future__ import annotations

from collections.abc import Iterable

from router.assist.distiller import distill_result
from router.assist.schema_errors import explain_schema_error
from router.engine import progress
from router.engine.recovery import (
    after_failure,
    after_replacement,
    after_requirement,
    has_run_replacement,
    has_tried_requirement,
)
from router.engine.rewrite_outcomes import after_rewrite
from router.engine.tool_health import update_server, update_streak
from router.front.calls import ToolCall, split_tool
from router.front.config import CLOUD_ROUTE, EXPENSIVE
from router.front.context import Context
from router.front.failures import error_signature
from router.front.memory import MAX_ENTRIES
from router.front.outcomes import MAX_PER_TOOL, Outcome, argument_names, log_outcome
from router.front.store import add_bounded, put_bounded
from router.front.systems import Operation, tool_operation
from router.health.track_record import describe_fix
from router.model.facts import is_quiet, may_speak
from router.model.memory import LastError, RegistryEntry, SessionRecord
from router.policy.cloud import is_narrowed, left_out_by, mark_after_read
from router.state.copies import save_copy

_MAX_ERROR_LENGTH = 4000


def follow_up(outcome: Outcome, result: object, context: Context) -> None:
    """`result` is the call's result in the form that the tool gave it."""
    call = outcome.call
    failure = outcome.failure
    messages = context.reply.context
    operation = _operation_of(outcome, context)
    if call.server:
        update_server(outcome, context)
    is_tool_resting = update_streak(outcome, context)

    if operation and operation.verb == "read" and operation.stored is not None:
        messages.append(_keep_copy(outcome, operation, context))
    if outcome.rewrite:
        messages.append(after_rewrite(outcome, outcome.rewrite, context))
    elif has_tried_requirement(outcome):
        after_requirement(outcome, context)
    elif has_run_replacement(outcome):
        messages.append(after_replacement(outcome, context))
    elif failure:
        messages.append(after_failure(outcome, failure, is_tool_resting, context))
    else:
        for job in outcome.jobs.values():
            step = progress.note_attempt(context.memory.agent, job, outcome.group)
            progress.note_success(job, call, outcome.group, step)
    log_outcome(outcome, context)

    if failure and failure.kind == "mistake" and outcome.entry:
        messages.append(_advice_on_mending(outcome, outcome.entry, context))
    if not failure and may_speak(context.facts):
        if context.config.cost(call.tool) == EXPENSIVE:
            messages.append(_advice_on_repeats(outcome, context))
        _distill(call, result, context)


def _operation_of(outcome: Outcome, context: Context) -> Operation | None:
    """For a cloud system's tool, return what it did, and keep only the jobs that are about its object."""
    call = outcome.call
    if not call.server or not (system := context.config.system_of(call.server)):
        return None
    operation = tool_operation(call, system)
    if operation.id:
        outcome.find_jobs(context.memory.agent, lambda target, _: operation.may_be(target))
    return operation


def note_read(session: SessionRecord, call: ToolCall, operation: Operation, jobs: Iterable[str] = ()) -> None:
    """Note that the agent has tried to read a stored cloud object, as it must before it changes one."""
    for target in dict.fromkeys((operation.target, *jobs)):
        add_bounded(session["read"], mark_after_read(session, call, operation, target), MAX_ENTRIES)


def _keep_copy(outcome: Outcome, operation: Operation, context: Context) -> str:
    """Save a cloud object that the agent has read, so that it can undo a change. Return what to tell it."""
    note_read(context.memory.session, outcome.call, operation, outcome.jobs)
    route = context.config.routes[CLOUD_ROUTE]
    is_wanted = route["downloadFirst"] and not is_quiet(route, context.facts)
    if outcome.failure or context.memory.store.dry or not is_wanted:
        return ""
    try:
        return f"tool-router: {_save_copy(outcome.call, operation, outcome.text, context)}"
    except OSError as error:
        context.log({"event": "error", "reason": f"could not save a copy: {type(error).__name__}"})
        what = f"{operation.noun} {operation.id}"
        return f"tool-router: no copy of {what} could be saved; keep one yourself before changing it."


def _save_copy(call: ToolCall, operation: Operation, text: str, context: Context) -> str:
    """Only a whole copy is offered as a way to undo. Raises OSError."""
    folder = context.facts.copies_folder()
    what = f"{operation.noun} {operation.id}"
    if not text.strip() or context.facts.host.is_abridged(text):
        return f"the whole reply for {what} didn't come through, so no copy was saved. Keep one yourself."
    if is_narrowed(call, operation):
        path = save_copy(folder, f"{operation.file_name}-part", text, context.now)
        return f"this reply, kept in {path}, may be only a part of {what}. Before a change, read it whole."
    path = save_copy(folder, operation.file_name, text, context.now)
    if left_out := left_out_by(call.tool, operation):
        return f"saved this reply for {what} to {path}. It leaves out {left_out}, so it can't restore it all."
    return f"saved this reply for {what} to {path}. Use it to undo a bad change."


def _advice_on_mending(outcome: Outcome, entry: RegistryEntry, context: Context) -> str:
    """Return what is known about mending a mistaken call, and note the mistake to learn what mends it."""
    call = outcome.call
    signature = error_signature(outcome.text, call)
    names = argument_names(call)
    wrong_fields = _wrong_fields(call, outcome.text[:_MAX_ERROR_LENGTH], context)
    # A built-in tool's other errors are mended by other values, so new names after one would be chance.
    if call.server or wrong_fields:
        mistake: LastError = {"error": signature, "arguments": names}
        tool = context.config.canonical(call.tool)
        put_bounded(context.memory.agent["lastErrors"], tool, mistake, MAX_PER_TOOL)

    hints = []
    if wrong_fields:
        hints.append(wrong_fields)
    fix = entry["fixes"].get(signature)
    if fix and (set(fix["added"]) - set(names) or set(fix["removed"]) & set(names)):
        hints.append(f"What mended this error before: {describe_fix(fix)}.")
    hints += context.config.fixes_for(call.tool, outcome.text)
    if not any(hints) or not may_speak(context.facts):
        return ""
    return f"tool-router, on {context.facts.host.spell(call.tool)}: {' '.join(hints)}"


def _wrong_fields(call: ToolCall, error: str, context: Context) -> str:
    """Return a sentence that names the arguments that an error is about, or an empty string."""
    named_by_host = context.facts.host.input_faults(call, error)
    if named_by_host is None:
        return ""  # A command's output may well hold some other program's schema error.
    outline = context.memory.schemas.get(call.server, {}).get(split_tool(call.tool)[1])
    return explain_schema_error(error, call, outline, *named_by_host)


def _advice_on_repeats(outcome: Outcome, context: Context) -> str:
    """Count an expensive call, and say so the first time that it repeats an identical one."""
    agent = context.memory.agent
    fingerprint = outcome.call.fingerprint()
    if outcome.route:
        # This call changed something, so reading the same thing again is no waste.
        counts = agent["expensive"].items()
        agent["expensive"] = {key: count for key, count in counts if count > 1 or key == fingerprint}
    count = agent["expensive"].get(fingerprint, 0) + 1
    put_bounded(agent["expensive"], fingerprint, count, MAX_ENTRIES)
    if count != 2:
        return ""
    tool = context.facts.host.spell(outcome.call.tool)
    return (
        f"tool-router: this expensive {tool} call repeats an identical one. Reuse the result where you can."
    )


def _distill(call: ToolCall, result: object, context: Context) -> None:
    can_replace = call.server and context.host.abilities.replaces_results and not context.memory.store.dry
    if can_replace and context.config.is_distilled(call.tool):
        context.reply.result, records = distill_result(call, result, context.facts)
        for record in records:
            context.log(record)
