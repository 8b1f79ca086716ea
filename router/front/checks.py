"""Keep the session's record of when each check last ran, and of when the project's files last changed.

A check is the command that a rule asks for with `after`. This module loads only if some rule has one.

Hosts don't report calls in the order in which they ran: Claude Code reports a built-in's success only when
its batch ends. So a call's steps get their times when it starts, from a counter, and count once it has ended.
"""

from __future__ import annotations

from router.front.checkouts import ANY_CHECKOUT, checkout_key
from router.front.codec import as_text, digest
from router.front.failures import INTERRUPTED, UNKNOWN_ERROR
from router.front.memory import STARTED_CALL
from router.front.paths import absolute
from router.front.rule_filter import may_bear_on_checks
from router.front.store import conform, put_bounded
from router.front.tool_effects import FILE_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Analysis
    from router.front.calls import ToolCall
    from router.front.context import Context
    from router.front.events import Failure
    from router.model.checks import Checks
    from router.model.memory import SessionRecord, StartedCall

_MOST_KEPT = 64
_MOST_CALLS_KEPT = 32


def note_start(call: ToolCall, checks: Checks, context: Context, analysis: Analysis | None = None) -> None:
    """Note what a call that we have let through is about to do. Pass its `analysis`, if there is one."""
    started = _steps_of(call, checks, context, analysis)
    if started:
        put_bounded(context.memory.session["started"], context.memory.key_of(call), started, _MOST_CALLS_KEPT)


def note_end(call: ToolCall, text: str, failure: Failure | None, checks: Checks, context: Context) -> None:
    """Count the steps of a call that has ended. If we haven't seen it start, they get their times now."""
    if not _may_matter(call, checks, context):
        return
    session = context.memory.session
    started = session["started"].pop(context.memory.key_of(call), None)
    if failure and not _has_run(call, failure):
        return
    started = started or _steps_of(call, checks, context, None)
    if not started:
        return
    for checkout, time in started["changes"].items():
        put_bounded(session["changed"], checkout, max(time, session["changed"].get(checkout, 0)), _MOST_KEPT)
    if not started["runs"]:
        return
    if failure or (started["showsStatus"] and context.host.has_exited_with_zero(call, text, context.request)):
        _note_runs(session, started["runs"], has_passed=failure is None)


def _note_runs(session: SessionRecord, times: dict[str, int], has_passed: bool) -> None:
    for run, time in times.items():
        last = session["checks"].get(run)
        if last is None or last["at"] < time:
            last = {"at": time, "hasPassed": has_passed}
            put_bounded(session["checks"], run, last, _MOST_KEPT)


def is_check_under_way(context: Context) -> bool:
    """Return whether this agent has started a check in its current batch, whose end we haven't seen."""
    agent = digest(context.request.caller.agent)
    calls = context.memory.session["started"].values()
    return any(call["agent"] == agent and call["isUnderWay"] and call["runs"] for call in calls)


def _has_run(call: ToolCall, failure: Failure) -> bool:
    """A command that fails may have done a part of its work, but an edit that fails has done none."""
    if failure.timed_out or failure.reason == INTERRUPTED:
        return True
    # This is how a command's own exit code looks. Any other failure is the host's, which never ran it.
    return bool(call.command) and failure.kind == "mistake" and failure.reason == UNKNOWN_ERROR


def _may_matter(call: ToolCall, checks: Checks, context: Context) -> bool:
    """The word test: return False if the call surely runs no check, and visibly changes no file."""
    config = context.config
    if not call.command:
        return bool(_files_changed_by_tool(call, context)) or config.covers(
            checks["changing_tools"], call.tool
        )
    return may_bear_on_checks(call.command, checks)


def _files_changed_by_tool(call: ToolCall, context: Context) -> list[str]:
    """Return the files that a tool other than a shell changes."""
    config = context.config
    uses = FILE_TOOLS.get(config.canonical(call.tool), {})
    names = [as_text(call.input.get(key)) for key, verb in uses.items() if verb != "read"]
    if config.tool(call.tool)["role"] == "editor" and not names:
        names = [call.path, *call.more_paths]
    return [absolute(name, context.request.cwd) for name in names]


def _steps_of(
    call: ToolCall, checks: Checks, context: Context, analysis: Analysis | None
) -> StartedCall | None:
    """Return the call's changes and runs of checks, each with its time, or None for an ordinary call."""
    if not _may_matter(call, checks, context):
        return None
    session = context.memory.session
    started = conform({"agent": digest(context.request.caller.agent), "isUnderWay": True}, STARTED_CALL)
    if call.command:
        # The word test spares most calls from loading the parser.
        from router.front.classify.check_steps import add_steps

        session["clock"] = add_steps(started, session["clock"], call, analysis, checks, context)
        return started

    session["clock"] += 1
    paths = _files_changed_by_tool(call, context)
    checkouts = [checkout_key(path, context) for path in paths if not context.place.is_scratch(path)]
    if not paths:
        checkouts = [ANY_CHECKOUT]
    started["changes"] = {checkout: session["clock"] for checkout in checkouts if checkout}
    return started
