"""Rest a tool that keeps failing at a task, and end the rest when it succeeds."""

from __future__ import annotations

from router.health import breaker
from router.health.learned import FAILURES_TO_REST, LONGEST_REST, REST_STEP_SECONDS
from router.model.kinds import COMMAND_REFUSED, MISTAKE
from router.model.tools import SYSTEM_MCP
from router.state.health import BREAKER, MAX_SERVERS
from router.state.store import conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.failure import Failure
    from router.model.memory import RegistryEntry

_MAX_TASKS = 8
_OWN_ERRORS = (MISTAKE, COMMAND_REFUSED)


def extend_streak(
    outcome: Outcome, failure: Failure, task: str, entry: RegistryEntry, context: Context
) -> None:
    """The breaker already holds a server that is down, so only a tool's own error starts a rest."""
    call, health = outcome.call, context.memory.health
    if failure.kind in _OWN_ERRORS:
        put_bounded(entry["streaks"], task, entry["streaks"].get(task, 0) + 1, _MAX_TASKS)
    server = health["servers"].get(call.server)
    breakers = breaker.of_server(server, context.facts.request.caller.session) if server else []
    count = entry["streaks"].get(task, 0) + sum(each["failures"] for each in breakers)
    if count < FAILURES_TO_REST:
        return
    tool, at = context.config.canonical(call.tool), f" at {task}" if task else ""
    if failure.kind in _OWN_ERRORS:
        put_bounded(health["rests"], tool, health["rests"].get(tool, {}), MAX_SERVERS)
        rest = conform(health["rests"][tool].get(task), BREAKER)
        put_bounded(health["rests"][tool], task, rest, _MAX_TASKS)
        was_resting = breaker.seconds_left(rest, context.now, LONGEST_REST)
        reason = f"it rests after failing{at} {count} times running ({failure.reason})"
        rest.update({"failures": count, "reason": reason})
        breaker.trip(rest, context.now, REST_STEP_SECONDS, LONGEST_REST)
        outcome.leaves_tool_resting = True
        if not was_resting:
            context.log({"event": "health", "server": call.tool, "state": breaker.OPEN, "reason": reason})
    if _is_routed(call.tool, call.server, context.config):
        context.tell_once(
            f"tool-router: {call.tool} has failed{at} {FAILURES_TO_REST} times running, so it rests: "
            "it is named again after a trial succeeds. See `tool-router show-health`."
        )


def end_streak(outcome: Outcome, task: str, entry: RegistryEntry, context: Context) -> None:
    del entry["streaks"][task]
    rests, tool = context.memory.health["rests"], context.config.canonical(outcome.call.tool)
    if rests.get(tool, {}).pop(task, None):
        context.log({"event": "health", "server": outcome.call.tool, "state": breaker.CLOSED})
    if not rests.get(tool):
        rests.pop(tool, None)


def _is_routed(tool: str, server: str, config: Config) -> bool:
    """Whether its rest changes any redirect."""
    named = [
        name for route in config.routes.values() for rung in route["preferences"] for name in rung["tools"]
    ]
    return config.covers(named, tool) or bool(server and SYSTEM_MCP in named and config.system_of(server))
