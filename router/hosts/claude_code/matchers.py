"""The PreToolUse matcher, so that a tool that no route covers never starts the hook."""

from __future__ import annotations

from router.classify.systems import WRITE_VERBS, is_mutating_tool
from router.config.compiled import Config
from router.config.in_use import systems_in_use, tools_in_use
from router.model.config import System
from router.model.tools import as_in_tool_names, split_tool


def routed_tools(config: Config) -> list[str]:
    """Names and patterns of the tools that routes cover, apart from systems' own."""
    catalogue = tools_in_use(config)
    tools = [name for name, entry in catalogue.items() if entry["role"] != "other"]
    for route in config.routes.values():
        match = route["match"]
        if match and match["tools"]:
            tools += match["tools"]
        elif match and not match["programs"] and not match["writes"]:
            slot = "$path" if match["paths"] else "$url"
            tools += [
                name
                for name, entry in catalogue.items()
                if any(slot in form.values() for form in entry["arguments"].values())
            ]
    return list(dict.fromkeys(tools))


def pre_tool_matcher(config: Config) -> str:
    """A server may be registered under any name, so an MCP tool is matched by its own name."""
    patterns, mcp_names = [], []
    for tool in routed_tools(config):
        server, name = split_tool(tool)
        if not server:
            patterns.append(_as_regex(tool))
        elif "*" in name:
            patterns.append(f"mcp__.*({_spellings(server, config)}).*__{_as_regex(name)}")
        else:
            mcp_names.append(_as_regex(name))
    if mcp_names:
        patterns.append(f"mcp__.+__({'|'.join(dict.fromkeys(mcp_names))})")
    if systems := systems_in_use(config):
        servers = "|".join(_spellings(system["server"], config) for system in systems)
        others = dict.fromkeys(tool for system in systems for tool in _writers_without_verb(system))
        verbs = f"(.*[_-])?({'|'.join(WRITE_VERBS)})([_A-Z-].*)?"
        patterns.append(f"mcp__.*({servers}).*__({'|'.join([verbs, *map(_as_regex, others)])})")
    return f"^({'|'.join(patterns)})$"


def _writers_without_verb(system: System) -> list[str]:
    tools = [tool for operation in system["operations"].values() for tool in operation["tools"]]
    return [
        tool
        for tool in tools
        if is_mutating_tool(tool, system) and not set(WRITE_VERBS) & set(tool.split("_"))
    ]


def _spellings(server: str, config: Config) -> str:
    key = config.server_key(server) if "*" not in server else server
    aliases = [key, server, *(config.servers[key]["aliases"] if key in config.servers else ())]
    names = dict.fromkeys(".*".join(map(as_in_tool_names, alias.split("*"))) for alias in aliases)
    needed = [name for name in names if not any(other != name and other in name for other in names)]
    return "|".join(name.replace("-", "[_-]") for name in needed)


def _as_regex(pattern: str) -> str:
    return pattern.replace(".", "\\.").replace("*", ".*")
