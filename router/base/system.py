"""All that is POSIX-only, on the built-in `posix` module: importing `os` would cost a fifth of a start."""

from __future__ import annotations

import posix
import sys
import time

from router.base.paths import absolute, parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import stat_result

_KIND, _FILE, _FOLDER = 0o170000, 0o100000, 0o040000
SHELL = "/bin/sh"
_MAX_LINKS = 40
_PRIVATE_FILE, _PRIVATE_FOLDER = 0o600, 0o700

_alarm_action: Callable[[], None] | None = None


def environment(name: str) -> str:
    return posix.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def user_id() -> int:
    return posix.getuid()


def home_folder() -> str:
    """Empty when HOME is unset: the account's own home may not be the one that the user means."""
    return environment("HOME").rstrip("/")


def status(path: str) -> stat_result | None:
    try:
        return posix.stat(path)
    except (OSError, ValueError):
        return None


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


def has_program(name: str) -> bool:
    places = [f"{folder}/{name}" for folder in environment("PATH").split(":") if folder]
    return any(is_file(place) and posix.access(place, posix.X_OK) for place in places)


def make_folder(path: str) -> None:
    if path != "/" and status(path) is None:
        make_folder(parent(path))
        try:
            posix.mkdir(path, _PRIVATE_FOLDER)
        except FileExistsError:
            pass


def make_private(path: str) -> None:
    found = status(path)
    if found and found.st_mode & 0o077 and found.st_uid == user_id():
        posix.chmod(path, found.st_mode & 0o700)


def is_private_folder(path: str) -> bool:
    """In a shared temp folder, someone else may have made `path` first, or made it a link."""
    found = posix.lstat(path)
    return found.st_mode & _KIND == _FOLDER and found.st_uid == user_id() and not found.st_mode & 0o077


def _open_private(path: str, flags: int) -> int:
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
        with open(_open_private(draft, posix.O_TRUNC), "wb") as file:
            file.write(data)
        posix.rename(draft, path)
    except OSError:
        remove(draft)
        raise


def append_line(path: str, line: bytes) -> int:
    """Append in one write, which concurrent writers can't interleave. Returns the file's new size."""
    descriptor = _open_private(path, posix.O_APPEND)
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


def prune(folder: str, keep: int, older_than: float) -> None:
    """Remove all but the newest `keep` files, and those last written before `older_than`."""
    paths = [f"{folder}/{name}" for name in list_folder(folder)]
    dated = sorted(((found.st_mtime, path) for path in paths if (found := status(path))), reverse=True)
    for rank, (written, path) in enumerate(dated):
        if rank >= keep or written < older_than:
            remove(path)


def lock(path: str, patience: float) -> int:
    """Take a lock that the kernel drops if we die. Returns what `unlock` needs.

    It waits in the kernel's queue, since with polling some of many hooks never get their turn.
    """

    def give_up() -> None:
        raise TimeoutError(f"{path} is still locked")

    descriptor, started = _open_private(path, 0), time.monotonic()
    earlier_seconds, earlier_action = call_after(patience, give_up)
    try:
        if 0 < earlier_seconds < patience:
            call_after(earlier_seconds * 0.8, give_up)  # leave the caller time to answer
        posix.lockf(descriptor, posix.F_LOCK, 0)
    except OSError:
        posix.close(descriptor)
        raise
    finally:
        call_after(
            earlier_seconds and max(earlier_seconds - (time.monotonic() - started), 0.001), earlier_action
        )
    return descriptor


def unlock(descriptor: int) -> None:
    posix.close(descriptor)


def call_after(seconds: float, action: Callable[[], None] | None) -> tuple[float, Callable[[], None] | None]:
    """Set the one alarm, which interrupts whatever runs then; 0 clears it. Returns the one that it replaces.

    `signal` would import `enum`, so this uses the module below it.
    """
    global _alarm_action
    alarms = sys.modules.get("_signal") or __import__("signal")
    earlier = alarms.setitimer(alarms.ITIMER_REAL, 0)[0], _alarm_action
    _alarm_action = action
    if seconds and action:
        alarms.signal(alarms.SIGALRM, lambda *_: action())
        alarms.setitimer(alarms.ITIMER_REAL, seconds)
    return earlier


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
