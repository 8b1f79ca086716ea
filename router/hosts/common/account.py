"""The user's account, as the system describes it."""

from __future__ import annotations

import pwd

from router.base import system

TYPE_CHECKING = False

# Where macOS keeps the settings that an organisation sends to the machine.
MANAGED_PREFERENCES = "/Library/Managed Preferences"


def _account() -> pwd.struct_passwd | None:
    try:
        return pwd.getpwuid(system.user_id())
    except KeyError:  # A container may run as a user that it doesn't list.
        return None


def login_shell() -> str:
    account = _account()
    return account.pw_shell if account else ""


def managed_preferences(domain: str) -> list[str]:
    """The files that may hold an application's managed settings, for the machine and for this user."""
    folders = [MANAGED_PREFERENCES]
    if account := _account():
        folders.append(f"{MANAGED_PREFERENCES}/{account.pw_name}")
    return [f"{folder}/{domain}.plist" for folder in folders]
