"""Carry out a change to a user's file, so that neither a kill nor a full disk loses anything."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from router.base.errors import UserError
from router.install.backups import Backups
from router.install.created import found_folders, note_empty_folder
from router.install.drafts import replace_users_file
from router.install.files import FileChange
from router.install.in_place import write_in_place
from router.model.folders import Folders
from router.state.projects import note_project

STATE_HINT = "check the free space, or set TOOL_ROUTER_HOME to a folder of your own"


@dataclass
class Applied:
    backup: Path | None = None
    warning: str = ""


def apply_change(change: FileChange, folders: Folders) -> Applied:
    """The caller holds the commands' lock. Under two names of one file, the same change may come twice."""
    applied = Applied()
    try:
        if change.is_needed or change.unlinks:  # a file to remove may be empty
            applied = _apply(change, folders)
        if change.removes:
            _remove_empty_folders(change, folders)
    except OSError as error:
        raise UserError(
            f"{change.path} could not be written: {error.strerror}",
            "check its permissions and the free space, then run the command again",
        ) from None
    return applied


def _apply(change: FileChange, folders: Folders) -> Applied:
    old, new = _content(change.path), change.before.encode(change.text)
    if old == new and not change.unlinks:
        return Applied()
    applied = Applied()
    # Should the power fail during a write in place, a backup is all that is left.
    if old and (change.keeps_backup or _has_other_names(change.path)):
        applied = _back_up(change, old, folders)
    # The lock doesn't hold back an editor, or the host.
    if _content(change.path) not in (change.before.encode(change.before.text), new):
        raise UserError(f"another program has just changed {change.path}", "run the command again")
    if change.unlinks:
        change.path.unlink(missing_ok=True)
    elif _has_other_names(change.path):
        write_in_place(change.path, new)
    else:
        _replace(Path(os.path.realpath(change.path)), new, folders)
    if applied.backup:
        with contextlib.suppress(OSError):  # the next backup is then kept as an original
            Backups(change.path, folders).note_written(new)
    return applied


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _has_other_names(path: Path) -> bool:
    return path.exists() and path.stat().st_nlink > 1


def _back_up(change: FileChange, data: bytes, folders: Folders) -> Applied:
    """An edit keeps all that the user wrote, so it goes ahead where the state is out of reach."""
    cause = "HOME is not set"
    if folders.backups:
        try:
            return Applied(backup=Backups(change.path, folders).save(data, change.discards))
        except OSError as error:
            cause = f"{folders.backups}: {error.strerror}"
    if change.discards:
        raise UserError(f"{change.path} was left alone, since no backup can be kept: {cause}", STATE_HINT)
    return Applied(warning=f"no backup of {change.path} was kept: {cause}")


def _replace(path: Path, data: bytes, folders: Folders) -> None:
    if not path.exists():
        note_empty_folder(folders, next(folder for folder in path.parents if folder.exists()))
        path.parent.mkdir(parents=True, exist_ok=True)
    # A draft in our state leaves nothing at all in the project after a kill.
    if folders.project_state:
        note_project(folders)
        with contextlib.suppress(OSError):
            replace_users_file(path, data, Path(folders.project_state))
            return
    # The state is full or read-only, or on another file system, from which nothing can be renamed.
    replace_users_file(path, data, path.parent)


def _remove_empty_folders(change: FileChange, folders: Folders) -> None:
    users = found_folders(folders)
    for folder in change.path.parents:
        if folder.name not in change.own_folders or folder.is_symlink() or os.path.realpath(folder) in users:
            return
        if folder.exists():
            if any(folder.iterdir()):
                return
            folder.rmdir()
