"""One command may break several rules. The agent hears of all at once, and gets no call that one stops."""

from __future__ import annotations

from collections.abc import Callable

from router.config.rule_text import rule_in_words
from router.facts.live import LiveFacts
from router.policy.decide import Decision, decide
from router.policy.job import Job, Offer
from router.policy.ladder import Ladder
from router.policy.matched import MatchedJob
from router.rules.replacements import runs_replacement


def with_other_rules(
    job: Job, jobs: list[Job], decision: Decision, decide_again: Callable[[Job], Decision], facts: LiveFacts
) -> Decision:
    """Return the decision on `job`, made again if its message must cover more of the call's `jobs`."""
    if decision.action != "redirect" or not isinstance(job, MatchedJob) or job.line is None:
        return decision
    if decision.tool not in ("", job.call.tool):
        return decision
    stopping_next = []
    if decision.arguments:
        stopping_next = _stopping_the_suggestion(job, decision, facts)
        if not stopping_next:
            return decision
        if amended := _with_requirements_met(job, decision, stopping_next, decide_again, facts):
            return amended
        job.withholds_call = True
    elif decision.replacement and not job.is_requirement():
        stopping_next = _requirements_on_replacement(job, decision, facts)

    others = _others_to_tell(job, jobs)
    rules = {other.route["operation"] for other in others}
    others += [other for other in stopping_next if other.route["operation"] not in rules]
    if not job.withholds_call:
        others = [other for other in others if not _is_told(other, decision.message)]
    job.other_rules = list(dict.fromkeys(map(_sentence_on, others)))
    if not job.other_rules:
        return decision
    return decide_again(job)


def with_unmet_rules(question: Decision, jobs: list[Job], facts: LiveFacts) -> Decision:
    """Return what to do about a call that needs the user's approval, and that other rules would redirect.

    After a Yes the call runs as it is. So a strict rule or a missing check stops it first, and the user is
    asked about the corrected call. Any other rule is named in the question.
    """
    if question.action != "ask":
        return question  # The agent will send the call again, and the other rules then have their turn.
    unmet = list(filter(_stops, jobs))
    for job in unmet:
        if facts.mode(job.route) == "strict" or job.route["after"]:
            return with_other_rules(job, jobs, decide(job), decide, facts)
    for words in dict.fromkeys(rule_in_words(job.route, facts.host.spell) for job in unmet):
        question.message += f" The call also breaks this rule: {words}"
    return question


def _with_requirements_met(
    job: Job,
    decision: Decision,
    stopping: list[Job],
    decide_again: Callable[[Job], Decision],
    facts: LiveFacts,
) -> Decision | None:
    """Return the decision with the ready call as other rules change it, if they only add to its commands.

    So `pytest` leads straight to `uv run --frozen pytest`, where one rule is on each of the two steps.
    """
    runs_check = bool(job.route["after"]) and not decision.swaps
    if not decision.swaps and not runs_check:
        return None
    if any(other.route["after"] or not other.is_requirement() for other in stopping):
        return None
    further = decide(stopping[0])
    if not further.swaps or _stopping_the_suggestion(stopping[0], further, facts):
        return None
    job.ready_input = further.arguments
    job.other_rules = [offer.how for _, offer in further.swaps[:1]]
    amended = decide_again(job)
    if not runs_check:
        amended.swaps = [*decision.swaps, *further.swaps]
    return amended


def _requirements_on_replacement(job: MatchedJob, decision: Decision, facts: LiveFacts) -> list[Job]:
    """Return the jobs that would add a flag or a check to the command that the agent must write itself."""
    _, jobs = facts.find_jobs(job.as_run_by(decision.replacement))
    return [other for other in jobs if other.is_requirement() and _stops(other)]


def _others_to_tell(job: Job, jobs: list[Job]) -> list[Job]:
    """Return the call's other jobs that would stop it, without the rivals of one that is settled."""
    settled = [job]
    stopping: list[Job] = []
    for other in jobs:
        if other is job:
            continue
        decision = decide(other)
        if decision.is_final:
            settled.append(other)
        if isinstance(other, MatchedJob) and decision.action == "redirect":
            stopping.append(other)
    return [other for other in stopping if not any(_is_rival(other, each) for each in settled)]


def _is_rival(other: Job, job: Job) -> bool:
    """Return whether two rules replace the same command. The agent can follow only one of them."""
    are_swaps = all(each.route["preferences"] and not each.is_requirement() for each in (job, other))
    return are_swaps and other.own_commands() == job.own_commands()


def _stops(job: Job) -> bool:
    return isinstance(job, MatchedJob) and decide(job).action == "redirect"


def _offer_for(job: Job) -> Offer | None:
    if not job.route["preferences"]:
        return None
    return Ladder(job).best


def _stopping_the_suggestion(job: Job, decision: Decision, facts: LiveFacts) -> list[Job]:
    """Return the jobs that would stop the ready call, if the agent sent it next."""
    suggestion = facts.make_call(decision.shown_tool, decision.arguments)
    _, jobs = facts.find_jobs(suggestion)
    stopping = list(filter(_stops, jobs))
    if stopping and (offer := _offer_for(job)):
        return [other for other in stopping if not _gives_way(other, offer)]
    return stopping


def _gives_way(job: Job, offer: Offer) -> bool:
    """Return whether a job will pass for being about the very command that the redirect names."""
    if job.is_requirement():
        return False
    return runs_replacement(job.own_commands(), offer.command, job.config)


def _is_told(job: Job, message: str) -> bool:
    offer = _offer_for(job)
    if offer and offer.command:
        return f"`{offer.command}` in place of `{job.program}`" in message or offer.how in message
    return job.why in message


def _sentence_on(job: Job) -> str:
    offer = _offer_for(job)
    if offer is None:
        return f"As for `{job.program}`: {job.why}."
    if offer.command:
        return offer.how
    return f"Use {job.facts.host.spell(offer.tool)} in place of `{job.program}`."
