"""Mark each state folder with its project, and remove the state of projects that no longer exist.

The engine does both when a session starts. A state folder's name holds only a digest of the project's path,
so a marker file in it records the path itself.

The folder that holds the state folders may be one of the user's, such as `~/projects`. So a folder counts as
ours only when both its name and its content show that. Even there we remove only the files that we write,
and never a backup.
"""

import os
import re
import shutil
import time
from contextlib import suppress

from router.front import system
from router.front.codec import as_text, digest, encode, read_object
from router.front.paths import lineage, matches_any, parent
from router.front.request import DRAFT_PREFIX, Folders
from router.front.store import SESSION_FILES, log_files

_MARKER = "project.json"
_GITIGNORE = ".gitignore"
# The marker is removed last, so that a removal which is cut short is taken up again.
_OWN_FILES = [
    "health.json",
    "schemas.json",
    "scan.json",
    "imports.json",
    "rewrites.json",
    "registry.jsonl",
    "log.jsonl",
    "log.1.jsonl",
    "config.cache",
    "plugin-config.cache",
    "lock",
    _GITIGNORE,
    _MARKER,
]
_STATE_FOLDER_NAME = re.compile(r"(.*-)?[0-9a-f]{16}", re.DOTALL)
_IDLE_SECONDS = 86400
# If the folder above a project is missing too, its disk may only be unplugged. So we wait longer.
_UNMOUNTED_SECONDS = 30 * 86400
_MOST_CHANGES_AT_ONCE = 20
_MOST_LOG_LINES = 50


def note_project(folders: Folders) -> None:
    """Give the project's state folder its marker and a .gitignore, if it lacks them."""
    state = folders.project_state
    if not state:
        return
    if not _marked_project(state):
        _mark(state, folders.project)
    # The state may itself lie in a repository, as it does when the home folder is one.
    if system.is_missing(f"{state}/{_GITIGNORE}"):
        _try_writing(f"{state}/{_GITIGNORE}", "*\n")


def prune_projects(folders: Folders) -> None:
    """Remove the state of some projects that are gone. What is left over waits for the next session."""
    if not folders.project_state:
        return
    root = parent(folders.project_state)
    changes_left = _MOST_CHANGES_AT_ONCE
    for name in system.list_folder(root):
        state = f"{root}/{name}"
        if not changes_left:
            return
        if not _STATE_FOLDER_NAME.fullmatch(name) or system.is_link(state):
            continue
        if _is_unmarked_state(state) and _idle_seconds(state) > _IDLE_SECONDS:
            changes_left -= 1
            _mark(state, _project_in_log(state))
        if _is_abandoned(state):
            changes_left -= 1
            remove_state(state)


def marked_projects(folders: Folders) -> list[str]:
    """Return the projects that have a state folder, whether or not they still exist."""
    marks = {state: _marked_project(state) for state in _named_like_state(folders)}
    return [project for state, project in marks.items() if project and _is_state_of(state, project)]


def state_folders(folders: Folders, known_projects: list[str]) -> list[str]:
    """Return every state folder that is ours. Those of the known projects need no marker."""
    ours = []
    for state in _named_like_state(folders):
        projects = [_marked_project(state), *known_projects]
        if any(_is_state_of(state, project) for project in projects) or _is_unmarked_state(state):
            ours.append(state)
    return ours


def _named_like_state(folders: Folders) -> list[str]:
    if not folders.project_state:
        return []
    root = parent(folders.project_state)
    paths = [f"{root}/{name}" for name in sorted(_names_in(root)) if _STATE_FOLDER_NAME.fullmatch(name)]
    return [path for path in paths if not system.is_link(path)]


def _marked_project(state: str) -> str:
    """Return the project's path from a state folder's marker, or an empty string."""
    return as_text(read_object(system.read_file(f"{state}/{_MARKER}")).get("path"))


def _mark(state: str, project: str) -> None:
    _try_writing(f"{state}/{_MARKER}", encode({"version": 1, "path": project}))


def _try_writing(path: str, text: str) -> None:
    with suppress(OSError):
        system.replace_file(path, text.encode())


def _is_unmarked_state(state: str) -> bool:
    """Return whether a folder is state from release 0.1. That wrote no marker, so we go by its log."""
    if not system.is_missing(f"{state}/{_MARKER}"):
        return False
    logs = (system.read_file(path) or b"" for path in log_files(state))
    return any(log.startswith(b'{"v":1,') for log in logs)


def _project_in_log(state: str) -> str:
    """Return the project of an unmarked state folder, or an empty string.

    The files that its log names may lie in the project, so we try each folder above them.
    """
    lines = (line for path in log_files(state) for line in (system.read_file(path) or b"").splitlines())
    lines_with_a_file = [line for line in lines if b'"subject":"/' in line]
    for line in lines_with_a_file[-_MOST_LOG_LINES:]:
        for folder in lineage(as_text(read_object(line).get("subject"))):
            if _is_state_of(state, folder):
                return folder
    return ""


def _is_state_of(state: str, project: str) -> bool:
    return state.endswith(f"-{digest(project)}")


def _is_abandoned(state: str) -> bool:
    """Return whether a state folder's project is gone, and the folder has been idle for long enough."""
    project = _marked_project(state)
    if not project or not _is_state_of(state, project) or not system.is_missing(project):
        return False
    if system.status(parent(project)):
        return _idle_seconds(state) > _IDLE_SECONDS
    return _idle_seconds(state) > _UNMOUNTED_SECONDS


def _idle_seconds(state: str) -> float:
    files = (system.status(f"{state}/{name}") for name in system.list_folder(state) if name != _MARKER)
    last_use = max((file.st_mtime for file in files if file), default=0)
    # Files are dated by the system's clock, so the request's clock won't do here.
    return time.time() - last_use


def remove_state(state: str) -> None:
    """Remove our files from a state folder, and then the folder itself if that leaves it empty."""
    if system.is_link(state):
        return
    hosts = f"{state}/hosts"
    for name in _names_in(hosts):
        remove_state(f"{hosts}/{name}")
    sessions = f"{state}/sessions"
    for name in _names_in(sessions):
        if matches_any(SESSION_FILES, name):
            system.remove(f"{sessions}/{name}")

    names = _names_in(state)
    for name in names:
        if name.startswith(DRAFT_PREFIX) and not system.is_link(f"{state}/{name}"):
            shutil.rmtree(f"{state}/{name}", ignore_errors=True)
    for own_file in _OWN_FILES:
        for name in (f"{own_file}.new", f"{own_file}.lock", own_file):
            if name in names:
                system.remove(f"{state}/{name}")
    for folder in (hosts, sessions, state):
        with suppress(OSError):  # It may still hold something that is not ours.
            os.rmdir(folder)


def _names_in(folder: str) -> list[str]:
    """Return the names in a folder. We never make links, so nothing behind a link is ours."""
    if system.is_link(folder):
        return []
    return system.list_folder(folder)
