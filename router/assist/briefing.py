"""A few lines on the best usable tools, so that the agent needs no redirect."""

from __future__ import annotations

from router.config.compiled import CLOUD_ROUTE
from router.config.rule_text import better_rungs, changes_the_tool, rule_line
from router.engine.dry_run import looking_ahead
from router.engine.registry import describe_fix
from router.model.kinds import HEALTHY, UNKNOWN
from router.policy import samples
from router.policy.modes import is_quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.engine.facts import LiveFacts
    from router.model.config import Rung

MAX_CHARACTERS = 800
MAX_WITH_RULES = 6000
_WAY_OUT = "If a call is redirected, use the tool that is named."
_NO_EVIDENCE = "tool-router is on. Change files with an edit tool, not through the shell."


def write_briefing(live: LiveFacts) -> str:
    facts = looking_ahead(live)
    lines = [*_preferences(facts), *_notes(facts)] if _has_evidence(facts) else []
    text = "tool-router: preferred tools, where you have them." if lines else _NO_EVIDENCE
    for line in lines:
        if len(f"{text}\n- {line}\n{_WAY_OUT}") <= MAX_CHARACTERS:
            text += f"\n- {line}"
    for line in _rules(facts):
        if len(text) + len(line) <= MAX_WITH_RULES:
            text += f"\n- {line}"
    return f"{text}\n{_WAY_OUT}"


def _rules(facts: LiveFacts) -> Iterator[str]:
    """Each active route with a match, unless all its tools are known to be missing."""
    for name, *_ in facts.config.triggers:
        route = facts.config.routes[name]
        if not route["match"] or is_quiet(route, facts):
            continue
        better = better_rungs(route)
        steps = zip(better, samples.survey_route(route, facts) if better else (), strict=False)
        rungs = [rung for rung, (_, is_usable) in steps if is_usable or _may_be_there(rung, facts)]
        rungs = [rung for rung in rungs if changes_the_tool(route, rung, facts.host.spell)]
        if rungs or not route["preferences"]:
            yield rule_line(route, route["match"], rungs, facts.host.spell)


def _may_be_there(rung: Rung, facts: LiveFacts) -> bool:
    """A rung that is for some files alone is unusable for a sample job, and no less a rule."""
    if rung["command"]:
        is_for_some = rung["conditions"]["paths"] or any("{" in name for name in rung["conditions"]["files"])
        return bool(is_for_some) and facts.disk.has_program(rung["command"].split()[0])
    state = facts.roster.health_of(rung["tool"]).state
    return state == UNKNOWN or (state == HEALTHY and bool(rung["conditions"]["paths"]))


def _has_evidence(facts: LiveFacts) -> bool:
    return facts.roster.has_listing or (not facts.request.caller.agent and bool(facts.fresh_probes()))


def _preferences(facts: LiveFacts) -> list[str]:
    lines = []
    best = (samples.best_for_edit("change", facts), samples.best_for_edit("write", facts))
    editors = dict.fromkeys(map(facts.host.spell, filter(None, best)))
    if editors:
        lines.append(f"Change files: {' or '.join(editors)}.")
    if runner := samples.best_for_code(facts):
        lines.append(f"Ad-hoc code: {facts.host.spell(runner)}, in JavaScript where it can be.")
    routes = [route for route in facts.config.routes.values() if not is_quiet(route, facts)]
    for route in routes:
        if route["operation"] == CLOUD_ROUTE:
            servers = filter(facts.roster.tools_of, facts.config.system_of_server)
            for system in filter(None, map(facts.config.system_of, servers)):
                if prefix := samples.usable_system_prefix(system, facts):
                    first = (
                        "; read an object before changing it"
                        if system["stored"] and route["downloadFirst"]
                        else ""
                    )
                    lines.append(f"Change {system['title']}: {facts.host.spell(prefix)}{first}.")
    return lines


def _notes(facts: LiveFacts) -> list[str]:
    """The newest remembered fix of each tool that this agent has."""
    if not facts.config.registry["enabled"]:
        return []
    notes = []
    for tool, entry in reversed(facts.memory.registry.items()):
        if entry["fixes"] and (health := facts.roster.health_of(tool)).state == HEALTHY:
            notes.append(
                f"{facts.host.spell(health.name)}: {describe_fix(next(reversed(entry['fixes'].values())))}."
            )
    return notes
