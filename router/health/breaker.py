"""Circuit breakers, which keep a failing server or tool from being named for a while.

A breaker is a stored record. It is closed while all is well, and opens after failures. Once its wait is over
it is half-open, and one job may try it: a success closes it, and a failure opens it for longer. The state is
worked out from the record and the time that the caller gives, so nothing needs to run in between.

A server has one breaker that all sessions share, and one for each session that runs its own process of it.
A tool that keeps failing at one task has a breaker for that task, which is called a rest. A server may also
have refused to work in some folders. The engine writes all these records, and the roster reads them.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from router.front.calls import task_alike
from router.front.memory import BREAKER
from router.front.paths import is_inside
from router.front.store import add_bounded
from router.model.memory import Breaker, FolderRefusal, ServerRecord
from router.model.sets import BreakerState, FailureKind

if TYPE_CHECKING:
    from router.model.config import ToolEntry

# A server's breaker opens after so many failures. Its wait, in seconds, grows by a step each time it opens.
_FAILURES_TO_OPEN = 2
_STEP_SECONDS = 30
_LONGEST_WAIT = 300
# These are the same limits for a tool's rest from one task.
FAILURES_TO_REST = 5
REST_STEP_SECONDS = 120
LONGEST_REST = 1800

_TRIAL_SECONDS = 60
_FOLDER_REFUSAL_SECONDS = 86400
_MAX_SESSIONS = 16


def state(breaker: Breaker, session: str, now: float, longest: int = _LONGEST_WAIT) -> BreakerState:
    if _is_locked_out(breaker, session) or seconds_left(breaker, now, longest):
        return "open"
    if breaker["timesOpened"]:
        return "half-open"
    return "closed"


def of_server(entry: ServerRecord, session: str) -> list[Breaker]:
    """Return the server's shared breaker and this session's own. With no session, return all of them."""
    own = [breaker for name, breaker in entry["sessions"].items() if session in (name, "")]
    return [entry["breaker"], *own]


def worst_state(entry: ServerRecord, session: str, now: float) -> BreakerState:
    states = [state(breaker, session, now) for breaker in of_server(entry, session)]
    return max(states, key=("closed", "half-open", "open").index)


def _is_locked_out(breaker: Breaker, session: str) -> bool:
    """Return whether a sign-in, key or quota has failed in this session. With no session, any one counts."""
    if session:
        return session in breaker["lockedOut"]
    return bool(breaker["lockedOut"])


def seconds_left(breaker: Breaker, now: float, longest: int = _LONGEST_WAIT) -> float:
    """Return how much longer the breaker stays open, or 0."""
    left = breaker["openUntil"] - now
    # A wait longer than any that we set means that the clock was set back, so it counts as over.
    if 0 < left <= longest:
        return left
    return 0


def refusal(breaker: Breaker, session: str, job: str, now: float, longest: int = _LONGEST_WAIT) -> str:
    """Return why the breaker keeps its server or tool from being named for this job, or an empty string."""
    if _is_locked_out(breaker, session):
        return f"{breaker['reason']}, for the rest of this session"
    if left := seconds_left(breaker, now, longest):
        return f"{breaker['reason']}; it gets a trial in {left:.0f} s"
    is_on_trial = breaker["timesOpened"] and 0 < breaker["trialUntil"] - now <= _TRIAL_SECONDS
    if is_on_trial and job != breaker["trialJob"]:
        return f"{breaker['reason']}; its one trial is under way"
    return ""


def start_trial(breaker: Breaker, session: str, job: str, now: float, longest: int = _LONGEST_WAIT) -> None:
    """If the breaker is half-open, reserve its one trial for this job."""
    if state(breaker, session, now, longest) == "half-open":
        breaker["trialJob"] = job
        breaker["trialUntil"] = now + _TRIAL_SECONDS


def note_success(breaker: Breaker) -> None:
    """Close the breaker, and forget its failures."""
    breaker.update(BREAKER)
    breaker["lockedOut"] = []  # The blank record's own list must not be shared.


def note_failure(breaker: Breaker, kind: FailureKind, reason: str, session: str, now: float) -> None:
    """Count a failure against a server's breaker, if it is of a kind that is the server's fault."""
    if kind == "auth":
        add_bounded(breaker["lockedOut"], session, _MAX_SESSIONS)
        breaker["reason"] = reason
    elif kind in ("transport", "rate-limit"):
        breaker["failures"] += 1
        breaker["reason"] = reason
        if kind == "rate-limit" or breaker["failures"] >= _FAILURES_TO_OPEN or breaker["timesOpened"]:
            trip(breaker, now, _STEP_SECONDS, _LONGEST_WAIT)


def trip(breaker: Breaker, now: float, step: int, longest: int) -> None:
    """Open the breaker, for `step` seconds more than last time."""
    if seconds_left(breaker, now, longest):
        return  # Calls that were in flight when it opened must not lengthen the wait.
    breaker["timesOpened"] += 1
    breaker["openUntil"] = now + min(step * breaker["timesOpened"], longest)
    breaker["trialJob"] = ""
    breaker["trialUntil"] = 0.0


def rests_at(rests: Mapping[str, Breaker], tool: ToolEntry, task: str) -> list[Breaker]:
    """Return those of a tool's rests that count for this task. With no task, all of them count."""
    return [rest for name, rest in rests.items() if not task or name in ("", task_alike(tool, task))]


def why_it_rests(rests: list[Breaker], job: str, now: float) -> str:
    """Return why one of these rests keeps the tool from being named for this job, or an empty string."""
    for rest in rests:
        if reason := refusal(rest, "", job, now, LONGEST_REST):
            return reason
    return ""


def current_refusals(folders: Mapping[str, FolderRefusal], now: float) -> dict[str, FolderRefusal]:
    """Return those of a server's refusals to work in a folder that have not expired."""
    return {
        folder: record
        for folder, record in folders.items()
        if abs(now - record["at"]) < _FOLDER_REFUSAL_SECONDS
    }


def refused_folder(folders: Mapping[str, FolderRefusal], path: str, now: float) -> str:
    """Return the folder around `path` in which the server has refused to work, or an empty string."""
    for folder, record in current_refusals(folders, now).items():
        if is_inside(path, folder) and not any(is_inside(path, allowed) for allowed in record["allowed"]):
            return folder
    return ""
