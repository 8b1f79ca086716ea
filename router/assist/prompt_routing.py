"""Point the agent at the server that a prompt asks for, and route that server's CLI for the turn."""

from __future__ import annotations

from router.base.words import listed, words_of
from router.config.compiled import as_in_tool_names, split_tool
from router.dry_run import looking_ahead
from router.health.cache import tool_schemas
from router.policy.decision import HEALTHY, UNHEALTHY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.world import World

_MAX_TOOLS = 3
_MAX_SERVERS = 8
_NAME_WEIGHT = 3
_SHORTEST_TELLING_WORD = 4


def route_prompt(prompt: str, live: World) -> str:
    servers = _servers_for(prompt, live.config)[:_MAX_SERVERS]
    world, lines = looking_ahead(live), []
    for server in servers:
        known = world.roster.tools_of(server)
        tools = _best_matching(
            [name for name in known if world.roster.standing(name).state == HEALTHY], prompt, world
        )
        prefix = f"mcp__{as_in_tool_names(server)}__"
        # Only this session's evidence shows that a server is absent: an older list may predate it.
        if not tools and (known or live.roster.standing(f"{prefix}*").state == UNHEALTHY):
            continue
        programs = [word for word, name in live.config["promptRouting"]["keywords"].items() if name == server]
        programs = list(dict.fromkeys([*programs, server])) if programs else []
        if programs:
            live.session["turnRoutes"].append({"server": server, "programs": programs, "tools": tools})
        what = (
            f"its best-matching tools: {', '.join(tools)}"
            if tools
            else f"its tools ({prefix}*), if you have them"
        )
        cli = f" Prefer them to running {listed(programs, 'or')} in a shell." if programs else ""
        lines.append(f"tool-router: this prompt is for the {server} MCP server. Use {what}.{cli}")
    return "\n".join(lines)


def _servers_for(prompt: str, config: Config) -> list[str]:
    trigger, keywords = config["promptRouting"]["trigger"], config["promptRouting"]["keywords"]
    topics = {server: entry["topics"] for server, entry in config["servers"].items() if entry["topics"]}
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


def _best_matching(tools: list[str], prompt: str, world: World) -> list[str]:
    asked, schemas = set(words_of(prompt[:2000])), tool_schemas(world.store)

    def score(name: str) -> int:
        server, tool = split_tool(name)
        described = words_of(schemas.get(server, {}).get(tool, {}).get("description", ""))
        telling = {word for word in described if len(word) >= _SHORTEST_TELLING_WORD}
        return _NAME_WEIGHT * len(asked.intersection(words_of(tool))) + len(asked & telling)

    return sorted(tools, key=score, reverse=True)[:_MAX_TOOLS]
