"""UserPromptSubmit: a new turn begins."""

from __future__ import annotations

from router.base.codec import as_text
from router.refusals import settle_refusals
from router.state.memory import end_batch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.world import World

_OFF_PREFIX = "no-router:"


def handle(payload: Json, world: World, reply: Reply) -> None:
    settle_refusals(world)
    # Esc at a permission prompt fires no event, so the last batch may never have ended.
    end_batch(world.agent)
    prompt, routing = as_text(payload.get("prompt")), world.config["promptRouting"]
    is_off = prompt.lstrip()[: len(_OFF_PREFIX)].lower() == _OFF_PREFIX
    world.session.update(turnOff=is_off, turnRoutes=[])
    world.listing()  # keeps the cursor close to the end, and the dry run's tool list fresh
    if routing["enabled"] and routing["trigger"] != "off" and not is_off and world.speaks():
        from router.assist.prompt_routing import route_prompt

        reply.context.append(route_prompt(prompt, world))
