"""Versioned JSON documents, read and changed under one lock per project.

A `.json` document is replaced whole. A `.jsonl` one changes on most calls, so each new state is appended
as a line, which costs a tenth as much; the last whole line counts, and a long file is started afresh.
"""

from __future__ import annotations

import time

from router.base import system
from router.base.codec import encode, read_object
from router.base.paths import parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from router.base.codec import Json

VERSION = 1
_LOCK_PATIENCE = 1.4
_MAX_BYTES = 4 << 20
_JOURNAL_BYTES = 32 << 10
MAX_SESSION_FILES = 400
_SESSION_SECONDS = 7 * 86400


class Store:
    """A dry store reads the same documents, takes no lock and never writes."""

    __slots__ = ("_documents", "_lock", "dry", "folder", "writable")

    def __init__(self, folder: str, dry: bool = False) -> None:
        self.folder = folder
        self.dry = dry
        self.writable = bool(folder) and not dry
        self._documents: dict[str, tuple[Json, str, int]] = {}
        self._lock: int | None = None

    def lock(self) -> bool:
        if self._lock is None and self.writable:
            try:
                self._lock = system.lock(f"{self.folder}/lock", _LOCK_PATIENCE)
            except OSError:
                self.writable = False
        return self.writable

    def document(self, name: str, shape: Json) -> Json:
        """The document to read or change in place. What is missing or corrupt in it comes from `shape`."""
        if name not in self._documents:
            self.lock()
            data = (self.folder and system.read_file(f"{self.folder}/{name}", _MAX_BYTES)) or b""
            text = _last_line(data) if name.endswith(".jsonl") else data
            stored = read_object(text)
            is_ours = stored.get("version") == VERSION
            document = conform(stored if is_ours else {}, {"version": VERSION, **shape})
            before = text.decode(errors="replace").strip() if is_ours else encode(document)
            self._documents[name] = (document, before, len(data) if is_ours and data.endswith(b"\n") else 0)
        return self._documents[name][0]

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
                system.unlock(self._lock)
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
                f"{self.folder}/sessions", MAX_SESSION_FILES * 3 // 4, time.time() - _SESSION_SECONDS
            )

    def abandon(self) -> None:
        """Let go of the lock, and of changes that may be half made."""
        self._documents = {}
        self.commit()


def _last_line(data: bytes) -> bytes:
    end = data.rfind(b"\n")  # whatever follows it was cut short by a kill
    return data[data.rfind(b"\n", 0, end) + 1 : end]


def conform(value: Any, shape: Any) -> Any:
    """Make `value` fit `shape`, keeping all of it that does.

    In a shape, a scalar is a default, `[item]` is a list, `{"*": item}` is a map, and any other object
    is a record. Keys that the shape doesn't know are kept.
    """
    if isinstance(shape, dict):
        value = value if isinstance(value, dict) else {}
        if "*" in shape:
            return {key: conform(item, shape["*"]) for key, item in value.items()}
        return value | {key: conform(value.get(key), item) for key, item in shape.items()}
    if isinstance(shape, list):
        items = value if isinstance(value, list) else []
        kept = [item for item in items if type(item) is type(shape[0])]
        return [conform(item, shape[0]) for item in kept] if isinstance(shape[0], dict) else kept
    return value if type(value) is type(shape) or (type(value) is int and type(shape) is float) else shape


def put_bounded(table: Json, key: str, value: object, limit: int) -> None:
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
