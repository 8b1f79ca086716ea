from __future__ import annotations

from typing import TypedDict

from router.cli.context import AsJson, dry_facts
from router.cli.output import say, show_json, show_table, when
from router.engine.facts import LiveFacts
from router.health import breaker
from router.model.kinds import UNHEALTHY
from router.model.sets import BreakerState, Health
from router.model.tools import split_tool
from router.state.health import server_record


class _ServerReport(TypedDict):
    state: Health
    reason: str
    breaker: BreakerState
    tools: list[str]
    probedAt: float | None


def show_health(as_json: AsJson = False) -> None:
    """Show the health cache.

    Use to see why a server isn't named. It starts nothing: to probe, use check-health.

    Example: tool-router show-health --json
    """
    facts = dry_facts()
    last = facts.memory.health["lastSession"]
    names = [
        *facts.memory.health["servers"],
        *(split_tool(tool)[0] for tool in facts.roster.mcp_tools()),
        *(server.key for server in facts.host.servers),
    ]
    servers = {name: _describe(name, facts) for name in dict.fromkeys(names)}
    path = f"{facts.request.folders.state}/health.json"
    if as_json:
        show_json({"path": path, "servers": servers, "lastSession": last if last["at"] else None})
        return
    rows = (
        [
            name,
            s["state"],
            s["breaker"],
            len(s["tools"]),
            when(s["probedAt"]) if s["probedAt"] else "never",
            s["reason"],
        ]
        for name, s in servers.items()
    )
    show_table(["Server", "State", "Breaker", "Tools", "Probed", "Evidence"], rows)
    if not servers:
        say("No MCP server is known yet. Run `tool-router check-health`, or start a session.")
    say(f"\nLast session's tool list: {when(last['at']) if last['at'] else 'none'}\nCache: {path}")


def _describe(server: str, facts: LiveFacts) -> _ServerReport:
    tools = [tool for tool in facts.roster.mcp_tools() if split_tool(tool)[0] == server]
    health = facts.roster.health_of(tools[0] if tools else f"mcp__{server}__*")
    entry, session = server_record(facts.memory.health, server), facts.memory.health["lastSession"]["id"]
    refusal = breaker.refusal(entry["breaker"], session, "", facts.request.clock.now)
    return {
        "state": UNHEALTHY if refusal else health.state,
        "reason": refusal or health.reason,
        "breaker": breaker.state(entry["breaker"], session, facts.request.clock.now),
        "tools": [split_tool(tool)[1] for tool in tools],
        "probedAt": entry["probe"]["at"] or None,
    }
