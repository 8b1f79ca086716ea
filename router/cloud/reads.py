"""What becomes of a read tool's reply. Only a whole copy is offered as a way to undo."""

from __future__ import annotations

from router.cloud.copies import save_copy
from router.policy.downloads import is_narrowed, left_out_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.call import ToolCall
    from router.classify.systems import Operation

# What the host puts in place of a large result, or after the part of it that it keeps.
_NOTICES = ("exceeds maximum allowed tokens", "<persisted-output>", "Output too large")
_CUT = "[OUTPUT TRUNCATED"
_NOTICE_LENGTH, _CUT_LENGTH = 300, 1000


def keep_reply(call: ToolCall, operation: Operation, text: str, folder: str, now: float) -> str:
    """Save the reply if it is worth keeping, and return what to tell the agent. Raises OSError."""
    what = f"{operation.noun} {operation.id}"
    if not text.strip() or _is_abridged(text):
        return f"the whole reply for {what} didn't come through, so no copy was saved. Keep one yourself."
    if is_narrowed(call, operation):
        path = save_copy(folder, f"{operation.file_name}-part", text, now)
        return f"this reply, kept in {path}, may be only a part of {what}. Before a change, read it whole."
    path = save_copy(folder, operation.file_name, text, now)
    if left_out := left_out_by(call.tool, operation):
        return f"saved this reply for {what} to {path}. It leaves out {left_out}, so it can't restore it all."
    return f"saved this reply for {what} to {path}. Use it to undo a bad change."


def _is_abridged(text: str) -> bool:
    """A definition may quote the host's words, but it starts and ends as JSON does."""
    if text.lstrip().startswith("{") and text.rstrip().endswith("}"):
        return False
    return any(notice in text[:_NOTICE_LENGTH] for notice in _NOTICES) or _CUT in text[-_CUT_LENGTH:]
