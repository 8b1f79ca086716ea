"""Read a transcript of JSON lines without parsing all of it."""

from __future__ import annotations

from router.base import system
from router.base.codec import digest, read_object
from router.state.health import empty_listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from io import FileIO

    from router.base.codec import Json
    from router.model.health import Cursor, Listing
    from router.model.request import Clock

    Fold = Callable[[Listing, Json], bool]

_RECENT_BYTES = 512 << 10
_CHUNK = 1 << 20
_MARK_BYTES = 64
_BUDGET_SECONDS = 0.8
# Reading this much again is cheaper than saving the cursor.
_LAG_BYTES = 64 << 10


def read_listing(
    path: str, cursor: Cursor, clock: Clock, marks: Iterable[bytes], fold: Fold
) -> tuple[Listing, Cursor]:
    """Fold what is new since `cursor` into a copy of it. The list is empty unless it is the whole truth."""
    moved: Cursor = {"offset": cursor["offset"], "mark": cursor["mark"], "listing": cursor["listing"].copy()}
    try:
        if system.is_file(path):
            with open(path, "rb", buffering=0) as file:
                if _catch_up(file, moved, clock, marks, fold):
                    return moved["listing"], moved
    except OSError:
        pass
    return empty_listing(), moved


def _catch_up(file: FileIO, cursor: Cursor, clock: Clock, marks: Iterable[bytes], fold: Fold) -> bool:
    if cursor["offset"] and (cursor["offset"] < 0 or cursor["mark"] != _mark(file, cursor["offset"])):
        cursor.update({"offset": 0, "mark": "", "listing": empty_listing()})  # the file was replaced or cut
    offset, changed, finished = cursor["offset"], False, False
    stop_at, parts = clock.elapsed() + _BUDGET_SECONDS, []
    file.seek(offset)
    while not finished and clock.elapsed() < stop_at:
        chunk = file.read(_CHUNK)
        finished = not chunk
        parts.append(chunk)
        if end := chunk.rfind(b"\n") + 1:  # a line without its end is still being written
            lines, parts = b"".join([*parts[:-1], chunk[:end]]), [chunk[end:]]
            offset += len(lines)
            for line in lines_with(marks, lines):
                changed |= fold(cursor["listing"], read_object(line))
    if changed or offset - cursor["offset"] > _LAG_BYTES:
        cursor.update({"offset": offset, "mark": _mark(file, offset)})
    return finished


def _mark(file: FileIO, offset: int) -> str:
    file.seek(max(offset - _MARK_BYTES, 0))
    return digest(file.read(min(offset, _MARK_BYTES)).decode("latin-1"))


def lines_with(marks: Iterable[bytes], lines: bytes) -> list[bytes]:
    spans = set()
    for mark in marks:
        end = 0
        while (at := lines.find(mark, end)) >= 0:
            end = lines.index(b"\n", at)
            spans.add((lines.rfind(b"\n", 0, at) + 1, end))
    return [lines[start:end] for start, end in sorted(spans)]


def recent_bytes(path: str, most: int = _RECENT_BYTES) -> bytes:
    try:
        with open(path if system.is_file(path) else "", "rb", buffering=0) as file:
            file.seek(max(file.seek(0, 2) - most, 0))
            return file.read() + b"\n"
    except OSError:
        return b""


def last_record(path: str, mark: bytes, fits: Callable[[Json], bool]) -> Json:
    """The newest that has `mark` and fits, within the last 32 MB; otherwise an empty one."""
    for most in (64 << 10, _CHUNK, 32 * _CHUNK):
        data = recent_bytes(path, most)
        for line in reversed(lines_with([mark], data)):
            if fits(record := read_object(line)):
                return record
        if len(data) <= most:
            break
    return {}
