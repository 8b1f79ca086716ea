"""Decide a proposed call, and change nothing. The hook, the dry run and replay all come through `judge`."""

from __future__ import annotations

from router.classify.analyse import analyse_call
from router.classify.call import shell_command
from router.model.kinds import PASS
from router.policy.decision import Decision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.model.config import Route
    from router.model.tools import ToolCall
    from router.policy.facts import Facts
    from router.policy.job import Job


def judge(call: ToolCall, facts: Facts) -> Decision:
    analysis, jobs = find_jobs(call, facts)
    if not jobs:
        return Decision([], f"not parsed: {analysis.unparsed}" if analysis.unparsed else "")
    from router.policy.decide import decide

    if facts.memory.session["turnOff"]:
        return Decision(analysis.classes, "the prompt turned routing off for this turn")
    passes = []
    for job in jobs:
        decision = decide(job)
        if decision.action != PASS or decision.would or decision.is_final:
            return decision
        passes.append(decision)
    # A job whose rungs were tried says more about why the call passes than one that was exempt.
    return max(reversed(passes), key=lambda each: (bool(each.notice), bool(each.trace)))


def find_jobs(call: ToolCall, facts: Facts) -> tuple[Analysis, list[Job]]:
    config = facts.config
    command = shell_command(call, config)
    routes = _turn_routes(command, facts)
    needs_parse = bool(routes)
    if config.triggers:
        from router.classify.triggers import candidate_routes

        own, own_need_parse = candidate_routes(call, command, facts.place.cwd, config)
        routes, needs_parse = own + routes, needs_parse or own_need_parse
    analysis = analyse_call(call, config, facts.place, always_parse=needs_parse)
    if not needs_parse and not analysis.classes:
        return analysis, []

    from router.policy.routes import jobs_of

    return analysis, jobs_of(call, analysis, routes, facts)


def _turn_routes(command: str, facts: Facts) -> list[Route]:
    """The routes that this turn's prompt set up. The word test keeps other commands from reading state."""
    keywords = facts.config.prompt_routing["keywords"]
    if not any(word in command for pair in keywords.items() for word in pair):
        return []
    from router.policy.routes import turn_route

    return [turn_route(entry, facts.config) for entry in facts.memory.session["turnRoutes"]]
