"""A call in Claude Code's terms -> a `ToolCall`. Its tools' names are the config's own."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_text
from router.model.tools import ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.tools import Arguments

# The `description` of these is a label. For other tools it is content.
_LABELLED = ("Bash", "Monitor", "PowerShell", "Agent", "Task")


def make_call(tool: str, tool_input: Arguments, call_id: str = "") -> ToolCall:
    call = ToolCall(tool, tool_input, call_id)
    call.label = "description" if tool in _LABELLED else ""
    call.in_background = tool == "Monitor" or bool(tool_input.get("run_in_background"))
    if isinstance(timeout := tool_input.get("timeout") or tool_input.get("timeout_ms"), int):
        call.timeout_ms = timeout
    return call


def text_of(result: object) -> str:
    """From a string, MCP content blocks, or a shell's output."""
    if isinstance(result, dict):
        result = result.get("content") or result.get("stdout")
    if isinstance(result, str):
        return result
    return "\n".join(as_text(as_object(block).get("text")) for block in as_list(result))
