"""Facts for when no call is at stake: on the command line, and for looking ahead in a session."""

from __future__ import annotations

from router.facts.disk import RealDisk
from router.facts.host_view import HostView
from router.facts.live import LiveFacts
from router.front.calls import split_tool
from router.front.config import Config
from router.front.memory import Memory, is_complete
from router.front.request import Request
from router.front.store import Store
from router.health.roster import Roster, pretended_listing, remembered_listing
from router.model.memory import HealthRecord


class DryFacts(LiveFacts):
    """Facts that can store nothing. Without a tool list of the caller's own, they use the last session's.

    With `healthy`, they pretend that the agent has just those servers.
    """

    def __init__(
        self,
        request: Request,
        config: Config,
        host: HostView,
        healthy: list[str] | None = None,
        disk: RealDisk | None = None,
        store: Store | None = None,
    ) -> None:
        store = store or Store(request.folders.state, dry=True)
        super().__init__(request, config, host, Memory(store, request.caller, request.clock.now))
        self._healthy = healthy
        self._disk = disk or self._disk
        self.trusts_last_session = not request.caller.transcript

    def _health_of_pretended_servers(self) -> HealthRecord | None:
        """Return the failures that still count against the pretended servers. Only a replay has any."""
        return None

    def _gather_roster(self) -> Roster:
        if self._healthy is not None:
            return self._pretended_roster(self._healthy)
        if self.trusts_last_session and self.host.abilities.lists_tools and not is_complete(self.listing()):
            return self._last_sessions_roster()
        return super()._gather_roster()

    def _pretended_roster(self, servers: list[str]) -> Roster:
        listing = pretended_listing(servers, self.config, self.memory.health)
        if not self.host.abilities.lists_tools:
            listing["loaded"] += [tool for tool in self.listing()["loaded"] if not split_tool(tool)[0]]
            listing["hasLoaded"] = True
        source = "among the --healthy servers"
        health = self._health_of_pretended_servers()
        return Roster(self.config, listing, source, {}, health, self.memory.agent, "", self.request.clock.now)

    def _last_sessions_roster(self) -> Roster:
        listing = remembered_listing(self.memory.health, self._enabled_servers(), self.request.clock.now)
        last_session = self.memory.health["lastSession"]["id"]
        session = self.request.caller.session or last_session
        roster = self._roster_from(listing, session, "in the last session's tool list")
        roster.lockout_session = last_session
        return roster


def looking_ahead(facts: LiveFacts) -> DryFacts:
    """Return facts for the start of a session or a turn, when the transcript doesn't list the tools yet."""
    ahead = DryFacts(facts.request, facts.config, facts.host)
    ahead.trusts_last_session = facts.host.has_main_tools
    return ahead
