"""The command `allow-rewrites`, and the same question at the end of a command that sets "rewrite".

An agent's shell has no terminal. Our messages there must not name the option that skips the question.
"""

from __future__ import annotations

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from router.cli.context import AsJson, DryRun, Workspace, find_workspace, unknown_route
from router.cli.output import has_terminal, printable, say, show_json, warn
from router.config.layers import read_layer
from router.config.origins import own_layers
from router.config.provenance import TRANSLATING_KEYS
from router.config.rule_text import rule_in_words
from router.facts.live import LiveFacts
from router.front.codec import as_list, as_object
from router.front.config import Config
from router.front.errors import UserError
from router.front.paths import is_inside
from router.model.config import Route
from router.model.wording import listed
from router.reports.rewriting_checks import rules_in_rewrite_mode, waiting_rules
from router.state.agreements import is_in_repository, record_agreement, revoke_agreement
from router.state.projects import note_project

Agrees = Annotated[
    bool, typer.Option("--yes", help="With --mode rewrite, agree to it here and now, without being asked.")
]
_STATE_HINT = "set TOOL_ROUTER_HOME to a folder of your own, outside the project"


def allow_rewrites(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RULE]...", help="The rules. The default is all that wait for you."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree without being asked.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take your agreement back.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Agree that this project's rules may rewrite calls.

    A rule in the mode rewrite has its command run in place of the agent's. If the project set that mode or
    wrote the rule, it only redirects until you agree here. Your agreement is kept outside the repository, and
    ends when the rule changes.

    Example: tool-router allow-rewrites
    """
    workspace = find_workspace()
    names = [name.strip().lower() for name in names or []]
    if revoke:
        _revoke(names, workspace, dry_run, as_json)
        return

    facts = workspace.facts()
    named = _named_rules(names, facts)
    waiting = [route for route in waiting_rules(facts) if not named or route in named]
    if not as_json:
        _show_rules(waiting, workspace)
    if waiting and not dry_run:
        if not yes and not has_terminal():
            raise UserError(
                "nothing was changed: only the user can let a rule rewrite calls", _how_to_agree(workspace)
            )
        if not yes and not _asks_user(waiting):
            raise UserError("nothing was changed", "answer y to agree")
        agree_to(waiting, workspace)

    if as_json:
        show_json({"dryRun": dry_run, "agreed": [route["operation"] for route in waiting]})
    elif not rules_in_rewrite_mode(facts):
        say("No rule is in the mode rewrite. To set it: tool-router set-mode rewrite RULE")
    elif not waiting:
        say("No rule is waiting for your agreement.")
    elif not dry_run:
        say("Agreed. If a rule changes, you must agree again.")
        _warn_of_obstacle(facts)


def _named_rules(names: list[str], facts: LiveFacts) -> list[Route]:
    routes = facts.config.routes
    for name in names:
        if name not in routes:
            raise unknown_route(name, facts.config)
        if routes[name] not in rules_in_rewrite_mode(facts):
            raise UserError(
                f"{name} is not a rule with a command in the mode rewrite",
                "`tool-router list-routes` shows its mode",
            )
    return [routes[name] for name in names]


def seek_agreement(names: list[str], config: Config, workspace: Workspace, yes: bool, as_json: bool) -> None:
    """After a command has changed these rules, have the user agree to those that now wait for it."""
    facts = workspace.facts_under(config)
    waiting = [route for route in waiting_rules(facts) if route["operation"] in names]
    if waiting and not as_json and (yes or has_terminal()):
        say("\nThese rules would rewrite calls:", "bold")
        _show_rules(waiting, workspace)
        yes = yes or _asks_user(waiting)
    if waiting and yes:
        agree_to(waiting, workspace)
    elif waiting:
        warn("the mode rewrite acts as enforce until the user agrees", _how_to_agree(workspace))
    if any(route["operation"] in names for route in rules_in_rewrite_mode(facts)):
        _warn_of_obstacle(facts)


def agree_to(routes: list[Route], workspace: Workspace) -> None:
    folders = workspace.folders
    if is_in_repository(folders.project_state, folders):
        raise UserError("an agreement can't be kept inside the repository, where the state is", _STATE_HINT)
    if not record_agreement(routes, folders):
        raise UserError(f"the state folder {folders.project_state} can't be written", _STATE_HINT)
    note_project(folders)  # Without this mark, the state would outlast the project and an uninstall.


def _revoke(names: list[str], workspace: Workspace, dry_run: bool, as_json: bool) -> None:
    revoked = revoke_agreement(names, workspace.folders, dry_run)
    if revoked is None:
        raise UserError(f"the state folder {workspace.folders.project_state} can't be written", _STATE_HINT)
    if as_json:
        show_json({"dryRun": dry_run, "revoked": revoked})
    elif not revoked:
        say("There is no such agreement to take back. A rule of your own user config needs none.")
    elif dry_run:
        say(f"This would take back your agreement to {listed(revoked)}.")
    else:
        say(f"Your agreement to {listed(revoked)} is taken back.")


def _warn_of_obstacle(facts: LiveFacts) -> None:
    if obstacle := facts.host.obstacle_to_rewriting():
        warn(f"the mode rewrite acts as enforce here: {obstacle}", "`tool-router check-setup` says more")


def _how_to_agree(workspace: Workspace) -> str:
    command = "tool-router"
    if is_inside(sys.prefix, f"{workspace.folders.host}/plugins"):
        # A marketplace's copy is on the agent's PATH, but not on the user's.
        command = shlex.quote(f"{sys.prefix}/bin/tool-router")
    return f"the user can agree by running `{command} allow-rewrites` in their own terminal"


def _asks_user(routes: list[Route]) -> bool:
    question = "Let this rule run its command in place of your agent's?"
    if len(routes) > 1:
        question = "Let these rules run their commands in place of your agent's?"
    return typer.confirm(question, err=True)


def _show_rules(routes: list[Route], workspace: Workspace) -> None:
    """Show all that the project has put into these rules' commands, since the user answers for it."""
    layers = [layer for layer in own_layers(workspace.folders) if layer.name != "user"]
    for route in routes:
        name = route["operation"]
        changers = [layer for layer in layers if set(layer.routes.get(name, {})) - {"operation", "mode"}]
        origin = route["layer"]
        if changers and origin not in ("project", "local"):
            origin += ", changed by the project"
        say(f"{name} ({origin}): {rule_in_words(route)}")
        # That summary leaves out some commands and all translations.
        for layer in changers:
            for rung in map(as_object, as_list(layer.routes[name].get("preferences"))):
                written = {key: rung[key] for key in ("command", "translate") if key in rung}
                say(printable(f"    {json.dumps(written, ensure_ascii=False)}"), "dim")
    for layer in layers:
        keys = read_layer(Path(layer.path))
        for key in TRANSLATING_KEYS:
            if routes and key in keys:
                say(f"The project's config also sets `{key}`, which bears on these commands:")
                say(printable(f"    {json.dumps(keys[key], ensure_ascii=False)}"), "dim")
