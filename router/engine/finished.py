"""A call has run."""

from __future__ import annotations

from router.config.compiled import CLOUD_ROUTE, EXPENSIVE
from router.engine.counting import count_outcome
from router.model.failure import Failure
from router.model.kinds import REFUSED
from router.state.memory import MAX_ENTRIES
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.events import Finished


def on_finished(event: Finished, context: Context) -> None:
    call, config, failure = event.call, context.config, failure_of(event, context)
    if context.memory.agent["held"]:
        context.reply.context.append(context.memory.agent["held"].pop(call.fingerprint(), ""))
    counted = count_outcome(call, event.text, failure, context)
    if counted is None:
        return
    outcome, messages = counted
    context.reply.context += messages
    is_expensive = config.cost(call.tool) == EXPENSIVE
    if failure or not (is_expensive or call.server):
        return
    from router.policy.modes import may_speak

    if not may_speak(context.facts):
        return
    if is_expensive:
        context.reply.context.append(_advice_on_repeats(outcome, context))
    can_distill = call.server and context.facts.host.abilities.replaces_results
    if can_distill and config.distill["enabled"] and config.covers(config.distill["tools"], call.tool):
        context.reply.result, records = context.assistant.distill(event, context.facts)
        for record in records:
            context.log(record)


def failure_of(event: Finished, context: Context) -> Failure | None:
    call, text = event.call, event.text
    pending = context.memory.agent["pending"].get(call.id)
    if not (event.is_error or call.server or (pending and pending["route"] == CLOUD_ROUTE)):
        return None
    from router.health.failures import error_failure, hidden_failure, http_failure
    from router.model.failure import Failure

    if event.was_interrupted:
        return Failure(REFUSED, "the user interrupted it")
    if event.is_error:
        return context.facts.host.own_failure(text) or error_failure(text, call.server, context.config)
    return hidden_failure(text, call.server, context.config) if call.server else http_failure(text)


def _advice_on_repeats(outcome: Outcome, context: Context) -> str:
    memory, tool = context.memory.agent, context.facts.host.spell(outcome.call.tool)
    seen, fingerprint = memory["expensive"], outcome.call.fingerprint()
    if outcome.route:
        # After a write, reading the same thing again is no waste.
        seen = memory["expensive"] = {
            key: count for key, count in seen.items() if count > 1 or key == fingerprint
        }
    put_bounded(seen, fingerprint, seen.get(fingerprint, 0) + 1, MAX_ENTRIES)
    if seen[fingerprint] != 2:
        return ""
    return (
        f"tool-router: this expensive {tool} call repeats an identical one. Reuse the result where you can."
    )
