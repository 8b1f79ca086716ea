"""Sum up the log: what was redirected, and whether it helped."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypedDict

from router.model.kinds import ADVISE, REDIRECT
from router.model.log import LogRecord
from router.model.sets import LogEvent

_RECENT = 20


class Totals(TypedDict):
    redirects: int
    advised: int
    wouldRedirect: int
    followed: int
    repeated: int
    failed: int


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
    calls: int
    routes: dict[str, RouteStats]
    health: list[HealthChange]
    costTiers: dict[str, int]
    sessions: dict[str, dict[str, int]]
    charactersSaved: int
    latencyMs: Latency | None
    errors: int


def summarise(records: Iterable[LogRecord]) -> Stats:
    by_event: dict[LogEvent, list[LogRecord]] = defaultdict(list)
    for record in records:
        by_event[record["event"]].append(record)
    calls, outcomes = by_event["call"], by_event["outcome"]
    routed = [record for record in (*calls, *outcomes) if "route" in record]
    sessions: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        sessions[outcome.get("session", "")][str(outcome.get("tier", 0))] += 1
    return {
        "calls": len(calls),
        **_totals(routed),
        "routes": {
            name: _route_stats([record for record in routed if record["route"] == name])
            for name in dict.fromkeys(record["route"] for record in routed)
        },
        "health": [
            {
                "t": each.get("t"),
                "server": each.get("server"),
                "state": each.get("state"),
                "reason": each.get("reason"),
            }
            for each in by_event["health"][-_RECENT:]
        ],
        "costTiers": dict(sorted(sum(sessions.values(), Counter()).items())),
        "sessions": {
            session: dict(sorted(tiers.items())) for session, tiers in list(sessions.items())[-_RECENT:]
        },
        "charactersSaved": sum(
            record.get("before", 0) - record.get("after", 0) for record in by_event["distill"]
        ),
        "latencyMs": _latency(sorted(call["ms"] for call in calls if "ms" in call)),
        "errors": len(by_event["error"]),
    }


def _totals(records: list[LogRecord]) -> Totals:
    return {
        "redirects": sum(record.get("action") == REDIRECT for record in records),
        "advised": sum(record.get("action") == ADVISE for record in records),
        "wouldRedirect": sum(record.get("would") == REDIRECT for record in records),
        "followed": sum("followed" in record for record in records),
        "repeated": sum("repeat" in record for record in records),
        "failed": sum("followed" in record and "failure" in record for record in records),
    }


def _route_stats(records: list[LogRecord]) -> RouteStats:
    finishers = Counter(record.get("tool", "") for record in records if "finished" in record)
    return {**_totals(records), "finishedBy": dict(finishers.most_common())}


def _latency(times: list[float]) -> Latency | None:
    if not times:
        return None
    return {"median": times[len(times) // 2], "p95": times[int(len(times) * 0.95)], "max": times[-1]}
