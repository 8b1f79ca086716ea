"""A tool call, and the work that it does."""

from __future__ import annotations

from router.base.codec import as_text, digest, encode
from router.base.paths import absolute
from router.classify.work import Analysis, CloudWork, LocalWork
from router.config.compiled import split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.work import Place
    from router.config.compiled import Config

_ACTIONS = {"create-file": "write", "append-file": "append"}
_OTHER_SHELLS = ("powershell", "pwsh", "cmd")


class ToolCall:
    __slots__ = ("id", "input", "tool")

    def __init__(self, tool: str, tool_input: Json, call_id: str = "") -> None:
        self.tool = tool
        self.input = tool_input
        self.id = call_id

    @property
    def server(self) -> str:
        return split_tool(self.tool)[0]

    def fingerprint(self) -> str:
        """Equal for identical calls. A description is a label that the model words anew each time."""
        return digest(
            self.tool + encode(sorted(item for item in self.input.items() if item[0] != "description"))
        )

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
    if config.tool(call.tool)["role"] != "shell":
        return ""
    values = read_input(call, config)[1]
    if any(name in as_text(values.get("shell")).lower() for name in _OTHER_SHELLS):
        return ""
    return as_text(values.get("command") or call.input.get("command"))


def named_path(call: ToolCall, config: Config, cwd: str) -> str:
    """The absolute path of the file that a file tool is given; empty for other calls."""
    path = read_input(call, config)[1].get("path") or call.input.get("file_path") or call.input.get("path")
    return absolute(path, cwd) if as_text(path) else ""  # type: ignore[arg-type]


def analyse_call(call: ToolCall, config: Config, place: Place, always_parse: bool = False) -> Analysis:
    if command := shell_command(call, config):
        from router.classify.prefilter import may_have_class

        if always_parse or may_have_class(command, place.programs):
            from router.classify.bash import analyse

            return analyse(command, place)
        return Analysis()
    analysis = Analysis()
    if config.tool(call.tool)["role"] == "editor":
        path = named_path(call, config, place.cwd)
        if path and not place.is_scratch(path):
            analysis.local.append(_edit(call, path, *read_input(call, config)))
    elif call.server and (system := config.system_of(call.server)):
        from router.classify.systems import is_mutating_tool

        if is_mutating_tool(call.tool, system):
            analysis.cloud.append(CloudWork(call.tool, "mcp"))
    return analysis


def _edit(call: ToolCall, path: str, task: str, values: Json) -> LocalWork:
    old, new, content = values.get("old"), values.get("new"), values.get("content")
    everywhere = values.get("all") is True or values.get("count", 1) != 1
    return LocalWork(
        call.tool,
        [path],
        _ACTIONS.get(task, "change"),
        content if isinstance(content, str) else None,
        (old, new, everywhere) if old and isinstance(old, str) and isinstance(new, str) else None,
    )
