"""The records of what is remembered. Only the engine changes them; all else gets the read-only views."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from typing_extensions import ReadOnly, TypedDict

from router.model.sets import Action, FailureKind, JobState, StepKind


class Option(TypedDict):
    """One usable rung of a job, kept so that a failure can be answered without the call that began it."""

    tool: ReadOnly[str]
    group: ReadOnly[str]
    step: ReadOnly[StepKind]
    how: ReadOnly[str]
    command: ReadOnly[str]
    usesCopies: ReadOnly[bool]  # `how` sends the agent to the folder of saved copies


class FailedTool(TypedDict):
    group: ReadOnly[str]
    kind: ReadOnly[FailureKind]
    reason: ReadOnly[str]


class JobView(TypedDict):
    state: ReadOnly[JobState]
    route: ReadOnly[str]
    path: ReadOnly[str]  # when the job is a file
    options: ReadOnly[Sequence[Option]]
    named: ReadOnly[Option]  # the one that we named last
    batch: ReadOnly[int]  # the batch in which the job last came up
    redirected: ReadOnly[Sequence[str]]  # fingerprints of the calls that were redirected
    succeeded: ReadOnly[Sequence[str]]  # and of those that then finished the job
    unread: ReadOnly[Sequence[int]]  # the batch in which the host first wanted the file read
    failed: ReadOnly[Mapping[str, FailedTool]]
    finishedBy: ReadOnly[str]  # a group


class JobRecord(TypedDict):
    state: JobState
    at: float
    route: str
    path: str
    options: list[Option]
    named: Option
    call: str  # the id of the last call that was redirected
    batch: int
    redirected: list[str]
    succeeded: list[str]
    retried: list[str]  # groups that have had their one retry after a mistake
    unread: list[int]
    failed: dict[str, FailedTool]
    finishedBy: str


class Pending(TypedDict):
    """A call that has a class, between being proposed and ending."""

    input: ReadOnly[str]
    action: ReadOnly[Action | Literal[""]]
    route: ReadOnly[str]
    compound: ReadOnly[bool]
    targets: ReadOnly[list[str]]


class LastError(TypedDict):
    """A tool's last error, kept until the tool succeeds, to see which arguments mended it."""

    error: str
    arguments: list[str]


class AgentView(TypedDict):
    batch: ReadOnly[int]  # counts the batches that ended while a job was open
    jobs: ReadOnly[Mapping[str, JobView]]  # by target
    evicted: ReadOnly[Mapping[str, int]]  # digest of a waiting job that no longer fits above -> its batch
    pending: ReadOnly[Mapping[str, Pending]]  # by call id
    ignored: ReadOnly[Mapping[str, int]]  # tool -> how often in a row a redirect to it was not followed
    # A tool, "group path", "group fingerprint" or "command WORDS" -> why it is off for this agent.
    off: ReadOnly[Mapping[str, str]]
    worked: ReadOnly[Sequence[str]]  # tools that have succeeded


class AgentRecord(TypedDict):
    batch: int
    jobs: dict[str, JobRecord]
    evicted: dict[str, int]
    pending: dict[str, Pending]
    counted: list[str]  # digests of the ids of calls whose outcome is counted
    ignored: dict[str, int]
    off: dict[str, str]
    worked: list[str]
    expensive: dict[str, int]  # fingerprint -> how often that expensive call was made
    previous: str  # the last tool that succeeded
    lastErrors: dict[str, LastError]
    type: str  # this and the mode are as last seen, for events that don't carry them
    permissionMode: str
    batchName: str  # the host's, where it reports no end of a batch
    held: dict[str, str]  # a call's fingerprint -> advice that the host takes only once the call has run


class TurnRoute(TypedDict):
    server: ReadOnly[str]
    programs: ReadOnly[list[str]]
    tools: ReadOnly[list[str]]


class SessionView(TypedDict):
    advised: ReadOnly[Sequence[str]]  # the names of advice that has been given
    read: ReadOnly[Sequence[str]]  # stored cloud objects that the session has tried to read
    turnOff: ReadOnly[bool]  # the prompt turned routing off for this turn
    turnRoutes: ReadOnly[Sequence[TurnRoute]]


class SessionRecord(TypedDict):
    advised: list[str]
    read: list[str]
    turnOff: bool
    turnRoutes: list[TurnRoute]


class Counts(TypedDict):
    calls: int
    successes: int


class Fix(TypedDict):
    added: list[str]
    removed: list[str]


class RegistryEntry(Counts):
    tasks: dict[str, Counts]
    streaks: dict[str, int]  # task -> its failures since the last success
    next: dict[str, int]  # tool -> how often it came next
    fixes: dict[str, Fix]  # by the digest of an error


class RegistryRecord(TypedDict):
    tools: dict[str, object]  # each is checked when it is used, which keeps a full registry cheap
