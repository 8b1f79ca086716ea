"""A tool call, and the names of tools. The config uses these names on every host; a host translates."""

from __future__ import annotations

from router.base.codec import digest, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A tool's input, or a template for one. Its keys are the tool's own, so they can't be typed.
Arguments = dict[str, "Any"]

BASH, EDIT, WRITE, NOTEBOOK_EDIT = "Bash", "Edit", "Write", "NotebookEdit"
READ, GREP, WEB_FETCH = "Read", "Grep", "WebFetch"
ASK, TOOL_SEARCH = "AskUserQuestion", "ToolSearch"
# Two rungs that stand for no one tool: a system's own MCP tool, and reading an object before changing it.
SYSTEM_MCP, DOWNLOAD = "system-mcp", "download-to-temp"
# Where a tool that the catalogue doesn't describe is taken to have its file.
PATH_ARGUMENTS = ("file_path", "path")


class ToolCall:
    __slots__ = (
        "_fingerprint", "command", "id", "in_background", "input", "label", "more_paths", "stays",
        "timeout_ms", "tool",
    )  # fmt: skip

    def __init__(self, tool: str, tool_input: Arguments, call_id: str = "") -> None:
        self.tool = tool
        self.input = tool_input
        self.id = call_id
        self.in_background = False
        self.timeout_ms: int | None = None
        self.label = ""  # an argument that only describes the call, which the model words anew each time
        self.command: str | None = None  # kept by classify.call.shell_command
        self.more_paths: tuple[str, ...] = ()  # the other files of an edit that touches several
        self.stays = ""  # why no other tool would do just what this edit does
        self._fingerprint = ""

    @property
    def server(self) -> str:
        return split_tool(self.tool)[0]

    def fingerprint(self) -> str:
        """Equal for identical calls."""
        if not self._fingerprint:
            items = sorted(item for item in self.input.items() if item[0] != (self.label or None))
            self._fingerprint = digest(self.tool + encode(items))
        return self._fingerprint

    def size(self) -> int:
        return sum(
            len(value.encode(errors="replace")) for value in self.input.values() if isinstance(value, str)
        )


def split_tool(name: str) -> tuple[str, str]:
    """(server, tool) of `mcp__SERVER__TOOL`; a built-in has no server. `a__b` is a legal server name."""
    if not name.startswith("mcp__"):
        return "", name
    server, found, tool = name[5:].rpartition("__")
    return (server, tool) if found else (tool, "*")


def as_in_tool_names(server: str) -> str:
    """How a server is spelled inside a tool's name: `My Server.v2` is `My_Server_v2`."""
    return "".join(c if c.isascii() and (c.isalnum() or c in "_-") else "_" for c in server)


def plain_server_name(server: str) -> str:
    """Without the words that registrations add to a server's name."""
    name = as_in_tool_names(server).lower().replace("_", "-").removeprefix("claude-ai-")
    name = name.removeprefix("mcp-server-").removeprefix("mcp-")
    return name.removesuffix("-mcp-server").removesuffix("-mcp")


def slots_in(template: object) -> list[str]:
    """The values such as `$path` in a template, or in a part of one."""
    if isinstance(template, dict | list):
        return [
            slot
            for item in (template.values() if isinstance(template, dict) else template)
            for slot in slots_in(item)
        ]
    return [template] if isinstance(template, str) and template.startswith("$") else []
