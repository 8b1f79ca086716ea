"""Terminal output. Text is shown as text, never as markup or escapes, and is plain in a pipe."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from router.model.finding import Finding

# Control characters, and those that reorder what a terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {
    **dict.fromkeys(("ok", "healthy", "pass", "chosen", "closed", "new"), "green"),
    **dict.fromkeys(("warning", "unknown", "advise", "half-open", "changed"), "yellow"),
    **dict.fromkeys(("error", "unhealthy", "redirect", "open"), "red"),
    **dict.fromkeys(("skipped", "not reached", "unchanged"), "dim"),
}
_BAR_WIDTH = 24
_LEAST_WIDTH = 20


def printable(value: object) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


def is_styled() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def say(text: str = "", style: str = "") -> None:
    if style and is_styled():
        Console(highlight=False).print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text))


def complain(problem: str, hint: str, level: str = "error") -> None:
    print(f"{level}: {printable(' '.join(problem.splitlines()))}\nhint: {printable(hint)}", file=sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    if not cells:
        return
    if title:
        say(f"\n{title}", "bold")
    if not is_styled():
        lines = [list(header), *cells] if any(header) else cells
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
        return
    table = Table(box=None, pad_edge=False, show_header=any(header))
    console = Console(highlight=False)
    words = [
        max((len(word) for cell in column for word in cell.split()), default=0)
        for column in zip(header, *cells, strict=True)
    ]
    names = [any("mcp__" in cell for cell in column) for column in zip(*cells, strict=True)]
    # A name that is broken over two lines can't be copied. Where names don't fit, cells are stacked.
    least = [
        width if is_name else min(width, _LEAST_WIDTH) for width, is_name in zip(words, names, strict=True)
    ]
    if sum(least) + 2 * len(least) > console.width:
        _show_stacked(header, cells)
        return
    for name, width in zip(header, least, strict=True):
        table.add_column(name, overflow="fold", min_width=width)
    for row in cells:
        table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in row))
    console.print(table)


def _show_stacked(header: Sequence[str], cells: list[list[str]]) -> None:
    for row in cells:
        for at, (name, cell) in enumerate(zip(header, row, strict=True)):
            if cell:
                say(f"{'  ' * bool(at)}{name and name + ': '}{cell}", _STYLES.get(cell, ""))


def show_counts(counts: dict[str, int], title: str) -> None:
    most, block = max(counts.values(), default=0) or 1, "\u2588" if is_styled() else "#"
    rows = ([name, count, block * -(-count * _BAR_WIDTH // most)] for name, count in counts.items())
    show_table(["", "", ""], rows, title)


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        say(f"{finding.level}: {finding.problem}", _STYLES[finding.level] if finding.fix else "")
        if finding.fix:
            say(f"  fix: {finding.fix}")


def when(seconds: float) -> str:
    try:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    except (OverflowError, OSError, ValueError):
        return "?"


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """On standard error, and only in a terminal. Yields the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with Progress(
        TextColumn(label), BarColumn(), TaskProgressColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
