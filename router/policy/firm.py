"""Decide a job of a firm rule (the mode "never") or of an asking rule (the mode "ask").

These rules come before all others. An ordinary redirect gives way to a repeat, to a large call and to an
earlier failure, but these don't. They also hold where a permission rule keeps a redirect silent, since
stopping a call or asking about it can't weaken any protection.
"""

from __future__ import annotations

from router.config.rule_text import rule_in_words
from router.front.config import FIRM_MODES
from router.policy import messages
from router.policy.decide import Decision, forbidding_rule, new_decision
from router.policy.job import Job
from router.policy.ladder import Ladder

_FIRM = "This rule is firm: repeating the call won't lift it. Don't work around it."
_IF_STUCK = "If you can't go on without it, tell the user."
_ASK_FIRST = "Ask the user now, and end your turn. If they agree, send the call again after their reply."


def broken_rules(jobs: list[Job]) -> list[Job]:
    """Return the jobs whose firm or asking rule the call breaks. Those of firm rules come first."""
    return firm_first([job for job in jobs if job.facts.mode(job.route) in FIRM_MODES and not _obeys(job)])


def firm_first(jobs: list[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: job.facts.mode(job.route) != "never")


def _obeys(job: Job) -> bool:
    return bool(job.exemption()) or any(job.is_at(rung) for rung in job.route["preferences"])


def is_granted(job: Job) -> bool:
    """Return whether the user has replied since we told the agent to ask, so that this one call may pass."""
    state = job.facts.memory.session["asked"].get(job.route["operation"])
    # With our hooks installed twice, the second hook sees a call that has just used the grant, and must
    # agree.
    is_same_call = bool(job.call.id) and state == f"used by {job.call.id}"
    return job.facts.mode(job.route) == "ask" and (state == "granted" or is_same_call)


def stop(job: Job) -> Decision:
    """Stop a call that breaks a firm rule, and name the rule's replacement if the agent can use it."""
    decision = _stopping(job, "the rule is firm")
    decision.message = _message([job], _FIRM, _IF_STUCK)
    if not job.route["preferences"] or job.analysis.unparsed:
        return decision

    ladder = Ladder(job)
    decision.trace = ladder.trace
    offer = ladder.best
    if offer is None or offer.advice:
        return decision
    redirect = messages.redirect(offer, job, "never")
    if forbidding_rule(job, offer, redirect):
        return decision
    decision.tool = offer.tool
    decision.replacement = offer.words
    decision.shown_tool = redirect.shown_tool
    decision.message = redirect.text
    decision.arguments = redirect.arguments
    decision.targets = job.targets
    # If the replacement fails, only the user is left. The proposed call must not be named as a fallback.
    options = ladder.options()
    decision.options = [options[0], options[-1]]
    return decision


def ask(jobs: list[Job]) -> Decision:
    """Have the user asked about a call: by the host's own prompt if it can be, and otherwise by the agent."""
    job = jobs[0]
    if job.facts.host.can_prompt(job.call, job.analysis):
        decision = _stopping(job, "the rule asks the user")
        decision.action = "ask"
        decision.message = " ".join(dict.fromkeys(["tool-router:", *map(_rule_with_reason, jobs)]))
        return decision
    decision = _stopping(job, "the rule asks the user, and the host can't prompt here")
    decision.message = _message(jobs, _ASK_FIRST)
    if not job.analysis.unparsed:
        decision.asks = [job.route["operation"] for job in jobs]
    return decision


def _stopping(job: Job, reason: str) -> Decision:
    decision = new_decision(job)
    decision.action = "redirect"
    decision.reason = reason
    decision.is_firm = True
    return decision


def _rule_with_reason(job: Job) -> str:
    # The rule's replacement is left out, because only a redirect has checked that the agent can use it.
    words = rule_in_words(job.route | {"preferences": []}, job.facts.host.spell)
    if reason := job.route["message"].rstrip(". "):
        words = f"{words} Reason: {reason}."
    return messages.with_citation(words, job)


def _message(jobs: list[Job], *what_to_do: str) -> str:
    job = jobs[0]
    sentences = ["tool-router:", *dict.fromkeys(map(_rule_with_reason, jobs))]
    if job.analysis.unparsed:
        sentences.append(
            f"This command has the rule's words, and can't be checked because {job.analysis.unparsed}. "
            "Send it in smaller or simpler parts."
        )
        return " ".join(sentences)
    if job.doubt:
        sentences.append(job.doubt)
    if job.analysis.compound:
        sentences.append("None of this command ran.")
    return " ".join([*sentences, *what_to_do])
