"""The briefing: a few lines that name the best usable tools, so that the agent needs no redirect.

The engine sends it when a session or a subagent starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from router.assist.told import rules_told
from router.config.rule_text import (
    better_rungs,
    changes_the_tool,
    describe_match,
    firm_first,
    is_firm,
    rule_line,
)
from router.facts.dry import looking_ahead
from router.facts.live import LiveFacts
from router.front.config import CLOUD_ROUTE
from router.health.track_record import describe_fix
from router.model.facts import is_quiet
from router.policy.samples import best_for_code, best_for_edit, survey_route, usable_system_prefix

if TYPE_CHECKING:
    from router.model.config import Route, Rung

MAX_CHARACTERS = 800
# The user's own rules get more room, because a rule that the agent was not told costs a redirect.
MAX_WITH_RULES = 6000

_OPENING = "tool-router: preferred tools, where you have them."
_OPENING_WITHOUT_TOOLS = "tool-router is on. Change files with an edit tool, not through the shell."
_CLOSING = "If a call is redirected, use the tool that is named."


def write_briefing(live: LiveFacts) -> str:
    """Return the briefing for this agent. A line that would make it too long is left out."""
    facts = looking_ahead(live)
    lines = []
    if _knows_the_tools(facts):
        lines = [*_preferred_tools(facts), *_remembered_fixes(facts)]
    text = _OPENING
    if not lines:
        text = _OPENING_WITHOUT_TOOLS
    for line in lines:
        if len(f"{text}\n- {line}\n{_CLOSING}") <= MAX_CHARACTERS:
            text += f"\n- {line}"
    for line in [*_rules_turned_off(facts), *_rules(facts)]:
        if len(text) + len(line) <= MAX_WITH_RULES:
            text += f"\n- {line}"
    return f"{text}\n{_CLOSING}"


def _knows_the_tools(facts: LiveFacts) -> bool:
    if facts.roster.has_listing:
        return True
    # A probe shows only which tools the main agent has.
    return not facts.request.caller.agent and bool(facts.fresh_probes())


def _preferred_tools(facts: LiveFacts) -> Iterator[str]:
    """Yield a line for changing files, one for ad-hoc code, and one for each remote system."""
    spell = facts.host.spell
    best = [best_for_edit("change", facts), best_for_edit("write", facts)]
    editors = dict.fromkeys(spell(tool) for tool in best if tool)
    if editors:
        yield f"Change files: {' or '.join(editors)}."
    if runner := best_for_code(facts):
        yield f"Ad-hoc code: {spell(runner)}, in JavaScript where it can be."
    for route in facts.config.routes.values():
        if route["operation"] == CLOUD_ROUTE and not is_quiet(route, facts):
            yield from _system_tools(route, facts)


def _system_tools(route: Route, facts: LiveFacts) -> Iterator[str]:
    for server in facts.config.system_of_server:
        system = facts.config.system_of(server)
        if not system or not facts.roster.tools_of(server):
            continue
        if prefix := usable_system_prefix(system, facts):
            line = f"Change {system['title']}: {facts.host.spell(prefix)}"
            if system["stored"] and route["downloadFirst"]:
                line += "; read an object before changing it"
            yield f"{line}."


def _remembered_fixes(facts: LiveFacts) -> Iterator[str]:
    """Yield the newest remembered fix for each tool that this agent has."""
    if not facts.config.registry["enabled"]:
        return
    for tool, entry in reversed(facts.memory.registry.items()):
        if not entry["fixes"]:
            continue
        health = facts.roster.health_of(tool)
        if health.state == "healthy":
            newest = list(entry["fixes"].values())[-1]
            yield f"{facts.host.spell(health.name)}: {describe_fix(newest)}."


def _rules_turned_off(facts: LiveFacts) -> Iterator[str]:
    """Yield a line for each of the team's routes that this user has turned off."""
    for name in facts.config.off_for_user:
        rule = f"The route {name}"
        if match := facts.config.routes[name]["match"]:
            rule = f"The rule {name}, on {describe_match(match, facts.host.spell, with_exceptions=False)},"
        yield f"{rule} is off for this user, even if the project's instructions state it."


def _rules(facts: LiveFacts) -> Iterator[str]:
    """Yield a line for each active rule.

    A preference is left out if all its tools are known to be missing. So is any rule that the agent reads in
    the project's own words.
    """
    told = rules_told(facts.config, facts.place.project, facts.host.start_files())
    for route in firm_first(facts.config.routes[name] for name, *_ in facts.config.triggers):
        if not route["match"] or is_quiet(route, facts) or route["operation"] in told:
            continue
        if route["isOverruled"]:
            continue
        rungs = _rungs_to_name(route, facts)
        if rungs or not route["preferences"]:
            yield rule_line(route, route["match"], rungs, facts.host.spell)
        elif is_firm(route):
            yield rule_line(route, route["match"], better_rungs(route), facts.host.spell)


def _rungs_to_name(route: Route, facts: LiveFacts) -> list[Rung]:
    better = better_rungs(route)
    if not better:
        return []
    return [
        rung
        for rung, (_, is_usable) in zip(better, survey_route(route, facts), strict=False)
        if (is_usable or _may_be_usable(rung, facts)) and changes_the_tool(route, rung, facts.host.spell)
    ]


def _may_be_usable(rung: Rung, facts: LiveFacts) -> bool:
    """Return whether a rung that can't do the survey's sample job may still do a real one.

    That is so when the rung applies only to certain files, or when its tool's health is unknown.
    """
    conditions = rung["conditions"]
    if rung["command"]:
        is_for_certain_files = bool(conditions["paths"]) or any("{" in name for name in conditions["files"])
        return is_for_certain_files and facts.disk.has_program(rung["command"].split()[0])
    state = facts.roster.health_of(rung["tool"]).state
    return state == "unknown" or (state == "healthy" and bool(conditions["paths"]))
