"""Map an intent to a chain of usable tools, from the config's recipes and the registry's sequences."""

from __future__ import annotations

from router.assist.registry import registry
from router.assist.selection import select_tools
from router.base.codec import Json
from router.base.words import words_of
from router.config.compiled import BUILT_IN_ROUTES, split_tool
from router.config.ranking import known_tasks
from router.policy.decision import HEALTHY
from router.samples import best_for_edit
from router.world import World

_MAX_CLOSEST = 5
_MAX_LEARNED_STEPS = 3
_HABIT_COUNT = 3
_EDIT_ACTIONS = {"edit-file": "change", "create-file": "write"}
_LAST_RESORT = "report to the user"


def plan_task(intent: str, world: World) -> Json:
    asked = _stems(intent)
    fits = {name: _fit(recipe["intents"], asked) for name, recipe in world.config["recipes"].items()}
    # Reversed, so that in a tie a user's recipe, which comes later, beats a shipped one.
    best = max(reversed(fits), key=fits.__getitem__, default="")
    if best and fits[best]:
        steps = _resolve(world.config["recipes"][best]["steps"], set(), world)
        steps += _habits(_last_tool(steps), _tools_in(steps), world)
        return {"intent": intent, "recipe": best, "steps": steps, "closest": []}
    closest = _closest(asked, world)
    habits = _habits(closest[0], {closest[0]}, world) if closest else []
    steps = [_step("sequential", closest[0], "the closest tool", _LAST_RESORT), *habits] if habits else []
    return {"intent": intent, "recipe": None, "steps": steps, "closest": closest}


def _stems(text: str) -> set[str]:
    """Crude, but the same on both sides: fix, fixes, fixed and fixing agree."""
    return {word.removesuffix("ing").removesuffix("ed").removesuffix("e") for word in words_of(text)}


def _fit(phrases: list[str], asked: set[str]) -> int:
    return sum(len(words) ** 2 for words in map(_stems, phrases) if words <= asked)


def _resolve(steps: list[Json], used: set[str], world: World) -> list[Json]:
    resolved = []
    for step in steps:
        kind = (
            "parallel"
            if step["parallel"]
            else "repeated"
            if step["until"]
            else "conditional"
            if step["when"]
            else "sequential"
        )
        conditions = {key: step[key] for key in ("when", "until") if step[key]}
        if inner := step["parallel"] or step["steps"]:
            # What a branch reads may not have been read for the steps after it.
            resolved.append(
                {
                    "kind": kind,
                    "steps": _resolve(inner, set(used) if step["when"] else used, world),
                    **conditions,
                }
            )
            continue
        tool, fallback = _tools_for(step["task"], world)
        for prerequisite in world.config.tool(tool)["preconditions"] if tool else ():
            if prerequisite not in used:
                used.add(prerequisite)
                first = _step(
                    "conditional" if step["when"] else "sequential",
                    prerequisite,
                    f"{tool} needs it first",
                    _LAST_RESORT,
                )
                resolved.append(first | ({"when": step["when"]} if step["when"] else {}))
        if tool and not step["when"]:
            used.add(tool)
        resolved.append(_step(kind, tool, step["why"], fallback) | {"task": step["task"], **conditions})
    return resolved


def _tools_for(task: str | None, world: World) -> tuple[str, str]:
    """The tool and its fallback. An edit starts where its route would send it anyway."""
    is_known = BUILT_IN_ROUTES.get(task or "", task) in known_tasks(world.config)
    tools = [place["tool"] for place in select_tools(task, world)] if task and is_known else []
    if task in _EDIT_ACTIONS and (routed := best_for_edit(_EDIT_ACTIONS[task], world)):
        tools.insert(0, routed)
    tool, fallback, *_ = [*dict.fromkeys(tools), "", ""]
    return tool, fallback or _LAST_RESORT


def _step(kind: str, tool: str, why: str, fallback: str) -> Json:
    return {"kind": kind, "tool": tool or None, "why": why, "fallback": fallback}


def _tools_in(steps: list[Json]) -> set[str]:
    return {
        tool
        for step in steps
        for tool in (_tools_in(step["steps"]) if "steps" in step else [step["tool"]])
        if tool
    }


def _last_tool(steps: list[Json]) -> str:
    last = steps[-1] if steps else {}
    return _last_tool(last["steps"]) if "steps" in last else last.get("tool") or ""


def _habits(tool: str, used: set[str], world: World) -> list[Json]:
    """The usable tools that have most often come next."""
    entries = registry(world.store) if world.config["registry"]["enabled"] else {}
    steps: list[Json] = []
    while len(steps) < _MAX_LEARNED_STEPS:
        followers = entries.get(world.config.canonical(tool), {}).get("next", {})
        follower = max(followers, key=followers.get, default="")
        count, standing = followers.get(follower, 0), world.roster.standing(follower)
        if (
            count < _HABIT_COUNT
            or 2 * count <= sum(followers.values())
            or standing.state != HEALTHY
            or standing.name in used
        ):
            break
        steps.append(
            _step("conditional", standing.name, f"it has followed {tool} {count} times", _LAST_RESORT)
            | {"when": "needed"}
        )
        tool, used = standing.name, used | {standing.name}
    return steps


def _closest(asked: set[str], world: World) -> list[str]:
    """By shared words; with none shared, the tools that do the most."""
    config = world.config
    built_in = [
        tool for tool, entry in config["tools"].items() if not split_tool(tool)[0] and entry["capabilities"]
    ]
    usable = [
        tool
        for tool in (*world.roster.mcp_tools(), *built_in)
        if world.roster.standing(tool).state == HEALTHY
    ]
    shared = {
        tool: len(asked & _stems(" ".join([tool, *config.tool(tool)["capabilities"]]))) for tool in usable
    }
    fitting = sorted(filter(shared.get, usable), key=lambda tool: -shared[tool])
    general = sorted(
        (tool for tool in built_in if tool in usable), key=lambda tool: config.tool(tool)["specificity"]
    )
    return (fitting or general)[:_MAX_CLOSEST]
