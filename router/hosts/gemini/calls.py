"""A call and its result in Gemini's terms -> the config's."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text, decode
from router.model.tools import BASH, EDIT, GREP, READ, WRITE, ToolCall, as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.model.tools import Arguments

TOOLS = {
    "run_shell_command": BASH,
    "replace": EDIT,
    "write_file": WRITE,
    "read_file": READ,
    "grep_search": GREP,
}


def make_call(name: str, tool_input: Arguments, call_id: str = "", server: Json | None = None) -> ToolCall:
    """`server` is the payload's `mcp_context`. Without it, an MCP tool's name can only be split by guess."""
    if name.startswith("mcp_") and not name.startswith("mcp__"):
        guessed, _, bare = name[4:].partition("_")
        given = server or {"server_name": guessed, "tool_name": bare}
        name = (
            f"mcp__{as_in_tool_names(as_text(given.get('server_name')))}__{as_text(given.get('tool_name'))}"
        )
    call = ToolCall(TOOLS.get(name, name), tool_input, call_id)
    call.label = {BASH: "description", EDIT: "instruction"}.get(call.tool, "")
    call.in_background = tool_input.get("is_background") is True
    if name in ("replace", "write_file"):
        call.stays = "Gemini's editors match loosely and correct their input"
    return call


def text_of(content: object) -> str:
    parts = (
        [content] if isinstance(content, str) else [as_object(part).get("text") for part in as_list(content)]
    )
    text = "\n".join(map(as_text, parts))
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def error_of(message: str) -> str:
    """An MCP tool's error quotes the call's arguments first, which are not the server's words."""
    if not message.startswith("MCP tool '"):
        return message
    response = message.rpartition(" with response: ")[2]
    try:
        answer = as_object(as_object(as_object(decode(response)[0]).get("functionResponse")).get("response"))
    except (ValueError, LookupError, TypeError):
        return response
    error = answer.get("error")
    return (
        text_of(answer.get("content"))
        or as_text(error)
        or as_text(as_object(error).get("message"))
        or response
    )


def command_result(text: str) -> tuple[str, bool]:
    """Its output, and whether it failed. The exit code is among the last lines."""
    code = next((line[11:] for line in text.split("\n")[-3:] if line.startswith("Exit Code: ")), "0")
    output = text.removeprefix("Output: ").partition("\nProcess Group PGID: ")[0]
    return (output, False) if code == "0" else (f"Exit code {code}\n{output}", True)
