"""find's syntax, where its tests come down to kinds of file, one set of names, and folders to leave out.

The operands become a glob for the name, then the folders. The flags are `-type`, `-maxdepth`, `-mindepth`,
and `-name` or `-iname` without a value. With `-path`, whose value becomes a regular expression, the name
becomes one too, and `:whole-path` stands for `-name`.

Other marks:
- `:skip`, with a name: a folder to leave out.
- `:except`, with a glob: names to leave out.
- `:everything`, for a command: hidden and ignored files are listed too.
- `:not-files` and `:many`, for a tool: it would list a folder or a link, or more than a tool may show.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.base.paths import absolute, basename, parent
from router.policy.translate import Untranslatable, spelled_out
from router.policy.translate.find_files import is_listed, listed_below
from router.policy.translate.find_tests import Query, read_tests
from router.policy.translate.patterns import escaped
from router.policy.translate.search_setting import Setting, would_differ
from router.policy.translate.tree import Entry, Tree, Unseen, looks_like_file
from router.shell.command import Word

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job
    from router.policy.translate import Parts

_MOST_FOR_A_TOOL = 100
# What fd can be told in some way, though not always by a translation.
_OPERATORS = ("(", ")", "!", "-not", "-o", "-or", "-a", "-and", "-print", "-prune", "-empty")
_TESTS_WITH_VALUE = """-name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -mtime -mmin -size
    -user -group""".split()


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    setting = Setting(line, job)
    roots, words = _roots_and_tests(line)
    query = read_tests([spelled_out(word) for word in words])
    for root in roots:
        _check_root(root, setting)
        _check_query_from(root, query)
    parts.flags = _flags(query)
    parts.operands = [Word(_pattern(query)), *roots]
    is_command = job.config.tool(tool)["role"] == "shell"
    try:
        listed = _listed(roots, query, setting)
    except Unseen as unseen:
        # Flags alone make fd list as much, though it would end a folder's name with a slash.
        if not is_command or setting.must_be_exact or query.unwanted_names or _may_list_folders(query):
            raise would_differ(str(unseen)) from None
        listed = []
    if is_command:
        _check_for_command(listed, setting)
        parts.flags.insert(0, (":everything", None))
    else:
        parts.flags += [(mark, None) for mark in _marks_for_tool(listed, setting)]


def flags_for_same_files(setting: Setting, translation: Translation) -> list[tuple[str, Word | None]]:
    """The marks that keep fd to the files of a find that has no ready command. Raises Skip."""
    roots, words = _roots_and_tests(setting.line)
    rest = iter(words)
    for word in rest:
        if word in _TESTS_WITH_VALUE:
            next(rest, None)
        elif word not in _OPERATORS:
            raise would_differ("one of its tests may have no like in fd")
    for root in roots:
        if not root.unknown and not root.glob:
            _check_root(root, setting)
    return [(":everything", None)]


def _roots_and_tests(line: CommandLine) -> tuple[list[Word], list[Word]]:
    words = line.arguments
    count = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    return words[:count] or [Word(".")], words[count:]


def _check_root(root: Word, setting: Setting) -> None:
    path, facts = setting.command.locate(root), setting.job.facts
    if path.unknown or path.glob:
        raise Untranslatable("only the shell knows some of its values")
    disk = facts.disk
    is_link = disk.real_path(path) != f"{disk.real_path(parent(path)).rstrip('/')}/{basename(path)}"
    # find doesn't enter a link unless its name ends in a slash, and fd always does.
    is_plain = disk.is_folder(path) and (not is_link or basename(root) in ("", "."))
    if "//" in root or (facts.sees_files and not is_plain):
        raise would_differ("it doesn't start from a plain folder")


def _check_query_from(root: Word, query: Query) -> None:
    if not set(root.split("/")).isdisjoint(query.skipped_folders + query.pruned):
        raise would_differ("it starts inside a folder that it leaves out")
    if is_listed(Entry(root, basename(root.rstrip("/")) or "/", "folder"), query):
        raise would_differ("it lists the folder that it starts from, which fd never does")
    if query.paths and (query.ignores_case or root != absolute(root, "/") or "[" in "".join(query.names)):
        raise Untranslatable("fd matches a path from the root of the disk")


def _listed(roots: list[Word], query: Query, setting: Setting) -> list[Entry]:
    tree = Tree(setting)
    if not tree.is_real and _may_list_folders(query):
        return [Entry("", "", "folder")]
    folders = tree.operands(roots)
    if query.paths and any(setting.job.facts.disk.real_path(root) != root for root in roots):
        raise would_differ("fd may match a path with its links resolved")
    return [entry for folder in folders for entry in listed_below(folder, query, tree)]


def _may_list_folders(query: Query) -> bool:
    """By the tests alone."""
    if query.kinds:
        return "d" in query.kinds
    return not query.names or not all(map(looks_like_file, query.names))


def _check_for_command(listed: list[Entry], setting: Setting) -> None:
    is_counted = [stage.args for stage in setting.later_stages if stage.program == "wc"] == [["-l"]]
    if is_counted and len(setting.later_stages) == 1:
        return
    if any(entry.kind == "folder" for entry in listed):
        raise would_differ("it lists a folder, whose name fd would end with a slash")


def _marks_for_tool(listed: list[Entry], setting: Setting) -> list[str]:
    if setting.job.facts.host.shell_setup().narrows_file_tools:
        raise would_differ("a setting makes the tool skip some files")
    marks = []
    if any(entry.kind != "file" for entry in listed):
        marks.append(":not-files")
    if len(listed) > _MOST_FOR_A_TOOL:
        marks.append(":many")
    return marks


def _flags(query: Query) -> list[tuple[str, Word | None]]:
    flags: list[tuple[str, Word | None]] = [("-type", Word(kind)) for kind in query.kinds]
    if query.most_depth:
        flags.append(("-maxdepth", Word(query.most_depth)))
    if query.least_depth:
        flags.append(("-mindepth", Word(query.least_depth)))
    flags += [(":skip", Word(name)) for name in query.skipped_folders]
    flags += [(":except", Word(name)) for name in query.unwanted_names + query.pruned]
    flags += [("-path", Word(f"^{_regex(glob, '.')}$")) for glob in query.paths]
    if query.paths:
        return [*flags, (":whole-path", None)]
    return [*flags, ("-iname" if query.ignores_case else "-name", None)]


def _pattern(query: Query) -> str:
    names = query.names or ["*"]
    if query.paths:
        return "/(" + "|".join(_regex(name, "[^/]") for name in names) + ")$"
    return "{" + ",".join(names) + "}" if len(names) > 1 else names[0]


def _regex(glob: str, any_letter: str) -> str:
    return "".join({"*": f"{any_letter}*", "?": any_letter}.get(letter) or escaped(letter) for letter in glob)
