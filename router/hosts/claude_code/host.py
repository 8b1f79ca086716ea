"""Claude Code's payloads and replies. This module is a `hosts.protocol.Host`."""

from __future__ import annotations

from router.base import codec
from router.base.codec import as_list, as_object, as_text
from router.base.errors import BadPayload
from router.hosts.claude_code.calls import make_call as make_call
from router.hosts.claude_code.calls import text_of
from router.hosts.claude_code.view import View
from router.model.events import (
    AgentStarted,
    BatchEnded,
    Finished,
    Idle,
    NotRun,
    Passed,
    Proposed,
    TurnStarted,
)
from router.model.folders import Folders, as_folder, home_folder
from router.model.request import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.events import Event, Reply
    from router.model.request import Environment, Request
    from router.model.tools import ToolCall

# The plugin's mod sets this to the host's process id while it routes. With a suffix, it is only loaded.
MOD_VARIABLE = "TOOL_ROUTER_PLUGIN"
CALL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
_MAX_CONTEXT = 10_000
_MAX_NAME = 256
_OTHER_HOSTS_KEYS = ("timestamp", "sessionId", "toolName", "cursor_version", "conversation_id")


def is_own(payload: Json, environment: Environment) -> bool:
    """Copilot CLI, Cursor and VS Code run Claude Code's hooks too, but have other tools and rules."""
    session = environment("CLAUDE_CODE_SESSION_ID")
    if session and session == payload.get("session_id"):
        return True  # even when it was started from one of the others
    return not (
        any(key in payload for key in _OTHER_HOSTS_KEYS)
        or environment("CURSOR_VERSION")
        or environment("CURSOR_PROJECT_DIR")
        or (environment("COPILOT_CLI") and "transcript_path" not in payload)
    )


def is_answered_elsewhere(hook: str, environment: Environment) -> bool:
    return hook in CALL_EVENTS and environment(MOD_VARIABLE) == (environment("CLAUDE_PID") or None)


def is_unhurried(hook: str) -> bool:
    return hook in ("SessionStart", "UserPromptSubmit")


def caller(payload: Json) -> Caller:
    found = Caller(_name(payload, "session_id"), _name(payload, "agent_id"), as_text(payload.get("cwd")))
    found.agent_type = _name(payload, "agent_type")
    found.permission_mode = as_text(payload.get("permission_mode"))
    found.transcript = as_text(payload.get("transcript_path"))
    found.verdict = as_object(payload.get("verdict"))
    return found


def project(environment: Environment) -> str:
    return environment("CLAUDE_PROJECT_DIR")


def folders(project: str, environment: Environment) -> Folders:
    home = home_folder(environment)
    return Folders(
        project, as_folder(environment("CLAUDE_CONFIG_DIR")) or (home and f"{home}/.claude"), environment
    )


def view(request: Request, config: Config) -> View:
    return View(request, config)


def decode(hook: str, payload: Json, request: Request) -> Event:
    if hook == "PreToolUse":
        return Proposed(call_in(payload))
    if hook == "PostToolUse":
        result = payload.get("tool_response")
        return Finished(call_in(payload), text_of(result), result)
    if hook == "PostToolUseFailure":
        failed = Finished(call_in(payload), as_text(payload.get("error")), is_error=True)
        failed.was_interrupted = payload.get("is_interrupt") is True
        return failed
    if hook == "PostToolBatch":
        entries = map(as_object, as_list(payload.get("tool_calls")))
        return BatchEnded([_ended(entry) for entry in entries if _name(entry, "tool_name")])
    if hook == "UserPromptSubmit":
        return TurnStarted(as_text(payload.get("prompt")))
    if hook in ("SessionStart", "SubagentStart"):
        return AgentStarted(is_session=hook == "SessionStart")
    # These come from our mod.
    if hook == "Sync":
        return Idle()
    if hook == "Passed":
        return Passed(call_in(payload))
    if hook == "Unfinished":
        return _unfinished(call_in(payload), as_text(payload.get("error")), payload.get("is_refusal") is True)
    raise BadPayload("the event is not one that we handle")


def call_in(payload: Json, request: Request | None = None) -> ToolCall:
    name, tool_input = payload.get("tool_name"), payload.get("tool_input")
    if not name or not isinstance(name, str) or len(name) > _MAX_NAME or not isinstance(tool_input, dict):
        raise BadPayload("the payload has no tool_name or no tool_input")
    return make_call(name, tool_input, _name(payload, "tool_use_id"))


def encode(hook: str, reply: Reply, payload: Json) -> str:
    specific: Json = {}
    if reply.denial:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    if context := "\n".join(dict.fromkeys(filter(None, reply.context))):
        specific["additionalContext"] = context[:_MAX_CONTEXT]
    if reply.result is not None:
        specific["updatedToolOutput"] = reply.result
    output: Json = {"hookSpecificOutput": {"hookEventName": hook, **specific}} if specific else {}
    if reply.notices:
        output["systemMessage"] = "\n".join(reply.notices)
    return codec.encode(output) + "\n" if output else ""


def _name(payload: Json, key: str) -> str:
    return as_text(payload.get(key))[:_MAX_NAME]


def _unfinished(call: ToolCall, text: str, is_refusal: bool) -> Event:
    """An error that may be a refusal counts as the tool's own only if it plainly is."""
    from router.hosts.claude_code.results import is_commands_failure

    if not is_refusal and is_commands_failure(call, text):
        return Finished(call, text, is_error=True)
    return NotRun(call, text, is_refusal)


def _ended(entry: Json) -> Finished:
    call = make_call(
        _name(entry, "tool_name"), as_object(entry.get("tool_input")), _name(entry, "tool_use_id")
    )
    return Finished(call, text_of(entry.get("tool_response")))
