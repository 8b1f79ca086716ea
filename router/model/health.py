"""The records of the health cache, and of what probes saw. docs/formats.md describes them."""

from __future__ import annotations

from typing import Literal, TypedDict

from router.model.sets import Health

ServerList = Literal["pending", "needsAuth", "failed"]


class Breaker(TypedDict):
    failures: int
    timesOpened: int
    openUntil: float
    reason: str
    trialJob: str
    trialUntil: float
    lockedOut: list[str]  # sessions in which auth or quota has failed


class ProbeRecord(TypedDict):
    state: Health | Literal[""]
    reason: str
    tools: list[str]
    at: float


class FolderRefusal(TypedDict):
    at: float
    reason: str
    allowed: list[str]  # the folders inside it in which the server does work


class ServerRecord(TypedDict):
    breaker: Breaker
    sessions: dict[str, Breaker]  # of each session's own process of a server that has no address
    folders: dict[str, FolderRefusal]
    probe: ProbeRecord


class Listing(TypedDict):
    """One agent's tool list. `loaded` counts only when `hasLoaded` is set, and `deferred` likewise."""

    loaded: list[str]
    deferred: list[str]  # tools that the agent must load before it calls them
    hasLoaded: bool
    hasDeferred: bool
    pending: list[str]  # this and the next two hold servers
    needsAuth: list[str]
    failed: list[str]


class Cursor(TypedDict):
    """How far an agent's transcript has been read, and the tool list at that point."""

    offset: int
    mark: str  # a digest of the bytes before the offset, which shows when the file was replaced
    listing: Listing


class LastSession(TypedDict):
    id: str
    at: float
    listing: Listing
    configured: list[str]


class HealthRecord(TypedDict):
    servers: dict[str, ServerRecord]
    rests: dict[str, dict[str, Breaker]]  # by the catalogue's name for a tool, then by task
    lastSession: LastSession
    missingPrograms: list[str]  # those that rules name, and that the hooks last failed to find
    notices: list[str]


class ToolOutline(TypedDict):
    required: list[str]
    types: dict[str, str]
    description: str
    hints: dict[str, bool]  # its annotations, such as readOnlyHint


class SchemasRecord(TypedDict):
    servers: dict[str, dict[str, ToolOutline]]


class ScanRecord(TypedDict):
    servers: dict[str, dict[str, str]]  # server -> tool -> the digest of its definition
