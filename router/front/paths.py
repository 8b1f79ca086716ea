"""Paths and wildcards as plain strings. Nothing here touches the disk, or imports `os` or `re`."""

from __future__ import annotations

_WILDCARDS = frozenset("*?[")


def absolute(path: str, cwd: str) -> str:
    """Resolve `path` against `cwd`, folding `.` and `..` without following links."""
    if not path.startswith("/"):
        path = f"{cwd}/{path}"
    parts: list[str] = []
    for part in path.split("/"):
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
    """Return every folder from the root down to `folder`."""
    names = folder.split("/")
    return ["/", *("/".join(names[:end]) for end in range(2, len(names) + 1) if names[end - 1])]


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies below it. Nothing is inside an unknown (empty) folder."""
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def matches(pattern: str, text: str) -> bool:
    """Return whether all of `text` fits `pattern`, in which `*` stands for any run of characters."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    start = len(first)
    end = len(text) - len(last)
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

    A pattern with no slash matches at any depth, and any other relative one starts at `root`.
    `**` spans folders, and a match on a folder covers all that it holds.
    """
    pattern = pattern.rstrip("/") or "/"
    names = path.split("/")
    if "/" not in pattern:
        literal = pattern.strip("*")
        if _WILDCARDS.isdisjoint(literal) and literal not in path:
            return False
        return any(matches_name(pattern, name) for name in names if name)
    pattern = absolute(pattern, root)
    reached = {0}  # Each number of the path's names that the pattern can have used up so far.
    for wanted in pattern.rstrip("/").split("/"):
        if wanted == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and matches_name(wanted, names[at])}
        if not reached:
            return False
    return True


def matches_name(pattern: str, name: str) -> bool:
    """Return whether all of `name` fits a pattern with the shell's wildcards."""
    if "?" in pattern or "[" in pattern:
        from fnmatch import fnmatchcase  # It loads `re`, and few patterns need it.

        return pattern == name or fnmatchcase(name, pattern)
    return matches(pattern, name)
