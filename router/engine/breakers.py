"""Move the servers' breakers as their tools are named, fail and succeed."""

from __future__ import annotations

from router.health import breaker
from router.model.tools import split_tool
from router.state.health import MAX_SERVERS, server_record
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.failure import Failure
    from router.model.health import HealthRecord, ServerRecord


def kept_server_record(health: HealthRecord, server: str) -> ServerRecord:
    """The record to change, made if there is none."""
    if server not in health["servers"]:
        put_bounded(health["servers"], server, server_record(health, server), MAX_SERVERS)
    return health["servers"][server]


def start_trial(tool: str, target: str, context: Context) -> None:
    """Naming a server whose breaker is half open uses up its one trial."""
    if entry := context.memory.health["servers"].get(split_tool(tool)[0]):
        breaker.start_trial(entry["breaker"], context.facts.request.caller.session, target, context.now)


def update_breaker(server: str, failure: Failure | None, context: Context) -> None:
    record = kept_server_record(context.memory.health, server)["breaker"]
    session = context.facts.request.caller.session
    before = breaker.state(record, session, context.now)
    if failure:
        breaker.note_failure(record, failure.kind, failure.reason, session, context.now)
    else:
        breaker.note_success(record)
    if (after := breaker.state(record, session, context.now)) != before:
        context.log(
            {"event": "health", "server": server, "state": after, "reason": failure.reason if failure else ""}
        )
