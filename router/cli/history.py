"""The commands that show what the hooks have done and learned in a project: its log and its registry."""

from __future__ import annotations

import heapq
from collections import Counter, deque
from typing import Annotated, Literal

import typer

from router.cli.context import AsJson, HostOption, commit_or_fail, find_workspace
from router.cli.output import local_time, say, show_counts, show_json, show_table
from router.engine.probes import clear_tools
from router.front.hosts import DEFAULT_HOST
from router.front.store import Store
from router.health.track_record import describe_fix
from router.model.memory import LogRecord
from router.reports.history import Stats, Totals, read_log, summarise

_DEFAULT_ROWS = 50
_SHOWN_SESSIONS = 5
_TIER_TITLES = {"1": "1 free", "2": "2 cheap", "3": "3 moderate", "4": "4 expensive"}
_TotalKey = Literal["redirects", "followed", "failed", "repeated", "advised", "wouldRedirect"]
_TOTAL_TITLES: dict[_TotalKey, str] = {
    "redirects": "Redirects",
    "followed": "Followed",
    "failed": "Then failed",
    "repeated": "Repeated",
    "advised": "Advised",
    "wouldRedirect": "Shadowed",
}


def show_log(
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=1, help="Show this many of the newest records. Without it, the table has 50."
        ),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="Also show the ordinary calls, which no rule covers.")
    ] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """List what the hooks did, newest last.

    Use this to trace one redirect or one fault. The JSON has every record, with all its fields. For totals,
    use show-stats.

    Example: tool-router show-log --limit 20
    """
    records = read_log(find_workspace(host).folders.state)
    if as_json:
        show_json(list(deque(records, maxlen=limit)))
        return
    wanted = (record for record in records if show_all or _is_notable(record))
    shown = deque(wanted, maxlen=limit or _DEFAULT_ROWS)
    if shown:
        show_table(["When", "What", "Tool", "Detail"], map(_log_row, shown))
    elif show_all:
        say("Nothing is logged yet.")
    else:
        say("Nothing was routed yet; --all shows ordinary calls too.")


def _is_notable(record: LogRecord) -> bool:
    return "route" in record or "reason" in record or record["event"] == "health"


def _log_row(record: LogRecord) -> list[str]:
    source = record.get("tool") or record.get("server") or record.get("hook", "")
    return [local_time(record.get("t", 0)), _what_happened(record), source, _detail(record)]


def _what_happened(record: LogRecord) -> str:
    what: str = record.get("action") or record.get("state") or record["event"]
    if what != "outcome":
        return what
    if "failure" in record:
        return f"failed: {record['failure']}"
    if "finished" in record:
        return "finished"
    return "ran"


def _detail(record: LogRecord) -> str:
    parts = (record.get("program", ""), record.get("subject", ""))
    about = [part for part in parts if part not in ("", record.get("tool"))]
    if record.get("action") == "redirect" and "named" in record:
        return " ".join([*about, "->", record["named"]])
    return ": ".join(part for part in (" ".join(about), record.get("reason", "")) if part)


def show_stats(as_json: AsJson = False) -> None:
    """Sum up what the hooks did in this project.

    This shows how often calls were redirected, whether the agent followed, and whether its new call worked.
    For single calls, use show-log.

    Example: tool-router show-stats --json
    """
    logs = {
        workspace.setup.name: list(read_log(workspace.folders.state))
        for workspace in find_workspace().for_every_host()
    }
    stats = summarise(heapq.merge(*logs.values(), key=lambda record: record.get("t", 0)))
    by_host = {name: summarise(records) for name, records in logs.items() if records}
    if as_json:
        show_json({**stats, "hosts": by_host})
        return
    say(f"Calls seen: {stats['calls']}. Redirects: {stats['redirects']}. Hook faults: {stats['errors']}.")
    if any(name != DEFAULT_HOST for name in by_host):
        rows = [[name, totals["calls"], *_total_cells(totals)] for name, totals in by_host.items()]
        show_table(["Host", "Calls", *_TOTAL_TITLES.values()], rows, "By host")
    _show_routes(stats)
    _show_costs(stats)
    changes = [
        [local_time(change["t"] or 0), change["server"], change["state"], change["reason"] or ""]
        for change in stats["health"]
    ]
    show_table(["When", "Server", "State", "Why"], changes, "Health over time")
    say(f"\nCharacters saved by distilling: {stats['charactersSaved']}")
    if latency := stats["latencyMs"]:
        say(f"Time to decide a call: median {latency['median']} ms, 95th percentile {latency['p95']} ms")


def _total_cells(totals: Totals) -> list[int]:
    return [totals[key] for key in _TOTAL_TITLES]


def _show_routes(stats: Stats) -> None:
    rows = [[name, *_total_cells(totals)] for name, totals in stats["routes"].items()]
    show_table(["Route", *_TOTAL_TITLES.values()], rows, "By route")
    finishers: Counter[str] = Counter()
    for route in stats["routes"].values():
        finishers.update(route["finishedBy"])
    show_counts(dict(finishers.most_common()), "Jobs finished by")


def _show_costs(stats: Stats) -> None:
    counts = {_TIER_TITLES.get(tier, tier): count for tier, count in stats["costTiers"].items()}
    show_counts(counts, "Calls by cost tier")
    sessions = list(stats["sessions"].items())[-_SHOWN_SESSIONS:]
    rows = [[name[:8], *(tiers.get(tier, 0) for tier in _TIER_TITLES)] for name, tiers in sessions]
    show_table(["Session", *_TIER_TITLES.values()], rows, "Latest sessions")


def show_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Show what was learned about each tool in this project.

    This shows how often a tool succeeds, which tool usually comes next, and what has fixed its errors.
    For redirects, use show-stats.

    Example: tool-router show-registry --json
    """
    facts = find_workspace(host).facts()
    tools = facts.memory.registry
    patterns = facts.config.registry["patterns"]
    if as_json:
        show_json({"tools": tools, "patterns": patterns})
        return
    rows = []
    for tool, entry in sorted(tools.items()):
        success_rate = entry["successes"] / max(entry["calls"], 1)
        usually_next = max(entry["next"], key=entry["next"].__getitem__, default="")
        fixes = "; ".join(map(describe_fix, entry["fixes"].values()))
        rows.append([tool, entry["calls"], f"{success_rate:.0%}", usually_next, fixes])
    show_table(["Tool", "Calls", "Success", "Usually next", "Fixes"], rows)
    if not tools:
        say("Nothing has been learned in this project yet.")
    pattern_rows = [[name, pattern["error"], pattern["fix"]] for name, pattern in patterns.items()]
    show_table(["Name", "Error", "Fix"], pattern_rows, "Patterns from the config")


def clear_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Forget what was learned about tools in this project.

    Use this after a server has changed. It forgets the fixes for errors, the tools that are passed over for
    failing, and the folders that a server has refused. The servers' health and the log stay.

    Example: tool-router clear-registry
    """
    store = Store(find_workspace(host).folders.state)
    count = clear_tools(store)
    commit_or_fail(store)
    if as_json:
        show_json({"cleared": count})
    else:
        say(f"Tools forgotten: {count}.")
