"""Turn a validated config into its compiled form, so that hooks do as little as they can."""

from __future__ import annotations

from collections.abc import Callable

from router.base.codec import Json
from router.config import schema
from router.config.compiled import DOWNLOAD, Config, plain_server_name, split_tool
from router.config.ranking import rank_key
from router.config.trust import hold_to, trusted_view

# The task by which tools of equal priority are compared in each built-in route.
_ROUTE_TASKS = {"local-object-modify": "edit-file", "adhoc-code-execute": "run-command"}


def compile_config(data: Json, trusted: Config | None = None) -> Config:
    """`trusted` is the config without a project's layers, if `data` has any."""
    config = Config(data)
    data["aliases"] = _aliases(data)
    data["unknownTool"] = schema.Tool().model_dump(by_alias=True)
    blank = schema.Route(
        operation="blank", match=schema.Match(), preferences=[schema.Preference(tool="Bash", priority=1)]
    )
    data["blankRoute"] = blank.model_dump(by_alias=True)
    data["servers"] = _merged_by(
        data["servers"], lambda name: name if name == "*" else config.server_key(name)
    )
    data["tools"] = {config.canonical(name): tool for name, tool in data["tools"].items()}
    if trusted:
        hold_to(trusted, data)
    data["trusted"] = trusted_view(trusted or config)
    for name, system in data["systems"].items():
        system.update(
            name=name, title=system["title"] or name, server=config.server_key(system["server"] or name)
        )
    data["systemOfServer"] = {system["server"]: name for name, system in data["systems"].items()}
    safeguards = data["safeguards"]
    safeguards["offMachineServers"] = [
        (trusted or config).server_key(name) for name in safeguards["offMachineServers"]
    ]
    data["routes"] = {route["operation"]: _route(route, config) for route in data["routes"]}
    data["ownRoutes"] = [route for route in data["routes"].values() if route["match"]]
    return config


def _aliases(data: Json) -> dict[str, str]:
    """Plain name or pattern -> key, for every server that the config speaks of."""
    aliases: dict[str, str] = {}
    for name, server in data["servers"].items():
        if name != "*":
            key = aliases.setdefault(plain_server_name(name), plain_server_name(name))
            for alias in server["aliases"]:
                aliases["*".join(map(plain_server_name, alias.split("*")))] = key
    tools = [*data["tools"], *(entry["tool"] for route in data["routes"] for entry in route["preferences"])]
    others = [split_tool(tool)[0] for tool in tools]
    others += [system["server"] or name for name, system in data["systems"].items()]
    others += data["promptRouting"]["keywords"].values()
    known = Config({"aliases": dict(aliases)})
    return {plain_server_name(name): known.server_key(name) for name in others if name} | aliases


def _merged_by(servers: Json, key_of: Callable[[str], str]) -> Json:
    """An entry under an alias, such as `morph-mcp`, adds to the server's own."""
    merged: dict[str, Json] = {}
    for name, server in servers.items():
        entry = merged.setdefault(key_of(name), server)
        if entry is not server:
            for field, value in server.items():
                entry[field] = entry[field] | value if isinstance(value, dict) else entry[field] + value
    return merged


def _route(route: Json, config: Config) -> Json:
    rungs: list[Json] = route["preferences"]
    for place, rung in enumerate(rungs, 1):
        rung["priority"] = place if rung["priority"] is None else rung["priority"]
    task = _ROUTE_TASKS.get(route["operation"]) or route["operation"]
    rungs.sort(key=lambda rung: (rung["priority"], rank_key(config, rung["tool"], task)))
    if route["downloadFirst"]:
        rungs.insert(
            0, schema.Preference(tool=DOWNLOAD, priority=rungs[0]["priority"] - 1).model_dump(by_alias=True)
        )
    for rung in rungs:
        named, group = config.canonical(rung["tool"]), config.rung_of(rung["tool"])
        equivalents = [name for name in config["tools"] if name != named and config.rung_of(name) == group]
        rung["tools"] = [named, *equivalents]
    for name, exception in route["frameworkExceptions"].items():
        if not exception["imports"] and not exception["commands"]:
            exception.update(imports=[name], commands=[name])
    return route
