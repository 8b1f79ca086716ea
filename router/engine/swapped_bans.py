"""A firm or an asking rule also holds for a command that another rule would swap for the one it names.

Where pnpm replaces npm, a ban on `pnpm dev` is a ban on `npm run dev` too. Otherwise that call would pass
both rules, since we suggest nothing that a firm rule stops.
"""

from __future__ import annotations

from router.facts.live import LiveFacts
from router.policy.job import Job
from router.policy.matched import MatchedJob
from router.rules.replacements import replacement_words


def broken_through_swaps(jobs: list[Job], broken: list[Job], facts: LiveFacts) -> list[Job]:
    """Return a job for each firm or asking rule, beyond the `broken` ones, that covers a swapped command."""
    if not facts.config.firm_rules:
        return []
    found: dict[str, Job] = {}
    for job in jobs:
        if isinstance(job, MatchedJob) and job.line:
            for other in _broken_by_swap(job, facts):
                found.setdefault(other.route["operation"], other)
    known = {job.route["operation"] for job in broken}
    return [job for name, job in found.items() if name not in known]


def _broken_by_swap(job: MatchedJob, facts: LiveFacts) -> list[Job]:
    for rung in job.route["preferences"]:
        words = replacement_words(rung, job.program)
        if not words:
            continue
        stopping = _rules_on_same_task(job, words, facts)
        # Finding the best offer may read many files, so it comes last.
        if not stopping or job.best_offer is None or job.best_offer.words != words:
            continue
        for other in stopping:
            # The job was made for the swapped command, but the answer is about the agent's own call.
            other.call, other.analysis = job.call, job.analysis
            other.route = other.route | {"preferences": []}
            other.doubt = f"`{words}` replaces `{job.program}` here, so the rule covers your call."
        return stopping
    return []


def _rules_on_same_task(job: MatchedJob, words: str, facts: LiveFacts) -> list[Job]:
    """Return the jobs of the rules that stop the swapped command for what it does.

    A ban on all of the replacement is left out: one on `rg` says nothing about grep.
    """
    stopping = list(filter(_names_programs, facts.broken_jobs(job.as_run_by(words))))
    if not stopping or job.is_requirement():
        return stopping  # The same command with another flag does the same task.
    program, *rest = words.split()
    if not words.endswith(f" {job.program}"):
        # The task's name may be among the rule's words, as `test` is in `npm test` and `pnpm run test`.
        rest = [word for word in rest if word not in job.program.split()]
    other_task = job.as_run_by(" ".join([program, *rest, "example"]), with_own_words=False)
    # An asking rule leaves the replacement usable. One on `uv add` is about adding a package in any way.
    on_all = {
        each.route["operation"] for each in facts.broken_jobs(other_task) if each.route["mode"] != "ask"
    }
    return [each for each in stopping if each.route["operation"] not in on_all]


def _names_programs(job: Job) -> bool:
    return bool(job.route["match"] and job.route["match"]["programs"])
