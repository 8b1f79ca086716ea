"""The selection pipeline: the order of tools that can do a task, and the reason for each place."""

from __future__ import annotations

from typing import NamedTuple

from router.config.compiled import Config

_SIDE_EFFECTS = ("none", "local", "remote")
# A narrow tool that is pressed into another task fits it even less than a shell does.
_WORKAROUND_SPECIFICITY = 1


class Rank(NamedTuple):
    """Lower is better, field by field."""

    incapable: bool
    generality: int
    cost: int
    failure_rate: float
    preconditions: int
    side_effects: int
    irreversible: bool
    opaque_errors: bool


_ADVANTAGES = Rank._make(
    (
        "it can do the task",
        "it is more specific",
        "it costs less",
        "it has succeeded more often at this task",
        "it has fewer preconditions",
        "it has fewer side effects",
        "it is easier to undo",
        "its errors are clearer",
    )
)


def known_tasks(config: Config) -> list[str]:
    tasks = {
        task for tool in config.all_tools().values() for task in (*tool["capabilities"], *tool["workarounds"])
    }
    return sorted(tasks | set(config.routes))


def can_do(config: Config, tool: str, task: str) -> bool:
    entry = config.tool(tool)
    return task in entry["capabilities"] or task in entry["workarounds"]


def rank_key(config: Config, tool: str, task: str, success_rate: float = 1.0) -> Rank:
    entry = config.tool(tool)
    is_workaround = (
        task in entry["workarounds"] and task not in entry["capabilities"] and entry["role"] != "shell"
    )
    return Rank(
        incapable=not can_do(config, tool, task),
        generality=-(_WORKAROUND_SPECIFICITY if is_workaround else entry["specificity"]),
        cost=config.cost(tool),
        failure_rate=1 - success_rate,
        preconditions=len(entry["preconditions"]),
        side_effects=_SIDE_EFFECTS.index(entry["sideEffects"]),
        irreversible=not entry["reversible"],
        opaque_errors=not entry["clearErrors"],
    )


def advantage(better: Rank, worse: Rank) -> str:
    """The first criterion on which two tools differ."""
    differing = (
        str(reason) for reason, ours, theirs in zip(_ADVANTAGES, better, worse, strict=True) if ours != theirs
    )
    return next(differing, "it is listed first")
