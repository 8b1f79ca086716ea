"""Lines in and out over a pair of pipes, with nothing held in a buffer that we can't see."""

from __future__ import annotations

import os
import select
from collections import deque

from router.base.codec import Json, encode

_CHUNK = 1 << 16


class Lines:
    def __init__(self, source: int, sink: int) -> None:
        self._source, self._sink = source, sink
        self._whole: deque[bytes] = deque()
        self._parts: list[bytes] = []

    @property
    def is_drained(self) -> bool:
        return not self._whole and not self._parts

    def wait(self, seconds: float) -> bool:
        """Whether there is something to read by then. It is not read."""
        return bool(self._whole or select.select([self._source], [], [], seconds)[0])

    def next(self, start: bytes = b"") -> bytes:
        """The first line that starts so; the others keep their place. Raises EOFError."""
        while True:
            for line in self._whole:
                if line.startswith(start):
                    self._whole.remove(line)
                    return line
            self._read()

    def _read(self) -> None:
        if not (chunk := os.read(self._source, _CHUNK)):
            raise EOFError
        *ended, rest = chunk.split(b"\n")
        if ended:
            self._whole.extend([b"".join([*self._parts, ended[0]]), *ended[1:]])
            self._parts = []
        self._parts += [rest] if rest else []

    def send(self, message: Json) -> None:
        data = f"{encode(message)}\n".encode()
        while data:
            data = data[os.write(self._sink, data) :]
