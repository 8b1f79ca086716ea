"""Rank the tools that can do a task, and say why one comes before another.

The compiler orders rungs of equal priority by this, and `select-tool` shows the order with its reasons.
"""

from typing import NamedTuple

from router.front.config import Config

_SIDE_EFFECTS = ("none", "local", "remote")
# A narrow tool that is pressed into another task fits it even less than a shell does.
_WORKAROUND_SPECIFICITY = 1


class Rank(NamedTuple):
    """A tool's sort key for one task. Lower is better, and an earlier field outweighs all later ones."""

    incapable: bool
    generality: int
    cost: int
    failure_rate: float
    preconditions: int
    side_effects: int
    irreversible: bool
    opaque_errors: bool


# What to say of a tool that is better in each field of Rank.
_ADVANTAGES = {
    "incapable": "it can do the task",
    "generality": "it is more specific",
    "cost": "it costs less",
    "failure_rate": "it has succeeded more often at this task",
    "preconditions": "it has fewer preconditions",
    "side_effects": "it has fewer side effects",
    "irreversible": "it is easier to undo",
    "opaque_errors": "its errors are clearer",
}


def known_tasks(config: Config) -> list[str]:
    """Return the name of every route, and every task that some tool can do."""
    tasks = set(config.routes)
    for tool in config.all_tools().values():
        tasks.update(tool["capabilities"], tool["workarounds"])
    return sorted(tasks)


def can_do(config: Config, tool: str, task: str) -> bool:
    entry = config.tool(tool)
    return task in entry["capabilities"] or task in entry["workarounds"]


def rank_key(config: Config, tool: str, task: str, success_rate: float = 1.0) -> Rank:
    entry = config.tool(tool)
    specificity = entry["specificity"]
    if task in entry["workarounds"] and task not in entry["capabilities"] and entry["role"] != "shell":
        specificity = _WORKAROUND_SPECIFICITY
    return Rank(
        incapable=not can_do(config, tool, task),
        generality=-specificity,
        cost=config.cost(tool),
        failure_rate=1 - success_rate,
        preconditions=len(entry["preconditions"]),
        side_effects=_SIDE_EFFECTS.index(entry["sideEffects"]),
        irreversible=not entry["reversible"],
        opaque_errors=not entry["clearErrors"],
    )


def advantage(better: Rank, worse: Rank) -> str:
    """Return the reason why the better tool comes first, which is the first field in which they differ."""
    for field in Rank._fields:
        if getattr(better, field) != getattr(worse, field):
            return _ADVANTAGES[field]
    return "it is listed first"
