"""Decide one job: let the call pass, give advice, or redirect it. The engine calls `decide`.

The ladder finds the best tool. This module adds what overrules the ladder: the route's mode, the user's
permission rules, and the memory of earlier redirects, which keeps their number bounded.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import Literal

from router.front.calls import BASH, Arguments, ToolCall
from router.front.codec import digest
from router.front.config import FIRM_MODES
from router.front.memory import NO_OPTION
from router.model.memory import AgentRecord, JobRecord, Option
from router.model.sets import Action, Mode, WorkClass
from router.policy import messages
from router.policy.job import MAX_BLOCKED_BYTES, Advice, Job, Offer
from router.policy.ladder import MAX_IGNORED, Ladder, RungReport
from router.rules.replacements import runs_part_of, runs_replacement

_MOST_GLOBS = 3
_BATCHES_TO_REPEAT_IN = 2


@dataclass(eq=False, repr=False)
class Decision:
    """The policy's answer about one call, with all that the engine needs to reply, remember and log."""

    classes: list[WorkClass]
    reason: str = ""  # Why it was decided so. `explain-call` shows this.
    action: Action = "pass"
    would: Action | Literal[""] = ""  # The action that shadow mode held back.
    repeat: bool = False  # The agent has sent a redirected call again.
    # A firm or an asking rule has decided, so the answer holds even if we can't store it.
    is_firm: bool = False
    asks: list[str] = field(default_factory=list)  # The rules about which the agent is told to ask the user.
    grants: list[str] = field(default_factory=list)  # The asking rules that let this one call through.
    is_final: bool = False  # An earlier redirect or failure excuses this job.

    # What the call is about.
    route: str = ""
    program: str = ""
    protected: str = ""  # For a rule on paths, its globs.
    subject: str = ""
    compound: bool = False
    targets: list[str] = field(default_factory=list)  # Each of these is remembered as a job of its own.
    paths: list[str] = field(default_factory=list)  # When the targets are files, these are their paths.

    # What is said.
    tool: str = ""
    replacement: str = ""  # The rule's own words for the command that it prefers, if it names one.
    shown_tool: str = ""  # The host's own name for the tool.
    message: str = ""
    arguments: Arguments = field(default_factory=dict)  # Those that the message suggests.
    as_advice: str = ""  # The message to give instead if the redirect is softened.
    advice: str = ""  # The name under which this advice is given once a session.
    notice: str = ""  # This is for the user, and not for the agent.
    uses_copies: bool = False  # The message sends the agent to the folder of saved copies.

    # What bears on running the ready call in place of the proposed one.
    swaps: list[tuple[Job, Offer]] = field(default_factory=list)  # Those that the ready call makes.
    is_rewritable: bool = False  # The mode "rewrite" could spare this redirect its turn.
    not_rewritten: str = ""  # Why a rule in that mode has redirected this call all the same.

    # What the ladder found.
    options: list[Option] = field(default_factory=list)  # The usable rungs, best first.
    trace: list[RungReport] = field(default_factory=list)

    def soften(self, reason: str) -> None:
        """Turn a redirect into advice, so that the call goes ahead."""
        self.action = "advise"
        self.message = self.as_advice
        self.reason = reason
        self.arguments = {}


def new_decision(job: Job) -> Decision:
    """Return a decision that lets the job's call pass, with what the log needs to know about the job."""
    globs = []
    if job.route["match"]:
        globs = job.route["match"]["writes"][:_MOST_GLOBS]
    return Decision(
        job.analysis.classes,
        route=job.route["operation"],
        program=job.program,
        protected=", ".join(globs),
        subject=job.subject,
        compound=job.analysis.compound,
    )


def decide(job: Job) -> Decision:
    decision = new_decision(job)
    mode = job.facts.mode(job.route)
    if mode == "off":
        decision.reason = "the mode is off"
        return decision
    if mode in FIRM_MODES:
        # `policy.firm` has had its say on this job before any other.
        exemption = job.exemption()
        decision.reason = exemption[0] if exemption else "the call obeys the rule, or the user has been asked"
        decision.notice = job.notice
        return decision

    if exemption := job.exemption():
        decision.reason, advice = exemption
        decision.notice = job.notice
        _advise_once(decision, job, advice)
    else:
        _apply_route(decision, job, mode)

    if decision.action == "pass" and not decision.notice:
        return decision
    if rule := _permission_rule_against(decision, job):
        _silence(decision, f"the call is left to the host, because of {rule}")
        decision.tool = decision.shown_tool = decision.replacement = ""
    elif mode == "shadow":
        decision.would = decision.action
        _silence(decision, f"shadow mode: it would {decision.action}")
    return decision


def _apply_route(decision: Decision, job: Job, mode: Mode) -> None:
    """Fill in the decision for a job that is not exempt from its route."""
    decision.targets = job.targets
    decision.paths = job.files
    if reason := _reason_to_pass(job, mode):
        decision.reason = reason
        decision.is_final = True
    elif mode == "enforce" and _is_repeat(job):
        decision.reason = "the agent repeated a redirected job"
        decision.repeat = decision.is_final = True
    elif job.route["preferences"]:
        _climb_ladder(decision, job, mode)
    else:
        _stop_with_message(decision, job, mode)


def _climb_ladder(decision: Decision, job: Job, mode: Mode) -> None:
    ladder = Ladder(job)
    decision.trace = ladder.trace
    decision.notice = ladder.notice
    offer = ladder.best
    if offer is None:
        decision.reason = "no usable tool ranks above the proposed call"
        # The reason is logged. Other skips may quote the call, but a safeguard's names only the user's setup.
        skips = [step["reason"] for step in ladder.trace if step["reason"].startswith("safeguard: ")]
        if skips and job.route["match"] and any(rung["command"] for rung in job.route["preferences"]):
            decision.reason += f" ({skips[0]})"
        _advise_once(decision, job, job.advice_on_passing())
        return

    decision.reason = f"{offer.tool} ranks higher and is usable"
    if offer.words:
        decision.reason = f"the rule prefers {offer.words}, which can run here"
    decision.replacement = offer.words
    decision.uses_copies = offer.uses_copies
    if offer.advice:
        _advise_once(decision, job, Advice(offer.advice, messages.rung_advice(offer, job)), offer.tool)
    else:
        decision.options = ladder.options()
        _redirect(decision, offer, job, mode)


def _redirect(decision: Decision, offer: Offer, job: Job, mode: Mode) -> None:
    redirect = messages.redirect(offer, job, mode)
    if rule := forbidding_rule(job, offer, redirect):
        decision.reason = f"the rule {rule} would stop the call that we would suggest"
        return
    decision.action = "redirect"
    decision.tool = offer.tool
    decision.shown_tool = redirect.shown_tool
    decision.message = redirect.text
    decision.arguments = redirect.arguments
    decision.swaps = offer.swaps
    decision.as_advice = messages.redirect_as_advice(offer, job)
    _soften_if_due(decision, job, mode)


def forbidding_rule(job: Job, offer: Offer, redirect: messages.RedirectMessage) -> str:
    """Return the name of a firm or asking rule that the suggested call would break, or an empty string."""
    if not job.config.firm_rules:
        return ""
    suggestion = ToolCall(offer.tool, redirect.arguments)
    if redirect.arguments and not suggestion.server:
        suggestion = job.facts.make_call(redirect.shown_tool, redirect.arguments)
    elif offer.command and not redirect.arguments:
        # The agent will write the command itself, most likely with the same arguments.
        suggestion = ToolCall(BASH, {"command": f"{offer.command} {shlex.join(job.arguments())}"})
    return job.facts.firm_rule_against(suggestion, job.call)


def _stop_with_message(decision: Decision, job: Job, mode: Mode) -> None:
    """A rule with no preferences stops the call to say something, and names no tool."""
    decision.action = "redirect"
    decision.reason = "the rule has a message for it"
    decision.options = [NO_OPTION]
    decision.message = messages.rule_message(job, mode)
    decision.as_advice = messages.rule_message_as_advice(job)
    _soften_if_due(decision, job, mode)


def _soften_if_due(decision: Decision, job: Job, mode: Mode) -> None:
    if mode == "advise":
        decision.soften(f"{decision.reason}; the mode is advise")
    elif mode != "strict" and job.call.size() > MAX_BLOCKED_BYTES:
        decision.soften("the call is over 8 KB, and writing it again would cost more than it gains")


def _advise_once(decision: Decision, job: Job, advice: Advice | None, tool: str = "") -> None:
    if advice and advice.name not in job.facts.memory.session["advised"]:
        decision.action = "advise"
        decision.tool = tool
        decision.advice = advice.name
        decision.message = messages.with_citation(f"tool-router: {advice.text}", job)


def _permission_rule_against(decision: Decision, job: Job) -> str:
    """Return a rule of the user's that may stop the proposed or the suggested call, or an empty string."""
    protections = job.facts.host.protections
    rule = protections.rule_against_call(job.call, job.analysis)
    if rule or not decision.arguments:
        return rule
    suggestion = ToolCall(decision.tool, decision.arguments).read(job.config, job.facts.place.cwd)
    return protections.rule_against_suggestion(suggestion)


def _silence(decision: Decision, reason: str) -> None:
    """Let the call pass, and say nothing to the agent or the user."""
    decision.action = "pass"
    decision.reason = reason
    decision.advice = decision.message = decision.notice = ""
    decision.arguments = {}


def earlier_action(memory: AgentRecord, call: ToolCall) -> Action | Literal[""]:
    """Return what a second install of our hooks has already answered to this call, or an empty string."""
    pending = memory["pending"].get(call.id)
    if pending and pending["input"] == call.fingerprint():
        return pending["action"]
    return ""


def _reason_to_pass(job: Job, mode: Mode) -> str:
    """Return why earlier redirects or failures let this call through, or an empty string."""
    memory = job.facts.memory.agent
    group = job.config.group_of(job.call.tool)
    for target, record in memory["jobs"].items():
        is_same_job = target in job.targets
        if job.is_requirement() and (record["named"]["freesNothing"] or not is_same_job):
            continue  # Only the call's own words show whether it meets a requirement.
        if record["state"] == "done":
            is_new_call = job.call.fingerprint() not in record["succeeded"]
            if is_same_job and record["finishedBy"] == group and is_new_call:
                return "it was sent together with the call that finished this job"
        elif is_same_job and record["state"] == "released":
            return "this job has been let through"
        elif record["named"]["group"] == group and _is_named_call(job, record, is_same_job):
            return "this is the tool that was named"
    if mode == "enforce" and all(_was_evicted(memory, target) for target in job.targets):
        return "this job was redirected before"
    return ""


def _is_named_call(job: Job, record: JobRecord, is_same_job: bool) -> bool:
    """Return whether this is the call that the record's redirect asked for.

    No route redirects such a call in turn, and that is what rules out cycles.
    """
    named = record["named"]
    if replacement := named["command"]:
        is_same_rule = job.route["match"] and record["route"] == job.route["operation"]
        if is_same_rule and not any(job.is_at(rung) for rung in job.route["preferences"]):
            return False  # It may hold the named words, as `bun test | tail` holds `bun test`.
        has_several_parts = any(mark in replacement for mark in ";&|\n")
        if has_several_parts:
            is_a_part = any(runs_part_of(command, replacement, job.config) for command in job.own_commands())
            return is_a_part and runs_replacement(job.analysis.commands, replacement, job.config)
        return runs_replacement(job.own_commands(), replacement, job.config)
    if is_same_job:
        return True
    # Code or a file that has moved to the named tool may count as a job of another route there.
    may_share_file = not record["path"] or not job.paths or record["path"] in job.paths
    return named["group"] != BASH and record["route"] != job.route["operation"] and may_share_file


def _was_evicted(memory: AgentRecord, target: str) -> bool:
    """Return whether this job was redirected in an earlier batch, and its record has made way for others."""
    batch = memory["evicted"].get(digest(target))
    return batch is not None and batch != memory["batch"]


def goes_through(job: Job) -> bool:
    """Return whether an earlier redirect, or the call's size, keeps a job from being stopped."""
    mode = job.facts.mode(job.route)
    if _reason_to_pass(job, mode):
        return True
    return mode == "enforce" and (_is_repeat(job) or job.call.size() > MAX_BLOCKED_BYTES)


def was_redirected(job: Job) -> bool:
    """Return whether this very call has been redirected for the job."""
    records = job.facts.memory.agent["jobs"]
    return any(
        job.call.fingerprint() in records[target]["redirected"] for target in job.targets if target in records
    )


def _is_repeat(job: Job) -> bool:
    """Return whether the agent has seen our redirect for this job, and sends its own call again."""
    memory = job.facts.memory.agent
    if earlier_action(memory, job.call):
        return False  # A second install of our hooks is asking about the very call that we redirected.
    for target in job.targets:
        record = memory["jobs"].get(target)
        if record is None or record["state"] != "waiting":
            return False
        # We can't see an agent obey a rule that names no tool, so only a call that comes soon is a repeat.
        has_only_message = not job.route["preferences"]
        if has_only_message and memory["batch"] - record["batch"] > _BATCHES_TO_REPEAT_IN:
            return False
        if job.call.fingerprint() in record["redirected"]:
            continue
        # Calls that were sent together are not repeats of each other, or a file would end up half edited.
        if record["batch"] == memory["batch"]:
            return False
        # All commits are one job, but an agent that sends another commit doesn't insist on skipping a check.
        if job.is_requirement() and len(record["redirected"]) < MAX_IGNORED:
            return False
    return True
