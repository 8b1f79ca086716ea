"""Which files a grep reads, and the globs that keep ripgrep to just those.

The system's grep reads every file. A host may put ugrep in its place, which skips those that git ignores.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from router.policy.translate.ignore_files import VERSION_CONTROL, UgrepRules
from router.policy.translate.search_setting import would_differ

if TYPE_CHECKING:
    from router.policy.translate import Parts
    from router.policy.translate.tree import Entry, Tree
    from router.shell.command import Word

FILTERS = ("--include", "--exclude", "--exclude-dir")
_PLAIN_GLOB = re.compile(r"[\w.*+@~=-]+")
_PLAIN_NAME = re.compile(r"[\w.+@~=-]+")
_LONGEST_GLOBS = 400  # characters, all of which a model has to read and copy


@dataclass
class Scope:
    """What a grep's words say about the files to search."""

    paths: list[Word]
    is_recursive: bool
    follows_links: bool
    included: list[str]
    excluded: list[str]
    excluded_folders: list[str]

    def wants(self, entry: Entry) -> bool:
        if entry.kind == "folder":
            return not _fits_any(entry.name, self.excluded_folders)
        if _fits_any(entry.name, self.excluded):
            return False
        return not self.included or _fits_any(entry.name, self.included)

    def wants_operand(self, operand: Entry) -> bool:
        """The system's grep also holds a filter against each tail of an operand's path."""
        globs = self.excluded_folders if operand.kind == "folder" else self.excluded
        is_excluded = _fits_any(f"/{operand.path.rstrip('/')}", [f"*/{glob}" for glob in globs])
        return self.wants(operand) and not is_excluded


def scope_of(parts: Parts, paths: list[Word]) -> Scope:
    """Raises Skip for filters that ripgrep would read differently."""
    if parts.has("--include") and parts.has("--exclude"):
        raise would_differ("programs settle a mix of --include and --exclude differently")
    if any(name in FILTERS and value is None for name, value in parts.flags):
        raise would_differ("a filter has no value")
    follows_links = parts.has("-R", "--dereference-recursive")
    is_recursive = follows_links or parts.has("-r", "--recursive")
    globs = ([glob for value in parts.values(name) for glob in _globs_in(value)] for name in FILTERS)
    return Scope(paths, is_recursive, follows_links, *globs)


def _globs_in(value: Word) -> list[str]:
    """The shell makes two filters of `--include=*.{py,md}`. Quoted, the braces mean nothing to grep."""
    globs = [str(value)]
    if value.glob and (braces := re.fullmatch(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)", value)):
        globs = [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
    is_expanded = value.varies or (value.glob and value.span)
    if is_expanded or not all(_PLAIN_GLOB.fullmatch(glob) and "**" not in glob for glob in globs):
        raise would_differ("ripgrep would read a filter differently")
    return globs


def _fits_any(name: str, globs: list[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


@dataclass
class Reach:
    """What a grep meets on the disk."""

    operands: list[Entry]
    files: list[Entry] = field(default_factory=list)  # those that it reads
    folders: list[Entry] = field(default_factory=list)  # those below an operand that hold such files
    # What only ugrep leaves out, each with the glob of the rule that says so.
    skipped: list[tuple[Entry, str]] = field(default_factory=list)


class Walk:
    """Goes through the files as the grep would. Raises Skip where ripgrep can't follow, and Unseen."""

    def __init__(self, tree: Tree, scope: Scope, operands: list[Entry], is_ugrep: bool) -> None:
        self._tree = tree
        self._scope = scope
        self._is_ugrep = is_ugrep
        self.reach = Reach(operands)
        for operand in operands:
            self._check_operand(operand)
        for operand in operands:
            if operand.kind == "folder":
                self._enter(operand, UgrepRules([]))
            elif operand.kind == "file":
                self.reach.files.append(operand)

    def _check_operand(self, operand: Entry) -> None:
        if operand.path.startswith("-"):
            raise would_differ("a file's name would be taken for a flag")
        if operand.kind == "other" or "//" in operand.path:
            raise would_differ("an operand is not a plain file or folder")
        if operand.kind == "folder" and not self._scope.is_recursive:
            raise would_differ("it is given a folder, but not told to enter it")
        # grep holds its operands to the filters too, and ripgrep doesn't.
        is_shunned = self._is_ugrep and operand.kind == "folder" and operand.name in VERSION_CONTROL
        if is_shunned or (operand.kind is not None and not self._scope.wants_operand(operand)):
            raise would_differ("a filter applies to one of its operands")

    def _enter(self, folder: Entry, rules: UgrepRules) -> None:
        children = self._tree.children(folder)
        for child in children:
            if self._is_ugrep and child.name == ".gitignore" and child.kind != "folder":
                text = self._tree.content(child.path).decode(errors="replace")
                rules = rules.with_file(text, folder.path)
        for child in children:
            if child.kind in ("file", "folder"):
                self._meet(child, rules)
            elif self._scope.follows_links:
                raise would_differ("programs follow links and read devices differently")

    def _meet(self, entry: Entry, rules: UgrepRules) -> None:
        rule = rules.last_fitting(entry) if self._is_ugrep else None
        is_brought_back = rule is not None and rule.is_negated
        if not self._scope.wants(entry):
            if is_brought_back and (entry.kind == "folder" or self._scope.excluded):
                raise would_differ("an ignore file overrides one of its filters")
        elif rule and not rule.is_negated:
            self.reach.skipped.append((entry, rule.glob))
        elif entry.kind == "file":
            self._check_name(entry)
            self.reach.files.append(entry)
        elif self._is_ugrep and entry.name in VERSION_CONTROL and not is_brought_back:
            self.reach.skipped.append((entry, entry.name))
        else:
            self._meet_folder(entry, rules)

    def _meet_folder(self, folder: Entry, rules: UgrepRules) -> None:
        if _fits_any(folder.name, self._scope.excluded):
            raise would_differ("ripgrep would apply --exclude to a folder too")
        reach = self.reach
        files_before, skipped_before = len(reach.files), len(reach.skipped)
        self._enter(folder, rules)
        if len(reach.files) > files_before:
            self._check_name(folder)
            reach.folders.append(folder)
        elif len(reach.skipped) > skipped_before:
            # A cache often ignores all that it holds. One glob for the folder is shorter.
            reach.skipped[skipped_before:] = [(folder, folder.name)]

    def _check_name(self, entry: Entry) -> None:
        if not entry.name.isprintable():
            raise would_differ("programs print an odd name differently")


def globs_to_skip(reach: Reach) -> list[str]:
    """Globs for ripgrep that fit all that ugrep leaves out, and nothing that it reads. Raises Skip."""
    kept = {entry.name for entry in reach.files + reach.folders if entry.depth}
    is_free: dict[str, bool] = {}
    names: set[str] = set()
    paths: list[str] = []
    for entry, rule in reach.skipped:
        choices = [rule] if _PLAIN_GLOB.fullmatch(rule.replace("#", "_")) and "**" not in rule else []
        choices += [entry.name] if _PLAIN_NAME.fullmatch(entry.name) else []
        for glob in choices:
            if glob not in is_free:
                is_free[glob] = not any(fnmatchcase(name, glob) for name in kept)
            if is_free[glob]:
                names.add(glob)
                break
        else:
            paths.append(_path_glob(entry, reach))
        if sum(map(len, [*names, *paths])) > _LONGEST_GLOBS:
            raise would_differ("it would take too many globs to skip the same files")
    if len(names) > 1:
        return ["{" + ",".join(sorted(names)) + "}", *paths]
    return [*names, *paths]


def _path_glob(entry: Entry, reach: Reach) -> str:
    """ripgrep holds a glob with a slash against the path from the folder that it runs in."""
    path = entry.path.removeprefix("./")
    is_plain = all(_PLAIN_NAME.fullmatch(name) and name.strip(".") for name in path.split("/"))
    if not is_plain or len(reach.operands) > 1:
        raise would_differ("no glob would skip just the same files")
    return f"/{path}"
