"""Read a tool call's input, by the catalogue."""

from __future__ import annotations

from router.base.codec import as_text
from router.base.paths import absolute
from router.model.tools import PATH_ARGUMENTS, slots_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Place
    from router.config.compiled import Config
    from router.model.config import Template, ToolEntry
    from router.model.tools import Arguments, ToolCall

_OTHER_SHELLS = ("powershell", "pwsh", "cmd")


def read_input(call: ToolCall, config: Config) -> tuple[str, Arguments]:
    """The task of a call and its values (`path`, `command`...), by the catalogue's argument templates."""
    task = ""
    template: Template = {}
    for task, template in config.tool(call.tool)["arguments"].items():  # noqa: B007
        fixed = [key for key, value in template.items() if not as_text(value).startswith("$")]
        if all(call.input.get(key) == template[key] for key in fixed):
            break
    slots = {key: value[1:] for key, value in template.items() if as_text(value).startswith("$")}
    return task, {name: call.input[key] for key, name in slots.items() if key in call.input}


def task_alike(tool: ToolEntry, task: str) -> str:
    """The first of a tool's tasks whose calls can't be told from this one's."""
    fixed = {
        name: {key: value for key, value in template.items() if not slots_in(value)}
        for name, template in tool["arguments"].items()
    }
    return next((name for name in fixed if fixed[name] == fixed.get(task)), task)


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
    given = (read_input(call, config)[1].get("path"), *map(call.input.get, PATH_ARGUMENTS))
    path = as_text(next(filter(None, given), ""))
    return path and absolute(path, cwd)


def place_of(call: ToolCall, config: Config, place: Place) -> Place:
    """An MCP shell doesn't follow the `cd` of the host's own shell."""
    return place.at(place.project) if call.server and shell_command(call, config) else place
