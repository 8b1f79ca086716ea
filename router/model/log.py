"""A line of the log. docs/formats.md says which fields each event has; an empty one is left out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Required, TypedDict

from router.model.sets import Action, BreakerState, FailureKind, Health, LogEvent, WorkClass


class LogRecord(TypedDict, total=False):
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
