"""Copilot's own payloads and replies. It also runs the default host's hooks, which stay silent there."""

from __future__ import annotations

from router.base import codec, system
from router.base.codec import as_object, as_text
from router.base.errors import BadPayload
from router.hosts.common.host import LesserHost, joined, name_in, tool_in
from router.hosts.copilot.calls import command_result, make_call
from router.hosts.copilot.view import View
from router.model.events import AgentStarted, Finished, Proposed, TurnStarted
from router.model.request import Caller
from router.model.tools import BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config
    from router.model.events import Event, Reply
    from router.model.request import Environment, Request
    from router.model.tools import Arguments, ToolCall


class Copilot(LesserHost):
    name = "copilot"
    home_variable = "COPILOT_HOME"
    project_variable = "COPILOT_PROJECT_DIR"
    unhurried = ("sessionStart", "userPromptSubmitted")

    def is_own(self, payload: Json, environment: Environment) -> bool:
        """VS Code reads the same folder of hooks, and has other tools."""
        return (
            bool(environment("COPILOT_CLI")) and "sessionId" in payload and "hook_event_name" not in payload
        )

    def caller(self, payload: Json) -> Caller:
        session = name_in(payload, "parentAgentId") or name_in(payload, "sessionId")
        found = Caller(session, name_in(payload, "agentId"), as_text(payload.get("cwd")))
        found.agent_type = name_in(payload, "agentType")
        found.batch = str(payload.get("timestamp", ""))  # one is taken for all the calls of a response
        found.knows_folder = "shellId" not in as_object(payload.get("toolArgs"))  # that shell may have moved
        return found

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        if hook == "preToolUse":
            # The sandbox may give each hook an empty home folder, and throw away what it writes there.
            # A folder that an earlier hook or the install has made shows that this is not so.
            request.state_lasts = system.is_folder(request.folders.project_state)
            return Proposed(self.call_in(payload, request))
        if hook == "postToolUse":
            call, result = self.call_in(payload, request), as_object(payload.get("toolResult"))
            text, has_failed = as_text(result.get("textResultForLlm")), result.get("resultType") == "failure"
            text, has_failed = command_result(text) if call.tool == BASH else (text, has_failed)
            return Finished(call, text, is_error=has_failed)
        if hook == "postToolUseFailure":
            error = as_text(payload.get("error"))
            error = error.partition("': ")[2] or error if error.startswith("MCP server '") else error
            return Finished(self.call_in(payload, request), error, is_error=True)
        if hook == "userPromptSubmitted":
            # A subagent's task comes as a prompt too, and must not end the user's turn.
            prompt = TurnStarted(as_text(payload.get("prompt")))
            return AgentStarted(is_session=False) if request.caller.agent else prompt
        if hook == "sessionStart":
            return AgentStarted(is_session=True)
        raise BadPayload("the event is not one that we handle")

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        name, names = tool_in(payload, "toolName"), []
        if "-" in name:
            from router.hosts.copilot.settings import servers

            names = [server.name for server in servers(request)]
        return make_call(name, payload.get("toolArgs"), servers=names)

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        return make_call(tool, tool_input)

    def encode(self, hook: str, reply: Reply, payload: Json) -> str:
        """There is no way to tell the user alone."""
        output: Json = {"additionalContext": context} if (context := joined(reply.context)) else {}
        if reply.denial:
            output |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
        return codec.encode(output) + "\n" if output else ""

    def view(self, request: Request, config: Config) -> View:
        return View(request, config)
