"""Tell what came of each redirect and rewrite in the log, by finding the later record that settles it."""

from __future__ import annotations

from collections.abc import Iterable

from router.front.calls import BASH, MONITOR
from router.front.failures import INTERRUPTED
from router.model.memory import LogRecord


def has_replacement_failed(outcome: LogRecord) -> bool:
    """Return whether the call that we chose has failed. A user's No or a failing test is no fault of it."""
    if "obstacle" in outcome:
        return True
    if "failure" not in outcome or outcome["failure"] in ("refused", "command-refused"):
        return False
    return not is_exit_code(outcome)


def is_exit_code(outcome: LogRecord) -> bool:
    """Return whether a command ran and reported a failure of its own."""
    return outcome.get("failure") == "mistake" and outcome.get("tool") in (BASH, MONITOR)


def with_results(records: Iterable[LogRecord]) -> list[LogRecord]:
    """Return the records, with a `result` in each redirect, rewrite and question that a later one settles.

    That later record gets `settles`, so that a table need not show it again.
    """
    all_records = list(records)
    unsettled: dict[tuple[str, str, str], list[LogRecord]] = {}
    for record in all_records:
        waiting = unsettled.setdefault(_thread_of(record), [])
        if record.get("action") in ("redirect", "rewrite", "ask"):
            waiting.append(record)
        elif (earlier := _settled_by(record, waiting)) is not None:
            waiting[:] = [each for each in waiting if each is not earlier]
            earlier["result"] = _result(earlier, record)
            record["settles"] = True
    return all_records


def _thread_of(record: LogRecord) -> tuple[str, str, str]:
    return record.get("session", ""), record.get("agent", ""), record.get("route", "")


def _settled_by(record: LogRecord, waiting: list[LogRecord]) -> LogRecord | None:
    """Return the waiting record that this one tells the end of, if there is one."""
    if "followed" in record or "repeat" in record:
        # An older release, or a host that gives calls no ids, doesn't say which redirect it was.
        redirects = [each for each in waiting if each["action"] == "redirect"]
        wanted = record.get("redirect")
        return next((each for each in reversed(redirects) if wanted in (None, each.get("id"))), None)
    if record["event"] == "outcome" and "id" in record:
        return next((each for each in waiting if each.get("id") == record["id"]), None)
    return None


def _result(earlier: LogRecord, later: LogRecord) -> str:
    if "repeat" in later:
        return "repeated, and let through"
    ending = _ending(later)
    if earlier["action"] == "redirect":
        return f"followed, and {ending}"
    return ending


def _ending(outcome: LogRecord) -> str:
    reason = outcome.get("reason", "")
    if "obstacle" in outcome:
        return f"it could not run ({outcome['obstacle']})"
    if "failure" not in outcome and outcome.get("tool") in (BASH, MONITOR):
        return "it ran"  # A pipe may have hidden that it failed.
    if "failure" not in outcome:
        return "it worked"
    if is_exit_code(outcome):
        return "it ran, with an exit code above 0"
    if reason == INTERRUPTED:
        return "you interrupted it"
    if outcome["failure"] == "refused":
        return "you or a rule said no"
    return f"it failed ({reason})"
