"""Sum up the log: what was redirected, and whether it helped."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from router.base.codec import Json

_RECENT = 20


def summarise(records: Iterable[Json]) -> Json:
    by_event: dict[str, list[Json]] = defaultdict(list)
    for record in records:
        by_event[record.get("event", "")].append(record)
    calls, outcomes = by_event["call"], by_event["outcome"]
    routes = _by_route(calls, outcomes)
    times = sorted(call["ms"] for call in calls if "ms" in call)
    sessions: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        sessions[outcome.get("session", "")][str(outcome.get("tier", 0))] += 1
    return {
        "calls": len(calls),
        **{
            key: sum(route[key] for route in routes.values())
            for key in ("redirects", "advised", "wouldRedirect", "followed", "repeated", "failed")
        },
        "routes": routes,
        "health": [
            {key: change.get(key) for key in ("t", "server", "state", "reason")}
            for change in by_event["health"][-_RECENT:]
        ],
        "costTiers": dict(sorted(sum(sessions.values(), Counter()).items())),
        "sessions": {
            session: dict(sorted(tiers.items())) for session, tiers in list(sessions.items())[-_RECENT:]
        },
        "charactersSaved": sum(
            record.get("before", 0) - record.get("after", 0) for record in by_event["distill"]
        ),
        "latencyMs": {
            "median": times[len(times) // 2],
            "p95": times[int(len(times) * 0.95)],
            "max": times[-1],
        }
        if times
        else None,
        "errors": len(by_event["error"]),
    }


def _by_route(calls: list[Json], outcomes: list[Json]) -> Json:
    routes: Json = {}
    for name in dict.fromkeys(record["route"] for record in (*calls, *outcomes) if "route" in record):
        asked = [call for call in calls if call.get("route") == name]
        ended = [outcome for outcome in outcomes if outcome.get("route") == name]
        routes[name] = {
            "redirects": sum(call.get("action") == "redirect" for call in asked),
            "advised": sum(call.get("action") == "advise" for call in asked),
            "wouldRedirect": sum(call.get("would") == "redirect" for call in asked),
            "followed": sum("followed" in outcome for outcome in ended),
            "repeated": sum("repeat" in call for call in asked),
            "failed": sum("followed" in outcome and "failure" in outcome for outcome in ended),
            "finishedBy": dict(
                Counter(outcome.get("tool", "") for outcome in ended if "finished" in outcome).most_common()
            ),
        }
    return routes
