"""Which files a grep reads, and the globs that keep ripgrep to just those. The module `grep` uses this.

The system's grep reads every file. A host may put ugrep in its place, which skips those that a .gitignore
names. Neither ugrep nor ripgrep reads ignore files quite as git does, or as the other does, so no library
for .gitignore gives their answers, and each has a class here.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from router.front.checkouts import git_folder_of
from router.front.paths import lineage
from router.front.shell.command import Word
from router.model.facts import Facts
from router.rules.search_setting import FileTree, TreeEntry, Unseen
from router.rules.translator import Parts, ResultsMayDiffer

FILTERS = ("--include", "--exclude", "--exclude-dir")
_PLAIN_GLOB = re.compile(r"[\w.*+@~=-]+")
_PLAIN_NAME = re.compile(r"[\w.+@~=-]+")
_LONGEST_GLOBS = 400  # In characters, all of which a model has to read and copy.

# Both the host's ugrep and its search tool stay out of these.
_VERSION_CONTROL = (".git", ".svn", ".hg", ".bzr", ".jj", ".sl")
_RIPGREP_FILES = (".gitignore", ".ignore", ".rgignore")
_MOST_RULES = 1000
_MOST_STARS = 3  # In one name. With more, a match could take very long.
# A name with no backslash, whose brackets hold only letters and plain ranges.
_SIMPLE_NAME = re.compile(r"(?:[^\[\]\\]|\[!?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[\w.])+\])+")
_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


class GrepScope:
    """What a grep's words say about the files to search."""

    def __init__(self, paths: list[Word], is_recursive: bool) -> None:
        self.paths = paths
        self.is_recursive = is_recursive
        self.follows_links = False
        self.included: list[str] = []
        self.excluded: list[str] = []
        self.excluded_folders: list[str] = []

    @classmethod
    def of(cls, parts: Parts, paths: list[Word]) -> GrepScope:
        """Read the scope from a grep's flags. Raises ResultsMayDiffer for filters that ripgrep misreads."""
        if parts.has("--include") and parts.has("--exclude"):
            raise ResultsMayDiffer("programs settle a mix of --include and --exclude differently")
        if any(name in FILTERS and value is None for name, value in parts.flags):
            raise ResultsMayDiffer("a filter has no value")
        follows_links = parts.has("-R", "--dereference-recursive")
        scope = cls(paths, is_recursive=follows_links or parts.has("-r", "--recursive"))
        scope.follows_links = follows_links
        scope.included = _filter_globs(parts.values("--include"))
        scope.excluded = _filter_globs(parts.values("--exclude"))
        scope.excluded_folders = _filter_globs(parts.values("--exclude-dir"))
        return scope

    def wants(self, entry: TreeEntry) -> bool:
        if entry.kind == "folder":
            return not _fits_any(entry.name, self.excluded_folders)
        if _fits_any(entry.name, self.excluded):
            return False
        return not self.included or _fits_any(entry.name, self.included)

    def wants_operand(self, operand: TreeEntry) -> bool:
        """The system's grep also holds a filter against each tail of an operand's path."""
        globs = self.excluded_folders if operand.kind == "folder" else self.excluded
        is_excluded = _fits_any(f"/{operand.path.rstrip('/')}", [f"*/{glob}" for glob in globs])
        return self.wants(operand) and not is_excluded


def _filter_globs(values: list[Word]) -> list[str]:
    """Return the globs that grep gets for the values of one kind of filter."""
    globs = []
    for value in values:
        # The shell makes two filters of `--include=*.{py,md}`. Quoted, the braces mean nothing to grep.
        braces = re.fullmatch(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)", value)
        if value.glob and braces:
            globs += [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
        else:
            globs.append(str(value))
    is_expanded = any(value.varies or (value.glob and value.span) for value in values)
    if is_expanded or not all(_is_plain_glob(glob) for glob in globs):
        raise ResultsMayDiffer("ripgrep would read a filter differently")
    return globs


def _is_plain_glob(glob: str) -> bool:
    return _PLAIN_GLOB.fullmatch(glob) is not None and "**" not in glob


def _fits_any(name: str, globs: list[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


class GrepWalk:
    """Goes through the files as one grep would, and keeps what it meets."""

    def __init__(self, scope: GrepScope, is_ugrep: bool) -> None:
        self._scope = scope
        self._is_ugrep = is_ugrep
        self.operands: list[TreeEntry] = []
        self.files: list[TreeEntry] = []  # Those that the grep reads.
        self._folders: list[TreeEntry] = []  # Those below an operand that hold such files.
        # What only ugrep leaves out, each with the glob of the rule that says so.
        self.skipped: list[tuple[TreeEntry, str]] = []

    def run(self, tree: FileTree) -> None:
        """Raises ResultsMayDiffer where ripgrep would go another way, and Unseen."""
        self.operands = tree.operands(self._scope.paths or [Word(".")])
        for operand in self.operands:
            self._check_operand(operand)
        for operand in self.operands:
            if operand.kind == "folder":
                self._enter(operand, _UgrepRules([]), tree)
            elif operand.kind == "file":
                self.files.append(operand)

    def _check_operand(self, operand: TreeEntry) -> None:
        if operand.path.startswith("-"):
            raise ResultsMayDiffer("a file's name would be taken for a flag")
        if operand.kind == "other" or "//" in operand.path:
            raise ResultsMayDiffer("an operand is not a plain file or folder")
        if operand.kind == "folder" and not self._scope.is_recursive:
            raise ResultsMayDiffer("it is given a folder, but not told to enter it")
        # grep holds its operands to the filters too, and ripgrep doesn't.
        is_shunned = self._is_ugrep and operand.kind == "folder" and operand.name in _VERSION_CONTROL
        if is_shunned or (operand.kind is not None and not self._scope.wants_operand(operand)):
            raise ResultsMayDiffer("a filter applies to one of its operands")

    def _enter(self, folder: TreeEntry, rules: _UgrepRules, tree: FileTree) -> None:
        children = tree.children(folder)
        for child in children:
            if self._is_ugrep and child.name == ".gitignore" and child.kind != "folder":
                rules = rules.with_file(tree.content(child.path).decode(errors="replace"), folder.path)
        for child in children:
            if child.kind in ("file", "folder"):
                self._meet(child, rules, tree)
            elif self._scope.follows_links:
                raise ResultsMayDiffer("programs follow links and read devices differently")

    def _meet(self, entry: TreeEntry, rules: _UgrepRules, tree: FileTree) -> None:
        rule = rules.last_fitting(entry)
        is_brought_back = rule is not None and rule.is_negated
        if not self._scope.wants(entry):
            if is_brought_back and (entry.kind == "folder" or self._scope.excluded):
                raise ResultsMayDiffer("an ignore file overrides one of its filters")
        elif rule and not rule.is_negated:
            self.skipped.append((entry, rule.glob))
        elif entry.kind == "file":
            _check_printable(entry)
            self.files.append(entry)
        elif self._is_ugrep and entry.name in _VERSION_CONTROL and not is_brought_back:
            self.skipped.append((entry, entry.name))
        else:
            self._meet_folder(entry, rules, tree)

    def _meet_folder(self, folder: TreeEntry, rules: _UgrepRules, tree: FileTree) -> None:
        if _fits_any(folder.name, self._scope.excluded):
            raise ResultsMayDiffer("ripgrep would apply --exclude to a folder too")
        files_before, skipped_before = len(self.files), len(self.skipped)
        self._enter(folder, rules, tree)
        if len(self.files) > files_before:
            _check_printable(folder)
            self._folders.append(folder)
        elif len(self.skipped) > skipped_before:
            # A cache often ignores all that it holds. One glob for the folder is shorter.
            self.skipped[skipped_before:] = [(folder, folder.name)]

    def globs_to_skip(self) -> list[str]:
        """Return globs for ripgrep that fit all that ugrep leaves out, and nothing that it reads."""
        kept = {entry.name for entry in self.files + self._folders if entry.depth}
        fits_kept: dict[str, bool] = {}  # By glob, since thousands of entries may share one.
        names: set[str] = set()
        paths: list[str] = []
        for entry, rule in self.skipped:
            for glob in _name_globs(entry, rule):
                if glob not in fits_kept:
                    fits_kept[glob] = any(fnmatchcase(name, glob) for name in kept)
                if not fits_kept[glob]:
                    names.add(glob)
                    break
            else:
                paths.append(self._path_glob(entry))
            if sum(len(glob) for glob in (*names, *paths)) > _LONGEST_GLOBS:
                raise ResultsMayDiffer("it would take too many globs to skip the same files")
        if len(names) > 1:
            return ["{" + ",".join(sorted(names)) + "}", *paths]
        return [*names, *paths]

    def _path_glob(self, entry: TreeEntry) -> str:
        """ripgrep holds a glob with a slash against the path from the folder that it runs in."""
        path = entry.path.removeprefix("./")
        is_plain = all(_PLAIN_NAME.fullmatch(name) and name.strip(".") for name in path.split("/"))
        if not is_plain or len(self.operands) > 1:
            raise ResultsMayDiffer("no glob would skip just the same files")
        return f"/{path}"


def _check_printable(entry: TreeEntry) -> None:
    if not entry.name.isprintable():
        raise ResultsMayDiffer("programs print an odd name differently")


def _name_globs(entry: TreeEntry, rule: str) -> list[str]:
    """Return the globs that would skip an entry by its name, the widest first."""
    globs = []
    if _is_plain_glob(rule.replace("#", "_")):
        globs.append(rule)
    if _PLAIN_NAME.fullmatch(entry.name):
        globs.append(entry.name)
    return globs


class _UgrepRule:
    """One line of the .gitignore in `folder`, as ugrep reads it."""

    def __init__(self, line: str, folder: str) -> None:
        self.glob = line.removeprefix("!").removesuffix("/").replace("\\#", "#")
        self.is_negated = line.startswith("!")
        self.is_for_names = "/" not in self.glob
        self._is_for_folders = line.endswith("/")
        # Only a leading slash ties a rule to its file's folder. `a/b` is held against the path as printed.
        self._start = ""
        if self.glob.startswith("/"):
            self._start = folder.rstrip("/") + "/"
        names = self.glob.removeprefix("/").removeprefix("./").split("/")
        # Whether we know how ugrep reads the line. If not, the pattern takes in all that it might mean.
        self.is_sure = all(_is_simple(name) for name in names) and names[:-1].count("**") <= 2
        if self.is_sure:
            self.pattern = _path_pattern(names)
        else:
            self.pattern = ".*" + re.escape(_longest_text(self.glob)) + ".*"
        self._compiled: re.Pattern[str] | None = None  # Most rules are never tried on their own.

    def fits(self, entry: TreeEntry) -> bool:
        if self._is_for_folders and entry.kind != "folder":
            return False
        if self._compiled is None:
            self._compiled = re.compile(self.pattern)
        text = entry.name
        if not self.is_for_names:
            text = entry.path.removeprefix(self._start).removeprefix("./")
        return self._compiled.fullmatch(text) is not None


class _UgrepRules:
    """The rules that hold in one folder: those of each .gitignore from the operand down, and no others."""

    def __init__(self, rules: list[_UgrepRule]) -> None:
        if len(rules) > _MOST_RULES:
            raise Unseen("its ignore files are too long to check")
        self._rules = rules
        self._path_rules = [rule for rule in rules if not rule.is_for_names]
        # Most names fit no rule, and one pattern for all says so quickly.
        self._any_name = re.compile("|".join(rule.pattern for rule in rules if rule.is_for_names))

    def with_file(self, text: str, folder: str) -> _UgrepRules:
        return _UgrepRules(self._rules + [_UgrepRule(line, folder) for line in _rule_lines(text)])

    def last_fitting(self, entry: TreeEntry) -> _UgrepRule | None:
        """Return the rule that decides about an entry, if any does. Raises Unseen."""
        candidates = self._path_rules
        if self._any_name.fullmatch(entry.name):
            candidates = self._rules
        for rule in reversed(candidates):
            if rule.fits(entry):
                if not rule.is_sure:
                    raise Unseen(f"programs read the rule {rule.glob} of an ignore file differently")
                return rule
        return None


def _rule_lines(text: str) -> list[str]:
    lines = (line.strip(" \t\r") for line in text.removeprefix("\ufeff").split("\n"))
    return [line for line in lines if line.strip("!/") and not line.startswith("#")]


def _is_simple(name: str) -> bool:
    """Return whether every program reads this part of a glob in the same way, and quickly."""
    if name == "**":
        return True
    ranges = re.findall(r"(\w)-(\w)", "".join(re.findall(r"\[.*?\]", name)))
    is_ordered = all(first <= last for first, last in ranges)
    has_few_stars = "**" not in name and name.count("*") <= _MOST_STARS
    return is_ordered and has_few_stars and _SIMPLE_NAME.fullmatch(name) is not None


def _path_pattern(names: list[str]) -> str:
    """Return the regular expression for a glob, given its simple parts between slashes."""
    pattern = ""
    for folder in names[:-1]:
        if folder == "**":
            pattern += "(?:.*/)?"
        else:
            pattern += _name_pattern(folder) + "/"
    if names[-1] == "**":
        return pattern + ".*"
    return pattern + _name_pattern(names[-1])


def _name_pattern(name: str) -> str:
    pieces = []
    for piece in re.findall(r"\[.*?\]|.", name):
        if piece.startswith("[!"):
            pieces.append(f"[^/{piece[2:]}")
        elif piece.startswith("["):
            pieces.append(piece)
        else:
            pieces.append(_WILDCARDS.get(piece) or re.escape(piece))
    return "".join(pieces)


def _longest_text(glob: str) -> str:
    """Return text that is in every path which fits the glob, however the glob is read."""
    return max(re.split(r"[\[{].*[\]}]|[*?\\/\[{]", glob), key=len)


class RipgrepRules:
    """Tells which files ripgrep might skip. It errs towards yes, since that only leaves a search alone."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._globs_by_folder: dict[str, list[str]] = {}
        self._users_globs = self._globs_in(self._users_files())

    def may_skip(self, path: str) -> bool:
        """`path` must be absolute, and have no links in it."""
        names = path.split("/")[1:]
        if not set(names).isdisjoint(_VERSION_CONTROL):
            return True
        if any(_fits_any(name, self._users_globs) for name in names):
            return True
        for depth, folder in enumerate(lineage(path)[:-1]):
            globs = self._globs_of(folder)
            if any(_fits_any(name, globs) for name in names[depth:]):
                return True
        return False

    def _globs_of(self, folder: str) -> list[str]:
        if folder not in self._globs_by_folder:
            git_folder = git_folder_of(folder or "/", self._facts.disk)
            paths = [f"{folder}/{name}" for name in _RIPGREP_FILES]
            paths.append(f"{git_folder}/info/exclude")
            if not git_folder.endswith("/.git"):
                # A worktree's git folder lies two levels below the main checkout's, whose file it obeys.
                paths.append(f"{git_folder}/../../info/exclude")
            self._globs_by_folder[folder] = self._globs_in(paths)
        return self._globs_by_folder[folder]

    def _users_files(self) -> list[str]:
        """Return every ignore file that the user's or the system's git settings may name."""
        home, environment = self._facts.place.home, self._facts.environment
        config_home = environment("XDG_CONFIG_HOME") or f"{home}/.config"
        paths = [f"{config_home}/git/ignore"]
        configs = [f"{home}/.gitconfig", f"{config_home}/git/config", "/etc/gitconfig"]
        for config in [*configs, environment("GIT_CONFIG_GLOBAL"), environment("GIT_CONFIG_SYSTEM")]:
            text = self._facts.disk.read_text(config) or ""
            for value in re.findall(r"(?im)^\s*excludesfile\s*=(.*)$", text):
                paths.append(value.strip(' \t\r"').replace("~", home))
        return paths

    def _globs_in(self, paths: list[str]) -> list[str]:
        """Return, for each rule of these ignore files, a glob that one name in a skipped path must fit."""
        lines = [line for path in paths for line in _rule_lines(self._facts.disk.read_text(path) or "")]
        globs = []
        for line in lines:
            if line.startswith("!"):
                continue
            names = [name for name in line.split("/") if name.strip("*")] or ["*"]
            if _is_simple(names[-1]) and "{" not in line and "?" not in line:
                globs.append(names[-1])
            else:
                globs.append(f"*{_longest_text(line)}*")
        return globs
