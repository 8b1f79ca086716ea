"""The texts that Claude Code itself puts in a call's result."""

from __future__ import annotations

from router.model.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.model.tools import ToolCall

_ENTRY = "claude-code"  # among the catalogue's servers, it lists how the host's own answers start
_NO_SUCH_TOOL = "No such tool available"
_SHOWN_AS = {
    "<tool_use_error>": "the host rejected its input",
    "PreToolUse:": "a hook blocked it",
    "Claude requested permissions to": "not permitted",
}
# What it puts in place of a large result, or after the part of it that it keeps.
_NOTICES = ("exceeds maximum allowed tokens", "<persisted-output>", "Output too large")
_CUT = "[OUTPUT TRUNCATED"
_NOTICE_LENGTH, _CUT_LENGTH = 300, 1000
_EDITORS_SAY = {
    "Edit": ("The file ", "File created"),
    "Write": ("The file ", "File created"),
    "NotebookEdit": ("Updated cell", "Inserted cell", "Deleted cell"),
}
# Where nobody can be asked, a command that needs approval is answered with the reason for that.
_NOT_APPROVED = (
    *("requires approval", "require approval", "needs approval", "requires manual approval"),
    *("was blocked. For security", "can't be checked before it runs"),
)
_FIELD = r"([A-Za-z_][\w-]{0,63})"


def own_failure(text: str, config: Config) -> Failure | None:
    failures = config.servers[_ENTRY]["failures"] if _ENTRY in config.servers else {}
    start = max((start for start in failures if text.startswith(start)), key=len, default="")
    if not start:
        return None
    answer = start.removeprefix("<tool_use_error>").removeprefix("Error: ")
    return Failure(failures[start], _SHOWN_AS.get(start, answer), is_tool_missing=answer == _NO_SUCH_TOOL)


def has_succeeded(call: ToolCall, text: str, config: Config) -> bool:
    """At the end of a batch there is no error flag. An MCP tool's success has had its own event."""
    if call.server or own_failure(text, config):
        return False
    if call.tool in _EDITORS_SAY:
        return text.startswith(_EDITORS_SAY[call.tool])
    first_line = text[:_CUT_LENGTH].partition("\n")[0]
    return not any(reason in first_line for reason in _NOT_APPROVED)


def is_commands_failure(call: ToolCall, text: str) -> bool:
    return call.tool == "Bash" and text.startswith(("Exit code ", "Command timed out"))


def is_input_error(text: str) -> bool:
    return "InputValidationError" in text[:40]


def input_faults(text: str) -> tuple[dict[str, str], list[str]]:
    import re

    wrong = re.findall(rf"parameter `{_FIELD}` (?:is missing|type is expected as `(\w+)`)", text)
    return dict(wrong), re.findall(rf"unexpected parameter `{_FIELD}", text)


def is_abridged(text: str) -> bool:
    """A definition may quote the host's words, but it starts and ends as JSON does."""
    if text.lstrip().startswith("{") and text.rstrip().endswith("}"):
        return False
    return any(notice in text[:_NOTICE_LENGTH] for notice in _NOTICES) or _CUT in text[-_CUT_LENGTH:]
