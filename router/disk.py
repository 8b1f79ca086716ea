"""Look at a file that a call is about to edit."""

from __future__ import annotations

from router.base import system
from router.base.paths import parent
from router.policy.decision import FileView

MAX_BYTES = 1 << 20


def view_file(path: str) -> FileView:
    if system.is_link(path):
        return FileView(obstacle="it is a symbolic link")
    found = system.status(path)
    folder = parent(path)
    while not system.status(folder) and not system.is_link(folder):
        folder = parent(folder)
    if not system.is_folder(folder) or (folder == parent(path) and not system.is_writable(folder)):
        return FileView(obstacle="its folder can't be written")
    if found is None:
        return FileView(has_folder=folder == parent(path))
    data = system.read_file(path, MAX_BYTES)
    if data is None:
        return FileView(obstacle="it is not a readable file of at most 1 MB")
    if found.st_nlink > 1 or not found.st_mode & 0o200 or not system.is_writable(path):
        return FileView(obstacle="it has another hard link" if found.st_nlink > 1 else "it is read-only")
    try:
        return FileView(data.decode())
    except UnicodeDecodeError:
        return FileView(obstacle="it is not UTF-8 text", is_raw=True)
