"""PostToolUse: a call has returned, though some servers report a failure that way too."""

from __future__ import annotations

from router.assist.registry import learn
from router.config.compiled import BUILT_IN_ROUTES, EXPENSIVE
from router.host.payload import response_text, tool_call
from router.outcomes import settle
from router.state.memory import MAX_ENTRIES
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.outcomes import Outcome
    from router.world import World


def handle(payload: Json, world: World, reply: Reply) -> None:
    call, response, failure = tool_call(payload), payload.get("tool_response"), None
    text = response_text(response)
    if call.server:
        from router.health.kinds import hidden_failure

        failure = hidden_failure(text, call.server, world.config)
    elif world.agent["pending"].get(call.id, {}).get("route") == BUILT_IN_ROUTES["cloud-modify"]:
        from router.health.kinds import http_failure

        failure = http_failure(text)
    outcome = settle(call, text, failure, world, reply)
    if outcome is None:
        return
    reply.context.append(learn(outcome, world))
    if failure or not world.speaks():
        return
    if world.config.cost(call.tool) == EXPENSIVE:
        reply.context.append(_advice_on_repeats(outcome, world))
    distill = world.config["distill"]
    if call.server and distill["enabled"] and world.config.covers(distill["tools"], call.tool):
        from router.assist.distiller import distill_result

        reply.output = distill_result(call, response, world)


def _advice_on_repeats(outcome: Outcome, world: World) -> str:
    seen, fingerprint = world.agent["expensive"], outcome.call.fingerprint()
    if outcome.route:
        # After a write, reading the same thing again is no waste.
        seen = world.agent["expensive"] = {
            key: count for key, count in seen.items() if count > 1 or key == fingerprint
        }
    put_bounded(seen, fingerprint, seen.get(fingerprint, 0) + 1, MAX_ENTRIES)
    if seen[fingerprint] != 2:
        return ""
    return (
        f"tool-router: this expensive {outcome.call.tool} call repeats an identical one. "
        "Reuse the result where you can."
    )
