"""Only the user may take away a firm or an asking rule, so a command that would do so asks them first.

An agent's shell has no terminal. Our error there must not name the option that skips the question.
"""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from router.cli.output import has_terminal, printable
from router.config.layers import read_layers
from router.config.rule_text import rule_in_words
from router.front.config_cache import project_files
from router.front.errors import UserError
from router.front.request import Folders
from router.model.wording import listed

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask before a firm or an asking rule is taken away.")]


def lost_firm_rules(folders: Folders, drafts: dict[str, str]) -> dict[str, str]:
    """Return, in words and by name, each firm or asking rule that these
    new texts of files would take away.
    """
    own = [path for path in [folders.user_config] if path]
    # A rule that is off for this user, or in this project, still holds for the team or in other projects.
    views = [[*own, *project_files(folders)], project_files(folders, with_local=False), own]
    lost = {}
    for paths in views:
        if drafts.keys().isdisjoint(paths):
            continue
        before = read_layers(paths, folders.user_config)
        if not before.firm_rules:
            continue
        after = read_layers(paths, folders.user_config, drafts=drafts)
        for name in before.firm_rules:
            old, new = before.routes[name], after.routes.get(name)
            if new is None or (new["mode"], new["match"]) != (old["mode"], old["match"]):
                lost[name] = rule_in_words(old)
    return lost


def ask_to_lose(rules: dict[str, str]) -> None:
    """Return once the user has agreed to lose these rules, if there are any. Otherwise raise UserError."""
    if not rules:
        return
    if not has_terminal():
        raise UserError(
            f"nothing was changed: only the user can take away a firm or an asking rule ({listed(rules)})",
            "the user can do this in their own terminal",
        )
    for name, words in rules.items():
        print(printable(f"{name}: {words}"), file=sys.stderr)
    question = "Take this rule away?"
    if len(rules) > 1:
        question = "Take these rules away?"
    if not typer.confirm(question, err=True):
        raise UserError("nothing was changed", "answer y to go ahead")
