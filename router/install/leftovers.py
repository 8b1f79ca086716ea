"""Find what killed commands, and release 0.2's backups, have left among a user's files."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from router.base import system
from router.install.drafts import clear_drafts
from router.model.folders import Folders

# With each host's file of instructions, these are all the names that we write in a project.
_FILE_NAMES = (
    *("settings.json", "settings.local.json", "hooks.json", "tool-router.md"),
    *("tool-router.json", "tool-router.local.json", "tool-router.schema.json"),
)
_PATIENCE = 10


def clear_all_drafts(folders: Folders, paths: Collection[Path]) -> None:
    """Beside `paths`, and wherever any command writes in this project. The caller holds the lock."""
    real_paths = [Path(os.path.realpath(path)) for path in paths]
    names = {*_FILE_NAMES, *(path.name for path in (*paths, *real_paths))}
    places = {*_project_places(Path(folders.project)), *(path.parent for path in real_paths)}
    if folders.project_state:
        places.add(Path(folders.project_state))
    for place in places:
        clear_drafts(place, names)


def _project_places(project: Path) -> list[Path]:
    """Its own folder, the config's, and the hosts' hidden ones with their subfolders."""
    hidden = [folder for folder in _subfolders(project) if folder.name[0] == "." and folder.name != ".git"]
    inner = [subfolder for folder in hidden for subfolder in _subfolders(folder)]
    return [project, project / "tool-router", *hidden, *inner]


def _subfolders(folder: Path) -> list[Path]:
    entries = system.list_entries(str(folder), most=10_000) or {}
    return [folder / name for name, kind in entries.items() if kind == "folder"]


def stageable_backup(path: Path) -> Path | None:
    """The private `NAME.bak` that release 0.2 put beside a file, if `git add` would stage it.

    Nothing tells it from a backup that the user made, so it is never removed.
    """
    backup = path.with_name(f"{path.name}.bak")
    found = system.status(str(backup))
    if not found or found.st_mode & 0o077:
        return None
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "--others", "--exclude-standard", backup.name]
    try:
        listed = subprocess.run(
            command, cwd=path.parent, capture_output=True, stdin=subprocess.DEVNULL, timeout=_PATIENCE
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return backup if listed.stdout else None
