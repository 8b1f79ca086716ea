from __future__ import annotations

import json
from collections import Counter

from router.assist.scout import Scan, ScannedServer, Source, scan
from router.base.errors import UserError
from router.base.words import listed
from router.cli.context import AsJson, Timeout, chosen, commit_or_fail, current_config, project_folders
from router.cli.output import say, show_json, show_table
from router.cli.probing import DEFAULT_TIMEOUT, NO_SERVERS, probe_servers
from router.engine.probes import save_scan
from router.state.health import last_scan
from router.state.store import Store

_WIDTH = 110
_SOURCES: dict[Source, str] = {
    "catalogue": "in the catalogue",
    "inferred": "inferred",
    "none": "left as they are",
}


def scan_tools(timeout: Timeout = DEFAULT_TIMEOUT, as_json: AsJson = False) -> None:
    """List the servers' tools, mark what is new, and propose config for it.

    Use after adding or upgrading a server. It changes no config. Not for health alone: use check-health.

    Example: tool-router scan-tools
    """
    folders = project_folders()
    current_config(folders)  # a broken config is reported before any server is started
    if not folders.user_config:
        raise UserError(
            "HOME is not set, so there is no user config to propose for", chosen.setup.FOLDER_HINT
        )
    probes, store = probe_servers(folders, timeout), Store(folders.state)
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
    sources = Counter(tool["source"] for tool in server["tools"])
    counts = [f"{sources[source]} {words}" for source, words in _SOURCES.items() if sources[source]]
    sentences = [
        server["recognisedAs"] and f"Recognised as {server['recognisedAs']}.",
        counts and f"Tools: {', '.join(counts)}.",
        server["proposed"] and f"Proposed: {listed(server['proposed'])}.",
    ]
    if line := " ".join(str(each) for each in sentences if each):
        say(line)
    # All of a new server's tools are new, so only the guesses that matter are listed.
    rows = [
        [tool["name"], tool["change"], tool["sideEffects"], ", ".join(tool["capabilities"])]
        for tool in server["tools"]
        if (tool["source"] == "inferred" and tool["capabilities"])
        or (server["change"] != "new" and tool["change"] != "unchanged")
    ]
    show_table(
        ["Tool", "Since last scan", "Side effects", "Capabilities"],
        rows + [[name, "removed", "", ""] for name in server["removed"]],
    )
    say()


def _show_proposal(report: Scan) -> None:
    if report["mergedConfig"] == report["proposedConfig"]:
        say(f"Check this, and save it as {report['configFile']}.", "bold")
    else:
        say(f"Check this, and merge it into {report['configFile']}.", "bold")
        say("Keep that file's own packs and routes; --json has the whole result as mergedConfig.")
    say("Then run `tool-router install-hooks --scope local`, so that the hook sees the new tools:")
    say(_laid_out(report["proposedConfig"]))


def _laid_out(value: object, margin: str = "", key: str = "") -> str:
    """JSON with a line for each tool, and for whatever else fits on one."""
    line = f"{margin}{key}{json.dumps(value)}"
    if not isinstance(value, dict | list) or (margin and len(line) <= _WIDTH) or key.startswith('"mcp__'):
        return line
    inner = margin + "  "
    if isinstance(value, dict):
        items, marks = [_laid_out(item, inner, f"{json.dumps(name)}: ") for name, item in value.items()], "{}"
    else:
        items, marks = (
            [f"{inner}{json.dumps(item)}" if len(margin) > 2 else _laid_out(item, inner) for item in value],
            "[]",
        )
    return "\n".join([f"{margin}{key}{marks[0]}", ",\n".join(items), f"{margin}{marks[1]}"])
