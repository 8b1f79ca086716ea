"""The records that hooks store between calls: memory, the health cache and the log.

Only the engine changes these records, and everything else only reads them. `router.front.memory` holds each
record's defaults, and docs/reference/storage.md describes the files.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, Required, TypedDict

from router.model.sets import (
    Action,
    BreakerState,
    FailureKind,
    Health,
    JobState,
    LogEvent,
    StepKind,
    WorkClass,
)

# What is remembered of one agent.


class Option(TypedDict):
    """One usable rung of a job. It is kept so that a failure can be answered without the original call."""

    tool: str
    group: str
    step: StepKind
    how: str
    command: str
    usesCopies: bool  # Whether `how` sends the agent to the folder of saved copies.
    freesNothing: bool  # Whether the agent's own call is still redirected after this option has failed.


class FailedTool(TypedDict):
    group: str
    kind: FailureKind
    reason: str


class JobRecord(TypedDict):
    """The progress of one job, such as changing a certain file."""

    state: JobState
    at: float
    route: str
    path: str  # This is empty unless the job is about a file.
    options: list[Option]
    named: Option  # The option that we named last.
    call: str  # The id of the last call that was redirected.
    batch: int  # The batch in which the job last came up.
    redirected: list[str]  # The fingerprints of the calls that were redirected.
    succeeded: list[str]  # The fingerprints of the calls that then finished the job.
    retried: list[str]  # The groups that have had their one retry after a mistake.
    unread: list[int]  # The batch in which the host first asked for the file to be read.
    failed: dict[str, FailedTool]  # The key is the tool's name.
    finishedBy: str  # The group of the tool that finished the job.


class Pending(TypedDict):
    """A call that has a class, from when it is proposed until it ends."""

    input: str
    action: Action | Literal[""]
    route: str
    compound: bool
    targets: list[str]
    replacements: list[str]  # For a rewritten call, the words that were put in place of the agent's.


class LastError(TypedDict):
    """A tool's last error. It is kept until the tool succeeds, to see which arguments mended it."""

    error: str
    arguments: list[str]


class AgentRecord(TypedDict):
    """What is remembered of the main agent of a session, or of one subagent."""

    batch: int  # How many batches have ended while a job was open.
    jobs: dict[str, JobRecord]  # The key is the job's target.
    evicted: dict[str, int]  # The batch of each waiting job that `jobs` had no room for, by its digest.
    pending: dict[str, Pending]  # The key is the call's id.
    counted: list[str]  # The digests of the ids of calls whose outcome has been counted.
    ignored: dict[str, int]  # For each tool, how many redirects to it in a row were not followed.
    # Why something is turned off for this agent.
    # The key is a tool's name, "GROUP PATH", "GROUP FINGERPRINT" or "command WORDS".
    off: dict[str, str]
    worked: list[str]  # The tools that have succeeded.
    expensive: dict[str, int]  # How often each expensive call was made, by its fingerprint.
    previous: str  # The last tool that succeeded.
    lastErrors: dict[str, LastError]  # The key is the tool's name.
    # The agent's type and permission mode as last seen, for events that don't carry them.
    type: str
    permissionMode: str
    batchName: str  # The host's name for the current batch, on hosts that don't report the end of one.
    held: dict[str, str]  # Advice that the host takes only after a call has run, by the call's fingerprint.


# What is remembered of a session.


class TurnRoute(TypedDict):
    """A route that a prompt has set up for one turn."""

    server: str
    programs: list[str]
    tools: list[str]


class CheckRun(TypedDict):
    """The last run of one part of a check, in one folder. Times are those of the session's `clock`."""

    at: int
    hasPassed: bool


class StartedCall(TypedDict):
    """A call that may run a check or change files, from when it is let through until it ends."""

    agent: str  # A digest of the agent's id.
    isUnderWay: bool  # Its batch has not ended.
    changes: dict[str, int]  # When it last changes a file of each checkout.
    runs: dict[str, int]  # When it runs each part of a check that its success would prove.
    showsStatus: bool  # The host reports it as a success only if its exit code is 0.


class SessionRecord(TypedDict):
    # The first four keys serve rules with `after`. All the keys inside them are digests.
    clock: int  # This counts the steps of calls, to put them in order.
    checks: dict[str, CheckRun]
    changed: dict[str, int]  # When a file of each checkout last changed.
    started: dict[str, StartedCall]
    advised: list[str]  # The names of the advice that has been given.
    read: list[str]  # The stored cloud objects that the session has tried to read.
    turnOff: bool  # Whether the prompt has turned routing off for this turn.
    turnRoutes: list[TurnRoute]
    # For each asking rule about which we told the agent to ask: "waiting" until the user's next prompt, then
    # "granted", and then "used by" and the id of the one call that has passed.
    asked: dict[str, str]


# The registry, which counts what each tool has done in a project.


class Counts(TypedDict):
    calls: int
    successes: int


class Fix(TypedDict):
    """The arguments that were added and removed between a failed call and the next successful one."""

    added: list[str]
    removed: list[str]


class RegistryEntry(Counts):
    tasks: dict[str, Counts]
    streaks: dict[str, int]  # For each task, the failures since its last success.
    next: dict[str, int]  # How often each other tool was used right after this one.
    fixes: dict[str, Fix]  # The key is the digest of an error.


class RegistryRecord(TypedDict):
    # Each value is a RegistryEntry, but is checked only when it is used. That keeps a full registry cheap.
    tools: dict[str, object]


# The health cache, and what probes have seen.

# The keys of a Listing that hold servers.
ServerList = Literal["pending", "needsAuth", "failed"]


class Breaker(TypedDict):
    """The state of a circuit breaker, which keeps a failing server or tool from being named for a while."""

    failures: int
    timesOpened: int
    openUntil: float
    reason: str
    trialJob: str
    trialUntil: float
    lockedOut: list[str]  # The sessions in which authentication or a quota has failed.


class ProbeRecord(TypedDict):
    state: Health | Literal[""]
    reason: str
    tools: list[str]
    at: float


class FolderRefusal(TypedDict):
    """A server's refusal to work in a folder."""

    at: float
    reason: str
    allowed: list[str]  # The folders inside the refused one in which the server does work.


class ServerRecord(TypedDict):
    breaker: Breaker
    # A server without an address runs as one process per session, so each session has its own breaker.
    sessions: dict[str, Breaker]
    folders: dict[str, FolderRefusal]
    probe: ProbeRecord


class Listing(TypedDict):
    """The tools that the host says one agent has."""

    loaded: list[str]
    deferred: list[str]  # The tools that the agent must load before it calls them.
    hasLoaded: bool  # Whether `loaded` is known.
    hasDeferred: bool  # Whether `deferred` is known.
    # These three hold the names of servers.
    pending: list[str]
    needsAuth: list[str]
    failed: list[str]
    # The folders that the user has added to the session. Each may bring skills.
    addedFolders: NotRequired[list[str]]


class Cursor(TypedDict):
    """How far an agent's transcript has been read, and the listing at that point."""

    offset: int
    mark: str  # A digest of the bytes before the offset, which shows when the file has been replaced.
    listing: Listing


class LastSession(TypedDict):
    id: str
    at: float
    listing: Listing
    configured: list[str]


class HealthRecord(TypedDict):
    servers: dict[str, ServerRecord]
    rests: dict[str, dict[str, Breaker]]  # The keys are the catalogue's name for a tool, and then a task.
    lastSession: LastSession
    missingPrograms: list[str]  # The programs that rules name, and that the hooks last failed to find.
    notices: list[str]


class ToolOutline(TypedDict):
    """The part of an MCP tool's definition that is kept after a probe."""

    required: list[str]
    types: dict[str, str]
    description: str
    hints: dict[str, bool]  # The tool's annotations, such as readOnlyHint.


class SchemasRecord(TypedDict):
    servers: dict[str, dict[str, ToolOutline]]  # The keys are a server, and then a tool.


class ScanRecord(TypedDict):
    servers: dict[str, dict[str, str]]  # The digest of each tool's definition, by server and then by tool.


# The log.


class LogRecord(TypedDict, total=False):
    """A line of the log. docs/reference/storage.md lists the fields of each event. Empty ones are omitted."""

    event: Required[LogEvent]
    t: float
    session: str
    agent: str
    id: str
    tool: str
    classes: Sequence[WorkClass]
    route: str
    action: Action
    would: Action | Literal[""]
    named: str
    replacement: str
    layer: str
    source: str
    rewritable: Literal[True] | None
    notRewritten: str
    sameTurnAs: str
    redirect: str
    obstacle: str
    program: str
    subject: str
    reason: str
    repeat: Literal[True] | None
    ms: float
    tier: int
    failure: FailureKind | None
    followed: Literal[True] | None
    finished: Literal[True] | None
    server: str
    state: Health | BreakerState | Literal[""]
    before: int
    after: int
    hook: str
    # These two are never stored. `reports.stories` adds them when the log is read.
    result: str
    settles: Literal[True]
