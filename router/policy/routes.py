"""Which routes a call falls under."""

from __future__ import annotations

from router.classify.work import CLOUD, LOCAL
from router.config.compiled import BUILT_IN_ROUTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.work import Analysis
    from router.config.compiled import Config
    from router.policy.facts import Facts
    from router.policy.job import Job


def jobs_of(call: ToolCall, analysis: Analysis, own_routes: list[Json], facts: Facts) -> list[Job]:
    """The user's own routes first, as the more specific, then the one class that decides."""
    jobs: list[Job] = []
    for route in own_routes:
        from router.classify.matches import find_match

        if found := find_match(route["match"], call, analysis, facts.config, facts.place):
            from router.policy.matched import MatchedJob

            jobs.append(MatchedJob(route, call, analysis, facts, found))
    # A command may do more than a route matched. Any other call is one thing, and its own route decides it.
    is_claimed = not analysis.commands and any(facts.mode(job.route) != "off" for job in jobs)
    if (classes := analysis.classes) and not is_claimed:
        route = facts.config["routes"][BUILT_IN_ROUTES[classes[0]]]
        jobs.append(_job_type(classes[0])(route, call, analysis, facts))
    return jobs


def turn_route(entry: Json, config: Config) -> Json:
    """A route that lasts one turn: from a server's CLI to its tools, the prompt's best matches first."""
    wildcard = f"mcp__{config.server_key(entry['server'])}__*"
    blank = config["blankRoute"]
    return {
        **blank,
        "operation": f"prompt:{entry['server']}",
        "message": f"the user's prompt asked for the {entry['server']} server",
        "match": blank["match"] | {"programs": entry["programs"]},
        "preferences": [blank["preferences"][0] | {"tool": wildcard, "tools": [*entry["tools"], wildcard]}],
    }


def _job_type(work_class: str) -> type[Job]:
    if work_class == LOCAL:
        from router.policy.local import LocalJob

        return LocalJob
    if work_class == CLOUD:
        from router.policy.cloud import CloudJob

        return CloudJob
    from router.policy.adhoc import AdhocJob

    return AdhocJob
