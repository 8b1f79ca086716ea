"""Gemini's payloads and replies, and the parts of its transcript that fill the gaps in them.

A payload has no id for its call, and doesn't say whether a subagent made it. The transcript shows both.
Its format is internal to Gemini, which writes a message again each time that the message changes.
"""

from __future__ import annotations

from router.front import system
from router.front.calls import BASH, EDIT, GREP, READ, WRITE, ToolCall, as_in_tool_names, searched_paths
from router.front.codec import as_list, as_object, as_text, decode, read_object
from router.front.events import Finished
from router.front.hosts.base import (
    Abilities,
    Host,
    command_outcome,
    hook_output,
    joined,
    name_in,
    text_of_content,
    tool_in,
)
from router.front.hosts.transcript import last_record, lines_with, modified_at, recent_bytes
from router.front.paths import absolute, basename, parent
from router.front.request import Caller, as_folder, home_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import Arguments
    from router.front.codec import Json
    from router.front.config import Config
    from router.front.events import Reply
    from router.front.request import Environment, Request
    from router.hosts.common.view import View

# The config's name for each of Gemini's built-in tools.
TOOLS = {
    "run_shell_command": BASH,
    "replace": EDIT,
    "write_file": WRITE,
    "read_file": READ,
    "grep_search": GREP,
}
# The tools that read below a `dir_path`, each with the argument that picks its files.
_SEARCHES = {
    "grep_search": "include_pattern",
    "glob": "pattern",
    "list_directory": "",
    "read_many_files": "include",
}
# The argument that only labels a call of each tool.
_LABELS = {BASH: "description", EDIT: "instruction"}
_CALLS_MARK = b'"toolCalls"'
_ENDED = ("success", "error", "cancelled")
# This is how Gemini reports a call that we have denied.
_OUR_DENIAL = "Tool execution blocked: tool-router"


class Gemini(Host):
    __slots__ = ()

    name = "gemini"
    # Gemini ends a run at the fifth identical call, so it doesn't allow repeated denials.
    abilities = Abilities(advises_before_a_call=False)
    project_variable = "GEMINI_PROJECT_DIR"
    before_call = "BeforeTool"
    after_call = "AfterTool"
    prompt_sent = "BeforeAgent"
    missing_tool_answers = ('Tool "',)
    unfinished_answers = (
        "Command was automatically cancelled",
        "Command was cancelled",
        "moved to background",
        "running in background",
        "\nSignal: ",
    )
    refusal_answers = {
        "Tool execution blocked": "refused",
        "denied by policy": "refused",
        "Operation Cancelled": "refused",
        "Path not in workspace": "refused",
    }

    def _own_folder(self, environment: Environment) -> str:
        home = as_folder(environment("GEMINI_CLI_HOME")) or home_folder(environment)
        if not home:
            return ""
        return f"{home}/.gemini"

    def caller(self, payload: Json) -> Caller:
        caller = Caller(name_in(payload, "session_id"), "", as_text(payload.get("cwd")))
        caller.project = caller.cwd
        caller.transcript = as_text(payload.get("transcript_path"))
        if "tool_name" in payload:
            response = _last_response(caller.transcript)
            # A subagent's calls look like its parent's, and come while the call that started it is open.
            starts = _open_subagent_calls(response)
            if starts and not _sent_call(payload, response):
                response = _enter_subagent(caller, payload, starts)
            caller.batch = as_text(response.get("id"))
        if payload.get("tool_name") == "run_shell_command":
            folder = as_text(as_object(payload.get("tool_input")).get("dir_path"))
            caller.cwd = absolute(folder, caller.cwd)
        return caller

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        tool = tool_in(payload, "tool_name")
        server = as_object(payload.get("mcp_context"))
        if server and _is_mcp_name(tool):
            tool = _config_name(as_text(server.get("server_name")), as_text(server.get("tool_name")))
        sent = _sent_call(payload, _last_response(request.caller.transcript))
        return self.make_call(tool, as_object(payload.get("tool_input")), as_text(sent.get("id")))

    def make_call(self, tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
        if _is_mcp_name(tool):
            # Without a payload's `mcp_context`, we can only guess where the server's name ends.
            server, _, name = tool.removeprefix("mcp_").partition("_")
            tool = _config_name(server, name)
        call = ToolCall(TOOLS.get(tool, tool), tool_input, call_id)
        call.label = _LABELS.get(call.tool, "")
        call.in_background = tool_input.get("is_background") is True
        if tool in _SEARCHES:
            call.read_paths = searched_paths(tool_input.get("dir_path"), tool_input.get(_SEARCHES[tool]))
        if tool in ("replace", "write_file"):
            call.stays = "Gemini's editors match loosely and correct their input"
        return call

    def _outcome(self, call: ToolCall, payload: Json, request: Request) -> Finished:
        if error := _error_in(payload):
            return Finished(call, _servers_words(error), is_error=True)
        text = result_text(as_object(payload.get("tool_response")).get("llmContent"))
        if call.tool != BASH:
            return Finished(call, text)
        text, has_failed = _command_result(text)
        return Finished(call, text, is_error=has_failed)

    def _output(self, hook: str, reply: Reply, payload: Json) -> Json:
        context = joined(reply.context)
        if hook == self.session_started:
            # With -p this becomes a part of the prompt, where any `@path` sends that file to the model.
            context = context.replace("@", "\\@")
        output = hook_output(hook, {}, joined(reply.notices))
        error = _error_in(payload)
        if reply.denial:
            output |= {"decision": "deny", "reason": reply.denial}
        elif context and error:
            # After a failure only a denial reaches the model, where it takes the place of the error.
            output |= {"decision": "deny", "reason": f"{error}\n\n{context}"}
        elif context and hook != self.before_call:
            output |= hook_output(hook, {"additionalContext": context}, "")
        return output

    def unreported_failures(self, request: Request) -> list[Finished]:
        """Return the failures of the last two responses. A call that never ran fires no event."""
        lines = lines_with([_CALLS_MARK], recent_bytes(request.caller.transcript))
        latest_by_id = {record.get("id"): record for record in map(read_object, lines[-8:])}
        failures = []
        for response in list(latest_by_id.values())[-2:]:
            for ended in ended_calls(response):
                if ended.is_error and ended.call.tool != BASH and not ended.text.startswith(_OUR_DENIAL):
                    failures.append(ended)
        return failures

    def view(self, request: Request, config: Config) -> View:
        from router.hosts.gemini.view import GeminiView

        return GeminiView(request, config)


HOST = Gemini()


def _is_mcp_name(tool: str) -> bool:
    """Return whether this is Gemini's name for an MCP tool, and not already the config's."""
    return tool.startswith("mcp_") and not tool.startswith("mcp__")


def _config_name(server: str, tool: str) -> str:
    return f"mcp__{as_in_tool_names(server)}__{tool}"


def result_text(content: object) -> str:
    """Return the text of a result, without the tags that Gemini puts around it."""
    text = text_of_content(content)
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def _error_in(payload: Json) -> str:
    error = as_object(as_object(payload.get("tool_response")).get("error"))
    return as_text(error.get("message"))


def _servers_words(error: str) -> str:
    """Return an error without the call's own arguments, which Gemini quotes first for an MCP tool."""
    if not error.startswith("MCP tool '"):
        return error
    quoted = error.rpartition(" with response: ")[2]
    try:
        response = _response_in(decode(quoted))
    except ValueError:
        return quoted
    given = response.get("error")
    message = as_text(given) or as_text(as_object(given).get("message"))
    return result_text(response.get("content")) or message or quoted


def _response_in(parts: object) -> Json:
    """Return the tool's response from the list of parts in which Gemini wraps it."""
    if not isinstance(parts, list) or not parts:
        return {}
    return as_object(as_object(as_object(parts[0]).get("functionResponse")).get("response"))


def _command_result(text: str) -> tuple[str, bool]:
    """Return a command's result, and whether it failed. The exit code is among the last lines."""
    output = text.removeprefix("Output: ").partition("\nProcess Group PGID: ")[0]
    for line in text.split("\n")[-3:]:
        if line.startswith("Exit Code: "):
            return command_outcome(line.removeprefix("Exit Code: "), output)
    return output, False


def _last_response(path: str) -> Json:
    """Return the model's newest message that has calls."""
    return last_record(path, _CALLS_MARK, "gemini")


def _sent_calls(record: Json) -> list[Json]:
    if record.get("type") != "gemini":
        return []
    return [as_object(sent) for sent in as_list(record.get("toolCalls"))]


def _sent_call(payload: Json, response: Json) -> Json:
    """Return the call in a response that a payload is about, or an empty object."""
    tool_input = as_object(payload.get("tool_input"))
    same_tool = [sent for sent in _sent_calls(response) if sent.get("name") == payload.get("tool_name")]
    for sent in same_tool:
        if sent.get("args") == tool_input:
            return sent
    # Gemini may have changed a path in the input, but it leaves a command as it is.
    if len(same_tool) == 1 and "command" not in tool_input:
        return same_tool[0]
    return {}


def _open_subagent_calls(response: Json) -> list[Json]:
    starts = [sent for sent in _sent_calls(response) if sent.get("name") == "invoke_agent"]
    return [sent for sent in starts if sent.get("status") not in _ENDED]


def _enter_subagent(caller: Caller, payload: Json, starts: list[Json]) -> Json:
    """Make `caller` the subagent that has sent this call, and return that subagent's last response.

    `starts` are the calls that started the subagents which are still running.
    """
    caller.agent = "unknown"
    agent_types = {as_text(as_object(start.get("args")).get("agent_name")) for start in starts}
    if len(agent_types) == 1:
        caller.agent_type = agent_types.pop()
    folder = f"{parent(caller.transcript)}/{caller.session}"
    paths = [f"{folder}/{name}" for name in system.list_folder(folder) if name.endswith(".jsonl")]
    paths.sort(key=modified_at, reverse=True)
    for path in paths[: len(starts)]:
        response = _last_response(path)
        if len(starts) == 1 or _sent_call(payload, response):
            caller.agent = basename(path)
            caller.transcript = path
            return response
    return {}


def ended_calls(record: Json) -> list[Finished]:
    """Return the calls in a record of the transcript that have ended, with their results."""
    ended = []
    for sent in _sent_calls(record):
        if sent.get("status") not in _ENDED:
            continue
        call = HOST.make_call(as_text(sent.get("name")), as_object(sent.get("args")), as_text(sent.get("id")))
        response = _response_in(sent.get("result"))
        text = result_text(response.get("output"))
        has_failed = sent.get("status") != "success"
        if has_failed:
            text = _servers_words(as_text(response.get("error")))
        elif sent.get("name") == "run_shell_command":
            text, has_failed = _command_result(text)
        ended.append(Finished(call, text, is_error=has_failed))
    return ended
