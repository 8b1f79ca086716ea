"""A session, a subagent or a turn begins. Tidy up, and tell the agent what will save it a redirect."""

from __future__ import annotations

from router.assist.briefing import write_briefing
from router.assist.prompts import advice_for_prompt, routes_for_prompt
from router.engine.progress import note_advice
from router.engine.proposals import count_refusals
from router.front.context import Context
from router.front.events import AgentStarted, TurnStarted
from router.front.memory import Memory
from router.front.outcomes import count_batch, end_batch, give_up_on_started_calls
from router.model.facts import may_speak
from router.policy.samples import missing_programs
from router.state.projects import note_project, prune_projects

_PAUSE_PREFIX = "no-router:"


def on_started(event: TurnStarted | AgentStarted, context: Context) -> None:
    if isinstance(event, TurnStarted):
        _on_prompt(event.prompt, event.is_from_user, context)
        return
    if event.is_session:
        note_project(context.request.folders)
        prune_projects(context.request.folders)
        _read_tool_list(context)  # A resumed session has a transcript already.
        _note_missing_programs(context)
    context.memory.store.make_private()
    context.memory.store.prune_sessions()
    if context.config.briefing["enabled"] and may_speak(context.facts):
        context.reply.context.append(write_briefing(context.facts))


def _on_prompt(prompt: str, is_from_user: bool, context: Context) -> None:
    count_refusals(context)
    count_batch(context.facts.host.cut_off_calls(), context)
    if context.config.checks:
        give_up_on_started_calls(context)
    begin_turn(prompt, context.memory, is_from_user)
    _note_missing_programs(context)
    _read_tool_list(context)

    session = context.memory.session
    routing = context.config.prompt_routing
    if (
        not routing["enabled"]
        or routing["trigger"] == "off"
        or session["turnOff"]
        or not may_speak(context.facts)
    ):
        return
    message, session["turnRoutes"] = routes_for_prompt(prompt, context.facts)
    context.reply.context.append(message)
    if context.config.own_recipes or routing["trigger"] != "explicit":
        for name, advice in advice_for_prompt(prompt, context.facts).items():
            if note_advice(session, name):
                context.reply.context.append(advice)


def begin_turn(prompt: str, memory: Memory, is_from_user: bool = True) -> None:
    """Forget what held for the last turn only, and see whether this prompt pauses routing."""
    # Esc at a permission prompt fires no event, so the last batch may never have ended.
    end_batch(memory.agent)
    is_paused = prompt.lstrip()[: len(_PAUSE_PREFIX)].lower() == _PAUSE_PREFIX
    asked = {rule: state for rule, state in memory.session["asked"].items() if state == "waiting"}
    if is_from_user:
        # We don't read the answer. Any prompt lets one call pass for each rule that the agent asked about.
        asked = dict.fromkeys(asked, "granted")
    memory.session.update({"turnOff": is_paused, "turnRoutes": [], "asked": asked})


def _read_tool_list(context: Context) -> None:
    """Reading the transcript now keeps the stored list fresh, and leaves little for the next call to read."""
    if context.host.abilities.records_tools:
        context.facts.listing()


def _note_missing_programs(context: Context) -> None:
    """A host may give its hooks another PATH than its shell has, so only a hook can tell what hooks lack."""
    missing = missing_programs(context.facts)
    context.memory.health["missingPrograms"] = list(missing)
    for program in missing:
        context.tell_once(
            f"tool-router: the rules that name `{program}` are off, since it is not on the hooks' PATH. "
            "Install it. If your shell has it already, start the agent from that shell."
        )
