"""A planned change to a user's file, and the checks that it must pass. `applying` carries it out."""

from __future__ import annotations

import difflib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from router.base.errors import UserError
from router.base.paths import lineage
from router.config.textfile import TextFile
from router.model.folders import Folders

_PATIENCE = 10


@dataclass(frozen=True)
class FileChange:
    path: Path
    before: TextFile
    text: str
    keeps_backup: bool = False
    discards: bool = False  # the new text drops what the user wrote, so the backup is its only copy
    removes: bool = False  # we made the file, and nothing else is in it
    own_folders: tuple[str, ...] = ()  # the names of folders above it that go too, once they are empty

    @property
    def is_needed(self) -> bool:
        return self.text != self.before.text

    @property
    def unlinks(self) -> bool:
        """A link is the user's, so it stays, and the file behind it is emptied."""
        return self.removes and not self.path.is_symlink()

    def diff(self) -> str:
        old, new = self.before.text.splitlines(), self.text.splitlines()
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm=""))

    def check(self) -> None:
        """A rename would replace a read-only file without complaint."""
        if self.is_needed and self.path.exists() and not os.access(self.path, os.W_OK):
            raise UserError(f"{self.path} is read-only", "make it writable, or choose another --scope")


class OutsideLink(UserError):
    pass


def check_links(path: Path, folders: Folders, is_settings: bool = False) -> None:
    """Refuse a project's file that is a link out of the project, unless it is the user's own settings."""
    project, target = Path(os.path.realpath(folders.project)), Path(os.path.realpath(path))
    if target.is_relative_to(project) and ".git" not in target.relative_to(project).parts:
        return
    if not (is_settings and _is_users_link(path, target, folders)):
        raise OutsideLink(
            f"{path} is a link that leads to {target}, outside the project's files",
            "remove the link; nothing is written through one that a repository may have placed",
        )


def _is_users_link(path: Path, target: Path, folders: Folders) -> bool:
    """Git tells a repository's link from the user's. Without git, the target must look like settings."""
    if not target.exists() or target.is_relative_to(os.path.realpath(folders.host or "/nowhere")):
        return False
    link = next((each for each in (path.parent, path) if each.is_symlink()), path)
    try:
        tracked = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "ls-files", "--", str(link.relative_to(folders.project))],
            cwd=folders.project,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            timeout=_PATIENCE,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        has_git = any(Path(folder, ".git").exists() for folder in lineage(folders.project))
        return not has_git and "settings" in target.name
    return not tracked
