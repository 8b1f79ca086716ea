"""A circuit breaker over one server's stored record. It changes state lazily, and is handed the time."""

from __future__ import annotations

from router.model.kinds import AUTH, RATE_LIMIT, TRANSPORT
from router.state.health import BREAKER
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final

    from router.model.health import Breaker, ServerRecord
    from router.model.sets import BreakerState, FailureKind

CLOSED: Final = "closed"
OPEN: Final = "open"
HALF_OPEN: Final = "half-open"

_FAILURES_TO_OPEN = 2
_STEP_SECONDS, _MAX_SECONDS = 30, 300
_TRIAL_SECONDS = 60
_MAX_SESSIONS = 16


def state(breaker: Breaker, session: str, now: float, longest: int = _MAX_SECONDS) -> BreakerState:
    if _is_locked_out(breaker, session) or seconds_left(breaker, now, longest):
        return OPEN
    return HALF_OPEN if breaker["timesOpened"] else CLOSED


def of_server(entry: ServerRecord, session: str) -> list[Breaker]:
    """The one that all sessions share, and that of this session's own process. With no session, all."""
    own = [each for name, each in entry["sessions"].items() if session in (name, "")]
    return [entry["breaker"], *own]


def worst_state(entry: ServerRecord, session: str, now: float) -> BreakerState:
    states = [state(each, session, now) for each in of_server(entry, session)]
    return OPEN if OPEN in states else HALF_OPEN if HALF_OPEN in states else CLOSED


def _is_locked_out(breaker: Breaker, session: str) -> bool:
    """With no session to go by, as in a dry run, any session's lockout counts."""
    return session in breaker["lockedOut"] if session else bool(breaker["lockedOut"])


def seconds_left(breaker: Breaker, now: float, longest: int = _MAX_SECONDS) -> float:
    """A wait longer than any that we set means that the clock was set back, so it has lapsed."""
    left = breaker["openUntil"] - now
    return left if 0 < left <= longest else 0


def refusal(breaker: Breaker, session: str, job: str, now: float, longest: int = _MAX_SECONDS) -> str:
    """Why it may not be named for this job; empty when it may."""
    if _is_locked_out(breaker, session):
        return f"{breaker['reason']}, for the rest of this session"
    if left := seconds_left(breaker, now, longest):
        return f"{breaker['reason']}; it gets a trial in {left:.0f} s"
    if (
        breaker["timesOpened"]
        and 0 < breaker["trialUntil"] - now <= _TRIAL_SECONDS
        and job != breaker["trialJob"]
    ):
        return f"{breaker['reason']}; its one trial is under way"
    return ""


def start_trial(breaker: Breaker, session: str, job: str, now: float, longest: int = _MAX_SECONDS) -> None:
    if state(breaker, session, now, longest) == HALF_OPEN:
        breaker.update({"trialJob": job, "trialUntil": now + _TRIAL_SECONDS})


def note_success(breaker: Breaker) -> None:
    breaker.update(BREAKER | {"lockedOut": []})


def note_failure(breaker: Breaker, kind: FailureKind, reason: str, session: str, now: float) -> None:
    if kind == AUTH:
        add_bounded(breaker["lockedOut"], session, _MAX_SESSIONS)
        breaker["reason"] = reason
    elif kind in (TRANSPORT, RATE_LIMIT):
        breaker["failures"] += 1
        breaker["reason"] = reason
        trips = kind == RATE_LIMIT or breaker["failures"] >= _FAILURES_TO_OPEN or breaker["timesOpened"]
        if trips:
            trip(breaker, now, _STEP_SECONDS, _MAX_SECONDS)


def trip(breaker: Breaker, now: float, step: int, longest: int) -> None:
    """Calls that were in flight when it opened must not lengthen the wait."""
    if not seconds_left(breaker, now, longest):
        breaker["timesOpened"] += 1
        wait = min(step * breaker["timesOpened"], longest)
        breaker.update({"openUntil": now + wait, "trialJob": "", "trialUntil": 0.0})
