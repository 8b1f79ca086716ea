"""The policy's vocabulary."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json

PASS, ADVISE, REDIRECT = "pass", "advise", "redirect"
HEALTHY, UNHEALTHY, UNKNOWN = "healthy", "unhealthy", "unknown"

# Kinds of failure. The last two are the host's: the tool isn't there or permitted; the user said no.
MISTAKE, TRANSPORT, RATE_LIMIT, AUTH, ABSENT, REFUSED = (
    "mistake",
    "transport",
    "rate-limit",
    "auth",
    "absent",
    "refused",
)

UNREAD = "unread"  # the host wants the file read first, which says nothing against the tool

# Offers that lead towards a job without finishing it, and the last resort.
DOWNLOAD_STEP, RECIPE_STEP, ASK_STEP = "download", "recipe", "ask"


class Standing:
    """A tool's health for one agent, under the name that this agent knows it by."""

    __slots__ = ("deferred", "name", "reason", "state")

    def __init__(self, name: str, state: str, reason: str, deferred: bool = False) -> None:
        self.name = name
        self.state = state
        self.reason = reason
        self.deferred = deferred


class FileView:
    """A file as it is now. With no text and no obstacle, it isn't there."""

    __slots__ = ("has_folder", "is_raw", "obstacle", "text")

    def __init__(
        self, text: str | None = None, obstacle: str = "", has_folder: bool = True, is_raw: bool = False
    ) -> None:
        self.text = text
        self.obstacle = obstacle  # why no edit tool is named for it
        self.has_folder = has_folder
        self.is_raw = is_raw  # its bytes are not UTF-8


class Skip(Exception):
    """Why a rung is passed over, how to opt out of that, and what the user is told once."""

    def __init__(self, reason: str, opt_out: str = "", notice: str = "") -> None:
        self.reason = reason
        self.opt_out = opt_out
        self.notice = notice


class Offer:
    """One way to do a job."""

    __slots__ = (
        "acts_as",
        "advice",
        "arguments",
        "command",
        "deferred",
        "how",
        "step",
        "task",
        "tool",
        "values",
    )

    def __init__(
        self,
        tool: str,
        task: str = "",
        acts_as: str = "other",
        how: str = "",
        command: str = "",
        step: str = "",
        advice: str = "",
    ) -> None:
        self.tool = tool
        self.task = task  # picks the catalogue's argument template
        self.acts_as = acts_as  # "editor", "shell" or "other": says which safeguards apply
        self.how = how  # sentences for the agent; stored, so never with content or credentials
        self.command = command  # the program that a shell would run in place of the proposed one
        self.step = step
        self.advice = advice  # set when this rung only ever advises, once a session under this name
        self.deferred = False
        self.arguments: Json | None = None  # a complete input that is known to do the job; never stored
        self.values: Json = {}  # or what is known of it, by the names in the catalogue's template


class Decision:
    __slots__ = (
        "action", "advice", "as_advice", "classes", "compound", "is_private", "message", "notice", "options",
        "paths", "program", "reason", "repeat", "route", "settled", "subject",
        "targets", "tool", "trace", "would",
    )  # fmt: skip

    def __init__(self, classes: list[str], reason: str = "") -> None:
        self.classes = classes
        self.action = PASS
        self.reason = reason
        self.route = self.program = self.subject = ""
        self.targets: list[str] = []  # one job each
        self.paths: list[str] = []  # when the targets are files, in the same order
        self.tool = self.message = ""
        self.as_advice = ""  # the message to give if the redirect can't be recorded
        self.advice = ""  # the name under which this advice is given once a session
        self.would = ""  # the action that shadow mode held back
        self.notice = ""  # for the user, not the agent
        self.compound = False
        self.is_private = False  # no report may quote the call
        self.repeat = False
        self.settled = False  # what has gone before lets it through, so no other route may stop it
        self.options: list[Json] = []  # the usable rungs, best first
        self.trace: list[Json] = []

    def soften(self, reason: str) -> None:
        self.action, self.message, self.reason = ADVISE, self.as_advice, reason
