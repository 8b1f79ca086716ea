"""The files, as the matcher and the policy may see them. `model.facts.Disk` describes each question."""

from __future__ import annotations

from router.front import system
from router.front.paths import lineage
from router.front.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.facts import Disk
    from router.model.sets import SedDialect

MAX_BYTES = 1 << 20
_MOST_PATHS = 256
_SHARED_TEMP_FOLDERS = ("/tmp", "/private/tmp")
_MAX_SED_BYTES = 4 << 20
# Texts from the help or the errors of each sed. BusyBox comes first, since it says "This is not GNU sed".
_SED_SIGNS: dict[SedDialect, tuple[bytes, ...]] = {
    "other": (b"BusyBox", b"not GNU sed"),
    "gnu": (b"GNU sed",),
    "bsd": (b"usage: sed ", b"usage: %s script", b"PROGRAM:sed", b"illegal option"),
}


class BasicDisk:
    """The questions that the front asks. It lasts for one request, so it may keep its answers."""

    def __init__(self, search_path: str) -> None:
        self._search_path = search_path
        self._real_paths: dict[str, str] = {}
        self._entries: dict[str, list[tuple[str, bool]]] = {}
        self._sed_dialects: dict[str, SedDialect] = {}

    def exists(self, path: str) -> bool:
        return system.status(path) is not None

    def is_folder(self, path: str) -> bool:
        return system.is_folder(path)

    def is_link(self, path: str) -> bool:
        return system.is_link(path)

    def list_folder(self, path: str) -> list[str]:
        return system.list_folder(path)

    def entries(self, path: str) -> list[tuple[str, bool]]:
        """Return each name in a folder, with whether it is a folder that is no link.

        Rules share the answer.
        """
        if path not in self._entries:
            self._entries[path] = system.list_entries(path)
        return self._entries[path]

    def read_text(self, path: str) -> str | None:
        data = system.read_file(path, MAX_BYTES)
        if data is None:
            return None
        return data.decode(errors="replace")

    def real_path(self, path: str) -> str:
        if path not in self._real_paths:
            put_bounded(self._real_paths, path, system.real_path(path), _MOST_PATHS)
        return self._real_paths[path]

    def sed_dialect(self, name: str) -> SedDialect:
        """Return which sed the shell would run. A Mac may have GNU's, and a container BusyBox's."""
        if name not in self._sed_dialects:
            self._sed_dialects[name] = self._read_sed_dialect(name)
        return self._sed_dialects[name]

    def _read_sed_dialect(self, name: str) -> SedDialect:
        # We read the program and never run it, since a project may have put a folder of its own on PATH.
        path = system.find_program(name, self._search_path or "/usr/bin:/bin")
        program = system.read_file(path, _MAX_SED_BYTES) or b""
        for dialect, signs in _SED_SIGNS.items():
            if any(sign in program for sign in signs):
                return dialect
        return "other"


def is_checkout(folder: str, disk: Disk | BasicDisk) -> bool:
    """Return whether a folder is the root of a git checkout.

    Codex's sandbox makes an empty `.git` in each folder that it may write, and sometimes leaves it there.
    People also make one to mark a project. So an empty one counts only outside a real repository.
    It never makes /tmp itself a checkout.
    """
    if not disk.exists(f"{folder}/.git"):
        return False
    if _has_real_git(folder, disk):
        return True
    if folder in _SHARED_TEMP_FOLDERS:
        return False
    return not any(_has_real_git(above, disk) for above in lineage(folder))


def _has_real_git(folder: str, disk: Disk | BasicDisk) -> bool:
    """Return whether the folder has a `.git` that is a file, as in a worktree, or a non-empty folder."""
    git = f"{folder}/.git"
    if disk.is_folder(git):
        return disk.exists(f"{git}/HEAD") or bool(disk.list_folder(git))
    return disk.exists(git)
