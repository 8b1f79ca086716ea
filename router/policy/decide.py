"""Decide one job: pass, advise or redirect."""

from __future__ import annotations

from router.model.kinds import ADVISE, PASS, REDIRECT
from router.model.tools import ToolCall
from router.policy.decision import Decision
from router.policy.history import is_repeat, reason_to_pass, was_evicted
from router.policy.ladder import Ladder
from router.state.memory import NO_OPTION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import Mode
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
        decision.notice = job.notice
        _advise_once(decision, job, advice)
    else:
        _climb(decision, job, mode)

    has_output = decision.action != PASS or decision.notice
    if has_output and (rule := _rule_against(decision, job)):
        _silence(decision, f"{rule} may match, so it is left to act")
    elif has_output and mode == "shadow":
        decision.would = decision.action
        _silence(decision, f"shadow mode: it would {decision.action}", keep_tool=True)
    return decision


def _rule_against(decision: Decision, job: Job) -> str:
    protections = job.facts.host.protections
    rule = protections.rule_against_call(job.call, job.analysis)
    if rule or not decision.arguments:
        return rule
    return protections.rule_against_suggestion(ToolCall(decision.tool, decision.arguments))


def _climb(decision: Decision, job: Job, mode: Mode) -> None:
    decision.targets, decision.paths = job.targets, job.files
    if reason := reason_to_pass(job):
        decision.reason, decision.is_final = reason, True
        return
    if mode == "enforce" and all(was_evicted(job.facts.memory.agent, target) for target in job.targets):
        decision.reason, decision.is_final = "this job was redirected before", True
        return
    if mode == "enforce" and is_repeat(job):
        decision.reason = "the agent repeated a redirected job"
        decision.repeat = decision.is_final = True
        return

    if not job.route["preferences"]:
        _give_message(decision, job, mode)
        return
    ladder = Ladder(job)
    decision.trace, decision.notice = ladder.trace, ladder.notice
    if ladder.best is None:
        decision.reason = "no usable tool ranks above the proposed call"
        _advise_once(decision, job, job.advice_on_passing())
    else:
        _name(decision, ladder, ladder.best, mode)


def _name(decision: Decision, ladder: Ladder, offer: Offer, mode: Mode) -> None:
    from router.policy import messages

    job = ladder.job
    decision.reason = f"{offer.tool} ranks higher and is usable"
    decision.uses_copies = offer.uses_copies
    if offer.advice:
        _advise_once(decision, job, (offer.advice, messages.rung_advice(offer, job)), offer.tool)
        return
    decision.action, decision.tool, decision.options = REDIRECT, offer.tool, ladder.options()
    decision.message, decision.shown_tool, decision.arguments = messages.redirect(offer, job, mode)
    decision.as_advice = messages.advice(offer, job)
    _soften_if_due(decision, job, mode)


def _give_message(decision: Decision, job: Job, mode: Mode) -> None:
    """A rule with no preferences stops the call to say something, and names no tool."""
    from router.policy import messages

    decision.action, decision.reason, decision.options = (
        REDIRECT,
        "the rule has a message for it",
        [NO_OPTION],
    )
    decision.message, decision.as_advice = messages.rule_message(job, mode)
    _soften_if_due(decision, job, mode)


def _soften_if_due(decision: Decision, job: Job, mode: Mode) -> None:
    if mode == "advise":
        decision.soften(f"{decision.reason}; the mode is advise")
    elif mode != "strict" and job.call.size() > MAX_BLOCKED_BYTES:
        decision.soften("the call is over 8 KB, and writing it again would cost more than it gains")


def _advise_once(decision: Decision, job: Job, advice: tuple[str, str] | None, tool: str = "") -> None:
    if advice and advice[0] not in job.facts.memory.session["advised"]:
        decision.action, decision.tool = ADVISE, tool
        decision.advice, decision.message = advice[0], f"tool-router: {advice[1]}"


def _silence(decision: Decision, reason: str, keep_tool: bool = False) -> None:
    decision.action, decision.reason, decision.advice = PASS, reason, ""
    decision.message = decision.notice = ""
    decision.arguments = {}
    if not keep_tool:
        decision.tool = decision.shown_tool = ""
