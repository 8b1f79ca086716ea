"""What a host tells the engine, and what the engine answers."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.tools import ToolCall


class Proposed:
    """The agent wants to make a call, which has not run yet."""

    __slots__ = ("call",)

    def __init__(self, call: ToolCall) -> None:
        self.call = call


class Finished:
    """A call has ended. Some servers report a failure as a success, so `is_error` is not the last word."""

    __slots__ = ("call", "is_error", "result", "text", "was_interrupted")

    def __init__(self, call: ToolCall, text: str, result: object = None, is_error: bool = False) -> None:
        self.call = call
        self.text = text
        self.result = result  # as the tool gave it
        self.is_error = is_error
        self.was_interrupted = False


class Passed:
    """A call has gone ahead unjudged, because no route can cover it or the host has refused it."""

    __slots__ = ("call",)

    def __init__(self, call: ToolCall) -> None:
        self.call = call


class NotRun:
    """The host has answered a call itself. `is_refusal` says that it was for a rule or a hook."""

    __slots__ = ("call", "is_refusal", "text")

    def __init__(self, call: ToolCall, text: str, is_refusal: bool = False) -> None:
        self.call = call
        self.text = text
        self.is_refusal = is_refusal


class BatchEnded:
    """The calls that were sent together have ended. Those with no event of their own are counted now."""

    __slots__ = ("calls",)

    def __init__(self, calls: list[Finished]) -> None:
        self.calls = calls


class Idle:
    """Nothing has happened, but the config may have changed."""

    __slots__ = ()


class TurnStarted:
    __slots__ = ("prompt",)

    def __init__(self, prompt: str) -> None:
        self.prompt = prompt


class AgentStarted:
    """A subagent has started, or a session has started, resumed or been compacted."""

    __slots__ = ("is_session",)

    def __init__(self, is_session: bool) -> None:
        self.is_session = is_session


if TYPE_CHECKING:
    Event = Proposed | Passed | Finished | NotRun | BatchEnded | Idle | TurnStarted | AgentStarted


class Reply:
    """There is no way to approve or rewrite a call: either would override the user's permissions."""

    __slots__ = ("context", "denial", "notices", "result")

    def __init__(self) -> None:
        self.denial = ""  # blocks the call, and tells the model why
        self.context: list[str] = []  # for the model
        self.notices: list[str] = []  # for the user
        self.result: object = None  # replaces a tool's result
