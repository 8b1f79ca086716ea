"""The rules that the user has allowed to rewrite calls in one project, each as it stood when they agreed.

The record lies in the project's state, outside the repository. It holds each rule's name and digest.
"""

from __future__ import annotations

import pwd
from typing import TYPE_CHECKING

from router.front import system
from router.front.checkouts import checkout_of
from router.front.codec import Json
from router.front.disk import BasicDisk
from router.front.memory import health_cache
from router.front.paths import is_inside
from router.front.request import Folders
from router.front.store import Store

if TYPE_CHECKING:
    from router.model.config import Route

AGREEING_COMMAND = "tool-router allow-rewrites"
_DOCUMENT = "rewrites.json"
_SHAPE: Json = {"rules": {"*": ""}}


def is_agreed(route: Route, folders: Folders) -> bool:
    """Return whether the user has agreed that this rule, as it stands, may rewrite calls."""
    if is_in_repository(folders.project_state, folders):
        return False
    agreed = Store(folders.project_state, dry=True).document(_DOCUMENT, _SHAPE)["rules"]
    return bool(agreed.get(route["operation"]) == route["digest"])


def record_agreement(routes: list[Route], folders: Folders) -> bool:
    """Store that the user agrees to these rules as they stand. Return whether that could be stored."""
    store = Store(folders.project_state)
    agreed = store.document(_DOCUMENT, _SHAPE)["rules"]
    agreed.update({route["operation"]: route["digest"] for route in routes})
    # If one of the rules changes, the user must be told again that it waits for them.
    health = health_cache(store)
    health["notices"] = [notice for notice in health["notices"] if AGREEING_COMMAND not in notice]
    return store.commit()


def revoke_agreement(names: list[str], folders: Folders, dry_run: bool) -> list[str] | None:
    """Forget the agreement to these rules, or with no names to all, even to those that are gone by now.

    Return the names that had one, or None if the change could not be stored.
    """
    store = Store(folders.project_state, dry=dry_run)
    agreed = store.document(_DOCUMENT, _SHAPE)["rules"]
    revoked = [name for name in agreed if not names or name in names]
    for name in revoked:
        del agreed[name]
    if not store.commit():
        return None
    return revoked


def is_in_repository(path: str, folders: Folders) -> bool:
    """Return whether the repository could have supplied this file of the user's.

    A project's settings can set the variables that move our folders, and HOME too. A folder that holds the
    account's real home doesn't count, since all of the user's own files lie in it.
    """
    project = system.real_path(folders.project)
    real_path = system.real_path(path)
    roots = (project, checkout_of(project, BasicDisk("")))
    return any(is_inside(real_path, root) and not is_inside(_accounts_home(), root) for root in roots)


def _accounts_home() -> str:
    try:
        return system.real_path(pwd.getpwuid(system.user_id()).pw_dir)
    except KeyError:  # A container may run as a user that it doesn't list.
        return ""
