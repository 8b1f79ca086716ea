"""Pick the primary tool and its fallbacks for a task, with the reason for each place."""

from __future__ import annotations

from typing import TypedDict

from router.assist.search import ToolSearch
from router.base.errors import UserError
from router.base.words import did_you_mean, listed
from router.config.compiled import BUILT_IN_ROUTES
from router.config.ranking import advantage, can_do, known_tasks, rank_key
from router.engine.facts import LiveFacts
from router.engine.registry import success_rate
from router.model.config import Route
from router.model.kinds import HEALTHY
from router.model.tools import DOWNLOAD
from router.policy.samples import survey_route

_MAX_CHOICES = 4  # the primary, and three fallbacks before the user is asked


class Choice(TypedDict):
    tool: str
    reason: str
    cost: int
    prerequisites: list[str]


def select_tools(task: str, facts: LiveFacts) -> list[Choice]:
    """Raises UserError for a single word that is more likely a mistyped task than a request."""
    name, tasks = task.strip().lower(), known_tasks(facts.config)
    if len(name.split()) > 1 or BUILT_IN_ROUTES.get(name, name) in tasks:
        return choices_for(task, facts)
    close = did_you_mean(name, tasks, cutoff=0.8)
    if close or not (choices := choices_for(task, facts)):
        raise UserError(
            f'unknown task "{name}"{close or did_you_mean(name, tasks)}',
            f"say it in a few plain words, or choose from {', '.join(tasks)}",
        )
    return choices


def choices_for(task: str, facts: LiveFacts) -> list[Choice]:
    """A route keeps the user's order, a known task goes through the pipeline, and the rest is a search."""
    name = task.strip().lower()
    name = BUILT_IN_ROUTES.get(name, name)
    if route := facts.config.routes.get(name):
        return _from_route(route, facts)
    if name in known_tasks(facts.config):
        return _from_catalogue(name, facts)
    found = ToolSearch(facts).find(task)[:_MAX_CHOICES]
    return [_choice(each.tool, f"it matches {listed(each.words)}", facts) for each in found]


def _from_route(route: Route, facts: LiveFacts) -> list[Choice]:
    choices = []
    for step, is_usable in survey_route(route, facts):
        if is_usable and step["tool"] != DOWNLOAD:
            variant = f" ({step['variant']})" if "variant" in step else ""
            reason = (
                f"priority {step['priority']}{variant} in the route {route['operation']}; {step['reason']}"
            )
            choices.append(_choice(step["tool"], reason, facts))
    return choices


def _from_catalogue(task: str, facts: LiveFacts) -> list[Choice]:
    config = facts.config
    measured = facts.memory.registry if config.registry["enabled"] else {}
    healths = {
        tool: facts.roster.health_of(tool, task=task)
        for tool in config.all_tools()
        if can_do(config, tool, task)
    }
    usable = [tool for tool, health in healths.items() if health.state == HEALTHY]
    ranks = {tool: rank_key(config, tool, task, success_rate(measured.get(tool), task)) for tool in usable}
    order = sorted(usable, key=ranks.__getitem__)[:_MAX_CHOICES]
    choices = []
    for at, tool in enumerate(order):
        if at:
            reason = f"after {healths[order[at - 1]].name}: {advantage(ranks[order[at - 1]], ranks[tool])}"
            reason = reason.replace(": it ", ", which ", 1).replace(": its ", ", whose ", 1)
        elif len(order) > 1:
            reason = f"before {healths[order[1]].name}: {advantage(ranks[tool], ranks[order[1]])}"
        else:
            reason = "the only usable tool that can do it"
        how = config.tool(tool)["workarounds"].get(task)
        choices.append(_choice(healths[tool].name, f"{reason} ({how})" if how else reason, facts))
    return choices


def _choice(tool: str, reason: str, facts: LiveFacts) -> Choice:
    prerequisites = facts.config.tool(tool)["preconditions"]
    return {"tool": tool, "reason": reason, "cost": facts.config.cost(tool), "prerequisites": prerequisites}
