"""Plan a change to a user's file, check it, and carry it out without losing anything.

A command starts `taking_turns`, reads the files, and builds a `FileChange` for each. It then either shows the
changes or hands each to `apply_change`.
"""

from __future__ import annotations

import contextlib
import difflib
import fcntl
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from router.config.textfile import TextFile
from router.front import system
from router.front.errors import UserError
from router.front.paths import lineage
from router.front.request import Folders
from router.install.drafts import replace_users_file, write_in_place
from router.install.records import Backups, note_folder_if_empty, note_found_empty, read_installs
from router.state.projects import note_project

STATE_HINT = "check the free space, or set TOOL_ROUTER_HOME to a folder of your own"
_GIT_TIMEOUT_SECONDS = 10
_LOCK_TIMEOUT_SECONDS = 120
_LOCK_PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class FileChange:
    """A planned change: the file at `path` held `before`, and is to hold `text`."""

    path: Path
    before: TextFile
    text: str
    keeps_backup: bool = False
    # The new text drops what the user wrote, so the backup is its only copy.
    discards: bool = False
    # We made the file and nothing else is in it, so it is to be removed.
    removes: bool = False
    # The names of the folders above the file that are removed with it, once they are empty.
    own_folders: tuple[str, ...] = ()
    # What the user had left empty and we now fill: keys in settings, or links to a file that was missing.
    # These are noted, so that uninstalling can leave them as they were. None keeps the earlier note.
    found_empty: list[str] | None = None

    @property
    def is_needed(self) -> bool:
        return self.text != self.before.text

    @property
    def unlinks(self) -> bool:
        """Whether `path` itself is deleted. A link is the user's, so it stays and its target is emptied."""
        return self.removes and not self.path.is_symlink()

    def diff(self) -> str:
        old_lines = self.before.text.splitlines()
        new_lines = self.text.splitlines()
        name = str(self.path)
        return "\n".join(difflib.unified_diff(old_lines, new_lines, name, name, lineterm=""))

    def check(self) -> None:
        """Refuse to change a read-only file, which a rename would replace without complaint."""
        if self.is_needed and self.path.exists() and not os.access(self.path, os.W_OK):
            raise UserError(f"{self.path} is read-only", "make it writable, or choose another --scope")


class OutsideLink(UserError):
    """A file in the project is a link to somewhere that we must not write."""


def check_links(path: Path, folders: Folders, is_settings: bool = False) -> None:
    """Refuse a project's file that is a link out of the project, unless it is the user's own settings."""
    project = Path(os.path.realpath(folders.project))
    target = Path(os.path.realpath(path))
    if target.is_relative_to(project) and ".git" not in target.relative_to(project).parts:
        return
    if is_settings and _is_users_link(path, target, folders):
        return
    raise OutsideLink(
        f"{path} is a link that leads to {target}, outside the project's files",
        "remove the link; nothing is written through one that a repository may have placed",
    )


def _is_users_link(path: Path, target: Path, folders: Folders) -> bool:
    """Return whether the user made this link, and not the repository's author.

    Git tells the two apart. Outside a repository, the target must look like a file of settings.
    """
    if not target.exists() or target.is_relative_to(os.path.realpath(folders.host or "/nowhere")):
        return False
    link = path
    if path.parent.is_symlink():
        link = path.parent
    tracked = ask_git(Path(folders.project), "ls-files", "--", str(link.relative_to(folders.project)))
    if tracked is not None:
        return not tracked
    is_in_repository = any(Path(folder, ".git").exists() for folder in lineage(folders.project))
    return not is_in_repository and "settings" in target.name


def stageable_backup(path: Path) -> Path | None:
    """Return the private `NAME.bak` that release 0.2 put beside a file, if `git add` would stage it.

    Nothing tells it from a backup that the user made, so commands warn of it and never remove it.
    """
    backup = path.with_name(f"{path.name}.bak")
    status = system.status(str(backup))
    if not status or status.st_mode & 0o077:
        return None
    if ask_git(path.parent, "ls-files", "--others", "--exclude-standard", backup.name):
        return backup
    return None


def ask_git(folder: Path, *arguments: str) -> bytes | None:
    """Return what a git command prints in a folder, or None if it fails."""
    # A repository's own config could name any program as its file system monitor.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.check_output(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_GIT_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None


@contextlib.contextmanager
def taking_turns(folders: Folders, is_dry: bool = False) -> Iterator[None]:
    """Keep other commands from changing users' files, from this one's first read to its last write.

    A command in any project may change the user's own files. So this locks the home folder, and the folders
    that we and the host have there, as well as the project's.

    The folders themselves are locked. That leaves no file behind, needs no state that can be written, and
    ends with the process. A dry run changes nothing, and so waits for nobody.
    """
    if is_dry:
        yield
        return
    with contextlib.ExitStack() as stack:
        by_identity: dict[tuple[int, int], tuple[int, str]] = {}
        for folder in (folders.project, folders.home, folders.own, folders.host):
            if os.path.isdir(folder) and os.access(folder, os.R_OK):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                status = os.fstat(descriptor)
                by_identity[status.st_dev, status.st_ino] = (descriptor, folder)
        give_up_at = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        # All commands lock in the same order, so no two can wait for each other.
        for _, (descriptor, folder) in sorted(by_identity.items()):
            while not _try_locking(descriptor):
                if time.monotonic() > give_up_at:
                    raise UserError(
                        f"another process has kept {folder} locked for {_LOCK_TIMEOUT_SECONDS} seconds",
                        "let the other tool-router command end, then run this one again",
                    )
                time.sleep(_LOCK_PAUSE_SECONDS)
        yield


@dataclass
class Applied:
    """What the user should hear about a change: where its backup went, or why there is none."""

    backup: Path | None = None
    warning: str = ""


def apply_change(change: FileChange, folders: Folders) -> Applied:
    """Carry out a change. The caller must be `taking_turns`.

    It is safe to apply the same change twice, as happens when one file has two names.
    """
    applied = Applied()
    try:
        if change.is_needed or change.unlinks:  # A file that is to be removed may be empty already.
            applied = _change_file(change, folders)
        if change.removes:
            _remove_empty_folders(change, folders)
    except OSError as error:
        raise UserError(
            f"{change.path} could not be written: {error.strerror}",
            "check its permissions and the free space, then run the command again",
        ) from None
    return applied


def _change_file(change: FileChange, folders: Folders) -> Applied:
    old = _content(change.path)
    new = change.before.encode(change.text)
    applied = Applied()
    if old == new and not change.unlinks:
        return applied
    # Should the power fail during a write in place, a backup is all that is left.
    if old and (change.keeps_backup or _has_other_names(change.path)):
        applied = _back_up(change, old, folders)
    # This is noted first. After a kill, the next run could no longer tell what had been empty.
    if change.found_empty is not None:
        note_found_empty(folders, change.path, change.found_empty)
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
        with contextlib.suppress(OSError):  # Without the note, the next backup is kept as an original.
            Backups(change.path, folders).note_written(new)
    return applied


def _content(path: Path) -> bytes:
    if not path.exists():
        return b""
    return path.read_bytes()


def _has_other_names(path: Path) -> bool:
    return path.exists() and path.stat().st_nlink > 1


def _back_up(change: FileChange, data: bytes, folders: Folders) -> Applied:
    """Keep a backup. Where that fails, only a change that keeps all that the user wrote goes ahead."""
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
        nearest_folder = next(folder for folder in path.parents if folder.exists())
        note_folder_if_empty(folders, nearest_folder)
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
    """Remove the folders that we made above a file, up to the first that is the user's or is in use."""
    users_folders = read_installs(folders)["foundFolders"]
    for folder in change.path.parents:
        if folder.name not in change.own_folders:
            return
        if folder.is_symlink() or os.path.realpath(folder) in users_folders:
            return
        if folder.exists():
            if any(folder.iterdir()):
                return
            folder.rmdir()


def _try_locking(descriptor: int) -> bool:
    """Return False while another command holds the lock.

    The kernel drops it when the descriptor is closed.
    """
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
