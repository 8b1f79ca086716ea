"""Where things are, for one project and one user."""

from __future__ import annotations

from router.base import system
from router.base.codec import digest
from router.base.paths import absolute, basename, parent

# Below the user's Claude folder. Every hook entry of ours names it, and no other does.
LAUNCHER = "/tool-router/env"


class Folders:
    """A folder that can't be known, such as the home folder without HOME, is an empty string."""

    __slots__ = ("claude", "home", "project", "state", "temp")

    def __init__(self, project: str) -> None:
        self.project = project = absolute(project, "/")
        self.home = home = system.home_folder()
        self.claude = _from_environment("CLAUDE_CONFIG_DIR") or (home and f"{home}/.claude")
        self.temp = _from_environment("TMPDIR") or "/tmp"
        states = _from_environment("XDG_STATE_HOME") or (home and f"{home}/.local/state")
        root = _from_environment("TOOL_ROUTER_HOME") or (states and f"{states}/tool-router")
        label = "".join(letter for letter in basename(project)[:32] if letter.isalnum() or letter in "-_")
        self.state = root and f"{root}/projects/{label}-{digest(project)}"

    @property
    def temp_dirs(self) -> list[str]:
        return [self.temp, "/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"]

    @property
    def launcher(self) -> str:
        return self.claude and self.claude + LAUNCHER

    @property
    def user_config(self) -> str:
        return self.claude and f"{self.claude}/tool-router/tool-router.json"

    @property
    def project_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.json"

    @property
    def local_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.local.json"


def _from_environment(name: str) -> str:
    # A relative value would put our state in whichever folder the agent is in.
    value = system.environment(name)
    return absolute(value, "/") if value.startswith("/") else ""


def make_state_private(folders: Folders) -> None:
    """The first release left a folder, and a backup of local settings in it, open to other users."""
    for path in (parent(folders.state), folders.state, f"{folders.state}/settings.local.json.bak"):
        if folders.state:
            system.make_private(path)


def shipped(name: str) -> str:
    """The `hooks` or `tool-router` folder: inside the package in a wheel, beside it in a checkout."""
    package = parent(parent(__file__))
    inside = f"{package}/_shipped/{name}"
    return inside if system.status(inside) else f"{parent(package)}/{name}"
