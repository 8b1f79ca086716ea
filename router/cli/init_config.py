from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from router.base.errors import UserError
from router.cli.changes import carry_out
from router.cli.config_files import config_path
from router.cli.context import AsJson, Scope, ScopeOption, project_folders
from router.cli.output import say
from router.config.files import shipped
from router.config.textfile import read_text
from router.install.files import FileChange, check_links
from router.install.turns import taking_turns

_SCHEMA = "tool-router.schema.json"


class Preset(StrEnum):
    MCP_FIRST = "mcp-first"
    BUILTIN_FIRST = "builtin-first"
    MINIMAL = "minimal"


def init_config(
    preset: Annotated[
        Preset, typer.Option(case_sensitive=False, help="Which tools come first.")
    ] = Preset.MCP_FIRST,
    scope: ScopeOption = Scope.PROJECT,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an existing config, keeping a backup.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start a config file from a preset.

    Use when you want to change the routes; the default needs no file.

    Example: tool-router init-config --preset builtin-first
    """
    folders, source = project_folders(), Path(shipped("tool-router"))
    path = config_path(folders, scope)
    schema = path.with_name(_SCHEMA)
    if scope != Scope.USER:
        check_links(schema, folders)
    # mcp-first is the default itself.
    text = read_text(
        source / ("tool-router.json" if preset == Preset.MCP_FIRST else f"presets/{preset}.json")
    ).text
    with taking_turns(folders):
        before = read_text(path, lenient=True)
        if before.text not in ("", text) and not force:
            raise UserError(f"{path} exists", "pass --force to replace it; a backup is kept")
        schema_text = read_text(source / _SCHEMA).text
        changes = [
            FileChange(path, before, text, keeps_backup=True, discards=True),
            FileChange(schema, read_text(schema), schema_text, keeps_backup=True, discards=True),
        ]
        carry_out(changes, folders, False, as_json)
    if not as_json:
        say("After editing it, run `tool-router validate-config`, then `tool-router sync-docs`.")
