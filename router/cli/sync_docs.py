from __future__ import annotations

from typing import Annotated

import typer

from router.cli.changes import carry_out
from router.cli.context import AsJson, HostOption, chosen, project_folders
from router.cli.output import complain
from router.config.layers import read_committed_config
from router.hosts import DEFAULT_HOST
from router.install.turns import taking_turns


def sync_docs(
    check: Annotated[bool, typer.Option("--check", help="Change nothing; exit 1 on drift.")] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Write the routes' tables into the file of instructions that your agent reads.

    Use after changing the project's config. The rest of the file is left alone.

    Example: tool-router sync-docs --check
    """
    folders = project_folders()
    with taking_turns(folders, check):
        changes = chosen.setup.docs_changes(folders, read_committed_config(folders))
        carry_out(changes, folders, check, as_json)
    if check and any(change.is_needed for change in changes):
        complain(
            f"{changes[0].path.name} has drifted from the config",
            f"run `tool-router sync-docs{'' if host == DEFAULT_HOST else f' --host {host}'}`",
        )
        raise typer.Exit(1)
