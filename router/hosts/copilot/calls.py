"""A call and its result in Copilot's terms -> the config's."""

from __future__ import annotations

from router.base.codec import as_object, as_text, read_object
from router.hosts.common.patches import patch_call
from router.model.tools import BASH, EDIT, READ, WEB_FETCH, WRITE, ToolCall, as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

TOOLS = {"bash": BASH, "edit": EDIT, "create": WRITE, "view": READ, "web_fetch": WEB_FETCH}
_ARGUMENTS = {"path": "file_path", "old_str": "old_string", "new_str": "new_string", "file_text": "content"}
OWN_SERVER = "github-mcp-server"


def make_call(name: str, given: object, call_id: str = "", servers: Iterable[str] = ()) -> ToolCall:
    """`SERVER-TOOL` is split by the servers' names, or else at its last hyphen."""
    if name == "apply_patch":
        return patch_call(as_text(given) or as_text(as_object(given).get("input")), call_id)
    tool_input = read_object(given.encode(errors="replace")) if isinstance(given, str) else as_object(given)
    if name in TOOLS:
        call = ToolCall(
            TOOLS[name], {_ARGUMENTS.get(key, key): value for key, value in tool_input.items()}, call_id
        )
        call.label = "description"
        call.in_background = tool_input.get("mode") == "async" or tool_input.get("detach") is True
        call.stays = "it refuses a file that exists, and another tool might not" if name == "create" else ""
        return call
    if "-" in name and not name.startswith("mcp__"):
        known = (
            each for each in map(as_in_tool_names, (*servers, OWN_SERVER)) if name.startswith(f"{each}-")
        )
        server = max(known, key=len, default=name.rpartition("-")[0])
        name = f"mcp__{server}__{name[len(server) + 1 :]}"
    return ToolCall(name, tool_input, call_id)


def command_result(text: str) -> tuple[str, bool]:
    """Its output, and whether it failed. Copilot calls both a success."""
    output, _, last = text.rpartition("\n")
    code = last.partition("completed with exit code ")[2].removesuffix(">")
    if not code.isdigit():
        return text, False
    return (output, False) if code == "0" else (f"Exit code {code}\n{output}", True)
