"""The commands about the health of MCP servers. `scan-tools` and `lint-tools` use `probe_servers` too."""

from __future__ import annotations

import os
import textwrap
import time
from typing import Annotated, TypedDict

import typer

from router.cli.context import AsJson, HostOption, Workspace, commit_or_fail, find_workspace
from router.cli.output import local_time, progress_bar, say, show_json, show_table
from router.config.layers import read_layers
from router.engine.probes import save_probes
from router.facts.live import LiveFacts
from router.front.calls import split_tool
from router.front.errors import UserError
from router.front.hosts import DEFAULT_HOST
from router.front.memory import server_record
from router.front.store import Store, append_to_log
from router.health import breaker
from router.health.probe import Probe
from router.model.memory import LogRecord
from router.model.sets import BreakerState, Health, ServerState
from router.model.setup import Server
from router.model.wording import did_you_mean

DEFAULT_TIMEOUT = 15.0
NO_SERVERS = "No MCP server is configured for this project."
Timeout = Annotated[
    float, typer.Option(min=0.1, metavar="SECONDS", help="How long each server may take to start and answer.")
]

# A server in one of these states is never started. It is reported with this health and this reason.
_NOT_STARTED: dict[ServerState, tuple[Health, str]] = {
    "disabled": ("unhealthy", "it is disabled in {host}"),
    "unapproved": ("unknown", "not started: approve this project's server in {host} first"),
    "forbidden": ("unhealthy", "not started: the settings forbid it"),
    "invalid": ("unhealthy", "not started: its config is not valid"),
    "unclear": ("unknown", "not started: the settings may forbid it"),
}


class _ServerReport(TypedDict):
    state: Health
    reason: str
    breaker: BreakerState
    tools: list[str]
    probedAt: float | None
    downIn: list[str]  # These are the sessions in which the server's process has failed.
    refusedFolders: dict[str, str]


class _RestReport(TypedDict):
    """A tool that is passed over for one task, because it has failed at that task too often."""

    tool: str
    task: str
    state: BreakerState
    reason: str


def check_health(
    timeout: Timeout = DEFAULT_TIMEOUT, host: HostOption = DEFAULT_HOST, as_json: AsJson = False
) -> None:
    """Start each MCP server to see whether it works.

    Use this after you add a server. It starts each one that your settings allow, lists its tools, and stops
    it again. To see what is known already, use show-health.

    Example: tool-router check-health --timeout 30
    """
    probes = probe_servers(find_workspace(host), timeout)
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
        return
    if not probes:
        say(NO_SERVERS)
    rows = [[probe.name, probe.scope, probe.state, probe.reason] for probe in probes]
    show_table(["Server", "Scope", "State", "Detail"], rows)
    for probe in probes:
        if probe.stderr:
            say(f"\nThe end of {probe.name}'s stderr:", "bold")
            say(textwrap.indent(probe.stderr, "  "))


def probe_servers(workspace: Workspace, timeout: float, only: str | None = None) -> list[Probe]:
    """Probe every configured server, or `only` the one of that name, and save and log the results."""
    # The list of servers doesn't depend on our config, so a broken config must not stop a probe.
    configured = workspace.host.view(workspace.request(), read_layers([])).servers
    servers = [server for server in configured if only in (None, server.name, server.key)]
    if only and not servers:
        names = [server.name for server in configured]
        raise UserError(
            f'no server or file is named "{only}"{did_you_mean(only, names)}',
            f"configured servers: {', '.join(names) or 'none'}",
        )
    probes = [_probe_for(server, workspace.setup.TITLE) for server in servers]
    # The MCP SDK is slow to load, and most commands probe nothing.
    from router.health.handshake import run_probes

    with progress_bar("Probing MCP servers", len(probes)) as advance:
        run_probes(probes, workspace.folders.project, timeout, lambda: advance(1))
    store = Store(workspace.folders.state)
    now = time.time()
    save_probes(probes, store, now, complete=only is None)
    commit_or_fail(store)
    append_to_log(store, [_log_record(probe, now) for probe in probes])
    return probes


def _probe_for(server: Server, host_title: str) -> Probe:
    probe = Probe(server.name, server.scope, server.spec, environment=os.environ, launch=server.launch)
    if server.state != "on":
        probe.state, usual_reason = _NOT_STARTED[server.state]
        probe.reason = usual_reason.format(host=host_title)
        if server.reason:
            probe.reason = f"not started: {server.reason}"
    return probe


def _log_record(probe: Probe, now: float) -> LogRecord:
    return {
        "t": round(now, 3),
        "event": "health",
        "server": probe.key,
        "state": probe.state,
        "reason": probe.reason,
    }


def show_health(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Show what is known about each MCP server's health.

    Use this to see why a server's tools are not being suggested. It starts no server. To try them afresh,
    use check-health.

    Example: tool-router show-health --json
    """
    facts = find_workspace(host).facts()
    names = [
        *facts.memory.health["servers"],
        *(split_tool(tool)[0] for tool in facts.roster.mcp_tools()),
        *(server.key for server in facts.host.servers),
    ]
    servers = {name: _server_report(name, facts) for name in dict.fromkeys(names)}
    rests = _rest_reports(facts)
    path = f"{facts.request.folders.state}/health.json"
    last_session = facts.memory.health["lastSession"]
    if as_json:
        known_session = last_session if last_session["at"] else None
        show_json({"path": path, "servers": servers, "resting": rests, "lastSession": known_session})
        return
    rows = []
    for name, server in servers.items():
        probed = _time_or(server["probedAt"], "never")
        rows.append(
            [name, server["state"], server["breaker"], len(server["tools"]), probed, server["reason"]]
        )
    show_table(["Server", "State", "Breaker", "Tools", "Probed", "Evidence"], rows)
    if not servers:
        say("No MCP server is known yet. Run `tool-router check-health`, or start a session.")
    _show_passed_over(servers, rests)
    say(f"\nLast session's tool list: {_time_or(last_session['at'], 'none')}\nCache: {path}")


def _time_or(seconds: float | None, otherwise: str) -> str:
    if not seconds:
        return otherwise
    return local_time(seconds)


def _show_passed_over(servers: dict[str, _ServerReport], rests: list[_RestReport]) -> None:
    rows = [[rest["tool"], rest["reason"]] for rest in rests]
    for name, server in servers.items():
        for folder, reason in server["refusedFolders"].items():
            rows.append([name, f"it refuses to work in {folder} ({reason})"])
        for session in server["downIn"]:
            rows.append([name, f"its process is down in the session {session}"])
    show_table(["Tool or server", "Why"], rows, "Passed over")


def _server_report(server: str, facts: LiveFacts) -> _ServerReport:
    tools = [tool for tool in facts.roster.mcp_tools() if split_tool(tool)[0] == server]
    # A server counts as healthy if any of its tools is.
    healths = [facts.roster.health_of(tool) for tool in tools or [f"mcp__{server}__*"]]
    best = next((health for health in healths if health.state == "healthy"), healths[0])
    record = server_record(facts.memory.health, server)
    session = facts.memory.health["lastSession"]["id"]
    now = facts.request.clock.now
    report: _ServerReport = {
        "state": best.state,
        "reason": best.reason,
        "breaker": breaker.worst_state(record, session, now),
        "tools": [split_tool(tool)[1] for tool in tools],
        "probedAt": record["probe"]["at"] or None,
        "downIn": [name for name, own in record["sessions"].items() if breaker.seconds_left(own, now)],
        "refusedFolders": {
            folder: refusal["reason"] + "".join(f"; it allows {inner}" for inner in refusal["allowed"])
            for folder, refusal in breaker.current_refusals(record["folders"], now).items()
        },
    }
    for its_breaker in breaker.of_server(record, session):
        if reason := breaker.refusal(its_breaker, session, "", now):
            report["state"] = "unhealthy"
            report["reason"] = reason
            break
    return report


def _rest_reports(facts: LiveFacts) -> list[_RestReport]:
    if not facts.config.registry["enabled"]:
        return []
    now = facts.request.clock.now
    return [
        {
            "tool": facts.roster.health_of(tool).name,
            "task": task,
            "state": breaker.state(rest, "", now, breaker.LONGEST_REST),
            "reason": breaker.why_it_rests([rest], "", now) or f"{rest['reason']}; its next job is a trial",
        }
        for tool, rests in facts.memory.health["rests"].items()
        for task, rest in rests.items()
    ]
