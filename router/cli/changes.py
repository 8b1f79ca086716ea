"""What the commands that change a user's files share.

`carry_out` applies or previews changes and reports them. `edited_config` works out all that must change
when a command edits one layer of the config.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from router.cli.consent import ask_to_lose, lost_firm_rules
from router.cli.context import ConfigScope, Workspace
from router.cli.output import say, show_json, warn
from router.config.layers import read_config, read_layers
from router.config.textfile import TextFile, read_text
from router.front.config import Config
from router.front.config_cache import project_files
from router.front.errors import UserError
from router.front.request import Folders
from router.hosts.common.setup import Setup
from router.hosts.registry import SETUPS, instructions_of
from router.install.changes import (
    STATE_HINT,
    FileChange,
    OutsideLink,
    apply_change,
    check_links,
    stageable_backup,
)
from router.install.drafts import clear_all_drafts
from router.install.git_exclude import exclusion_of, is_tracked
from router.model.config import Route
from router.reports.setup_checks import missed_rules

# Returns the new text of a config file.
Edit = Callable[[TextFile], str]


def carry_out(changes: list[FileChange], folders: Folders, dry_run: bool, as_json: bool) -> None:
    """Apply the changes, unless this is a dry run, and report them.

    The caller must have been `taking_turns` since before it read the files.
    """
    changes = _without_repeats(changes)
    backups = {}
    if not dry_run:
        backups = _apply_all(changes, folders)
    if as_json:
        files = [
            {
                "path": str(change.path),
                "changed": change.is_needed,
                "backup": backups.get(change.path),
                "diff": change.diff(),
            }
            for change in changes
        ]
        show_json({"dryRun": dry_run, "files": files})
        return
    for change in changes:
        note = ""
        if change.path in backups:
            note = f" (backup: {backups[change.path]})"
        if not change.is_needed:
            say(f"Unchanged: {change.path}")
        elif dry_run:
            say(change.diff())
        elif change.path.exists():
            say(f"Wrote {change.path}{note}")
        else:
            say(f"Removed {change.path}{note}")


def _without_repeats(changes: list[FileChange]) -> list[FileChange]:
    # Through a link, several hosts may ask for the same change to one file.
    first: dict[tuple[str, str, bool], FileChange] = {}
    for change in changes:
        first.setdefault((os.path.realpath(change.path), change.text, change.unlinks), change)
    return list(first.values())


def _apply_all(changes: list[FileChange], folders: Folders) -> dict[Path, str]:
    """Apply the changes, and return where the backup of each file went."""
    for change in changes:
        change.check()
    instructions = [Path(folders.project, setup.INSTRUCTIONS_FILE) for setup in SETUPS.values()]
    clear_all_drafts(folders, [*instructions, *(change.path for change in changes)])
    backups = {}
    for change in changes:
        applied = apply_change(change, folders)
        if applied.backup:
            backups[change.path] = str(applied.backup)
        if applied.warning:
            warn(applied.warning, STATE_HINT)
        if change.path.suffix == ".json" and (backup := stageable_backup(change.path)):
            warn(
                f"git would stage {backup}, a backup that may hold secrets",
                "an earlier release may have left it; delete it, or move it out of the project",
            )
    return backups


def section_changes(setup: Setup, folders: Folders, config: Config | None) -> list[FileChange]:
    """Return the changes that write the generated section for a config, or that remove it for None.

    The hooks work without the section, so a link that is in the way gets only a warning.
    """
    try:
        return instructions_of(setup, folders).changes(config)
    except OutsideLink as error:
        warn(f"left alone: {error}", error.hint)
        return []


def config_path(workspace: Workspace, scope: ConfigScope) -> Path:
    """Return the config file of a scope. Raise UserError if there is none that we may write."""
    folders = workspace.folders
    paths = {
        ConfigScope.PROJECT: folders.project_config,
        ConfigScope.LOCAL: folders.local_config,
        ConfigScope.USER: folders.user_config,
    }
    if not paths[scope]:
        raise UserError("HOME is not set, so there is no user config", workspace.setup.FOLDER_HINT)
    path = Path(paths[scope])
    if scope != ConfigScope.USER:
        check_links(path, folders)
    return path


def config_for_scope(folders: Folders, scope: str, drafts: dict[str, str] | None = None) -> Config:
    """Return the config from which the hooks' entries at a scope are made.

    `drafts` gives, by path, the text of each file that is not saved yet.
    """
    if scope == ConfigScope.PROJECT:
        return read_layers(project_files(folders, with_local=False), drafts=drafts)
    if scope == ConfigScope.USER:
        paths = [folders.user_config] if folders.user_config else []
        return read_layers(paths, folders.user_config, drafts=drafts)
    return read_config(folders, drafts=drafts)


def edited_config(
    workspace: Workspace, edits: dict[ConfigScope, Edit], may_lose_rules: bool = False
) -> tuple[Config, list[FileChange]]:
    """Return the config after some edits, and the changes to its files, the matchers and the generated
    sections.

    The first edit is at the scope that the user gave. Unless `may_lose_rules` is set, the user must agree to
    losing a firm or an asking rule.

    The matchers and sections are updated even when the config stays the same, because a command that was
    killed may have left them stale.
    """
    folders = workspace.folders
    read_config(folders)  # This raises for a broken file, which we must not edit.
    scope = next(iter(edits))
    own_changes = _config_changes(workspace, edits)
    drafts = {str(change.path): change.text for change in own_changes}
    config = read_config(folders, drafts=drafts)
    if not may_lose_rules:
        ask_to_lose(lost_firm_rules(folders, drafts))

    # What one user does locally must leave the team's files alone, even those that are stale.
    is_local = scope == ConfigScope.LOCAL
    derived = _matcher_changes(workspace, drafts, is_local)
    if is_local:
        derived += hiding_local_config(folders)
    for setup in SETUPS.values():
        if not is_local and instructions_of(setup, folders).has_section():
            derived += section_changes(setup, folders, config_for_scope(folders, ConfigScope.PROJECT, drafts))
    return config, [*own_changes, *(change for change in derived if change.is_needed)]


def _config_changes(workspace: Workspace, edits: dict[ConfigScope, Edit]) -> list[FileChange]:
    """Return the change to the first scope's file, and those to the other files that are not left as they
    are.
    """
    changes: list[FileChange] = []
    for scope, edit in edits.items():
        path = config_path(workspace, scope)
        before = read_text(path)
        change = FileChange(path, before, edit(before), keeps_backup=True)
        if not changes or change.is_needed:
            changes.append(change)
    return changes


def hiding_local_config(folders: Folders) -> list[FileChange]:
    """Return the changes that keep the local config out of git. Warn if it is too late for that."""
    path = Path(folders.local_config)
    if is_tracked(path, Path(folders.project)):
        warn(f"git tracks {path}, so your team would get this change", "run `git rm --cached` on that file")
    return exclusion_of(path, Path(folders.project))


def _matcher_changes(workspace: Workspace, drafts: dict[str, str], is_local: bool) -> list[FileChange]:
    setup = workspace.setup
    folders = workspace.folders
    by_file: dict[str, FileChange] = {}
    for scope in setup.installed_scopes(folders):
        change = setup.settings_change(folders, scope, config_for_scope(folders, scope, drafts))
        file = os.path.realpath(change.path)
        if file in by_file:
            # One file serves two scopes, as in the home folder, so its matcher must cover every layer.
            change = setup.settings_change(folders, scope, read_config(folders, drafts=drafts))
        elif is_local and scope == ConfigScope.PROJECT:
            change = replace(change, text=change.before.text)
        by_file[file] = change
    return list(by_file.values())


def warn_of_unmatched_tools(workspace: Workspace, config: Config) -> None:
    """Warn if the config routes a tool for which the installed hooks don't run."""
    if tools := workspace.setup.unmatched_tools(config, workspace.request()):
        warn(
            f"the installed matcher doesn't cover {', '.join(tools)}",
            "run `tool-router install-hooks --scope local`",
        )


def warn_of_missed_rules(workspace: Workspace, routes: list[Route], config: Config) -> None:
    """Warn of each host's permission rules that would miss the commands which these routes suggest."""
    for other in workspace.for_every_host():
        # The command's own host counts even without hooks, because it may have the plugin.
        if other.setup is workspace.setup or other.setup.installed_scopes(other.folders):
            for finding in missed_rules(routes, other.facts_under(config)):
                warn(finding.problem, finding.fix)
