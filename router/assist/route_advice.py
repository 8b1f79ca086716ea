"""The packs and routes that would put a server to use, where the config has none for it."""

from __future__ import annotations

from router.assist.tool_inputs import suits
from router.base.codec import Json
from router.config.compiled import LOCAL_ROUTE, Config
from router.config.packs import shipped_packs
from router.model.tools import split_tool


def is_routed_to(server: str, config: Config) -> bool:
    """A route that is off counts, since someone has chosen that."""
    rungs = (rung for route in config.routes.values() for rung in route["preferences"])
    return any(split_tool(tool)[0] == server for rung in rungs for tool in rung["tools"])


def packs_for(tools: dict[str, Json], config: Config) -> list[str]:
    """Those that lead to one of the tools, which are keyed by the catalogue's names."""
    return [
        name
        for name, pack in shipped_packs().items()
        if name not in config.packs
        and any(rung.tool in tools for route in pack.routes for rung in route.preferences)
    ]


def command_route(server: str, tools: dict[str, Json], config: Config, taken: list[str]) -> Json | None:
    """For the reading commands that the tools have translations of, but for the `taken` programs."""
    entries = {name: config.tool(name) for name in tools if config.tool(name)["commands"]}
    operation = f"{server}-commands"
    if operation in config.routes or not all(
        suits(entry, tools[name].get("inputSchema")) for name, entry in entries.items()
    ):
        return None
    readers = [entry for entry in entries.values() if entry["sideEffects"] == "none"]
    commands = [words for entry in readers for words in entry["commands"]]
    programs = [
        words
        for words in dict.fromkeys(commands)
        if not any(_starts_with(words, other) or _starts_with(other, words) for other in taken)
        and not any(other != words and _starts_with(words, other) for other in commands)
    ]
    if not programs:
        return None
    return {
        "operation": operation,
        "match": {"programs": programs},
        "preferences": [{"tool": f"mcp__{server}__*"}],
    }


def _starts_with(words: str, start: str) -> bool:
    return f"{words} ".startswith(f"{start} ")


def edit_route(tools: dict[str, Json], config: Config, written: list[Json]) -> Json | None:
    """The `written` ladder of edits, with the server's editor beside the last MCP editor on it.

    Only an editor that the catalogue has tested will do: no schema tells which bytes a tool writes.
    """
    editors = [name for name in tools if config.tool(name)["role"] == "editor"]
    tested = [
        name
        for name in editors
        if config.tool(name)["handles"] and "edit-file" in config.tool(name)["arguments"]
    ]
    peers = [
        place
        for place, rung in enumerate(written)
        if split_tool(rung.get("tool", ""))[0] and config.tool(rung["tool"])["role"] == "editor"
    ]
    if not (tested and peers and all(suits(config.tool(n), tools[n].get("inputSchema")) for n in editors)):
        return None
    # A rung with no priority has that of its place, which the new one would shift.
    rungs = [
        rung | {"priority": place} if rung.get("priority") is None else rung
        for place, rung in enumerate(written, 1)
    ]
    rungs.insert(peers[-1] + 1, {"tool": tested[0], "priority": rungs[peers[-1]]["priority"]})
    return {"operation": LOCAL_ROUTE, "preferences": rungs}
