"""A call has failed: move its jobs down their ladder, and tell the agent what to do next."""

from __future__ import annotations

from router.config.compiled import BUILT_IN_ROUTES
from router.health.kinds import Failure, has_timed_out
from router.pipeline import find_jobs, prepare_copies, start_trial
from router.policy import fallback, progress
from router.policy.decision import DOWNLOAD_STEP, MISTAKE, REFUSED, UNREAD, Decision
from router.policy.ladder import Ladder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.outcomes import Outcome
    from router.world import World

_CLOUD, _ADHOC = BUILT_IN_ROUTES["cloud-modify"], BUILT_IN_ROUTES["adhoc-exec"]


def recover(outcome: Outcome, failure: Failure, world: World) -> str:
    call, jobs = outcome.call, outcome.jobs or _open_jobs(outcome, world)
    if not jobs:
        return ""
    target, first = next(iter(jobs.items()))
    speaks = _is_ours_to_answer(outcome, failure, first) and world.speaks(first["route"])
    if failure.kind == UNREAD:
        is_first = [progress.note_unread(world.agent, job, outcome.rung) for job in jobs.values()]
        if all(is_first):
            return fallback.read_first_message(call.tool) if speaks else ""
        failure = Failure(MISTAKE, failure.reason)
    for job in jobs.values():
        step = progress.note_attempt(world.agent, job, outcome.rung)
        may_retry = progress.note_failure(job, call, outcome.rung, step, failure.kind, failure.reason)
    if not speaks:
        return ""
    if may_retry:
        return "" if step == DOWNLOAD_STEP else fallback.retry_message(call.tool, failure.reason)

    timed_out = failure.timed_out or (outcome.is_exit_code and has_timed_out(outcome.text))
    may_have_written = timed_out and step != DOWNLOAD_STEP and first["route"] != _ADHOC
    if outcome.is_exit_code and not any(option["how"] for option in first["options"]):
        # There are no manual steps for a CLI, which reports its own errors well enough.
        return f"tool-router: {fallback.READ_BACK}" if may_have_written else ""
    reason = "it timed out" if outcome.is_exit_code and timed_out else failure.reason
    message, option = fallback.next_way(
        call.tool, failure.kind, reason, may_have_written, target, first, world
    )
    if option:
        for job in jobs.values():
            job["invited"] = option
        start_trial(option["tool"], target, world)
        prepare_copies(first["route"], message, world)
    if outcome.is_exit_code and outcome.compound:
        message += " If it was another part of the command that failed, ignore this."
    return message


def _is_ours_to_answer(outcome: Outcome, failure: Failure, job: Json) -> bool:
    kinds = [failure.kind, *(earlier["kind"] for earlier in job["failed"].values())]
    if REFUSED in kinds or len(job["failed"]) >= progress.MAX_FAILED_RUNGS:
        return False  # the user has spoken, or has been reported to
    # A built-in that the agent chose by itself and got wrong, however often, is ordinary work.
    has_fallen = any(earlier["rung"] != outcome.rung for earlier in job["failed"].values())
    return bool(job["redirected"] or has_fallen or outcome.call.server or job["route"] == _CLOUD)


def _open_jobs(outcome: Outcome, world: World) -> dict[str, Json]:
    """Start the jobs of a call that nobody redirected, with the rungs that are left to them."""
    call = outcome.call
    analysis, jobs = find_jobs(call, world)
    if not jobs or not jobs[0].targets:
        return {}
    job = jobs[0]
    decision = Decision(analysis.classes)
    decision.route, decision.targets, decision.paths = job.route["operation"], job.targets, job.files
    decision.options = Ladder(job, to_the_end=True).options()
    if world.settings.rule_against_call(call, analysis):
        del decision.options[:-1]  # only the user is left: any other tool would dodge the rule
    records = progress.open_jobs(world.agent, decision, world.now)
    return dict(zip(job.targets, records, strict=False))
