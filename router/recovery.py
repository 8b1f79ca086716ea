"""A call has failed: move its jobs down their ladder, and tell the agent what to do next."""

from __future__ import annotations

from router.classify.call import shell_command
from router.config.compiled import BUILT_IN_ROUTES
from router.health.kinds import has_timed_out
from router.pipeline import find_jobs, prepare_copies, start_trial
from router.policy import fallback, progress
from router.policy.adhoc import TEMP_SCRIPT, TEMP_SCRIPT_STEPS
from router.policy.decision import DOWNLOAD_STEP, HEALTHY, MISTAKE, REFUSED, Decision
from router.policy.ladder import Ladder
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.health.kinds import Failure
    from router.outcomes import Outcome
    from router.world import World

_CLOUD, _ADHOC = BUILT_IN_ROUTES["cloud-modify"], BUILT_IN_ROUTES["adhoc-exec"]
_INLINE_FLAGS = ("-c", "-e", "-p", "-r", "--eval", "eval")
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun")
_QUOTING_ERRORS = (
    "unexpected eof while looking for matching",
    "unterminated quoted string",
    "unterminated string",
    "unterminated f-string",
    "unterminated template",
    "unmatched '",
    'unmatched "',
    "syntax error near unexpected token",
    "unexpected character after line continuation",
    "invalid or unexpected token",
    "bad substitution",
    "event not found",
    "can't find string terminator",
)


def recover(outcome: Outcome, failure: Failure, world: World) -> str:
    call = outcome.call
    ran_a_command = failure.kind == MISTAKE and outcome.rung == "Bash"
    if ran_a_command and (advice := _quoting_advice(outcome, world)):
        return advice
    # A command's exit code says nothing against the shell, unless it was a cloud write or the last way left.
    is_last_way = any(job["failed"] for job in outcome.jobs.values())
    if ran_a_command and outcome.route != _CLOUD and not is_last_way:
        return ""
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
        or not _speaks(first, world)
    ):
        return ""
    if retries[0]:
        return "" if steps[0] == DOWNLOAD_STEP else fallback.retry_message(call.tool, failure.reason)
    timed_out = failure.timed_out or (ran_a_command and has_timed_out(outcome.text))
    may_have_written = timed_out and steps[0] != DOWNLOAD_STEP and first["route"] != _ADHOC
    if ran_a_command and not is_last_way and not any(option["how"] for option in first["options"]):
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


def _speaks(job: Json, world: World) -> bool:
    mode = world.mode(world.config["routes"].get(job["route"], {"mode": None}))
    return mode not in ("off", "shadow") and not world.session["turnOff"]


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


def _quoting_advice(outcome: Outcome, world: World) -> str:
    """Text that bash can't parse has no class, so this goes by the command's words."""
    words, error = shell_command(outcome.call, world.config).split()[:200], outcome.text[:2000].lower()
    is_inline = any(word.rpartition("/")[2].startswith(_INTERPRETERS) for word in words) and any(
        word in _INLINE_FLAGS for word in words
    )
    route = world.config["routes"][_ADHOC]
    has_rung = any(world.config.tool(rung["tool"])["role"] == "editor" for rung in route["preferences"])
    if not (is_inline and has_rung and any(text in error for text in _QUOTING_ERRORS)):
        return ""
    if not _speaks({"route": _ADHOC}, world) or not add_bounded(
        world.session["advised"], TEMP_SCRIPT, MAX_ENTRIES
    ):
        return ""
    writer = world.roster.standing("Write")
    how = " Write can create the file." if writer.state == HEALTHY else ""
    return f"tool-router: this inline code failed on its quoting. {TEMP_SCRIPT_STEPS}{how}"
