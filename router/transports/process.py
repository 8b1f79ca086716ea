"""Answer one event in a process of its own: read standard input, print the answer, and always exit with 0."""

from __future__ import annotations

import sys
import time

from router.front import system
from router.front.errors import Overtime
from router.front.hosts import DEFAULT_HOST, load_host
from router.front.request import Clock
from router.transports.answer import MAX_PAYLOAD, answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.hosts.base import Host

DEADLINE_SECONDS = 1.7
_UNHURRIED_SECONDS = 4.0  # Where no call waits, a slow machine gets the time to compile its config.


def run(hook: str, host_name: str = DEFAULT_HOST) -> None:
    """The installed scripts call this by name. `hook` is the host's name for the event."""
    output = ""
    try:
        output = answer_input(load_host(host_name), hook)
    finally:
        system.exit_with(output.encode())


def answer_input(host: Host, hook: str) -> str:
    """Return the answer to the payload on standard input."""
    limit = DEADLINE_SECONDS
    if host.is_unhurried(hook):
        limit = _UNHURRIED_SECONDS
    system.call_after(limit, give_up)  # We watch the clock too, but only an alarm can stop a parse.
    # The request began when this process did, and its CPU time tells us how long ago that was.
    start_up = time.process_time()
    clock = Clock(time.time(), time.monotonic, time.monotonic() - start_up, start_up + limit)
    data = _read_input()
    output = ""
    if not host.is_answered_elsewhere(hook, system.own_environment):
        output = answer(host, hook, data, system.own_environment, clock)
    system.call_after(0, give_up)
    return output


def give_up() -> None:
    raise Overtime


def _read_input() -> bytes:
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    while len(data) > MAX_PAYLOAD and sys.stdin.buffer.read(1 << 20):
        pass  # We drop the rest, but the host must be able to finish writing it.
    return data
