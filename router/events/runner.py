"""The boundary around every hook: whatever goes wrong, the call goes through, with exit 0."""

from __future__ import annotations

import sys
import time

from router.base import system
from router.base.codec import decode
from router.base.errors import Overtime
from router.config.cache import load_config
from router.host.payload import EVENTS, BadPayload, Reply, Session, is_from_another_host
from router.state import log
from router.state.folders import Folders
from router.state.store import Store
from router.world import World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

_DEADLINE_SECONDS = 1.7
# No call waits on these, so a slow machine gets the time to compile its config in them.
_UNHURRIED = {"SessionStart": 4.0, "UserPromptSubmit": 4.0}
_MAX_PAYLOAD = 32 << 20


def run(event: str) -> None:
    """Answer the payload on standard input, and end the process."""
    output = ""
    try:
        system.call_after(_UNHURRIED.get(event, _DEADLINE_SECONDS), _give_up)
        output = respond(event, _read_input(), time.time())
        system.call_after(0, None)
    finally:
        system.exit_with(output.encode())


def _give_up() -> None:
    raise Overtime("no answer within the deadline")


def _read_input() -> bytes:
    data = sys.stdin.buffer.read(_MAX_PAYLOAD + 1)
    while len(data) > _MAX_PAYLOAD and sys.stdin.buffer.read(1 << 20):
        pass  # the host must be able to finish writing
    return data


def respond(event: str, data: bytes, now: float) -> str:
    # Our clocks start late, so the interpreter's start is counted by the CPU time that it took.
    started = time.monotonic() - time.process_time()
    caller, store = Session({}), None
    reply, records = Reply(), []
    try:
        payload = _parse(data)
        if is_from_another_host(payload):
            return ""
        caller = Session(payload)
        folders = Folders(caller.project)
        store = Store(folders.state)
        config, problem = load_config(folders, store, has_time=event == "SessionStart")
        if problem:
            in_force = (
                "The last good config stays in force" if config else "Nothing is routed until it is mended"
            )
            reply.notices.append(f"tool-router: {problem}. {in_force}; run `tool-router validate-config`.")
            records.append({"t": now, "event": "error", "hook": event, "reason": problem})
        if config:
            world = World(config, caller, folders, store, now)
            handler = __import__(f"router.events.{EVENTS[event]}", fromlist=["handle"]).handle
            handler(payload, world, reply)
            records += world.records
        store.commit()
    except (Exception, Overtime) as fault:
        reply = Reply()
        records.append(
            {"t": now, "event": "error", "hook": event, "session": caller.id, "reason": _describe(fault)}
        )
        store = store or Store(Folders(caller.project).state)
        store.abandon()
    for record in records:
        if record["event"] == "call":
            record["ms"] = round((time.monotonic() - started) * 1000, 1)
    log.append(store, records)
    return reply.render(event)


def _parse(data: bytes) -> Json:
    if len(data) > _MAX_PAYLOAD:
        raise BadPayload(f"the payload is over {_MAX_PAYLOAD >> 20} MB")
    try:
        payload = decode(data)
    except ValueError:
        raise BadPayload("the payload is not JSON, or is nested too deeply") from None
    if not isinstance(payload, dict):
        raise BadPayload("the payload is not a JSON object")
    return payload


def _describe(fault: BaseException) -> str:
    """An exception's own text may quote the call, so only ours are logged in words."""
    if isinstance(fault, BadPayload | Overtime):
        return str(fault)
    trace = fault.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" in {trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}" if trace else ""
    return f"{type(fault).__name__}{where}"
