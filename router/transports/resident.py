"""The plugin's resident process, which answers the events of a whole session.

It talks with the plugin's mod in lines of text. docs/architecture.md describes each kind of line.
"""

from __future__ import annotations

import gc
import os
import select
import sys
import time
from collections import deque

import router
from router.front import system
from router.front.calls import Arguments
from router.front.codec import Json, encode, read_object
from router.front.config_cache import load_config, project_files, stamp_of
from router.front.errors import Overtime
from router.front.hosts import load_host
from router.front.request import Clock, Folders
from router.front.store import Store
from router.hosts.claude_code import plugin
from router.transports.answer import answer
from router.transports.process import DEADLINE_SECONDS, answer_input, give_up

SERVE = "serve"
_RESTARTED = "afresh"  # The last argument of a process that has replaced itself.
_UNAWAITED = 0  # The mod gives this id to an event whose answer it doesn't wait for.
_SYNC = "Sync"  # The answer to this event shows that all before it is stored, and that the terms are current.
_READ_BYTES = 1 << 16
# We look at the config's files often for some minutes after each event, and then less often.
_BUSY_SECONDS = 300
_BUSY_LOOK_SECONDS = 0.1
_IDLE_LOOK_SECONDS = 1.0


def run(job: str) -> None:
    """The plugin's script calls this by name. `job` is `SERVE`, or an event that is not about a call."""
    output = ""
    try:
        if job == SERVE:
            _Resident().serve()
        else:
            output = _answer_one_event(job)
    finally:
        system.exit_with(output.encode())


def _answer_one_event(hook: str) -> str:
    folders = _folders()
    output = ""
    if plugin.has_own_hook(hook, folders):
        # An installed hook answers this event, so we only let the host finish writing.
        sys.stdin.buffer.read()
    else:
        output = answer_input(load_host(), hook)
    return plugin.with_notice(output, hook, folders, system.own_environment)


def _folders() -> Folders:
    host = load_host()
    return host.folders(host.project(system.own_environment) or os.getcwd(), system.own_environment)


def _code_stamp() -> tuple[int, int] | None:
    """Return a value that changes when our package is upgraded."""
    status = system.status(router.__file__)
    if status is None:
        return None
    return status.st_ino, status.st_ctime_ns


def _has_compiled_a_config() -> bool:
    """Compiling loads pydantic, which would double our size for the rest of the session."""
    return "pydantic" in sys.modules


class _Resident:
    def __init__(self) -> None:
        self._host = load_host()
        self._lines = _Lines(sys.stdin.fileno(), sys.stdout.fileno())
        self._folders = _folders()
        self._code_stamp = _code_stamp()
        self._config_stamp: list[object] = []
        self._questions = 0

    def serve(self) -> None:
        """Answer events until the input ends, which it does however the host goes."""
        gc.enable()
        self._reply(_UNAWAITED, plugin.greeting(system.own_environment))
        self._renew_terms()
        # If a restart had to compile again, the compiled config can't be stored, and restarting is no use.
        restart_helps = not (sys.argv[-1] == _RESTARTED and _has_compiled_a_config())
        last_event = time.monotonic()
        while True:
            if restart_helps and _has_compiled_a_config():
                self._restart_if_idle()
            seconds = _IDLE_LOOK_SECONDS
            if time.monotonic() - last_event < _BUSY_SECONDS:
                seconds = _BUSY_LOOK_SECONDS
            if not self._lines.wait(seconds):
                self._renew_terms()
                continue
            last_event = time.monotonic()
            if self._code_stamp != _code_stamp():
                self._restart_if_idle()
            self._take_line(self._lines.next())

    def _restart_if_idle(self) -> None:
        """Replace this process. The pipes stay open, so the new one reads whatever we have not read yet."""
        if self._lines.is_drained:
            os.execv(sys.executable, [sys.executable, "-I", "-S", sys.argv[0], SERVE, _RESTARTED])

    def _take_line(self, line: bytes) -> None:
        number, _, rest = line.partition(b" ")
        hook, _, data = rest.partition(b" ")
        if number != b"%d" % _UNAWAITED:
            self._renew_terms()
        if number.isdigit():  # Any other line answers a question that we have given up on.
            self._handle(int(number), hook.decode(errors="replace"), data)

    def _handle(self, number: int, hook: str, data: bytes) -> None:
        output = ""
        clock = Clock(time.time(), time.monotonic, time.monotonic(), DEADLINE_SECONDS)
        try:
            system.call_after(DEADLINE_SECONDS, give_up)
            output = answer(self._host, hook, data, system.own_environment, clock, self._ask_host)
            system.call_after(0, give_up)
        except Overtime:
            pass
        self._reply(number, output)

    def _reply(self, number: int, output: str) -> None:
        if output or number != _UNAWAITED:
            self._lines.send({"id": number, "reply": read_object(output.encode())})

    def _ask_host(self, tool: str, tool_input: Arguments) -> Json:
        """Ask what the host's permissions say about a call, and wait for the answer."""
        self._questions += 1
        self._lines.send({"question": self._questions, "call": {"tool": tool, "input": tool_input}})
        line = self._lines.next(b"?%d " % self._questions)
        return read_object(line.partition(b" ")[2])

    def _renew_terms(self) -> None:
        """If the config has changed, tell the mod again which calls are worth waiting for."""
        stamp = stamp_of([self._folders.user_config, *project_files(self._folders)])
        if stamp != self._config_stamp and self._code_stamp == _code_stamp():
            self._config_stamp = stamp
            # We handle an event to compile the config, so that the user is told if it is broken.
            self._handle(_UNAWAITED, _SYNC, b"{}")
            config, _ = load_config(self._folders, Store(self._folders.state, dry=True))
            self._lines.send({"terms": plugin.terms(config)})


class _Lines:
    """Lines in and out over two pipes. Python's own streams would hide read input in a buffer."""

    def __init__(self, source: int, sink: int) -> None:
        self._source = source
        self._sink = sink
        self._whole_lines: deque[bytes] = deque()
        self._unfinished = bytearray()

    @property
    def is_drained(self) -> bool:
        """Whether all that we have read from the pipe has been handled."""
        return not self._whole_lines and not self._unfinished

    def wait(self, seconds: float) -> bool:
        """Wait at most this long, and return whether there is something to read."""
        return bool(self._whole_lines or select.select([self._source], [], [], seconds)[0])

    def next(self, start: bytes = b"") -> bytes:
        """Return the first line that has this start. Other lines keep their place. Raises EOFError."""
        while True:
            for line in self._whole_lines:
                if line.startswith(start):
                    self._whole_lines.remove(line)
                    return line
            self._read()

    def _read(self) -> None:
        chunk = os.read(self._source, _READ_BYTES)
        if not chunk:
            raise EOFError
        self._unfinished += chunk
        if b"\n" in chunk:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            self._whole_lines.extend(map(bytes, lines))

    def send(self, message: Json) -> None:
        data = f"{encode(message)}\n".encode()
        while data:
            written = os.write(self._sink, data)
            data = data[written:]
