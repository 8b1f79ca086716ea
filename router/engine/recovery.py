"""A call has failed: move its jobs down their ladder, and tell the agent what to do next."""

from __future__ import annotations

from router.config.compiled import ADHOC_ROUTE, CLOUD_ROUTE
from router.engine import progress
from router.engine.breakers import start_trial
from router.engine.judging import find_jobs
from router.health.failures import has_timed_out
from router.model.failure import Failure
from router.model.kinds import COMMAND_REFUSED, DOWNLOAD_STEP, MISTAKE, REFUSED, UNREAD
from router.model.tools import BASH
from router.policy import fallback
from router.policy.decision import Decision
from router.policy.ladder import Ladder
from router.policy.modes import may_speak
from router.state.copies import prepare_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.engine.outcome import Outcome
    from router.model.memory import JobRecord


def recover(outcome: Outcome, failure: Failure, context: Context) -> str:
    if failure.kind == REFUSED and _frees_nothing(outcome, context):
        return ""
    call, jobs = outcome.call, outcome.jobs or _open_jobs(outcome, context)
    if not jobs:
        return ""
    target, first = next(iter(jobs.items()))
    should_answer = _is_ours_to_answer(outcome, failure, first) and may_speak(context.facts, first["route"])
    tool = context.facts.host.spell(call.tool)
    if failure.kind == UNREAD:
        is_first = [progress.note_unread(context.memory.agent, job, outcome.group) for job in jobs.values()]
        if all(is_first):
            return fallback.read_first_message(tool) if should_answer else ""
        failure = Failure(MISTAKE, failure.reason)
    for job in jobs.values():
        step = progress.note_attempt(context.memory.agent, job, outcome.group)
        if outcome.leaves_tool_resting:
            progress.forgo_retry(job, outcome.group)
        may_retry = progress.note_failure(job, call, outcome.group, step, failure)
        route = context.config.routes.get(job["route"])
        if outcome.follows_redirect and route and route["match"] and context.facts.mode(route) != "strict":
            # The rule's replacement has had its try, so the agent's own call costs it no further turn.
            progress.move(job, "let through")
    if not should_answer:
        return ""
    if failure.kind == COMMAND_REFUSED:
        # A command that the agent took there by itself is not led around the server's list.
        return fallback.refused_command_message(tool, failure.reason) if first["redirected"] else ""
    if may_retry:
        return "" if step == DOWNLOAD_STEP else fallback.retry_message(tool, failure.reason)

    timed_out = failure.timed_out or (outcome.is_exit_code and has_timed_out(outcome.text))
    may_have_written = timed_out and step != DOWNLOAD_STEP and first["route"] != ADHOC_ROUTE
    if outcome.is_exit_code and not any(option["how"] for option in first["options"]):
        # There are no manual steps for a CLI, which reports its own errors well enough.
        return f"tool-router: {fallback.READ_BACK}" if may_have_written else ""
    reason = "it timed out" if outcome.is_exit_code and timed_out else failure.reason
    message, option = fallback.next_way(
        call.tool, failure.kind, reason, may_have_written, target, first, context.facts
    )
    if option:
        for job in jobs.values():
            job["named"] = option
        start_trial(option["tool"], target, context)
        if option["usesCopies"] and not context.memory.store.dry:
            prepare_folder(context.facts.copies_folder())
    if outcome.is_exit_code and outcome.compound:
        message += " If it was another part of the command that failed, ignore this."
    return message


def _frees_nothing(outcome: Outcome, context: Context) -> bool:
    """For a command of the agent's own that was refused: another spelling of it is still redirected.

    A swap stays in the same shell, so it leads around nothing. A move to another tool might lead around the
    user's No, so such a job is let through, unless a rule has stopped the command and will stop it again.
    """
    if outcome.group != BASH or any(job["named"]["group"] == BASH for job in outcome.jobs.values()):
        return False
    analysis, jobs = find_jobs(outcome.call, context.facts)
    if jobs and all(rung["command"] for rung in jobs[0].route["preferences"]):
        return True
    return bool(jobs and context.facts.host.protections.rule_against_call(outcome.call, analysis))


def _is_ours_to_answer(outcome: Outcome, failure: Failure, job: JobRecord) -> bool:
    kinds = [failure.kind, *(earlier["kind"] for earlier in job["failed"].values())]
    if REFUSED in kinds or len(job["failed"]) >= fallback.MAX_FAILED_TOOLS:
        return False  # the user has spoken, or has been reported to
    # A built-in that the agent chose by itself and got wrong, however often, is ordinary work.
    has_fallen = any(earlier["group"] != outcome.group for earlier in job["failed"].values())
    return bool(job["redirected"] or has_fallen or outcome.call.server or job["route"] == CLOUD_ROUTE)


def _open_jobs(outcome: Outcome, context: Context) -> dict[str, JobRecord]:
    """Start the jobs of a call that nobody redirected, with the rungs that are left to them."""
    call = outcome.call
    analysis, jobs = find_jobs(call, context.facts)
    if not jobs or not jobs[0].targets:
        return {}
    job = jobs[0]
    decision = Decision(analysis.classes)
    decision.route, decision.targets, decision.paths = job.route["operation"], job.targets, job.files
    decision.options = Ladder(job, to_the_end=True).options()
    if context.facts.host.protections.rule_against_call(call, analysis):
        del decision.options[:-1]  # only the user is left: any other tool would dodge the rule
    records = progress.open_jobs(context.memory.agent, decision, context.now)
    return dict(zip(job.targets, records, strict=False))
