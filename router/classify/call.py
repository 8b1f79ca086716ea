"""A tool call, and how to read its input."""

from __future__ import annotations

from router.base.codec import as_text, digest, encode
from router.base.paths import absolute
from router.config.compiled import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config

_OTHER_SHELLS = ("powershell", "pwsh", "cmd")
# Their description is a label that the model words anew each time. For other tools it is content.
_LABELLED = ("Bash", "Monitor", "PowerShell", "Agent", "Task")


class ToolCall:
    __slots__ = ("_fingerprint", "command", "id", "input", "tool")

    def __init__(self, tool: str, tool_input: Json, call_id: str = "") -> None:
        self.tool = tool
        self.input = tool_input
        self.id = call_id
        self.command: str | None = None  # kept by shell_command
        self._fingerprint = ""

    @property
    def server(self) -> str:
        return split_tool(self.tool)[0]

    def fingerprint(self) -> str:
        """Equal for identical calls."""
        if not self._fingerprint:
            label = "description" if self.tool in _LABELLED else None
            items = sorted(item for item in self.input.items() if item[0] != label)
            self._fingerprint = digest(self.tool + encode(items))
        return self._fingerprint

    def size(self) -> int:
        return sum(
            len(value.encode(errors="replace")) for value in self.input.values() if isinstance(value, str)
        )


def read_input(call: ToolCall, config: Config) -> tuple[str, Json]:
    """The task of a call and its values (`path`, `command`...), by the catalogue's argument templates."""
    task, template = "", {}
    for task, template in config.tool(call.tool)["arguments"].items():  # noqa: B007
        fixed = [key for key, value in template.items() if not as_text(value).startswith("$")]
        if all(call.input.get(key) == template[key] for key in fixed):
            break
    slots = {key: value[1:] for key, value in template.items() if as_text(value).startswith("$")}
    return task, {name: call.input[key] for key, name in slots.items() if key in call.input}


def shell_command(call: ToolCall, config: Config) -> str:
    """The bash text that a call runs; empty when it runs none."""
    if call.command is None:
        call.command = ""
        if config.tool(call.tool)["role"] == "shell":
            values = read_input(call, config)[1]
            if not any(name in as_text(values.get("shell")).lower() for name in _OTHER_SHELLS):
                call.command = as_text(values.get("command") or call.input.get("command"))
    return call.command


def named_path(call: ToolCall, config: Config, cwd: str) -> str:
    """The absolute path of the file that a file tool is given; empty for other calls."""
    path = read_input(call, config)[1].get("path") or call.input.get("file_path") or call.input.get("path")
    return absolute(path, cwd) if as_text(path) else ""  # type: ignore[arg-type]
