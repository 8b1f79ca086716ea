"""Pick the primary tool and its fallbacks for a task, with the reason for each place."""

from __future__ import annotations

from router.assist.registry import registry, success_rate
from router.base.codec import Json
from router.base.errors import UserError
from router.base.words import did_you_mean
from router.config.compiled import BUILT_IN_ROUTES, DOWNLOAD
from router.config.ranking import advantage, can_do, known_tasks, rank_key
from router.policy.decision import HEALTHY
from router.samples import survey_route
from router.world import World

_MAX_PLACES = 4  # the primary, and three fallbacks before the user is asked


def select_tools(task: str, world: World) -> list[Json]:
    """A route keeps the user's order. Any other task goes through the selection pipeline."""
    task = task.strip().lower()
    task = BUILT_IN_ROUTES.get(task, task)
    if task not in (tasks := known_tasks(world.config)):
        raise UserError(
            f'unknown task "{task}"{did_you_mean(task, tasks)}', f"choose from {', '.join(tasks)}"
        )
    route = world.config["routes"].get(task)
    return _from_route(route, world) if route else _from_catalogue(task, world)


def _from_route(route: Json, world: World) -> list[Json]:
    places = []
    for step in survey_route(route, world):
        if step["usable"] and step["tool"] != DOWNLOAD:
            variant = f" ({step['variant']})" if "variant" in step else ""
            reason = (
                f"priority {step['priority']}{variant} in the route {route['operation']}; {step['reason']}"
            )
            places.append(_place(step["tool"], reason, world))
    return places


def _from_catalogue(task: str, world: World) -> list[Json]:
    config = world.config
    measured = registry(world.store) if config["registry"]["enabled"] else {}
    standings = {tool: world.roster.standing(tool) for tool in config["tools"] if can_do(config, tool, task)}
    usable = [tool for tool, standing in standings.items() if standing.state == HEALTHY]
    ranks = {tool: rank_key(config, tool, task, success_rate(measured.get(tool), task)) for tool in usable}
    order = sorted(usable, key=ranks.__getitem__)[:_MAX_PLACES]
    places = []
    for at, tool in enumerate(order):
        if at:
            reason = f"after {standings[order[at - 1]].name}: {advantage(ranks[order[at - 1]], ranks[tool])}"
            reason = reason.replace(": it ", ", which ", 1).replace(": its ", ", whose ", 1)
        elif len(order) > 1:
            reason = f"before {standings[order[1]].name}: {advantage(ranks[tool], ranks[order[1]])}"
        else:
            reason = "the only usable tool that can do it"
        how = config.tool(tool)["workarounds"].get(task)
        places.append(_place(standings[tool].name, f"{reason} ({how})" if how else reason, world))
    return places


def _place(tool: str, reason: str, world: World) -> Json:
    prerequisites = world.config.tool(tool)["preconditions"]
    return {"tool": tool, "reason": reason, "cost": world.config.cost(tool), "prerequisites": prerequisites}
