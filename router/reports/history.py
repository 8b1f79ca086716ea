"""Read the hooks' log back, and sum up what was redirected and whether that helped.

The commands `show-log` and `show-stats` use this, and `check-setup` reads the log of its trial run.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TypedDict, cast

import orjson

from router.front import system
from router.front.codec import Json
from router.front.store import LOG_VERSION, conform, log_files
from router.model.memory import LogRecord
from router.model.sets import LogEvent
from router.reports.stories import has_replacement_failed
from router.reports.worth import Cost

_MAX_RECENT = 20
_TEXT_FIELDS = (
    "event session agent id tool route action would named replacement layer source notRewritten redirect "
    "sameTurnAs obstacle program subject reason failure server state hook"
)
# Each value shows the type that a field must have, and replaces a value of any other type.
_FIELDS: Json = {
    "t": 0.0,
    "ms": 0.0,
    "tier": 0,
    "before": 0,
    "after": 0,
    "classes": [""],
    **dict.fromkeys(_TEXT_FIELDS.split(), ""),
}


class Totals(Cost):
    advised: int
    wouldRedirect: int
    followed: int


class RouteStats(Totals):
    finishedBy: dict[str, int]


class HealthChange(TypedDict):
    t: float | None
    server: str | None
    state: str | None
    reason: str | None


class Latency(TypedDict):
    median: float
    p95: float
    max: float


class Stats(Totals):
    """The answer of `show-stats --json`."""

    calls: int
    routes: dict[str, RouteStats]
    health: list[HealthChange]
    costTiers: dict[str, int]
    sessions: dict[str, dict[str, int]]
    charactersSaved: int
    latencyMs: Latency | None
    errors: int


def read_log(folder: str) -> Iterator[LogRecord]:
    """Yield the records in a state folder, oldest first.

    A damaged line is skipped, and a call that two installs have both logged is given once.
    """
    if not folder:
        return
    seen = set()
    for path in log_files(folder):
        for line in (system.read_file(path) or b"").splitlines():
            record = _parse(line)
            if record is None:
                continue
            if record.get("id"):
                key = (record.get("session"), record["id"], record["event"], record.get("tool"))
                if key in seen:
                    continue
                seen.add(key)
            yield record


def _parse(line: bytes) -> LogRecord | None:
    # A write that was cut short leaves the next record on the same line.
    start = max(line.rfind(b'{"v":'), 0)
    try:
        record = orjson.loads(line[start:])
    except orjson.JSONDecodeError:
        return None
    if not isinstance(record, dict) or record.get("v") != LOG_VERSION:
        return None
    record.setdefault("event", "")
    for key in record.keys() & _FIELDS.keys():
        record[key] = conform(record[key], _FIELDS[key])
    return cast(LogRecord, record)


def summarise(records: Iterable[LogRecord]) -> Stats:
    """Return the totals of the records, which must come oldest first."""
    by_event: dict[LogEvent, list[LogRecord]] = defaultdict(list)
    for record in records:
        by_event[record["event"]].append(record)
    calls = by_event["call"]
    routed = [record for record in (*calls, *by_event["outcome"]) if "route" in record]
    by_route = defaultdict(list)
    for record in routed:
        by_route[record["route"]].append(record)
    tiers_by_session: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in by_event["outcome"]:
        tiers_by_session[outcome.get("session", "")][str(outcome.get("tier", 0))] += 1
    recent_sessions = list(tiers_by_session.items())[-_MAX_RECENT:]
    saved = [record.get("before", 0) - record.get("after", 0) for record in by_event["distill"]]
    routes = {name: _route_stats(its_records) for name, its_records in by_route.items()}
    return {
        "calls": len(calls),
        **_totals(routed),
        "routes": dict(sorted(routes.items(), key=lambda pair: (-pair[1]["turns"], -pair[1]["rewrites"]))),
        "health": [_health_change(record) for record in by_event["health"][-_MAX_RECENT:]],
        "costTiers": dict(sorted(sum(tiers_by_session.values(), Counter()).items())),
        "sessions": {session: dict(sorted(tiers.items())) for session, tiers in recent_sessions},
        "charactersSaved": sum(saved),
        "latencyMs": _latency(calls),
        "errors": len(by_event["error"]),
    }


def _totals(records: list[LogRecord]) -> Totals:
    redirects = [record for record in records if record.get("action") == "redirect"]
    unspared = [record for record in redirects if "rewritable" not in record]
    # When the call that we chose lets the agent down, its next try takes one more turn.
    let_down = [record for record in records if "followed" in record or "obstacle" in record]
    failed = sum(map(has_replacement_failed, let_down))
    return {
        "turns": _turns_of(redirects) + failed,
        "turnsWithRewrite": _turns_of(unspared) + failed,
        "rewrites": sum(record.get("action") == "rewrite" for record in records),
        "redirects": sum(record.get("action") in ("redirect", "ask") for record in records),
        "advised": sum(record.get("action") == "advise" for record in records),
        "wouldRedirect": sum(record.get("would") == "redirect" for record in records),
        "followed": sum("followed" in record for record in records),
        "repeated": sum("repeat" in record for record in records),
        "failed": failed,
    }


def _turns_of(redirects: list[LogRecord]) -> int:
    """Return how many turns these redirects have cost. Those of one batch cost one between them."""
    turns = {
        (record.get("session"), record.get("sameTurnAs") or record.get("id") or place)
        for place, record in enumerate(redirects)
    }
    return len(turns)


def _route_stats(records: list[LogRecord]) -> RouteStats:
    finishers = Counter(record.get("tool", "") for record in records if "finished" in record)
    return {**_totals(records), "finishedBy": dict(finishers.most_common())}


def _health_change(record: LogRecord) -> HealthChange:
    return {
        "t": record.get("t"),
        "server": record.get("server"),
        "state": record.get("state"),
        "reason": record.get("reason"),
    }


def _latency(calls: list[LogRecord]) -> Latency | None:
    times = sorted(call["ms"] for call in calls if "ms" in call)
    if not times:
        return None
    return {"median": times[len(times) // 2], "p95": times[int(len(times) * 0.95)], "max": times[-1]}
