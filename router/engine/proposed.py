"""A call is proposed: decide it, remember the decision, and answer."""

from __future__ import annotations

from router.engine.judging import judge
from router.model.kinds import ADVISE, PASS, REDIRECT
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.tools import ToolCall
    from router.policy.decision import Decision

_MAX_HELD = 8


def on_proposed(call: ToolCall, context: Context) -> None:
    decision = judge(call, context.facts)
    if decision.action != PASS:
        from router.engine.refusals import count_refusals

        decision = judge(call, context.facts) if count_refusals(context) else decision
    is_first_answer = not decision.route or remember(call, decision, context)
    if decision.action == ADVISE and not context.facts.host.abilities.advises_before_a_call:
        put_bounded(context.memory.agent["held"], call.fingerprint(), decision.message, _MAX_HELD)
    is_kept = context.commit() and context.facts.request.state_lasts
    if is_first_answer:
        if not is_kept:
            _do_without_memory(decision)
        _log(call, decision, context)
    if decision.action == REDIRECT:
        context.reply.denial = decision.message
    elif decision.action == ADVISE:
        context.reply.context.append(decision.message)
    if decision.notice:
        context.reply.notices.append(decision.notice)


def remember(call: ToolCall, decision: Decision, context: Context) -> bool:
    """False when a second install has answered this very call already."""
    from router.engine.progress import note_advice, note_decision
    from router.policy.history import earlier_action

    memory = context.memory
    if earlier := earlier_action(memory.agent, call):
        if earlier != REDIRECT:
            decision.action = PASS
        return False
    note_decision(
        memory.agent, call, decision, context.now, context.config.tool(call.tool)["role"] == "editor"
    )
    if decision.advice:
        note_advice(memory.session, decision.advice)
    if decision.notice and not add_bounded(memory.health["notices"], decision.notice, MAX_ENTRIES):
        decision.notice = ""
    if decision.action == REDIRECT and (memory.health["servers"] or memory.health["rests"]):
        from router.engine.breakers import start_trial

        start_trial(decision.tool, decision.targets[0], context)
    if decision.message and decision.uses_copies and not memory.store.dry:
        from router.state.copies import prepare_folder

        prepare_folder(context.facts.copies_folder())
    return True


def _do_without_memory(decision: Decision) -> None:
    decision.notice = ""
    if decision.action == REDIRECT:
        decision.soften("the redirect could not be recorded, so its repeat would not be recognised")
    elif decision.advice:
        decision.action, decision.reason = PASS, "advice that can't be recorded would come on every call"


def _log(call: ToolCall, decision: Decision, context: Context) -> None:
    context.log(
        {
            "event": "call",
            "id": call.id,
            "tool": call.tool,
            "classes": decision.classes,
            "route": decision.route,
            "action": decision.action,
            "would": decision.would,
            "named": decision.tool,
            "program": decision.program,
            "subject": decision.subject,
            "reason": decision.reason,
            "repeat": decision.repeat or None,
        }
    )
