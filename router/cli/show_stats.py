from __future__ import annotations

from collections import Counter
from heapq import merge
from typing import Literal

from router.cli.context import AsJson, environment, project_folders
from router.cli.output import say, show_counts, show_json, show_table, when
from router.hosts import DEFAULT_HOST, HOSTS, load_host
from router.reports.history import read_log
from router.reports.stats import summarise

_Total = Literal["redirects", "followed", "failed", "repeated", "advised", "wouldRedirect"]
_TIERS = {"1": "1 free", "2": "2 cheap", "3": "3 moderate", "4": "4 expensive"}
_COLUMNS: dict[_Total, str] = {
    "redirects": "Redirects",
    "followed": "Followed",
    "failed": "Then failed",
    "repeated": "Repeated",
    "advised": "Advised",
    "wouldRedirect": "Shadowed",
}
_SHOWN_SESSIONS = 5


def show_stats(as_json: AsJson = False) -> None:
    """Sum up what the hooks did in this project.

    Use to see whether redirects help. Not for single calls: use show-log.

    Example: tool-router show-stats --json
    """
    project = project_folders().project
    logs = {name: list(read_log(load_host(name).folders(project, environment).state)) for name in HOSTS}
    stats = summarise(merge(*logs.values(), key=lambda record: record.get("t", 0)))
    hosts = {name: summarise(records) for name, records in logs.items() if records}
    if as_json:
        show_json({**stats, "hosts": hosts})
        return
    say(f"Calls seen: {stats['calls']}. Redirects: {stats['redirects']}. Hook faults: {stats['errors']}.")
    if list(hosts) not in ([], [DEFAULT_HOST]):
        rows = ([name, each["calls"], *(each[key] for key in _COLUMNS)] for name, each in hosts.items())
        show_table(["Host", "Calls", *_COLUMNS.values()], rows, "By host")
    routes = stats["routes"]
    show_table(
        ["Route", *_COLUMNS.values()],
        ([name, *(route[key] for key in _COLUMNS)] for name, route in routes.items()),
        "By route",
    )
    finished: Counter[str] = sum((Counter(route["finishedBy"]) for route in routes.values()), Counter())
    show_counts(dict(finished.most_common()), "Jobs finished by")
    show_counts(
        {_TIERS.get(tier, tier): count for tier, count in stats["costTiers"].items()}, "Calls by cost tier"
    )
    sessions = list(stats["sessions"].items())[-_SHOWN_SESSIONS:]
    show_table(
        ["Session", *_TIERS.values()],
        ([name[:8], *(tiers.get(tier, 0) for tier in _TIERS)] for name, tiers in sessions),
        "Latest sessions",
    )
    changes = (
        [when(change["t"] or 0), change["server"], change["state"], change["reason"] or ""]
        for change in stats["health"]
    )
    show_table(["When", "Server", "State", "Why"], changes, "Health over time")
    say(f"\nCharacters saved by distilling: {stats['charactersSaved']}")
    if latency := stats["latencyMs"]:
        say(f"Time to decide a call: median {latency['median']} ms, 95th percentile {latency['p95']} ms")
