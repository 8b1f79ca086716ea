"""How a call failed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import FailureKind


class Failure:
    """`reason` is a text of the catalogue, never of the result, so it is safe to store and to log."""

    __slots__ = ("is_tool_missing", "kind", "reason", "timed_out")

    def __init__(
        self, kind: FailureKind, reason: str, timed_out: bool = False, is_tool_missing: bool = False
    ) -> None:
        self.kind = kind
        self.reason = reason
        self.timed_out = timed_out
        self.is_tool_missing = is_tool_missing  # the agent has no such tool, whatever the call
