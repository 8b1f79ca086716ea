"""The boundary around the engine: whatever goes wrong, the answer lets the call through.

It keeps nothing between payloads, and may be called from any thread for any project.
"""

from __future__ import annotations

from router.front.codec import decode
from router.front.errors import BadPayload, Overtime
from router.front.handling import handle
from router.front.request import Caller, Request
from router.front.store import Store, append_to_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.codec import Json
    from router.front.hosts.base import Host
    from router.front.request import AskHost, Clock, Environment, Folders

MAX_PAYLOAD = 32 << 20


def answer(
    host: Host,
    hook: str,
    data: bytes,
    environment: Environment,
    clock: Clock,
    ask_host: AskHost | None = None,
) -> str:
    """Return what to print for one payload. After a fault that is nothing, and the fault is logged."""
    caller = Caller()
    store = None
    output = ""

    def folders() -> Folders:
        return host.folders(host.project(environment) or caller.project or caller.cwd or "/", environment)

    try:
        payload = _parse(data)
        if not host.is_own(payload, environment):
            return ""
        caller = host.caller(payload)
        request = Request(caller, folders(), environment, clock, hook)
        request.ask_host = ask_host
        store = Store(request.folders.state, clock=clock)
        reply = handle(host.decode(hook, payload, request), request, host, store)
        output = host.encode(reply, payload, request)
    except (Exception, Overtime) as fault:
        store = store or Store(folders().state, clock=clock)
        store.abandon()
        store.records.append(
            {
                "t": clock.now,
                "event": "error",
                "hook": hook,
                "session": caller.session,
                "reason": _describe(fault),
            }
        )
    for record in store.records:
        if record["event"] == "call":
            record["ms"] = round(clock.elapsed() * 1000, 1)
    append_to_log(store, store.records)
    return output


def _parse(data: bytes) -> Json:
    if len(data) > MAX_PAYLOAD:
        raise BadPayload(f"the payload is over {MAX_PAYLOAD >> 20} MB")
    try:
        payload = decode(data)
    except ValueError:
        raise BadPayload("the payload is not JSON, or is nested too deeply") from None
    if not isinstance(payload, dict):
        raise BadPayload("the payload is not a JSON object")
    return payload


def _describe(fault: BaseException) -> str:
    """Describe a fault for the log. An exception's text may quote the call, so we keep only our own texts."""
    if isinstance(fault, BadPayload | Overtime):
        return str(fault)
    trace = fault.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None:
        return type(fault).__name__
    return f"{type(fault).__name__} in {trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}"
