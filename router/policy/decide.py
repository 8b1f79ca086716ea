"""Decide one job: pass, advise or redirect."""

from __future__ import annotations

from router.policy.decision import ADVISE, PASS, REDIRECT, Decision
from router.policy.ladder import Ladder
from router.policy.progress import earlier_action
from router.state.memory import was_evicted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.policy.decision import Offer
    from router.policy.job import Job

MAX_BLOCKED_BYTES = 8 * 1024


def decide(job: Job) -> Decision:
    decision = Decision(job.analysis.classes)
    decision.route, decision.program, decision.subject = job.route["operation"], job.program, job.subject
    decision.compound = job.analysis.compound
    mode = job.facts.mode(job.route)
    if mode == "off":
        decision.reason = "the mode is off"
        return decision

    if exemption := job.exemption():
        decision.reason, advice = exemption
        _advise_once(decision, job, advice)
    else:
        _climb(decision, job, mode)

    speaks = decision.action != PASS or decision.notice
    if speaks and (rule := job.facts.settings.rule_against_call(job.call, job.analysis)):
        _silence(decision, f"{rule} may match, so it is left to act")
    elif speaks and mode == "shadow":
        decision.would = decision.action
        _silence(decision, f"shadow mode: it would {decision.action}", keep_tool=True)
    return decision


def _climb(decision: Decision, job: Job, mode: str) -> None:
    decision.targets, decision.paths = job.targets, job.files
    if reason := _standing_pass(job):
        decision.reason, decision.settled = reason, True
        return
    if mode == "enforce" and all(was_evicted(job.facts.agent, target) for target in job.targets):
        decision.reason, decision.settled = "this job was redirected before", True
        return
    if mode == "enforce" and _is_repeat(job):
        decision.reason = "the agent repeated a redirected job"
        decision.repeat = decision.settled = True
        return

    ladder = Ladder(job)
    decision.trace, decision.notice = ladder.trace, ladder.notice
    if ladder.best is None:
        decision.reason = "no usable tool ranks above the proposed call"
        _advise_once(decision, job, job.parting_advice())
    else:
        _name(decision, ladder, ladder.best, mode)


def _name(decision: Decision, ladder: Ladder, offer: Offer, mode: str) -> None:
    from router.policy import messages

    job = ladder.job
    decision.reason = f"{offer.tool} ranks higher and is usable"
    if offer.advice:
        _advise_once(decision, job, (offer.advice, messages.rung_advice(offer)), offer.tool)
        return
    decision.action, decision.tool, decision.options = REDIRECT, offer.tool, ladder.options()
    decision.is_private = job.is_private()
    decision.message = messages.redirect(offer, job, mode)
    decision.as_advice = messages.advice(offer, job)
    if mode == "advise":
        decision.soften(f"{decision.reason}; the mode is advise")
    elif mode != "strict" and job.call.size() > MAX_BLOCKED_BYTES:
        decision.soften("the call is over 8 KB, and writing it again would cost more than it gains")


def _advise_once(decision: Decision, job: Job, advice: tuple[str, str] | None, tool: str = "") -> None:
    if advice and advice[0] not in job.facts.session["advised"]:
        decision.action, decision.tool = ADVISE, tool
        decision.advice, decision.message = advice[0], f"tool-router: {advice[1]}"


def _silence(decision: Decision, reason: str, keep_tool: bool = False) -> None:
    decision.action, decision.reason, decision.advice = PASS, reason, ""
    decision.message = decision.notice = ""
    decision.tool = decision.tool if keep_tool else ""


def _standing_pass(job: Job) -> str:
    """Why what has gone before lets this call through in any mode."""
    rung = job.config.rung_of(job.call.tool)
    for target, record in job.facts.agent["jobs"].items():
        is_ours = target in job.targets
        if record["done"]:
            if is_ours and record["done"] == rung and job.call.fingerprint() not in record["ran"]:
                return "it was sent together with the call that finished this job"
        elif is_ours and record["passes"]:
            return "this job has been let through"
        elif record["invited"]["rung"] == rung and _answers_invitation(job, record, is_ours):
            return "this is the tool that was named"
    return ""


def _answers_invitation(job: Job, record: Json, is_ours: bool) -> bool:
    """A named tool is never redirected in turn, by any route: that is what rules out cycles."""
    invited = record["invited"]
    if invited["command"]:
        words = invited["command"].split()
        return any(
            [command.program, *command.args][: len(words)] == words for command in job.analysis.commands
        )
    if is_ours:
        return True
    # Code or a file that has moved to the named tool may count as another job there.
    return (
        invited["rung"] != "Bash" and record["route"] != job.route["operation"] and _shares_file(job, record)
    )


def _shares_file(job: Job, record: Json) -> bool:
    return not record["path"] or not job.paths or record["path"] in job.paths


def _is_repeat(job: Job) -> bool:
    """Calls sent together are not repeats of each other, or a file would end up half edited."""
    memory = job.facts.agent
    records = [memory["jobs"].get(target) for target in job.targets]
    if not all(record and record["waiting"] for record in records):
        return False
    if earlier_action(memory, job.call):
        return False  # a second install is asking about the very call that we redirected
    return all(
        record["batch"] != memory["batch"] or job.call.fingerprint() in record["inputs"] for record in records
    )
