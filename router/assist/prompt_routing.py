"""Point the agent at the server that a prompt asks for, and route that server's CLI for the turn."""

from __future__ import annotations

from router.base.words import listed
from router.engine.dry_run import looking_ahead
from router.model.kinds import HEALTHY, UNHEALTHY
from router.model.tools import as_in_tool_names, split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.engine.facts import LiveFacts
    from router.model.memory import TurnRoute

_MAX_TOOLS = 3
_MAX_SERVERS = 8


def routes_for_prompt(prompt: str, live: LiveFacts) -> tuple[str, list[TurnRoute]]:
    """What to tell the agent, and the routes for this turn."""
    routes: list[TurnRoute] = []
    servers = _servers_for(prompt, live.config)[:_MAX_SERVERS]
    facts, lines = looking_ahead(live), []
    for server in servers:
        known = facts.roster.tools_of(server)
        usable = [name for name in known if facts.roster.health_of(name).state == HEALTHY]
        tools = _best_matching(usable, prompt, facts)
        prefix = f"mcp__{split_tool(usable[0])[0] if usable else as_in_tool_names(server)}__"
        # Only this session's evidence shows that a server is absent: an older list may predate it.
        if not usable and (known or live.roster.health_of(f"{prefix}*").state == UNHEALTHY):
            continue
        programs = [word for word, name in live.config.prompt_routing["keywords"].items() if name == server]
        programs = list(dict.fromkeys([*programs, server])) if programs else []
        if programs:
            routes.append({"server": server, "programs": programs, "tools": tools})
        what = (
            f"its best-matching tools: {', '.join(map(facts.host.spell, tools))}"
            if tools
            else f"its tools ({facts.host.spell(prefix + '*')}){'' if usable else ', if you have them'}"
        )
        cli = f" Prefer them to running {listed(programs, 'or')} in a shell." if programs else ""
        lines.append(f"tool-router: this prompt is for the {server} MCP server. Use {what}.{cli}")
    return "\n".join(lines), routes


def _servers_for(prompt: str, config: Config) -> list[str]:
    trigger, keywords = config.prompt_routing["trigger"], config.prompt_routing["keywords"]
    topics = config.topics
    if not keywords and not topics:
        return []
    from router.assist.keywords import calls_on, mentions_topic

    # A server's own name works as well as its keyword.
    names = {server.lower(): server for server in keywords.values()} | keywords
    servers = [server for word, server in names.items() if trigger == "always-on" or calls_on(word, prompt)]
    if trigger != "explicit":
        servers += [
            server
            for server, phrases in topics.items()
            if any(mentions_topic(phrase, prompt) for phrase in phrases)
        ]
    return list({config.server_key(server): server for server in reversed(servers)}.values())[::-1]


def _best_matching(tools: list[str], prompt: str, facts: LiveFacts) -> list[str]:
    from router.assist.search import ToolSearch

    return [found.tool for found in ToolSearch(facts).find(prompt, among=tools)[:_MAX_TOOLS]] if tools else []
