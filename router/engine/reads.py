"""What becomes of a read tool's reply. Only a whole copy is offered as a way to undo."""

from __future__ import annotations

from router.config.compiled import CLOUD_ROUTE
from router.policy.downloads import is_narrowed, left_out_by, mark_after_read
from router.policy.modes import is_quiet
from router.state.copies import save_copy
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.classify.systems import Operation
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.memory import SessionRecord
    from router.model.tools import ToolCall


def note_read(session: SessionRecord, call: ToolCall, operation: Operation, jobs: Iterable[str] = ()) -> None:
    for target in dict.fromkeys((operation.target, *jobs)):
        add_bounded(session["read"], mark_after_read(session, call, operation, target), MAX_ENTRIES)


def keep_copy(outcome: Outcome, operation: Operation, context: Context) -> str:
    """Trying to read a stored definition whole meets the prerequisite; what comes back is saved."""
    note_read(context.memory.session, outcome.call, operation, outcome.jobs)
    route = context.config.routes[CLOUD_ROUTE]
    if (
        outcome.failure
        or context.memory.store.dry
        or not route["downloadFirst"]
        or is_quiet(route, context.facts)
    ):
        return ""
    try:
        return f"tool-router: {_save(outcome.call, operation, outcome.text, context)}"
    except OSError as error:
        context.log({"event": "error", "reason": f"could not save a copy: {type(error).__name__}"})
        what = f"{operation.noun} {operation.id}"
        return f"tool-router: no copy of {what} could be saved; keep one yourself before changing it."


def _save(call: ToolCall, operation: Operation, text: str, context: Context) -> str:
    """Save the reply if it is worth keeping, and return what to tell the agent. Raises OSError."""
    folder, now = context.facts.copies_folder(), context.now
    what = f"{operation.noun} {operation.id}"
    if not text.strip() or context.facts.host.is_abridged(text):
        return f"the whole reply for {what} didn't come through, so no copy was saved. Keep one yourself."
    if is_narrowed(call, operation):
        path = save_copy(folder, f"{operation.file_name}-part", text, now)
        return f"this reply, kept in {path}, may be only a part of {what}. Before a change, read it whole."
    path = save_copy(folder, operation.file_name, text, now)
    if left_out := left_out_by(call.tool, operation):
        return f"saved this reply for {what} to {path}. It leaves out {left_out}, so it can't restore it all."
    return f"saved this reply for {what} to {path}. Use it to undo a bad change."
