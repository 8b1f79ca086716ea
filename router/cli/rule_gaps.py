"""Warn of the ways in which a new rule may miss what the user means, given the files of their project."""

from __future__ import annotations

from pathlib import Path

from router.cli.output import warn
from router.config.rule_text import code, is_firm
from router.importing.own_folders import Folder, own_folders
from router.model.config import Match, Route

# A project with a `gradlew` script runs that in place of `gradle`.
_WRAPPER_SCRIPTS = {"gradle": "gradlew", "mvn": "mvnw"}


def warn_of_gaps(route: Route, project: Path) -> None:
    match = route["match"]
    if not match:
        return
    has_wrapped_program = any(words.split()[0] in _WRAPPER_SCRIPTS for words in match["programs"])
    if not match["writes"] and not has_wrapped_program:
        return
    folders = own_folders(project.resolve())
    _warn_of_deeper_folders(match, folders)
    if is_firm(route) or route["after"]:
        _warn_of_wrapper_scripts(match, folders)


def _warn_of_deeper_folders(match: Match, folders: list[Folder]) -> None:
    """Warn when `migrations/**` misses `shop/migrations`, since a glob with a slash starts at the root."""
    root, *below = folders
    for glob in match["writes"]:
        first, slash, _ = glob.rstrip("/").partition("/")
        if not slash or first in root.entries or f"**/{glob}" in match["writes"]:
            continue
        holders = [folder for folder in below if first in folder.entries]
        if holders:
            warn(
                f"\"{glob}\" starts at the project's root, so it doesn't cover {holders[0].name}/{first}",
                f'to cover such a folder at any depth, use --path "**/{glob}"',
            )


def _warn_of_wrapper_scripts(match: Match, folders: list[Folder]) -> None:
    """Warn when a rule on `mvn deploy` misses `./mvnw deploy`. One on all of `mvn` is meant to miss it."""
    for words in match["programs"]:
        program, _, rest = words.partition(" ")
        script = _WRAPPER_SCRIPTS.get(program)
        if rest and any(script in folder.entries for folder in folders):
            warn(
                f"the rule doesn't cover {code(f'./{script} {rest}')}",
                f'if it should, add the same rule for "{script} {rest}"',
            )
