from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from router.cli.context import (
    AsJson,
    chosen,
    current_config,
    project_folders,
)
from router.cli.output import say, show_json
from router.config.compiled import Config
from router.model.request import Caller, Clock, Request
from router.reports.examples import PROJECT, Result, run_examples


def test_routes(
    file: Annotated[Path | None, typer.Argument(help="A file to test on top of the config in force.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run the examples of the routes and packs; exit 1 on a miss.

    Use in CI, and after changing a rule. It runs no command, and needs no program or server to be installed.

    Example: tool-router test-routes
    """
    results = example_results(current_config(project_folders(), file))
    misses = [result for result in results if not result["ok"]]
    if as_json:
        show_json({"passed": len(results) - len(misses), "failed": len(misses), "examples": results})
    else:
        for miss in misses:
            say(f"{miss['route']}: {miss['call']}\n  expected: {miss['expected']}\n  got:      {miss['got']}")
        say(
            f"Examples: {len(results)}. Missed: {len(misses)}." if results else 'No route has "examples" yet.'
        )
    raise typer.Exit(1 if misses else 0)


def example_results(config: Config) -> list[Result]:
    """With no setting or variable of this machine, so that every teammate gets the same results."""

    def nothing(name: str) -> str:
        return ""

    request = Request(Caller(), chosen.host.folders(PROJECT, nothing), nothing, Clock(0, float, 0))
    return list(run_examples(config, request, chosen.host.view, chosen.host.make_call))
