"""The command `allow-rewrites`, and the same question at the end of a command that sets that mode.

An agent's shell has no terminal. Our messages there must not name the option that skips the question.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from router.cli.context import AsJson, DryRun, Workspace, find_workspace
from router.cli.output import printable, say, show_json, warn
from router.config.layers import read_layer
from router.config.origins import own_layers
from router.config.provenance import TRANSLATING_KEYS
from router.config.rule_text import rule_in_words
from router.facts.live import LiveFacts
from router.front.codec import as_list, as_object
from router.front.config import Config
from router.front.errors import UserError
from router.model.config import Route
from router.model.wording import did_you_mean, listed
from router.reports.rewriting_checks import rewriting_rules, waiting_rules
from router.state.agreements import is_in_repository, record_agreement

Agrees = Annotated[
    bool, typer.Option("--yes", help="With --mode rewrite, agree to it here and now, without being asked.")
]
_IN_A_TERMINAL = "the user can agree by running `tool-router allow-rewrites` in their own terminal"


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
    facts = workspace.facts()
    named = _named_rules(names or [], facts)
    if revoke:
        routes = named or list(facts.config.routes.values())
        if not dry_run:
            _record(routes, workspace, is_given=False)
        if as_json:
            show_json({"dryRun": dry_run, "revoked": [route["operation"] for route in routes]})
        elif not dry_run:
            say(
                "Your agreement is taken back. A rule of your own user config needs none, and still rewrites."
            )
        return

    waiting = [route for route in waiting_rules(facts) if not named or route in named]
    if not as_json:
        _show_rules(waiting, workspace)
    if waiting and not dry_run:
        if not yes and not _has_terminal():
            raise UserError("nothing was changed: only the user can let a rule rewrite calls", _IN_A_TERMINAL)
        if not yes and not _asks_user(waiting):
            raise UserError("nothing was changed", "answer y to agree")
        _record(waiting, workspace, is_given=True)

    if as_json:
        show_json({"dryRun": dry_run, "agreed": [route["operation"] for route in waiting]})
    elif not rewriting_rules(facts):
        say("No rule is in the mode rewrite. To set it: tool-router set-mode rewrite RULE")
    elif not waiting:
        say("No rule is waiting for your agreement.")
    elif not dry_run:
        say("Agreed. That ends for any rule that changes.")
        _warn_of_obstacle(facts)


def _named_rules(names: list[str], facts: LiveFacts) -> list[Route]:
    routes = facts.config.routes
    for name in (name.strip().lower() for name in names):
        if name not in routes:
            raise UserError(
                f'no route is named "{name}"{did_you_mean(name, routes)}',
                "`tool-router list-routes` shows them all",
            )
        if routes[name] not in rewriting_rules(facts):
            raise UserError(
                f"{name} is not a rule with a command in the mode rewrite",
                "`tool-router list-routes` shows its mode",
            )
    return [routes[name.strip().lower()] for name in names]


def seek_agreement(names: list[str], config: Config, workspace: Workspace, yes: bool, as_json: bool) -> None:
    """After a command has changed these rules, have the user agree to those that now wait for it."""
    facts = workspace.facts_under(config)
    waiting = [route for route in waiting_rules(facts) if route["operation"] in names]
    if waiting and not yes and _has_terminal() and not as_json:
        say("")
        _show_rules(waiting, workspace)
        yes = _asks_user(waiting)
    if waiting and yes:
        _record(waiting, workspace, is_given=True)
    elif waiting:
        warn("the mode rewrite acts as enforce until the user agrees", _IN_A_TERMINAL)
    if any(route["operation"] in names for route in rewriting_rules(facts)):
        _warn_of_obstacle(facts)


def agree_to(routes: list[Route], workspace: Workspace) -> None:
    _record(routes, workspace, is_given=True)


def _warn_of_obstacle(facts: LiveFacts) -> None:
    if obstacle := facts.host.obstacle_to_rewriting():
        warn(f"the mode rewrite acts as enforce here: {obstacle}", "`tool-router check-setup` says more")


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _asks_user(routes: list[Route]) -> bool:
    question = "Let this rule run its command in place of your agent's?"
    if len(routes) > 1:
        question = "Let these rules run their commands in place of your agent's?"
    return typer.confirm(question, err=True)


def _record(routes: list[Route], workspace: Workspace, is_given: bool) -> None:
    folders = workspace.folders
    hint = "set TOOL_ROUTER_HOME to a folder of your own, outside the project"
    if is_in_repository(folders.project_state, folders):
        raise UserError("an agreement can't be kept inside the repository, where the state is", hint)
    if not record_agreement(routes, folders, is_given):
        raise UserError(f"the state folder {folders.project_state} can't be written", hint)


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
        # The words above leave out a rung that only another tool or a flag's translation tells apart.
        for layer in changers:
            for rung in map(as_object, as_list(layer.routes[name].get("preferences"))):
                written = {key: rung[key] for key in ("command", "translate") if key in rung}
                say(printable(f"    {json.dumps(written, ensure_ascii=False)}"), "dim")
    keys = [key for layer in layers for key in TRANSLATING_KEYS if key in read_layer(Path(layer.path))]
    if routes and keys:
        say(f"The project's config also sets {listed(dict.fromkeys(keys))}, which bear on these commands.")
