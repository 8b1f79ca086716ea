from __future__ import annotations

import json

from router.assist.scout import scan
from router.cli.context import AsJson, Timeout, commit_or_fail, current_config, project_folders
from router.cli.output import say, show_json, show_table
from router.cli.probing import DEFAULT_TIMEOUT, NO_SERVERS, probe_servers
from router.engine.probes import save_scan
from router.state.health import last_scan
from router.state.store import Store


def scan_tools(timeout: Timeout = DEFAULT_TIMEOUT, as_json: AsJson = False) -> None:
    """List the servers' tools, mark what is new, and propose config for it.

    Use after adding or upgrading a server. It changes no config. Not for health alone: use check-health.

    Example: tool-router scan-tools
    """
    folders = project_folders()
    config, probes, store = current_config(folders), probe_servers(folders, timeout), Store(folders.state)
    report = scan(probes, config, last_scan(store))
    save_scan(probes, store)
    commit_or_fail(store)
    if as_json:
        show_json(report)
        return
    if not probes:
        say(NO_SERVERS)
    for server in report["servers"]:
        say(f"{server['name']} ({server['change']}): {server['state']}, {server['reason']}", "bold")
        rows = [
            [tool["name"], tool["change"], tool["sideEffects"], ", ".join(tool["capabilities"])]
            for tool in server["tools"]
        ]
        show_table(
            ["Tool", "Since last scan", "Side effects", "Capabilities"],
            rows + [[name, "removed", "", ""] for name in server["removed"]],
        )
        say()
    if report["proposedConfig"]:
        say(
            "Proposed for tool-router/tool-router.json; a tool is named only once you put it on a route:",
            "bold",
        )
        say(json.dumps(report["proposedConfig"], indent=2))
