"""The tools that one agent has, and their health. The policy asks the `Roster` before it names any tool.

Real outcomes count most, then the tool list that the host gives, and then a probe by `check-health`. The
functions at the end make up a tool list for commands that run with no live session.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from router.front.calls import as_in_tool_names, split_tool
from router.front.config import Config
from router.front.memory import empty_listing, is_complete, is_known, server_record
from router.health import breaker
from router.health.track_record import is_fresh
from router.model.facts import ToolHealth
from router.model.memory import (
    AgentRecord,
    Breaker,
    HealthRecord,
    Listing,
    ProbeRecord,
    ServerList,
    ServerRecord,
)

_SERVER_TROUBLES: dict[ServerList, str] = {
    "pending": "the server is not connected",
    "needsAuth": "the server needs a sign-in",
    "failed": "the server failed to start",
}
_LAST_SESSION_SECONDS = 14 * 86400


class Roster:
    def __init__(
        self,
        config: Config,
        listing: Listing,
        source: str,
        probes: Mapping[str, ProbeRecord],
        health: HealthRecord | None,
        memory: AgentRecord,
        session: str,
        now: float,
    ) -> None:
        """`source` says where the listing comes from, in words that complete "the tool is ..."."""
        self._config = config
        self._listing = listing
        self._source = source
        self._probes = probes
        self._memory = memory
        self._session = session
        self._now = now
        # A bad key counts only in the session that met it. A dry run sets this to the last session.
        self.lockout_session = session
        self._servers: Mapping[str, ServerRecord] = {}
        self._rests: Mapping[str, Mapping[str, Breaker]] = {}
        if health:
            self._servers = health["servers"]
            if config.registry["enabled"]:
                self._rests = health["rests"]

    @property
    def has_listing(self) -> bool:
        return is_known(self._listing)

    def tools_of(self, server: str) -> list[str]:
        """Return this agent's names for the tools of a server, under whatever name that is registered."""
        return list(self._evidence.get(self._config.server_key(server), ()))

    def mcp_tools(self) -> list[str]:
        return [name for tools in self._evidence.values() for name in tools]

    def health_of(self, tool: str, job: str = "", task: str = "") -> ToolHealth:
        """Return the tool's health for this task. With no task, a tool that rests from any is unhealthy.

        `job` is the job's target. While a failing tool is on trial, it is healthy for that one job alone.
        """
        health = self._health_at_any_task(tool, job)
        rests = self._rests.get(self._config.canonical(tool))
        if health.state == "healthy" and rests:
            rests_from_task = breaker.rests_at(rests, self._config.tool(tool), task)
            if reason := breaker.why_it_rests(rests_from_task, job, self._now):
                return ToolHealth(health.name, "unhealthy", reason)
        return health

    def folder_refusal(self, tool: str, paths: Iterable[str]) -> str:
        """Return why the tool's server is off for one of these real paths, or an empty string."""
        entry = self._servers.get(split_tool(tool)[0])
        if not entry or not entry["folders"]:
            return ""
        for path in paths:
            if folder := breaker.refused_folder(entry["folders"], path, self._now):
                return f"its server refuses to work in {folder} ({entry['folders'][folder]['reason']})"
        return ""

    @cached_property
    def _evidence(self) -> dict[str, dict[str, str]]:
        """Why we believe that the agent has each MCP tool, by the server's key and then the tool's name."""
        reasons = dict.fromkeys([*self._listing["loaded"], *self._listing["deferred"]], self._source)
        if not is_complete(self._listing):
            for server, probe in self._probes.items():
                if probe["state"] == "healthy":
                    for tool in probe["tools"]:
                        reasons.setdefault(f"mcp__{server}__{tool}", "it answered check-health")
            reasons |= dict.fromkeys(self._memory["worked"], "it has worked for this agent")
        by_server: dict[str, dict[str, str]] = {}
        for name, reason in reasons.items():
            if server := split_tool(name)[0]:
                by_server.setdefault(self._config.server_key(server), {})[name] = reason
        return by_server

    @cached_property
    def _troubles(self) -> dict[str, str]:
        """What the host's tool list says is wrong with each server that it can't use."""
        return {
            as_in_tool_names(server): trouble
            for key, trouble in _SERVER_TROUBLES.items()
            for server in self._listing[key]
        }

    def _built_in_health(self, tool: str) -> ToolHealth:
        listing = self._listing
        if reason := self._memory["off"].get(tool):
            return ToolHealth(tool, "unhealthy", f"off for this agent ({reason})")
        if tool in listing["loaded"] or tool in listing["deferred"]:
            return ToolHealth(tool, "healthy", self._source, deferred=tool not in listing["loaded"])
        if listing["hasLoaded"]:
            return ToolHealth(tool, "unhealthy", f"not {self._source}")
        if self._config.tool(tool)["standard"] or tool in self._memory["worked"]:
            return ToolHealth(tool, "healthy", "built in")
        return ToolHealth(tool, "unknown", "there is no evidence that this agent has it")

    def _health_at_any_task(self, tool: str, job: str) -> ToolHealth:
        server, short_name = split_tool(tool)
        if not server:
            return self._built_in_health(tool)
        evidence = self._evidence.get(self._config.server_key(server), {})
        # A server may be registered twice. The very name that was asked for goes first.
        names = [name for name in evidence if split_tool(name)[1] == short_name]
        names.sort(key=lambda name: name != tool)
        if not names:
            return self._health_of_unlisted(tool)
        candidates = [self._health_of_listed(name, evidence[name], job) for name in names]
        return next((health for health in candidates if health.state == "healthy"), candidates[0])

    def _health_of_listed(self, name: str, evidence: str, job: str) -> ToolHealth:
        server = split_tool(name)[0]
        if reason := self._memory["off"].get(name):
            return ToolHealth(name, "unhealthy", f"off for this agent ({reason})")
        if entry := self._servers.get(server):
            for record in breaker.of_server(entry, self._session):
                if reason := breaker.refusal(record, self.lockout_session, job, self._now):
                    return ToolHealth(name, "unhealthy", reason)
        if server in self._troubles:
            return ToolHealth(name, "unhealthy", self._troubles[server])
        # Without a list we can't tell whether it is loaded, and loading it a second time does no harm.
        is_loaded = name in self._listing["loaded"] or name in self._memory["worked"]
        return ToolHealth(name, "healthy", evidence, deferred=not is_loaded)

    def _health_of_unlisted(self, tool: str) -> ToolHealth:
        key = self._config.server_key(split_tool(tool)[0])
        for server, trouble in self._troubles.items():
            if self._config.server_key(server) == key:
                return ToolHealth(tool, "unhealthy", trouble)
        if is_complete(self._listing):
            return ToolHealth(tool, "unhealthy", f"not {self._source}")
        for server, probe in self._probes.items():
            if self._config.server_key(server) != key:
                continue
            if probe["state"] == "healthy":
                return ToolHealth(tool, "unhealthy", "the server doesn't list it")
            return ToolHealth(tool, probe["state"] or "unhealthy", f"check-health found: {probe['reason']}")
        return ToolHealth(tool, "unknown", "no tool list and no recent check-health shows it")


def remembered_listing(health: HealthRecord, configured: list[str], now: float) -> Listing:
    """Return the last session's tool list, corrected by newer probes and without servers removed since."""
    last = health["lastSession"]
    if abs(now - last["at"]) > _LAST_SESSION_SECONDS:
        return empty_listing()
    newer_probes = {}
    for server, entry in health["servers"].items():
        probe = entry["probe"]
        if probe["at"] > last["at"] and (probe["state"] == "unhealthy" or is_fresh(probe, now)):
            newer_probes[server] = probe
    outdated = {server for server, probe in newer_probes.items() if probe["state"] != "unknown"}
    outdated |= set(last["configured"]) - set(configured)

    listing = last["listing"].copy()
    for key in ("loaded", "deferred"):
        listing[key] = [name for name in listing[key] if split_tool(name)[0] not in outdated]
    for trouble in _SERVER_TROUBLES:
        listing[trouble] = [server for server in listing[trouble] if as_in_tool_names(server) not in outdated]
    for server in configured:
        if server in newer_probes:
            listing["deferred"] += [f"mcp__{server}__{tool}" for tool in newer_probes[server]["tools"]]
    return listing


def pretended_listing(names: list[str], config: Config, health: HealthRecord) -> Listing:
    """Return a list of just these servers and built-in tools, as the option `--healthy` asks for."""
    listing = empty_listing()
    listing["hasDeferred"] = True
    for name in map(as_in_tool_names, names):
        if config.is_catalogued(name):
            listing["loaded"].append(name)
        else:
            tools = catalogued_tools(name, config) + server_record(health, name)["probe"]["tools"]
            listing["deferred"] += [f"mcp__{name}__{tool}" for tool in dict.fromkeys(tools)]
    return listing


def catalogued_tools(server: str, config: Config) -> list[str]:
    """Return the short names of all the tools of this server that the config mentions anywhere."""
    key = config.server_key(server)
    mentioned = [*config.tools_by_server.get(key, {}), *config.search["topics"]]
    for route in config.routes.values():
        for rung in route["preferences"]:
            mentioned += rung["tools"]
    tools = [tool for owner, tool in map(split_tool, mentioned) if owner == key and "*" not in tool]
    if system := config.system_of(server):
        for operation in system["operations"].values():
            tools += operation["tools"]
    return tools
