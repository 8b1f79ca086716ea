"""A process for each event: read standard input, print the answer, and always exit 0."""

from __future__ import annotations

import sys
import time

from router.base import system
from router.base.errors import Overtime
from router.hosts import DEFAULT_HOST, load_host
from router.model.request import Clock
from router.transports.answer import MAX_PAYLOAD, answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.protocol import Host

DEADLINE_SECONDS = 1.7
_UNHURRIED_SECONDS = 4.0  # a slow machine gets the time to compile its config where no call waits


def run(hook: str, host_name: str = DEFAULT_HOST) -> None:
    output = ""
    try:
        output = answer_input(load_host(host_name), hook)
    finally:
        system.exit_with(output.encode())


def answer_input(host: Host, hook: str) -> str:
    limit = _UNHURRIED_SECONDS if host.is_unhurried(hook) else DEADLINE_SECONDS
    system.call_after(limit, give_up)  # the engine watches the deadline too, but can't stop a parse
    # The request began with this process, whose start no clock of ours saw. Its CPU time stands in.
    start_up = time.process_time()
    clock = Clock(time.time(), time.monotonic, time.monotonic() - start_up, start_up + limit)
    data, environment = _read_input(), system.own_environment
    output = (
        "" if host.is_answered_elsewhere(hook, environment) else answer(host, hook, data, environment, clock)
    )
    system.call_after(0, give_up)
    return output


def give_up() -> None:
    raise Overtime


def _read_input() -> bytes:
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    while len(data) > MAX_PAYLOAD and sys.stdin.buffer.read(1 << 20):
        pass  # the host must be able to finish writing
    return data
