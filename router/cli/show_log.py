from __future__ import annotations

from collections import deque
from typing import Annotated

import typer

from router.cli.context import AsJson, HostOption, project_folders
from router.cli.output import say, show_json, show_table, when
from router.hosts import DEFAULT_HOST
from router.model.log import LogRecord
from router.reports.history import read_log

_DEFAULT_ROWS = 50


def show_log(
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=1, help="Only the newest so many; the table's default is 50."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show ordinary calls in the table too.")] = False,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """List what the hooks did, newest last.

    Use to trace one redirect or fault. --json gives every record. Not for totals: use show-stats.

    Example: tool-router show-log --limit 20
    """
    records = read_log(project_folders().state)
    if as_json:
        show_json(list(deque(records, limit)))
        return
    shown = deque(
        (
            record
            for record in records
            if everything or "route" in record or "reason" in record or record["event"] == "health"
        ),
        limit or _DEFAULT_ROWS,
    )
    show_table(["When", "What", "Tool", "Detail"], map(_row, shown))
    if not shown:
        say(
            "Nothing is logged yet."
            if everything
            else "Nothing was routed yet; --all shows ordinary calls too."
        )


def _row(record: LogRecord) -> list[str]:
    what: str = record.get("action") or record.get("state") or record["event"]
    if what == "outcome":
        what = (
            f"failed: {record['failure']}"
            if "failure" in record
            else "finished"
            if "finished" in record
            else "ran"
        )
    about = " ".join(
        part
        for part in (record.get("program", ""), record.get("subject", ""))
        if part not in ("", record.get("tool"))
    )
    verdict = (
        f"-> {record['named']}"
        if record.get("action") == "redirect" and "named" in record
        else record.get("reason", "")
    )
    joint = " " if verdict.startswith("->") else ": "
    return [
        when(record.get("t", 0)),
        what,
        record.get("tool") or record.get("server") or record.get("hook", ""),
        joint.join(filter(None, [about, verdict])),
    ]
