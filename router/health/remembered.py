"""A tool list for when there is no live one: what was last seen, or what the user asks us to pretend."""

from __future__ import annotations

from router.health.evidence import is_fresh
from router.model.kinds import HEALTHY, UNHEALTHY
from router.model.tools import as_in_tool_names, split_tool
from router.state.health import empty_listing, server_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.model.health import HealthRecord, Listing

_LAST_SESSION_SECONDS = 14 * 86400


def remembered_listing(health: HealthRecord, configured: list[str], now: float) -> Listing:
    """The last session's list, corrected by newer probes and without servers that were removed since."""
    last = health["lastSession"]
    if abs(now - last["at"]) > _LAST_SESSION_SECONDS:
        return empty_listing()
    probes = {
        server: probe
        for server, entry in health["servers"].items()
        if (probe := entry["probe"])["at"] > last["at"]
        and (probe["state"] == UNHEALTHY or is_fresh(probe, now))
    }
    outdated = {server for server, probe in probes.items() if probe["state"] in (HEALTHY, UNHEALTHY)}
    outdated |= set(last["configured"]) - set(configured)
    listing = last["listing"].copy()
    for key in ("loaded", "deferred"):
        listing[key] = [name for name in listing[key] if split_tool(name)[0] not in outdated]
    for trouble in ("pending", "needsAuth", "failed"):
        listing[trouble] = [server for server in listing[trouble] if as_in_tool_names(server) not in outdated]
    for server in configured:
        if server in probes:
            listing["deferred"] += [f"mcp__{server}__{tool}" for tool in probes[server]["tools"]]
    return listing


def pretended_listing(servers: list[str], config: Config, health: HealthRecord) -> Listing:
    """Just these servers, with the tools that the config or a probe knows of. A built-in may be named too."""
    listing = empty_listing()
    listing["hasDeferred"] = True
    for server in map(as_in_tool_names, servers):
        if config.is_catalogued(server):
            listing["loaded"].append(server)
            continue
        probed = server_record(health, server)["probe"]["tools"]
        listing["deferred"] += [
            f"mcp__{server}__{tool}" for tool in dict.fromkeys(catalogued_tools(server, config) + probed)
        ]
    return listing


def catalogued_tools(server: str, config: Config) -> list[str]:
    key = config.server_key(server)
    names = [
        *config.tools_by_server.get(key, {}),
        *config.search["topics"],
        *(
            tool
            for route in config.routes.values()
            for rung in route["preferences"]
            for tool in rung["tools"]
        ),
    ]
    tools = [tool for owner, tool in map(split_tool, names) if owner == key and "*" not in tool]
    system = config.system_of(server)
    operations = system["operations"] if system else {}
    return tools + [tool for operation in operations.values() for tool in operation["tools"]]
