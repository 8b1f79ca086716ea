"""The compiled config as one file, from which a call reads only the parts that it needs.

The file is an 8-byte lead (the header's length and checksum), the header, then the body: a marshalled part
for each section. A section that grows with the catalogue is an index of further parts, one for each key.
"""

from __future__ import annotations

import marshal

from router import __version__
from router.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypedDict

    Span = tuple[int, int, int]  # a part's offset in the body, its length and its checksum

    class Header(TypedDict):
        format: int
        release: str
        stamp: list[object]  # of the files that it was compiled from
        overran: int  # how often in a row compiling them has run past a hook's deadline
        body: Span
        sections: dict[str, Span]  # empty when no config has been good yet


FORMAT = 2
_LEAD = 8
_KEYED_SECTIONS = ("routes", "servers", "tools_by_server", "groups", "systems", "programs", "trusted_roles")


class Damaged(Exception):
    pass


class PackedFile:
    """Raises OSError or Damaged."""

    __slots__ = ("_file", "_start", "header")

    def __init__(self, path: str) -> None:
        self._file, self._start = system.OpenFile(path), 0
        lead, size = self._file.read(0, _LEAD), self._file.size()
        length, checksum = int.from_bytes(lead[:4], "little"), int.from_bytes(lead[4:], "little")
        if not 0 < length < size:
            raise Damaged
        self.header: Header = marshal.loads(self.read((_LEAD, length, checksum)))
        self._start = _LEAD + length
        if self.header["format"] != FORMAT or self._start + self.header["body"][1] != size:
            raise Damaged

    def read(self, span: Span) -> bytes:
        data = self._file.read(self._start + span[0], span[1])
        if len(data) != span[1] or _checksum(data) != span[2]:
            raise Damaged
        return data

    def section(self, name: str, afresh: Callable[[str], Any]) -> object:
        """`afresh` gives a section without this file, for when a part turns out to be damaged."""
        try:
            value = marshal.loads(self.read(self.header["sections"][name]))
        except (Damaged, OSError):
            return afresh(name)
        return _Keyed(self, value, lambda: afresh(name)) if name in _KEYED_SECTIONS else value


class _Keyed:
    """A read-only mapping that unpacks each value when it is first asked for."""

    __slots__ = ("_afresh", "_file", "_spans", "_values")

    def __init__(self, file: PackedFile, spans: dict[str, Span], afresh: Callable[[], Any]) -> None:
        self._file = file
        self._spans = spans
        self._afresh = afresh
        self._values: dict[str, object] = {}

    def __getitem__(self, key: str) -> object:
        if key not in self._values:
            try:
                self._values[key] = marshal.loads(self._file.read(self._spans[key]))
            except (Damaged, OSError):
                self._values[key] = self._afresh()[key]
        return self._values[key]

    def __contains__(self, key: str) -> bool:
        return key in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def get(self, key: str, default: object = None) -> object:
        return self[key] if key in self._spans else default

    def keys(self) -> list[str]:
        return list(self._spans)

    def values(self) -> list[object]:
        return [self[key] for key in self._spans]

    def items(self) -> list[tuple[str, object]]:
        return [(key, self[key]) for key in self._spans]


def open_packed(path: str) -> PackedFile | None:
    """None for a file that is missing, damaged or another release's."""
    try:
        packed = PackedFile(path)
    except (OSError, ValueError, Damaged):
        return None
    return packed if packed.header["release"] == __version__ else None


def pack_sections(sections: dict[str, Any]) -> tuple[dict[str, Span], bytes]:
    """Where each section lies, and the body."""
    body = bytearray()

    def add(value: Any) -> Span:
        part = marshal.dumps(value)
        body.extend(part)
        return len(body) - len(part), len(part), _checksum(part)

    spans = {
        name: add({key: add(item) for key, item in value.items()} if name in _KEYED_SECTIONS else value)
        for name, value in sections.items()
    }
    return spans, bytes(body)


def pack_file(
    release: str, stamp: list[object], spans: dict[str, Span], body: bytes, overran: int = 0
) -> bytes:
    header: Header = {
        "format": FORMAT,
        "release": release,
        "stamp": stamp,
        "overran": overran,
        "body": (0, len(body), _checksum(body)),
        "sections": spans,
    }
    head = marshal.dumps(dict[str, "Any"](header))
    return len(head).to_bytes(4, "little") + _checksum(head).to_bytes(4, "little") + head + body


def _checksum(data: bytes) -> int:
    """marshal trusts its input: damaged bytes could crash it, or load as a config that breaks every call."""
    return int.from_bytes(data, "little") % 0x3FFFFFDD
