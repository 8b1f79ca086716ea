"""Map an intent to a chain of usable tools, from the config's recipes and the registry's sequences."""

from __future__ import annotations

from typing import Literal, Required, TypedDict

from router.assist.search import Found, ToolSearch, is_special
from router.assist.selection import choices_for
from router.assist.terms import is_question, terms_of
from router.engine.facts import LiveFacts
from router.model.config import RecipeStep
from router.model.kinds import HEALTHY
from router.model.sets import FileAction
from router.policy.samples import best_for_edit, may_name

_MAX_CLOSEST = 5
_MAX_LEARNED_STEPS = 3
_HABIT_COUNT = 3
_EDIT_ACTIONS: dict[str, FileAction] = {"edit-file": "change", "create-file": "write"}
_LAST_RESORT = "report to the user"

StepOrder = Literal["sequential", "conditional", "repeated", "parallel"]


class PlanStep(TypedDict, total=False):
    """One tool's step, or else `steps` of its own."""

    kind: Required[StepOrder]
    tool: str | None
    why: str
    fallback: str
    task: str | None
    steps: list[PlanStep]
    when: str
    until: str


class Plan(TypedDict):
    intent: str
    recipe: str | None
    steps: list[PlanStep]
    closest: list[str]


def plan_task(intent: str, facts: LiveFacts) -> Plan:
    """A recipe's name calls for it too."""
    found = ToolSearch(facts).find(intent)
    if recipe := intent if intent in facts.config.recipes else _fitting_recipe(intent, found, facts):
        steps = steps_of(recipe, facts)
        steps += _habits(_last_tool(steps), _tools_in(steps), facts)
        return {"intent": intent, "recipe": recipe, "steps": steps, "closest": []}
    closest = [each.tool for each in found[:_MAX_CLOSEST]]
    habits = _habits(closest[0], {closest[0]}, facts) if closest and not is_question(intent) else []
    steps = [_step("sequential", closest[0], "the closest tool", _LAST_RESORT), *habits] if habits else []
    return {"intent": intent, "recipe": None, "steps": steps, "closest": closest}


def steps_of(recipe: str, facts: LiveFacts) -> list[PlanStep]:
    return _resolve(facts.config.recipes[recipe]["steps"], set(), facts)


def _fitting_recipe(intent: str, found: list[Found], facts: LiveFacts) -> str:
    """A shipped recipe is general, so it gives way to a server's tool that is made for the intent."""
    config, asked = facts.config, set(terms_of(intent))
    has_own_tool = bool(found) and is_special(found[0].tool, config)
    fits = {
        name: sum(len(words) ** 2 for each in recipe["intents"] if (words := set(terms_of(each))) <= asked)
        for name, recipe in config.recipes.items()
        if (name in config.own_recipes or not has_own_tool)
        and not (is_question(intent) and _changes_state(recipe["steps"], facts))
    }
    # Reversed, so that in a tie a user's recipe, which comes later, beats a shipped one.
    best = max(reversed(fits), key=fits.__getitem__, default="")
    return best if best and fits[best] else ""


def _changes_state(steps: list[RecipeStep], facts: LiveFacts) -> bool:
    """By its tasks: a shell that stands in for a search changes nothing."""
    tools = facts.config.all_tools().values()
    reading = {
        task
        for tool in tools
        if tool["sideEffects"] == "none"
        for task in (*tool["capabilities"], *tool["workarounds"])
    }
    return any(
        _changes_state(inner, facts)
        if (inner := step["parallel"] or step["steps"])
        else step["task"] not in reading
        for step in steps
    )


def _resolve(steps: list[RecipeStep], used: set[str], facts: LiveFacts) -> list[PlanStep]:
    resolved = []
    for step in steps:
        if inner := step["parallel"] or step["steps"]:
            # What a branch reads may not have been read for the steps after it.
            branch = _resolve(inner, set(used) if step["when"] else used, facts)
            resolved.append(
                _with_conditions({"kind": _order_of(step), "steps": branch}, step["when"], step["until"])
            )
            continue
        tool, fallback = _tools_for(step["task"], facts)
        for prerequisite in facts.config.tool(tool)["preconditions"] if tool else ():
            if prerequisite not in used and facts.roster.health_of(prerequisite).state == HEALTHY:
                used.add(prerequisite)
                order: StepOrder = "conditional" if step["when"] else "sequential"
                first = _step(order, prerequisite, f"{tool} needs it first", _LAST_RESORT)
                resolved.append(_with_conditions(first, step["when"]))
        if tool and not step["when"]:
            used.add(tool)
        own = _step(_order_of(step), tool, step["why"], fallback)
        own["task"] = step["task"]
        resolved.append(_with_conditions(own, step["when"], step["until"]))
    return resolved


def _order_of(step: RecipeStep) -> StepOrder:
    if step["parallel"]:
        return "parallel"
    return "repeated" if step["until"] else "conditional" if step["when"] else "sequential"


def _with_conditions(step: PlanStep, when: str, until: str = "") -> PlanStep:
    if when:
        step["when"] = when
    if until:
        step["until"] = until
    return step


def _tools_for(task: str | None, facts: LiveFacts) -> tuple[str, str]:
    """The tool and its fallback. An edit starts where its route would send it anyway."""
    tools = [place["tool"] for place in choices_for(task, facts)] if task else []
    tools = [tool for tool in tools if may_name(tool, facts)]
    if task and task in _EDIT_ACTIONS and (routed := best_for_edit(_EDIT_ACTIONS[task], facts)):
        tools.insert(0, routed)
    tool, fallback, *_ = [*dict.fromkeys(tools), "", ""]
    return tool, fallback or _LAST_RESORT


def _step(kind: StepOrder, tool: str, why: str, fallback: str) -> PlanStep:
    return {"kind": kind, "tool": tool or None, "why": why, "fallback": fallback}


def _tools_in(steps: list[PlanStep]) -> set[str]:
    return {
        tool
        for step in steps
        for tool in (_tools_in(step["steps"]) if "steps" in step else [step["tool"]])
        if tool
    }


def _last_tool(steps: list[PlanStep]) -> str:
    if not steps:
        return ""
    last = steps[-1]
    return _last_tool(last["steps"]) if "steps" in last else last.get("tool") or ""


def _habits(tool: str, used: set[str], facts: LiveFacts) -> list[PlanStep]:
    """The usable tools that have most often come next."""
    entries = facts.memory.registry if facts.config.registry["enabled"] else {}
    steps: list[PlanStep] = []
    while len(steps) < _MAX_LEARNED_STEPS:
        entry = entries.get(facts.config.canonical(tool))
        followers = entry["next"] if entry else {}
        follower = max(followers, key=followers.__getitem__, default="")
        count, health = followers.get(follower, 0), facts.roster.health_of(follower)
        if (
            count < _HABIT_COUNT
            or 2 * count <= sum(followers.values())
            or health.state != HEALTHY
            or health.name in used
        ):
            break
        habit = _step("conditional", health.name, f"it has followed {tool} {count} times", _LAST_RESORT)
        steps.append(_with_conditions(habit, "needed"))
        tool, used = health.name, used | {health.name}
    return steps
