"""The tools that one agent has and their health: real outcomes first, then its list, then a probe."""

from __future__ import annotations

from router.health.evidence import is_complete, is_known
from router.model.kinds import HEALTHY, UNHEALTHY, UNKNOWN
from router.model.tools import as_in_tool_names, split_tool
from router.model.views import ToolHealth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from router.config.compiled import Config
    from router.model.health import HealthRecord, Listing, ProbeRecord, ServerList
    from router.model.memory import AgentView
    from router.model.sets import Health

_SERVER_TROUBLES: dict[ServerList, str] = {
    "pending": "is not connected",
    "needsAuth": "needs a sign-in",
    "failed": "failed to start",
}


class Roster:
    def __init__(
        self,
        config: Config,
        listing: Listing,
        source: str,
        probes: Mapping[str, ProbeRecord],
        health: HealthRecord | None,
        memory: AgentView,
        session: str,
        now: float,
    ) -> None:
        self._config = config
        self._listing = listing
        self._source = source  # completes "the tool is ..."
        self._probes = probes
        self._servers = health["servers"] if health else {}
        self._rests = health["rests"] if health and health["rests"] and config.registry["enabled"] else {}
        self._memory = memory
        self._session = session
        self.lockout_session = session  # whose bad key counts; looking ahead, the last one's
        self._now = now
        self._by_server: dict[str, dict[str, str]] | None = None

    @property
    def has_listing(self) -> bool:
        return is_known(self._listing)

    def tools_of(self, server: str) -> list[str]:
        """This agent's names for the tools of a server, however it is registered."""
        return list(self._evidence().get(self._config.server_key(server), ()))

    def mcp_tools(self) -> list[str]:
        return [name for tools in self._evidence().values() for name in tools]

    def health_of(self, tool: str, job: str = "", task: str = "") -> ToolHealth:
        """With no task, a tool that rests from any is unhealthy."""
        health = self._at_any_task(tool, job)
        if (
            health.state == HEALTHY
            and self._rests
            and (rests := self._rests.get(self._config.canonical(tool)))
        ):
            from router.health.learned import rests_at, why_it_rests

            if reason := why_it_rests(rests_at(rests, self._config.tool(tool), task), job, self._now):
                return ToolHealth(health.name, UNHEALTHY, reason)
        return health

    def folder_refusal(self, tool: str, paths: Iterable[str]) -> str:
        """Why the tool's server is off for one of these real paths; empty when it is not."""
        entry = self._servers.get(split_tool(tool)[0])
        if not entry or not entry["folders"]:
            return ""
        from router.health.learned import refused_folder

        folder = next(filter(None, (refused_folder(entry["folders"], path, self._now) for path in paths)), "")
        return folder and f"its server refuses to work in {folder} ({entry['folders'][folder]['reason']})"

    def _at_any_task(self, tool: str, job: str) -> ToolHealth:
        server, bare = split_tool(tool)
        if not server:
            return self._built_in(tool)
        known = self._evidence().get(self._config.server_key(server), {})
        # A server may be registered twice. The very name that was asked for goes first.
        names = sorted((name for name in known if split_tool(name)[1] == bare), key=lambda name: name != tool)
        found_as = [self._mcp(name, known[name], job) for name in names] or [self._missing(tool)]
        return next((found for found in found_as if found.state == HEALTHY), found_as[0])

    def _evidence(self) -> dict[str, dict[str, str]]:
        """The catalogue's name for a server -> a tool's name here -> why we believe in it."""
        if self._by_server is None:
            evidence = dict.fromkeys([*self._listing["loaded"], *self._listing["deferred"]], self._source)
            if not is_complete(self._listing):
                for server, probe in self._probes.items():
                    for tool in probe["tools"] if probe["state"] == HEALTHY else ():
                        evidence.setdefault(f"mcp__{server}__{tool}", "it answered check-health")
                evidence |= dict.fromkeys(self._memory["worked"], "it has worked for this agent")
            self._by_server = {}
            for name, why in evidence.items():
                if server := split_tool(name)[0]:
                    self._by_server.setdefault(self._config.server_key(server), {})[name] = why
        return self._by_server

    def _built_in(self, tool: str) -> ToolHealth:
        listing = self._listing
        if reason := self._memory["off"].get(tool):
            return ToolHealth(tool, UNHEALTHY, f"off for this agent ({reason})")
        if tool in listing["loaded"] or tool in listing["deferred"]:
            return ToolHealth(tool, HEALTHY, self._source, tool not in listing["loaded"])
        if listing["hasLoaded"]:
            return ToolHealth(tool, UNHEALTHY, f"not {self._source}")
        if self._config.tool(tool)["standard"] or tool in self._memory["worked"]:
            return ToolHealth(tool, HEALTHY, "built in")
        return ToolHealth(tool, UNKNOWN, "there is no evidence that this agent has it")

    def _mcp(self, name: str, evidence: str, job: str) -> ToolHealth:
        server = split_tool(name)[0]
        if reason := self._memory["off"].get(name):
            return ToolHealth(name, UNHEALTHY, f"off for this agent ({reason})")
        if entry := self._servers.get(server):
            from router.health import breaker

            for each in breaker.of_server(entry, self._session):
                if reason := breaker.refusal(each, self.lockout_session, job, self._now):
                    return ToolHealth(name, UNHEALTHY, reason)
        if reason := self._troubles().get(server):
            return ToolHealth(name, UNHEALTHY, reason)
        # Without a list we can't tell, and loading a tool that is loaded does no harm.
        is_loaded = name in self._listing["loaded"] or name in self._memory["worked"]
        return ToolHealth(name, HEALTHY, evidence, not is_loaded)

    def _troubles(self) -> dict[str, str]:
        return {
            as_in_tool_names(server): f"the server {trouble}"
            for key, trouble in _SERVER_TROUBLES.items()
            for server in self._listing[key]
        }

    def _missing(self, tool: str) -> ToolHealth:
        key = self._config.server_key(split_tool(tool)[0])
        for server, trouble in self._troubles().items():
            if self._config.server_key(server) == key:
                return ToolHealth(tool, UNHEALTHY, trouble)
        if is_complete(self._listing):
            return ToolHealth(tool, UNHEALTHY, f"not {self._source}")
        for server, probe in self._probes.items():
            if self._config.server_key(server) == key:
                state: Health = UNKNOWN if probe["state"] == UNKNOWN else UNHEALTHY
                return ToolHealth(
                    tool,
                    state,
                    f"check-health found: {probe['reason']}"
                    if probe["state"] != HEALTHY
                    else "the server doesn't list it",
                )
        return ToolHealth(tool, UNKNOWN, "no tool list and no recent check-health shows it")
