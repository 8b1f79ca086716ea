"""Count the calls that the user has refused at a prompt, which only the transcript shows."""

from __future__ import annotations

from router.host import transcript
from router.host.payload import Reply, tool_call
from router.policy.decision import REFUSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.world import World


def settle_refusals(world: World) -> bool:
    """Whether there were any new ones."""
    calls = transcript.refused_calls(transcript.transcript_of(world.caller.transcript, world.caller.agent))
    if not calls:
        return False
    from router.health.kinds import Failure
    from router.outcomes import settle

    failure = Failure(REFUSED, "the user said no")
    outcomes = [settle(tool_call(call), "", failure, world, Reply()) for call in calls if call["tool_name"]]
    return any(outcomes)
