from __future__ import annotations

from router.cli.context import (
    AsJson,
    current_config,
    project_folders,
)
from router.cli.output import show_json, show_table
from router.config.packs import shipped_packs


def list_packs(as_json: AsJson = False) -> None:
    """List the packs of rules, and which are on.

    Use before add-pack. For those that fit this project, use suggest-packs.

    Example: tool-router list-packs
    """
    on, packs = current_config(project_folders()).packs, shipped_packs()
    if as_json:
        show_json(
            [
                {
                    "name": name,
                    "on": name in on,
                    "summary": pack.summary,
                    "routes": [route.operation for route in pack.routes],
                }
                for name, pack in packs.items()
            ]
        )
    else:
        show_table(
            ["Pack", "On", "Prefers"],
            ([name, "yes" if name in on else "", pack.summary] for name, pack in packs.items()),
        )
