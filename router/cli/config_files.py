"""Change one layer of the config from a command, with all that is made from it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from router.base.errors import UserError
from router.cli.changes import safe_docs_changes
from router.cli.context import Scope, chosen, environment, request_in
from router.cli.output import complain
from router.config.compiled import Config
from router.config.files import project_files
from router.config.layers import read_config, read_layers
from router.config.textfile import TextFile, read_text
from router.engine.dry_run import DryFacts
from router.hosts import HOSTS, load_host, load_setup
from router.install.files import FileChange, check_links
from router.model.config import Route
from router.model.folders import Folders
from router.reports.missed_rules import missed_rules


def config_path(folders: Folders, scope: Scope) -> Path:
    paths = {
        Scope.PROJECT: folders.project_config,
        Scope.LOCAL: folders.local_config,
        Scope.USER: folders.user_config,
    }
    if not paths[scope]:
        raise UserError("HOME is not set, so there is no user config", chosen.setup.FOLDER_HINT)
    if scope != Scope.USER:
        check_links(Path(paths[scope]), folders)
    return Path(paths[scope])


def config_for(folders: Folders, scope: str, drafts: dict[str, str] | None = None) -> Config:
    """The layers from which the hooks' entries at that scope are made."""
    if scope == Scope.PROJECT:
        return read_layers(project_files(folders, with_local=False), drafts=drafts)
    if scope == Scope.USER:
        return read_layers(
            [folders.user_config] if folders.user_config else [], folders.user_config, drafts=drafts
        )
    return read_config(folders, drafts=drafts)


def edited_config(
    folders: Folders, scope: Scope, edit: Callable[[TextFile], str]
) -> tuple[Config, list[FileChange]]:
    """The config afterwards; and the changes to its file, to installed matchers and to the section.

    Those are updated even when the config stays the same, since a killed command may have left them stale.
    """
    path = config_path(folders, scope)
    read_config(folders)  # a broken file is not edited
    before = read_text(path)
    drafts = {str(path): edit(before)}
    config = read_config(folders, drafts=drafts)
    derived = _matcher_changes(folders, drafts)
    for name in HOSTS:
        if load_setup(name).has_section(folders):
            derived += safe_docs_changes(folders, config_for(folders, Scope.PROJECT, drafts), name)
    own_change = FileChange(path, before, drafts[str(path)], keeps_backup=True)
    return config, [own_change, *(change for change in derived if change.is_needed)]


def _matcher_changes(folders: Folders, drafts: dict[str, str]) -> list[FileChange]:
    by_file: dict[str, FileChange] = {}
    for scope in chosen.setup.installed_scopes(folders):
        change = chosen.setup.settings_change(folders, scope, config_for(folders, scope, drafts))
        file = os.path.realpath(change.path)
        if file in by_file:
            # One file serves two scopes, as in the home folder, so its matcher must cover every layer.
            change = chosen.setup.settings_change(folders, scope, read_config(folders, drafts=drafts))
        by_file[file] = change
    return list(by_file.values())


def warn_of_unmatched_tools(config: Config, folders: Folders) -> None:
    if tools := chosen.setup.unmatched_tools(config, request_in(folders)):
        complain(
            f"the installed matcher doesn't cover {', '.join(tools)}",
            "run `tool-router install-hooks --scope local`",
            "warning",
        )


def warn_of_missed_rules(routes: list[Route], config: Config, folders: Folders) -> None:
    """For each host that has our hooks, and for the default host, whose plugin needs none."""
    for name in HOSTS:
        host = load_host(name)
        its_folders = host.folders(folders.project, environment)
        if name == chosen.name or load_setup(name).installed_scopes(its_folders):
            request = request_in(its_folders)
            for finding in missed_rules(routes, DryFacts(request, config, host.view(request, config))):
                complain(finding.problem, finding.fix, "warning")
