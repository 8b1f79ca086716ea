"""Answer a proposed call that a route covers: decide it, remember the decision, and reply."""

from __future__ import annotations

from router.engine.checks import count_checks_under_way
from router.engine.judging import judge
from router.engine.progress import note_advice, note_decision
from router.engine.tool_health import start_trial
from router.front.calls import ToolCall
from router.front.context import Context
from router.front.events import Failure
from router.front.memory import MAX_ENTRIES
from router.front.outcomes import count_outcome
from router.front.proposals import Examined
from router.front.store import add_bounded, put_bounded
from router.model.memory import LogRecord
from router.policy.announcement import line_for_the_user
from router.policy.decide import Decision, earlier_action
from router.state.copies import prepare_folder

_MAX_HELD_ADVICE = 8


def answer_proposal(examined: Examined, context: Context) -> None:
    call = examined.call
    decision = judge(call, context.facts, examined)
    if decision.action != "pass" and count_refusals(context):
        # The user has just refused some calls, so the tool that we chose may be off now.
        decision = judge(call, context.facts, examined)
    route = context.config.routes.get(decision.route)
    if decision.action != "pass" and route and route["after"] and count_checks_under_way(context):
        decision = judge(call, context.facts, examined)
    # What is remembered of the earlier calls goes into the log, so we read it before this call changes it.
    record = _record_of(call, decision, context)
    is_first_answer = not decision.route or remember(call, decision, context)
    if decision.action == "advise" and not context.host.abilities.advises_before_a_call:
        put_bounded(context.memory.agent["held"], call.fingerprint(), decision.message, _MAX_HELD_ADVICE)

    is_stored = context.commit() and context.request.state_lasts
    if is_first_answer:
        if not is_stored:
            _do_without_memory(decision)
        context.log(record | {"action": decision.action, "reason": decision.reason})
        if decision.action in ("redirect", "rewrite") and context.config.shows_redirects:
            context.reply.notices.append(line_for_the_user(decision))
    if decision.action == "redirect":
        context.reply.denial = decision.message
    elif decision.action == "rewrite":
        context.reply.rewrite = decision.arguments["command"]
        context.reply.context.append(decision.message)
    elif decision.action == "ask":
        context.reply.question = decision.message
    elif decision.action == "advise":
        context.reply.context.append(decision.message)
    if decision.notice:
        context.reply.notices.append(decision.notice)


def count_refusals(context: Context) -> bool:
    """Count the calls that the user refused at a prompt, which fires no event.

    Return whether any were new.
    """
    are_new = [
        count_outcome(call, "", Failure("refused", "the user said no"), context)
        for call in context.facts.host.refused_calls()
    ]
    return any(are_new)


def remember(call: ToolCall, decision: Decision, context: Context) -> bool:
    """Note a decision in memory. Return False if a second install has answered this very call already."""
    memory = context.memory
    if earlier := earlier_action(memory.agent, call):
        if earlier != "redirect" and not decision.is_firm:
            decision.action = "pass"
        return False

    is_editor = context.config.tool(call.tool)["role"] == "editor"
    note_decision(memory.agent, call, decision, context.now, is_editor)
    if decision.advice:
        note_advice(memory.session, decision.advice)
    if decision.notice and not add_bounded(memory.health["notices"], decision.notice, MAX_ENTRIES):
        decision.notice = ""  # The user has been told before.
    for rule in decision.asks:
        put_bounded(memory.session["asked"], rule, "waiting", MAX_ENTRIES)
    if decision.action != "redirect":
        for rule in decision.grants:
            memory.session["asked"][rule] = f"used by {call.id}"
    if decision.action == "redirect" and decision.tool:
        start_trial(decision.tool, decision.targets[0], context)
    if decision.message and decision.uses_copies and not memory.store.dry:
        prepare_folder(context.facts.copies_folder())
    return True


def _do_without_memory(decision: Decision) -> None:
    """Take back whatever would come again on every call, now that we can't store having said it."""
    decision.notice = ""
    if decision.action == "redirect" and not decision.is_firm:
        decision.soften("the redirect could not be recorded, so its repeat would not be recognised")
    elif decision.action == "rewrite":
        decision.soften("the rewrite could not be recorded, so its failure would not be recognised")
    elif decision.advice:
        decision.action = "pass"
        decision.reason = "advice that can't be recorded would come on every call"


def _record_of(call: ToolCall, decision: Decision, context: Context) -> LogRecord:
    """Return the log's record of a decision, without its action and its reason, which may still change."""
    record: LogRecord = {
        "event": "call",
        "id": call.id,
        "tool": call.tool,
        "classes": decision.classes,
        "route": decision.route,
        "would": decision.would,
        "named": decision.tool,
        "replacement": decision.replacement,
        "program": decision.program,
        "subject": decision.subject or decision.protected,
        "rewritable": decision.is_rewritable or None,
        "notRewritten": decision.not_rewritten,
    }
    route = context.config.routes.get(decision.route)
    if route and (decision.action != "pass" or decision.would):
        record["layer"] = route["layer"]
        if route["source"]:
            record["source"] = route["source"]["file"]
    if decision.repeat:
        record["repeat"] = True
        record["redirect"] = context.memory.agent["jobs"][decision.targets[0]]["call"]
    if decision.action == "redirect":
        # The agent answers all the redirects of one batch in one turn.
        earlier = context.memory.agent["pending"].items()
        record["sameTurnAs"] = next((key for key, pending in earlier if pending["action"] == "redirect"), "")
    return record
