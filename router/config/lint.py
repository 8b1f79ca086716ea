"""Faults of a config that its schema can't see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations

from router.base.words import did_you_mean
from router.config.compiled import BUILT_IN_ROUTES, CLOUD_ROUTE, LOCAL_ROUTE, Config
from router.config.dead_rules import dead_rules
from router.config.ranking import known_tasks
from router.config.slow_patterns import slow_patterns
from router.model.config import RecipeStep, Route, Rung
from router.model.finding import ERROR, WARNING, Finding
from router.model.tools import ASK, BASH, DOWNLOAD, SYSTEM_MCP, split_tool


def lint_config(config: Config, probed: dict[str, list[str]], host_tools: Sequence[str]) -> list[Finding]:
    """`probed` maps a server to the tools that it was seen to have. `host_tools` are other built-ins."""
    known = _known_tools(config, probed, host_tools)
    findings: list[Finding] = []
    for route in config.routes.values():
        checks = (
            _unknown_tools(route, config, probed, known),
            _unreachable_rungs(route, config),
            _blocked_prerequisites(route, config),
        )
        findings += [
            Finding(f.level, f"routes[{route['operation']}]: {f.problem}", f.fix)
            for check in checks
            for f in check
        ]
    matching = _routes_by_program(config)
    return [
        *findings,
        *_cycles(config, matching),
        *_diverted_prerequisites(config),
        *_unknown_tasks(config),
        *_unknown_servers(config),
        *dead_rules(config),
        *_chains(config, matching),
        *slow_patterns(config),
    ]


def _known_tools(config: Config, probed: dict[str, list[str]], host_tools: Sequence[str]) -> list[str]:
    known = [*config.all_tools(), SYSTEM_MCP, DOWNLOAD, *host_tools]
    known += [
        f"mcp__{s['server']}__{tool}"
        for s in config.systems.values()
        for op in s["operations"].values()
        for tool in op["tools"]
    ]
    known += [
        config.canonical(f"mcp__{server}__{tool}") for server, tools in probed.items() for tool in tools
    ]
    return known


def _unknown_tools(
    route: Route, config: Config, probed: dict[str, list[str]], known: list[str]
) -> Iterator[Finding]:
    matched = route["match"]["tools"] if route["match"] else []
    for name in [*(rung["tool"] for rung in route["preferences"]), *matched]:
        if "*" in name or config.canonical(name) in known:
            continue
        server = split_tool(name)[0]
        is_typo = bool(did_you_mean(config.canonical(name), known, cutoff=0.9))
        if (
            not server
            or is_typo
            or any(config.server_key(seen) == config.server_key(server) for seen in probed)
        ):
            yield Finding(
                ERROR,
                f'unknown tool "{name}"{did_you_mean(name, known)}',
                'correct the name, or describe the tool under "tools"',
            )
        else:
            yield Finding(
                WARNING,
                f'"{name}" is not in the catalogue and no probe has seen it',
                "run `tool-router check-health` to confirm its name",
            )
    servers = [*config.aliases, *probed]
    for server in {server for rung in route["preferences"] for server in rung["conditions"]["mcpHealthy"]}:
        if config.server_key(server) not in map(config.server_key, servers):
            yield Finding(
                WARNING,
                f'mcpHealthy names the unknown server "{server}"{did_you_mean(server, servers)}',
                "correct the name",
            )


def _is_unconditional(rung: Rung) -> bool:
    own_server = split_tool(rung["tools"][0])[0]
    conditions = rung["conditions"] | {
        "mcpHealthy": [s for s in rung["conditions"]["mcpHealthy"] if s != own_server]
    }
    return not rung["command"] and not any(conditions.values())


def _unreachable_rungs(route: Route, config: Config) -> Iterator[Finding]:
    for earlier, later in combinations(route["preferences"], 2):
        is_same = earlier["tools"][0] in later["tools"] and earlier["command"] == later["command"]
        where = f"{later['tool']} at priority {later['priority']} is unreachable"
        if is_same and (_is_unconditional(earlier) or earlier["conditions"] == later["conditions"]):
            yield Finding(
                ERROR,
                f"{where}: {earlier['tool']} at priority {earlier['priority']} is the same rung",
                "remove one, or give the first a condition",
            )
        elif earlier["tool"] == ASK and later["priority"] > earlier["priority"]:
            yield Finding(ERROR, f"{where} after {ASK}, the last resort", f"put {ASK} last")
    for rung in route["preferences"]:
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD) and route["operation"] != CLOUD_ROUTE:
            yield Finding(
                ERROR, f"{rung['tool']} is unreachable outside the cloud route", "name the tool itself"
            )
        elif (
            route["operation"] == LOCAL_ROUTE
            and rung["tool"] != ASK
            and config.is_catalogued(rung["tool"])
            and config.tool(rung["tool"])["role"] == "other"
        ):
            yield Finding(ERROR, f"{rung['tool']} is unreachable: it can't change files", "remove it")


def _sources(route: Route, config: Config) -> list[str]:
    """What a route may redirect: tools, or for a route on programs, commands."""
    match = route["match"]
    if match is None:
        return [
            _node(rung, config)
            for rung in route["preferences"][1:]
            if config.tool(rung["tool"])["role"] == "editor" and route["operation"] == LOCAL_ROUTE
        ]
    return [f"`{program}`" for program in match["programs"]] or [
        config.group_of(tool) for tool in match["tools"]
    ]


def _node(rung: Rung, config: Config) -> str:
    return f"`{rung['command']}`" if rung["command"] else config.group_of(rung["tool"])


def _targets(source: str, route: Route, config: Config) -> Iterator[str]:
    for rung in route["preferences"]:
        node = _node(rung, config).replace("{}", source.strip("`"))
        if node == source or (node == BASH and source.startswith("`")):
            return
        if node != ASK:
            yield node


def _is_active(route: Route, config: Config) -> bool:
    return config.mode_of(route) != "off"


def _routes_by_program(config: Config) -> dict[str, set[str]]:
    """The words that routes match -> the names of those routes."""
    matching: dict[str, set[str]] = {}
    for name, route in config.routes.items():
        if route["match"] and _is_active(route, config):
            for words in route["match"]["programs"]:
                matching.setdefault(words, set()).add(name)
    return matching


def _matched_as(target: str, route: Route, matching: dict[str, set[str]]) -> list[str]:
    """A command is caught by every other route whose program it starts with, as `rg -n` is by one on `rg`."""
    if not target.startswith("`"):
        return [target]
    words = target[1:-1].split(" ")
    starts = (" ".join(words[:count]) for count in range(1, len(words) + 1))
    return [f"`{start}`" for start in starts if matching.get(start, set()) - {route["operation"]}]


def _chains(config: Config, matching: dict[str, set[str]]) -> Iterator[Finding]:
    """The named call always passes, so such a rule undoes the other."""
    for name, route in config.routes.items():
        for rung in route["preferences"] if not route["pack"] and _is_active(route, config) else ():
            if rung["command"] and (caught := _matched_as(_node(rung, config), route, matching)):
                problem = (
                    f"routes[{name}]: it names `{rung['command']}`, though another rule replaces {caught[0]}"
                )
                yield Finding(WARNING, problem, "name what that rule prefers")


def _unknown_servers(config: Config) -> Iterator[Finding]:
    known = {*config.servers, *config.tools_by_server, *config.system_of_server}
    for name in config.routed_servers:
        if config.server_key(name) not in known:
            problem = f'routedServers: "{name}" is not in the catalogue{did_you_mean(name, known)}'
            yield Finding(ERROR, problem, 'correct the name, or describe its tools under "tools"')


def _cycles(config: Config, matching: dict[str, set[str]]) -> Iterator[Finding]:
    edges: dict[str, dict[str, str]] = {}
    for operation, route in config.routes.items():
        for source in _sources(route, config) if _is_active(route, config) else ():
            for target in _targets(source, route, config):
                edges.setdefault(source, {}).update(
                    dict.fromkeys(_matched_as(target, route, matching), operation)
                )
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        routes = ", ".join(dict.fromkeys(edges[cycle[at]][cycle[at + 1]] for at in range(len(cycle) - 1)))
        yield Finding(
            ERROR,
            f"redirects form a cycle: {' -> '.join(cycle)} (routes {routes})",
            "let these routes agree on one order",
        )


def _blocked_prerequisites(route: Route, config: Config) -> Iterator[Finding]:
    match = route["match"]
    if not match or match["programs"] or not _is_active(route, config):
        return
    for rung in route["preferences"]:
        for prerequisite in config.tool(rung["tool"])["preconditions"]:
            is_matched = (
                config.covers(match["tools"], prerequisite) if match["tools"] else bool(match["paths"])
            )
            if is_matched and _node(rung, config) in _targets(config.group_of(prerequisite), route, config):
                yield Finding(
                    ERROR,
                    f"it redirects {prerequisite}, the prerequisite of its own target {rung['tool']}",
                    f"rank {prerequisite} first, or take it out of the match",
                )


def _diverted_prerequisites(config: Config) -> Iterator[Finding]:
    """One route that takes away what another's target needs first."""
    for route, other in permutations(config.routes.values(), 2):
        if (
            route["match"]
            and route["match"]["tools"]
            and not route["match"]["paths"]
            and _is_active(route, config)
        ):
            for rung in other["preferences"]:
                for needed in config.tool(rung["tool"])["preconditions"]:
                    if config.covers(route["match"]["tools"], needed) and any(
                        _targets(needed, route, config)
                    ):
                        problem = (
                            f"it redirects {needed}, the prerequisite of "
                            f"{rung['tool']} in {other['operation']}"
                        )
                        yield Finding(
                            WARNING, f"routes[{route['operation']}]: {problem}", "narrow its match with paths"
                        )


def _unknown_tasks(config: Config) -> Iterator[Finding]:
    def tasks_in(steps: list[RecipeStep]) -> Iterator[str]:
        for step in steps:
            inner = step["parallel"] or step["steps"]
            yield from tasks_in(inner) if inner else [step["task"] or ""]

    known = [*known_tasks(config), *BUILT_IN_ROUTES]
    for name, recipe in config.recipes.items():
        for task in tasks_in(recipe["steps"]):
            if task not in known and " " not in task:
                yield Finding(
                    ERROR,
                    f'recipes.{name}: unknown task "{task}"{did_you_mean(task, known)}',
                    "name a capability of some tool or a route, or say it in a few plain words",
                )
