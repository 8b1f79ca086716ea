"""Turn a validated config into the sections of a `Config`, so that hooks have as little as possible to do.

`layers` calls this. The records are those of `router.model.config`, and here they get their derived keys.
"""

from typing import Any

from router.config.checks import compile_checks
from router.config.flags import compile_flags
from router.config.pack_hints import drop_overruled_hints, mark_overruled
from router.config.packs import packs_by_route, shipped_packs
from router.config.ranking import rank_key
from router.config.schema import validated
from router.config.switches import Switches
from router.config.translations import (
    KnownSwaps,
    add_translations,
    compile_commands,
    swaps_of_packs,
)
from router.config.triggers import trigger_sections
from router.config.trust import restore_trusted, trusted_sections
from router.front.calls import BASH, DOWNLOAD, plain_server_name, split_tool
from router.front.codec import Json
from router.front.config import ADHOC_ROUTE, FIRM_MODES, LOCAL_ROUTE, Config, ServerNames
from router.model.config import Route, Rung, ServerEntry, System, SystemSigns, ToolEntry, VerbTable

# The task by which tools of equal priority are compared in each built-in route.
_ROUTE_TASKS = {LOCAL_ROUTE: "edit-file", ADHOC_ROUTE: "run-command"}
# The routes that a prompt sets up are made from this one, since a hook can't use the schema's defaults.
_BLANK_ROUTE = {"operation": "blank", "match": {}, "preferences": [{"tool": BASH, "priority": 1}]}


def compile_config(
    data: Json, own_layers: list[Json], trusted: Config | None = None, switches: Switches | None = None
) -> Config:
    """Return the compiled form of `data`, which is a validated ConfigFile and is changed on the way.

    `own_layers` are the layers in `data` that were not shipped.
    If any of them is a project's, `trusted` is the config without the project's layers.
    `switches` has what those layers have turned off.
    """
    switches = switches or Switches()
    aliases = _aliases(data)
    names = ServerNames(aliases)
    servers = _servers(data["servers"], names)
    tools = {names.canonical(name): tool for name, tool in data["tools"].items()}
    systems = _systems(data["systems"], names)
    flags = compile_flags(data["flags"], data["grammars"])
    compile_commands(tools, systems, flags)
    if trusted:
        restore_trusted(trusted, names, tools, systems, servers)

    sections: dict[str, object] = {
        **{name: data[name] for name in ("mode", "choices", "briefing", "registry", "recipes", "distill")},
        "packs": [name for name in data["packs"] if name not in switches.packs_off],
        **_catalogue_sections(tools, systems, servers),
        "aliases": aliases,
        "prompt_routing": data["promptRouting"],
        "programs": verb_tables(data["programs"]),
        "flags": flags,
        "passing_flags": data["passingFlags"],
        "unknown_tool": validated(ToolEntry, {}),
        "idle_packs": _idle_packs(data["packs"], names),
        "own_recipes": [name for name in data["recipes"] if name in _keys_under("recipes", own_layers)],
        "search": data["search"] | {"topics": _topics(data["search"]["topics"], names)},
        "shows_redirects": data["showRedirects"],
        "routed_servers": data["routedServers"],
        "section_style": data["section"],
        "examples": {route["operation"]: route["examples"] for route in data["routes"]},
    }
    # The remaining sections are compiled with the help of those above.
    config = Config(sections.__getitem__)
    sections |= trusted_sections(trusted or config, aliases, data["safeguards"])

    pack_of_route = packs_by_route(data["packs"])
    swaps = swaps_of_packs()
    routes = {
        route["operation"]: _route(route, pack_of_route.get(route["operation"], ""), swaps, config)
        for route in data["routes"]
    }
    for route in routes.values():
        route["mode"] = route["mode"] or data["packModes"].get(route["pack"])
    drop_overruled_hints(list(routes.values()))
    mark_overruled(list(routes.values()))
    sections["routes"] = routes
    sections["blank_route"] = _route(validated(Route, _BLANK_ROUTE), "", {}, config)
    # Users' own rules are tried before those of packs.
    in_order = sorted(routes.values(), key=lambda route: bool(route["pack"]))
    sections |= trigger_sections(in_order, config)
    sections["firm_rules"] = [name for name, route in routes.items() if route["mode"] in FIRM_MODES]
    sections["off_for_user"] = [name for name in switches.off_for_user if routes[name]["mode"] == "off"]
    sections["checks"] = compile_checks(in_order, data["checks"], flags)
    sections["servers_in_use"] = _servers_in_use(data["routedServers"], own_layers, config)
    return config


def verb_tables(programs: Json) -> dict[str, VerbTable]:
    """Compile the verb tables as written. A table with `sameAs` adds its own entries to the other's."""
    tables: dict[str, VerbTable] = {}
    for name, own in programs.items():
        if not own:
            continue
        base = programs.get(own.get("sameAs")) or {}
        settings = {"prefixes": [], "otherwise": False, "lastVerb": False, **base, **own}
        tables[name] = {
            "commands": base.get("commands", {}) | own.get("commands", {}),
            "verbs": base.get("verbs", {}) | own.get("verbs", {}),
            "flags": base.get("flags", {}) | own.get("flags", {}),
            "prefixes": settings["prefixes"],
            "lastVerb": settings["lastVerb"],
            "otherwise": settings["otherwise"],
        }
    return tables


def _aliases(data: Json) -> dict[str, str]:
    """Return the catalogue's name for every server that the config names, by its plain name or a pattern."""
    aliases: dict[str, str] = {}
    for name, server in data["servers"].items():
        if name == "*":
            continue
        key = aliases.setdefault(plain_server_name(name), plain_server_name(name))
        for alias in server["aliases"]:
            aliases["*".join(map(plain_server_name, alias.split("*")))] = key

    tools = [*data["tools"], *(rung["tool"] for route in data["routes"] for rung in route["preferences"])]
    mentioned = [split_tool(tool)[0] for tool in tools]
    mentioned += [system["server"] or name for name, system in data["systems"].items()]
    mentioned += data["promptRouting"]["keywords"].values()
    catalogued = ServerNames(aliases)
    return {plain_server_name(name): catalogued.key(name) for name in mentioned if name} | aliases


def _servers(written: Json, names: ServerNames) -> dict[str, ServerEntry]:
    """Return the servers by the catalogue's names. An entry under an alias adds to the server's own."""
    servers: Json = {}
    for name, server in written.items():
        key = name if name == "*" else names.key(name)
        if key in servers:
            _add_to_server(servers[key], server)
        else:
            servers[key] = server
    return servers


def _add_to_server(server: Json, addition: Json) -> None:
    for key, value in addition.items():
        if isinstance(value, list):
            server[key] = server[key] + value
        elif isinstance(value, dict):
            server[key] = server[key] | value
        elif value:
            server[key] = value


def _systems(written: Json, names: ServerNames) -> dict[str, System]:
    systems = {}
    for name, system in written.items():
        server = names.key(system["server"] or name)
        systems[name] = system | {"name": name, "title": system["title"] or name, "server": server}
    return systems


def _catalogue_sections(
    tools: dict[str, ToolEntry], systems: dict[str, System], servers: dict[str, ServerEntry]
) -> dict[str, object]:
    """Return the catalogue, split up so that a hook unpacks only the part that a call needs."""
    tools_by_server: dict[str, dict[str, ToolEntry]] = {}
    groups: dict[str, list[str]] = {}
    for name, tool in tools.items():
        tools_by_server.setdefault(split_tool(name)[0], {})[name] = tool
        if tool["group"]:
            groups.setdefault(tool["group"], []).append(name)
    for group, members in groups.items():
        # A group may be named after a tool, which then belongs to it without saying so.
        if group in tools and not tools[group]["group"]:
            members.insert(0, group)
    return {
        "servers": servers,
        "one_checkout_servers": [name for name, server in servers.items() if server["oneCheckout"]],
        "topics": {name: server["topics"] for name, server in servers.items() if server["topics"]},
        "tools_by_server": tools_by_server,
        "groups": groups,
        "systems": systems,
        "system_signs": [
            {key: value for key, value in system.items() if key in SystemSigns.__annotations__}
            for system in systems.values()
        ],
        "system_of_server": {system["server"]: name for name, system in systems.items()},
    }


def _idle_packs(packs_on: list[str], names: ServerNames) -> dict[str, str]:
    """Return, for each server that has one, a pack for that server which is turned off."""
    return {
        names.key(server): name
        for name, pack in shipped_packs().items()
        for server in pack.signs.servers
        if name not in packs_on
    }


def _topics(written: dict[str, list[str]], names: ServerNames) -> dict[str, list[str]]:
    """Return the search's topics by the catalogue's name for each tool."""
    topics: dict[str, list[str]] = {}
    for tool, phrases in written.items():
        topics.setdefault(names.canonical(tool), []).extend(phrases)
    return topics


def _route(written: Any, pack: str, swaps: KnownSwaps, config: Config) -> Route:
    """Return a validated route with its rungs in order, and with the keys that a file doesn't write."""
    for place, rung in enumerate(written["preferences"], 1):
        if rung["priority"] is None:
            rung["priority"] = place
    route: Route = written | {"pack": pack, "isForTurn": False, "isOverruled": False}
    route.update({"layer": "", "digest": "", "needsNoAgreement": False})  # `provenance` fills these in.
    del route["examples"]

    rungs = route["preferences"]
    task = _ROUTE_TASKS.get(route["operation"], route["operation"])
    rungs.sort(key=lambda rung: (rung["priority"], rank_key(config, rung["tool"], task)))
    if route["downloadFirst"] and rungs:
        rungs.insert(0, validated(Rung, {"tool": DOWNLOAD, "priority": rungs[0]["priority"] - 1}))
    for rung in rungs:
        tool = config.canonical(rung["tool"])
        equivalents = config.groups.get(config.group_of(tool), ())
        rung["tools"] = list(dict.fromkeys([tool, *equivalents]))
    add_translations(route, swaps, config)

    for framework, exception in route["frameworkExceptions"].items():
        if not exception["imports"] and not exception["commands"]:
            exception["imports"] = [framework]
            exception["commands"] = [framework]
    return route


def _servers_in_use(routed_servers: list[str], own_layers: list[Json], config: Config) -> list[str]:
    """Return the servers that are listed, that a route names, or whose tools or system a user describes."""
    tools = _keys_under("tools", own_layers)
    for route in config.routes.values():
        if route["mode"] == "off":
            continue
        tools += [tool for rung in route["preferences"] for tool in rung["tools"]]
        if route["match"]:
            tools += route["match"]["tools"]
    systems = [name for name in _keys_under("systems", own_layers) if name in config.systems]
    servers = [
        *routed_servers,
        *(split_tool(tool)[0] for tool in tools),
        *(config.systems[name]["server"] for name in systems),
    ]
    return list(dict.fromkeys(config.server_key(server) for server in servers if server))


def _keys_under(section: str, layers: list[Json]) -> list[str]:
    return [key for layer in layers for key in layer.get(section) or ()]
