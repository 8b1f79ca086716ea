"""The real files, as the policy may see them. `model.facts.Disk` describes each question."""

from __future__ import annotations

import os
import stat
from itertools import islice

from router.facts.commits import committed_among
from router.front import system
from router.front.disk import MAX_BYTES, BasicDisk, is_checkout
from router.front.paths import lineage, parent
from router.model.facts import FileView


class RealDisk(BasicDisk):
    def __init__(self, search_path: str) -> None:
        super().__init__(search_path)
        self._programs: dict[str, str] = {}

    def has_program(self, name: str) -> bool:
        return bool(self.find_program(name))

    def find_program(self, name: str) -> str:
        if name not in self._programs:
            self._programs[name] = system.find_program(name, self._search_path)
        return self._programs[name]

    def committed_among(self, paths: list[str]) -> list[str]:
        return committed_among(paths, self)

    def nearest(self, name: str, folder: str) -> str:
        for above in reversed(lineage(folder)):
            if self.exists(f"{above}/{name}"):
                return above
            if is_checkout(above, self):
                break
        return ""

    def kind_of(self, path: str) -> str | None:
        if os.path.isdir(path):
            return "folder"
        if os.path.isfile(path):
            return "file"
        if os.path.exists(path):
            return "other"
        return None

    def list_entries(self, path: str, most: int) -> dict[str, str] | None:
        try:
            with os.scandir(path) as found:
                entries = {entry.name: _kind_of_entry(entry) for entry in islice(found, most + 1)}
        except (OSError, ValueError):
            return None
        if len(entries) > most:
            return None
        return entries

    def read_start(self, path: str, length: int) -> bytes | None:
        if not os.path.isfile(path):
            return None  # Opening a named pipe would hang.
        try:
            with open(path, "rb") as file:
                return file.read(length)
        except OSError:
            return None

    def view_file(self, path: str) -> FileView:
        if os.path.islink(path):
            return FileView(obstacle="it is a symbolic link")
        closest_folder = parent(path)
        while not os.path.lexists(closest_folder):
            closest_folder = parent(closest_folder)
        has_folder = closest_folder == parent(path)
        if not os.path.isdir(closest_folder) or (has_folder and not os.access(closest_folder, os.W_OK)):
            return FileView(obstacle="its folder can't be written")
        status = system.status(path)
        if status is None:
            return FileView(has_folder=has_folder)

        data = system.read_file(path, MAX_BYTES)
        if data is None:
            return FileView(obstacle="it is not a readable file of at most 1 MB")
        if status.st_nlink > 1:
            return FileView(obstacle="it has another hard link")
        if not status.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
            return FileView(obstacle="it is read-only")
        try:
            return FileView(data.decode())
        except UnicodeDecodeError:
            return FileView(obstacle="it is not UTF-8 text", is_raw=True)


def _kind_of_entry(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return "link"
    if entry.is_dir():
        return "folder"
    if entry.is_file():
        return "file"
    return "other"
