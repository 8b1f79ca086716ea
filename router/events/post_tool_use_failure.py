"""PostToolUseFailure: a call ran and failed."""

from __future__ import annotations

from router.assist.registry import learn
from router.base.codec import as_text
from router.health.kinds import Failure, error_failure, host_failure
from router.host.payload import tool_call
from router.outcomes import settle
from router.policy.decision import REFUSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.world import World


def handle(payload: Json, world: World, reply: Reply) -> None:
    call, text = tool_call(payload), as_text(payload.get("error"))
    if payload.get("is_interrupt") is True:
        failure = Failure(REFUSED, "the user interrupted it")
    else:
        failure = host_failure(text, world.config) or error_failure(text, call.server, world.config)
    if outcome := settle(call, text, failure, world, reply):
        reply.context.append(learn(outcome, world))
