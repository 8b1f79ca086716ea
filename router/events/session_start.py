"""SessionStart, which also follows a resume or a compaction: forget old sessions, and brief the agent."""

from __future__ import annotations

from router.assist.briefing import briefing
from router.state.folders import make_state_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.host.payload import Reply
    from router.world import World


def handle(payload: Json, world: World, reply: Reply) -> None:
    make_state_private(world.folders)
    world.store.prune_sessions()
    if world.config["briefing"]["enabled"]:
        reply.context.append(briefing(world))
