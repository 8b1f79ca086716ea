"""What the policy may see of the files."""

from __future__ import annotations

from router.base import system
from router.base.paths import lineage, parent
from router.model.views import FileView
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAX_BYTES = 1 << 20
_MOST_PATHS = 256


class RealDisk:
    """It lasts for one request, so it may keep its answers."""

    __slots__ = ("_programs", "_real_paths", "_search_path")

    def __init__(self, search_path: str) -> None:
        self._search_path = search_path
        self._programs: dict[str, str] = {}
        self._real_paths: dict[str, str] = {}

    def has_program(self, name: str) -> bool:
        return bool(self.find_program(name))

    def find_program(self, name: str) -> str:
        if name not in self._programs:
            self._programs[name] = system.find_program(name, self._search_path)
        return self._programs[name]

    def nearest(self, name: str, folder: str) -> str:
        for above in reversed(lineage(folder)):
            if self.exists(f"{above}/{name}"):
                return above
            if self.exists(f"{above}/.git"):
                break
        return ""

    def exists(self, path: str) -> bool:
        return system.status(path) is not None

    def is_folder(self, path: str) -> bool:
        return system.is_folder(path)

    def list_folder(self, path: str) -> list[str]:
        return system.list_folder(path)

    def kind_of(self, path: str) -> str | None:
        return system.kind_of(path)

    def list_entries(self, path: str, most: int) -> Mapping[str, str] | None:
        return system.list_entries(path, most)

    def read_start(self, path: str, length: int) -> bytes | None:
        return system.read_start(path, length)

    def read_text(self, path: str) -> str | None:
        data = system.read_file(path, MAX_BYTES)
        return None if data is None else data.decode(errors="replace")

    def real_path(self, path: str) -> str:
        if path not in self._real_paths:
            put_bounded(self._real_paths, path, system.real_path(path), _MOST_PATHS)
        return self._real_paths[path]

    def view_file(self, path: str) -> FileView:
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
