from __future__ import annotations

from typing import Annotated

import typer

from router.base.errors import UserError
from router.cli.changes import carry_out
from router.cli.config_files import edited_config
from router.cli.context import AsJson, DryRun, Scope, ScopeOption, project_folders
from router.cli.output import complain
from router.config.packs import check_pack
from router.config.textfile import TextFile
from router.install.config_edit import without_items
from router.install.turns import taking_turns


def remove_pack(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="See list-packs.")],
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Turn packs of rules off.

    Not for one rule of a pack: give that route the mode off in your config.

    Example: tool-router remove-pack rg
    """
    folders, names = project_folders(), list(map(check_pack, names))

    def edit(file: TextFile) -> str:
        return without_items(file.text, "packs", lambda name: str(name).strip().lower() in names)

    with taking_turns(folders, dry_run):
        try:
            config, changes = edited_config(folders, scope, edit)
        except UserError as error:
            hint = f"if that overrides a rule of the pack, remove it first; or else {error.hint}"
            raise UserError(f"nothing was changed: {error}", hint) from None
        carry_out(changes, folders, dry_run, as_json)
    if still_on := [name for name in names if name in config.packs]:
        complain(f"another layer keeps {', '.join(still_on)} on", "give that layer's --scope", "warning")
