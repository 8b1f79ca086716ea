"""Codex's payloads and replies."""

from __future__ import annotations

from router.base import codec, system
from router.base.codec import as_object, as_text
from router.base.errors import BadPayload
from router.base.paths import absolute, lineage
from router.hosts.codex import transcript
from router.hosts.codex.view import View
from router.hosts.common.host import LesserHost, joined, name_in, tool_in
from router.model.events import AgentStarted, Finished, Proposed, TurnStarted
from router.model.request import Caller
from router.model.tools import BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.events import Event, Reply
    from router.model.request import Request
    from router.model.tools import Arguments, ToolCall

_PROJECT_MARKS = (".git", ".codex/hooks.json", "tool-router/tool-router.json")


class Codex(LesserHost):
    name = "codex"
    home_variable = "CODEX_HOME"
    unhurried = ("SessionStart", "UserPromptSubmit")

    def caller(self, payload: Json) -> Caller:
        found = Caller(
            name_in(payload, "session_id"), name_in(payload, "agent_id"), as_text(payload.get("cwd"))
        )
        found.agent_type = name_in(payload, "agent_type")
        found.permission_mode = as_text(payload.get("permission_mode"))
        found.transcript = as_text(payload.get("transcript_path"))
        start = transcript.session_folder(found.transcript) or found.cwd
        found.project = _project_around(start)
        if payload.get("hook_event_name") == "PreToolUse":
            found.batch, sent = transcript.current_response(found.transcript)
            if payload.get("tool_name") == BASH:
                _place(found, start, transcript.folder_of(sent, name_in(payload, "tool_use_id")))
        return found

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        if hook == "PreToolUse":
            return Proposed(self.call_in(payload, request))
        if hook == "PostToolUse":
            call, result = self.call_in(payload, request), payload.get("tool_response")
            text, failed = transcript.text_of(result), ""
            if call.tool == BASH:
                failed = transcript.failed_command(request.caller.transcript, call.id, text)
            return Finished(call, failed or text, result, is_error=bool(failed))
        if hook == "UserPromptSubmit":
            return TurnStarted(as_text(payload.get("prompt")))
        if hook in ("SessionStart", "SubagentStart"):
            return AgentStarted(is_session=hook == "SessionStart")
        raise BadPayload("the event is not one that we handle")

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        tool_input = as_object(payload.get("tool_input"))
        return transcript.make_call(
            tool_in(payload, "tool_name"), tool_input, name_in(payload, "tool_use_id")
        )

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        return transcript.make_call(tool, tool_input)

    def encode(self, hook: str, reply: Reply, payload: Json) -> str:
        """A reply with any key that Codex doesn't know is ignored whole."""
        specific: Json = {}
        if reply.denial:
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
        if context := joined(reply.context):
            specific["additionalContext"] = context
        output: Json = {"hookSpecificOutput": {"hookEventName": hook, **specific}} if specific else {}
        if reply.notices:
            output["systemMessage"] = joined(reply.notices)
        return codec.encode(output) + "\n" if output else ""

    def view(self, request: Request, config: Config) -> View:
        return View(request, config)


def _place(caller: Caller, start: str, workdir: str | None) -> None:
    """The payload's `cwd` may be the session's or the command's, so the transcript must agree with one."""
    folder = absolute(workdir, start) if workdir else caller.cwd
    caller.knows_folder = workdir is not None and caller.cwd in (start, folder)
    caller.cwd = folder if caller.knows_folder else caller.cwd


def _project_around(cwd: str) -> str:
    """No variable names it. A user's own hooks lie beside the sessions, and mark no project."""
    for folder in reversed(lineage(cwd) if cwd.startswith("/") else []):
        is_home = system.status(f"{folder}/.codex/sessions")
        if not is_home and any(system.status(f"{folder}/{mark}") for mark in _PROJECT_MARKS):
            return folder
    return cwd
