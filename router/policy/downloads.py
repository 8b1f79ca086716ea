"""Which reads of a stored object give a copy of it, and what a session has read so far."""

from __future__ import annotations

from router.config.compiled import split_tool
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.systems import Operation

# Marks beside a target in the session's `read` list. The bare target means that no more is to be asked.
_NARROWED, _TOOL_SPENT = " (narrowed)", " (no more from the tool)"


def left_out_by(tool: str, operation: Operation) -> str:
    """What even this tool's fullest reply lacks; empty when it can give a whole copy."""
    return str((operation.stored or {}).get("leftOut", {}).get(split_tool(tool)[1], ""))


def is_narrowed(call: ToolCall, operation: Operation) -> bool:
    """Any argument besides the id may cut the reply down, unless the config says that it doesn't."""
    harmless = (operation.stored or {}).get("wholeWith", {})
    ids = operation.id_arguments(call.tool)
    return any(
        key not in ids and value not in (None, []) and value not in harmless.get(key, ())
        for key, value in call.input.items()
    )


def note_read(session: Json, call: ToolCall, operation: Operation, jobs: Iterable[str] = ()) -> None:
    """A second narrowed read ends the asking, or strict mode would ask for ever."""
    for target in dict.fromkeys((operation.target, *jobs)):
        if is_narrowed(call, operation):
            mark = _TOOL_SPENT if target + _NARROWED in session["read"] else _NARROWED
        else:
            mark = _TOOL_SPENT if left_out_by(call.tool, operation) else ""
        add_bounded(session["read"], target + mark, MAX_ENTRIES)


def has_tried_whole(session: Json, target: str) -> bool:
    return target in session["read"]


def is_tool_spent(session: Json, target: str) -> bool:
    """Whether the read tool has given all that it will."""
    return has_tried_whole(session, target) or target + _TOOL_SPENT in session["read"]
