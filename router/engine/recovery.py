"""A call has failed, or has run a replacement that we named. Move its jobs on, and say what to do next."""

from __future__ import annotations

from router.engine import progress
from router.engine.tool_health import start_trial
from router.front.calls import BASH
from router.front.config import ADHOC_ROUTE, CLOUD_ROUTE
from router.front.context import Context
from router.front.events import Failure
from router.front.failures import has_failed_on_quoting, has_timed_out
from router.front.memory import MAX_ENTRIES, resting_keys
from router.front.outcomes import Outcome
from router.front.store import put_bounded
from router.health.obstacles import obstacle_to
from router.model.facts import may_speak
from router.model.memory import JobRecord
from router.model.sets import StepKind
from router.policy import messages
from router.policy.adhoc import TEMP_SCRIPT, TEMP_SCRIPT_STEPS
from router.policy.decide import Decision
from router.policy.ladder import Ladder
from router.state.copies import prepare_folder


def has_tried_requirement(outcome: Outcome) -> bool:
    """Return whether the call was an attempt at offers that free nothing, such as a changed flag."""
    return bool(outcome.jobs) and all(job["named"]["freesNothing"] for job in outcome.jobs.values())


def after_requirement(outcome: Outcome, context: Context) -> None:
    """Note the attempt. A refused lease is no leave to force, so a failure only opens the job again."""
    for job in outcome.jobs.values():
        _rest_check_that_cannot_run(job, outcome, context)
        step = progress.note_attempt(context.memory.agent, job, outcome.group)
        if outcome.failure:
            progress.note_failed_replacement(job, frees_original=False)
        else:
            progress.note_success(job, outcome.call, outcome.group, step)


def _rest_check_that_cannot_run(job: JobRecord, outcome: Outcome, context: Context) -> None:
    """Stop asking for a rule's check once it has turned out not to exist, or the agent would be stranded."""
    route = context.config.routes.get(job["route"])
    check = job["named"]["command"]
    if not route or not check or route["after"] != check or not outcome.is_exit_code:
        return
    if obstacle := obstacle_to(check, outcome.call.command, outcome.text, True, context.config):
        outcome.obstacle = obstacle.reason
        put_bounded(context.memory.agent["off"], resting_keys(check)[-1], obstacle.reason, MAX_ENTRIES)


def has_run_replacement(outcome: Outcome) -> bool:
    """Return whether the shell has run a command that a redirect named in place of the agent's own."""
    has_run = outcome.group == BASH and (outcome.failure is None or outcome.is_exit_code)
    return has_run and bool(outcome.jobs) and all(job["named"]["command"] for job in outcome.jobs.values())


def after_replacement(outcome: Outcome, context: Context) -> str:
    """Decide whether the agent's own command may now go through.

    Return what to tell the agent, if anything.
    """
    agent = context.memory.agent
    first = next(iter(outcome.jobs.values()))
    replacement = first["named"]["command"]
    has_failed = outcome.failure is not None
    obstacle = obstacle_to(replacement, outcome.call.command, outcome.text, has_failed, context.config)
    is_strict = context.facts.mode(context.config.routes.get(first["route"])) == "strict"
    for job in outcome.jobs.values():
        step = progress.note_attempt(agent, job, outcome.group)
        if job["named"]["freesNothing"] and (obstacle or has_failed):
            progress.note_failed_replacement(job, frees_original=False)
        elif obstacle or has_failed:
            # In strict mode, a replacement that ran and reported failing tests has done its job.
            progress.note_failed_replacement(job, frees_original=bool(obstacle) or not is_strict)
        else:
            progress.note_success(job, outcome.call, outcome.group, step)
    if obstacle is None:
        return ""
    outcome.obstacle = obstacle.reason
    if obstacle.resting:
        progress.rest_replacement(agent, obstacle.resting, obstacle.reason)
    if not may_speak(context.facts, first["route"]) or first["route"] in context.config.firm_rules:
        return ""
    problem = f"`{replacement}` could not run ({obstacle.reason})"
    return f"tool-router: {problem}. Your own command will now go through."


def after_failure(outcome: Outcome, failure: Failure, is_tool_resting: bool, context: Context) -> str:
    """Move a failed call's jobs down their ladder. Return what to tell the agent, if anything."""
    if outcome.is_exit_code:
        if advice := _advice_on_quoting(outcome, context):
            return advice
        if not _exit_code_fails_the_job(outcome):
            return ""
    if failure.kind == "refused" and _keeps_redirecting_after_refusal(outcome, context):
        return ""
    jobs = outcome.jobs or _open_jobs(outcome, context)
    if not jobs:
        return ""

    first = next(iter(jobs.values()))
    should_answer = _is_ours_to_answer(outcome, failure, first) and may_speak(context.facts, first["route"])
    tool = context.facts.host.spell(outcome.call.tool)
    if failure.kind == "unread":
        agent = context.memory.agent
        is_first_time = [progress.note_unread(agent, job, outcome.group) for job in jobs.values()]
        if all(is_first_time):
            return messages.read_first_message(tool) if should_answer else ""
        failure = Failure("mistake", failure.reason)

    for job in jobs.values():
        step, may_retry = _note_failure(job, outcome, failure, is_tool_resting, context)
    if not should_answer:
        return ""
    if failure.kind == "command-refused":
        if not first["redirected"]:
            return ""  # The agent chose this server by itself, and we don't lead it around the refusal.
        return messages.refused_command_message(tool, failure.reason)
    if may_retry and step == "download":
        return ""
    if may_retry:
        return messages.retry_message(tool, failure.reason)
    return _name_next_way(outcome, failure, jobs, step, context)


def _exit_code_fails_the_job(outcome: Outcome) -> bool:
    """An exit code fails a job only if that was a cloud write, or if the shell was the last way left."""
    if outcome.route == CLOUD_ROUTE:
        return True
    return not outcome.compound and any(job["redirected"] and job["failed"] for job in outcome.jobs.values())


def _note_failure(
    job: JobRecord, outcome: Outcome, failure: Failure, is_tool_resting: bool, context: Context
) -> tuple[StepKind, bool]:
    """Note a failure in one job. Return the kind of step that failed, and whether the agent may retry it."""
    step = progress.note_attempt(context.memory.agent, job, outcome.group)
    if job["named"]["freesNothing"]:
        progress.note_failed_replacement(job, frees_original=False)
        return step, False
    if is_tool_resting:
        progress.forgo_retry(job, outcome.group)
    may_retry = progress.note_failure(job, outcome.call, outcome.group, step, failure)
    route = context.config.routes.get(job["route"])
    if outcome.follows_redirect and route and route["match"] and context.facts.mode(route) != "strict":
        # The rule's replacement has had its try, so the agent's own call must cost it no further turn.
        progress.move(job, "let through")
    return step, may_retry


def _name_next_way(
    outcome: Outcome, failure: Failure, jobs: dict[str, JobRecord], step: StepKind, context: Context
) -> str:
    """Choose the next rung for the jobs, and return the message that names it."""
    target, first = next(iter(jobs.items()))
    reason = failure.reason
    timed_out = failure.timed_out
    if outcome.is_exit_code and (timed_out or has_timed_out(outcome.text)):
        reason = "it timed out"
        timed_out = True
    may_have_written = timed_out and step != "download" and first["route"] != ADHOC_ROUTE
    if outcome.is_exit_code and not any(option["how"] for option in first["options"]):
        # We have no manual steps for a CLI, and it reports its own errors well enough.
        return f"tool-router: {messages.READ_BACK}" if may_have_written else ""

    message, option = messages.next_way(
        outcome.call.tool, failure.kind, reason, may_have_written, target, first, context.facts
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


def _advice_on_quoting(outcome: Outcome, context: Context) -> str:
    """Advise a temp script, once in a session, when inline code has failed on its quotes."""
    facts = context.facts
    if not has_failed_on_quoting(outcome.call.command, outcome.text) or not may_speak(facts, ADHOC_ROUTE):
        return ""
    tools = [rung["tool"] for rung in facts.config.routes[ADHOC_ROUTE]["preferences"]]
    editors = [facts.roster.health_of(tool) for tool in tools if facts.config.tool(tool)["role"] == "editor"]
    healthy = [editor.name for editor in editors if editor.state == "healthy"]
    if not healthy or not progress.note_advice(context.memory.session, TEMP_SCRIPT):
        return ""
    return (
        "tool-router: this inline code failed on its quoting. "
        f"{TEMP_SCRIPT_STEPS} {facts.host.spell(healthy[0])} can create the file."
    )


def _keeps_redirecting_after_refusal(outcome: Outcome, context: Context) -> bool:
    """Return whether to go on redirecting a job after the agent's own command for it was refused.

    As a rule we stop, because sending the job to another tool could get around the refusal. There are two
    exceptions. Another command in the same shell meets the same permission checks. And when a permission rule
    did the refusing, we see that rule each time and stay silent for any call that it covers.
    """
    if outcome.group != BASH or any(job["named"]["group"] == BASH for job in outcome.jobs.values()):
        return False
    analysis, jobs = context.facts.find_jobs(outcome.call)
    if not jobs:
        return False
    if all(rung["command"] for rung in jobs[0].route["preferences"]):
        return True
    return bool(context.facts.host.protections.rule_against_call(outcome.call, analysis))


def _is_ours_to_answer(outcome: Outcome, failure: Failure, job: JobRecord) -> bool:
    earlier_failures = job["failed"].values()
    if failure.kind == "refused" or any(earlier["kind"] == "refused" for earlier in earlier_failures):
        return False  # The user has said no.
    if len(earlier_failures) >= messages.MAX_FAILED_TOOLS:
        return False  # We have told the agent to report to the user already.
    # When the agent chose a built-in tool by itself and got it wrong, however often, that is ordinary work.
    has_tried_another = any(earlier["group"] != outcome.group for earlier in earlier_failures)
    return bool(job["redirected"] or has_tried_another or outcome.call.server or job["route"] == CLOUD_ROUTE)


def _open_jobs(outcome: Outcome, context: Context) -> dict[str, JobRecord]:
    """Start the records for a failed call that we had not redirected, with the rungs that are left to try."""
    analysis, jobs = context.facts.find_jobs(outcome.call)
    # A failure or a refusal of the call says nothing about a check that must come before it.
    jobs = [job for job in jobs if not job.route["after"]]
    if not jobs or not jobs[0].targets:
        return {}
    job = jobs[0]
    decision = Decision(analysis.classes)
    decision.route = job.route["operation"]
    decision.targets = job.targets
    decision.paths = job.files
    decision.options = Ladder(job, to_the_end=True).options()
    if context.facts.host.protections.rule_against_call(outcome.call, analysis):
        del decision.options[:-1]  # Any other tool would dodge the rule, so only asking the user is left.
    records = progress.open_jobs(context.memory.agent, decision, context.now)
    return dict(zip(job.targets, records, strict=False))
