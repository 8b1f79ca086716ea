"""List the folders that are a project's own: not ignored, not vendored, and not part of another checkout."""

from __future__ import annotations

import os
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from router.config.textfile import read_text
from router.front.disk import BasicDisk, is_checkout
from router.front.errors import UserError

MOST_FOLDERS = 20_000
# Hidden folders, other people's packages, and projects that are only data for tests.
_FOREIGN = re.compile(
    r"\..*|node_modules|bower_components|site-packages|venv|__pycache__|Pods|_?vendor(ed|s)?|third[_-]?party"
    r"|_*fixtures?_*|test[_-]?data",
    re.IGNORECASE,
)
# Each file of ignore patterns that holds in a folder, with the folder that it lies in. The nearest is first.
_Ignores = list[tuple[Path, GitIgnoreSpec]]


@dataclass
class Folder:
    path: Path
    name: str  # Its path from the project's root, which is empty for the root itself.
    entries: frozenset[str]  # The names of its files and folders.


def own_folders(root: Path) -> list[Folder]:
    """Return the root and its own folders, shallowest first, up to `MOST_FOLDERS`. No link is followed."""
    found: list[Folder] = []
    waiting = deque([(root, [(root, _patterns_in(root / ".git/info/exclude", root))])])
    while waiting and len(found) < MOST_FOLDERS:
        path, ignores = waiting.popleft()
        is_folder = _list(path)
        is_environment = "pyvenv.cfg" in is_folder
        is_other_checkout = ".git" in is_folder and is_checkout(str(path), BasicDisk(""))
        if path != root and (is_environment or is_other_checkout):
            continue
        found.append(Folder(path, "/".join(path.relative_to(root).parts), frozenset(is_folder)))
        if ".gitignore" in is_folder:
            ignores = [(path, _patterns_in(path / ".gitignore", root)), *ignores]
        for name in sorted(is_folder):
            if is_folder[name] and not _FOREIGN.fullmatch(name) and not _is_ignored(path / name, ignores):
                waiting.append((path / name, ignores))
    return found


def real_path_inside(path: Path, root: Path) -> Path | None:
    """Return where a path leads, or None if that is nowhere or outside the root."""
    try:
        real = Path(os.path.realpath(path, strict=True))
    except (OSError, ValueError):
        return None
    if not real.is_relative_to(root):
        return None
    return real


def text_inside(path: Path, root: Path) -> str:
    """Return a file's text, which is empty if it can't be read, is over 1 MB, or lies outside the root."""
    if real := real_path_inside(path, root):
        with suppress(UserError):
            return plain_text(read_text(real, lenient=True, most_megabytes=1).text)
    return ""


def plain_text(text: str) -> str:
    """Return a text with plain line ends, and with a question mark for each byte that was not valid."""
    return re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())


def _list(folder: Path) -> dict[str, bool]:
    """Return whether each entry is a folder, by its name. A folder that can't be read is empty."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    except OSError:
        return {}


def _patterns_in(path: Path, root: Path) -> GitIgnoreSpec:
    valid_lines = []
    for line in text_inside(path, root).splitlines():
        # Git passes over a pattern that is not valid, and so do we.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid_lines.append(line)
    return GitIgnoreSpec.from_lines(valid_lines)


def _is_ignored(folder: Path, ignores: _Ignores) -> bool:
    for home, patterns in ignores:
        verdict = patterns.check_file(f"{folder.relative_to(home)}/").include
        if verdict is not None:
            return verdict
    return False
