"""The files that a command may touch, as far as its words and the disk show."""

from __future__ import annotations

from router.base.paths import absolute, matches, paths_in
from router.model.programs import AUTHORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.policy.facts import Facts
    from router.shell.command import Command, Word

ANYWHERE = "/"  # stands for a path that can't be told
_MOST_NAMES = 5000
_MAKERS = frozenset("cp install ln mkdir mv rsync tee touch".split())


def reach_of(analysis: Analysis, facts: Facts) -> list[str]:
    paths = []
    understood = {
        work.program for works in (analysis.local, analysis.adhoc, analysis.cloud) for work in works
    }
    for work in analysis.local:
        for path in work.unlisted:
            if "$" in path or "`" in path or not path.startswith("/"):
                paths.append(ANYWHERE)
            elif path.glob:
                paths += _expanded(path, facts)
    for command in analysis.commands:
        if command.program != "cd":
            paths += [command.cwd or ANYWHERE, *command.files]
        # The classifier has told which words of these are files. The rest are scripts and text.
        is_understood = command.program in AUTHORS or command.program in understood
        for word in command.words:
            if word.unknown and not is_understood and not facts.place.is_scratch(command.locate(word)):
                paths.append(ANYWHERE)
            paths += [path for text in paths_in(word) for path in _named_by(word.like(text), command, facts)]
    return [each for path in dict.fromkeys(paths) for each in _spellings(path, facts)]


def _spellings(path: str, facts: Facts) -> list[str]:
    """As it reads, and where it leads. Scratch files and devices don't count, unless a link hides them."""
    if path.startswith("/dev/"):
        return []
    written, real = absolute(path, "/"), facts.disk.real_path(path)
    if facts.place.is_scratch(written):
        return [] if facts.place.is_scratch(real) else [real]
    return [written, real]


def _named_by(word: Word, command: Command, facts: Facts) -> list[str]:
    """A word that names nothing on disk is a script or a pattern, unless its program makes files."""
    if "\n" in word or len(word) > 1024:
        return []
    path = word if word.startswith("/") else f"{command.cwd}/{word}"
    if word.glob:
        return _expanded(path, facts)
    if command.program in _MAKERS and word.unknown and not facts.place.is_scratch(path):
        return [ANYWHERE]
    if command.program in _MAKERS or facts.disk.exists(path):
        return [path]
    return []


def _expanded(pattern: str, facts: Facts) -> list[str]:
    """All that a glob may match, and more: any class or brace counts as `*`."""
    if any(
        "/" in rest.partition("}")[0] or "." in rest[:1] or ",." in rest for rest in pattern.split("{")[1:]
    ):
        return [ANYWHERE]
    found, seen = [""], 0
    for wanted in filter(None, pattern.split("/")):
        start = min((at for mark in "*?[{" if (at := wanted.find(mark)) >= 0), default=-1)
        if start < 0:
            found = [f"{folder}/{wanted}" for folder in found]
            continue
        end = max(map(wanted.rfind, "*?]}")) + 1
        loose, names = f"{wanted[:start]}*{wanted[max(end, start + 1) :]}", []
        for folder in found:
            listed = facts.disk.list_folder(folder or "/")
            seen += len(listed)
            if seen > _MOST_NAMES:
                return [ANYWHERE]
            fitting = [name for name in listed if matches(loose, name) and (start or name[0] != ".")]
            names += [f"{folder}/{name}" for name in dict.fromkeys([*fitting, wanted])]
        found = names
    return found
