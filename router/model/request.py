"""All that the engine knows of the process that asks. Nothing below a transport reads its own."""

from __future__ import annotations

from router.base.errors import Overtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.base.codec import Json
    from router.model.folders import Folders
    from router.model.tools import Arguments

    # A variable's name -> its value; empty when it is unset.
    Environment = Callable[[str], str]
    # A tool and its input -> what the host's permissions say of that call, in the host's own form.
    AskHost = Callable[[str, Arguments], Json]


class Caller:
    """Who is calling, and from where. `agent` is empty for a session's main agent."""

    __slots__ = (
        "agent",
        "agent_type",
        "batch",
        "cwd",
        "knows_folder",
        "permission_mode",
        "project",
        "session",
        "transcript",
        "verdict",
    )

    def __init__(self, session: str = "", agent: str = "", cwd: str = "") -> None:
        self.session = session
        self.agent = agent
        self.cwd = cwd
        self.agent_type = self.permission_mode = self.transcript = ""
        self.project = ""  # where the host's environment doesn't name it
        self.batch = ""  # the same for calls sent together, where the host reports no end of a batch
        self.knows_folder = True  # whether a command is sure to run in `cwd`
        self.verdict: Json = {}  # the host's own on the proposed call, where it has given one


class Clock:
    """`now` dates what is stored. `ticks` is a monotonic clock, on which the request began at `started`."""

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
        if self.time_left() <= 0:
            raise Overtime


class Request:
    __slots__ = ("ask_host", "caller", "clock", "environment", "folders", "hook", "state_lasts")

    def __init__(
        self, caller: Caller, folders: Folders, environment: Environment, clock: Clock, hook: str = ""
    ) -> None:
        self.caller = caller
        self.folders = folders
        self.environment = environment
        self.clock = clock
        self.hook = hook  # the host's name for the event, for the log
        self.ask_host: AskHost | None = None  # only a resident process can
        self.state_lasts = True  # whether the next event is known to find what this one stores

    @property
    def cwd(self) -> str:
        return self.caller.cwd or self.folders.project
