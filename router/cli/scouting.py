"""The commands that read the definitions of MCP tools: `scan-tools` and `lint-tools`."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from router.assist import tool_lint
from router.assist.scout import ScannedServer, ScanReport, Source, scan
from router.cli.context import AsJson, commit_or_fail, find_workspace
from router.cli.output import say, show_json, show_table, warn
from router.cli.servers import DEFAULT_TIMEOUT, NO_SERVERS, Timeout, probe_servers
from router.config.textfile import read_text
from router.engine.probes import save_scan
from router.front.codec import Json, as_object, decode
from router.front.errors import UserError
from router.front.memory import last_scan
from router.front.store import Store
from router.model.wording import listed

_JSON_WIDTH = 110
_SOURCE_LABELS: dict[Source, str] = {
    "catalogue": "in the catalogue",
    "inferred": "inferred",
    "none": "left as they are",
}


def scan_tools(timeout: Timeout = DEFAULT_TIMEOUT, as_json: AsJson = False) -> None:
    """Find your servers' new tools, and propose config for them.

    Use this after you add or upgrade an MCP server. It starts each server, and marks what has changed since
    the last scan. It only prints its proposal, and changes no config.

    Example: tool-router scan-tools
    """
    workspace = find_workspace()
    folders = workspace.folders
    workspace.config()  # This reports a broken config before any server is started.
    if not folders.user_config:
        problem = "HOME is not set, so there is no user config to propose for"
        raise UserError(problem, workspace.setup.FOLDER_HINT)
    probes = probe_servers(workspace, timeout)
    store = Store(folders.state)
    report = scan(probes, folders, last_scan(store))
    save_scan(probes, store)
    commit_or_fail(store)
    if as_json:
        show_json(report)
        return
    if not probes:
        say(NO_SERVERS)
    for server in report["servers"]:
        _show_server(server)
    for note in report["notes"]:
        say(note)
    if report["proposedConfig"]:
        _show_proposal(report)
    elif probes:
        say("Nothing to propose.")


def _show_server(server: ScannedServer) -> None:
    say(f"{server['name']} ({server['change']}): {server['state']}, {server['reason']}", "bold")
    sentences = []
    if server["recognisedAs"]:
        sentences.append(f"Recognised as {server['recognisedAs']}.")
    if sources := Counter(tool["source"] for tool in server["tools"]):
        counts = [f"{sources[source]} {label}" for source, label in _SOURCE_LABELS.items() if sources[source]]
        sentences.append(f"Tools: {', '.join(counts)}.")
    if server["proposed"]:
        sentences.append(f"Proposed: {listed(server['proposed'])}.")
    if sentences:
        say(" ".join(sentences))
    rows = []
    for tool in server["tools"]:
        has_guessed_capability = tool["source"] == "inferred" and bool(tool["capabilities"])
        # All of a new server's tools are new, so being new is no reason to list one of them.
        has_changed = server["change"] != "new" and tool["change"] != "unchanged"
        if has_guessed_capability or has_changed:
            rows.append([tool["name"], tool["change"], tool["sideEffects"], ", ".join(tool["capabilities"])])
    rows += [[name, "removed", "", ""] for name in server["removed"]]
    show_table(["Tool", "Since last scan", "Side effects", "Capabilities"], rows)
    say()


def _show_proposal(report: ScanReport) -> None:
    if report["mergedConfig"] == report["proposedConfig"]:
        say(f"Check this, and save it as {report['configFile']}.", "bold")
    else:
        say(f"Check this, and merge it into {report['configFile']}.", "bold")
        say("Keep that file's own packs and routes; --json has the whole result as mergedConfig.")
    say("Then run `tool-router install-hooks --scope local`, so that the hook sees the new tools:")
    say(_compact_json(report["proposedConfig"]))


def _compact_json(value: object, depth: int = 0, key: str = "") -> str:
    """Return JSON with one line for each tool and each rung of a route, and for whatever else fits on one."""
    margin = "  " * depth
    line = f"{margin}{key}{json.dumps(value)}"
    if (depth > 0 and len(line) <= _JSON_WIDTH) or key.startswith('"mcp__'):
        return line
    if isinstance(value, dict):
        items = [_compact_json(item, depth + 1, f"{json.dumps(name)}: ") for name, item in value.items()]
        return "\n".join([margin + key + "{", ",\n".join(items), margin + "}"])
    if not isinstance(value, list):
        return line
    if depth > 1:
        items = [f"{margin}  {json.dumps(item)}" for item in value]
    else:
        items = [_compact_json(item, depth + 1) for item in value]
    return "\n".join([margin + key + "[", ",\n".join(items), margin + "]"])


def lint_tools(
    target: Annotated[
        str | None,
        typer.Argument(help="A server's name, or a file with its tools/list. The default is every server."),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="List every finding, and not only their counts.")
    ] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: AsJson = False,
) -> None:
    """Check how well a server names and describes its tools.

    Use this when you write or choose an MCP server. It exits with 1 if it finds anything. To check
    tool-router's own config, use validate-config.

    Example: tool-router lint-tools tools.json
    """
    names_a_server = False
    if target and Path(target).is_file():
        by_server = {Path(target).stem: _saved_tools(Path(target))}
    else:
        names_a_server = bool(target)
        by_server = _probed_tools(target, timeout)
    count = sum(len(tools) for tools in by_server.values())
    findings = [finding for name, tools in by_server.items() for finding in tool_lint.lint_tools(tools, name)]
    if as_json:
        show_json({"tools": count, "summary": tool_lint.summarise(findings), "findings": findings})
    else:
        say(f"Tools checked: {count}. Findings: {len(findings)}.", "bold")
        _show_lint(findings, in_full=bool(target) or show_all)
    if findings or (names_a_server and not count):
        raise typer.Exit(1)


def _probed_tools(only: str | None, timeout: float) -> dict[str, list[Json]]:
    probes = probe_servers(find_workspace(), timeout, only)
    for probe in probes:
        if not probe.tools:
            warn(f"{probe.name} was not checked: {probe.reason}", "see `tool-router check-health`")
    return {probe.name: probe.tools for probe in probes}


def _saved_tools(path: Path) -> list[Json]:
    """Return the tools in a file that holds a plain list, a tools/list result, or a whole JSON-RPC reply."""
    hint = 'save a tools/list result: [{"name": ..., "description": ..., "inputSchema": ...}]'
    try:
        tools = decode(read_text(path).text)
    except ValueError as error:
        raise UserError(f"{path}: not valid JSON: {error}", hint) from None
    if isinstance(tools, dict):
        tools = as_object(tools.get("result", tools)).get("tools")
    if not isinstance(tools, list) or not all(isinstance(as_object(tool).get("name"), str) for tool in tools):
        raise UserError(f"{path}: not a list of tools that each have a name", hint)
    return tools


def _show_lint(findings: list[tool_lint.ToolFinding], in_full: bool) -> None:
    if not findings:
        return
    for rule in tool_lint.summarise(findings):
        servers = ", ".join(f"{server} {count}" for server, count in rule["servers"].items())
        say(f"{rule['rule']}: {rule['count']} ({servers})\n  fix: {rule['fix']}")
    say()
    if not in_full:
        say("To list them, name a server or add --all.")
        return
    for finding in findings:
        say(f"{finding['server']}/{finding['tool']}: {finding['problem']} ({finding['rule']})")
        say(f"  fix: {finding['fix']}")
