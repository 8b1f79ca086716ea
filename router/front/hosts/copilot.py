"""Copilot's payloads and replies. Copilot also runs Claude Code's hooks, where ours stay silent."""

from __future__ import annotations

from router.front import system
from router.front.calls import BASH, EDIT, READ, WEB_FETCH, WRITE, ToolCall, as_in_tool_names, searched_paths
from router.front.codec import as_object, as_text, encode, read_object
from router.front.events import AgentStarted, Finished
from router.front.hosts.base import Host, command_outcome, decision_fields, name_in, patch_call, tool_in
from router.front.request import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.codec import Json
    from router.front.config import Config
    from router.front.events import Event, Reply
    from router.front.request import Environment, Request
    from router.hosts.common.view import View

# The config's names for Copilot's built-in tools, and for their arguments.
TOOLS = {"bash": BASH, "edit": EDIT, "create": WRITE, "view": READ, "web_fetch": WEB_FETCH}
_ARGUMENTS = {"path": "file_path", "old_str": "old_string", "new_str": "new_string", "file_text": "content"}
# The tools that search files, each with the argument that picks its files.
_SEARCHES = {"grep": "glob", "rg": "glob", "glob": "pattern"}
# The MCP server that is built into Copilot.
OWN_SERVER = "github-mcp-server"

_FIRST_TESTED_WITH_PROGRESS = [1, 0, 102]


class Copilot(Host):
    __slots__ = ()

    name = "copilot"
    folder_variable = "COPILOT_HOME"
    project_variable = "COPILOT_PROJECT_DIR"
    before_call = "preToolUse"
    after_call = "postToolUse"
    prompt_sent = "userPromptSubmitted"
    session_started = "sessionStart"
    missing_tool_answers = ("Tool '",)
    # The line that names the shell is left in a result only if it has no exit code.
    unfinished_answers = ("shellId: ", "is still running")
    refusal_answers = {"Permission denied because": "refused"}

    def is_own(self, payload: Json, environment: Environment) -> bool:
        """VS Code reads the same folder of hooks, and has other tools."""
        has_copilots_keys = "sessionId" in payload and "hook_event_name" not in payload
        return has_copilots_keys and bool(environment("COPILOT_CLI"))

    def caller(self, payload: Json) -> Caller:
        session = name_in(payload, "parentAgentId") or name_in(payload, "sessionId")
        caller = Caller(session, name_in(payload, "agentId"), as_text(payload.get("cwd")))
        caller.agent_type = name_in(payload, "agentType")
        # All the calls of one response have the same timestamp.
        caller.batch = str(payload.get("timestamp", ""))
        # A shell that is used again may have moved to another folder.
        caller.knows_folder = "shellId" not in as_object(payload.get("toolArgs"))
        return caller

    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        if hook == self.before_call:
            # The sandbox may give each hook an empty home folder, and throw away what it writes there.
            # A folder that an earlier hook or the install has made shows that this is not so.
            request.state_lasts = system.is_folder(request.folders.project_state)
        if hook == "postToolUseFailure":
            error = as_text(payload.get("error"))
            if error.startswith("MCP server '"):
                error = error.partition("': ")[2] or error
            return Finished(self.call_in(payload, request), error, is_error=True)
        if hook == self.prompt_sent and request.caller.agent:
            # A subagent's task comes as a prompt too, and must not end the user's turn.
            return AgentStarted(is_session=False)
        return super().decode(hook, payload, request)

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        tool = tool_in(payload, "toolName")
        if _is_mcp_name(tool):
            # Only the settings show where the server's name ends, and the back reads them.
            from router.hosts.copilot.view import server_names

            tool = _config_name(tool, server_names(request))
        return self.make_call(tool, payload.get("toolArgs"))

    def make_call(self, tool: str, tool_input: object, call_id: str = "") -> ToolCall:
        """Copilot gives the input as an object, as the JSON text of one, or as the text of a patch."""
        if tool == "apply_patch":
            return patch_call(as_text(tool_input) or as_text(as_object(tool_input).get("input")), call_id)
        if isinstance(tool_input, str):
            tool_input = read_object(tool_input.encode(errors="replace"))
        arguments = as_object(tool_input)
        if _is_mcp_name(tool):
            return ToolCall(_config_name(tool, []), arguments, call_id)
        if tool not in TOOLS:
            call = ToolCall(tool, arguments, call_id)
            if tool in _SEARCHES:
                folders = arguments.get("paths") or arguments.get("path")
                call.read_paths = searched_paths(folders, arguments.get(_SEARCHES[tool]))
            return call
        renamed = {_ARGUMENTS.get(key, key): value for key, value in arguments.items()}
        call = ToolCall(TOOLS[tool], renamed, call_id)
        call.label = "description"
        call.in_background = arguments.get("mode") == "async" or arguments.get("detach") is True
        if tool == "create":
            call.stays = "it refuses a file that exists, and another tool might not"
        return call

    def _outcome(self, call: ToolCall, payload: Json, request: Request) -> Finished:
        result = as_object(payload.get("toolResult"))
        text = as_text(result.get("textResultForLlm"))
        has_failed = result.get("resultType") == "failure"
        if call.tool == BASH:
            text, has_failed = command_result(text)
        return Finished(call, text, is_error=has_failed)

    def encode(self, reply: Reply, payload: Json, request: Request) -> str:
        """Each notice goes before the reply as a line of progress, which only the user sees."""
        lines = []
        if reply.notices and _shows_progress(request.environment("COPILOT_CLI_BINARY_VERSION")):
            lines = [encode({"type": "progress", "message": notice}) + "\n" for notice in reply.notices]
        return "".join(lines) + super().encode(reply, payload, request)

    def _output(self, hook: str, reply: Reply, payload: Json) -> Json:
        return decision_fields(reply)

    def view(self, request: Request, config: Config) -> View:
        from router.hosts.copilot.view import CopilotView

        return CopilotView(request, config)


HOST = Copilot()


def _shows_progress(version: str) -> bool:
    """A Copilot that doesn't know a line of progress would discard the denial that follows it."""
    numbers = [int(part) for part in version.partition("-")[0].split(".") if part.isdecimal()]
    return numbers >= _FIRST_TESTED_WITH_PROGRESS


def _is_mcp_name(tool: str) -> bool:
    """Return whether this is Copilot's name for an MCP tool, and not already the config's."""
    return "-" in tool and not tool.startswith("mcp__")


def _config_name(tool: str, servers: list[str]) -> str:
    """Return the config's name for `SERVER-TOOL`. With no server that fits, the last hyphen splits it."""
    keys = [as_in_tool_names(server) for server in (*servers, OWN_SERVER)]
    fitting = [key for key in keys if tool.startswith(f"{key}-")]
    server = max(fitting, key=len, default=tool.rpartition("-")[0])
    return f"mcp__{server}__{tool[len(server) + 1 :]}"


def command_result(text: str) -> tuple[str, bool]:
    """Return a command's result, and whether it failed. Copilot calls it a success either way."""
    output, _, last_line = text.rpartition("\n")
    exit_code = last_line.partition("completed with exit code ")[2].removesuffix(">")
    if not exit_code.isdigit():
        return text, False
    return command_outcome(exit_code, output)
