"""Lists the files that a tool other than a shell changes, makes, removes or reads.

`classify.file_effects` does the same for a shell's command.
"""

from __future__ import annotations

from router.front.calls import NOTEBOOK_EDIT, searched_paths
from router.front.codec import as_text, as_texts
from router.front.file_programs import FILE_TOOLS, GLOB_KEYS
from router.front.paths import absolute
from router.front.work import FileEffect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.disk import BasicDisk
    from router.front.work import Place
    from router.model.sets import FileVerb


def tool_effects(call: ToolCall, config: Config, place: Place, disk: BasicDisk) -> list[FileEffect]:
    """Return what a call does to each file, after `ToolCall.read`."""
    tool = config.canonical(call.tool)
    named: list[tuple[FileVerb, str]] = [("read", path) for path in call.read_paths]
    for key, verb in FILE_TOOLS.get(tool, {}).items():
        value = call.input.get(key)
        named += [(verb, path) for path in as_texts(value) or [as_text(value)]]
    if tool in GLOB_KEYS:
        paths = searched_paths(call.input.get("path"), call.input.get(GLOB_KEYS[tool]))
        named += [("read", path) for path in paths]
    if config.tool(tool)["role"] == "editor" and tool not in FILE_TOOLS:
        needs_the_file = call.values.get("old") or tool == NOTEBOOK_EDIT
        verb = "change" if needs_the_file else "write"
        given = as_text(call.values.get("path")) or call.path
        named += [(verb, path) for path in (given, *call.more_paths)]

    # A server doesn't follow the `cd` of the host's own shell.
    folder = place.project if call.server else place.cwd
    effects = [FileEffect(verb, _path_of(path, folder, place.home)) for verb, path in named if path]
    if [effect.verb for effect in effects] == ["remove", "write"]:
        source, destination = effects
        source.is_deep = True
        source.follows_link = destination.follows_link = False
        if disk.is_folder(source.path):
            destination.source = source.path
    return effects


def _path_of(path: str, folder: str, home: str) -> str:
    if path.startswith("~/"):
        path = home + path.removeprefix("~")
    return absolute(path, folder)
