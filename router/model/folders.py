"""Where things are, for one project and one user."""

from __future__ import annotations

from router.base.codec import digest
from router.base.paths import absolute, basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Below the default host's folder. Every hook entry of ours names it, and no other does.
LAUNCHER = "/tool-router/env"
# The start of the name of a folder in which a command drafts a file.
DRAFT_PREFIX = ".tool-router-"


class Folders:
    """A folder that can't be known, such as the home folder without HOME, is an empty string."""

    __slots__ = (
        "backups",
        "home",
        "host",
        "own",
        "own_launcher",
        "project",
        "project_state",
        "state",
        "temp",
    )

    def __init__(self, project: str, host: str, environment: Callable[[str], str]) -> None:
        self.project = project = absolute(project, "/")
        self.host = host  # where the host keeps the user's own settings
        self.own = host  # above the user's config and the launcher, which all hosts share
        self.home = home = home_folder(environment)
        self.own_launcher = as_folder(environment("TOOL_ROUTER_LAUNCHER"))  # of a plugin's own environment
        self.temp = as_folder(environment("TMPDIR")) or "/tmp"
        states = as_folder(environment("XDG_STATE_HOME")) or (home and f"{home}/.local/state")
        root = as_folder(environment("TOOL_ROUTER_HOME")) or (states and f"{states}/tool-router")
        self.backups = root and f"{root}/backups"
        label = "".join(letter for letter in basename(project)[:32] if letter.isalnum() or letter in "-_")
        self.state = self.project_state = root and f"{root}/projects/{label}-{digest(project)}"

    def for_host(self, name: str, folder: str) -> Folders:
        """Make these another host's. Its servers and tools differ, so it has a state of its own."""
        self.host, self.state = folder, self.state and f"{self.state}/hosts/{name}"
        return self

    @property
    def temp_dirs(self) -> list[str]:
        return [self.temp, "/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"]

    @property
    def launcher(self) -> str:
        return self.own and self.own + LAUNCHER

    @property
    def user_config(self) -> str:
        return self.own and f"{self.own}/tool-router/tool-router.json"

    @property
    def project_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.json"

    @property
    def local_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.local.json"


def home_folder(environment: Callable[[str], str]) -> str:
    """Empty when HOME is unset: the account's own home may not be the one that the user means."""
    return environment("HOME").rstrip("/")


def as_folder(value: str) -> str:
    """Empty for a relative value, which would put our state in whichever folder the agent is in."""
    return absolute(value, "/") if value.startswith("/") else ""
