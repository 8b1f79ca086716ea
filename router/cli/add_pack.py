from __future__ import annotations

from typing import Annotated

import typer

from router.base.codec import as_texts
from router.cli.changes import carry_out
from router.cli.config_files import config_path, edited_config, warn_of_missed_rules, warn_of_unmatched_tools
from router.cli.context import AsJson, DryRun, Scope, ScopeOption, project_folders
from router.cli.output import say
from router.config.layers import read_layer
from router.config.packs import check_pack
from router.config.rule_text import better_rungs, rule_line
from router.config.textfile import TextFile
from router.install.config_edit import with_item
from router.install.turns import taking_turns


def add_pack(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="See list-packs.")],
    scope: ScopeOption = Scope.PROJECT,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Turn packs of rules on.

    Use for a common preference, such as uv over pip. It also updates the installed matcher and the generated
    section. For a rule of your own, use add-route.

    Example: tool-router add-pack uv generated-files
    """
    folders, names = project_folders(), list(dict.fromkeys(map(check_pack, names)))

    def edit(file: TextFile) -> str:
        listed = as_texts(read_layer(config_path(folders, scope)).get("packs"))
        text = file.text
        for name in names:
            if name not in (each.strip().lower() for each in listed):
                text = with_item(text, "packs", name, file.line_end)
        return text

    with taking_turns(folders, dry_run):
        config, changes = edited_config(folders, scope, edit)
        carry_out(changes, folders, dry_run, as_json)
    warn_of_missed_rules(
        [route for route in config.routes.values() if route["pack"] in names], config, folders
    )
    if as_json or dry_run:
        return
    warn_of_unmatched_tools(config, folders)
    say("\nThe rules now on:")
    for route in config.routes.values():
        if route["pack"] in names and route["match"] and route["mode"] != "off":
            say(f"  {route['operation']}: {rule_line(route, route['match'], better_rungs(route))}")
