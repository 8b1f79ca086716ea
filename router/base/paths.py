"""Path arithmetic and wildcards on plain strings: no I/O, no `os`, no `re`."""

from __future__ import annotations

_WILDCARDS = frozenset("*?[")


def absolute(path: str, cwd: str) -> str:
    """Resolve `path` against `cwd`, folding `.` and `..` without following links."""
    parts: list[str] = []
    for part in (path if path.startswith("/") else f"{cwd}/{path}").split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def lineage(folder: str) -> list[str]:
    """From the root down to `folder`."""
    names = folder.split("/")
    return ["/", *("/".join(names[:end]) for end in range(2, len(names) + 1) if names[end - 1])]


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Nothing is inside an unknown (empty) folder."""
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def matches(pattern: str, text: str) -> bool:
    """Whether all of `text` fits `pattern`, in which `*` stands for any run of characters."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(text) - len(last)
    if start > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        start = text.find(piece, start, end)
        if start < 0:
            return False
        start += len(piece)
    return True


def matches_any(patterns: list[str], text: str) -> bool:
    return any(matches(pattern, text) for pattern in patterns)


def matches_glob(pattern: str, path: str, root: str) -> bool:
    """Match an absolute path as gitignore does.

    A pattern with no slash matches at any depth, any other relative one starts at `root`, `**` spans
    folders, and a match on a folder covers what it holds.
    """
    pattern = pattern.rstrip("/") or "/"
    names = path.split("/")
    if "/" not in pattern:
        is_hopeless = (core := pattern.strip("*")) not in path and _WILDCARDS.isdisjoint(core)
        return not is_hopeless and any(_matches_name(pattern, name) for name in names if name)
    pattern = absolute(pattern, root)
    reached = {0}
    for wanted in pattern.rstrip("/").split("/"):
        if wanted == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _matches_name(wanted, names[at])}
        if not reached:
            return False
    return True


def _matches_name(pattern: str, name: str) -> bool:
    if "?" in pattern or "[" in pattern:
        from fnmatch import fnmatchcase

        return pattern == name or fnmatchcase(name, pattern)
    return matches(pattern, name)


def paths_in(word: str) -> list[str]:
    """Each path that a command's argument may hold, as in `-tDIR`, `--to=DIR`, `@FILE` and `key=@FILE`."""
    value = word.partition("=")[2]
    attached = "" if word.startswith("--") else word[2:]
    readings = [attached if word.startswith("-") else word, value]
    readings += [text.partition(mark)[2] for text in readings for mark in "@<"]
    return [text for text in dict.fromkeys(readings) if text]
