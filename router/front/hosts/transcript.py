"""Read a host's transcript, a file of JSON lines, without parsing all of it.

The hosts and their views use this. Each gives marks, which are bytes that the records it wants contain,
and only the lines with a mark are parsed.
"""

from __future__ import annotations

from router.front import system
from router.front.codec import digest, read_object
from router.front.memory import empty_listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from io import FileIO

    from router.front.codec import Json
    from router.front.request import Clock
    from router.model.memory import Cursor, Listing

    # Applies one record to a tool list, and returns whether the record was about the tools.
    Fold = Callable[[Listing, Json], bool]

_RECENT_BYTES = 512 << 10
_CHUNK = 1 << 20
_FINGERPRINT_BYTES = 64
_BUDGET_SECONDS = 0.8
# Reading this much again is cheaper than saving the cursor.
_LAG_BYTES = 64 << 10


def read_listing(
    path: str, cursor: Cursor, clock: Clock, marks: Iterable[bytes], fold: Fold
) -> tuple[Listing, Cursor]:
    """Apply the records after `cursor` to a copy of it. Return the tool list and that copy.

    The list is empty unless the transcript was read to its end, since a part of it could mislead.
    """
    moved = cursor.copy()
    moved["listing"] = cursor["listing"].copy()
    try:
        if system.is_file(path):
            with open(path, "rb", buffering=0) as file:
                if _catch_up(file, moved, clock, marks, fold):
                    return moved["listing"], moved
    except OSError:
        pass
    return empty_listing(), moved


def _catch_up(file: FileIO, cursor: Cursor, clock: Clock, marks: Iterable[bytes], fold: Fold) -> bool:
    """Move the cursor on for as long as time allows, and return whether it has reached the end."""
    if cursor["offset"] and (cursor["offset"] < 0 or cursor["mark"] != _fingerprint(file, cursor["offset"])):
        # The file was replaced or cut short, so it is read again from its start.
        cursor.update({"offset": 0, "mark": "", "listing": empty_listing()})
    offset = cursor["offset"]
    stop_at = clock.elapsed() + _BUDGET_SECONDS
    has_changed = is_at_end = False
    unread: list[bytes] = []  # A line without its end may still be being written, so it waits here.
    file.seek(offset)
    while not is_at_end and clock.elapsed() < stop_at:
        chunk = file.read(_CHUNK)
        is_at_end = not chunk
        end = chunk.rfind(b"\n") + 1
        if end:
            lines = b"".join([*unread, chunk[:end]])
            unread = []
            offset += len(lines)
            for line in lines_with(marks, lines):
                has_changed |= fold(cursor["listing"], read_object(line))
        unread.append(chunk[end:])
    if has_changed or offset - cursor["offset"] > _LAG_BYTES:
        cursor.update({"offset": offset, "mark": _fingerprint(file, offset)})
    return is_at_end


def _fingerprint(file: FileIO, offset: int) -> str:
    """Return a digest of the bytes just before `offset`, by which the same file is recognised later."""
    file.seek(max(offset - _FINGERPRINT_BYTES, 0))
    return digest(file.read(min(offset, _FINGERPRINT_BYTES)).decode("latin-1"))


def lines_with(marks: Iterable[bytes], lines: bytes) -> list[bytes]:
    """Return the lines that hold any of the marks, in order. `lines` must finish with a line end."""
    spans = set()
    for mark in marks:
        position = lines.find(mark)
        while position >= 0:
            start = lines.rfind(b"\n", 0, position) + 1
            end = lines.index(b"\n", position)
            spans.add((start, end))
            position = lines.find(mark, end)
    return [lines[start:end] for start, end in sorted(spans)]


def records_with(marks: Iterable[bytes], lines: bytes) -> list[Json]:
    """Return the parsed records that hold any of the marks, in order."""
    return [read_object(line) for line in lines_with(marks, lines)]


def recent_bytes(path: str, most: int = _RECENT_BYTES) -> bytes:
    """Return the last bytes of a file with a line end added, or nothing if the file can't be read."""
    if not system.is_file(path):
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            size = file.seek(0, 2)
            file.seek(max(size - most, 0))
            return file.read() + b"\n"
    except OSError:
        return b""


def last_record(path: str, mark: bytes, kind: str) -> Json:
    """Return the newest record of this type that holds `mark`, or an empty one if the last 32 MB has none."""
    for most in (64 << 10, _CHUNK, 32 * _CHUNK):
        data = recent_bytes(path, most)
        for line in reversed(lines_with([mark], data)):
            record = read_object(line)
            if record.get("type") == kind:
                return record
        if len(data) <= most:
            break
    return {}


def modified_at(path: str) -> float:
    """Return when a file was last written, or 0 if it is gone. The hosts sort their files by this."""
    status = system.status(path)
    if not status:
        return 0
    return status.st_mtime
