"""Point the agent at the server that a prompt asks for, and route that server's CLI for the turn."""

from __future__ import annotations

from router.base.words import listed, words_of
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
_NAME_WEIGHT = 3
_SHORTEST_TELLING_WORD = 4


def routes_for_prompt(prompt: str, live: LiveFacts) -> tuple[str, list[TurnRoute]]:
    """What to tell the agent, and the routes for this turn."""
    routes: list[TurnRoute] = []
    servers = _servers_for(prompt, live.config)[:_MAX_SERVERS]
    facts, lines = looking_ahead(live), []
    for server in servers:
        known = facts.roster.tools_of(server)
        tools = _best_matching(
            [name for name in known if facts.roster.health_of(name).state == HEALTHY], prompt, facts
        )
        prefix = f"mcp__{as_in_tool_names(server)}__"
        # Only this session's evidence shows that a server is absent: an older list may predate it.
        if not tools and (known or live.roster.health_of(f"{prefix}*").state == UNHEALTHY):
            continue
        programs = [word for word, name in live.config.prompt_routing["keywords"].items() if name == server]
        programs = list(dict.fromkeys([*programs, server])) if programs else []
        if programs:
            routes.append({"server": server, "programs": programs, "tools": tools})
        what = (
            f"its best-matching tools: {', '.join(tools)}"
            if tools
            else f"its tools ({prefix}*), if you have them"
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
    asked, schemas = set(words_of(prompt[:2000])), facts.memory.schemas

    def score(name: str) -> int:
        server, tool = split_tool(name)
        described = words_of(outline["description"]) if (outline := schemas.get(server, {}).get(tool)) else []
        telling = {word for word in described if len(word) >= _SHORTEST_TELLING_WORD}
        return _NAME_WEIGHT * len(asked.intersection(words_of(tool))) + len(asked & telling)

    return sorted(tools, key=score, reverse=True)[:_MAX_TOOLS]
