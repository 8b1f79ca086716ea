"""Map an intent to a chain of usable tools, from the config's recipes and the registry's sequences."""

from __future__ import annotations

from typing import Literal, Required, TypedDict

from router.assist.selection import select_tools
from router.base.words import words_of
from router.config.compiled import BUILT_IN_ROUTES
from router.config.ranking import known_tasks
from router.engine.facts import LiveFacts
from router.model.config import RecipeStep
from router.model.kinds import HEALTHY
from router.model.sets import FileAction
from router.model.tools import split_tool
from router.policy.samples import best_for_edit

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
    asked = _stems(intent)
    fits = {name: _fit(recipe["intents"], asked) for name, recipe in facts.config.recipes.items()}
    # Reversed, so that in a tie a user's recipe, which comes later, beats a shipped one.
    best = max(reversed(fits), key=fits.__getitem__, default="")
    if best and fits[best]:
        steps = _resolve(facts.config.recipes[best]["steps"], set(), facts)
        steps += _habits(_last_tool(steps), _tools_in(steps), facts)
        return {"intent": intent, "recipe": best, "steps": steps, "closest": []}
    closest = _closest(asked, facts)
    habits = _habits(closest[0], {closest[0]}, facts) if closest else []
    steps = [_step("sequential", closest[0], "the closest tool", _LAST_RESORT), *habits] if habits else []
    return {"intent": intent, "recipe": None, "steps": steps, "closest": closest}


def _stems(text: str) -> set[str]:
    """Crude, but the same on both sides: fix, fixes, fixed and fixing agree."""
    return {word.removesuffix("ing").removesuffix("ed").removesuffix("e") for word in words_of(text)}


def _fit(phrases: list[str], asked: set[str]) -> int:
    return sum(len(words) ** 2 for words in map(_stems, phrases) if words <= asked)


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
            if prerequisite not in used:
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
    is_known = BUILT_IN_ROUTES.get(task or "", task) in known_tasks(facts.config)
    tools = [place["tool"] for place in select_tools(task, facts)] if task and is_known else []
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


def _closest(asked: set[str], facts: LiveFacts) -> list[str]:
    """By shared words; with none shared, the tools that do the most."""
    config = facts.config
    built_in = [
        tool
        for tool, entry in config.all_tools().items()
        if not split_tool(tool)[0] and entry["capabilities"]
    ]
    usable = [
        tool
        for tool in (*facts.roster.mcp_tools(), *built_in)
        if facts.roster.health_of(tool).state == HEALTHY
    ]
    shared = {
        tool: len(asked & _stems(" ".join([tool, *config.tool(tool)["capabilities"]]))) for tool in usable
    }
    fitting = sorted(filter(shared.get, usable), key=lambda tool: -shared[tool])
    general = sorted(
        (tool for tool in built_in if tool in usable), key=lambda tool: config.tool(tool)["specificity"]
    )
    return (fitting or general)[:_MAX_CLOSEST]
