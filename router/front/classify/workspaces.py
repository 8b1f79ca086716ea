"""Finds the folders that a command works in, for a rule's `folders`.

In a monorepo, a command may select packages by their folders or by their names: `pnpm --filter web build`.
"""

from __future__ import annotations

from router.front.checkouts import project_around
from router.front.classify.command_line import folder_of, grammars_of
from router.front.classify.file_names import spelled_out
from router.front.classify.usage import Usage
from router.front.codec import as_object, as_text, read_object
from router.front.file_programs import FOREIGN_FOLDERS
from router.front.paths import absolute, basename, matches
from router.front.shell.command import Word, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.command_line import Catalogue
    from router.front.disk import BasicDisk
    from router.front.shell.command import Command

# A rule on `apps` is about the packages below that folder, so we look this many levels down for them.
_MOST_DEPTH = 3
_MOST_FOLDERS = 1000
# The file of each kind of TOML manifest, with the table that holds the package's name.
_TOML_MANIFESTS = {"Cargo.toml": "package", "pyproject.toml": "project"}


def selectors_in(command: Command, catalogue: Catalogue) -> list[Word]:
    """Return the words by which a command or its runner selects packages, as in `pnpm -F db exec prisma`."""
    argv = command.argv
    own_start = len(argv) - len(command.words) - 1
    selectors = []
    for start, word in enumerate(argv[: own_start + 1]):
        if start < own_start and basename(word) not in command.within:
            continue
        usage = Usage(argv[start + 1 :], grammars_of(word, catalogue))
        names = usage.listed("workspaceFlags")
        selectors += usage.values(*names)
        switches = [each for each in usage.settings if each.kind == "switch" and not each.is_handed_on]
        if not selectors and any(each.name in names for each in switches):
            selectors.append(Word("*"))  # A flag with no value, such as `--workspaces`, selects them all.
        if len(usage.leading_words) == 2 and usage.leading_words[0] in names:
            selectors.append(usage.leading_words[1])  # As in `yarn workspace web build`.
    # A selector that starts with `!` only leaves packages out.
    return [selector for selector in selectors if not selector.startswith("!")]


class Workspaces:
    """Finds where commands work, as far as that matters to a rule with these folders."""

    __slots__ = ("_disk", "_project", "_rule_folders")

    def __init__(self, rule_folders: list[str], project: str, disk: BasicDisk) -> None:
        self._rule_folders = rule_folders
        self._project = project
        self._disk = disk

    def folders_of(self, command: Command, selectors: list[Word], catalogue: Catalogue) -> list[Word]:
        """Return the folders of the selected packages, or else the command's own folder."""
        own = folder_of(command, catalogue)
        folders = []
        for selector in selectors:
            # To pnpm, `...` also selects related packages, which we ignore. Braces hold a folder.
            text = selector.removeprefix("...").removesuffix("...").strip("^")
            is_path = text.startswith(("{", ".", "/"))
            if text.startswith("{"):
                text = text[1:].partition("}")[0]
            folder = locate(selector.like(text), own)
            folder.glob = "*" in text
            spelled = spelled_out(folder, command, self._disk)
            if is_path or folder.unknown:
                folders += spelled
            else:
                folders += self._folders_named(text, spelled, own, command)
        return folders or [own]

    def _folders_named(self, name: str, as_paths: list[Word], own: Word, command: Command) -> list[Word]:
        """Return the folders for a selector that may be a package's name or, for npm, a path."""
        root = project_around(self._disk.real_path(own), self._project, self._disk)
        if not root:
            return as_paths  # The command runs in another project, whose packages are not the rule's.
        packages = [
            Word(folder)
            for folder in self._folders_of_rule(root, command)
            if any(_is_selected(each, name) for each in self._package_names(folder))
        ]
        existing = [path for path in as_paths if self._disk.is_folder(path)]
        if packages or existing:
            return packages + existing
        if "/" in name and not name.startswith("@"):
            return as_paths
        return [Word(root)]  # The package lies somewhere in the project, outside the rule's folders.

    def _folders_of_rule(self, root: str, command: Command) -> list[str]:
        """Return the rule's folders, and those below them in which a package may lie."""
        level: list[str] = []
        for pattern in self._rule_folders:
            word = Word(absolute(pattern, root))
            word.glob = "*" in pattern
            level += spelled_out(word, command, self._disk)
        found = list(level)
        for _ in range(_MOST_DEPTH):
            level = [inner for folder in level for inner in self._subfolders(folder)][:_MOST_FOLDERS]
            found += level
        return found[:_MOST_FOLDERS]

    def _subfolders(self, folder: str) -> list[str]:
        return [
            f"{folder}/{name}"
            for name, is_folder in self._disk.entries(folder)
            if is_folder and name not in FOREIGN_FOLDERS and not name.startswith(".")
        ]

    def _package_names(self, folder: str) -> list[str]:
        """Return the name in each manifest that a folder has."""
        names = []
        if text := self._disk.read_text(f"{folder}/package.json"):
            names.append(as_text(read_object(text.removeprefix("\ufeff").encode()).get("name")))
        for file, table in _TOML_MANIFESTS.items():
            if text := self._disk.read_text(f"{folder}/{file}"):
                names.append(_name_in_toml(text, table))
        return [name for name in names if name]


def _name_in_toml(text: str, table: str) -> str:
    import tomllib  # It is slow to load, and most monorepos have only package.json files.

    try:
        return as_text(as_object(tomllib.loads(text.removeprefix("\ufeff")).get(table)).get("name"))
    except tomllib.TOMLDecodeError:
        return ""


def _is_selected(package: str, selector: str) -> bool:
    """Return whether a selector names a package. pnpm lets `web` stand for `@acme/web`."""
    return matches(selector, package) or selector == package.rpartition("/")[2]
