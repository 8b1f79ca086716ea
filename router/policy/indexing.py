"""Check that a server which indexes source code, such as Serena, knows the files that a job is about.

Such a server finds nothing in a file that it has not indexed, and finding less would change the job. The
ladder calls `check_indexed` for each server whose catalogue entry has `sourceFiles`. All the code here raises
Skip when in doubt. Paths are relative to the project, and a folder's path ends in a slash, which is how
ignore patterns tell it from a file. The project's own path is empty.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import yaml
from pathspec import GitIgnoreSpec

from router.front.classify.command_line import CommandLine, read_line
from router.front.codec import as_text
from router.front.paths import absolute, basename, is_inside, matches_any
from router.model.facts import Disk
from router.policy.job import Job, cannot

if TYPE_CHECKING:
    from router.model.config import ServerEntry

# Together these keep a look at the project well within a hook's deadline.
MOST_NAMES = 6000
MOST_CHARACTERS = 32 << 20
# The YAML parser is slow on long text, and slower still on deep nesting.
_LONGEST_PROJECT_FILE = 32_000
_MOST_BRACKETS = 200
_MOST_GLOBS = 16

_NOT_INDEXED = "the server doesn't index these files"
_UNREADABLE = "the server's project file can't be understood"
_UNKNOWN_FILES = "it is not clear which files the call searches"

_EVERY_LANGUAGE = "*"
_LANGUAGE_KEYS = ("language_servers", "languages", "language")  # The newest spelling comes first.
_GREPS = ("grep", "egrep", "fgrep")
_RECURSIVE_FLAGS = ("-r", "-R", "--recursive")
# These take no value, and change neither which files are read nor which text is found.
_PLAIN_FLAGS = ("-n", "--line-number", "-H", "-I", "-l", "-s", "-w", "-E", "-F")
_SPECIAL_IN_PATTERNS = re.compile(r"[\\.*+?^$|(){}\[\]\n]")
# Only a few words such as `export default` or `pub(crate)` stand before a definition on its line.
_BEFORE_DEFINITION = r"^\ufeff?[ \t]*(?:[a-z()]+ ){0,4}?"


class ProjectTree:
    """A look at the project's files that gives up, by raising Skip, once it has seen too much."""

    def __init__(self, disk: Disk, project: str) -> None:
        self._disk = disk
        self._root = disk.real_path(project).rstrip("/")
        self._listings: dict[str, list[str]] = {}
        self._ignore_files: dict[str, GitIgnoreSpec] = {}
        self._names_seen = 0
        self._characters_read = 0

    def find(self, path: str) -> str | None:
        """Return the path, with a slash added if it is a folder, or None if nothing is there."""
        if not self._disk.exists(f"{self._root}/{path}"):
            return None
        if path and self._disk.is_folder(f"{self._root}/{path}"):
            return f"{path}/"
        return path

    def has_link(self, path: str) -> bool:
        whole = f"{self._root}/{path}".rstrip("/")
        return self._disk.real_path(whole) != whole

    def read(self, path: str) -> str | None:
        """Return a file's text, or None if it is missing, unreadable or very large."""
        text = self._disk.read_text(f"{self._root}/{path}")
        self._characters_read += len(text or "")
        if self._characters_read > MOST_CHARACTERS:
            raise cannot("there is too much text to tell what the server would miss")
        return text

    def is_git_ignored(self, path: str) -> bool:
        """Return whether a `.gitignore` of the project ignores this path, or a folder that holds it."""
        return any(self._is_ignored_itself(part) for part in [*_folders_above(path), path] if part)

    def files_at(self, path: str, enters: Callable[[str], bool] = lambda folder: True) -> Iterator[str]:
        """Yield this file, or those below this folder that git doesn't ignore, as far as `enters` allows."""
        waiting = [path]
        if not _is_folder(path):
            yield waiting.pop()
        while waiting:
            for entry in self._listing(waiting.pop()):
                if not _is_folder(entry):
                    yield entry
                elif enters(entry):
                    waiting.append(entry)

    def _listing(self, folder: str) -> list[str]:
        if folder not in self._listings:
            kinds = self._disk.list_entries(f"{self._root}/{folder}", MOST_NAMES - self._names_seen)
            if kinds is None:
                raise cannot("a folder is unreadable, or there are too many files to check")
            self._names_seen += len(kinds)
            # Links are left out, since neither a recursive search nor the server follows them.
            files = [folder + name for name, kind in kinds.items() if kind == "file"]
            folders = [
                f"{folder}{name}/" for name, kind in kinds.items() if kind == "folder" and name != ".git"
            ]
            self._listings[folder] = [path for path in files + folders if not self._is_ignored_itself(path)]
        return self._listings[folder]

    def _is_ignored_itself(self, path: str) -> bool:
        # The nearest ignore file that has something to say decides.
        for folder in reversed(_folders_above(path)):
            if folder not in self._ignore_files:
                text = self.read(f"{folder}.gitignore") or ""
                self._ignore_files[folder] = _compile_patterns(text.splitlines())
            if patterns := self._ignore_files[folder]:
                verdict = patterns.check_file(path.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False


def _is_folder(path: str) -> bool:
    return not path or path.endswith("/")


def _folders_above(path: str) -> list[str]:
    """Return the folders from the project down. For `a/b/c` these are an empty string, `a/` and `a/b/`."""
    return ["", *(path[: slash.end()] for slash in re.finditer("/", path[:-1]))]


def _ending_of(path: str) -> str:
    """Return an ending such as `.py`, or an empty string for a name with no dot."""
    _, dot, ending = basename(path).rpartition(".")
    if not dot:
        return ""
    return dot + ending


def _compile_patterns(patterns: list[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError:
        raise cannot("a pattern of files can't be understood") from None


class SourceLanguage:
    """One entry of `sourceFiles`: endings such as `.py`, and folders that are left out, such as `!venv/`."""

    def __init__(self, entries: list[str]) -> None:
        self.endings = {entry for entry in entries if not entry.startswith("!")}
        self._left_out = [entry[1:].rstrip("/") for entry in entries if entry.startswith("!")]

    def enters(self, path: str) -> bool:
        """Return whether the server looks into every folder on this path."""
        return not any(matches_any(self._left_out, name) for name in path.split("/")[:-1])


Languages = dict[str, SourceLanguage]


class SourceIndex:
    """The paths that a server indexes. Those that git ignores are for `ProjectTree` to rule out."""

    def __init__(
        self, languages: list[SourceLanguage], ignored: Sequence[str] = (), folders: Sequence[str] = ()
    ) -> None:
        """`ignored` holds patterns as in `.gitignore`. If there are `folders`, only those are indexed."""
        self._languages = languages
        self._ignored = _compile_patterns(list(ignored))
        self._folders = [absolute(folder, "/") for folder in folders or ["."]]

    def has_ending(self, ending: str) -> bool:
        return any(ending in language.endings for language in self._languages)

    def holds(self, path: str) -> bool:
        """Return whether this file is indexed, or the server would search this folder."""
        if not path:
            return True
        languages = self._languages
        if _is_folder(path):
            # A folder is given to the server of every language, and one refusal fails the call.
            fits = bool(languages) and all(language.enters(path) for language in languages)
        else:
            ending = _ending_of(path)
            fits = any(ending in language.endings and language.enters(path) for language in languages)
        is_in_workspace = any(is_inside(f"/{path}", folder) for folder in self._folders)
        return fits and is_in_workspace and not self._ignored.match_file(path)


@dataclass(eq=False, repr=False)
class TextSearch:
    """What a shell command or a search tool looks for, and in which files."""

    text: str
    paths: list[str]  # These alone are absolute.
    enters_folders: bool = True
    globs: list[str] = field(default_factory=list)  # If there are any, a file must fit one.
    file_type: str = ""  # ripgrep's name for a kind of file, such as `py` or `rust`.


def check_indexed(server: ServerEntry, job: Job) -> None:
    """Raise Skip unless the server has indexed every file that the job is about."""
    search = _search_of(job)
    absolute_paths = job.paths
    if search:
        if _SPECIAL_IN_PATTERNS.search(search.text):
            raise cannot("the call searches for a pattern, and not for a name")
        absolute_paths = search.paths
    paths = [_relative_to_project(path, job) for path in absolute_paths]
    if not paths:
        return
    languages = _languages_of(server["sourceFiles"])
    if not job.facts.sees_files:
        _check_by_names_alone(paths, search, languages)
        return

    tree = ProjectTree(job.facts.disk, job.facts.place.project)
    index = _index_of(server, languages, tree, job)
    for path in map(tree.find, paths):
        if path is None or not index.holds(path) or tree.has_link(path) or tree.is_git_ignored(path):
            raise cannot(_NOT_INDEXED)
        if search:
            _check_search(search, path, languages, index, tree)


def _relative_to_project(path: str, job: Job) -> str:
    project = job.facts.place.project
    if not is_inside(path, project):
        raise cannot("the server indexes only the project")
    return path[len(project) :].lstrip("/")


def _check_by_names_alone(paths: list[str], search: TextSearch | None, languages: Languages) -> None:
    """With no files to see, any language may be set up, and a name with no ending is taken for a folder."""
    if search:
        _file_filter(search, languages, SourceIndex(list(languages.values())))  # Only its checks matter here.
    indexes = [SourceIndex([language]) for language in languages.values()]
    for path in paths:
        if path and not _ending_of(path):
            path += "/"
        if not any(index.holds(path) for index in indexes):
            raise cannot(_NOT_INDEXED)


def _check_search(
    search: TextSearch, path: str, languages: Languages, index: SourceIndex, tree: ProjectTree
) -> None:
    """Raise Skip unless the server would find what the search is after at this path.

    A folder holds files of all kinds, so what counts is in which of them the text stands.
    """

    def holds_own_code(folder: str) -> bool:
        """Return whether some language is indexed there, which is not so among dependencies."""
        return any(language.enters(folder) for language in languages.values())

    if _is_folder(path) and not search.enters_folders:
        raise cannot("the call is given a folder, but doesn't search inside folders")
    is_searched = _file_filter(search, languages, index)
    source_endings = {ending for language in languages.values() for ending in language.endings}
    searched = filter(is_searched, tree.files_at(path, holds_own_code))
    sources = [file for file in searched if _ending_of(file) in source_endings]
    indexed = set(filter(index.holds, sources))
    if not indexed:
        raise cannot(_NOT_INDEXED)
    if any(search.text in (tree.read(file) or "") for file in sources if file not in indexed):
        raise cannot("the text is in a source file that the server doesn't index")

    definition = re.compile(_BEFORE_DEFINITION + re.escape(search.text), re.MULTILINE)
    without_text = set()
    for file in sorted(indexed):
        text = tree.read(file)
        if text is not None and search.text not in text:
            without_text.add(file)
        elif text and definition.search(text):
            return
    # The server would find nothing, which is the right answer only if the search would find nothing too.
    for file in filter(is_searched, tree.files_at(path)):
        if file in without_text:
            continue
        text = tree.read(file)
        if text is None or search.text in text:
            raise cannot("the text may be there, but not as a definition that is indexed")


def _file_filter(search: TextSearch, languages: Languages, index: SourceIndex) -> Callable[[str], bool]:
    """Return a test for the files that the search reads. Raise Skip if their kind isn't indexed."""
    endings: set[str] = set()
    if search.file_type in languages:
        endings = languages[search.file_type].endings
    elif search.file_type:
        endings = {f".{search.file_type}"}
    asked = [*endings, *(_ending_of(glob) for glob in search.globs if not glob.endswith("*"))]
    if not all(map(index.has_ending, asked)):
        raise cannot(_NOT_INDEXED)
    globs = _compile_patterns(search.globs)

    def is_searched(path: str) -> bool:
        if endings and _ending_of(path) not in endings:
            return False
        return not search.globs or globs.match_file(path)

    return is_searched


def _search_of(job: Job) -> TextSearch | None:
    """Return the text search that the job is, or None if it is something else."""
    for command in job.own_commands():
        is_search = command.program in (*_GREPS, "rg") and not job.files
        if is_search and (line := read_line(command, command.program, valued=())):
            return _search_of_command(line, job.folder())
    task = job.call.task
    values = job.call.values
    if task != "search-text":
        return None
    if values.get("ignoreCase"):
        raise cannot("the call ignores case, and the server can't")
    return TextSearch(
        text=as_text(values.get("pattern")),
        paths=[absolute(as_text(values.get("path")) or ".", job.folder())],
        globs=_expand_braces(as_text(job.call.input.get("glob"))),
        file_type=as_text(job.call.input.get("type")),
    )


def _search_of_command(line: CommandLine, folder: str) -> TextSearch:
    is_grep = line.command.program in _GREPS
    known_flags = set(_PLAIN_FLAGS)
    if is_grep:  # To ripgrep, -r means "replace".
        known_flags.update(_RECURSIVE_FLAGS)
    if not line.operands or not line.command.cwd or any(flag.name not in known_flags for flag in line.flags):
        raise cannot(_UNKNOWN_FILES)
    text, *names = map(str, line.operands)
    return TextSearch(
        text=text,
        paths=[absolute(name, folder) for name in names or ["."]],
        enters_folders=not is_grep or line.has(*_RECURSIVE_FLAGS),
    )


def _expand_braces(glob: str) -> list[str]:
    """For `*.{ts,tsx}`, return `*.ts` and `*.tsx`. Raise Skip for a glob that is any more complex."""
    if not glob:
        return []
    globs = [glob]
    if match := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", glob):
        start, choices, end = match.groups()
        globs = [start + choice + end for choice in choices.split(",")]
    if len(globs) > _MOST_GLOBS or any(re.search(r"^[!#]|[{},\s]", expanded) for expanded in globs):
        raise cannot(_UNKNOWN_FILES)
    return globs


def _languages_of(source_files: dict[str, list[str]]) -> Languages:
    shared = source_files.get(_EVERY_LANGUAGE, [])
    return {
        name: SourceLanguage([*entries, *shared])
        for name, entries in source_files.items()
        if name != _EVERY_LANGUAGE
    }


def _index_of(server: ServerEntry, languages: Languages, tree: ProjectTree, job: Job) -> SourceIndex:
    """Return what the server indexes in this project, going by its project file if there is one."""
    project_file = server["projectFile"]
    if not project_file:
        return SourceIndex(list(languages.values()))
    if tree.find(project_file) is not None:
        return _index_set_by(project_file, languages, tree)
    if job.facts.disk.nearest(project_file, job.facts.place.project):
        raise cannot("the server's paths start from a folder above this project")
    return SourceIndex([_likely_language(languages, server["sourceFiles"], tree)])


def _likely_language(
    languages: Languages, source_files: dict[str, list[str]], tree: ProjectTree
) -> SourceLanguage:
    """For a project that says nothing, the server sets up only the language with the most files."""
    files_by_ending = Counter(map(_ending_of, tree.files_at("")))
    counts = {
        name: sum(files_by_ending[ending] for ending in language.endings)
        for name, language in languages.items()
    }
    leaders = [name for name, count in counts.items() if count == max(counts.values())]
    # It may take any of those that tie, so only what holds for all of them is sure.
    entries = [entry for name in [*leaders, _EVERY_LANGUAGE] for entry in source_files.get(name, [])]
    sure = SourceLanguage(entries)
    for name in leaders:
        sure.endings &= languages[name].endings
    return sure


def _index_set_by(project_file: str, languages: Languages, tree: ProjectTree) -> SourceIndex:
    """Read the server's project file. A `NAME.local.yml` beside it overrides its keys."""
    settings = _read_settings(project_file, tree)
    stem, _, ending = project_file.rpartition(".")
    local_file = f"{stem}.local.{ending}"
    if tree.find(local_file):
        settings |= _read_settings(local_file, tree)
    # A name such as `python_jedi` stands for another language server for `python`.
    names = [entry.lower().partition("_")[0] for entry in _texts(settings.get(_LANGUAGE_KEYS[0]))]
    return SourceIndex(
        [languages[name] for name in names if name in languages],
        ignored=_texts(settings.get("ignored_paths")),
        folders=_texts(settings.get("ls_workspace_folders")),
    )


def _read_settings(name: str, tree: ProjectTree) -> dict[object, object]:
    """Return the keys of a YAML file, with its languages under the newest spelling of their key."""
    text = tree.read(name)
    if (
        text is None
        or len(text) > _LONGEST_PROJECT_FILE
        or text.count("[") + text.count("{") > _MOST_BRACKETS
    ):
        raise cannot(_UNREADABLE)
    try:
        settings = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError):
        raise cannot(_UNREADABLE) from None
    if not isinstance(settings, dict):
        raise cannot(_UNREADABLE)
    for key in _LANGUAGE_KEYS:
        if key in settings:
            return settings | {_LANGUAGE_KEYS[0]: settings[key]}
    return settings


def _texts(value: object) -> list[str]:
    """Return a setting that may be missing, one string or a list of strings, as a list."""
    if value is None:
        return []
    if isinstance(value, str):
        return [value]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return value
    raise cannot(_UNREADABLE)
