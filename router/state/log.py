"""The bounded JSON Lines log. Callers pass names and verdicts, never file contents or commands."""

from __future__ import annotations

from router.base import system
from router.base.codec import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.log import LogRecord
    from router.state.store import Store

VERSION = 1
MAX_BYTES = 4 << 20
_MAX_TEXT = 300


def log_files(folder: str) -> list[str]:
    """Oldest first."""
    return [f"{folder}/log.1.jsonl", f"{folder}/log.jsonl"]


def append(store: Store, records: list[LogRecord]) -> None:
    """A log that can't be written is no reason to fail a call."""
    if store.dry or not store.folder or not records:
        return
    older, current = log_files(store.folder)
    lines = "".join(encode({"v": VERSION, **_trimmed(record)}) + "\n" for record in records)
    try:
        if system.append_line(current, lines.encode()) > MAX_BYTES and store.lock():
            # Another hook may have rotated it while we waited for the lock.
            if (found := system.status(current)) and found.st_size > MAX_BYTES:
                system.rename(current, older)
            store.commit()
    except OSError:
        pass


def _trimmed(record: LogRecord) -> dict[str, object]:
    return {
        key: value[:_MAX_TEXT] if isinstance(value, str) else value
        for key, value in record.items()
        if value not in ("", None, [])
    }
