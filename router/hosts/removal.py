"""Find our hooks and generated sections on every host, and plan their removal, for `uninstall`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from router.front import system
from router.front.errors import UserError
from router.front.request import LAUNCHER, Environment, Folders
from router.hosts.claude_code.plugin_install import plugin_changes
from router.hosts.common.setup import Setup
from router.hosts.registry import SETUPS, instructions_of
from router.install.changes import FileChange, ask_git
from router.install.records import read_installs
from router.install.section import START
from router.state.projects import marked_projects


@dataclass
class Removal:
    """What is to become of the users' files that hold something of ours."""

    changes: list[FileChange] = field(default_factory=list)
    committed: list[Path] = field(default_factory=list)  # These are left for their teams.
    obstacles: list[UserError] = field(default_factory=list)  # Each names a file that we can't change.


def known_projects(folders: Folders, environment: Environment) -> list[str]:
    """Return this project, and each other one in which we have run or made a file."""
    projects = [folders.project, *marked_projects(folders)]
    for created in map(Path, read_installs(folders)["created"]):
        # The record outlives the state, which the user may have deleted.
        projects += [
            str(above) for above in created.parents[1:3] if _has_hook_file(above, created, environment)
        ]
    by_real_path: dict[str, str] = {}
    for project in filter(os.path.isdir, projects):
        by_real_path.setdefault(os.path.realpath(project), project)
    return list(by_real_path.values())


def _has_hook_file(project: Path, path: Path, environment: Environment) -> bool:
    return any(
        setup.hook_file(setup.host.folders(str(project), environment), scope).path == path
        for setup in SETUPS.values()
        for scope in _project_scopes(setup)
    )


def _project_scopes(setup: Setup) -> list[str]:
    return [scope for scope in setup.SCOPES if scope != "user"]


def plan_removal(folders: Folders, environment: Environment, with_committed: bool) -> Removal:
    """Plan to take us out of the user's own files, and out of those of every known project.

    What another project has committed belongs to its team, and does nothing for a user without the tool. So
    it stays, unless `with_committed` is set.
    """
    removal = Removal()
    for setup in SETUPS.values():
        removal.changes += _needed(_hook_removal(setup, folders.project, "user", environment), removal)
    removal.changes += _needed(partial(plugin_changes, folders, is_wanted=False), removal)
    for project in known_projects(folders, environment):
        spares_committed = project != folders.project and not with_committed
        for plan in _plans_in(project, environment):
            for change in _needed(plan, removal):
                if _is_planned(change, removal):
                    continue
                if spares_committed and _is_committed(change.path):
                    removal.committed.append(change.path)
                else:
                    removal.changes.append(change)
    return removal


_Plan = Callable[[], list[FileChange]]


def _plans_in(project: str, environment: Environment) -> Iterator[_Plan]:
    for setup in SETUPS.values():
        for scope in _project_scopes(setup):
            yield _hook_removal(setup, project, scope, environment)
        yield instructions_of(setup, setup.host.folders(project, environment)).removals


def _hook_removal(setup: Setup, project: str, scope: str, environment: Environment) -> _Plan:
    folders = setup.host.folders(project, environment)

    def plan() -> list[FileChange]:
        path = setup.hook_file(folders, scope).path
        # A file without our hooks is none of our business, even if it is broken.
        if not path.is_file() or LAUNCHER.encode() not in (system.read_file(str(path)) or b""):
            return []
        return [setup.settings_change(folders, scope, None)]

    return plan


def _needed(plan: _Plan, removal: Removal) -> list[FileChange]:
    """Return a plan's changes. One file that can't be changed must not keep the tool on the machine."""
    try:
        changes = [change for change in plan() if change.is_needed or change.removes]
        for change in changes:
            change.check()
    except UserError as error:
        removal.obstacles.append(error)
        return []
    return changes


def _is_planned(change: FileChange, removal: Removal) -> bool:
    """Return whether we have met this file already, by a link or as the file of another scope."""
    paths = [*(other.path for other in removal.changes), *removal.committed]
    return os.path.realpath(change.path) in map(os.path.realpath, paths)


def _is_committed(path: Path) -> bool:
    """Return whether git's last commit has our hooks or our section in this file."""
    path = path.resolve()
    committed = ask_git(path.parent, "cat-file", "blob", f"HEAD:./{path.name}") or b""
    return LAUNCHER.encode() in committed or START.encode() in committed
