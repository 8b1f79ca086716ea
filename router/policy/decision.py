"""What the policy answers, and the parts that an answer is made from."""

from __future__ import annotations

from router.model.kinds import ADVISE, PASS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from router.model.memory import Option
    from router.model.sets import Action, Role, StepKind, Verdict, WorkClass
    from router.model.tools import Arguments

    class Step(TypedDict):
        """What became of one rung, for a person to read."""

        priority: int
        tool: str
        verdict: Verdict
        reason: str
        variant: NotRequired[str]
        optOut: NotRequired[str]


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
        "uses_copies",
        "values",
    )

    def __init__(
        self,
        tool: str,
        task: str = "",
        acts_as: Role = "other",
        how: str = "",
        command: str = "",
        step: StepKind = "",
        advice: str = "",
    ) -> None:
        self.tool = tool
        self.task = task  # picks the catalogue's argument template
        self.acts_as = acts_as  # says which safeguards apply
        self.how = how  # sentences for the agent; stored, so never with content or credentials
        self.command = command  # the program that a shell would run in place of the proposed one
        self.step = step
        self.advice = advice  # set when this rung only ever advises, once a session under this name
        self.deferred = False
        self.uses_copies = False  # it sends the agent to the folder of saved copies
        self.arguments: Arguments | None = None  # a complete input that is known to do the job; never stored
        self.values: Arguments = {}  # or what is known of it, by the names in the catalogue's template


class Decision:
    __slots__ = (
        "action", "advice", "arguments", "as_advice", "classes", "compound", "is_final",
        "message", "notice", "options", "paths", "program", "reason", "repeat", "route", "shown_tool",
        "subject",
        "targets", "tool", "trace", "uses_copies", "would",
    )  # fmt: skip

    def __init__(self, classes: list[WorkClass], reason: str = "") -> None:
        self.shown_tool = ""  # the host's own name for it
        self.classes = classes
        self.action: Action = PASS
        self.reason = reason
        self.route = self.program = self.subject = ""
        self.targets: list[str] = []  # one job each
        self.paths: list[str] = []  # when the targets are files, in the same order
        self.tool = self.message = ""
        self.arguments: Arguments = {}  # those that the message suggests
        self.as_advice = ""  # the message to give if the redirect can't be recorded
        self.advice = ""  # the name under which this advice is given once a session
        self.would: Action | Literal[""] = ""  # the action that shadow mode held back
        self.notice = ""  # for the user, not the agent
        self.compound = False
        self.uses_copies = False  # the message sends the agent to the folder of saved copies
        self.repeat = False
        self.is_final = False  # an earlier redirect or failure lets it through, whatever other routes say
        self.options: list[Option] = []  # the usable rungs, best first
        self.trace: list[Step] = []

    def soften(self, reason: str) -> None:
        self.action, self.message, self.reason = ADVISE, self.as_advice, reason
        self.arguments = {}
