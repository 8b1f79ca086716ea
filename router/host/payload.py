"""What a hook reads from the host, and what it prints back."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, encode
from router.classify.call import ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

# Each event, and the name of its script in hooks/ and of its module in events/.
EVENTS = {
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "PostToolUseFailure": "post_tool_use_failure",
    "PostToolBatch": "post_tool_batch",
    "SessionStart": "session_start",
    "SubagentStart": "subagent_start",
    "UserPromptSubmit": "user_prompt_submit",
}
MAX_CONTEXT = 10_000
_MAX_NAME = 256
_OTHER_HOSTS_KEYS = ("timestamp", "sessionId", "toolName", "cursor_version", "conversation_id")


class BadPayload(Exception):
    """Says what is wrong without quoting the payload."""


class Session:
    """Who is calling, and from where."""

    __slots__ = ("agent", "agent_type", "cwd", "id", "permission_mode", "project", "transcript")

    def __init__(self, payload: Json, project: str = "") -> None:
        self.id = as_text(payload.get("session_id"))[:_MAX_NAME]
        self.agent = as_text(payload.get("agent_id"))[:_MAX_NAME]
        self.agent_type = as_text(payload.get("agent_type"))[:_MAX_NAME]
        self.project = (
            project or system.environment("CLAUDE_PROJECT_DIR") or as_text(payload.get("cwd")) or "/"
        )
        self.cwd = as_text(payload.get("cwd")) or self.project
        self.permission_mode = as_text(payload.get("permission_mode"))
        self.transcript = as_text(payload.get("transcript_path"))


def is_from_another_host(payload: Json) -> bool:
    """Copilot CLI, Cursor and VS Code run Claude Code's hooks too, but have other tools and rules."""
    session = system.environment("CLAUDE_CODE_SESSION_ID")
    if session and session == payload.get("session_id"):
        return False  # even when it was started from one of the others
    return bool(
        any(key in payload for key in _OTHER_HOSTS_KEYS)
        or system.environment("CURSOR_VERSION")
        or system.environment("CURSOR_PROJECT_DIR")
        or (system.environment("COPILOT_CLI") and "transcript_path" not in payload)
    )


def tool_call(payload: Json) -> ToolCall:
    name, tool_input = payload.get("tool_name"), payload.get("tool_input")
    if not name or not isinstance(name, str) or len(name) > _MAX_NAME or not isinstance(tool_input, dict):
        raise BadPayload("the payload has no tool_name or no tool_input")
    return ToolCall(name, tool_input, as_text(payload.get("tool_use_id"))[:_MAX_NAME])


def response_text(response: object) -> str:
    """The text of a result: a string, MCP content blocks, or a shell's output."""
    if isinstance(response, dict):
        response = response.get("content") or response.get("stdout")
    if isinstance(response, str):
        return response
    return "\n".join(as_text(as_object(block).get("text")) for block in as_list(response))


class Reply:
    """There is no way to say `allow` or `updatedInput`: either would override the user's permissions."""

    __slots__ = ("context", "denial", "notices", "output")

    def __init__(self) -> None:
        self.denial = ""
        self.context: list[str] = []  # for the model
        self.notices: list[str] = []  # for the user
        self.output: object = None  # replaces a tool's result

    def render(self, event: str) -> str:
        specific: Json = {}
        if self.denial:
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": self.denial}
        if context := "\n".join(dict.fromkeys(filter(None, self.context))):
            specific["additionalContext"] = context[:MAX_CONTEXT]
        if self.output is not None:
            specific["updatedToolOutput"] = self.output
        reply: Json = {"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {}
        if self.notices:
            reply["systemMessage"] = "\n".join(self.notices)
        return encode(reply) + "\n" if reply else ""
