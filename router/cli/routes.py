"""The commands that list the routes of every layer, and that remove a route or turn it off."""

from __future__ import annotations

from typing import Annotated, TypedDict

import typer

from router.cli.changes import Edit, carry_out, config_path, edited_config
from router.cli.consent import Yes
from router.cli.context import (
    AsJson,
    ConfigScope,
    DryRun,
    ScopeOption,
    Workspace,
    find_workspace,
    unknown_route,
)
from router.cli.output import say, show_json, show_table, warn
from router.cli.route_edits import with_mode, without_routes
from router.config.origins import Layer, own_layers
from router.config.rule_text import better_rungs, code, is_firm, rule_in_words
from router.front.calls import DOWNLOAD
from router.front.config import Config
from router.front.errors import UserError
from router.install.changes import taking_turns
from router.model.config import Route
from router.model.wording import listed
from router.reports.rewriting_checks import waiting_rules


class _ListedRoute(TypedDict):
    name: str
    layer: str
    changedBy: list[str]  # The later layers that override some of it.
    mode: str
    rule: str
    message: str


def list_routes(as_json: AsJson = False) -> None:
    """List every rule, with its layer and its mode.

    The layer is where the rule comes from: the default config, a pack, or your user, project or local file.
    Any layer that changes it follows after a plus.

    Example: tool-router list-routes
    """
    workspace = find_workspace()
    config = workspace.config()
    layers = own_layers(workspace.folders)
    # Users look for their own rules first.
    routes = sorted(config.routes.values(), key=lambda route: (not route["match"], bool(route["pack"])))
    entries = [_entry(route, config, layers) for route in routes]
    if as_json:
        show_json(entries)
        return
    waiting = [route["operation"] for route in waiting_rules(workspace.facts_under(config))]
    rows = []
    for entry in entries:
        mode = entry["mode"]
        if entry["name"] in waiting:
            mode += " (once you agree)"
        words = " ".join(f"{entry['rule']} {_in_brackets(entry['message'])}".split())
        rows.append([entry["name"], " + ".join([entry["layer"], *entry["changedBy"]]), mode, words])
    show_table(["Route", "Layer", "Mode", "Rule"], rows)


def _in_brackets(message: str) -> str:
    if not message:
        return ""
    return f"({message})"


def _entry(route: Route, config: Config, layers: list[Layer]) -> _ListedRoute:
    name = route["operation"]
    writers = [layer.name for layer in layers if name in layer.routes or route["pack"] in layer.packs_off]
    if route["pack"]:
        writers.insert(0, f"pack {route['pack']}")
    elif not route["match"]:
        writers.insert(0, "default")
    words = rule_in_words(route)
    if not route["match"]:
        tools = [code(rung["tool"]) for rung in better_rungs(route) if rung["tool"] != DOWNLOAD]
        words = f"Prefer {', then '.join(dict.fromkeys(tools)) or 'the shell'}."
    return {
        "name": name,
        "layer": writers[0],
        "changedBy": writers[1:],
        "mode": config.mode_of(route),
        "rule": words,
        "message": route["message"],
    }


def remove_route(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The rule, as list-routes names it.")],
    scope: ScopeOption = ConfigScope.PROJECT,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Remove a rule, or turn it off.

    This removes the rule from your config, with your local override of it, and updates the installed hooks
    and the agent's instructions file. A pack's rule or a built-in route is turned off instead. With --scope
    local, the team's rule is turned off for you alone. To turn a route on again, use add-route --name NAME.

    Example: tool-router remove-route no-git-stash
    """
    name = name.strip().lower()
    workspace = find_workspace()
    with taking_turns(workspace.folders, dry_run):
        before = workspace.config()
        if name not in before.routes:
            raise unknown_route(name, before)
        edits = _removal(before.routes[name], scope, workspace)
        config, changes = edited_config(workspace, edits, may_lose_rules=yes or dry_run)
        carry_out(changes, workspace.folders, dry_run, as_json)

    left = config.routes.get(name)
    if left and left["mode"] != "off":
        warn(f"another layer keeps {name} on", "`tool-router list-routes` shows which; give its --scope")
    elif as_json or dry_run:
        return
    elif left is None:
        say(f"The rule {name} is removed.")
    elif scope == ConfigScope.LOCAL:
        say(f"The route {name} is off for you alone. Your agent is told so when its next session starts.")
    else:
        say(f"The route {name} is off. To undo that: tool-router add-route --name {name} --scope {scope}")


def _removal(route: Route, scope: ConfigScope, workspace: Workspace) -> dict[ConfigScope, Edit]:
    """Return the edits that take a route out of a scope's file, or that
    turn a lower layer's route off there.
    """
    name = route["operation"]
    layers = own_layers(workspace.folders)
    place = [layer.path for layer in layers].index(str(config_path(workspace, scope)))
    lower = [layer.name for layer in layers[:place] if "match" in layer.routes.get(name, {})]
    owners = [layer.name for layer in layers[place:] if "match" in layer.routes.get(name, {})]
    is_shipped = bool(route["pack"]) or not route["match"]
    is_written_here = layers[place].name in owners

    is_users_alone = lower == ["user"] and not is_shipped and not is_written_here
    if is_users_alone and (is_firm(route) or scope == ConfigScope.PROJECT):
        raise UserError(f"{name} is in your user config, and not in the project's", "give --scope user")
    if is_shipped or (lower and not is_written_here):
        return {scope: lambda file: with_mode(file, name, "off")}
    if scope == ConfigScope.USER and not is_written_here:
        raise UserError(
            f"{name} is not in your user config, but in the layer {listed(owners)}",
            "leave --scope out, or give --scope local",
        )
    if scope == ConfigScope.LOCAL and lower:
        return {scope: lambda file: with_mode(file, name, "off")}
    return dict.fromkeys([scope, ConfigScope.LOCAL], lambda file: without_routes(file, [name]))
