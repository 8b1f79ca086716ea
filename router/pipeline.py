"""One proposed call: gather the facts, ask the policy, record the result.

The hook, the dry run and replay all come through `judge`.
"""

from __future__ import annotations

from router.classify.analyse import analyse_call
from router.classify.call import shell_command
from router.config.compiled import BUILT_IN_ROUTES, split_tool
from router.policy.decision import PASS, REDIRECT, Decision
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.work import Analysis
    from router.policy.job import Job
    from router.world import World


def judge(call: ToolCall, world: World) -> Decision:
    """Decide, and change nothing."""
    analysis, jobs = find_jobs(call, world)
    if not jobs:
        return Decision([], f"not parsed: {analysis.unparsed}" if analysis.unparsed else "")
    from router.policy.decide import decide

    if world.session["turnOff"]:
        return Decision(analysis.classes, "the prompt turned routing off for this turn")
    for job in jobs:
        decision = decide(job)
        if decision.action != PASS or decision.would or decision.settled:
            break
    return decision


def find_jobs(call: ToolCall, world: World) -> tuple[Analysis, list[Job]]:
    config = world.config
    command = shell_command(call, config)
    routes = config["ownRoutes"] + _turn_routes(command, world)
    if routes and command:
        from router.classify.matches import needs_parse

        routes = [route for route in routes if needs_parse(route["match"], command, call.tool, config)]
    if call.server and command:
        world.place.cwd = world.folders.project  # an MCP shell doesn't follow Bash's cd
    analysis = analyse_call(call, config, world.place, always_parse=bool(routes))
    if not routes and not analysis.classes:
        return analysis, []

    from router.policy.routes import jobs_of

    return analysis, jobs_of(call, analysis, routes, world)


def _turn_routes(command: str, world: World) -> list[Json]:
    """The routes that this turn's prompt set up. The word test keeps other commands from reading state."""
    keywords = world.config["promptRouting"]["keywords"]
    if not any(word in command for pair in keywords.items() for word in pair):
        return []
    from router.policy.routes import turn_route

    return [turn_route(entry, world.config) for entry in world.session["turnRoutes"]]


def record(call: ToolCall, decision: Decision, world: World) -> None:
    """Remember and log a decision. It is softened to advice if it can't be remembered."""
    if decision.route and not _remember(call, decision, world):
        return
    if not world.store.commit():
        decision.notice = ""
        if decision.action == REDIRECT:
            decision.soften("the redirect could not be recorded, so its repeat would not be recognised")
        elif decision.advice:
            decision.action, decision.reason = PASS, "advice that can't be recorded would come on every call"
    world.log(
        "call",
        id=call.id,
        tool=call.tool,
        classes=decision.classes,
        route=decision.route,
        action=decision.action,
        would=decision.would,
        named=decision.tool,
        program=decision.program,
        subject=decision.subject,
        reason=decision.reason,
        repeat=decision.repeat or None,
    )


def _remember(call: ToolCall, decision: Decision, world: World) -> bool:
    """False when a second install has answered this very call already."""
    from router.policy.progress import earlier_action, note_decision

    if earlier := earlier_action(world.agent, call):
        if earlier != REDIRECT:
            decision.action = PASS
        return False
    note_decision(world.agent, call, decision, world.now, world.config.tool(call.tool)["role"] == "editor")
    if decision.advice:
        add_bounded(world.session["advised"], decision.advice, MAX_ENTRIES)
    if decision.notice and not add_bounded(world.health["notices"], decision.notice, MAX_ENTRIES):
        decision.notice = ""
    if decision.action == REDIRECT:
        start_trial(decision.tool, decision.targets[0], world)
    prepare_copies(decision.route, decision.message, world)
    return True


def start_trial(tool: str, target: str, world: World) -> None:
    """Naming a server whose breaker is half open uses up its one trial."""
    from router.health import breaker

    if entry := world.health["servers"].get(split_tool(tool)[0]):
        breaker.start_trial(entry["breaker"], world.caller.id, target, world.now)


def prepare_copies(route: str, message: str, world: World) -> None:
    """A folder that a message tells the agent to download into must exist, and be private."""
    if route == BUILT_IN_ROUTES["cloud-modify"] and world.copies_folder() in message:
        from router.cloud.copies import prepare

        prepare(world.copies_folder())
