"""One process for a whole session. docs/architecture.md has the lines that it reads and writes."""

from __future__ import annotations

import gc
import os
import sys
import time
from typing import TYPE_CHECKING

import router
from router.base import system
from router.base.codec import Json, read_object
from router.base.errors import Overtime
from router.config.cache import load_config, stamp_of
from router.config.files import project_files
from router.hosts import load_host, load_plugin
from router.model.folders import Folders
from router.model.request import Clock
from router.state.store import Store
from router.transports.answer import answer
from router.transports.lines import Lines
from router.transports.process import DEADLINE_SECONDS, answer_input, give_up

if TYPE_CHECKING:
    from router.model.tools import Arguments

SERVE = "serve"
_UNAWAITED = 0
_SYNC = "Sync"  # its answer shows that all before it is stored, and that the terms are current
_COMPILER = "pydantic"  # of the config; it would double our size for the rest of the session
_AFRESH = "afresh"
# How often we look at the config's files, in the minutes after an event and otherwise.
_BUSY_SECONDS, _BUSY_LOOK_SECONDS, _IDLE_LOOK_SECONDS = 300, 0.1, 1.0


def run(job: str) -> None:
    """`job` is `SERVE`, or one of the rare events for which the plugin starts a process."""
    output = ""
    try:
        host, plugin = load_host(), load_plugin()
        if job == SERVE:
            _Resident().serve()
        else:
            folders = _folders()
            if plugin.has_own_hook(job, folders):
                sys.stdin.buffer.read()
            else:
                output = answer_input(host, job)
            output = plugin.with_notice(output, job, folders, system.own_environment)
    finally:
        system.exit_with(output.encode())


def _folders() -> Folders:
    host = load_host()
    return host.folders(host.project(system.own_environment) or os.getcwd(), system.own_environment)


def _code_stamp() -> object:
    found = system.status(router.__file__)
    return found and (found.st_ino, found.st_ctime_ns)


class _Resident:
    def __init__(self) -> None:
        self._host, self._plugin = load_host(), load_plugin()
        self._lines = Lines(0, 1)
        self._folders = _folders()
        self._code = _code_stamp()
        self._config_stamp: list[object] = []
        self._questions = 0
        self._heard_at = time.monotonic()

    def serve(self) -> None:
        """Until the input ends, as it does when the host goes in any way."""
        gc.enable()
        self._reply(_UNAWAITED, self._plugin.greeting(system.own_environment))
        self._renew_terms()
        # Where the compiled config can't be stored, each fresh start would need the compiler again.
        can_shrink = not (sys.argv[-1] == _AFRESH and _COMPILER in sys.modules)
        while True:
            self._start_afresh_if(can_shrink and _COMPILER in sys.modules)
            is_busy = time.monotonic() - self._heard_at < _BUSY_SECONDS
            if not self._lines.wait(_BUSY_LOOK_SECONDS if is_busy else _IDLE_LOOK_SECONDS):
                self._renew_terms()
                continue
            self._heard_at = time.monotonic()
            self._start_afresh_if(self._lines.is_drained and self._code != _code_stamp())
            number, _, rest = self._lines.next().partition(b" ")
            hook, _, data = rest.partition(b" ")
            if number != b"%d" % _UNAWAITED:
                self._renew_terms()
            if number.isdigit():  # or else it answers a question that we have given up on
                self._handle(int(number), hook.decode(errors="replace"), data)

    def _start_afresh_if(self, is_due: bool) -> None:
        """The pipes stay open, and what is in them is read by the new program."""
        if is_due and self._lines.is_drained:
            os.execv(sys.executable, [sys.executable, "-I", "-S", sys.argv[0], SERVE, _AFRESH])

    def _handle(self, number: int, hook: str, data: bytes) -> None:
        output, clock = "", Clock(time.time(), time.monotonic, time.monotonic(), DEADLINE_SECONDS)
        try:
            system.call_after(DEADLINE_SECONDS, give_up)
            output = answer(self._host, hook, data, system.own_environment, clock, self._ask)
            system.call_after(0, give_up)
        except Overtime:
            pass
        self._reply(number, output)

    def _reply(self, number: int, output: str) -> None:
        if output or number != _UNAWAITED:
            self._lines.send({"id": number, "reply": read_object(output.encode())})

    def _ask(self, tool: str, tool_input: Arguments) -> Json:
        self._questions += 1
        self._lines.send({"question": self._questions, "call": {"tool": tool, "input": tool_input}})
        return read_object(self._lines.next(b"?%d " % self._questions).partition(b" ")[2])

    def _renew_terms(self) -> None:
        stamp = stamp_of([self._folders.user_config, *project_files(self._folders)])
        if stamp != self._config_stamp and self._code == _code_stamp():
            self._config_stamp = stamp
            # The engine compiles and stores the config, as it must tell the user of a broken one.
            self._handle(_UNAWAITED, _SYNC, b"{}")
            config, _ = load_config(self._folders, Store(self._folders.state, dry=True))
            self._lines.send({"terms": self._plugin.terms(config, self._folders)})
