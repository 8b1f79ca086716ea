from __future__ import annotations

from typing import Annotated

import typer

from router.cli.changes import carry_out
from router.cli.context import SETUP, AsJson, project_folders
from router.cli.output import complain
from router.config.layers import read_committed_config


def sync_docs(
    check: Annotated[bool, typer.Option("--check", help="FileChange nothing; exit 1 on drift.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the routes' tables into the file of instructions that your agent reads.

    Use after changing the project's config. The rest of the file is left alone.

    Example: tool-router sync-docs --check
    """
    folders = project_folders()
    changes = SETUP.docs_changes(folders, read_committed_config(folders))
    carry_out(changes, check, as_json)
    if check and any(change.is_needed for change in changes):
        complain(f"{changes[0].path.name} has drifted from the config", "run `tool-router sync-docs`")
        raise typer.Exit(1)
