"""The command `set-mode`, which changes how firmly some rules, or all of them, are applied."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import typer

from router.cli.changes import Edit, carry_out, edited_config
from router.cli.context import AsJson, ConfigScope, DryRun, check_mode, find_workspace, unknown_route
from router.cli.output import say, warn
from router.cli.rewrites import seek_agreement
from router.cli.route_edits import with_mode
from router.config.origins import Layer, own_layers
from router.config.textfile import TextFile
from router.front.config import FIRM_MODES, Config
from router.front.errors import UserError
from router.install.changes import taking_turns
from router.install.json_edit import with_key
from router.model.config import Route
from router.model.wording import listed


def set_mode(
    mode: Annotated[
        str,
        typer.Argument(metavar="MODE", help="enforce, strict, rewrite, advise, shadow, off, never or ask."),
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RULE]...", help="The rules. Without any, this sets the top-level mode."),
    ] = None,
    scope: Annotated[
        ConfigScope | None,
        typer.Option(case_sensitive=False, help="Who it is for. The default is the layer that has the rule."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Don't ask before a rule may rewrite, or a firm one is weakened.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Change the mode of some rules, or of the whole config.

    show-stats says which rules would do better in another mode. For a whole pack, use add-pack --mode.

    Example: tool-router set-mode rewrite uv-run-tool
    """
    mode = mode.strip().lower()
    names = list(dict.fromkeys(name.strip().lower() for name in names or []))
    workspace = find_workspace()
    with taking_turns(workspace.folders, dry_run):
        before = workspace.config()
        _check_words(mode, names, before)
        layers = own_layers(workspace.folders)
        names_by_scope: dict[ConfigScope, list[str]] = {}
        for name in names:
            names_by_scope.setdefault(_scope_for(before.routes[name], scope, layers), []).append(name)
        edits = {each: _edit(mode, its_names) for each, its_names in names_by_scope.items()}
        if not names:
            edits[scope or ConfigScope.PROJECT] = lambda file: with_key(file, "mode", mode)
        config, changes = edited_config(workspace, edits, may_lose_rules=yes or dry_run)
        carry_out(changes, workspace.folders, dry_run, as_json)
    if dry_run:
        return

    unchanged = [name for name in names if config.mode_of(config.routes[name]) != mode]
    if unchanged or (not names and config.mode != mode):
        what = listed(unchanged) or "the top-level mode"
        warn(f"another layer overrides this for {what}", "give that layer's --scope")
    elif names and not as_json:
        say(f"The mode of {listed(names)} is now {mode}.")
    elif not as_json:
        say(f"The top-level mode is now {mode}. A rule or a pack with a mode of its own keeps that.")
    if mode == "rewrite":
        without_own_mode = [name for name, route in config.routes.items() if not route["mode"]]
        # Whoever sets a mode for all their projects has said nothing of this project's rules.
        is_agreeing = yes and (bool(names) or scope != ConfigScope.USER)
        seek_agreement(names or without_own_mode, config, workspace, is_agreeing, as_json)


def _check_words(mode: str, names: list[str], config: Config) -> None:
    check_mode(mode)
    if mode in FIRM_MODES and not names:
        raise UserError(f'only a rule can have the mode "{mode}"', "name the rule after the mode")
    for name in names:
        if route := config.routes.get(name):
            has_more_to_say = route["preferences"] or route["message"] or route["after"]
            if not has_more_to_say and mode not in (*FIRM_MODES, "off"):
                raise UserError(
                    f"{name} has no replacement and no message to give in the mode {mode}",
                    "give it a message in the config first",
                )
            continue
        hint = ""
        if name in config.packs:
            hint = f"for the pack, run `tool-router add-pack {name} --mode {mode}`"
        raise unknown_route(name, config, hint)


def _scope_for(route: Route, given: ConfigScope | None, layers: list[Layer]) -> ConfigScope:
    """Return the scope at which to set a route's mode. By default it is the strongest that has the route."""
    name = route["operation"]
    if route["layer"] == "user" and given == ConfigScope.PROJECT:
        raise UserError(f"{name} is in your user config, and not in the project's", "give --scope user")
    # A mode for a rule of a stronger layer would break the weaker file wherever that rule is missing.
    weaker = {"project": [ConfigScope.USER], "local": [ConfigScope.USER, ConfigScope.PROJECT]}
    if given in weaker.get(route["layer"], []):
        raise UserError(f"{name} is in the layer {route['layer']}", "leave --scope out")
    if given:
        return given
    writers = [layer.name for layer in layers if name in layer.routes or route["pack"] in layer.packs]
    if writers and writers[-1] in list(ConfigScope):
        return ConfigScope(writers[-1])
    return ConfigScope.PROJECT


def _edit(mode: str, names: list[str]) -> Edit:
    def edit(file: TextFile) -> str:
        for name in names:
            file = replace(file, text=with_mode(file, name, mode))
        return file.text

    return edit
