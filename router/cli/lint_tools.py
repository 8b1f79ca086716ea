from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from router.assist import tool_lint
from router.base.codec import as_object, decode
from router.base.errors import UserError
from router.cli.context import AsJson, Timeout, project_folders
from router.cli.output import complain, say, show_json
from router.cli.probing import DEFAULT_TIMEOUT, probe_servers
from router.config.textfile import read_text


def lint_tools(
    target: Annotated[
        str | None,
        typer.Argument(help="A server's name, or a saved tools/list file; the default is every server."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List each finding of every server too.")] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Check tool names, descriptions and inputs; exit 1 on a finding.

    Use when you write or choose an MCP server. Not for our config: use validate-config.

    Example: tool-router lint-tools tools.json
    """
    is_server = bool(target) and not Path(target or "").is_file()
    if target and not is_server:
        lists = {Path(target).stem: _saved_tools(Path(target))}
    else:
        probes = probe_servers(project_folders(), timeout, target)
        lists = {probe.name: probe.tools for probe in probes}
        for probe in probes:
            if not probe.tools:
                complain(
                    f"{probe.name} was not checked: {probe.reason}",
                    "see `tool-router check-health`",
                    "warning",
                )
    findings = [finding for server, tools in lists.items() for finding in tool_lint.lint_tools(tools, server)]
    count = sum(map(len, lists.values()))
    summary = tool_lint.summarise(findings)
    if as_json:
        show_json({"tools": count, "summary": summary, "findings": findings})
    else:
        say(f"Tools checked: {count}. Findings: {len(findings)}.", "bold")
        for rule in summary:
            servers = ", ".join(f"{server} {number}" for server, number in rule["servers"].items())
            say(f"{rule['rule']}: {rule['count']} ({servers})\n  fix: {rule['fix']}")
        if findings and (target or show_all):
            _show_findings(findings)
        elif findings:
            say("\nTo list them, name a server or add --all.")
    raise typer.Exit(1 if findings or (is_server and not count) else 0)


def _show_findings(findings: list[tool_lint.ToolFinding]) -> None:
    say()
    for finding in findings:
        say(
            f"{finding['server']}/{finding['tool']}: "
            f"{finding['problem']} ({finding['rule']})\n  fix: {finding['fix']}"
        )


def _saved_tools(path: Path) -> list[dict[str, Any]]:
    """A list of tools, a tools/list result, or the whole JSON-RPC reply."""
    hint = 'save a tools/list result: [{"name": ..., "description": ..., "inputSchema": ...}]'
    try:
        saved = decode(read_text(path).text)
    except ValueError as error:
        raise UserError(f"{path}: not valid JSON: {error}", hint) from None
    tools = (
        saved if isinstance(saved, list) else as_object(as_object(saved).get("result", saved)).get("tools")
    )
    if not isinstance(tools, list) or not all(isinstance(as_object(tool).get("name"), str) for tool in tools):
        raise UserError(f"{path}: not a list of tools that each have a name", hint)
    return tools
