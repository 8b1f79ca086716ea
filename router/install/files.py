"""Change a user's file: atomically, in the encoding that it had, and losing nothing."""

from __future__ import annotations

import difflib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from router.base import system
from router.base.errors import UserError
from router.base.paths import lineage
from router.config.textfile import TextFile
from router.model.folders import Folders

_KEEP_BACKUPS = 20
_PATIENCE = 10


@dataclass(frozen=True)
class FileChange:
    path: Path
    before: TextFile
    text: str
    backup: Path | None = None
    removes: bool = False  # we made the file, and nothing else is in it
    own_folders: tuple[str, ...] = ()  # the names of folders above it that go too, once they are empty

    @property
    def is_needed(self) -> bool:
        return self.text != self.before.text

    def diff(self) -> str:
        old, new = self.before.text.splitlines(), self.text.splitlines()
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm=""))

    def check(self) -> None:
        """A rename would replace a read-only file without complaint."""
        if self.is_needed and self.path.exists() and not os.access(self.path, os.W_OK):
            raise UserError(f"{self.path} is read-only", "make it writable, or choose another --scope")

    def apply(self) -> None:
        if not self.is_needed:
            return
        if self.backup and self.path.exists():
            write_private(self.backup, self.path.read_bytes())
            if self.backup.parent != self.path.parent:
                system.prune(str(self.backup.parent), _KEEP_BACKUPS)
        if self.removes and not self.path.is_symlink():
            self.path.unlink()
            _remove_empty_folders(self.path.parent, self.own_folders)
        elif self.path.exists() and self.path.stat().st_nlink > 1:
            self.path.write_bytes(self.before.encode(self.text))  # a rename would part it from its other name
        else:
            target = self.path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            _replace(
                target, self.before.encode(self.text), target.stat().st_mode if target.exists() else None
            )


def _remove_empty_folders(folder: Path, names: tuple[str, ...]) -> None:
    while folder.name in names and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent


def backup_path(path: Path, folders: Folders, beside: bool = True) -> Path | None:
    """Beside the file where that name is free, and otherwise among our own state."""
    usual = path.with_name(f"{path.name}.bak")
    if beside and not os.path.lexists(usual):
        return usual
    return Path(folders.state, "backups", f"{path.name}.{time.time_ns()}.bak") if folders.state else None


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    system.make_folder(str(path.parent))
    _replace(path, data, mode)


def _replace(path: Path, data: bytes, mode: int | None) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tool-router-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode & 0o7777)
        draft.replace(path)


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
