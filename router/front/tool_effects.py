"""Lists the files that a tool other than a shell changes, makes, removes or reads.

`classify.file_effects` does the same for a shell's command.
"""

from __future__ import annotations

from router.front.calls import GLOB, GREP, NOTEBOOK_EDIT, PATH_ARGUMENTS, READ, searched_paths
from router.front.codec import as_text, as_texts
from router.front.paths import absolute
from router.front.work import FileEffect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Place
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.disk import BasicDisk
    from router.model.sets import FileVerb

_READS_PATH: dict[str, FileVerb] = {"path": "read"}
_MOVES: dict[str, FileVerb] = {"source": "remove", "destination": "write"}
_SERENA_EDITS = """replace_content replace_regex replace_symbol_body insert_after_symbol insert_before_symbol
    replace_lines delete_lines insert_at_line rename_symbol safe_delete_symbol replace_in_files""".split()
_SERENA_READS = """read_file list_dir find_file search_for_pattern get_symbols_overview find_symbol
    find_referencing_symbols find_implementations find_declaration get_diagnostics_for_file""".split()

# For each tool, what it does to the files under each key of its input. An editor of the catalogue that
# takes a `$path` needs no entry.
FILE_TOOLS: dict[str, dict[str, FileVerb]] = {
    READ: dict.fromkeys(PATH_ARGUMENTS, "read"),
    GREP: _READS_PATH,
    GLOB: _READS_PATH,
    "mcp__filesystem__move_file": _MOVES,
    "mcp__filesystem__create_directory": {"path": "write"},
    "mcp__filesystem__read_multiple_files": {"paths": "read"},
    **{
        f"mcp__filesystem__{name}": _READS_PATH
        for name in """read_file read_text_file read_media_file list_directory list_directory_with_sizes
        directory_tree search_files get_file_info""".split()
    },
    "mcp__desktop-commander__move_file": _MOVES,
    "mcp__desktop-commander__create_directory": {"path": "write"},
    "mcp__desktop-commander__write_pdf": {"path": "write", "outputPath": "write"},
    "mcp__desktop-commander__read_multiple_files": {"paths": "read"},
    **{
        f"mcp__desktop-commander__{name}": _READS_PATH
        for name in ("read_file", "list_directory", "start_search", "get_file_info")
    },
    "mcp__morph__codebase_search": {"repo_path": "read"},
    "mcp__serena__create_text_file": {"relative_path": "write"},
    **{f"mcp__serena__{name}": {"relative_path": "change"} for name in _SERENA_EDITS},
    **{f"mcp__serena__{name}": {"relative_path": "read"} for name in _SERENA_READS},
}
# The key under which a search tool takes a glob for the files to look at, below its path.
_GLOB_KEYS = {GREP: "glob", GLOB: "pattern"}


def tool_effects(call: ToolCall, config: Config, place: Place, disk: BasicDisk) -> list[FileEffect]:
    """Return what a call does to each file, after `ToolCall.read`."""
    tool = config.canonical(call.tool)
    named: list[tuple[FileVerb, str]] = [("read", path) for path in call.read_paths]
    for key, verb in FILE_TOOLS.get(tool, {}).items():
        value = call.input.get(key)
        named += [(verb, path) for path in as_texts(value) or [as_text(value)]]
    if tool in _GLOB_KEYS:
        paths = searched_paths(call.input.get("path"), call.input.get(_GLOB_KEYS[tool]))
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
