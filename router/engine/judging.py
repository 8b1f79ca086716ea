"""Decide a proposed call, and change nothing.

The hook, the dry run and the replay all come through `judge`.
"""

from __future__ import annotations

from router.engine.other_rules import with_other_rules, with_unmet_rules
from router.engine.rewriting import consider_rewrite
from router.engine.swapped_bans import broken_through_swaps
from router.facts.live import LiveFacts
from router.front.calls import ToolCall
from router.front.proposals import Examined, examine
from router.policy import firm
from router.policy.decide import Decision, decide, was_redirected
from router.policy.job import Job
from router.policy.matched import MatchedJob
from router.policy.routes import jobs_of


def judge(call: ToolCall, facts: LiveFacts, examined: Examined | None = None) -> Decision:
    """Return the decision on a call. A hook passes what the front has `examined`, to save parsing twice."""
    examined = examined or examine(call, facts.context)
    analysis = examined.analysis
    if not examined.is_routed:
        return Decision([], analysis.reason_for_no_class)
    if facts.memory.session["turnOff"]:
        return Decision(analysis.classes, "the prompt turned routing off for this turn")

    jobs = jobs_of(call, analysis, examined.matches, facts)
    broken = firm.broken_rules(jobs)
    facts.broken_through_swaps = broken_through_swaps(jobs, broken, facts)
    broken = firm.firm_first(broken + facts.broken_through_swaps)
    if broken and facts.mode(broken[0].route) == "never":
        return with_other_rules(broken[0], jobs, firm.stop(broken[0]), firm.stop, facts)
    if not all(map(firm.is_granted, broken)):
        return with_unmet_rules(firm.ask(broken), jobs, facts)
    decision = _decide_jobs(jobs, facts)
    consider_rewrite(call, decision, facts)
    decision.grants = [job.route["operation"] for job in broken]
    return decision


def _decide_jobs(jobs: list[Job], facts: LiveFacts) -> Decision:
    """Return the first decision that does more than let the call pass, or else the most telling pass."""
    passes = []
    for job in jobs:
        decision = decide(job)
        if decision.is_final:
            return _after_excuse(job, jobs, decision, facts)
        if decision.action != "pass" or decision.would:
            return with_other_rules(job, jobs, decision, decide, facts)
        passes.append(decision)
    # Every job lets the call pass. We report the last one that has a notice, or else whose rungs were tried.
    return max(reversed(passes), key=lambda decision: (bool(decision.notice), bool(decision.trace)))


def _after_excuse(excused: Job, jobs: list[Job], excuse: Decision, facts: LiveFacts) -> Decision:
    """Return the decision on a call of which an earlier redirect excuses one job.

    A redirect tells the agent of every rule that its call breaks, so the very same call is excused from all.
    Any other call may break rules that the agent has not heard of.
    """
    if excuse.action != "pass" or was_redirected(excused):
        return excuse
    for job in jobs[jobs.index(excused) + 1 :]:
        if not isinstance(job, MatchedJob) or not _is_separate(job, excused):
            continue
        decision = decide(job)
        if decision.action == "redirect":
            return with_other_rules(job, jobs, decision, decide, facts)
        if decision.is_final and was_redirected(job):
            return decision
    return excuse


def _is_separate(job: MatchedJob, other: Job) -> bool:
    """Return False if two jobs only offer different replacements for the same work."""
    if job.is_requirement() or other.is_requirement():
        return True
    if job.line is None:
        return False
    is_on_files = isinstance(other, MatchedJob) and other.line is None
    return is_on_files or job.line.command not in other.own_commands()
