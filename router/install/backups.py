"""Keep what a user's file held before a command changed it, apart from any project's state."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from pathlib import Path

from router.base import system
from router.base.codec import digest, read_object
from router.install.drafts import clear_drafts, write_private
from router.model.folders import Folders

_KEEP_OWN_VERSIONS = 20
_RECORD = "file.json"
_OWN_VERSION = re.compile(r".+\.\d+\.bak")


class Backups:
    """The backups of one file.

    A version that we wrote, and then edited further, holds nothing of the user's that the next one lacks.
    Only those are pruned. Any other version is an original, and is kept for good.
    """

    def __init__(self, path: Path, folders: Folders) -> None:
        self._path = Path(os.path.realpath(path))
        self._folder = Path(folders.backups, f"{self._path.name}-{digest(str(self._path))}")

    def save(self, data: bytes, is_discarded: bool) -> Path:
        """`is_discarded` says that the new version won't carry this one's content on."""
        clear_drafts(self._folder)
        # The state may itself lie in a repository, as when the home folder is one.
        if not (self._folder / ".gitignore").exists():
            write_private(self._folder / ".gitignore", b"*\n")
        record = read_object(system.read_file(str(self._folder / _RECORD)))
        if not record:
            self.note_written(b"")
        is_own_version = record.get("written") == _fingerprint(data) and not is_discarded
        suffix = "bak" if is_own_version else "original.bak"
        backup = self._folder / f"{self._path.name}.{time.time_ns()}.{suffix}"
        write_private(backup, data)
        own_versions = sorted(filter(_OWN_VERSION.fullmatch, os.listdir(self._folder)))
        for name in own_versions[:-_KEEP_OWN_VERSIONS]:
            system.remove(str(self._folder / name))
        return backup

    def note_written(self, data: bytes) -> None:
        record = {"version": 1, "path": str(self._path), "written": _fingerprint(data)}
        write_private(self._folder / _RECORD, json.dumps(record).encode())


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
