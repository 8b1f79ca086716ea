"""The command that removes the whole tool from this machine."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from router.cli.context import AsJson, DryRun, environment, find_workspace
from router.cli.output import has_terminal, say, show_json, warn
from router.config.layers import read_config
from router.front.errors import UserError
from router.front.request import Folders
from router.hosts.claude_code.plugin_install import marketplace_removals
from router.hosts.removal import Removal, known_projects, plan_removal
from router.install.changes import STATE_HINT, apply_change, taking_turns
from router.install.drafts import clear_all_drafts
from router.install.own_files import (
    ScriptInstall,
    how_to_remove_package,
    launcher_files,
    remove_if_empty,
    remove_launcher,
)
from router.state.copies import copies_folder
from router.state.projects import remove_state, state_folders


@dataclass
class _Uninstall:
    """All that one run is to do, and what it leaves."""

    folders: Folders
    projects: list[str]
    removal: Removal
    script: ScriptInstall
    own_paths: list[str]  # The launcher, the state, and what `scripts/install` made.
    commands: list[str]  # These remove the parts that another program has installed.

    @property
    def files(self) -> list[str]:
        return [str(change.path) for change in self.removal.changes if change.is_needed]


def uninstall(
    committed: Annotated[
        bool, typer.Option("--committed", help="Also change the files that other projects have committed.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Remove tool-router from this machine.

    This removes the hooks and the generated sections of every host, the plugin, the state, and what
    scripts/install made. Your configs and backups stay, and so does what other projects have committed.
    To leave just one project, use uninstall-hooks.

    Example: tool-router uninstall --dry-run
    """
    workspace = find_workspace()
    folders = workspace.folders
    if not folders.home:
        raise UserError("HOME is not set, so the tool's folders are unknown", "set HOME")
    plan = _plan(folders, committed)
    has_work = bool(plan.files or plan.own_paths)
    if has_work and not dry_run and not yes:
        _ask_first(plan)
    if not dry_run:
        with taking_turns(folders):
            plan = _plan(folders, committed)  # The files may have changed while the user was reading.
            _carry_out(plan)
    _report(plan, dry_run, as_json)


def _plan(folders: Folders, with_committed: bool) -> _Uninstall:
    projects = known_projects(folders, environment)
    script = ScriptInstall(folders.home, environment)
    own_paths = [*state_folders(folders, projects), *map(str, script.paths())]
    if launcher_files(folders):
        own_paths.insert(0, folders.launcher)

    commands = marketplace_removals(folders)
    prefix = Path(sys.prefix).resolve()
    is_scripts = script.venv in script.paths() and prefix == script.venv.resolve()
    is_plugins = prefix.is_relative_to(Path(folders.host).resolve())
    if not is_scripts and not is_plugins:
        commands.append(how_to_remove_package(prefix))
    removal = plan_removal(folders, environment, with_committed)
    return _Uninstall(folders, projects, removal, script, own_paths, commands)


def _ask_first(plan: _Uninstall) -> None:
    """Return once the user has agreed. Otherwise raise UserError."""
    if not has_terminal():
        hint = "the user can do this in their own terminal"
        # This may be an agent's shell, which must not be told how to get rid of a firm rule.
        if not _may_have_firm_rules(plan.folders):
            hint = "run it in a terminal, or add --yes; --dry-run shows what would go"
        raise UserError("nothing was changed: removing tool-router needs the user's yes", hint)
    with redirect_stdout(sys.stderr):
        _show_plan(plan)
    if not typer.confirm("Remove tool-router? Your configs and backups stay.", err=True):
        raise UserError("nothing was changed", "answer y to go ahead")


def _may_have_firm_rules(folders: Folders) -> bool:
    try:
        return bool(read_config(folders).firm_rules)
    except UserError:
        return True


def _carry_out(plan: _Uninstall) -> None:
    """Remove each part before the records that lead to it, so that a run that was killed can be repeated."""
    folders = plan.folders
    clear_all_drafts(folders, [change.path for change in plan.removal.changes])
    for change in plan.removal.changes:
        if warning := apply_change(change, folders).warning:
            warn(warning, STATE_HINT)
    remove_launcher(folders)
    for state in state_folders(folders, plan.projects):
        remove_state(state)
    root = Path(folders.backups).parent
    remove_if_empty(root / "projects")
    if not environment("TOOL_ROUTER_HOME"):
        remove_if_empty(root)
    plan.script.remove()


def _kept(plan: _Uninstall, dry_run: bool) -> dict[str, str]:
    """Return what stays, by its path."""
    folders = plan.folders
    kept = {folders.user_config: "your config", folders.backups: "your backups"}
    for project in plan.projects:
        own = Folders(project, folders.host, environment)
        kept |= {own.project_config: "a project's config", own.local_config: "your local config"}
    kept[copies_folder(folders)] = "saved copies of cloud objects"
    if not dry_run:
        kept |= dict.fromkeys(plan.own_paths, "older backups, or files that are not ours")
    return {path: what for path, what in kept.items() if os.path.lexists(path)}


def _report(plan: _Uninstall, dry_run: bool, as_json: bool) -> None:
    """Tell what went and what stays. Our environment may be gone by now, so this prints only plain text."""
    kept = _kept(plan, dry_run)
    plan = replace(plan, own_paths=[path for path in plan.own_paths if path not in kept])
    for obstacle in plan.removal.obstacles:
        warn(
            f"left alone: {obstacle}", "take out tool-router's part by hand; it does nothing without the tool"
        )
    if as_json:
        show_json(
            {
                "dryRun": dry_run,
                "changed": plan.files,
                "removed": plan.own_paths,
                "committed": list(map(str, plan.removal.committed)),
                "kept": list(kept),
                "commands": plan.commands,
            }
        )
        return
    if dry_run:
        _show_plan(plan)
    else:
        _show_work(plan, "Took tool-router out of:", "Deleted:")
    if not plan.files and not plan.own_paths:
        say("There is nothing of tool-router's to remove.")
    if not dry_run:
        _show_list(
            "Left for their teams, who committed them. They run nothing for you:", plan.removal.committed
        )
    _show_list("Kept:", [f"{path} ({what})" for path, what in kept.items()])
    _show_list("To remove the rest, run:", plan.commands)


def _show_plan(plan: _Uninstall) -> None:
    _show_work(plan, "This would take tool-router out of:", "This would delete:")
    _show_list(
        "Other projects have committed these, so they stay without --committed:", plan.removal.committed
    )


def _show_work(plan: _Uninstall, title_of_files: str, title_of_own: str) -> None:
    _show_list(title_of_files, plan.files)
    _show_list(title_of_own, plan.own_paths)


def _show_list(title: str, items: Sequence[object]) -> None:
    if items:
        say(title)
    for item in items:
        say(f"  {item}")
