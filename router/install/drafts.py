"""Replace a file in one step, by way of a draft that git can't stage, and clear what a kill has left."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from router.base import system
from router.model.folders import DRAFT_PREFIX

_DRAFT_FOLDER = re.compile(rf"{re.escape(DRAFT_PREFIX)}[a-z0-9_]{{8}}")
# Git never stages a path that has this name in it. Unlike a .gitignore, that holds from the first moment.
_UNSTAGEABLE = ".git"
_DRAFT = "draft"


@contextlib.contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A free path in a private subfolder, which is removed afterwards."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT_PREFIX) as private:
        Path(private, _UNSTAGEABLE).mkdir(0o700)
        yield Path(private, _UNSTAGEABLE, _DRAFT)


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Write a file of our own."""
    system.make_folder(str(path.parent))
    with draft_in(path.parent) as draft:
        draft.touch(mode)
        _fill(draft, data)
        draft.replace(path)


def replace_users_file(path: Path, data: bytes, draft_folder: Path) -> None:
    """The file keeps its permissions and its owner. `draft_folder` must be on the same file system."""
    with draft_in(draft_folder) as draft:
        draft.touch()
        _take_attributes(draft, path)
        _fill(draft, data)
        draft.replace(path)


def _take_attributes(draft: Path, path: Path) -> None:
    if path.exists():
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(draft, -1, path.stat().st_gid)
            os.chown(draft, path.stat().st_uid, -1)
        shutil.copystat(path, draft)
        os.utime(draft)
    elif path.parent.stat().st_mode & stat.S_ISGID:
        with contextlib.suppress(OSError):
            os.chown(draft, -1, path.parent.stat().st_gid)


def _fill(draft: Path, data: bytes) -> None:
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def is_draft_folder(folder: Path, file_names: Collection[str]) -> bool:
    """Whether we made it. Release 0.2 named a draft after its file, and `file_names` lists those."""
    if not _DRAFT_FOLDER.fullmatch(folder.name) or not system.is_private_folder(str(folder)):
        return False
    ours = {_UNSTAGEABLE, f"{_UNSTAGEABLE}/{_DRAFT}", *file_names, *(f"{name}.bak" for name in file_names)}
    return all(str(path.relative_to(folder)) in ours for path in folder.rglob("*"))


def clear_drafts(folder: Path, file_names: Collection[str] = ()) -> None:
    """The caller must hold the commands' lock, so that no draft here is still in use."""
    for name in system.list_folder(str(folder)):
        if is_draft_folder(folder / name, file_names):
            system.remove_tree(str(folder / name))
