from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from router.base.codec import decode, encode
from router.classify.analyse import analyse_call
from router.cli.context import dry_facts
from router.engine.facts import LiveFacts
from router.model.tools import BASH, ToolCall


def classify_commands(
    file: Annotated[Path | None, typer.Argument(help="JSON Lines; the default is standard input.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Changes nothing: the output is always JSON Lines.")
    ] = False,
) -> None:
    """Add `classes` to each row of JSON Lines that has a `command`.

    Use for many commands at once; a bad row gets an `error`. Not for decisions: use explain-call.

    Example: echo '{"command": "sed -i s/a/b/ f"}' | tool-router classify-commands
    """
    facts = dry_facts()
    with file.open("rb") if file and str(file) != "-" else sys.stdin.buffer as lines:
        _stream(lines, facts)


def _stream(lines: BinaryIO, facts: LiveFacts) -> None:
    for number, line in enumerate(lines, 1):
        if line.strip():
            print(encode(_classified(line, number, facts)), flush=True)


def _classified(line: bytes, number: int, facts: LiveFacts) -> dict[str, Any]:
    try:
        row = decode(line.decode())
    except ValueError:
        return {"line": number, "error": "not valid UTF-8 JSON"}
    if not isinstance(row, dict):
        return {"line": number, "error": "not a JSON object"}
    if not isinstance(row.get("command"), str):
        return row | {"error": f'line {number} has no "command" string'}
    analysis = analyse_call(ToolCall(BASH, {"command": row["command"]}), facts.config, facts.place)
    return (
        row | {"classes": analysis.classes} | ({"unparsed": analysis.unparsed} if analysis.unparsed else {})
    )
