from __future__ import annotations

from typing import Annotated

import typer

from router.assist.selection import select_tools
from router.cli.context import AsJson, Healthy, dry_facts
from router.cli.output import say, show_json, show_table


def select_tool(
    task: Annotated[
        str,
        typer.Argument(
            help="Plain words; or a task such as read-file, search-text or edit-file; or a route."
        ),
    ],
    healthy: Healthy = None,
    as_json: AsJson = False,
) -> None:
    """Rank the usable tools for one task.

    Use to see the primary, its fallbacks and why. Not for a chain of steps: use plan-task.

    Example: tool-router select-tool "take a screenshot of the page"
    """
    places = select_tools(task, dry_facts(healthy))
    if as_json:
        show_json(places)
        return
    rows = (
        [
            f"fallback {at}" if at else "primary",
            place["tool"],
            ", ".join(place["prerequisites"]),
            place["reason"],
        ]
        for at, place in enumerate(places)
    )
    show_table(["Place", "Tool", "First", "Reason"], rows)
    if not places:
        say("No usable tool fits this task. `tool-router check-health` finds your servers' tools.")
