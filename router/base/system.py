"""All that is POSIX-only, on the built-in `posix` module: importing `os` would cost a fifth of a start."""

from __future__ import annotations

import posix
import sys
import time

from router.base.paths import absolute, matches_any, parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import stat_result
    from typing import Literal

    EntryKind = Literal["file", "folder", "link", "other"]

_KIND, _FILE, _FOLDER = 0o170000, 0o100000, 0o040000
SHELL = "/bin/sh"
_MAX_LINKS = 40
_PRIVATE_FILE, _PRIVATE_FOLDER = 0o600, 0o700


def own_environment(name: str) -> str:
    """For transports and commands. All else is handed an environment."""
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def user_id() -> int:
    return posix.getuid()


def status(path: str) -> stat_result | None:
    try:
        return posix.stat(path)
    except (OSError, ValueError):
        return None


def is_missing(path: str) -> bool:
    """False when we only lack the permission to look."""
    try:
        posix.lstat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_file(path: str) -> bool:
    found = status(path)
    return found is not None and found.st_mode & _KIND == _FILE


def is_folder(path: str) -> bool:
    found = status(path)
    return found is not None and found.st_mode & _KIND == _FOLDER


def is_link(path: str) -> bool:
    try:
        return bool(posix.readlink(path))
    except (OSError, ValueError):
        return False


def is_writable(path: str) -> bool:
    return posix.access(path, posix.W_OK)


def list_folder(path: str) -> list[str]:
    try:
        return sorted(posix.listdir(path))
    except OSError:
        return []


def kind_of(path: str) -> EntryKind | None:
    """What a path leads to, through any links. None when nothing is there."""
    found = status(path)
    if found is None:
        return None
    if found.st_mode & _KIND == _FOLDER:
        return "folder"
    return "file" if found.st_mode & _KIND == _FILE else "other"


def list_entries(path: str, most: int) -> dict[str, EntryKind] | None:
    """The names in a folder, with their kinds. None when it can't be read, or holds more than `most`."""
    entries: dict[str, EntryKind] = {}
    try:
        with posix.scandir(path) as found:
            for entry in found:
                if len(entries) >= most:
                    return None
                if entry.is_symlink():
                    entries[entry.name] = "link"
                elif entry.is_dir():
                    entries[entry.name] = "folder"
                else:
                    entries[entry.name] = "file" if entry.is_file() else "other"
    except (OSError, ValueError):
        return None
    return entries


def read_start(path: str, length: int) -> bytes | None:
    """The first bytes of a file. None unless it is a readable, regular file."""
    if not is_file(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read(length)
    except OSError:
        return None


def read_file(path: str, limit: int = 64 << 20) -> bytes | None:
    """None unless `path` is a readable, regular file within the limit. A named pipe would hang us."""
    found = status(path)
    if found is None or found.st_mode & _KIND != _FILE or found.st_size > limit:
        return None
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def real_path(path: str) -> str:
    """Follow every link in an absolute path, whether or not the path exists."""
    resolved, pending, links = "/", path.split("/")[::-1], 0
    while pending:
        candidate = absolute(pending.pop(), resolved)
        try:
            target = posix.readlink(candidate) if links < _MAX_LINKS else ""
        except (OSError, ValueError):
            target = ""
        if target:
            links += 1
            pending += target.split("/")[::-1]
            resolved = "/" if target.startswith("/") else resolved
        else:
            resolved = candidate
    return resolved


def find_program(name: str, search_path: str) -> str:
    places = (
        [name]
        if name.startswith("/")
        else [f"{folder}/{name}" for folder in search_path.split(":") if folder]
    )
    return next((place for place in places if is_file(place) and posix.access(place, posix.X_OK)), "")


def make_folder(path: str) -> None:
    if path != "/" and status(path) is None:
        make_folder(parent(path))
        try:
            posix.mkdir(path, _PRIVATE_FOLDER)
        except FileExistsError:
            pass


def make_private(path: str) -> None:
    found = status(path)
    if found and found.st_mode & 0o077 and found.st_uid == user_id() and not is_link(path):
        posix.chmod(path, found.st_mode & 0o700)


def is_private_folder(path: str) -> bool:
    """In a shared temp folder, someone else may have made `path` first, or made it a link."""
    found = posix.lstat(path)
    return found.st_mode & _KIND == _FOLDER and found.st_uid == user_id() and not found.st_mode & 0o077


def open_private(path: str, flags: int) -> int:
    flags |= posix.O_WRONLY | posix.O_CREAT | posix.O_NONBLOCK
    try:
        return posix.open(path, flags, _PRIVATE_FILE)
    except FileNotFoundError:
        make_folder(parent(path))
        return posix.open(path, flags, _PRIVATE_FILE)


def replace_file(path: str, data: bytes) -> None:
    """Write atomically. Writers of one path must take turns: they share the draft, so kills leave one."""
    draft = path + ".new"
    try:
        with open(open_private(draft, posix.O_TRUNC), "wb") as file:
            file.write(data)
        posix.rename(draft, path)
    except OSError:
        remove(draft)
        raise


def append_line(path: str, line: bytes) -> int:
    """Append in one write, which concurrent writers can't interleave. Returns the file's new size."""
    descriptor = open_private(path, posix.O_APPEND)
    try:
        if posix.write(descriptor, line) < len(line):
            raise OSError("the disk is full")
        return posix.fstat(descriptor).st_size
    finally:
        posix.close(descriptor)


def rename(path: str, new_path: str) -> None:
    posix.rename(path, new_path)


def remove(path: str) -> None:
    try:
        posix.unlink(path)
    except OSError:
        pass


def remove_tree(folder: str) -> None:
    """As much as can be removed. Links are not followed."""
    for path in (f"{folder}/{name}" for name in list_folder(folder)):
        (remove_tree if is_folder(path) and not is_link(path) else remove)(path)
    remove_empty_folder(folder)


def remove_empty_folder(folder: str) -> None:
    try:
        posix.rmdir(folder)
    except OSError:
        pass


def prune(folder: str, patterns: list[str], keep: int, max_age: float) -> None:
    """Of the files that fit a pattern, remove all but the newest `keep`, and any older than `max_age`."""
    paths = [f"{folder}/{name}" for name in list_folder(folder) if matches_any(patterns, name)]
    dated = sorted(((found.st_mtime, path) for path in paths if (found := status(path))), reverse=True)
    for rank, (written, path) in enumerate(dated):
        if rank >= keep or written < time.time() - max_age:  # files are dated by the system's clock
            remove(path)


class OpenFile:
    """A file to read in parts. It stays the same file when its name is given to another."""

    __slots__ = ("_descriptor",)

    def __init__(self, path: str) -> None:
        self._descriptor = -1
        self._descriptor = posix.open(path, posix.O_RDONLY | posix.O_NONBLOCK)

    def read(self, offset: int, length: int) -> bytes:
        return posix.pread(self._descriptor, length, offset)

    def size(self) -> int:
        return posix.fstat(self._descriptor).st_size

    def __del__(self, close: Callable[[int], None] = posix.close) -> None:
        if self._descriptor >= 0:
            close(self._descriptor)


def lock_file(descriptor: int, waits: bool) -> None:
    """The kernel drops this lock when the process closes the file, or dies. Raises OSError."""
    posix.lockf(descriptor, posix.F_LOCK if waits else posix.F_TLOCK, 0)


def try_locking_folder(descriptor: int) -> bool:
    """False while another holds the lock. The kernel drops it when every copy of the descriptor is closed."""
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def close(descriptor: int) -> None:
    posix.close(descriptor)


def call_after(seconds: float, action: Callable[[], None]) -> None:
    """Set the process's one alarm, which interrupts its main thread; 0 clears it.

    `signal` would import `enum`, so this uses the module below it.
    """
    alarms = sys.modules.get("_signal") or __import__("signal")
    if seconds:
        alarms.signal(alarms.SIGALRM, lambda *_: action())
    alarms.setitimer(alarms.ITIMER_REAL, seconds)


def exit_with(output: bytes) -> None:
    """Print and exit 0 at once: the interpreter's teardown costs more than most decisions."""
    try:
        while output:
            output = output[posix.write(1, output) :]
    finally:
        posix._exit(0)


def end_process_group(group: int) -> None:
    try:
        posix.killpg(group, 9)
    except OSError:
        pass
