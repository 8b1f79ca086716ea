"""Read the log back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

import orjson

from router.base import system
from router.base.codec import Json
from router.model.log import LogRecord
from router.state import log
from router.state.store import conform

_TEXTS = (
    "event",
    "session",
    "id",
    "tool",
    "route",
    "action",
    "would",
    "named",
    "program",
    "subject",
    "reason",
    "failure",
    "server",
    "state",
    "hook",
)
_FIELDS: Json = {
    "t": 0.0,
    "ms": 0.0,
    "tier": 0,
    "before": 0,
    "after": 0,
    "classes": [""],
    **dict.fromkeys(_TEXTS, ""),
}


def read_log(folder: str) -> Iterator[LogRecord]:
    """Oldest first. A call that two installs both logged comes once; a damaged line not at all."""
    seen = set()
    for path in log.log_files(folder) if folder else ():
        for line in (system.read_file(path) or b"").splitlines():
            record = _parse(line)
            if record is None:
                continue
            if record.get("id"):
                key = (record.get("session"), record["id"], record["event"], record.get("tool"))
                if key in seen:
                    continue
                seen.add(key)
            yield record


def _parse(line: bytes) -> LogRecord | None:
    # A write that was cut short leaves the next record on the same line.
    start = line.rfind(b'{"v":')
    try:
        record = orjson.loads(line[max(start, 0) :])
    except orjson.JSONDecodeError:
        return None
    if not isinstance(record, dict) or record.get("v") != log.VERSION:
        return None
    record.setdefault("event", "")
    checked = {
        key: conform(value, _FIELDS[key]) if key in _FIELDS else value for key, value in record.items()
    }
    return cast(LogRecord, checked)
