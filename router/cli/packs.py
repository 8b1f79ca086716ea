"""The commands that list and suggest packs, which are ready-made sets of rules, and turn them on and off."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, TypedDict, get_args

import typer

from router.cli.changes import (
    carry_out,
    edited_config,
    warn_of_missed_rules,
    warn_of_unmatched_tools,
)
from router.cli.consent import Yes
from router.cli.context import AsJson, ConfigScope, DryRun, ScopeOption, Workspace, find_workspace
from router.cli.output import progress_bar, say, show_json, show_table, warn
from router.cli.replaying import new_replay
from router.cli.rewrites import Agrees, agree_to, seek_agreement
from router.cli.route_edits import with_routes_on
from router.config.layers import read_config, read_layers, read_user_config
from router.config.origins import own_layers
from router.config.packs import Pack, check_pack, shipped_packs
from router.config.rule_text import better_rungs, rule_line
from router.config.textfile import TextFile
from router.facts.live import LiveFacts
from router.front.calls import split_tool
from router.front.codec import as_object
from router.front.errors import UserError
from router.install.changes import taking_turns
from router.install.json_edit import items_of, value_of, with_item, with_key, without_items
from router.model.config import Route
from router.model.sets import PackMode
from router.model.wording import did_you_mean
from router.policy.fit import node, python
from router.policy.fit.site import ProjectFiles

_PACK_MODES: tuple[str, ...] = get_args(PackMode)
PackNames = Annotated[
    list[str], typer.Argument(metavar="NAME...", help="The packs, as list-packs names them.")
]


class _PackSuggestion(TypedDict):
    name: str
    why: str
    calls: int
    summary: str


def list_packs(as_json: AsJson = False) -> None:
    """List the packs of ready-made rules, and which are on.

    To see only the packs that fit this project, use suggest-packs.

    Example: tool-router list-packs
    """
    active = find_workspace().config().packs
    packs = shipped_packs()
    if as_json:
        show_json(
            [
                {
                    "name": name,
                    "on": name in active,
                    "summary": pack.summary,
                    "routes": [route["operation"] for route in pack.routes],
                }
                for name, pack in packs.items()
            ]
        )
    else:
        rows = [[name, "yes" if name in active else "", pack.summary] for name, pack in packs.items()]
        show_table(["Pack", "On", "Prefers"], rows)


def suggest_packs(as_json: AsJson = False) -> None:
    """Name the packs that fit this project.

    This goes by the project's lockfiles, manifests and MCP servers, and counts the calls in your past
    sessions that each pack would have redirected. It turns nothing on.

    Example: tool-router suggest-packs
    """
    workspace = find_workspace()
    reasons = fitting_packs(workspace.facts())
    files = workspace.setup.transcripts(workspace.folders)
    suggestions: list[_PackSuggestion] = []
    with progress_bar("Replaying", len(reasons) * sum(file.stat().st_size for file in files)) as advance:
        for name, reason in reasons.items():
            pack = shipped_packs()[name]
            replay = new_replay(workspace, read_config(workspace.folders, packs=[name]))
            for file in files:
                replay.add_file(file, advance)
            calls = sum(replay.by_route[route["operation"]] for route in pack.routes)
            suggestions.append({"name": name, "why": reason, "calls": calls, "summary": pack.summary})
    suggestions.sort(key=lambda pack: -pack["calls"])
    if as_json:
        show_json(suggestions)
    elif suggestions:
        rows = [[pack["name"], pack["calls"] if files else "-", pack["why"]] for pack in suggestions]
        show_table(["Pack", "Past calls", "Why"], rows)
        say(f"\nTo turn them on: tool-router add-pack {' '.join(pack['name'] for pack in suggestions)}")
    else:
        say("No further pack fits this project. `tool-router list-packs` shows them all.")


def fitting_packs(facts: LiveFacts) -> dict[str, str]:
    """Return the packs that fit the project and are not on yet, each with the reason why it fits."""
    return {
        name: reason
        for name, pack in shipped_packs().items()
        if name not in facts.config.packs and (reason := _why_it_fits(pack, facts))
    }


def _why_it_fits(pack: Pack, facts: LiveFacts) -> str:
    """Return the project's sign that it wants the pack, or an empty string. An installed program is none."""
    names = [server.name for server in facts.host.servers]
    names += [split_tool(tool)[0] for tool in facts.roster.mcp_tools()]
    servers = {facts.config.server_key(name) for name in names}
    for server in pack.signs.servers:
        if server in servers:
            return f"the {server} server is set up"
    files = ProjectFiles(facts.disk, facts.place.project, facts.place.project)
    for name in pack.signs.files:
        if files.nearest(name):
            return f"the project has {name}"
    for folder in files.upward:
        managers = node.managers_shown(files, folder) | python.managers_shown(files, folder)
        if pack.signs.manager in managers:
            return f"the project has {managers[pack.signs.manager]}"
    return ""


def add_pack(
    names: PackNames,
    mode: Annotated[
        str,
        typer.Option(
            "--mode",
            metavar="MODE",
            show_default=False,
            help="The mode of their rules: enforce, strict, rewrite, advise or shadow.",
        ),
    ] = "",
    scope: ScopeOption = ConfigScope.PROJECT,
    yes: Agrees = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Turn on packs of ready-made rules, such as uv over pip.

    This adds the packs to your config, and updates the installed hooks and the agent's instructions file.
    For a rule of your own, use add-route.

    Example: tool-router add-pack uv generated-files
    """
    workspace = find_workspace()
    names = list(dict.fromkeys(map(check_pack, names)))

    mode = mode.strip().lower()
    if mode and mode not in _PACK_MODES:
        problem = f'a pack can\'t have the mode "{mode}"{did_you_mean(mode, _PACK_MODES)}'
        raise UserError(problem, f"use one of {', '.join(_PACK_MODES)}")

    def edit(file: TextFile) -> str:
        text = _without_packs(file, "packsOff", names)
        present = [str(name).strip().lower() for name in items_of(text, "packs")]
        for name in names:
            # Taking the team's pack out of `packsOff` is all that it takes to have it back.
            is_back = scope == ConfigScope.LOCAL and name in _packs_below_local(workspace)
            if name not in present and not is_back:
                text = with_item(text, "packs", name, file.line_end)
        if mode:
            return _with_pack_mode(replace(file, text=text), names, mode)
        return text

    def undo_local_removal(file: TextFile) -> str:
        rules = [route["operation"] for name in names for route in shipped_packs()[name].routes]
        file = replace(file, text=with_routes_on(file, rules))
        if scope == ConfigScope.LOCAL:
            return edit(file)
        return _without_packs(file, "packsOff", names)

    with taking_turns(workspace.folders, dry_run):
        config, changes = edited_config(workspace, {scope: edit} | {ConfigScope.LOCAL: undo_local_removal})
        carry_out(changes, workspace.folders, dry_run, as_json)
    if still_off := [name for name in names if name not in config.packs]:
        warn(f"another layer keeps {', '.join(still_off)} off", "give that layer's --scope")
    routes = [route for route in config.routes.values() if route["pack"] in names]
    warn_of_missed_rules(workspace, routes, config)
    if dry_run:
        return
    if not as_json:
        warn_of_unmatched_tools(workspace, config)
        _show_rules(routes, mode)
    if mode == "rewrite":
        if yes:
            agree_to(_as_shipped(routes, names), workspace)
        seek_agreement([route["operation"] for route in routes], config, workspace, False, as_json)


def _as_shipped(routes: list[Route], packs: list[str]) -> list[Route]:
    """Return the rules that no file has changed. The user must see a changed one before they agree to it."""
    shipped = read_layers([], packs=packs).routes
    return [route for route in routes if route["digest"] == shipped[route["operation"]]["digest"]]


def _with_pack_mode(file: TextFile, names: list[str], mode: str | None) -> str:
    """Give these packs a mode in a config's text. None takes their modes out."""
    written = as_object(value_of(file.text, "packModes"))
    modes = {name: value for name, value in written.items() if name.strip().lower() not in names}
    if mode:
        modes |= dict.fromkeys(names, mode)
    if modes == written:
        return file.text
    return with_key(file, "packModes", modes or None)


def _show_rules(routes: list[Route], mode: str) -> None:
    say("\nThe rules now on:")
    for route in routes:
        if route["mode"] == "off":
            say(f"  {route['operation']} stays off; add-route --name {route['operation']} turns it on.")
        elif route["match"]:
            say(f"  {route['operation']}: {rule_line(route, route['match'], better_rungs(route))}")
            if mode and route["mode"] != mode:
                say(f"    It keeps the mode {route['mode']}.")


def remove_pack(
    names: PackNames,
    scope: ScopeOption = ConfigScope.PROJECT,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Turn packs off.

    With --scope local, the team's pack is turned off for you alone, until you use add-pack. To turn off only
    one of a pack's rules, use remove-route.

    Example: tool-router remove-pack rg
    """
    workspace = find_workspace()
    names = list(dict.fromkeys(map(check_pack, names)))

    def edit(file: TextFile) -> str:
        text = _with_pack_mode(replace(file, text=_without_packs(file, "packs", names)), names, None)
        for name in names:
            is_teams = scope == ConfigScope.LOCAL and name in _packs_below_local(workspace)
            if is_teams and name not in items_of(text, "packsOff"):
                _check_not_users_own(name, workspace)
                text = with_item(text, "packsOff", name, file.line_end)
        return text

    with taking_turns(workspace.folders, dry_run):
        try:
            config, changes = edited_config(workspace, {scope: edit}, may_lose_rules=yes or dry_run)
        except UserError as error:
            if "a new operation needs a match" not in str(error):
                raise
            hint = f"if that overrides a rule of the pack, remove it first; or else {error.hint}"
            raise UserError(f"nothing was changed: {error}", hint) from None
        carry_out(changes, workspace.folders, dry_run, as_json)
    if still_on := [name for name in names if name in config.packs]:
        warn(f"another layer keeps {', '.join(still_on)} on", "give that layer's --scope")
    elif scope == ConfigScope.LOCAL and not (as_json or dry_run):
        say("That is off for you alone. Your agent is told so when its next session starts.")


def _without_packs(file: TextFile, key: str, names: list[str]) -> str:
    return without_items(file.text, key, lambda name: str(name).strip().lower() in names)


def _packs_below_local(workspace: Workspace) -> list[str]:
    return [name for layer in own_layers(workspace.folders) if layer.name != "local" for name in layer.packs]


def _check_not_users_own(name: str, workspace: Workspace) -> None:
    """Refuse to turn off in a project a pack whose firm or asking rules
    the user's own layer has turned on.
    """
    own = read_user_config(workspace.folders)
    if any(own.routes[rule]["pack"] == name for rule in own.firm_rules):
        raise UserError(
            f"the pack {name} is in your user config, and not in the project's", "give --scope user"
        )
