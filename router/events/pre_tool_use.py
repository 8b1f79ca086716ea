"""PreToolUse: decide the proposed call."""

from __future__ import annotations

from router.host.payload import tool_call
from router.pipeline import judge, record
from router.policy.decision import ADVISE, PASS, REDIRECT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.world import World


def handle(payload: Json, world: World, reply: Reply) -> None:
    call = tool_call(payload)
    decision = judge(call, world)
    if decision.action != PASS:
        from router.refusals import settle_refusals

        decision = judge(call, world) if settle_refusals(world) else decision
    record(call, decision, world)
    if decision.action == REDIRECT:
        reply.denial = decision.message
    elif decision.action == ADVISE:
        reply.context.append(decision.message)
    if decision.notice:
        reply.notices.append(decision.notice)
