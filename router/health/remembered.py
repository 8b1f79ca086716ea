"""A tool list for when there is no live one: what was last seen, or what the user asks us to pretend."""

from __future__ import annotations

from router.config.compiled import as_in_tool_names, split_tool
from router.health.cache import empty_listing, is_fresh
from router.policy.decision import HEALTHY, UNHEALTHY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.config.compiled import Config

_LAST_SESSION_SECONDS = 14 * 86400


def remembered_listing(health: Json, configured: list[str], now: float) -> Json:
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
    listing = dict(last["listing"])
    for key in ("loaded", "deferred"):
        listing[key] = [name for name in listing[key] if split_tool(name)[0] not in outdated]
    for key in ("pending", "needsAuth", "failed"):
        listing[key] = [server for server in listing[key] if as_in_tool_names(server) not in outdated]
    for server in configured:
        listing["deferred"] += [f"mcp__{server}__{tool}" for tool in probes.get(server, {}).get("tools", [])]
    return listing


def pretended_listing(servers: list[str], config: Config, health: Json) -> Json:
    """Just these servers, with the tools that the config or a probe knows of. A built-in may be named too."""
    listing = empty_listing()
    listing["hasDeferred"] = True
    for server in map(as_in_tool_names, servers):
        if server in config["tools"]:
            listing["loaded"].append(server)
            continue
        probed = health["servers"].get(server, {}).get("probe", {}).get("tools", [])
        listing["deferred"] += [
            f"mcp__{server}__{tool}" for tool in dict.fromkeys(catalogued_tools(server, config) + probed)
        ]
    return listing


def catalogued_tools(server: str, config: Config) -> list[str]:
    key = config.server_key(server)
    names = [
        *config["tools"],
        *(
            tool
            for route in config["routes"].values()
            for rung in route["preferences"]
            for tool in rung["tools"]
        ),
    ]
    tools = [tool for owner, tool in map(split_tool, names) if owner == key and "*" not in tool]
    operations = (config.system_of(server) or {}).get("operations", {})
    return tools + [tool for operation in operations.values() for tool in operation["tools"]]
