"""Versioned JSON documents, read and changed under one lock per project.

A `.json` document is replaced whole. A `.jsonl` one changes on most calls, so each new state is appended
as a line, which costs a tenth as much; the last whole line counts, and a long file is started afresh.
"""

from __future__ import annotations

from router.base import system
from router.base.codec import encode, read_object
from router.base.paths import parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from router.base.codec import Json
    from router.model.log import LogRecord
    from router.model.request import Clock
    from router.state.lock import Lock

    Shape = TypeVar("Shape")
    Item = TypeVar("Item")

_LOCK_PATIENCE = 1.4
_SHARE_FOR_WAITING = 0.8  # of the time that is left; the rest is for answering
_SCALARS = frozenset((str, int, float, bool))
_MAX_BYTES = 4 << 20
_JOURNAL_BYTES = 32 << 10
MAX_SESSION_FILES = 400
SESSION_FILES = ["*.jsonl", "*.jsonl.new"]
_SESSION_SECONDS = 7 * 86400


class Store:
    """A dry store reads the same documents, takes no lock and never writes."""

    __slots__ = ("_clock", "_documents", "_lock", "dry", "folder", "records", "writable")

    def __init__(self, folder: str, dry: bool = False, clock: Clock | None = None) -> None:
        self.folder = folder
        self.dry = dry
        self.writable = bool(folder) and not dry
        self.records: list[LogRecord] = []  # for the log, whatever becomes of the documents
        self._clock = clock
        self._documents: dict[str, tuple[Any, str, int]] = {}
        self._lock: Lock | None = None

    def lock(self) -> bool:
        if self._lock is None and self.writable:
            from router.state.lock import Lock

            spare = self._clock.time_left() * _SHARE_FOR_WAITING if self._clock else _LOCK_PATIENCE
            try:
                self._lock = Lock(f"{self.folder}/lock", min(_LOCK_PATIENCE, spare))
            except OSError:
                self.writable = False
        return self.writable

    def document(
        self, name: str, shape: Shape, version: int = 1, upgrade: Callable[[Json], Json] | None = None
    ) -> Shape:
        """The document to read or change in place. What is missing or corrupt in it comes from `shape`.

        `upgrade` turns a document of the version before into one of this version.
        """
        if name not in self._documents:
            self.lock()
            data = (self.folder and system.read_file(f"{self.folder}/{name}", _MAX_BYTES)) or b""
            text = _last_line(data) if name.endswith(".jsonl") else data
            stored = read_object(text)
            if upgrade and stored.get("version") == version - 1:
                stored = upgrade(stored) | {"version": version}
            is_ours = stored.get("version") == version
            fitted: Any = conform(stored if is_ours else {}, shape)
            fitted = {"version": version, **fitted}
            before = text.decode(errors="replace").strip() if is_ours else encode(fitted)
            self._documents[name] = (fitted, before, len(data) if is_ours and data.endswith(b"\n") else 0)
        document: Shape = self._documents[name][0]
        return document

    def commit(self) -> bool:
        """Write what has changed and let go of the lock. False when something could not be kept."""
        documents, self._documents = self._documents, {}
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
        """`size` is the file's, or 0 when it is missing or damaged."""
        path = f"{self.folder}/{name}"
        if name.endswith(".jsonl") and 0 < size < _JOURNAL_BYTES:
            system.append_line(path, line)
            return
        system.replace_file(path, line)
        if not size and "/" in name and len(system.list_folder(parent(path))) > MAX_SESSION_FILES:
            self.prune_sessions()

    def prune_sessions(self) -> None:
        """Down to well below the limit, so that few calls pay for it."""
        if self.lock():
            system.prune(
                f"{self.folder}/sessions", SESSION_FILES, MAX_SESSION_FILES * 3 // 4, _SESSION_SECONDS
            )

    def make_private(self) -> None:
        """Release 0.1 left the folder, and a backup of local settings in it, open to other users."""
        # The folder above is left as it is: under TOOL_ROUTER_HOME, it may be one of the user's.
        if self.folder:
            system.make_private(self.folder)
            system.make_private(f"{self.folder}/settings.local.json.bak")

    def abandon(self) -> None:
        """Let go of the lock, and of changes that may be half made."""
        self._documents = {}
        self.commit()


def _last_line(data: bytes) -> bytes:
    end = data.rfind(b"\n")  # whatever follows it was cut short by a kill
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
        value = value if isinstance(value, dict) else {}
        if "*" in shape:
            return {key: _fitted(item, shape["*"]) for key, item in value.items()}
        fitted = value.copy()
        for key, item in shape.items():
            if type(item) not in _SCALARS or type(value.get(key)) is not type(item):  # most need no call
                fitted[key] = _fitted(value.get(key), item)
        return fitted
    if isinstance(shape, list):
        items = value if isinstance(value, list) else []
        kept = [item for item in items if type(item) is type(shape[0])]
        return [_fitted(item, shape[0]) for item in kept] if isinstance(shape[0], dict) else kept
    return value if type(value) is type(shape) or (type(value) is int and type(shape) is float) else shape


def put_bounded(table: dict[str, Item], key: str, value: Item, limit: int) -> None:
    """Make `key` the newest entry, and drop the oldest beyond `limit`."""
    table.pop(key, None)
    table[key] = value
    while len(table) > limit:
        del table[next(iter(table))]


def add_bounded(items: list[str], item: str, limit: int) -> bool:
    """Add `item`, dropping the oldest beyond `limit`. False when it was there already."""
    if item in items:
        return False
    items[:] = [*items, item][-limit:]
    return True
