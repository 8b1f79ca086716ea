"""Turn a validated config into its compiled form, so that hooks do as little as they can."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from router.base.codec import Json
from router.config import routes as route_schema
from router.config import schema
from router.config.compiled import ADHOC_ROUTE, LOCAL_ROUTE, Config, ServerNames
from router.config.packs import packs_by_route, shipped_packs
from router.config.ranking import rank_key
from router.config.translations import (
    KnownSwaps,
    add_translations,
    compiled_translation,
    swaps_of_packs,
    trigger_of,
)
from router.config.trust import hold_to, trusted_sections
from router.model.config import Route, ServerEntry, System, SystemSigns, ToolEntry, VerbTable
from router.model.tools import BASH, DOWNLOAD, plain_server_name, split_tool

# The task by which tools of equal priority are compared in each built-in route.
_ROUTE_TASKS = {LOCAL_ROUTE: "edit-file", ADHOC_ROUTE: "run-command"}


def compile_config(data: Json, own_layers: list[Json], trusted: Config | None = None) -> Config:
    """`data` is the validated config, of which `own_layers` are the parts that were not shipped.

    `trusted` is the config without a project's layers, if `data` has any.
    """
    aliases = _aliases(data)
    names = ServerNames(aliases)
    servers = _merged_by(data["servers"], lambda name: name if name == "*" else names.key(name))
    tools: dict[str, ToolEntry] = {names.canonical(name): tool for name, tool in data["tools"].items()}
    systems: dict[str, System] = {
        name: system
        | {"name": name, "title": system["title"] or name, "server": names.key(system["server"] or name)}
        for name, system in data["systems"].items()
    }
    for tool in tools.values():
        tool["commands"] = {
            words: compiled_translation(each)
            for key, each in tool["commands"].items()
            for words in key.split("|")
        }
    if trusted:
        hold_to(trusted, names, tools, systems, servers)
    blank = route_schema.Route(
        operation="blank",
        match=route_schema.Match(),
        preferences=[route_schema.Preference(tool=BASH, priority=1)],
    )
    sections: dict[str, object] = {
        **{name: data[name] for name in ("mode", "briefing", "registry", "recipes", "distill")},
        **_catalogue_sections(tools, systems, servers),
        "aliases": aliases,
        "prompt_routing": data["promptRouting"],
        "programs": verb_tables(data["programs"]),
        "unknown_tool": schema.Tool().model_dump(by_alias=True),
        "packs": data["packs"],
        "idle_packs": {
            names.key(server): name
            for name, pack in shipped_packs().items()
            for server in pack.signs.servers
            if name not in data["packs"]
        },
        "own_recipes": [
            name
            for name in data["recipes"]
            if any(name in (layer.get("recipes") or ()) for layer in own_layers)
        ],
        "search": data["search"] | {"topics": _topics(data["search"]["topics"], names)},
        "routed_servers": data["routedServers"],
        "section_style": data["section"],
        "examples": {route["operation"]: route.pop("examples") for route in data["routes"]},
    }
    config = Config(sections.__getitem__)
    sections |= trusted_sections(trusted or config, aliases, data["safeguards"])
    packs, swaps = packs_by_route(data["packs"]), swaps_of_packs()
    routes = {
        route["operation"]: _route(route, packs.get(route["operation"], ""), swaps, config)
        for route in data["routes"]
    }
    sections["routes"] = routes
    sections["blank_route"] = _route(blank.model_dump(by_alias=True, exclude={"examples"}), "", {}, config)
    # Users' own rules come before those of packs.
    in_order = sorted(routes.values(), key=lambda route: bool(route["pack"]))
    sections["triggers"] = [trigger_of(route, route["match"]) for route in in_order if route["match"]]
    sections["servers_in_use"] = _servers_in_use(data["routedServers"], own_layers, config)
    return config


def _catalogue_sections(
    tools: dict[str, ToolEntry], systems: dict[str, System], servers: dict[str, ServerEntry]
) -> dict[str, object]:
    by_server: dict[str, dict[str, ToolEntry]] = {}
    groups: dict[str, list[str]] = {}
    for name, entry in tools.items():
        by_server.setdefault(split_tool(name)[0], {})[name] = entry
        if entry["group"]:
            groups.setdefault(entry["group"], []).append(name)
    for group, members in groups.items():
        if group in tools and not tools[group]["group"]:  # a group may go by the name of one of its tools
            members.insert(0, group)
    return {
        "servers": servers,
        "one_checkout_servers": [name for name, server in servers.items() if server["oneCheckout"]],
        "topics": {name: server["topics"] for name, server in servers.items() if server["topics"]},
        "tools_by_server": by_server,
        "groups": groups,
        "systems": systems,
        "system_signs": [
            {key: value for key, value in system.items() if key in SystemSigns.__annotations__}
            for system in systems.values()
        ],
        "system_of_server": {system["server"]: name for name, system in systems.items()},
    }


def _topics(written: dict[str, list[str]], names: ServerNames) -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for tool, phrases in written.items():
        topics.setdefault(names.canonical(tool), []).extend(phrases)
    return topics


def verb_tables(programs: Json) -> dict[str, VerbTable]:
    """From the tables as written. One that is the `sameAs` another adds its own entries to that one's."""
    tables: dict[str, VerbTable] = {}
    for name, own in programs.items():
        base = programs.get(own.get("sameAs")) or {}
        plain = {"prefixes": [], "otherwise": False, "lastVerb": False, **base, **own}
        if own:
            tables[name] = {
                "commands": base.get("commands", {}) | own.get("commands", {}),
                "verbs": base.get("verbs", {}) | own.get("verbs", {}),
                "flags": base.get("flags", {}) | own.get("flags", {}),
                "prefixes": plain["prefixes"],
                "lastVerb": plain["lastVerb"],
                "otherwise": plain["otherwise"],
            }
    return tables


def _servers_in_use(listed: list[str], own_layers: list[Json], config: Config) -> list[str]:
    """Those that are listed, that a route names, or whose tools or system a user's own file describes."""
    tools = [name for layer in own_layers for name in layer.get("tools") or ()]
    for route in (route for route in config.routes.values() if route["mode"] != "off"):
        tools += [tool for rung in route["preferences"] for tool in rung["tools"]]
        tools += route["match"]["tools"] if route["match"] else []
    systems = [name for layer in own_layers for name in layer.get("systems") or () if name in config.systems]
    servers = [
        *listed,
        *(split_tool(tool)[0] for tool in tools),
        *(config.systems[name]["server"] for name in systems),
    ]
    return list(dict.fromkeys(config.server_key(server) for server in servers if server))


def _aliases(data: Json) -> dict[str, str]:
    """Plain name or pattern -> key, for every server that the config names."""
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
    known = ServerNames(dict(aliases))
    return {plain_server_name(name): known.key(name) for name in others if name} | aliases


def _merged_by(servers: Json, key_of: Callable[[str], str]) -> dict[str, ServerEntry]:
    """An entry under an alias, such as `morph-mcp`, adds to the server's own."""
    merged: Json = {}
    for name, server in servers.items():
        entry: Any = merged.setdefault(key_of(name), server)
        if entry is not server:
            for field, value in server.items():
                if isinstance(value, list | dict):
                    entry[field] = entry[field] + value if isinstance(value, list) else entry[field] | value
                else:
                    entry[field] = value or entry[field]
    return merged


def _route(written: Any, pack: str, swaps: KnownSwaps, config: Config) -> Route:
    for place, preference in enumerate(written["preferences"], 1):
        preference["priority"] = place if preference["priority"] is None else preference["priority"]
    route: Route = written | {"pack": pack, "isForTurn": False}
    rungs = route["preferences"]
    task = _ROUTE_TASKS.get(route["operation"]) or route["operation"]
    rungs.sort(key=lambda rung: (rung["priority"], rank_key(config, rung["tool"], task)))
    if route["downloadFirst"] and rungs:
        download: Any = route_schema.Preference(tool=DOWNLOAD, priority=rungs[0]["priority"] - 1).model_dump(
            by_alias=True
        )
        rungs.insert(0, download)
    for rung in rungs:
        named = config.canonical(rung["tool"])
        rung["tools"] = list(dict.fromkeys([named, *config.groups.get(config.group_of(named), ())]))
    add_translations(route, swaps, config)
    for name, exception in route["frameworkExceptions"].items():
        if not exception["imports"] and not exception["commands"]:
            exception.update({"imports": [name], "commands": [name]})
    return route
