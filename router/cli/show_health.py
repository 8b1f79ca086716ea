from __future__ import annotations

from typing import Any

from router.cli.context import AsJson, dry_world
from router.cli.output import say, show_json, show_table, when
from router.config.compiled import split_tool
from router.dry_run import DryWorld
from router.health import breaker
from router.health.cache import server_entry
from router.policy.decision import UNHEALTHY


def show_health(as_json: AsJson = False) -> None:
    """Show the health cache.

    Use to see why a server isn't named. It starts nothing: to probe, use check-health.

    Example: tool-router show-health --json
    """
    world = dry_world()
    last = world.health["lastSession"]
    names = [
        *world.health["servers"],
        *(split_tool(tool)[0] for tool in world.roster.mcp_tools()),
        *(server.key for server in world.servers),
    ]
    servers = {name: _describe(name, world) for name in dict.fromkeys(names)}
    path = f"{world.folders.state}/health.json"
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


def _describe(server: str, world: DryWorld) -> dict[str, Any]:
    tools = [tool for tool in world.roster.mcp_tools() if split_tool(tool)[0] == server]
    standing = world.roster.standing(tools[0] if tools else f"mcp__{server}__*")
    entry, session = server_entry(world.health, server), world.health["lastSession"]["id"]
    refusal = breaker.refusal(entry["breaker"], session, "", world.now)
    return {
        "state": UNHEALTHY if refusal else standing.state,
        "reason": refusal or standing.reason,
        "breaker": breaker.state(entry["breaker"], session, world.now),
        "tools": [split_tool(tool)[1] for tool in tools],
        "probedAt": entry["probe"]["at"] or None,
    }
