"""The agent proposes a call. Find out what it does, and let it pass at once when there is nothing to say.

Two kinds of call are settled here: one that no route covers, and an edit by the best tool that the agent has.
Every other call goes to the engine.
"""

from __future__ import annotations

from router.front.analysis import Analysis
from router.front.config import FIRM_MODES, LOCAL_ROUTE
from router.front.errors import SlowPattern
from router.front.prefilter import may_have_class
from router.front.rule_filter import candidate_routes, may_bear_on_checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Place
    from router.front.calls import ToolCall
    from router.front.classify.matches import Matched
    from router.front.config import Config
    from router.front.context import Context
    from router.model.config import Route
    from router.model.memory import TurnRoute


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
    checks = context.config.checks
    # A rewritten call runs another command, so its steps are noted when it ends.
    runs_as_proposed = not context.reply.denial and not context.reply.rewrite
    if checks and runs_as_proposed and (not call.command or may_bear_on_checks(call.command, checks)):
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

    matches = []
    for route in routes:
        try:
            found = find_matches(route, call, analysis, context)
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
        from router.front.edits import edits_of  # A command doesn't need it.

        analysis.local = edits_of(call, config, place)
    elif call.server and (system := config.system_of(call.server)):
        # Only a cloud system's tools need these modules.
        from router.front.systems import is_mutating_tool
        from router.front.work import CloudWork

        if is_mutating_tool(call.tool, system):
            analysis.cloud.append(CloudWork(call.tool, "mcp"))
    return analysis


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
    if examined.call.command or examined.matches or not examined.analysis.local:
        return ""
    from router.front.edits import reason_to_pass  # A command doesn't need it.

    return reason_to_pass(examined, context)
