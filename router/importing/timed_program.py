"""Run a program against a deadline, and leave none of its processes behind, however the run ends."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

_MOST_BYTES = 16 << 20
_SECONDS_TO_END = 2


class TooSlow(Exception):
    """The program's time has run out."""


@dataclass
class TimedProgram:
    """A program that may be run several times, all within one time limit. Use it in the main thread."""

    path: str
    folder: Path
    variables: Mapping[str, str]
    seconds: float
    progress: Callable[[float], None]
    started: float = field(default_factory=time.monotonic)

    def run(self, arguments: Sequence[str], text: str) -> subprocess.CompletedProcess[str]:
        """Run the program with `text` as its input. Raise TooSlow, or OSError if it can't be started."""
        # With pipes in place of these files, a child that outlived the program would keep us waiting.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(text.encode())
            given.seek(0)
            with _signals_as_exits():
                process = subprocess.Popen(
                    [self.path, *arguments],
                    cwd=self.folder,
                    env=self.variables,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
                try:
                    code = self._wait_for(process)
                finally:
                    _end_group(process)
            return subprocess.CompletedProcess(process.args, code, _text_of(out), _text_of(err))

    def _wait_for(self, process: subprocess.Popen[bytes]) -> int:
        while (elapsed := time.monotonic() - self.started) < self.seconds:
            self.progress(elapsed)
            with suppress(subprocess.TimeoutExpired):
                return process.wait(min(1, self.seconds - elapsed))
        raise TooSlow


@contextmanager
def _signals_as_exits() -> Iterator[None]:
    """Let `finally` blocks run when we are told to end. The program has its own session, and is not told."""
    fatal = [
        number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """End the program and all that it started. It is asked first, so that it can finish saving a file."""
    try:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_END)
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_BYTES).decode(errors="replace")
