"""Remove the state of projects that no longer exist. A state folder's name holds only the path's digest."""

from __future__ import annotations

import time

from router.base import system
from router.base.codec import as_text, digest, encode, read_object
from router.base.paths import basename, lineage, parent
from router.state.log import log_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.folders import Folders

_MARKER = "project.json"
_IDLE_SECONDS = 86400
_UNMOUNTED_SECONDS = 30 * 86400  # when the folder above is missing too, a disk may only be unplugged
_MOST_AT_ONCE = 20
_MOST_SUBJECTS = 50


def note_project(folders: Folders) -> None:
    if folders.project_state and not read_object(system.read_file(f"{folders.project_state}/{_MARKER}")).get(
        "path"
    ):
        _mark(folders.project_state, folders.project)


def prune_projects(folders: Folders) -> None:
    root, now, budget = (
        parent(folders.project_state),
        time.time(),
        _MOST_AT_ONCE,
    )  # files go by the system's clock
    for state in (f"{root}/{name}" for name in (system.list_folder(root) if folders.project_state else ())):
        marker = read_object(system.read_file(f"{state}/{_MARKER}"))
        project = as_text(marker.get("path"))
        if not budget or system.is_link(state) or (marker and not (project and system.is_missing(project))):
            continue
        files = (system.status(f"{state}/{name}") for name in system.list_folder(state) if name != _MARKER)
        idle = now - max((file.st_mtime for file in files if file), default=0)
        if idle > _IDLE_SECONDS and not marker:
            budget -= 1
            _mark(state, project := _project_in_log(state))
        is_gone = project and state.endswith(digest(project)) and system.is_missing(project)
        if is_gone and idle > (_IDLE_SECONDS if system.status(parent(project)) else _UNMOUNTED_SECONDS):
            budget -= 1
            system.remove_tree(state)


def _mark(state: str, project: str) -> None:
    try:
        system.replace_file(f"{state}/{_MARKER}", encode({"version": 1, "path": project}).encode())
    except OSError:
        pass


def _project_in_log(state: str) -> str:
    """Release 0.1 wrote no marker, but a file that its log names may lie in the project."""
    lines = (line for path in log_files(state) for line in (system.read_file(path) or b"").splitlines())
    named = [line for line in lines if b'"subject":"/' in line][-_MOST_SUBJECTS:]
    above = (folder for line in named for folder in lineage(as_text(read_object(line).get("subject"))))
    return next((folder for folder in above if basename(state).endswith(f"-{digest(folder)}")), "")
