"""A turn, a session or a subagent begins."""

from __future__ import annotations

from router.engine.batch import count_ended, end_batch
from router.engine.refusals import count_refusals
from router.policy.modes import may_speak
from router.policy.programs import missing_programs
from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.state.memory import Memory

_OFF_PREFIX = "no-router:"


def on_turn_started(prompt: str, context: Context) -> None:
    count_refusals(context)
    count_ended(context.facts.host.cut_off_calls(), context)
    begin_turn(prompt, context.memory)
    _note_missing_programs(context)
    session, routing = context.memory.session, context.config.prompt_routing
    is_off = session["turnOff"]
    _catch_up_with_transcript(context)
    if routing["enabled"] and routing["trigger"] != "off" and not is_off and may_speak(context.facts):
        message, session["turnRoutes"] = context.assistant.route_prompt(prompt, context.facts)
        context.reply.context.append(message)
        for name, advice in context.assistant.plan_prompt(prompt, context.facts).items():
            if add_bounded(session["advised"], name, MAX_ENTRIES):
                context.reply.context.append(advice)


def begin_turn(prompt: str, memory: Memory) -> None:
    # Esc at a permission prompt fires no event, so the last batch may never have ended.
    end_batch(memory.agent)
    is_off = prompt.lstrip()[: len(_OFF_PREFIX)].lower() == _OFF_PREFIX
    memory.session.update({"turnOff": is_off, "turnRoutes": []})


def on_agent_started(is_session: bool, context: Context) -> None:
    if is_session:
        from router.state.projects import note_project, prune_projects

        note_project(context.facts.request.folders)
        prune_projects(context.facts.request.folders)
        _catch_up_with_transcript(context)  # A resumed session has one.
        _note_missing_programs(context)
    context.memory.store.make_private()
    context.memory.store.prune_sessions()
    if context.config.briefing["enabled"] and may_speak(context.facts):
        context.reply.context.append(context.assistant.briefing(context.facts))


def _catch_up_with_transcript(context: Context) -> None:
    """Reading the tool list now keeps it fresh, and leaves little for the next call to read."""
    if context.facts.host.abilities.records_tools:
        context.facts.listing()


def _note_missing_programs(context: Context) -> None:
    """A host may give its hooks another PATH than its shell has, so only a hook can tell what it lacks."""
    missing = missing_programs(context.facts)
    context.memory.health["missingPrograms"] = list(missing)
    for program in missing:
        context.tell_once(
            f"tool-router: the rules that name `{program}` are off, since it is not on the hooks' PATH. "
            "Install it. If your shell has it already, start the agent from that shell."
        )
