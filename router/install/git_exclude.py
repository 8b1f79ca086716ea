"""Keep a user's local config out of git, without changing a file that the team shares."""

from __future__ import annotations

import os
from pathlib import Path

from router.config.textfile import read_text
from router.install.changes import FileChange, ask_git


def exclusion_of(path: Path, project: Path) -> list[FileChange]:
    """Return the change to the repository's own list of ignored files that
    hides this file, if one is needed.
    """
    # A worktree shares this list with its repository, and only git knows for sure where it is.
    found = ask_git(project, "rev-parse", "--git-path", "info/exclude")
    if not found or ask_git(project, "check-ignore", "--no-index", "--", str(path)):
        return []
    exclude = project / os.fsdecode(found).removesuffix("\n")
    before = read_text(exclude, lenient=True)
    if path.name in before.text.splitlines():
        return []
    text = before.text
    if text and not text.endswith("\n"):
        text += "\n"
    return [FileChange(exclude, before, f"{text}{path.name}\n")]


def is_tracked(path: Path, project: Path) -> bool:
    return bool(ask_git(project, "ls-files", "--", str(path)))
