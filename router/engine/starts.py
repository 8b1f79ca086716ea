"""A turn, a session or a subagent begins."""

from __future__ import annotations

from router.engine.batch import end_batch
from router.engine.refusals import count_refusals
from router.policy.modes import may_speak

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context

_OFF_PREFIX = "no-router:"


def on_turn_started(prompt: str, context: Context) -> None:
    count_refusals(context)
    # Esc at a permission prompt fires no event, so the last batch may never have ended.
    end_batch(context.memory.agent)
    session, routing = context.memory.session, context.config.prompt_routing
    is_off = prompt.lstrip()[: len(_OFF_PREFIX)].lower() == _OFF_PREFIX
    session.update({"turnOff": is_off, "turnRoutes": []})
    context.facts.listing()  # the commit then keeps the cursor close to the end, and the tool list fresh
    if routing["enabled"] and routing["trigger"] != "off" and not is_off and may_speak(context.facts):
        message, session["turnRoutes"] = context.assistant.route_prompt(prompt, context.facts)
        context.reply.context.append(message)


def on_agent_started(context: Context) -> None:
    context.memory.store.make_private()
    context.memory.store.prune_sessions()
    if context.config.briefing["enabled"] and may_speak(context.facts):
        context.reply.context.append(context.assistant.briefing(context.facts))
