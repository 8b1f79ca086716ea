from __future__ import annotations

from typing import TypedDict

from router.cli.context import AsJson, HostOption, dry_facts
from router.cli.output import say, show_json, show_table, when
from router.engine.facts import LiveFacts
from router.health import breaker
from router.health.learned import LONGEST_REST, current_refusals, why_it_rests
from router.hosts import DEFAULT_HOST
from router.model.kinds import HEALTHY, UNHEALTHY
from router.model.sets import BreakerState, Health
from router.model.tools import split_tool
from router.state.health import server_record


class _ServerReport(TypedDict):
    state: Health
    reason: str
    breaker: BreakerState
    tools: list[str]
    probedAt: float | None
    downIn: list[str]  # sessions whose own process of it has failed
    refusedFolders: dict[str, str]


class _RestReport(TypedDict):
    tool: str
    task: str
    state: BreakerState
    reason: str


def show_health(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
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
        report = {"path": path, "servers": servers, "resting": _rests(facts)}
        show_json(report | {"lastSession": last if last["at"] else None})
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
    passed_over = [[rest["tool"], rest["reason"]] for rest in _rests(facts)]
    for name, server in servers.items():
        folders = server["refusedFolders"].items()
        passed_over += [[name, f"it refuses to work in {folder} ({reason})"] for folder, reason in folders]
        passed_over += [
            [name, f"its process is down in the session {session}"] for session in server["downIn"]
        ]
    show_table(["Tool or server", "Why"], passed_over, "Passed over")
    say(f"\nLast session's tool list: {when(last['at']) if last['at'] else 'none'}\nCache: {path}")


def _describe(server: str, facts: LiveFacts) -> _ServerReport:
    tools = [tool for tool in facts.roster.mcp_tools() if split_tool(tool)[0] == server]
    healths = [facts.roster.health_of(tool) for tool in tools or [f"mcp__{server}__*"]]
    health = next((each for each in healths if each.state == HEALTHY), healths[0])
    entry, session = server_record(facts.memory.health, server), facts.memory.health["lastSession"]["id"]
    now = facts.request.clock.now
    refusals = (breaker.refusal(each, session, "", now) for each in breaker.of_server(entry, session))
    refusal = next(filter(None, refusals), "")
    return {
        "state": UNHEALTHY if refusal else health.state,
        "reason": refusal or health.reason,
        "breaker": breaker.worst_state(entry, session, now),
        "tools": [split_tool(tool)[1] for tool in tools],
        "probedAt": entry["probe"]["at"] or None,
        "downIn": [name for name, own in entry["sessions"].items() if breaker.seconds_left(own, now)],
        "refusedFolders": {
            folder: each["reason"] + "".join(f"; it allows {inner}" for inner in each["allowed"])
            for folder, each in current_refusals(entry["folders"], now).items()
        },
    }


def _rests(facts: LiveFacts) -> list[_RestReport]:
    now = facts.request.clock.now
    return [
        {
            "tool": facts.roster.health_of(tool).name,
            "task": task,
            "state": breaker.state(rest, "", now, LONGEST_REST),
            "reason": why_it_rests([rest], "", now) or f"{rest['reason']}; its next job is a trial",
        }
        for tool, rests in facts.memory.health["rests"].items()
        if facts.config.registry["enabled"]
        for task, rest in rests.items()
    ]
