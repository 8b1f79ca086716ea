"""The commands that say which tools to use for a task: `select-tool` and `plan-task`."""

from __future__ import annotations

from typing import Annotated

import typer

from router.assist import plans
from router.cli.context import AsJson, Healthy, find_workspace
from router.cli.output import say, show_json, show_table
from router.front.errors import UserError


def select_tool(
    task: Annotated[
        str,
        typer.Argument(
            help="What you want done, in plain words. It may also be the name of a route, "
            "or of a task such as read-file, search-text or edit-file."
        ),
    ],
    healthy: Healthy = None,
    as_json: AsJson = False,
) -> None:
    """Rank your working tools for one task.

    This shows the best tool and its fallbacks, each with the reason for its place. For a job of several
    steps, use plan-task.

    Example: tool-router select-tool "take a screenshot of the page"
    """
    tools = plans.select_tools(task, find_workspace().facts(healthy))
    if as_json:
        show_json(tools)
        return
    if not tools:
        say("No usable tool fits this task. `tool-router check-health` finds your servers' tools.")
    rows = []
    for index, tool in enumerate(tools):
        place = f"fallback {index}" if index else "primary"
        rows.append([place, tool["tool"], ", ".join(tool["prerequisites"]), tool["reason"]])
    show_table(["Place", "Tool", "First", "Reason"], rows)


def plan_task(
    intent: Annotated[str, typer.Argument(help="What you want done, or the name of a recipe.")],
    healthy: Healthy = None,
    as_json: AsJson = False,
) -> None:
    """List the steps of a larger job, with a tool for each.

    The steps come from the config's recipes, and each one has a fallback. For a single step, use select-tool.

    Example: tool-router plan-task "fix the bug in main.py"
    """
    if not intent.strip():
        raise UserError("the intent is empty", 'try: tool-router plan-task "fix the bug in main.py"')
    plan = plans.plan_task(intent, find_workspace().facts(healthy))
    if as_json:
        show_json(plan)
        return
    if plan["recipe"]:
        say(f"Recipe: {plan['recipe']}", "bold")
    else:
        _show_lack_of_a_recipe(plan)
    _show_steps(plan["steps"], prefix="")


def _show_lack_of_a_recipe(plan: plans.TaskPlan) -> None:
    if plan["closest"]:
        say(f"No recipe fits. The closest tools: {', '.join(plan['closest'])}.")
    else:
        say("No recipe fits. No usable tool fits either.")
    if plan["steps"]:
        say("From past sessions:")
    else:
        say('Add one under "recipes" in your config.')


def _show_steps(steps: list[plans.PlanStep], prefix: str) -> None:
    """Print numbered steps. `prefix` is the number of the step that they are inside, such as "2."."""
    indent = "   " * prefix.count(".")
    for index, step in enumerate(steps, 1):
        number = f"{prefix}{index}."
        start = indent + number
        if conditions := _conditions_of(step):
            start += f" [{'; '.join(conditions)}]"
        if "steps" in step:
            say(start)
            _show_steps(step["steps"], number)
        else:
            purpose = step["why"] or step.get("task")
            say(f"{start} {step['tool'] or 'no usable tool'}: {purpose} (fallback: {step['fallback']})")


def _conditions_of(step: plans.PlanStep) -> list[str]:
    conditions = []
    if step["kind"] == "parallel":
        conditions.append("together")
    if "when" in step:
        conditions.append(f"if {step['when']}")
    if "until" in step:
        conditions.append(f"repeat until {step['until']}")
    return conditions
