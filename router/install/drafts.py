"""Write a file so that neither a kill nor a full disk leaves it half written, and clear up after a kill.

A file is normally written as a draft in a private folder, and then renamed into place. A file that has
several names is written in place. The rest of this package writes only through these functions.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from router.facts.disk import RealDisk
from router.front import system
from router.front.request import DRAFT_PREFIX, Folders

_DRAFT_FOLDER = re.compile(rf"{re.escape(DRAFT_PREFIX)}[a-z0-9_]{{8}}")
# Git never stages a path that has this name in it. Unlike a .gitignore, that holds from the first moment.
_UNSTAGEABLE = ".git"
_DRAFT = "draft"
# With each host's file of instructions, these are all the names that we write in a project.
_WRITTEN_NAMES = (
    "settings.json",
    "settings.local.json",
    "hooks.json",
    "tool-router.md",
    "tool-router.json",
    "tool-router.local.json",
    "tool-router.schema.json",
)


@contextlib.contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield a free path in a private subfolder of `folder`, which is removed afterwards."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT_PREFIX) as private:
        Path(private, _UNSTAGEABLE).mkdir(0o700)
        yield Path(private, _UNSTAGEABLE, _DRAFT)


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Write a file of our own, which other users can't read."""
    system.make_folder(str(path.parent))
    with draft_in(path.parent) as draft:
        draft.touch(mode)
        _write_to_disk(draft, data)
        draft.replace(path)


def replace_users_file(path: Path, data: bytes, draft_folder: Path) -> None:
    """Replace a file, keeping its permissions and owner. `draft_folder` must be on the same file system."""
    with draft_in(draft_folder) as draft:
        draft.touch()
        _copy_attributes(path, draft)
        _write_to_disk(draft, data)
        draft.replace(path)


def _copy_attributes(path: Path, draft: Path) -> None:
    """Give the draft the owner and permissions that `path` has, or would get as a new file."""
    if path.exists():
        with contextlib.suppress(OSError):  # Only root may give a file away.
            os.chown(draft, -1, path.stat().st_gid)
            os.chown(draft, path.stat().st_uid, -1)
        shutil.copystat(path, draft)
        os.utime(draft)
    elif path.parent.stat().st_mode & stat.S_ISGID:
        with contextlib.suppress(OSError):
            os.chown(draft, -1, path.parent.stat().st_gid)


def _write_to_disk(draft: Path, data: bytes) -> None:
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_in_place(path: Path, data: bytes) -> None:
    """Change a file that has several names, since a rename would part it from the others.

    Afterwards the file is wholly new or, after an OSError, wholly as it was. A kill can stop even one write
    halfway. So a child does the work, in a session of its own, where it outlives a kill of this command or
    its process group. It shares our lock, so the next command waits for it.
    """
    child = os.fork()
    if child == 0:
        code = errno.EIO
        try:
            os.setsid()
            _overwrite(path, data)
            code = 0
        except OSError as error:
            code = error.errno or code
        finally:
            os._exit(code)
    _, status = os.waitpid(child, 0)
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        code = errno.EINTR
    if code:
        raise OSError(code, os.strerror(code), str(path))


def _overwrite(path: Path, new: bytes) -> None:
    """Write from the first byte that differs, and put the old bytes back if that fails."""
    with path.open("r+b", buffering=0) as file:
        descriptor = file.fileno()
        old = file.read()
        shorter = min(len(old), len(new))
        start = next((index for index in range(shorter) if old[index] != new[index]), shorter)
        changed = new[start:]
        if changed:
            # Until a shorter text is cut to its length, blanks stand in for the end of the old one.
            changed = changed.ljust(len(old) - start)
        written = 0
        try:
            while written < len(changed):
                written += os.pwrite(descriptor, changed[written:], start + written)
            os.fsync(descriptor)  # Some file systems only now report that the disk is full.
        except OSError:
            os.pwrite(descriptor, old[start : start + written], start)
            file.truncate(len(old))
            raise
        file.truncate(len(new))


def is_draft_folder(folder: Path, file_names: Collection[str]) -> bool:
    """Return whether we made this folder for a draft, and it holds nothing else.

    Release 0.2 named a draft after its file. `file_names` lists the names that such a draft may have.
    """
    if not _DRAFT_FOLDER.fullmatch(folder.name) or not system.is_private_folder(str(folder)):
        return False
    ours = {_UNSTAGEABLE, f"{_UNSTAGEABLE}/{_DRAFT}", *file_names, *(f"{name}.bak" for name in file_names)}
    return all(str(path.relative_to(folder)) in ours for path in folder.rglob("*"))


def clear_drafts(folder: Path, file_names: Collection[str] = ()) -> None:
    """Remove the drafts in a folder. The caller must be `taking_turns`, so that none is still in use."""
    for name in system.list_folder(str(folder)):
        if is_draft_folder(folder / name, file_names):
            shutil.rmtree(folder / name, ignore_errors=True)


def clear_all_drafts(folders: Folders, paths: Collection[Path]) -> None:
    """Remove the drafts that killed commands have left beside `paths`, or anywhere in this project."""
    real_paths = [Path(os.path.realpath(path)) for path in paths]
    names = {*_WRITTEN_NAMES, *(path.name for path in (*paths, *real_paths))}
    places = {*agents_folders(Path(folders.project)), *(path.parent for path in real_paths)}
    if folders.project_state:
        places.add(Path(folders.project_state))
    for place in places:
        clear_drafts(place, names)


def agents_folders(project: Path) -> list[Path]:
    """Return the folders where a project keeps files for coding agents, which are all that we write in.

    Those are the project's own folder, the config's, and the hidden ones with their subfolders.
    """
    places = [project, project / "tool-router"]
    for folder in _subfolders(project):
        if folder.name.startswith(".") and folder.name != ".git":
            places += [folder, *_subfolders(folder)]
    return places


def _subfolders(folder: Path) -> list[Path]:
    entries = RealDisk("").list_entries(str(folder), most=10_000) or {}
    return [folder / name for name, kind in entries.items() if kind == "folder"]
