"""Gemini's payloads and replies."""

from __future__ import annotations

from router.base import codec, system
from router.base.codec import as_object, as_text
from router.base.errors import BadPayload
from router.base.paths import absolute, basename, parent
from router.hosts.common.host import LesserHost, joined, name_in, tool_in
from router.hosts.common.settings import files_in
from router.hosts.gemini import transcript
from router.hosts.gemini.calls import command_result, error_of, make_call, text_of
from router.hosts.gemini.view import View
from router.model.events import AgentStarted, Finished, Proposed, TurnStarted
from router.model.folders import as_folder, home_folder
from router.model.request import Caller
from router.model.tools import BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.events import Event, Reply
    from router.model.request import Environment, Request
    from router.model.tools import Arguments, ToolCall


class Gemini(LesserHost):
    name = "gemini"
    project_variable = "GEMINI_PROJECT_DIR"
    unhurried = ("SessionStart", "BeforeAgent")

    def own_folder(self, environment: Environment) -> str:
        home = as_folder(environment("GEMINI_CLI_HOME")) or home_folder(environment)
        return home and f"{home}/.gemini"

    def caller(self, payload: Json) -> Caller:
        found = Caller(name_in(payload, "session_id"), "", as_text(payload.get("cwd")))
        found.project, found.transcript = found.cwd, as_text(payload.get("transcript_path"))
        if "tool_name" in payload:
            response = transcript.last_response(found.transcript)
            if not _sent_as(payload, response):
                response = _enter_subagent(found, payload, response) or response
            found.batch = as_text(response.get("id"))
        if payload.get("tool_name") == "run_shell_command":
            found.cwd = absolute(
                as_text(as_object(payload.get("tool_input")).get("dir_path")) or ".", found.cwd
            )
        return found

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        if hook == "BeforeTool":
            return Proposed(self.call_in(payload, request))
        if hook == "AfterTool":
            call, response = self.call_in(payload, request), as_object(payload.get("tool_response"))
            if error := _error_in(payload):
                return Finished(call, error_of(error), is_error=True)
            text = text_of(response.get("llmContent"))
            text, has_failed = command_result(text) if call.tool == BASH else (text, False)
            return Finished(call, text, is_error=has_failed)
        if hook == "BeforeAgent":
            return TurnStarted(as_text(payload.get("prompt")))
        if hook == "SessionStart":
            return AgentStarted(is_session=True)
        raise BadPayload("the event is not one that we handle")

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        sent = _sent_as(payload, transcript.last_response(request.caller.transcript))
        tool_input, server = as_object(payload.get("tool_input")), as_object(payload.get("mcp_context"))
        return make_call(tool_in(payload, "tool_name"), tool_input, as_text(sent.get("id")), server)

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        return make_call(tool, tool_input)

    def encode(self, hook: str, reply: Reply, payload: Json) -> str:
        output: Json = {"systemMessage": joined(reply.notices)} if reply.notices else {}
        context, error = joined(reply.context), _error_in(payload)
        if hook == "SessionStart":
            # With -p this becomes a part of the prompt, where any `@path` sends that file to the model.
            context = context.replace("@", "\\@")
        if reply.denial:
            output |= {"decision": "deny", "reason": reply.denial}
        elif context and error:
            # After a failure only a denial reaches the model, in the error's place.
            output |= {"decision": "deny", "reason": f"{error}\n\n{context}"}
        elif context and hook != "BeforeTool":
            output["hookSpecificOutput"] = {"hookEventName": hook, "additionalContext": context}
        return codec.encode(output) + "\n" if output else ""

    def view(self, request: Request, config: Config) -> View:
        return View(request, config)


def _error_in(payload: Json) -> str:
    return as_text(as_object(as_object(payload.get("tool_response")).get("error")).get("message"))


def _sent_as(payload: Json, response: Json) -> Json:
    """The payload has no id, so its call is found by its name and input. Gemini may have changed a path."""
    given = as_object(payload.get("tool_input"))
    named = [sent for sent in transcript.sent_in(response) if sent.get("name") == payload.get("tool_name")]
    same = [sent for sent in named if sent.get("args") == given]
    return same[0] if same else named[0] if len(named) == 1 and "command" not in given else {}


def _enter_subagent(caller: Caller, payload: Json, response: Json) -> Json:
    """A subagent's calls look like its parent's, and come while the call that started it is open."""
    starts = [each for each in transcript.sent_in(response) if each.get("name") == "invoke_agent"]
    starts = list(filter(transcript.is_open, starts))
    if not starts:
        return {}
    kinds = {as_text(as_object(each.get("args")).get("agent_name")) for each in starts}
    caller.agent, caller.agent_type = "unknown", kinds.pop() if len(kinds) == 1 else ""
    paths = files_in(f"{parent(caller.transcript)}/{caller.session}", ".jsonl")
    for path in sorted(paths, key=lambda each: -(((found := system.status(each)) and found.st_mtime) or 0))[
        : len(starts)
    ]:
        if _sent_as(payload, own := transcript.last_response(path)) or len(starts) == 1:
            caller.agent, caller.transcript = basename(path), path
            return own or {"id": ""}
    return {"id": ""}
