"""The events that a host reports to us, and the reply that we give back."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.model.sets import FailureKind

# Every message of ours starts with these words, so that we can recognise one in a call's result.
OUR_OPENING = "tool-router: "
REDIRECT_OPENING = f"{OUR_OPENING}use "
# The kinds of failure in which someone has said no, and nothing is broken.
REFUSALS: tuple[FailureKind, ...] = ("refused", "folder-refused", "command-refused")


class Proposed:
    """The agent wants to make a call, which has not run yet."""

    __slots__ = ("call",)

    def __init__(self, call: ToolCall) -> None:
        self.call = call


class Passed:
    """A call was not judged, because no route can cover it or because the host has refused it."""

    __slots__ = ("call",)

    def __init__(self, call: ToolCall) -> None:
        self.call = call


class Finished:
    """A call has ended. Some servers report a failure as a success, so `is_error` is not the last word."""

    __slots__ = ("call", "is_error", "result", "text", "was_interrupted")

    def __init__(self, call: ToolCall, text: str, result: object = None, is_error: bool = False) -> None:
        self.call = call
        self.text = text
        self.result = result  # The result in the form that the tool gave it.
        self.is_error = is_error
        self.was_interrupted = False


class NotRun:
    """The host answered a call without running it. With `is_refusal`, a rule or a hook was the cause."""

    __slots__ = ("call", "is_refusal", "text")

    def __init__(self, call: ToolCall, text: str, is_refusal: bool = False) -> None:
        self.call = call
        self.text = text
        self.is_refusal = is_refusal


class BatchEnded:
    """The calls that the model sent together have all ended."""

    __slots__ = ("calls",)

    def __init__(self, calls: list[Finished]) -> None:
        self.calls = calls


class TurnStarted:
    """A turn begins. Unless a timer has started it, the user has sent a prompt."""

    __slots__ = ("is_from_user", "prompt")

    def __init__(self, prompt: str, is_from_user: bool = True) -> None:
        self.prompt = prompt
        self.is_from_user = is_from_user


class AgentStarted:
    """A subagent has started, or a session has started, resumed or been compacted."""

    __slots__ = ("is_session",)

    def __init__(self, is_session: bool) -> None:
        self.is_session = is_session


class Idle:
    """Nothing has happened, but the config may have changed."""

    __slots__ = ()


Event = Proposed | Passed | Finished | NotRun | BatchEnded | TurnStarted | AgentStarted | Idle


class Failure:
    """How a call failed. `reason` never quotes the call's result, so it is safe to store and to log."""

    __slots__ = ("is_tool_missing", "kind", "reason", "timed_out")

    def __init__(
        self, kind: FailureKind, reason: str, timed_out: bool = False, is_tool_missing: bool = False
    ) -> None:
        self.kind = kind
        self.reason = reason
        self.timed_out = timed_out
        self.is_tool_missing = is_tool_missing  # The agent has no such tool, so any call of it would fail.


class Reply:
    """Our answer to an event. It can't approve a call, since that would override the user's rules."""

    __slots__ = ("context", "denial", "notices", "question", "result", "rewrite")

    def __init__(self) -> None:
        self.denial = ""  # When this is set, the call is blocked and the model reads this text.
        self.question = ""  # When this is set, the host asks the user about the call and shows this text.
        self.rewrite = ""  # When this is set, the plugin runs this command in place of the call's own.
        self.context: list[str] = []  # These texts go to the model.
        self.notices: list[str] = []  # These texts go to the user.
        self.result: object = None  # When this is set, it replaces the tool's result.
