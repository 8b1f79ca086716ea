"""Remove the state of projects that no longer exist. A state folder's name holds only the path's digest.

The folder above may be one of the user's, such as `~/projects`. So a folder counts as ours only when its name
and its content show that. Even there we remove only the files that we write, and never a backup.
"""

from __future__ import annotations

import time

from router.base import system
from router.base.codec import as_text, digest, encode, read_object
from router.base.paths import basename, lineage, matches_any, parent
from router.model.folders import DRAFT_PREFIX
from router.state.log import log_files
from router.state.store import SESSION_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.folders import Folders

_MARKER = "project.json"
_GITIGNORE = ".gitignore"
_OWN_FILES = [
    *("health.json", "schemas.json", "scan.json", "registry.jsonl", "log.jsonl", "log.1.jsonl"),
    *("config.cache", "plugin-config.cache", "config.cache.lock", "plugin-config.cache.lock"),
    *("lock", _GITIGNORE, _MARKER),
]
_DIGEST_LENGTH = len(digest(""))
_IDLE_SECONDS = 86400
_UNMOUNTED_SECONDS = 30 * 86400  # when the folder above is missing too, a disk may only be unplugged
_MOST_AT_ONCE = 20
_MOST_SUBJECTS = 50


def note_project(folders: Folders) -> None:
    state = folders.project_state
    if not state:
        return
    if not _marked_project(state):
        _mark(state, folders.project)
    # The state may itself lie in a repository, as when the home folder is one.
    if system.is_missing(f"{state}/{_GITIGNORE}"):
        _try_writing(f"{state}/{_GITIGNORE}", "*\n")


def prune_projects(folders: Folders) -> None:
    if not folders.project_state:
        return
    root, budget = parent(folders.project_state), _MOST_AT_ONCE
    for name in system.list_folder(root):
        state = f"{root}/{name}"
        if not budget or not _ends_in_a_digest(name) or system.is_link(state):
            continue
        if _is_unmarked_state(state) and _idle_seconds(state) > _IDLE_SECONDS:
            budget -= 1
            _mark(state, _project_in_log(state))
        if _is_abandoned(state):
            budget -= 1
            _remove_state(state)


def _ends_in_a_digest(name: str) -> bool:
    ending = name.rpartition("-")[2]
    return len(ending) == _DIGEST_LENGTH and not ending.strip("0123456789abcdef")


def _marked_project(state: str) -> str:
    return as_text(read_object(system.read_file(f"{state}/{_MARKER}")).get("path"))


def _is_unmarked_state(state: str) -> bool:
    """Release 0.1 wrote no marker, so its folders are known by their log."""
    if not system.is_missing(f"{state}/{_MARKER}"):
        return False
    starts = (system.read_start(path, 16) or b"" for path in log_files(state))
    return any(start.startswith(b'{"v":1,') for start in starts)


def _is_abandoned(state: str) -> bool:
    project = _marked_project(state)
    if not project or not state.endswith(f"-{digest(project)}") or not system.is_missing(project):
        return False
    return _idle_seconds(state) > (_IDLE_SECONDS if system.status(parent(project)) else _UNMOUNTED_SECONDS)


def _idle_seconds(state: str) -> float:
    files = (system.status(f"{state}/{name}") for name in system.list_folder(state) if name != _MARKER)
    last_use = max((file.st_mtime for file in files if file), default=0)
    return time.time() - last_use  # files are dated by the system's clock


def _remove_state(state: str) -> None:
    """The marker goes last, so that a run that is cut short is taken up again."""
    hosts, sessions = f"{state}/hosts", f"{state}/sessions"
    for name in _names_in(hosts):
        _remove_state(f"{hosts}/{name}")
    for name in _names_in(sessions):
        if matches_any(SESSION_FILES, name):
            system.remove(f"{sessions}/{name}")
    names = _names_in(state)
    for name in names:
        if name.startswith(DRAFT_PREFIX) and not system.is_link(f"{state}/{name}"):
            system.remove_tree(f"{state}/{name}")
    for own in _OWN_FILES:
        for name in (f"{own}.new", f"{own}.lock", own):
            if name in names:
                system.remove(f"{state}/{name}")
    for folder in (hosts, sessions, state):
        system.remove_empty_folder(folder)


def _names_in(folder: str) -> list[str]:
    """None behind a link, which we never make."""
    return [] if system.is_link(folder) else system.list_folder(folder)


def _mark(state: str, project: str) -> None:
    _try_writing(f"{state}/{_MARKER}", encode({"version": 1, "path": project}))


def _try_writing(path: str, text: str) -> None:
    try:
        system.replace_file(path, text.encode())
    except OSError:
        pass


def _project_in_log(state: str) -> str:
    """A file that the log names may lie in the project."""
    lines = (line for path in log_files(state) for line in (system.read_file(path) or b"").splitlines())
    named = [line for line in lines if b'"subject":"/' in line][-_MOST_SUBJECTS:]
    above = (folder for line in named for folder in lineage(as_text(read_object(line).get("subject"))))
    return next((folder for folder in above if basename(state).endswith(f"-{digest(folder)}")), "")
