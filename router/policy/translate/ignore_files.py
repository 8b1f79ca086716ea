"""How ugrep and ripgrep read ignore files. Neither does just what git does, or what the other does."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from router.base.paths import lineage
from router.policy.translate.tree import Unseen

if TYPE_CHECKING:
    from router.policy.facts import Facts
    from router.policy.translate.tree import Entry

# Both the host's ugrep and its search tool stay out of these.
VERSION_CONTROL = (".git", ".svn", ".hg", ".bzr", ".jj", ".sl")
RIPGREP_FILES = (".gitignore", ".ignore", ".rgignore")
_MOST_RULES = 1000
_MOST_STARS = 3  # in one name; with more, a match could take very long
_SIMPLE_NAME = re.compile(r"(?:[^\[\]\\]|\[!?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|[\w.])+\])+")


@dataclass(frozen=True, slots=True)
class Rule:
    """One line of a .gitignore, as ugrep reads it."""

    glob: str
    start: str  # the path that the glob follows; empty where it is held against the whole path
    pattern: re.Pattern[str]
    is_for_names: bool
    is_for_folders: bool
    is_negated: bool
    is_sure: bool  # if not, the pattern takes in all that the line might mean

    def fits(self, entry: Entry) -> bool:
        if self.is_for_folders and entry.kind != "folder":
            return False
        text = entry.name if self.is_for_names else entry.path.removeprefix(self.start)
        return self.pattern.fullmatch(text.removeprefix("./")) is not None


class UgrepRules:
    """The rules that hold in one folder: those of each .gitignore from the operand down, and no others."""

    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules
        if len(rules) > _MOST_RULES:
            raise Unseen("its ignore files are too long to check")
        # Most names fit no rule, and one pattern for all says so quickly.
        self._any_name = re.compile("|".join(rule.pattern.pattern for rule in rules if rule.is_for_names))
        self._path_rules = [rule for rule in rules if not rule.is_for_names]

    def with_file(self, text: str, folder: str) -> UgrepRules:
        return UgrepRules(self._rules + [_ugrep_rule(line, folder) for line in _lines(text)])

    def last_fitting(self, entry: Entry) -> Rule | None:
        rules = self._rules if self._any_name.fullmatch(entry.name) else self._path_rules
        rule = next((rule for rule in reversed(rules) if rule.fits(entry)), None)
        if rule and not rule.is_sure:
            raise Unseen(f"programs read the rule {rule.glob} of an ignore file differently")
        return rule


def _lines(text: str) -> list[str]:
    lines = (line.strip(" \t\r") for line in text.removeprefix("\ufeff").split("\n"))
    return [line for line in lines if line.strip("!/") and not line.startswith("#")]


def _ugrep_rule(line: str, folder: str) -> Rule:
    glob = line.removeprefix("!").removesuffix("/").replace("\\#", "#")
    # Only a leading slash ties a rule to its file's folder. `a/b` is held against the path as it is printed.
    start = folder.rstrip("/") + "/" if glob.startswith("/") else ""
    *folders, last = glob.removeprefix("/").removeprefix("./").split("/")
    is_sure = all(map(_is_simple, [*folders, last])) and folders.count("**") <= 2
    if is_sure:
        pattern = "".join("(?:.*/)?" if name == "**" else _name_pattern(name) + "/" for name in folders)
        pattern += ".*" if last == "**" else _name_pattern(last)
    else:
        pattern = ".*" + re.escape(_longest_text(glob)) + ".*"
    return Rule(glob, start, re.compile(pattern), "/" not in glob, line[-1] == "/", line[0] == "!", is_sure)


def _is_simple(name: str) -> bool:
    if name == "**":
        return True
    ranges = re.findall(r"(\w)-(\w)", "".join(re.findall(r"\[.*?\]", name)))
    is_ordered = all(first <= last for first, last in ranges)
    has_few_stars = "**" not in name and name.count("*") <= _MOST_STARS
    return is_ordered and has_few_stars and _SIMPLE_NAME.fullmatch(name) is not None


def _name_pattern(name: str) -> str:
    parts = []
    for part in re.findall(r"\[.*?\]|.", name):
        if part.startswith("[!"):
            parts.append(f"[^/{part[2:]}")
        elif part.startswith("["):
            parts.append(part)
        else:
            parts.append({"*": "[^/]*", "?": "[^/]"}.get(part) or re.escape(part))
    return "".join(parts)


def _longest_text(glob: str) -> str:
    """Text that every path which fits the glob has in it, however the glob is read."""
    return max(re.split(r"[\[{].*[\]}]|[*?\\/\[{]", glob), key=len)


class RipgrepRules:
    """Tells which files ripgrep might skip. It errs towards yes, since that only leaves a search alone."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._globs: dict[str, list[str]] = {}  # by folder
        self._users_globs = [glob for path in self._users_files() for glob in self._globs_in(path)]

    def may_skip(self, path: str) -> bool:
        """`path` is absolute, and has no links in it."""
        names = path.split("/")[1:]
        if not set(names).isdisjoint(VERSION_CONTROL):
            return True
        for depth, folder in enumerate(lineage(path)[:-1]):
            globs = self._globs_of(folder) + (self._users_globs if depth == 0 else [])
            if any(fnmatchcase(name, glob) for glob in globs for name in names[depth:]):
                return True
        return False

    def _globs_of(self, folder: str) -> list[str]:
        if folder not in self._globs:
            paths = [f"{folder}/{name}" for name in (*RIPGREP_FILES, ".git/info/exclude")]
            # A worktree's .git is a file, and its exclude file is the main checkout's.
            link = self._facts.disk.read_text(f"{folder}/.git") or ""
            if link.startswith("gitdir: "):
                own = link.removeprefix("gitdir: ").strip()
                own = own if own.startswith("/") else f"{folder}/{own}"
                paths += [f"{own}/info/exclude", f"{own}/../../info/exclude"]
            self._globs[folder] = [glob for path in paths for glob in self._globs_in(path)]
        return self._globs[folder]

    def _users_files(self) -> list[str]:
        home, environment = self._facts.place.home, self._facts.environment
        settings = f"{environment('XDG_CONFIG_HOME') or home + '/.config'}/git"
        paths = [f"{settings}/ignore"]
        configs = [f"{home}/.gitconfig", f"{settings}/config", "/etc/gitconfig"]
        for config in [*configs, environment("GIT_CONFIG_GLOBAL"), environment("GIT_CONFIG_SYSTEM")]:
            text = self._facts.disk.read_text(config) or ""
            for value in re.findall(r"(?im)^\s*excludesfile\s*=(.*)$", text):
                paths.append(value.strip(' \t\r"').replace("~", home))
        return paths

    def _globs_in(self, path: str) -> list[str]:
        """For each rule, a glob that one name in a skipped path must fit."""
        globs = []
        for line in _lines(self._facts.disk.read_text(path) or ""):
            if line.startswith("!"):
                continue
            names = [name for name in line.split("/") if name.strip("*")] or ["*"]
            is_simple = _is_simple(names[-1]) and "{" not in line and "?" not in line
            globs.append(names[-1] if is_simple else f"*{_longest_text(line)}*")
        return globs
