"""Keep what a system's read tool returned, so that a bad update can be undone."""

from __future__ import annotations

import time

from router.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.folders import Folders

_KEEP_FILES = 200
_KEEP_SECONDS = 7 * 86400


def copies_folder(folders: Folders) -> str:
    return f"{folders.temp}/tool-router-copies-{system.user_id()}"


def prepare_folder(folder: str) -> None:
    """Raises OSError when the folder is not ours alone."""
    system.make_folder(folder)
    if not system.is_private_folder(folder):
        raise PermissionError(f"{folder} is not private")


def save_copy(folder: str, name: str, text: str, now: float) -> str:
    """Each read gets a file of its own: reading back a bad update must not replace the good copy."""
    prepare_folder(folder)
    stem = f"{folder}/{name}-{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}"
    path, number = f"{stem}.json", 1
    while system.status(path):
        number += 1
        path = f"{stem}-{number}.json"
    system.prune(folder, ["*.json", "*.json.new"], _KEEP_FILES - 1, _KEEP_SECONDS)
    system.replace_file(path, text.encode(errors="replace"))
    return path
