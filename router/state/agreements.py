"""The rules that the user has let rewrite calls in one project, each as it stood when they agreed.

The record lies in the project's state, outside the repository. It holds each rule's name and digest.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.front import system
from router.front.codec import Json
from router.front.paths import is_inside
from router.front.request import Folders
from router.front.store import Store
from router.state.projects import note_project

if TYPE_CHECKING:
    from router.model.config import Route

_DOCUMENT = "rewrites.json"
_SHAPE: Json = {"rules": {"*": ""}}


def is_agreed(route: Route, folders: Folders) -> bool:
    """Return whether the user has agreed that this rule, as it stands, may rewrite calls."""
    if is_in_repository(folders.project_state, folders):
        return False
    agreed = Store(folders.project_state, dry=True).document(_DOCUMENT, _SHAPE)["rules"]
    return bool(agreed.get(route["operation"]) == route["digest"])


def record_agreement(routes: list[Route], folders: Folders, is_given: bool) -> bool:
    """Store that the user agrees to these rules, or no longer does. Return whether that could be stored."""
    store = Store(folders.project_state)
    agreed = store.document(_DOCUMENT, _SHAPE)["rules"]
    for route in routes:
        agreed.pop(route["operation"], None)
        if is_given:
            agreed[route["operation"]] = route["digest"]
    if store.writable:
        note_project(folders)
    return store.commit()


def is_in_repository(path: str, folders: Folders) -> bool:
    """Return whether the project could have supplied this file of the user's.

    A project's settings can set the variables that move our folders. A session in the home folder has all
    of the user's files inside its project, so that case doesn't count.
    """
    project = system.real_path(folders.project)
    if is_inside(system.real_path(folders.home), project):
        return False
    return is_inside(system.real_path(path), project)
