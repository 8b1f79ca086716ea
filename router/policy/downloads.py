"""Which reads of a stored object give a copy of it, and what a session has read so far."""

from __future__ import annotations

from router.model.tools import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.systems import Operation
    from router.model.memory import SessionView
    from router.model.tools import ToolCall

# Marks beside a target in the session's `read` list. The bare target means that no more is to be asked.
_NARROWED, _TOOL_SPENT = " (narrowed)", " (no more from the tool)"


def left_out_by(tool: str, operation: Operation) -> str:
    """What even this tool's fullest reply lacks; empty when it can give a whole copy."""
    return operation.stored["leftOut"].get(split_tool(tool)[1], "") if operation.stored else ""


def is_narrowed(call: ToolCall, operation: Operation) -> bool:
    """Any argument besides the id may cut the reply down, unless the config says that it doesn't."""
    harmless = operation.stored["wholeWith"] if operation.stored else {}
    ids = operation.id_arguments(call.tool)
    return any(
        key not in ids and value not in (None, []) and value not in harmless.get(key, ())
        for key, value in call.input.items()
    )


def mark_after_read(session: SessionView, call: ToolCall, operation: Operation, target: str) -> str:
    """What to remember of a read. A second narrowed one ends the asking, which strict mode would not."""
    if is_narrowed(call, operation):
        return target + (_TOOL_SPENT if target + _NARROWED in session["read"] else _NARROWED)
    return target + (_TOOL_SPENT if left_out_by(call.tool, operation) else "")


def has_tried_whole(session: SessionView, target: str) -> bool:
    return target in session["read"]


def is_tool_spent(session: SessionView, target: str) -> bool:
    """Whether the read tool has given all that it will."""
    return has_tried_whole(session, target) or target + _TOOL_SPENT in session["read"]
