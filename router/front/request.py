"""Who is asking, in which folders, and how much time is left for the answer.

A transport puts all of this in a `Request`. Nothing below a transport reads its own process's environment or
clock, so one process can answer for several projects.
"""

from __future__ import annotations

from router.front.codec import digest
from router.front.errors import Overtime
from router.front.paths import absolute, basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from router.front.calls import Arguments
    from router.front.codec import Json

# Gives the value of an environment variable, or an empty string when the variable is not set.
Environment: TypeAlias = "Callable[[str], str]"
# Asks the host what its permissions say about a tool and an input. The answer is in the host's own form.
AskHost: TypeAlias = "Callable[[str, Arguments], Json]"

# The launcher's folder, below `Folders.own`. Our hook entries are recognised by this text.
LAUNCHER = "/tool-router/env"
# A command drafts a file in a folder whose name starts with this.
DRAFT_PREFIX = ".tool-router-"


class Caller:
    """The agent that an event is about. `agent` is empty for a session's main agent."""

    __slots__ = (
        "agent", "agent_type", "batch", "can_prompt", "cwd", "knows_folder", "mods", "permission_mode",
        "project", "session", "transcript", "verdict",
    )  # fmt: skip

    def __init__(self, session: str = "", agent: str = "", cwd: str = "") -> None:
        self.session = session
        self.agent = agent
        self.agent_type = ""
        self.permission_mode = ""
        self.transcript = ""
        self.cwd = cwd
        self.knows_folder = True  # Whether a command is sure to run in `cwd`.
        self.project = ""  # This is set on a host whose environment doesn't name the project.
        self.batch = ""  # On a host that reports no end of a batch, calls sent together share this name.
        self.can_prompt = False  # Whether the plugin's mod can hand this call to the host's own prompt.
        self.mods: list[str] | None = None  # The session's mods, if our own can rewrite a call.
        self.verdict: Json = {}  # What the host's permissions say of the proposed call, if it has told us.


class Clock:
    """The time of a request, and its deadline.

    `now` dates what we store. `ticks` is a monotonic clock, which read `started` when the request began.
    """

    __slots__ = ("_deadline", "_started", "_ticks", "now")

    def __init__(
        self, now: float, ticks: Callable[[], float], started: float, limit: float = float("inf")
    ) -> None:
        self.now = now
        self._ticks = ticks
        self._started = started
        self._deadline = started + limit

    def elapsed(self) -> float:
        return self._ticks() - self._started

    def time_left(self) -> float:
        return self._deadline - self._ticks()

    def check(self) -> None:
        """Raise Overtime if the deadline has passed."""
        if self.time_left() <= 0:
            raise Overtime


class Folders:
    """Where things are, for one project and one user.

    A folder that we can't know, such as the home folder when HOME is not set, is an empty string.
    """

    __slots__ = (
        "backups", "home", "host", "own", "own_launcher", "project", "project_state", "state", "temp",
    )  # fmt: skip

    def __init__(self, project: str, host: str, environment: Environment) -> None:
        self.project = absolute(project, "/")
        self.host = host  # The host keeps the user's own settings here.
        self.own = host  # The user's config and the launcher lie below this folder, for every host.
        self.home = home_folder(environment)
        self.own_launcher = as_folder(environment("TOOL_ROUTER_LAUNCHER"))  # A plugin has its own launcher.
        self.temp = as_folder(environment("TMPDIR")) or "/tmp"

        states = as_folder(environment("XDG_STATE_HOME")) or below(self.home, ".local/state")
        root = as_folder(environment("TOOL_ROUTER_HOME")) or below(states, "tool-router")
        label = "".join(
            letter for letter in basename(self.project)[:32] if letter.isalnum() or letter in "-_"
        )
        self.backups = below(root, "backups")
        self.project_state = below(root, f"projects/{label}-{digest(self.project)}")
        self.state = self.project_state

    def for_host(self, name: str, folder: str) -> Folders:
        """Turn these into another host's folders. Its servers and tools differ, so it has its own state."""
        self.host = folder
        self.state = below(self.project_state, f"hosts/{name}")
        return self

    @property
    def temp_dirs(self) -> list[str]:
        return [self.temp, "/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders"]

    @property
    def launcher(self) -> str:
        return below(self.own, LAUNCHER.removeprefix("/"))

    @property
    def user_config(self) -> str:
        return below(self.own, "tool-router/tool-router.json")

    @property
    def project_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.json"

    @property
    def local_config(self) -> str:
        return f"{self.project}/tool-router/tool-router.local.json"


class Request:
    """All that we know about the process that is asking us."""

    __slots__ = ("ask_host", "caller", "clock", "environment", "folders", "hook", "state_lasts")

    def __init__(
        self, caller: Caller, folders: Folders, environment: Environment, clock: Clock, hook: str = ""
    ) -> None:
        self.caller = caller
        self.folders = folders
        self.environment = environment
        self.clock = clock
        self.hook = hook  # The host's name for the event, which goes in the log.
        self.ask_host: AskHost | None = None  # Only the plugin's resident process can ask the host.
        self.state_lasts = True  # Whether the next event is sure to find what this one stores.

    @property
    def cwd(self) -> str:
        return self.caller.cwd or self.folders.project


def below(folder: str, path: str) -> str:
    """Join a folder and a relative path. What lies below an unknown (empty) folder is unknown too."""
    if not folder:
        return ""
    return f"{folder}/{path}"


def home_folder(environment: Environment) -> str:
    """Return HOME.

    Without it there is none, since the account's own home may not be the one that is meant.
    """
    return environment("HOME").rstrip("/")


def as_folder(value: str) -> str:
    """Return a variable's value if it is an absolute path. A relative one would move with the agent."""
    if not value.startswith("/"):
        return ""
    return absolute(value, "/")
