"""The command `show-stats`, which says whether each rule is worth its turns, and sums up the log."""

from __future__ import annotations

import heapq
from collections import Counter
from typing import Literal

from router.cli.context import AsJson, Workspace, find_workspace
from router.cli.output import local_time, say, show_counts, show_json, show_table
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.reports.history import Stats, Totals, read_log, summarise
from router.reports.worth import ModeAdvice, advice_on_modes

_SHOWN_SESSIONS = 5
_TIER_TITLES = {"1": "1 free", "2": "2 cheap", "3": "3 moderate", "4": "4 expensive"}
_TotalKey = Literal[
    "redirects", "rewrites", "followed", "repeated", "turns", "failed", "advised", "wouldRedirect"
]
_COLUMNS: dict[_TotalKey, str] = {
    "redirects": "Redirects",
    "rewrites": "Rewrites",
    "followed": "Followed",
    "repeated": "Repeated",
    "turns": "Turns lost",
}
# These are shown only if they have something to say.
_RARER_COLUMNS: dict[_TotalKey, str] = {
    "failed": "Then failed",
    "advised": "Advised",
    "wouldRedirect": "Shadowed",
}


def show_stats(as_json: AsJson = False) -> None:
    """Show whether each rule is worth it, and sum up what the hooks did.

    A redirect costs the agent a turn, and a rewrite costs none. For a rule that is mostly repeated or costs
    many turns, this prints the command that changes its mode. For single calls, use show-log.

    Example: tool-router show-stats --json
    """
    workspace = find_workspace()
    logs = {each.setup.name: list(read_log(each.folders.state)) for each in workspace.for_every_host()}
    stats = summarise(heapq.merge(*logs.values(), key=lambda record: record.get("t", 0)))
    by_host = {name: summarise(records) for name, records in logs.items() if records}
    advice = _advice(stats, workspace)
    if as_json:
        show_json({**stats, "hosts": by_host, "advice": advice})
        return

    columns = _COLUMNS | {key: title for key, title in _RARER_COLUMNS.items() if stats[key]}
    rows = [[name, *_cells(totals, columns)] for name, totals in stats["routes"].items()]
    rows = [row for row in rows if any(row[1:])]
    show_table(["Rule", *columns.values()], rows)
    if not rows:
        say("No rule has had anything to say yet.")
    show_advice(advice)
    say(
        f"\nCalls seen: {stats['calls']}. Redirects: {stats['redirects']}. Rewrites: {stats['rewrites']}. "
        f"Turns lost: {stats['turns']}. Hook faults: {stats['errors']}."
    )
    if any(name != DEFAULT_HOST for name in by_host):
        rows = [[name, totals["calls"], *_cells(totals, columns)] for name, totals in by_host.items()]
        show_table(["Host", "Calls", *columns.values()], rows, "By host")
    _show_the_rest(stats)


def _advice(stats: Stats, workspace: Workspace) -> list[ModeAdvice]:
    try:
        facts = workspace.facts()
    except UserError:
        return []  # The log can still be read while the config is broken.
    return list(advice_on_modes(stats["routes"], stats["calls"], facts))


def show_advice(advice: list[ModeAdvice]) -> None:
    for entry in advice:
        say(f"\n{entry['route']}: {entry['why']}")
        say(f"  {entry['command']}", "bold")


def _cells(totals: Totals, columns: dict[_TotalKey, str]) -> list[int]:
    return [totals[key] for key in columns]


def _show_the_rest(stats: Stats) -> None:
    finishers: Counter[str] = Counter()
    for route in stats["routes"].values():
        finishers.update(route["finishedBy"])
    show_counts(dict(finishers.most_common()), "Jobs finished by")

    counts = {_TIER_TITLES.get(tier, tier): count for tier, count in stats["costTiers"].items()}
    show_counts(counts, "Calls by cost tier")
    sessions = list(stats["sessions"].items())[-_SHOWN_SESSIONS:]
    rows = [[name[:8], *(tiers.get(tier, 0) for tier in _TIER_TITLES)] for name, tiers in sessions]
    show_table(["Session", *_TIER_TITLES.values()], rows, "Latest sessions")

    changes = [
        [local_time(change["t"] or 0), change["server"], change["state"], change["reason"] or ""]
        for change in stats["health"]
    ]
    show_table(["When", "Server", "State", "Why"], changes, "Health over time")
    say(f"\nCharacters saved by distilling: {stats['charactersSaved']}")
    if latency := stats["latencyMs"]:
        say(f"Time to decide a call: median {latency['median']} ms, 95th percentile {latency['p95']} ms")
