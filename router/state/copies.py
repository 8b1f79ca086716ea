"""Save copies of what a tool returned, in a private folder under the temp folder.

The engine saves a cloud object when the agent reads it, so that a bad update can be undone.
The distiller saves the original of each result that it shortens.
"""

import time

from router.front import system
from router.front.request import Folders

_KEEP_FILES = 200
_KEEP_SECONDS = 7 * 86400


def copies_folder(folders: Folders) -> str:
    return f"{folders.temp}/tool-router-copies-{system.user_id()}"


def prepare_folder(folder: str) -> None:
    """Make the folder if it is missing. Raises OSError if it is not ours alone."""
    system.make_folder(folder)
    if not system.is_private_folder(folder):
        raise PermissionError(f"{folder} is not private")


def save_copy(folder: str, name: str, text: str, now: float) -> str:
    """Save a text, remove the oldest copies, and return the new file's path.

    Each copy gets a file of its own, because reading back a bad update must not replace the good copy.
    """
    prepare_folder(folder)
    stem = f"{folder}/{name}-{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}"
    path = f"{stem}.json"
    number = 1
    while system.status(path):
        number += 1
        path = f"{stem}-{number}.json"
    system.prune(folder, ["*.json", "*.json.new"], _KEEP_FILES - 1, _KEEP_SECONDS)
    system.replace_file(path, text.encode(errors="replace"))
    return path
