"""Make the jobs of a call: one for each rule that it matches, and one for its class."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front.analysis import Analysis
from router.front.calls import ToolCall
from router.front.classify.matches import Matched
from router.front.config import BUILT_IN_ROUTES
from router.model.facts import Facts
from router.policy.adhoc import AdhocJob
from router.policy.cloud import CloudJob
from router.policy.job import Job
from router.policy.local import LocalJob
from router.policy.matched import MatchedJob

if TYPE_CHECKING:
    from router.model.config import Route

_JOB_TYPES: dict[str, type[Job]] = {
    "cloud-modify": CloudJob,
    "local-modify": LocalJob,
    "adhoc-exec": AdhocJob,
}


def jobs_of(
    call: ToolCall, analysis: Analysis, matches: list[tuple[Route, Matched]], facts: Facts
) -> list[Job]:
    """Return the jobs in the order in which they are decided. Rules come first, as they are more specific."""
    rule_jobs = _prerequisite_jobs(call, analysis, matches, facts)
    for route, matched in matches:
        if route["preferences"] or not route["after"]:
            rule_jobs.append(MatchedJob(route, call, analysis, facts, matched))
    for job in rule_jobs:
        job.others = rule_jobs
    # A command may do more than what a rule matched. Any other call does one thing, so its rule decides it.
    has_a_rule = any(
        facts.mode(job.route) != "off" and not job.notice and not job.spares_committed_files
        for job in rule_jobs
    )
    if not analysis.classes or (has_a_rule and not analysis.commands):
        return list(rule_jobs)

    work_class = analysis.classes[0]
    class_job = _JOB_TYPES[work_class](
        facts.config.routes[BUILT_IN_ROUTES[work_class]], call, analysis, facts
    )
    # A rule about another part of the command must wait for the class. Otherwise its replacement, which we
    # never redirect in turn, would carry the edit or the request through.
    working_programs = {work.program for works in (analysis.cloud, analysis.local) for work in works}
    later = [job for job in rule_jobs if working_programs and job.is_apart_from(working_programs)]
    sooner = [job for job in rule_jobs if job not in later]
    return [*sooner, class_job, *later]


def _prerequisite_jobs(
    call: ToolCall, analysis: Analysis, matches: list[tuple[Route, Matched]], facts: Facts
) -> list[MatchedJob]:
    """These come before the other rules' jobs, because their ready call makes those rules' swaps too."""
    checks = facts.config.checks
    if not checks:
        return []
    from router.policy.prerequisite import PrerequisiteJob  # It loads the parser, which an edit doesn't need.

    return [
        PrerequisiteJob(route, call, analysis, facts, matched, checks)
        for route, matched in matches
        if route["after"] in checks["by_text"]
    ]
