"""Choose tools for a task: the best one with its fallbacks, or a chain of them for a larger intent.

`select_tools` and `plan_task` answer the commands of those names. The advice on a prompt uses `steps_of`.
A chain comes from one of the config's recipes, and from the sequences that the registry has learned.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Required, TypedDict

from router.assist.language import is_question, terms_of
from router.assist.search import Hit, ToolSearch, does_what_no_built_in_can
from router.config.ranking import advantage, can_do, known_tasks, rank_key
from router.facts.live import LiveFacts
from router.front.calls import DOWNLOAD
from router.front.config import BUILT_IN_ROUTES, Config
from router.front.errors import UserError
from router.health.track_record import success_rate
from router.model.sets import FileAction
from router.model.wording import did_you_mean, listed
from router.policy.samples import best_for_edit, may_name, survey_route

if TYPE_CHECKING:
    from router.model.config import RecipeStep, Route

_MAX_CHOICES = 4  # That is the primary tool, and three fallbacks before the user is asked.
_MAX_CLOSEST = 5
_MAX_LEARNED_STEPS = 3
_TIMES_THAT_MAKE_A_HABIT = 3
_EDIT_ACTIONS: dict[str, FileAction] = {"edit-file": "change", "create-file": "write"}
_LAST_RESORT = "report to the user"

StepOrder = Literal["sequential", "conditional", "repeated", "parallel"]


class RankedTool(TypedDict):
    """A tool that can do a task, with the reason for its place in the order."""

    tool: str
    reason: str
    cost: int
    prerequisites: list[str]


class PlanStep(TypedDict, total=False):
    """A step of a plan. It either names one tool or has `steps` of its own."""

    kind: Required[StepOrder]
    tool: str | None
    why: str
    fallback: str
    task: str | None
    steps: list[PlanStep]
    when: str
    until: str


class TaskPlan(TypedDict):
    """The answer of `plan-task`. `closest` holds the nearest tools when no recipe fits."""

    intent: str
    recipe: str | None
    steps: list[PlanStep]
    closest: list[str]


def select_tools(task: str, facts: LiveFacts) -> list[RankedTool]:
    """Return the tools for a task, best first.

    Raise UserError for a single word that is more likely a mistyped task than a request.
    """
    name = task.strip().lower()
    tasks = known_tasks(facts.config)
    ranked = _rank_tools(task, facts)
    if len(name.split()) > 1 or BUILT_IN_ROUTES.get(name, name) in tasks:
        return ranked
    close_match = did_you_mean(name, tasks, cutoff=0.8)
    if close_match or not ranked:
        raise UserError(
            f'unknown task "{name}"{close_match or did_you_mean(name, tasks)}',
            f"say it in a few plain words, or choose from {', '.join(tasks)}",
        )
    return ranked


def _rank_tools(task: str, facts: LiveFacts) -> list[RankedTool]:
    """Return a route's tools in the user's order, a known task's by rank, and otherwise a search's hits."""
    name = task.strip().lower()
    name = BUILT_IN_ROUTES.get(name, name)
    if route := facts.config.routes.get(name):
        return _rank_by_route(route, facts)
    if name in known_tasks(facts.config):
        return _rank_by_catalogue(name, facts)
    hits = ToolSearch(facts).find(task)[:_MAX_CHOICES]
    return [_ranked(hit.tool, f"it matches {listed(hit.words)}", facts.config) for hit in hits]


def _rank_by_route(route: Route, facts: LiveFacts) -> list[RankedTool]:
    ranked = []
    for step, is_usable in survey_route(route, facts):
        if not is_usable or step["tool"] == DOWNLOAD:
            continue
        place = f"priority {step['priority']}"
        if "variant" in step:
            place += f" ({step['variant']})"
        reason = f"{place} in the route {route['operation']}; {step['reason']}"
        ranked.append(_ranked(step["tool"], reason, facts.config))
    return ranked


def _rank_by_catalogue(task: str, facts: LiveFacts) -> list[RankedTool]:
    config = facts.config
    names = {}
    ranks = {}
    for tool in config.all_tools():
        if not can_do(config, tool, task):
            continue
        health = facts.roster.health_of(tool, task=task)
        if health.state == "healthy":
            measured = None
            if config.registry["enabled"]:
                measured = facts.memory.registry.get(tool)
            names[tool] = health.name
            ranks[tool] = rank_key(config, tool, task, success_rate(measured, task))

    order = sorted(ranks, key=lambda tool: ranks[tool])[:_MAX_CHOICES]
    ranked = []
    for place, tool in enumerate(order):
        if place > 0:
            better = order[place - 1]
            reason = f"after {names[better]}: {advantage(ranks[better], ranks[tool])}"
            # The advantage is the better tool's, so "it" would point at the wrong one.
            reason = reason.replace(": it ", ", which ", 1).replace(": its ", ", whose ", 1)
        elif len(order) > 1:
            reason = f"before {names[order[1]]}: {advantage(ranks[tool], ranks[order[1]])}"
        else:
            reason = "the only usable tool that can do it"
        if workaround := config.tool(tool)["workarounds"].get(task):
            reason += f" ({workaround})"
        ranked.append(_ranked(names[tool], reason, config))
    return ranked


def _ranked(tool: str, reason: str, config: Config) -> RankedTool:
    prerequisites = config.tool(tool)["preconditions"]
    return {"tool": tool, "reason": reason, "cost": config.cost(tool), "prerequisites": prerequisites}


def plan_task(intent: str, facts: LiveFacts) -> TaskPlan:
    """Return a plan for an intent, which is either a request in plain words or a recipe's name."""
    hits = ToolSearch(facts).find(intent)
    recipe = intent
    if intent not in facts.config.recipes:
        recipe = _fitting_recipe(intent, hits, facts.config)
    if recipe:
        steps = steps_of(recipe, facts)
        steps += _habits_after(_last_tool(steps), _tools_in(steps), facts)
        return {"intent": intent, "recipe": recipe, "steps": steps, "closest": []}

    closest = [hit.tool for hit in hits[:_MAX_CLOSEST]]
    steps = []
    if closest and not is_question(intent):
        habits = _habits_after(closest[0], {closest[0]}, facts)
        if habits:
            steps = [_tool_step("sequential", closest[0], "the closest tool"), *habits]
    return {"intent": intent, "recipe": None, "steps": steps, "closest": closest}


def steps_of(recipe: str, facts: LiveFacts) -> list[PlanStep]:
    """Return the recipe's steps, each with the best tool that this agent has for it."""
    return _plan_steps(facts.config.recipes[recipe]["steps"], set(), facts)


def best_recipe(scores: dict[str, int]) -> str:
    """Return the recipe with the highest score, or an empty string if none is above 0.

    The last one wins a tie, because the recipes of a stronger config layer come later.
    """
    scored = [name for name in reversed(scores) if scores[name] > 0]
    return max(scored, key=lambda name: scores[name], default="")


def _fitting_recipe(intent: str, hits: list[Hit], config: Config) -> str:
    asked = set(terms_of(intent))
    has_special_tool = bool(hits) and does_what_no_built_in_can(hits[0].tool, config)
    scores = {}
    for name, recipe in config.recipes.items():
        # A shipped recipe is general, so it gives way to a server's tool that is made for the intent.
        if has_special_tool and name not in config.own_recipes:
            continue
        if is_question(intent) and _changes_state(recipe["steps"], config):
            continue
        phrases = [set(terms_of(phrase)) for phrase in recipe["intents"]]
        scores[name] = sum(len(phrase) ** 2 for phrase in phrases if phrase <= asked)
    return best_recipe(scores)


def _inner_steps(step: RecipeStep) -> list[RecipeStep]:
    return step["parallel"] or step["steps"]


def _changes_state(steps: list[RecipeStep], config: Config) -> bool:
    """Judge the steps by their tasks, not their tools: a shell that only searches changes nothing."""
    reading_tasks = {
        task
        for tool in config.all_tools().values()
        if tool["sideEffects"] == "none"
        for task in (*tool["capabilities"], *tool["workarounds"])
    }
    for step in steps:
        if inner := _inner_steps(step):
            if _changes_state(inner, config):
                return True
        elif step["task"] not in reading_tasks:
            return True
    return False


def _plan_steps(steps: list[RecipeStep], used: set[str], facts: LiveFacts) -> list[PlanStep]:
    """Give each step its tool. `used` gathers the tools that have run, so that no prerequisite repeats."""
    planned = []
    for step in steps:
        if inner := _inner_steps(step):
            used_inside = used
            if step["when"]:
                # This branch may not run, so the steps after it can't rely on what it does.
                used_inside = set(used)
            result: PlanStep = {"kind": _order_of(step), "steps": _plan_steps(inner, used_inside, facts)}
        else:
            tool, fallback = _tool_and_fallback(step["task"], facts)
            if tool:
                planned += _prerequisite_steps(tool, step["when"], used, facts)
                if not step["when"]:
                    used.add(tool)
            result = _tool_step(_order_of(step), tool, step["why"], fallback)
            result["task"] = step["task"]
        if step["when"]:
            result["when"] = step["when"]
        if step["until"]:
            result["until"] = step["until"]
        planned.append(result)
    return planned


def _prerequisite_steps(tool: str, when: str, used: set[str], facts: LiveFacts) -> list[PlanStep]:
    steps = []
    for prerequisite in facts.config.tool(tool)["preconditions"]:
        if prerequisite in used or facts.roster.health_of(prerequisite).state != "healthy":
            continue
        used.add(prerequisite)
        step = _tool_step("sequential", prerequisite, f"{tool} needs it first")
        if when:
            step["kind"] = "conditional"
            step["when"] = when
        steps.append(step)
    return steps


def _order_of(step: RecipeStep) -> StepOrder:
    if step["parallel"]:
        return "parallel"
    if step["until"]:
        return "repeated"
    if step["when"]:
        return "conditional"
    return "sequential"


def _tool_and_fallback(task: str | None, facts: LiveFacts) -> tuple[str, str]:
    """Return the two best tools for a task. Either is an empty string if there are too few."""
    if not task:
        return "", ""
    tools = [ranked["tool"] for ranked in _rank_tools(task, facts) if may_name(ranked["tool"], facts)]
    # An edit starts with the tool to which its route would send it anyway.
    if task in _EDIT_ACTIONS and (routed := best_for_edit(_EDIT_ACTIONS[task], facts)):
        tools.insert(0, routed)
    tool, fallback, *_ = [*dict.fromkeys(tools), "", ""]
    return tool, fallback


def _tool_step(kind: StepOrder, tool: str, why: str, fallback: str = "") -> PlanStep:
    return {"kind": kind, "tool": tool or None, "why": why, "fallback": fallback or _LAST_RESORT}


def _tools_in(steps: list[PlanStep]) -> set[str]:
    tools = set()
    for step in steps:
        if "steps" in step:
            tools |= _tools_in(step["steps"])
        elif step["tool"]:
            tools.add(step["tool"])
    return tools


def _last_tool(steps: list[PlanStep]) -> str:
    if not steps:
        return ""
    if "steps" in steps[-1]:
        return _last_tool(steps[-1]["steps"])
    return steps[-1].get("tool") or ""


def _habits_after(tool: str, used: set[str], facts: LiveFacts) -> list[PlanStep]:
    """Return optional steps for the usable tools that have mostly come next in past sessions."""
    steps: list[PlanStep] = []
    while facts.config.registry["enabled"] and len(steps) < _MAX_LEARNED_STEPS:
        entry = facts.memory.registry.get(facts.config.canonical(tool))
        if not entry or not entry["next"]:
            break
        follower, count = max(entry["next"].items(), key=lambda pair: pair[1])
        is_habit = count >= _TIMES_THAT_MAKE_A_HABIT and 2 * count > sum(entry["next"].values())
        health = facts.roster.health_of(follower)
        if not is_habit or health.state != "healthy" or health.name in used:
            break
        step = _tool_step("conditional", health.name, f"it has followed {tool} {count} times")
        step["when"] = "needed"
        steps.append(step)
        tool = health.name
        used = used | {tool}
    return steps
