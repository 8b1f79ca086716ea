from __future__ import annotations

import textwrap

from router.cli.context import AsJson, HostOption, Timeout, project_folders
from router.cli.output import say, show_json, show_table
from router.cli.probing import DEFAULT_TIMEOUT, NO_SERVERS, probe_servers
from router.hosts import DEFAULT_HOST


def check_health(
    timeout: Timeout = DEFAULT_TIMEOUT, host: HostOption = DEFAULT_HOST, as_json: AsJson = False
) -> None:
    """Probe every configured MCP server.

    Use after adding a server. It starts each one that the settings allow, lists its tools and stops it.
    Not for the cached state: use show-health.

    Example: tool-router check-health --timeout 30
    """
    probes = probe_servers(project_folders(), timeout)
    if as_json:
        servers = {
            probe.name: {
                "state": probe.state,
                "reason": probe.reason,
                "scope": probe.scope,
                "seconds": probe.seconds,
                "tools": [tool["name"] for tool in probe.tools],
                "stderr": probe.stderr,
            }
            for probe in probes
        }
        show_json({"servers": servers})
    elif probes:
        show_table(
            ["Server", "Scope", "State", "Detail"],
            ([probe.name, probe.scope, probe.state, probe.reason] for probe in probes),
        )
        for probe in probes:
            if probe.stderr:
                say(f"\nThe end of {probe.name}'s stderr:", "bold")
                say(textwrap.indent(probe.stderr, "  "))
    else:
        say(NO_SERVERS)
