"""A tool call, and the names of tools.

The config uses one set of tool names on every host, and each host translates its own names to these.
"""

from __future__ import annotations

from router.front.codec import as_text, as_texts, digest, encode
from router.front.paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from router.front.config import Config
    from router.model.config import Template, ToolEntry

# A tool's input, or a template for one. Each tool has its own keys, so they can't be typed.
Arguments = dict[str, "Any"]

BASH = "Bash"
MONITOR = "Monitor"
EDIT = "Edit"
WRITE = "Write"
NOTEBOOK_EDIT = "NotebookEdit"
READ = "Read"
GREP = "Grep"
GLOB = "Glob"
WEB_FETCH = "WebFetch"
ASK = "AskUserQuestion"
TOOL_SEARCH = "ToolSearch"
# These two rungs stand for no single tool.
SYSTEM_MCP = "system-mcp"  # Whichever tool of a cloud system's own MCP server fits the job.
DOWNLOAD = "download-to-temp"  # Reading a cloud object before changing it.
# When the catalogue doesn't describe a tool, we look for its file under these keys.
PATH_ARGUMENTS = ("file_path", "path")
_SHELLS_THAT_ARE_NOT_BASH = ("powershell", "pwsh", "cmd")


class ToolCall:
    """One call of a tool, under the config's name for the tool.

    A host makes it from a payload. `read` then works out what the input means, which takes the catalogue.
    Until then `task`, `values`, `command` and `path` are not set, so using one too early raises an error.
    """

    __slots__ = (
        "_fingerprint", "command", "id", "in_background", "input", "label", "more_paths", "path",
        "read_paths", "server", "stays", "task", "timeout_ms", "tool", "values",
    )  # fmt: skip

    def __init__(self, tool: str, tool_input: Arguments, call_id: str = "") -> None:
        self.tool = tool
        self.server = split_tool(tool)[0]  # This is empty for a built-in tool.
        self.input = tool_input
        self.id = call_id
        self.in_background = False
        self.timeout_ms: int | None = None
        self.label = ""  # The key of an argument that only describes the call, and differs in a repeat.
        self.more_paths: tuple[str, ...] = ()  # The other files of an edit that changes several.
        self.read_paths: list[str] = []  # What is read by a tool that only one host has.
        self.stays = ""  # The reason why no other tool would do exactly what this edit does, if there is one.
        self._fingerprint = ""

    def read(self, config: Config, cwd: str) -> ToolCall:
        """Work out the call's task, command and file from the catalogue's templates, and return the call."""
        entry = config.tool(self.tool)
        self.task, template = self._fitting_template(entry)
        # The input under the catalogue's names for its parts, such as "path", "old" and "new".
        self.values: Arguments = {}
        for key, slot in template.items():
            if _is_slot(slot) and key in self.input:
                self.values[slot[1:]] = self.input[key]

        self.command = ""  # The bash text that the call runs, if it runs any.
        shell = as_text(self.values.get("shell")).lower()
        if entry["role"] == "shell" and not any(name in shell for name in _SHELLS_THAT_ARE_NOT_BASH):
            self.command = as_text(self.values.get("command") or self.input.get("command"))

        self.path = ""  # The absolute path of the file that the call is given, if it is given one.
        path = as_text(self.values.get("path") or self.input.get("file_path") or self.input.get("path"))
        if path:
            self.path = absolute(path, cwd)
        return self

    def _fitting_template(self, entry: ToolEntry) -> tuple[str, Template]:
        """Return the first task whose fixed arguments this call has, or else the last, with its template."""
        fitting: tuple[str, Template] = "", {}
        for task, template in entry["arguments"].items():
            fitting = task, template
            if all(_is_slot(value) or self.input.get(key) == value for key, value in template.items()):
                break
        return fitting

    def fingerprint(self) -> str:
        """Return a short text that is the same for identical calls."""
        if not self._fingerprint:
            items = [item for item in self.input.items() if not self.label or item[0] != self.label]
            self._fingerprint = digest(self.tool + encode(sorted(items)))
        return self._fingerprint

    def size(self) -> int:
        """Return how many bytes of text the model wrote for this call."""
        texts = [value for value in self.input.values() if isinstance(value, str)]
        return sum(len(text.encode(errors="replace")) for text in texts)


def searched_paths(folders: object, globs: object) -> list[str]:
    """Return the folders that a search tool is given, and below each the globs that pick its files.

    Each argument is a value of the tool's input: a text, a list of texts, or None.
    """
    starts = as_texts(folders) or [as_text(folders) or "."]
    paths = list(starts)
    for glob in as_texts(globs) or [as_text(globs)]:
        if glob.startswith("/"):
            paths.append(glob)
        elif glob and not glob.startswith("!"):
            paths += [f"{start}/{glob.removeprefix('**/')}" for start in starts]
    return paths


def split_tool(name: str) -> tuple[str, str]:
    """Split `mcp__SERVER__TOOL` into its server and its tool. A built-in tool has an empty server."""
    if not name.startswith("mcp__"):
        return "", name
    # A server's own name may hold two underscores, so the last pair divides the two.
    server, separator, tool = name.removeprefix("mcp__").rpartition("__")
    if not separator:
        return tool, "*"
    return server, tool


def as_in_tool_names(server: str) -> str:
    """Spell a server's name as it appears inside a tool's name: `My Server.v2` becomes `My_Server_v2`."""
    for letter in set(server):
        if not (letter.isascii() and letter.isalnum()) and letter != "-":
            server = server.replace(letter, "_")
    return server


def plain_server_name(server: str) -> str:
    """Return a server's name without the words that people add when they register it, such as `-mcp`."""
    name = as_in_tool_names(server).lower().replace("_", "-").removeprefix("claude-ai-")
    name = name.removeprefix("mcp-server-").removeprefix("mcp-")
    return name.removesuffix("-mcp-server").removesuffix("-mcp")


def slots_in(template: object) -> list[str]:
    """Return the slots, such as `$path`, in a template or in a part of one."""
    if isinstance(template, dict):
        template = list(template.values())
    if isinstance(template, list):
        return [slot for item in template for slot in slots_in(item)]
    if _is_slot(template):
        return [str(template)]
    return []


def _is_slot(value: object) -> bool:
    return isinstance(value, str) and value.startswith("$")


def task_alike(tool: ToolEntry, task: str) -> str:
    """Return the first of a tool's tasks whose calls look just like the calls for `task`."""
    fixed_arguments = {
        name: {key: value for key, value in template.items() if not slots_in(value)}
        for name, template in tool["arguments"].items()
    }
    for name, fixed in fixed_arguments.items():
        if fixed == fixed_arguments.get(task):
            return name
    return task
