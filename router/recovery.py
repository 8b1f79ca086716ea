"""A call has failed: move its jobs down their ladder, and tell the agent what to do next."""

from __future__ import annotations

from router.config.compiled import BUILT_IN_ROUTES
from router.health.kinds import has_timed_out
from router.pipeline import find_jobs, prepare_copies, start_trial
from router.policy import fallback, progress
from router.policy.decision import DOWNLOAD_STEP, MISTAKE, REFUSED, Decision
from router.policy.ladder import Ladder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.health.kinds import Failure
    from router.outcomes import Outcome
    from router.world import World

_CLOUD, _ADHOC = BUILT_IN_ROUTES["cloud-modify"], BUILT_IN_ROUTES["adhoc-exec"]


def recover(outcome: Outcome, failure: Failure, world: World) -> str:
    call = outcome.call
    ran_a_command = failure.kind == MISTAKE and outcome.rung == "Bash"
    jobs = outcome.jobs or _open_jobs(outcome, world)
    if not jobs:
        return ""

    target, first = next(iter(jobs.items()))
    # An edit that the agent chose by itself and got wrong is ordinary work.
    is_our_business = first["redirected"] or first["failed"] or call.server or first["route"] == _CLOUD
    was_reported = len(first["failed"]) >= progress.MAX_FAILED_RUNGS
    was_refused = any(earlier["kind"] == REFUSED for earlier in first["failed"].values())
    steps = [progress.note_attempt(world.agent, job, outcome.rung) for job in jobs.values()]
    retries = [
        progress.note_failure(job, call, outcome.rung, step, failure.kind, failure.reason)
        for job, step in zip(jobs.values(), steps, strict=True)
    ]
    if (
        failure.kind == REFUSED
        or was_refused
        or was_reported
        or not is_our_business
        or not world.speaks(first["route"])
    ):
        return ""
    if retries[0]:
        return "" if steps[0] == DOWNLOAD_STEP else fallback.retry_message(call.tool, failure.reason)
    timed_out = failure.timed_out or (ran_a_command and has_timed_out(outcome.text))
    may_have_written = timed_out and steps[0] != DOWNLOAD_STEP and first["route"] != _ADHOC
    if ran_a_command and len(first["failed"]) == 1 and not any(option["how"] for option in first["options"]):
        # A CLI reports its own errors well enough.
        return f"tool-router: {fallback.READ_BACK}" if may_have_written else ""
    reason = "it timed out" if ran_a_command and timed_out else failure.reason
    message, option = fallback.next_way(
        call.tool, failure.kind, reason, may_have_written, target, first, world
    )
    if option:
        for job in jobs.values():
            job["invited"] = option
        start_trial(option["tool"], target, world)
        prepare_copies(message, world)
    return message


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
        decision.options = decision.options[
            -1:
        ]  # only the user can help: any other tool would dodge the rule
    records = progress.open_jobs(world.agent, decision, world.now)
    return dict(zip(job.targets, records, strict=False))
