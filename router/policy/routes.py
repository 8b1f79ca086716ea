"""Which routes a call falls under."""

from __future__ import annotations

from router.base.errors import SlowPattern
from router.config.compiled import BUILT_IN_ROUTES
from router.model.kinds import CLOUD, LOCAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis
    from router.config.compiled import Config
    from router.model.config import Route
    from router.model.memory import TurnRoute
    from router.model.sets import WorkClass
    from router.model.tools import ToolCall
    from router.policy.facts import Facts
    from router.policy.job import Job
    from router.policy.matched import MatchedJob


def jobs_of(call: ToolCall, analysis: Analysis, own_routes: list[Route], facts: Facts) -> list[Job]:
    """Routes with a match first, as the more specific, then the one class that decides."""
    jobs: list[Job] = list(_matched_jobs(call, analysis, own_routes, facts)) if own_routes else []
    # A command may do more than a route matched. Any other call is one thing, and its own route decides it.
    is_claimed = not analysis.commands and any(
        facts.mode(job.route) != "off" and not job.notice for job in jobs
    )
    if (classes := analysis.classes) and not is_claimed:
        route = facts.config.routes[BUILT_IN_ROUTES[classes[0]]]
        # A swap elsewhere in the command would let its edit or its request through as the call that we named.
        working = {work.program for works in (analysis.cloud, analysis.local) for work in works}
        later = [job for job in jobs if working and job.is_apart_from(working)]
        sooner = [job for job in jobs if job not in later]
        jobs = [*sooner, _job_type(classes[0])(route, call, analysis, facts), *later]
    return jobs


def _matched_jobs(call: ToolCall, analysis: Analysis, routes: list[Route], facts: Facts) -> list[MatchedJob]:
    from router.classify.matches import Matched, find_matches

    def fits(globs: list[str], path: str) -> bool:
        from router.policy.checkouts import fits_globs

        return fits_globs(globs, path, facts)

    found: list[tuple[Route, Matched]] = []
    for route in routes:
        try:
            found += [
                (route, each) for each in find_matches(route, call, analysis, facts.config, facts.place, fits)
            ]
        except SlowPattern as slow:
            found.append((route, Matched(None, [], [], problem=str(slow))))
    if not found:
        return []
    from router.policy.matched import MatchedJob

    jobs = [MatchedJob(route, call, analysis, facts, each) for route, each in found]
    for job in jobs:
        job.others = jobs
    return jobs


def turn_route(entry: TurnRoute, config: Config) -> Route:
    """A route that lasts one turn: from a server's CLI to its tools, the prompt's best matches first."""
    wildcard = f"mcp__{config.server_key(entry['server'])}__*"
    blank = config.blank_route
    return {
        **blank,
        "isForTurn": True,
        "operation": f"prompt:{entry['server']}",
        "message": f"the user's prompt asked for the {entry['server']} server",
        "match": blank["match"] and blank["match"] | {"programs": entry["programs"]},
        "preferences": [blank["preferences"][0] | {"tool": wildcard, "tools": [*entry["tools"], wildcard]}],
    }


def _job_type(work_class: WorkClass) -> type[Job]:
    if work_class == LOCAL:
        from router.policy.local import LocalJob

        return LocalJob
    if work_class == CLOUD:
        from router.policy.cloud import CloudJob

        return CloudJob
    from router.policy.adhoc import AdhocJob

    return AdhocJob
