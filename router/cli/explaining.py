"""The commands that show how we would treat a call, without running it or changing any state."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from router.cli.context import AsJson, Healthy, HostOption, Workspace, find_workspace
from router.cli.output import say, show_json, show_table
from router.engine.judging import judge
from router.facts.live import LiveFacts
from router.front.calls import BASH, ToolCall
from router.front.codec import Json, decode, encode
from router.front.errors import BadPayload, UserError
from router.front.hosts import DEFAULT_HOST
from router.front.proposals import analyse_call
from router.front.request import Caller
from router.policy.decide import Decision, decide

_USAGE = """try: tool-router explain-call "sed -i s/3/5/ f", or --tool Edit --input '{"file_path": "f"}'"""


def explain_call(
    command: Annotated[str | None, typer.Argument(help="A shell command. It is never run.")] = None,
    tool: Annotated[
        str | None, typer.Option(metavar="NAME", help="The tool that is called, if it is not Bash.")
    ] = None,
    tool_input: Annotated[
        str | None, typer.Option("--input", metavar="JSON", help="The arguments of that tool.")
    ] = None,
    healthy: Healthy = None,
    permission_mode: Annotated[
        str | None,
        typer.Option(metavar="MODE", help="The agent's permission mode, such as plan or acceptEdits."),
    ] = None,
    host: HostOption = DEFAULT_HOST,
    as_json: AsJson = False,
) -> None:
    """Show what would happen to a call, and why.

    Use this to find out why a call is redirected, or why it is not. It changes nothing. With no arguments, it
    reads a hook's payload from standard input.

    Example: tool-router explain-call "sed -i 's/3/5/' app.py" --healthy morph
    """
    workspace = find_workspace(host)
    caller = Caller()
    if command is not None and tool_input is not None:
        raise UserError("give a command or --input, not both", _USAGE)
    if command is not None:
        call = workspace.host.make_call(tool or BASH, {"command": command})
    elif tool or tool_input is not None:
        call = workspace.host.make_call(tool or BASH, _json_object(tool_input or "{}", "--input"))
    else:
        call, caller = _read_payload(workspace)
        if caller.cwd.startswith("/"):
            workspace = find_workspace(host, start=Path(caller.cwd))
    caller.permission_mode = permission_mode or caller.permission_mode

    facts = workspace.facts(healthy, caller)
    decision = judge(call, facts)
    others = _skips_of_other_rules(call, decision, facts)
    decision.tool = decision.shown_tool or facts.host.spell(decision.tool)
    decision.reason = decision.reason or "no route covers this call"
    for step in decision.trace:
        step["tool"] = facts.host.spell(step["tool"])
    if as_json:
        show_json(_decision_as_json(decision) | {"otherRules": others})
    else:
        _show_decision(decision, others)


def _skips_of_other_rules(call: ToolCall, decision: Decision, facts: LiveFacts) -> dict[str, str]:
    """For a call that passes, return why each further rule that matches it has named nothing."""
    if decision.action != "pass" or not decision.trace:
        return {}
    skips = {}
    for job in facts.find_jobs(call)[1]:
        reasons = [step["reason"] for step in decide(job).trace if step["verdict"] == "skipped"]
        if reasons and job.route["match"] and job.route["operation"] != decision.route:
            skips[job.route["operation"]] = "; ".join(dict.fromkeys(reasons))
    return skips


def _read_payload(workspace: Workspace) -> tuple[ToolCall, Caller]:
    data = b""
    if not sys.stdin.isatty():
        data = sys.stdin.buffer.read()
    if not data.strip():
        raise UserError("there is no call to explain", _USAGE)
    payload = _json_object(data, "standard input")
    try:
        caller = workspace.host.caller(payload)
        return workspace.host.call_in(payload, workspace.request(caller)), caller
    except BadPayload as error:
        raise UserError(str(error), _USAGE) from None


def _json_object(text: str | bytes, source: str) -> Json:
    try:
        value = decode(text)
    except ValueError as error:
        raise UserError(f"{source} is not valid JSON: {error}", _USAGE) from None
    if not isinstance(value, dict):
        raise UserError(f"{source} must be a JSON object", _USAGE)
    return value


def _decision_as_json(decision: Decision) -> Json:
    return {
        "classes": decision.classes,
        "action": decision.action,
        "tool": decision.tool or None,
        "message": decision.message or None,
        "route": decision.route or None,
        "would": decision.would or None,
        "notice": decision.notice or None,
        "arguments": decision.arguments or None,
        "reason": decision.reason,
        "notRewritten": decision.not_rewritten or None,
        "trace": decision.trace,
    }


def _show_decision(decision: Decision, others: dict[str, str]) -> None:
    summary = {
        "Class": ", ".join(decision.classes) or "none",
        "Route": decision.route,
        "Action": decision.action,
        "Tool": decision.tool,
        "Why": decision.reason,
        "Not rewritten": decision.not_rewritten,
    }
    show_table(["", ""], [[label, value] for label, value in summary.items() if value])
    ladder = []
    for step in decision.trace:
        tool = step["tool"]
        if "variant" in step:
            tool += f" ({step['variant']})"
        ladder.append([step["priority"], tool, step["verdict"], step["reason"]])
    show_table(["#", "Tool", "Verdict", "Reason"], ladder, "Ladder")
    show_table(["", ""], others.items(), "Other rules that match")
    opt_outs = [[step["priority"], step["optOut"]] for step in decision.trace if "optOut" in step]
    show_table(["", ""], opt_outs, "To opt out of a skip")
    for title, text in (("The agent is told", decision.message), ("You are told once", decision.notice)):
        if text:
            say(f"\n{title}", "bold")
            say(text)


def classify_commands(
    file: Annotated[
        Path | None, typer.Argument(help="A file of JSON Lines. The default is standard input.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="This has no effect, because the output is always JSON Lines.")
    ] = False,
) -> None:
    """Say what kind of work each of many shell commands does.

    Each line must be a JSON object with a "command". It is printed back with "classes" added, such as
    local-modify, or with an "error" if it can't be read. To see what happens to a call, use explain-call.

    Example: echo '{"command": "sed -i s/a/b/ f"}' | tool-router classify-commands
    """
    facts = find_workspace().facts()
    if file is None or str(file) == "-":
        _classify_lines(sys.stdin.buffer, facts)
    else:
        with file.open("rb") as lines:
            _classify_lines(lines, facts)


def _classify_lines(lines: BinaryIO, facts: LiveFacts) -> None:
    for number, line in enumerate(lines, 1):
        if line.strip():
            print(encode(_classified(line, number, facts)), flush=True)


def _classified(line: bytes, number: int, facts: LiveFacts) -> Json:
    try:
        row = decode(line.decode())
    except ValueError:
        return {"line": number, "error": "not valid UTF-8 JSON"}
    if not isinstance(row, dict):
        return {"line": number, "error": "not a JSON object"}
    if not isinstance(row.get("command"), str):
        return row | {"error": f'line {number} has no "command" string'}
    call = ToolCall(BASH, {"command": row["command"]}).read(facts.config, facts.request.cwd)
    analysis = analyse_call(call, facts.config, facts.place)
    row["classes"] = analysis.classes
    if analysis.unparsed:
        row["unparsed"] = analysis.unparsed
    return row
