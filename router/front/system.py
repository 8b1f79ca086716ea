"""Files, locks and the process, by way of the built-in `posix` module.

Importing `os` would add a fifth to a hook's start, so the front uses these functions in its place.
"""

from __future__ import annotations

import posix
import sys
import time

from router.front.paths import absolute, matches_any, parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import stat_result

# The bits of a file's mode that give its kind, and their values for a regular file and for a folder.
_KIND = 0o170000
_FILE = 0o100000
_FOLDER = 0o040000
_MAX_LINKS = 40
_PRIVATE_FILE = 0o600
_PRIVATE_FOLDER = 0o700


def own_environment(name: str) -> str:
    """Return a variable of this process. Only transports call this, and they hand it on in the request."""
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def user_id() -> int:
    return posix.getuid()


def status(path: str) -> stat_result | None:
    """Return a path's status, or None if it can't be had."""
    try:
        return posix.stat(path)
    except (OSError, ValueError):
        return None


def is_missing(path: str) -> bool:
    """Return whether we are sure that nothing is there. We are not sure if we may not look."""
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
    return bool(_link_target(path))


def _link_target(path: str) -> str:
    try:
        return posix.readlink(path)
    except (OSError, ValueError):
        return ""


def list_folder(path: str) -> list[str]:
    """Return the names in a folder in order, or none if it can't be read."""
    try:
        return sorted(posix.listdir(path))
    except (OSError, ValueError):
        return []


def list_entries(path: str) -> list[tuple[str, bool]]:
    """Return the names in a folder in order, each with whether it is a folder and no link."""
    try:
        with posix.scandir(path) as found:
            return sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in found)
    except (OSError, ValueError):
        return []


def read_file(path: str, limit: int = 64 << 20) -> bytes | None:
    """Return the bytes of a readable, regular file within the limit, or else None. A pipe would hang us."""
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
    resolved = "/"
    pending = path.split("/")[::-1]
    links = 0
    while pending:
        candidate = absolute(pending.pop(), resolved)
        target = _link_target(candidate)
        if target and links < _MAX_LINKS:
            links += 1
            pending += target.split("/")[::-1]
            if target.startswith("/"):
                resolved = "/"
        else:
            resolved = candidate
    return resolved


def find_program(name: str, search_path: str) -> str:
    """Return the file that a shell would run for a name or an absolute path, or "" if there is none."""
    places = [f"{folder}/{name}" for folder in search_path.split(":") if folder]
    if name.startswith("/"):
        places = [name]
    for place in places:
        if is_file(place) and posix.access(place, posix.X_OK):
            return place
    return ""


def make_folder(path: str) -> None:
    """Make a folder and those above it, each open only to this user."""
    if path != "/" and status(path) is None:
        make_folder(parent(path))
        try:
            posix.mkdir(path, _PRIVATE_FOLDER)
        except FileExistsError:
            pass


def make_private(path: str) -> None:
    """Close a file or a folder of this user's to everyone else."""
    found = status(path)
    if found and found.st_mode & 0o077 and found.st_uid == user_id() and not is_link(path):
        posix.chmod(path, found.st_mode & 0o700)


def is_private_folder(path: str) -> bool:
    """In a shared temp folder, someone else may have made `path` first, or made it a link."""
    found = posix.lstat(path)
    return found.st_mode & _KIND == _FOLDER and found.st_uid == user_id() and not found.st_mode & 0o077


def open_private(path: str, flags: int) -> int:
    """Open a file for writing. If it or its folder is missing, make that for this user alone."""
    flags |= posix.O_WRONLY | posix.O_CREAT | posix.O_NONBLOCK
    try:
        return posix.open(path, flags, _PRIVATE_FILE)
    except FileNotFoundError:
        make_folder(parent(path))
        return posix.open(path, flags, _PRIVATE_FILE)


def replace_file(path: str, data: bytes) -> None:
    """Replace a file in one step. Writers of one path must take turns, since they share the draft's name.

    Sharing it means that killed hooks leave at most one draft behind.
    """
    draft = path + ".new"
    try:
        with open(open_private(draft, posix.O_TRUNC), "wb") as file:
            file.write(data)
        posix.rename(draft, path)
    except OSError:
        remove(draft)
        raise


def append_line(path: str, line: bytes) -> int:
    """Append in one write, which concurrent writers can't interleave. Return the file's new size."""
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


def prune(folder: str, patterns: list[str], keep: int, max_age: float) -> None:
    """Of the files that fit a pattern, remove all but the newest `keep`, and any older than `max_age`."""
    paths = [f"{folder}/{name}" for name in list_folder(folder) if matches_any(patterns, name)]
    dated = sorted(((found.st_mtime, path) for path in paths if (found := status(path))), reverse=True)
    for rank, (written, path) in enumerate(dated):
        if rank >= keep or written < time.time() - max_age:  # The system's clock dates files.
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

    def close(self, close_descriptor: Callable[[int], None] = posix.close) -> None:
        """The default keeps `posix.close` at hand even while Python shuts down."""
        if self._descriptor >= 0:
            close_descriptor(self._descriptor)
            self._descriptor = -1

    __del__ = close


def lock_file(descriptor: int, waits: bool) -> None:
    """Lock an open file.

    The kernel drops the lock when the process closes the file, or dies. Raises OSError.
    """
    if waits:
        posix.lockf(descriptor, posix.F_LOCK, 0)
    else:
        posix.lockf(descriptor, posix.F_TLOCK, 0)


def close(descriptor: int) -> None:
    posix.close(descriptor)


def call_after(seconds: float, action: Callable[[], None]) -> None:
    """Set the process's one alarm, which interrupts its main thread. Passing 0 seconds clears it.

    `signal` would import `enum`, so this uses the module below it.
    """
    alarms = sys.modules.get("_signal") or __import__("signal")
    if seconds:
        alarms.signal(alarms.SIGALRM, lambda *_: action())
    alarms.setitimer(alarms.ITIMER_REAL, seconds)


def exit_with(output: bytes) -> None:
    """Print, and exit with 0 at once. The interpreter's teardown costs more than most decisions."""
    try:
        while output:
            output = output[posix.write(1, output) :]
    finally:
        posix._exit(0)
