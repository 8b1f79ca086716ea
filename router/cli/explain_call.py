from __future__ import annotations

import sys
from typing import Annotated

import typer

from router.base.codec import Json, decode
from router.base.errors import BadPayload, UserError
from router.cli.context import AsJson, Healthy, HostOption, chosen, dry_facts, project_folders, request_in
from router.cli.output import say, show_json, show_table
from router.engine.judging import judge
from router.hosts import DEFAULT_HOST
from router.model.request import Caller
from router.model.tools import BASH, ToolCall
from router.policy.decision import Decision

_USAGE = """try: tool-router explain-call "sed -i s/3/5/ f", or --tool Edit --input '{"file_path": "f"}'"""


def explain_call(
    command: Annotated[str | None, typer.Argument(help="A Bash command. It is never run.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Another tool than Bash.")] = None,
    tool_input: Annotated[
        str | None, typer.Option("--input", metavar="JSON", help="The tool's input.")
    ] = None,
    healthy: Healthy = None,
    permission_mode: Annotated[
        str | None, typer.Option(metavar="MODE", help="Such as plan or acceptEdits.")
    ] = None,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Show what would happen to a call, and why.

    Use to debug a redirect or a config. With no arguments it reads a hook payload from standard input.
    It changes no state.

    Example: tool-router explain-call "sed -i 's/3/5/' app.py" --healthy morph
    """
    call, caller = _proposal(command, tool, tool_input)
    caller.permission_mode = permission_mode or caller.permission_mode
    facts = dry_facts(healthy, caller)
    decision = judge(call, facts)
    decision.tool = decision.shown_tool or facts.host.spell(decision.tool)
    for step in decision.trace:
        step["tool"] = facts.host.spell(step["tool"])
    decision.reason = decision.reason or "no route covers this call"
    if as_json:
        fields = {
            name: getattr(decision, name) or None for name in ("tool", "message", "route", "would", "notice")
        }
        show_json(
            {
                "classes": decision.classes,
                "action": decision.action,
                **fields,
                "arguments": decision.arguments or None,
                "reason": decision.reason,
                "trace": decision.trace,
            }
        )
    else:
        _show(decision)


def _proposal(command: str | None, tool: str | None, tool_input: str | None) -> tuple[ToolCall, Caller]:
    if command is not None and tool_input is not None:
        raise UserError("give a command or --input, not both", _USAGE)
    if command is not None:
        return chosen.host.make_call(tool or BASH, {"command": command}), Caller()
    if tool or tool_input is not None:
        return chosen.host.make_call(tool or BASH, _object(tool_input or "{}", "--input")), Caller()
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    if not data.strip():
        raise UserError("there is no call to explain", _USAGE)
    payload = _object(data, "standard input")
    try:
        caller = chosen.host.caller(payload)
        return chosen.host.call_in(payload, request_in(project_folders(), caller)), caller
    except BadPayload as error:
        raise UserError(str(error), _USAGE) from None


def _object(text: str | bytes, source: str) -> Json:
    try:
        value = decode(text)
    except ValueError as error:
        raise UserError(f"{source} is not valid JSON: {error}", _USAGE) from None
    if not isinstance(value, dict):
        raise UserError(f"{source} must be a JSON object", _USAGE)
    return value


def _show(decision: Decision) -> None:
    summary = [
        ["Class", ", ".join(decision.classes) or "none"],
        ["Route", decision.route],
        ["Action", decision.action],
        ["Tool", decision.tool],
        ["Why", decision.reason],
    ]
    show_table(["", ""], (row for row in summary if row[1]))
    rows = [
        [
            step["priority"],
            step["tool"] + (f" ({step['variant']})" if "variant" in step else ""),
            step["verdict"],
            step["reason"],
        ]
        for step in decision.trace
    ]
    show_table(["#", "Tool", "Verdict", "Reason"], rows, "Ladder")
    show_table(
        ["", ""],
        ([step["priority"], step["optOut"]] for step in decision.trace if "optOut" in step),
        "To opt out of a skip",
    )
    for title, text in (("The agent is told", decision.message), ("You are told once", decision.notice)):
        if text:
            say(f"\n{title}", "bold")
            say(text)
