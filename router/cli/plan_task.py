from __future__ import annotations

from typing import Annotated

import typer

from router.assist import architect
from router.base.errors import UserError
from router.cli.context import AsJson, Healthy, dry_facts
from router.cli.output import say, show_json


def plan_task(
    intent: Annotated[str, typer.Argument(help="What you want done.")],
    healthy: Healthy = None,
    as_json: AsJson = False,
) -> None:
    """Map an intent to a chain of usable tools.

    Use to see the steps, prerequisites and fallbacks of a job. Not for one step: use select-tool.

    Example: tool-router plan-task "fix the bug in main.py"
    """
    if not intent.strip():
        raise UserError("the intent is empty", 'try: tool-router plan-task "fix the bug in main.py"')
    plan = architect.plan_task(intent, dry_facts(healthy))
    if as_json:
        show_json(plan)
        return
    if plan["recipe"]:
        say(f"Recipe: {plan['recipe']}", "bold")
    else:
        closest = (
            f"The closest tools: {', '.join(plan['closest'])}."
            if plan["closest"]
            else "No usable tool fits either."
        )
        say(f"No recipe fits. {closest}")
        say("From past sessions:" if plan["steps"] else 'Add one under "recipes" in your config.')
    _show(plan["steps"], "")


def _show(steps: list[architect.PlanStep], prefix: str) -> None:
    for number, step in enumerate(steps, 1):
        terms = ["together"] * (step["kind"] == "parallel")
        terms += [f"if {step['when']}"] if "when" in step else []
        terms += [f"repeat until {step['until']}"] if "until" in step else []
        start = f"{'   ' * prefix.count('.')}{prefix}{number}. " + (f"[{'; '.join(terms)}] " if terms else "")
        if "steps" in step:
            say(start.rstrip())
            _show(step["steps"], f"{prefix}{number}.")
        else:
            purpose = step["why"] or step.get("task")
            say(f"{start}{step['tool'] or 'no usable tool'}: {purpose} (fallback: {step['fallback']})")
