"""Move the servers' breakers as their tools are named, fail and succeed."""

from __future__ import annotations

from router.health import breaker
from router.model.kinds import TRANSPORT
from router.model.tools import split_tool
from router.state.health import BREAKER, MAX_SERVERS, server_record
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.failure import Failure
    from router.model.health import Breaker, HealthRecord, ServerRecord

_MAX_SESSIONS = 16


def kept_server_record(health: HealthRecord, server: str) -> ServerRecord:
    """The record to change, made if there is none."""
    if server not in health["servers"]:
        put_bounded(health["servers"], server, server_record(health, server), MAX_SERVERS)
    return health["servers"][server]


def start_trial(tool: str, target: str, context: Context) -> None:
    """Naming a server whose breaker is half open, or a tool whose rest is over, uses up its one trial."""
    health, session = context.memory.health, context.facts.request.caller.session
    entry = health["servers"].get(split_tool(tool)[0])
    for each in breaker.of_server(entry, session) if entry else ():
        breaker.start_trial(each, session, target, context.now)
    for rest in health["rests"].get(context.config.canonical(tool), {}).values():
        from router.health.learned import LONGEST_REST

        breaker.start_trial(rest, session, target, context.now, LONGEST_REST)


def update_breaker(server: str, failure: Failure | None, context: Context) -> None:
    entry = kept_server_record(context.memory.health, server)
    session = context.facts.request.caller.session
    before = breaker.worst_state(entry, session, context.now)
    if failure:
        record = _breaker_at_fault(server, entry, failure, context)
        breaker.note_failure(record, failure.kind, failure.reason, session, context.now)
    else:
        breaker.note_success(entry["breaker"])
        entry["sessions"].pop(session, None)
    if (after := breaker.worst_state(entry, session, context.now)) != before:
        context.log(
            {"event": "health", "server": server, "state": after, "reason": failure.reason if failure else ""}
        )


def _breaker_at_fault(server: str, entry: ServerRecord, failure: Failure, context: Context) -> Breaker:
    """A server with no address is a process of this session's own, whose death says nothing of another's."""
    if failure.kind != TRANSPORT or any(
        each.key == server and each.spec.get("url") for each in context.facts.host.servers
    ):
        return entry["breaker"]
    session = context.facts.request.caller.session
    put_bounded(entry["sessions"], session, conform(entry["sessions"].get(session), BREAKER), _MAX_SESSIONS)
    return entry["sessions"][session]
