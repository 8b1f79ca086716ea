"""What the installer remembers between commands: backups of users' files, and what it made or found.

`router.install.changes` writes these records as it changes a file. Uninstalling reads them, so that it
removes only what we made.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from pathlib import Path
from typing import TypedDict

from router.front import system
from router.front.codec import digest, read_object
from router.front.request import Folders
from router.front.store import Store
from router.install.drafts import clear_drafts, write_private

_MOST_OWN_VERSIONS = 20
_BACKUP_RECORD = "file.json"
_OWN_VERSION = re.compile(r".+\.\d+\.bak")


class Backups:
    """The backups of one file. They lie apart from any project's state.

    A version that we wrote, and then edited further, holds nothing of the user's that the next one lacks.
    Only those are pruned. Any other version is an original, and is kept for good.
    """

    def __init__(self, path: Path, folders: Folders) -> None:
        self._path = Path(os.path.realpath(path))
        self._folder = Path(folders.backups, f"{self._path.name}-{digest(str(self._path))}")

    def save(self, data: bytes, is_discarded: bool) -> Path:
        """Keep `data` and return where. `is_discarded` says that the next version drops this content."""
        clear_drafts(self._folder)
        # The state may itself lie in a repository, as when the home folder is one.
        if not (self._folder / ".gitignore").exists():
            write_private(self._folder / ".gitignore", b"*\n")
        record = read_object(system.read_file(str(self._folder / _BACKUP_RECORD)))
        if not record:
            self.note_written(b"")

        suffix = "original.bak"
        if record.get("written") == _fingerprint(data) and not is_discarded:
            suffix = "bak"
        backup = self._folder / f"{self._path.name}.{time.time_ns()}.{suffix}"
        write_private(backup, data)

        own_versions = sorted(name for name in os.listdir(self._folder) if _OWN_VERSION.fullmatch(name))
        for name in own_versions[:-_MOST_OWN_VERSIONS]:
            system.remove(str(self._folder / name))
        return backup

    def note_written(self, data: bytes) -> None:
        """Remember what we wrote, so that the next backup can tell our version from an original."""
        record = {"version": 1, "path": str(self._path), "written": _fingerprint(data)}
        write_private(self._folder / _BACKUP_RECORD, json.dumps(record).encode())


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Installs(TypedDict):
    """The document `installs.json`, in the launcher's folder."""

    created: list[str]  # The settings files that we made.
    foundFolders: list[str]  # The user's folders that were empty until we put a file there.
    foundEmpty: dict[str, list[str]]  # Each file's `FileChange.found_empty`, by its real path.


def read_installs(folders: Folders) -> Installs:
    return _installs_in(Store(folders.launcher, dry=True))


def _installs_in(store: Store) -> Installs:
    shape: Installs = {"created": [""], "foundFolders": [""], "foundEmpty": {"*": [""]}}
    return store.document("installs.json", shape)


def note_install(folders: Folders, path: Path, is_created: bool) -> None:
    """Remember whether we made this settings file."""
    store = Store(folders.launcher)
    installs = _installs_in(store)
    installs["created"] = [other for other in installs["created"] if other != str(path)]
    if is_created:
        installs["created"].append(str(path))
    store.commit()


def note_folder_if_empty(folders: Folders, folder: Path) -> None:
    """Remember that a folder of the user's was empty, before we make a file in it or below it."""
    if any(folder.iterdir()):
        return
    store = Store(folders.launcher)
    found_folders = _installs_in(store)["foundFolders"]
    if str(folder) not in found_folders:
        found_folders.append(str(folder))
    store.commit()


def read_found_empty(folders: Folders, path: Path) -> list[str]:
    """Return what `note_found_empty` last noted for this file."""
    return read_installs(folders)["foundEmpty"].get(os.path.realpath(path), [])


def note_found_empty(folders: Folders, path: Path, names: list[str]) -> None:
    """Remember which things of the user's were empty until our change to this file filled them."""
    if names == read_found_empty(folders, path):
        return
    store = Store(folders.launcher)
    found_empty = _installs_in(store)["foundEmpty"]
    if names:
        found_empty[os.path.realpath(path)] = names
    else:
        found_empty.pop(os.path.realpath(path), None)
    store.commit()
