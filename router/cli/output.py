"""How the commands print. Text is never read as markup or as escapes, and it is plain in a pipe."""

from __future__ import annotations

import json
import math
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

from router.model.setup import Finding

# These are the control characters, and those that reorder what a terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLE_OF_WORD = {
    **dict.fromkeys(("ok", "healthy", "pass", "chosen", "closed", "new"), "green"),
    **dict.fromkeys(("warning", "unknown", "advise", "half-open", "changed"), "yellow"),
    **dict.fromkeys(("error", "unhealthy", "redirect", "ask", "open"), "red"),
    **dict.fromkeys(("skipped", "not reached", "unchanged"), "dim"),
}
_BAR_WIDTH = 24
_LONGEST_UNBROKEN_WORD = 20


def printable(value: object) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def has_terminal() -> bool:
    """Return whether a person could type an answer. An agent's shell has no terminal."""
    return bool(sys.stdin and sys.stdin.isatty())


def _is_styled() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def say(text: str = "", style: str = "") -> None:
    """Print a line, in one of rich's styles if the output is a terminal."""
    if style and _is_styled():
        Console(highlight=False).print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text))


def complain(problem: str, hint: str, level: str = "error") -> None:
    """Print a problem and what to do about it on standard error."""
    one_line = " ".join(problem.splitlines())
    print(f"{level}: {printable(one_line)}\nhint: {printable(hint)}", file=sys.stderr)


def warn(problem: str, hint: str) -> None:
    complain(problem, hint, "warning")


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table, unless it has no rows. A header of empty strings is left out."""
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    if not cells:
        return
    if title:
        say(f"\n{title}", "bold")
    if _is_styled():
        _show_styled_table(header, cells)
        return
    if any(header):
        cells.insert(0, list(header))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _show_styled_table(header: Sequence[str], cells: list[list[str]]) -> None:
    console = Console(highlight=False)
    widths = [_least_width(column) for column in zip(header, *cells, strict=True)]
    if sum(widths) + 2 * len(widths) > console.width:
        _show_stacked(header, cells)
        return
    table = Table(box=None, pad_edge=False, show_header=any(header))
    for name, width in zip(header, widths, strict=True):
        table.add_column(name, overflow="fold", min_width=width)
    for row in cells:
        table.add_row(*(Text(cell, _STYLE_OF_WORD.get(cell, "")) for cell in row))
    console.print(table)


def _least_width(column: Sequence[str]) -> int:
    longest_word = max((len(word) for cell in column for word in cell.split()), default=0)
    if any("mcp__" in cell for cell in column):
        return longest_word  # A tool's name that is broken over two lines can't be copied.
    return min(longest_word, _LONGEST_UNBROKEN_WORD)


def _show_stacked(header: Sequence[str], cells: list[list[str]]) -> None:
    """Print each cell on a line of its own, for a terminal that is too narrow for the table."""
    for row in cells:
        indent = ""
        for name, cell in zip(header, row, strict=True):
            label = ""
            if name:
                label = f"{name}: "
            if cell:
                say(f"{indent}{label}{cell}", _STYLE_OF_WORD.get(cell, ""))
            indent = "  "


def show_counts(counts: dict[str, int], title: str) -> None:
    """Print a bar chart."""
    most = max([1, *counts.values()])
    block = "\u2588" if _is_styled() else "#"
    rows = [[name, count, block * math.ceil(count * _BAR_WIDTH / most)] for name, count in counts.items()]
    show_table(["", "", ""], rows, title)


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.fix:
            say(f"{finding.level}: {finding.problem}", _STYLE_OF_WORD[finding.level])
            say(f"  fix: {finding.fix}")
        else:
            say(f"{finding.level}: {finding.problem}")


def local_time(seconds: float) -> str:
    """Return a Unix time as a local date and time, or "?" if it is out of range."""
    try:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    except (OverflowError, OSError, ValueError):
        return "?"


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar on standard error if that is a terminal, and yield the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    columns = (TextColumn(label), BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
