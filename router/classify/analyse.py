"""The work that a call does: by its command for a shell, and by the catalogue for other tools."""

from __future__ import annotations

from router.base.paths import absolute
from router.classify.call import named_path, place_of, read_input, shell_command
from router.classify.work import Analysis, Change, CloudWork, LocalWork, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Place
    from router.config.compiled import Config
    from router.model.sets import FileAction
    from router.model.tools import ToolCall

_ACTIONS: dict[str, FileAction] = {"create-file": "write", "append-file": "append"}


def analyse_call(call: ToolCall, config: Config, place: Place, always_parse: bool = False) -> Analysis:
    if command := shell_command(call, config):
        from router.classify.prefilter import may_have_class

        if always_parse or may_have_class(command, place.programs):
            from router.classify.bash import analyse

            return analyse(command, place_of(call, config, place))
        return Analysis()
    analysis = Analysis()
    if config.tool(call.tool)["role"] == "editor":
        path = named_path(call, config, place.cwd)
        if path and not place.is_scratch(path):
            analysis.local.append(_edit(call, path, config))
        for other in (absolute(each, place.cwd) for each in call.more_paths):
            analysis.local += [] if place.is_scratch(other) else [_edit(call, other, config)]
    elif call.server and (system := config.system_of(call.server)):
        from router.classify.systems import is_mutating_tool

        if is_mutating_tool(call.tool, system):
            analysis.cloud.append(CloudWork(call.tool, "mcp"))
    return analysis


class ToolSwap(Change):
    """An edit tool's own swap. `expected` is how many matches it insists on; 0 takes all that there are."""

    __slots__ = ("expected",)

    def __init__(self, old: str, new: str, expected: object) -> None:
        super().__init__([new], (old, new))
        self.expected = expected

    def apply(self, text: str) -> str:
        old, new = self.swap or ("", "")
        if "\r\n" in text:  # edit tools take the file's line ends for those that they are given
            old, new = (part.replace("\n", "\r\n") for part in (old, new))
        if self.expected and text.count(old) not in (0, self.expected):
            raise Unsure("its text is not in the file as often as it expects")
        return text.replace(old, new)


def _edit(call: ToolCall, path: str, config: Config) -> LocalWork:
    task, values = read_input(call, config)
    old, new, content = values.get("old"), values.get("new"), values.get("content")
    work = LocalWork(
        call.tool, [path], _ACTIONS.get(task, "change"), content if isinstance(content, str) else None
    )
    if old and isinstance(old, str) and isinstance(new, str):
        work.change = ToolSwap(old, new, 0 if values.get("all") is True else values.get("count", 1))
    template = config.tool(call.tool)["arguments"].get(task, {})
    if old == "" or any(value is True and key not in template for key, value in call.input.items()):
        work.needs_shell = "it has an option that no other tool is known to match"
    work.needs_shell = call.stays or work.needs_shell
    return work
