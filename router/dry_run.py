"""Worlds that read state and never change it: for the command line, and for looking ahead in a session."""

from __future__ import annotations

from router.health.cache import is_complete
from router.health.remembered import pretended_listing, remembered_listing
from router.health.roster import Roster
from router.state.store import Store
from router.world import World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.host.payload import Session
    from router.state.folders import Folders


class DryWorld(World):
    """Uses the caller's own tool list if there is one, and otherwise the one that was last seen."""

    def __init__(
        self, config: Config, caller: Session, folders: Folders, now: float, healthy: list[str] | None = None
    ) -> None:
        super().__init__(config, caller, folders, Store(folders.state, dry=True), now)
        self.pretended = healthy
        self.remembers = not caller.transcript

    def gather_roster(self) -> Roster:
        if self.pretended is not None:
            listing = pretended_listing(self.pretended, self.config, self.health)
            return Roster(
                self.config, listing, "among the --healthy servers", {}, {}, self.agent, "", self.now
            )
        own = self.listing()
        if not self.remembers or is_complete(own):
            return self.own_roster(own)
        listing = remembered_listing(self.health, self.enabled_servers(), self.now)
        return self.roster_from(listing, self.health["lastSession"]["id"], "in the last session's tool list")


def looking_ahead(world: World) -> DryWorld:
    """For the start of a session or a turn, when the transcript doesn't list the tools yet."""
    ahead = DryWorld(world.config, world.caller, world.folders, world.now)
    # Only the general-purpose subagent is sure to have the main agent's tools.
    ahead.remembers = not world.caller.agent or world.caller.agent_type == "general-purpose"
    return ahead
