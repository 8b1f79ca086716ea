"""The command `show-log`, which lists what the hooks did with each call, and what came of it."""

from __future__ import annotations

from typing import Annotated

import typer

from router.cli.context import AsJson, HostOption, find_workspace
from router.cli.output import local_time, say, show_json, show_table
from router.front.hosts import DEFAULT_HOST
from router.model.memory import LogRecord
from router.reports.history import read_log
from router.reports.stories import is_exit_code, with_results

_DEFAULT_ROWS = 50


def show_log(
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=1, help="Show this many of the newest records. Without it, the table has 50."
        ),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="Also show the ordinary calls, which passed and worked.")
    ] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """List what the hooks did, newest last.

    Each redirect has the words that matched, their replacement, the rule with its layer, and what came of it.
    No argument of a call is stored. The JSON has the records as they are stored: all of them, unless you give
    --limit. For totals, use show-stats.

    Example: tool-router show-log --limit 20
    """
    workspace = find_workspace(host)
    records = list(read_log(workspace.folders.state))
    if as_json:
        show_json(records[-(limit or len(records)) :])
        return
    wanted = [record for record in with_results(records) if show_all or _is_notable(record)]
    if shown := wanted[-(limit or _DEFAULT_ROWS) :]:
        show_table(["When", "What", "Call", "Rule", "Result"], map(_row, shown))
    elif show_all:
        say("Nothing is logged yet.")
    else:
        say("Nothing was routed yet; --all shows ordinary calls too.")
    for other in workspace.for_every_host():
        if other.setup.name != host and any(map(_is_notable, read_log(other.folders.state))):
            say(f"{other.setup.TITLE} has a log of its own. To see it, give --host {other.setup.name}.")


def _is_notable(record: LogRecord) -> bool:
    if "settles" in record:
        return False  # The row of the redirect says this.
    if record["event"] == "outcome":
        return "failure" in record and not is_exit_code(record)
    is_plain_edit = record.get("action") == "pass" and record.get("program") == record.get("tool")
    if is_plain_edit and "would" not in record:
        return False
    return "route" in record or "reason" in record or record["event"] == "health"


def _row(record: LogRecord) -> list[str]:
    return [
        local_time(record.get("t", 0)),
        _what_happened(record),
        _call(record),
        _rule(record),
        _result(record),
    ]


def _what_happened(record: LogRecord) -> str:
    if record.get("would"):
        return f"would {record['would']}"
    what: str = record.get("action") or record.get("state") or record["event"]
    if what != "outcome":
        return what
    if "failure" in record:
        return f"failed: {record['failure']}"
    if "finished" in record:
        return "finished"
    return "ran"


def _call(record: LogRecord) -> str:
    """Return the words that matched and what they were about, with their replacement after an arrow."""
    who = record.get("program") or record.get("tool") or record.get("server") or record.get("hook", "")
    words = f"{who} {record.get('subject', '')}".strip()
    better = record.get("replacement") or record.get("named")
    if better and (record.get("action") != "pass" or "would" in record):
        return f"{words} -> {better}"
    return words


def _rule(record: LogRecord) -> str:
    origin = ", from ".join(filter(None, (record.get("layer"), record.get("source"))))
    if origin:
        return f"{record.get('route', '')} ({origin})"
    return record.get("route", "")


def _result(record: LogRecord) -> str:
    action = record.get("action")
    if record.get("failure") == "refused":
        return "you or a rule said no"
    if action not in ("redirect", "rewrite", "ask"):
        return record.get("reason", "")
    result = record.get("result", "no result was logged")
    if action == "redirect" and "result" not in record:
        result = "stopped"
        if "named" in record:
            result = "stopped, and neither followed nor repeated so far"
    if "notRewritten" in record:
        return f"{result}; not rewritten: {record['notRewritten']}"
    return result
