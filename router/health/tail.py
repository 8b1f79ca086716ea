"""Keep the end of what a process writes, in bounded memory and never on disk."""

from __future__ import annotations

import os
import threading
from typing import Self

_KEPT = 1 << 14
_LAST_WORDS_SECONDS = 0.2


class Tail:
    """Give `file` to a process, and read `text` after the block."""

    def __enter__(self) -> Self:
        source, sink = os.pipe()
        self.file = open(sink, "w")
        self._kept = b""
        # A full pipe would stall the process, so it is drained all the time.
        self._reader = threading.Thread(target=self._drain, args=(source,), daemon=True)
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()
        self._reader.join(_LAST_WORDS_SECONDS)  # a child that left its group may hold the pipe open

    def _drain(self, source: int) -> None:
        with open(source, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 16):
                self._kept = (self._kept + chunk)[-_KEPT:]

    @property
    def text(self) -> str:
        kept = self._kept
        # A line that lost its start may begin in the middle of a credential.
        if len(kept) == _KEPT:
            kept = b"...\n" + kept.partition(b"\n")[2]
        return kept.decode(errors="replace")
