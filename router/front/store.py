"""A project's state folder: versioned JSON documents that change under one lock, and the log.

A `.json` document is replaced whole. A `.jsonl` document changes on most calls, so each new state is appended
as a line, which costs a tenth as much. Its last whole line counts, and a long file is started afresh.
"""

from __future__ import annotations

import _thread
import time

from router.front import system
from router.front.codec import as_list, as_object, encode, read_object
from router.front.paths import parent
from router.front.request import below

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from router.front.codec import Json
    from router.front.request import Clock
    from router.model.memory import LogRecord

    Shape = TypeVar("Shape")
    Item = TypeVar("Item")


_LOCK_PATIENCE = 1.4  # In seconds.
_SHARE_FOR_WAITING = 0.8  # Of the time that a hook has left. It needs the rest to answer.
_SCALARS = frozenset((str, int, float, bool))
_MAX_DOCUMENT_BYTES = 4 << 20
_JOURNAL_BYTES = 32 << 10
MAX_SESSION_FILES = 400
SESSION_FILES = ["*.jsonl", "*.jsonl.new"]
_SESSION_SECONDS = 7 * 86400
LOG_VERSION = 1
MAX_LOG_BYTES = 4 << 20
_MAX_LOGGED_TEXT = 300


class Store:
    """The documents that one request has opened. A dry store reads them too, but never locks or writes."""

    __slots__ = ("_clock", "_documents", "_lock", "dry", "folder", "records", "writable")

    def __init__(self, folder: str, dry: bool = False, clock: Clock | None = None) -> None:
        self.folder = folder
        self.dry = dry
        self.writable = bool(folder) and not dry
        self.records: list[LogRecord] = []  # These are logged even if the documents are abandoned.
        self._clock = clock
        # For each open document: its value, its text as it was read, and the size of its file.
        self._documents: dict[str, tuple[Any, str, int]] = {}
        self._lock: Lock | None = None

    def lock(self) -> bool:
        """Take the project's lock, and return whether we may write."""
        if self._lock is None and self.writable:
            patience = _LOCK_PATIENCE
            if self._clock:
                patience = min(patience, self._clock.time_left() * _SHARE_FOR_WAITING)
            try:
                self._lock = Lock(f"{self.folder}/lock", patience)
            except OSError:
                self.writable = False
        return self.writable

    def document(
        self, name: str, shape: Shape, version: int = 1, upgrade: Callable[[Json], Json] | None = None
    ) -> Shape:
        """Return a document to read or change in place. What is missing or damaged in it comes from `shape`.

        `upgrade` turns a document of the version before into one of this version.
        """
        if name not in self._documents:
            self.lock()
            self._documents[name] = self._read(name, shape, version, upgrade)
        document: Shape = self._documents[name][0]
        return document

    def _read(
        self, name: str, shape: object, version: int, upgrade: Callable[[Json], Json] | None
    ) -> tuple[Any, str, int]:
        data = system.read_file(below(self.folder, name), _MAX_DOCUMENT_BYTES) or b""
        text = _last_line(data) if name.endswith(".jsonl") else data
        stored = read_object(text)
        if upgrade and stored.get("version") == version - 1:
            stored = upgrade(stored) | {"version": version}
        if stored.get("version") != version:
            blank = {"version": version, **_fitted({}, shape)}
            return blank, encode(blank), 0
        # We must not append to a file whose last line was cut short.
        size = len(data) if data.endswith(b"\n") else 0
        return {"version": version, **_fitted(stored, shape)}, text.decode(errors="replace").strip(), size

    def commit(self) -> bool:
        """Write what has changed, and let go of the lock. Return False if something could not be stored."""
        documents = self._documents
        self._documents = {}
        try:
            for name, (document, before, size) in documents.items():
                if self.writable and (text := encode(document)) != before:
                    self._write(name, f"{text}\n".encode(), size)
        except OSError:
            self.writable = False
        finally:
            if self._lock is not None:
                self._lock.release()
                self._lock = None
        return self.writable or self.dry

    def _write(self, name: str, line: bytes, size: int) -> None:
        """`size` is the file's size as it was read, or 0 if it was missing or damaged."""
        path = f"{self.folder}/{name}"
        if name.endswith(".jsonl") and 0 < size < _JOURNAL_BYTES:
            system.append_line(path, line)
            return
        system.replace_file(path, line)
        if not size and "/" in name and len(system.list_folder(parent(path))) > MAX_SESSION_FILES:
            self.prune_sessions()

    def prune_sessions(self) -> None:
        """Remove old sessions' files until they are well below the limit, so that few calls pay for this."""
        if self.lock():
            system.prune(
                f"{self.folder}/sessions", SESSION_FILES, MAX_SESSION_FILES * 3 // 4, _SESSION_SECONDS
            )

    def make_private(self) -> None:
        """Close the folder, and any old backup of local settings in it, to the machine's other users."""
        # The folder above is left as it is: under TOOL_ROUTER_HOME, it may be one of the user's.
        if self.folder:
            system.make_private(self.folder)
            system.make_private(f"{self.folder}/settings.local.json.bak")

    def abandon(self) -> None:
        """Let go of the lock, and of changes that may be half made."""
        self._documents = {}
        self.commit()


def _last_line(data: bytes) -> bytes:
    end = data.rfind(b"\n")  # Anything after the last line end was cut short by a kill.
    return data[data.rfind(b"\n", 0, end) + 1 : end]


def conform(value: object, shape: Shape) -> Shape:
    """Make `value` fit `shape`, keeping all of it that does.

    In a shape, a scalar is a default, `[item]` is a list, `{"*": item}` is a map, and any other object
    is a record. Keys that the shape doesn't know are kept.
    """
    fitted: Shape = _fitted(value, shape)
    return fitted


def _fitted(value: Any, shape: Any) -> Any:
    if isinstance(shape, dict):
        value = as_object(value)
        if "*" in shape:
            return {key: _fitted(item, shape["*"]) for key, item in value.items()}
        fitted = value.copy()
        for key, item in shape.items():
            if type(item) not in _SCALARS or type(value.get(key)) is not type(
                item
            ):  # Most values fit already.
                fitted[key] = _fitted(value.get(key), item)
        return fitted
    if isinstance(shape, list):
        kept = [item for item in as_list(value) if type(item) is type(shape[0])]
        if isinstance(shape[0], dict):
            return [_fitted(item, shape[0]) for item in kept]
        return kept
    if type(value) is type(shape) or (type(value) is int and type(shape) is float):
        return value
    return shape


def put_bounded(table: dict[str, Item], key: str, value: Item, limit: int) -> None:
    """Make `key` the newest entry, and drop the oldest beyond `limit`."""
    table.pop(key, None)
    table[key] = value
    while len(table) > limit:
        del table[next(iter(table))]


def add_bounded(items: list[str], item: str, limit: int) -> bool:
    """Add `item`, dropping the oldest beyond `limit`. Return False if it was there already."""
    if item in items:
        return False
    items[:] = [*items, item][-limit:]
    return True


# The kernel's lock belongs to a whole process, so its threads first take turns here.
_turns: dict[str, _thread.LockType] = {}


class Lock:
    """A file lock that other processes, and other threads of this one, wait for alike.

    Making one takes it. That raises OSError if it fails, or if it takes more than `patience` seconds.
    """

    __slots__ = ("_descriptor", "_turn")

    def __init__(self, path: str, patience: float) -> None:
        give_up_at = time.monotonic() + patience
        self._descriptor = -1
        self._turn = _turns.setdefault(path, _thread.allocate_lock())
        if not self._turn.acquire(timeout=max(patience, 0)):
            raise TimeoutError(f"{path} is still locked")
        try:
            self._descriptor = system.open_private(path, 0)
            is_taken = self._take_at_once()
        except BaseException:
            self.release()
            raise
        if not is_taken:
            self._wait(give_up_at - time.monotonic())

    def _take_at_once(self) -> bool:
        try:
            system.lock_file(self._descriptor, waits=False)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def _wait(self, patience: float) -> None:
        """Wait in the kernel's queue. If many hooks polled, some would never get their turn.

        That wait can't be cut short, so a second thread does it. Whichever thread finishes first takes
        `ended`.
        If this thread gave up first, the other lets go of the lock as soon as it gets it.
        """
        ended = _thread.allocate_lock()
        news = _thread.allocate_lock()  # The other thread releases this to wake us.
        errors: list[OSError] = []

        def queue() -> None:
            try:
                system.lock_file(self._descriptor, waits=True)
            except OSError as error:
                errors.append(error)
            if ended.acquire(blocking=False):
                news.release()
            else:
                self.release()

        news.acquire()
        try:
            _thread.start_new_thread(queue, ())
        except RuntimeError:
            errors.append(OSError("no thread can be started"))
        else:
            try:
                news.acquire(timeout=max(patience, 0))
            finally:
                has_given_up = ended.acquire(blocking=False)
            if has_given_up:
                raise TimeoutError("it is still locked")
        if errors:
            self.release()
            raise errors[0]

    def release(self) -> None:
        if self._descriptor >= 0:
            system.close(self._descriptor)
        self._turn.release()


def log_files(folder: str) -> list[str]:
    """Return the log's two files, the older one first."""
    return [f"{folder}/log.1.jsonl", f"{folder}/log.jsonl"]


def append_to_log(store: Store, records: list[LogRecord]) -> None:
    """Records hold names and verdicts, never commands or file contents. A failure to write is ignored."""
    if store.dry or not store.folder or not records:
        return
    older, current = log_files(store.folder)
    lines = "".join(encode({"v": LOG_VERSION, **_trimmed(record)}) + "\n" for record in records)
    try:
        if system.append_line(current, lines.encode()) > MAX_LOG_BYTES and store.lock():
            # Another hook may have rotated it while we waited for the lock.
            if (found := system.status(current)) and found.st_size > MAX_LOG_BYTES:
                system.rename(current, older)
            store.commit()
    except OSError:
        pass


def _trimmed(record: LogRecord) -> dict[str, object]:
    return {
        key: value[:_MAX_LOGGED_TEXT] if isinstance(value, str) else value
        for key, value in record.items()
        if value not in ("", None, [])
    }
