"""Facts for when no call is at stake: on the command line, and for looking ahead in a session."""

from __future__ import annotations

from router.engine.facts import LiveFacts
from router.health.evidence import is_complete
from router.health.remembered import pretended_listing, remembered_listing
from router.health.roster import Roster
from router.model.tools import split_tool
from router.state.memory import Memory
from router.state.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.engine.disk import RealDisk
    from router.engine.ports import HostView
    from router.model.health import HealthRecord
    from router.model.request import Request


class DryFacts(LiveFacts):
    """With the caller's own tool list if there is one, and otherwise the one that was last seen.

    `healthy` pretends that just these servers are there.
    """

    def __init__(
        self,
        request: Request,
        config: Config,
        host: HostView,
        healthy: list[str] | None = None,
        disk: RealDisk | None = None,
    ) -> None:
        store = Store(request.folders.state, dry=True)
        super().__init__(request, config, host, Memory(store, request.caller, request.clock.now))
        self._healthy = healthy
        self._disk = disk
        self.trusts_last_session = not request.caller.transcript

    def _learned(self) -> HealthRecord | None:
        """What still counts against the servers that are pretended to be up."""
        return None

    def _gather_roster(self) -> Roster:
        health, now = self.memory.health, self.request.clock.now
        if self._healthy is not None:
            listing = pretended_listing(self._healthy, self.config, health)
            if not self.host.abilities.lists_tools:
                listing["loaded"] += [tool for tool in self.listing()["loaded"] if not split_tool(tool)[0]]
                listing["hasLoaded"] = True
            return Roster(
                self.config,
                listing,
                "among the --healthy servers",
                {},
                self._learned(),
                self.memory.agent,
                "",
                now,
            )
        if not (self.trusts_last_session and self.host.abilities.lists_tools) or is_complete(self.listing()):
            return super()._gather_roster()
        listing = remembered_listing(health, self._enabled_servers(), now)
        last = health["lastSession"]["id"]
        roster = self._roster_from(
            listing, self.request.caller.session or last, "in the last session's tool list"
        )
        roster.lockout_session = last
        return roster


def looking_ahead(facts: LiveFacts) -> DryFacts:
    """For the start of a session or a turn, when the transcript doesn't list the tools yet."""
    ahead = DryFacts(facts.request, facts.config, facts.host)
    ahead.trusts_last_session = facts.host.has_main_tools
    return ahead
