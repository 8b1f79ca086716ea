"""The work that a call does: by its command for a shell, and by the catalogue for other tools."""

from __future__ import annotations

from router.classify.call import named_path, read_input, shell_command
from router.classify.work import Analysis, CloudWork, LocalWork

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.work import Place
    from router.config.compiled import Config

_ACTIONS = {"create-file": "write", "append-file": "append"}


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
