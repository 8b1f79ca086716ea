"""The agent proposes a call. Find out what it does, and let it pass at once when there is nothing to say.

Two kinds of call are settled here: one that no route covers, and an edit by the best tool that the agent has.
Every other call goes to the engine.
"""

from __future__ import annotations

from router.front.calls import ASK, split_tool
from router.front.checkouts import fits_globs
from router.front.config import FIRM_MODES, LOCAL_ROUTE
from router.front.errors import SlowPattern
from router.front.memory import file_target, is_complete, probed_tools
from router.front.paths import absolute
from router.front.prefilter import candidate_routes, may_have_class
from router.front.work import Analysis, CloudWork, LocalWork, ToolSwap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.calls import ToolCall
    from router.front.classify.matches import Matched
    from router.front.config import Config
    from router.front.context import Context
    from router.front.work import Place
    from router.model.config import Route, Rung
    from router.model.memory import TurnRoute
    from router.model.sets import FileAction

# These are reasons for a pass. The policy gives the same ones.
MODE_IS_OFF = "the mode is off"
NO_BETTER_TOOL = "no usable tool ranks above the proposed call"
_FILE_ACTIONS: dict[str, FileAction] = {"create-file": "write", "append-file": "append"}


class Examined:
    """A call, the work that it visibly does, and the rules that it matches.

    A rule is a route with a `match`.
    """

    __slots__ = ("analysis", "call", "matches")

    def __init__(self, call: ToolCall, analysis: Analysis, matches: list[tuple[Route, Matched]]) -> None:
        self.call = call
        self.analysis = analysis
        self.matches = matches

    @property
    def is_routed(self) -> bool:
        """Whether any route covers the call."""
        return bool(self.matches or self.analysis.classes)


def on_proposed(call: ToolCall, context: Context) -> None:
    examined = examine(call, context)
    analysis = examined.analysis
    if not examined.is_routed:
        context.commit()
        reason = analysis.reason_for_no_class
        context.log({"event": "call", "id": call.id, "tool": call.tool, "action": "pass", "reason": reason})
    elif reason := _reason_to_pass_an_edit(examined, context):
        context.commit()
        context.log(
            {
                "event": "call",
                "id": call.id,
                "tool": call.tool,
                "classes": analysis.classes,
                "route": LOCAL_ROUTE,
                "action": "pass",
                "program": call.tool,
                "subject": analysis.local[0].paths[0],
                "reason": reason,
            }
        )
    else:
        from router.engine.proposals import answer_proposal

        answer_proposal(examined, context)
    if (checks := context.config.checks) and not context.reply.denial:
        from router.front.checks import note_start  # Only a config with an `after` rule needs it.

        note_start(call, checks, context, analysis)
        context.commit()


def examine(call: ToolCall, context: Context) -> Examined:
    """Read a call, classify it and match it against the rules. This changes nothing."""
    config = context.config
    call.read(config, context.place.cwd)
    place = context.place.of(call)
    routes, needs_parse = candidate_routes(call, config, place, context.disk)
    if turn_routes := _routes_of_this_turn(call.command, context):
        routes += turn_routes
        needs_parse = True

    analysis = analyse_call(call, config, place, needs_parse)
    if not routes or not (needs_parse or analysis.classes or analysis.unparsed):
        return Examined(call, analysis, [])
    return Examined(call, analysis, _match(routes, call, analysis, context))


def _match(
    routes: list[Route], call: ToolCall, analysis: Analysis, context: Context
) -> list[tuple[Route, Matched]]:
    # The word test spares most calls from loading the matcher.
    from router.front.classify.matches import Matched, find_matches

    def fits(globs: list[str], path: str) -> bool:
        return fits_globs(globs, path, context)

    matches = []
    for route in routes:
        try:
            found = find_matches(route, call, analysis, context, fits)
        except SlowPattern as slow:
            found = [Matched(None, [], [], problem=str(slow))]
        if analysis.unparsed and route["mode"] in FIRM_MODES and _has_words_of(route, call.command):
            # We can't tell whether the command breaks the rule, and its size must not be a way around it.
            found = [Matched(None, [], [])]
        matches += [(route, matched) for matched in found]
    return matches


def _has_words_of(route: Route, command: str) -> bool:
    """Return whether a command that passed a rule's word test also mentions a file that the rule protects."""
    globs = route["match"]["writes"] if route["match"] else []
    literal_parts = [max(glob.replace("?", "*").split("*"), key=len).strip("/") for glob in globs]
    return not globs or any(part in command for part in literal_parts)


def analyse_call(call: ToolCall, config: Config, place: Place, always_parse: bool = False) -> Analysis:
    """Return the work of a call, after `ToolCall.read`: by its command for a shell, and else by the
    catalogue.
    """
    analysis = Analysis()
    if call.command:
        if always_parse or may_have_class(call.command, place.programs):
            # The word test spares most commands from loading the parser.
            from router.front.classify.bash import analyse

            return analyse(call.command, place)
    elif config.tool(call.tool)["role"] == "editor":
        paths = [call.path, *(absolute(path, place.cwd) for path in call.more_paths)]
        analysis.local = [
            _edit_of(path, call, config) for path in paths if path and not place.is_scratch(path)
        ]
    elif call.server and (system := config.system_of(call.server)):
        # Only a cloud system's tools need this module.
        from router.front.systems import is_mutating_tool

        if is_mutating_tool(call.tool, system):
            analysis.cloud.append(CloudWork(call.tool, "mcp"))
    return analysis


def _edit_of(path: str, call: ToolCall, config: Config) -> LocalWork:
    """Describe what an edit tool's call does to one file."""
    work = LocalWork(call.tool, [path], _FILE_ACTIONS.get(call.task, "change"))
    if isinstance(content := call.values.get("content"), str):
        work.content = content

    old = call.values.get("old")
    new = call.values.get("new")
    if old and isinstance(old, str) and isinstance(new, str):
        expected = call.values.get("count", 1)
        if call.values.get("all") is True:
            expected = 0  # Any number of matches will do.
        work.change = ToolSwap(old, new, expected)

    template = config.tool(call.tool)["arguments"].get(call.task, {})
    has_unknown_option = any(value is True and key not in template for key, value in call.input.items())
    if call.stays:
        work.needs_shell = call.stays
    elif old == "" or has_unknown_option:
        work.needs_shell = "it has an option that no other tool is known to match"
    return work


def _routes_of_this_turn(command: str, context: Context) -> list[Route]:
    """Return the routes that this turn's prompt set up by naming a server."""
    keywords = context.config.prompt_routing["keywords"]
    # Looking for the words first spares other commands from opening the session's memory.
    if not any(word in command for keyword_and_server in keywords.items() for word in keyword_and_server):
        return []
    return [_turn_route(entry, context.config) for entry in context.memory.session["turnRoutes"]]


def _turn_route(entry: TurnRoute, config: Config) -> Route:
    """Make a route from a server's CLI to its tools. The tools that fit the prompt best come first."""
    any_tool = f"mcp__{config.server_key(entry['server'])}__*"
    route = config.blank_route.copy()
    route["isForTurn"] = True
    route["operation"] = f"prompt:{entry['server']}"
    route["message"] = f"the user's prompt asked for the {entry['server']} server"
    if route["match"]:
        route["match"] = route["match"] | {"programs": entry["programs"]}
    route["preferences"] = [
        route["preferences"][0] | {"tool": any_tool, "tools": [*entry["tools"], any_tool]}
    ]
    return route


def _reason_to_pass_an_edit(examined: Examined, context: Context) -> str:
    """Return why an edit tool's call passes, when that is plain. Otherwise the policy must decide."""
    call = examined.call
    if call.command or examined.matches or not examined.analysis.local:
        return ""
    if context.memory.session["turnOff"] or _has_history(examined, context):
        return ""
    route = context.config.routes[LOCAL_ROUTE]
    if context.mode(route) == "off":
        return MODE_IS_OFF
    if not route["preferences"]:
        return ""

    rungs = _rungs_above(call, route, context.config)
    if examined.analysis.local[0].needs_shell:
        # No other edit tool can make this change, so only a shell could take it over.
        rungs = [rung for rung in rungs if context.config.tool(rung["tool"])["role"] == "shell"]
    if rungs and _may_have_any([tool for rung in rungs for tool in rung["tools"]], context):
        return ""
    return NO_BETTER_TOOL


def _has_history(examined: Examined, context: Context) -> bool:
    """Return whether an earlier redirect or failure may bear on this edit."""
    agent = context.memory.agent
    if agent["evicted"] or examined.call.id in agent["pending"]:
        return True
    group = context.config.group_of(examined.call.tool)
    targets = [file_target(work.paths[0]) for work in examined.analysis.local]
    for target, job in agent["jobs"].items():
        # A job of another route may have sent the agent to this tool, for code or a file under another name.
        if target in targets or (job["named"]["group"] == group and job["route"] != LOCAL_ROUTE):
            return True
    return False


def _rungs_above(call: ToolCall, route: Route, config: Config) -> list[Rung]:
    """Return the rungs that rank above the call's own tool. A tool that the route doesn't list ranks last."""
    rungs = [rung for rung in route["preferences"] if rung["tool"] != ASK]
    for own in rungs:
        is_plain = not own["command"] and not own["conditions"]["runtime"]
        if is_plain and config.covers(own["tools"], call.tool):
            return [rung for rung in rungs if rung["priority"] < own["priority"]]
    return rungs


def _may_have_any(tools: list[str], context: Context) -> bool:
    """Return False only when all the tools are MCP tools, and there is no sign of any of their servers."""
    config = context.config
    abilities = context.host.abilities
    servers = {split_tool(tool)[0] for tool in tools}
    # One host's transcript names servers and not their tools. Only the back can read a tool list from that.
    names_only_servers = abilities.records_tools and not abilities.lists_tools
    if "" in servers or names_only_servers:
        return True

    listing, cursor = context.host.read_listing(context.request, context.memory.cursor)
    context.note_listing(listing, cursor)
    names = [*listing["loaded"], *listing["deferred"]]
    present = {split_tool(name)[0] for name in names}
    if not is_complete(listing):
        present.update(split_tool(name)[0] for name in context.memory.agent["worked"])
        present.update(probed_tools(context.memory.health))
    wanted = {config.server_key(server) for server in servers}
    return any(config.server_key(server) in wanted for server in present if server)
