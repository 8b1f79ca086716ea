"""PostToolBatch: the calls that were sent together have ended. Only this event shows those that never ran."""

from __future__ import annotations

from router.base.codec import as_list, as_object, digest
from router.host.payload import response_text, tool_call
from router.state.memory import end_batch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.world import World


def handle(payload: Json, world: World, reply: Reply) -> None:
    for entry in map(as_object, as_list(payload.get("tool_calls"))):
        if digest(str(entry.get("tool_use_id"))) not in world.agent["settled"] and entry.get("tool_name"):
            _settle_unrun(entry, world, reply)
    end_batch(world.agent)


def _settle_unrun(entry: Json, world: World, reply: Reply) -> None:
    from router.assist.registry import learn
    from router.health.kinds import Failure, host_failure
    from router.outcomes import settle, was_redirected
    from router.policy.decision import ABSENT, REFUSED

    call = tool_call(entry | {"tool_input": as_object(entry.get("tool_input"))})
    text = response_text(entry.get("tool_response"))
    if was_redirected(call, world) or "tool-router: use " in text[:200]:
        return
    failure = host_failure(text, world.config)
    rung = world.config.rung_of(call.tool)
    if not failure and any(
        job["invited"]["rung"] == rung and not job["done"] for job in world.agent["jobs"].values()
    ):
        # It may be a protection at work, so the attempt counts, and no other tool is named.
        failure = Failure(REFUSED if call.server else ABSENT, "the host did not run it")
    if failure and (outcome := settle(call, text, failure, world, reply)):
        reply.context.append(learn(outcome, world))
