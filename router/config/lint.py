"""Find the faults of a config that its schema can't see, such as unknown tools and cycles of redirects.

`validate-config`, `add-route` and `check-setup` report them. The checks of a rule's own match are in
`lint_matches`.

To follow redirects, this module gives each end of one a label: a tool's group, or a command in backticks.
"""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

from router.config.lint_matches import (
    catches,
    dead_rules,
    includes,
    is_on_whole_tools,
    programs_of,
    slow_patterns,
)
from router.config.ranking import known_tasks
from router.config.rule_text import better_rungs, is_firm
from router.front.calls import ASK, BASH, DOWNLOAD, SYSTEM_MCP, split_tool
from router.front.config import BUILT_IN_ROUTES, CLOUD_ROUTE, LOCAL_ROUTE, Config
from router.model.config import RecipeStep, Route, Rung
from router.model.setup import ERROR, WARNING, Finding
from router.model.wording import did_you_mean

# The tools that a probe has seen, by server.
ProbedTools = dict[str, list[str]]
CONFIRM_TOOL = "run `tool-router check-health` to confirm its name"


def lint_config(config: Config, probed: ProbedTools, host_tools: Sequence[str]) -> list[Finding]:
    """Return all faults of a config. `host_tools` are the host's built-ins that the catalogue lacks."""
    known_tools = _known_tools(config, probed, host_tools)
    findings = []
    for name, route in config.routes.items():
        of_route = [
            *_unknown_tools(route, config, probed, known_tools),
            *_unknown_condition_servers(route, config, probed),
            *_shadowed_rungs(route),
            *_misplaced_rungs(route, config),
            *_blocked_prerequisites(route, config),
        ]
        findings += [
            Finding(fault.level, f"routes[{name}]: {fault.problem}", fault.fix) for fault in of_route
        ]
    replacing = _replacing_rules(config)
    return [
        *findings,
        *_cycles(config, replacing),
        *_diverted_prerequisites(config),
        *_unknown_tasks(config),
        *_unknown_routed_servers(config),
        *dead_rules(config),
        *_chains(config, replacing),
        *_forbidden_commands(config),
        *slow_patterns(config),
    ]


# Names that nothing defines.


def _known_tools(config: Config, probed: ProbedTools, host_tools: Sequence[str]) -> list[str]:
    known = [*config.all_tools(), SYSTEM_MCP, DOWNLOAD, *host_tools]
    for system in config.systems.values():
        for operation in system["operations"].values():
            known += [f"mcp__{system['server']}__{tool}" for tool in operation["tools"]]
    for server, tools in probed.items():
        known += [config.canonical(f"mcp__{server}__{tool}") for tool in tools]
    return known


def _unknown_tools(route: Route, config: Config, probed: ProbedTools, known: list[str]) -> Iterator[Finding]:
    """Report each unknown tool. It is only a warning if a server that we haven't probed may have it."""
    names = [rung["tool"] for rung in route["preferences"]]
    if route["match"]:
        names += route["match"]["tools"]
    for name in names:
        if "*" in name or config.canonical(name) in known:
            continue
        server = split_tool(name)[0]
        is_typo = bool(did_you_mean(config.canonical(name), known, cutoff=0.9))
        if not server or is_typo or config.server_key(server) in map(config.server_key, probed):
            problem = f'unknown tool "{name}"{did_you_mean(name, known)}'
            yield Finding(ERROR, problem, 'correct the name, or describe the tool under "tools"')
        else:
            problem = f'"{name}" is not in the catalogue and no probe has seen it'
            yield Finding(WARNING, problem, CONFIRM_TOOL)


def _unknown_condition_servers(route: Route, config: Config, probed: ProbedTools) -> Iterator[Finding]:
    known = [*config.aliases, *probed]
    named = [server for rung in route["preferences"] for server in rung["conditions"]["mcpHealthy"]]
    for server in dict.fromkeys(named):
        if config.server_key(server) not in map(config.server_key, known):
            problem = f'mcpHealthy names the unknown server "{server}"{did_you_mean(server, known)}'
            yield Finding(WARNING, problem, "correct the name")


def _unknown_routed_servers(config: Config) -> Iterator[Finding]:
    known = {*config.servers, *config.tools_by_server, *config.system_of_server}
    for name in config.routed_servers:
        if config.server_key(name) not in known:
            problem = f'routedServers: "{name}" is not in the catalogue{did_you_mean(name, known)}'
            yield Finding(ERROR, problem, 'correct the name, or describe its tools under "tools"')


def _unknown_tasks(config: Config) -> Iterator[Finding]:
    """Report each one-word task of a recipe that nothing does. A task with a space is plain words."""
    known = [*known_tasks(config), *BUILT_IN_ROUTES]
    for name, recipe in config.recipes.items():
        for task in _tasks_in(recipe["steps"]):
            if task not in known and " " not in task:
                yield Finding(
                    ERROR,
                    f'recipes.{name}: unknown task "{task}"{did_you_mean(task, known)}',
                    "name a capability of some tool or a route, or say it in a few plain words",
                )


def _tasks_in(steps: list[RecipeStep]) -> Iterator[str]:
    for step in steps:
        if inner_steps := step["parallel"] or step["steps"]:
            yield from _tasks_in(inner_steps)
        else:
            yield step["task"] or ""


# Rungs that can never be named.


def _shadowed_rungs(route: Route) -> Iterator[Finding]:
    """Report each rung that an earlier one always wins over."""
    for earlier, later in combinations(route["preferences"], 2):
        is_same = earlier["tools"][0] in later["tools"] and earlier["command"] == later["command"]
        unreachable = f"{later['tool']} at priority {later['priority']} is unreachable"
        if is_same and (_is_unconditional(earlier) or earlier["conditions"] == later["conditions"]):
            problem = f"{unreachable}: {earlier['tool']} at priority {earlier['priority']} is the same rung"
            yield Finding(ERROR, problem, "remove one, or give the first a condition")
        elif earlier["tool"] == ASK and later["priority"] > earlier["priority"]:
            yield Finding(ERROR, f"{unreachable} after {ASK}, the last resort", f"put {ASK} last")


def _is_unconditional(rung: Rung) -> bool:
    """Return whether a rung needs nothing but its tool. Its own server's health is no extra condition."""
    own_server = split_tool(rung["tools"][0])[0]
    other_servers = [server for server in rung["conditions"]["mcpHealthy"] if server != own_server]
    conditions = rung["conditions"] | {"mcpHealthy": other_servers}
    return not rung["command"] and not any(conditions.values())


def _misplaced_rungs(route: Route, config: Config) -> Iterator[Finding]:
    """Report each rung whose tool can't do the kind of work that its route covers."""
    for tool in (rung["tool"] for rung in route["preferences"]):
        cannot_edit = tool != ASK and config.is_catalogued(tool) and config.tool(tool)["role"] == "other"
        if tool in (SYSTEM_MCP, DOWNLOAD) and route["operation"] != CLOUD_ROUTE:
            yield Finding(ERROR, f"{tool} is unreachable outside the cloud route", "name the tool itself")
        elif cannot_edit and route["operation"] == LOCAL_ROUTE:
            yield Finding(ERROR, f"{tool} is unreachable: it can't change files", "remove it")


# Redirects that work against each other.


def _cycles(config: Config, replacing: list[Route]) -> Iterator[Finding]:
    """Report the first cycle of redirects, if there is one."""
    # For each source and target, the route that redirects from the one to the other.
    redirects: dict[str, dict[str, str]] = {}
    for route in _active_routes(config):
        for source in _sources(route, config):
            for target in _targets(source, route, config):
                from_source = redirects.setdefault(source, {})
                for label in _matched_as(target, route, replacing):
                    from_source[label] = route["operation"]
    try:
        TopologicalSorter(redirects).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        routes = dict.fromkeys(redirects[source][target] for source, target in pairwise(cycle))
        problem = f"redirects form a cycle: {' -> '.join(cycle)} (routes {', '.join(routes)})"
        yield Finding(ERROR, problem, "let these routes agree on one order")


def _chains(config: Config, replacing: list[Route]) -> Iterator[Finding]:
    """Report a user's rule that names a command which another rule replaces.

    A call that we have named always passes, so the first rule would undo the second.
    """
    for route in _active_routes(config):
        for rung in route["preferences"]:
            if route["pack"] or not rung["command"]:
                continue
            if replaced := _matched_as(_label(rung, config), route, replacing):
                problem = f"it names `{rung['command']}`, though another rule replaces {replaced[0]}"
                yield Finding(
                    WARNING, f"routes[{route['operation']}]: {problem}", "name what that rule prefers"
                )


def _forbidden_commands(config: Config) -> Iterator[Finding]:
    """Report a user's rule that sends the agent to a command or a tool which a firm rule forbids."""
    bans = [route for route in config.routes.values() if route["mode"] == "never"]
    for route in _active_routes(config):
        if route["pack"] or not route["match"]:
            continue
        for ban in bans:
            if ban is not route and (forbidden := _forbidden_by(ban, route, config)):
                problem = f"it names `{forbidden[0]}`, which the firm rule {ban['operation']} forbids"
                yield Finding(WARNING, f"routes[{route['operation']}]: {problem}", "name something else")


def _forbidden_by(ban: Route, route: Route, config: Config) -> list[str]:
    rungs = better_rungs(route)
    commands = [route["after"], *(rung["command"] or "" for rung in rungs)]
    commands = [command.replace("{}", words) for command in commands for words in programs_of(route) or [""]]
    forbidden = [command for command in commands if command and catches(ban, command)]
    if ban["match"] and is_on_whole_tools(ban["match"]):
        tools = [rung["tool"] for rung in rungs if not rung["command"]]
        forbidden += [tool for tool in tools if config.covers(ban["match"]["tools"], tool)]
    return forbidden


def _blocked_prerequisites(route: Route, config: Config) -> Iterator[Finding]:
    """Report a route that redirects a tool which must be used before the route's own target."""
    match = route["match"]
    if not match or match["programs"] or config.mode_of(route) == "off":
        return
    if not match["tools"] and not match["paths"]:
        return
    for rung, prerequisite in _prerequisites(route, config):
        if match["tools"] and not config.covers(match["tools"], prerequisite):
            continue
        if _label(rung, config) in _targets(config.group_of(prerequisite), route, config):
            problem = f"it redirects {prerequisite}, the prerequisite of its own target {rung['tool']}"
            yield Finding(ERROR, problem, f"rank {prerequisite} first, or take it out of the match")


def _diverted_prerequisites(config: Config) -> Iterator[Finding]:
    """Report a route that redirects a tool which must be used before another route's target."""
    prerequisites = [
        (name, rung["tool"], prerequisite)
        for name, route in config.routes.items()
        for rung, prerequisite in _prerequisites(route, config)
    ]
    for route in _active_routes(config):
        match = route["match"]
        if not match or match["paths"]:
            continue
        for other_route, tool, prerequisite in prerequisites:
            if other_route == route["operation"] or not config.covers(match["tools"], prerequisite):
                continue
            if any(_targets(prerequisite, route, config)):
                problem = f"it redirects {prerequisite}, the prerequisite of {tool} in {other_route}"
                yield Finding(
                    WARNING, f"routes[{route['operation']}]: {problem}", "narrow its match with paths"
                )


def _prerequisites(route: Route, config: Config) -> Iterator[tuple[Rung, str]]:
    """Yield each rung of a route with each tool that must be used before it."""
    for rung in route["preferences"]:
        for prerequisite in config.tool(rung["tool"])["preconditions"]:
            yield rung, prerequisite


def _active_routes(config: Config) -> list[Route]:
    return [route for route in config.routes.values() if config.mode_of(route) != "off"]


def _replacing_rules(config: Config) -> list[Route]:
    """Return the ordinary rules on commands that are sure to apply in this project.

    When two packs turn each other's programs away, as those of two package managers do, the project's files
    decide which one applies.
    """
    rules = [route for route in _active_routes(config) if programs_of(route)]
    preferred = {
        (route["pack"], rung["command"].split()[0])
        for route in rules
        for rung in route["preferences"]
        if route["pack"] and rung["command"]
    }

    def is_contested(route: Route) -> bool:
        programs = {words.split()[0] for words in programs_of(route)}
        return any(program in programs and pack != route["pack"] for pack, program in preferred)

    rules = [route for route in rules if not (route["pack"] and is_contested(route))]
    return [route for route in rules if route["preferences"] or not is_firm(route)]


def _label(rung: Rung, config: Config) -> str:
    if rung["command"]:
        return f"`{rung['command']}`"
    return config.group_of(rung["tool"])


def _sources(route: Route, config: Config) -> list[str]:
    """Return the labels of the tools or commands that a route may redirect."""
    match = route["match"]
    if match and match["programs"]:
        return [f"`{program}`" for program in match["programs"]]
    if match:
        return [config.group_of(tool) for tool in match["tools"]]
    if route["operation"] == LOCAL_ROUTE:
        lower_rungs = route["preferences"][1:]
        return [_label(rung, config) for rung in lower_rungs if config.tool(rung["tool"])["role"] == "editor"]
    return []


def _targets(source: str, route: Route, config: Config) -> Iterator[str]:
    """Yield the labels of the rungs that a route prefers to `source`."""
    for rung in route["preferences"]:
        target = _label(rung, config).replace("{}", source.strip("`"))
        if target == source or (target == BASH and source.startswith("`")):
            return
        if target != ASK:
            yield target


def _matched_as(target: str, route: Route, replacing: list[Route]) -> list[str]:
    """Return the labels under which other routes would redirect a target of `route`.

    A route on a program matches every command that starts with it, so one on `rg` matches `rg -n`.
    """
    if not target.startswith("`"):
        return [target]
    command = target[1:-1]
    labels = []
    for other in replacing:
        if other["operation"] == route["operation"] or not catches(other, command):
            continue
        for words in programs_of(other):
            # A rule on `uv run` beside one on `uv` is a special case of it, and doesn't lead into it.
            is_special_case = any(includes(words, own) for own in programs_of(route))
            if includes(words, command) and not is_special_case:
                labels.append(f"`{words}`")
    return labels
