"""Build the matcher of our PreToolUse hook, so that a tool that no route covers never starts the hook.

The installer writes it into the settings, and the plugin's mod gets it from the resident process.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.config.host_filters import systems_in_use, tools_in_use
from router.front.calls import as_in_tool_names, split_tool
from router.front.config import Config
from router.front.systems import WRITE_VERBS, is_mutating_tool
from router.front.tool_effects import FILE_TOOLS

if TYPE_CHECKING:
    from router.model.config import Match, System


def routed_tools(config: Config) -> list[str]:
    """Return the names and patterns of the tools that routes cover, apart from the tools of systems."""
    catalogue = tools_in_use(config)
    tools = [name for name, entry in catalogue.items() if entry["role"] != "other"]
    for route in config.routes.values():
        match = route["match"]
        if not match:
            continue
        if match["tools"]:
            tools += match["tools"]
        elif match["writes"]:
            tools += _file_tools(match, config)
        elif not match["programs"]:
            # A route that goes only by paths, or by hosts, covers every tool that takes a path, or a URL.
            slot = "$path" if match["paths"] else "$url"
            for name, entry in catalogue.items():
                if any(slot in form.values() for form in entry["arguments"].values()):
                    tools.append(name)
    return list(dict.fromkeys(tools))


def _file_tools(match: Match, config: Config) -> list[str]:
    """Return the tools that can touch the files of a rule on paths, whichever servers the config uses."""
    tools = []
    if not match["editsOnly"]:
        tools += [name for name, entry in config.all_tools().items() if entry["role"] != "other"]
        tools += [name for name, verbs in FILE_TOOLS.items() if "read" not in verbs.values()]
    if match["reads"]:
        tools += [name for name, verbs in FILE_TOOLS.items() if "read" in verbs.values()]
    return tools


def pre_tool_matcher(config: Config) -> str:
    """Return a regular expression for the names of all the tools that may be routed.

    A server may be registered under any name, so an MCP tool is matched by its own name where it has one.
    """
    patterns = []
    mcp_names = []
    for tool in routed_tools(config):
        server, name = split_tool(tool)
        if not server:
            patterns.append(_as_regex(tool))
        elif "*" in name:
            patterns.append(f"mcp__.*({_server_regex(server, config)}).*__{_as_regex(name)}")
        else:
            mcp_names.append(_as_regex(name))
    if mcp_names:
        patterns.append(f"mcp__.+__({'|'.join(dict.fromkeys(mcp_names))})")
    if systems := systems_in_use(config):
        servers = "|".join(_server_regex(system["server"], config) for system in systems)
        with_verb = f"(.*[_-])?({'|'.join(WRITE_VERBS)})([_A-Z-].*)?"
        others = dict.fromkeys(tool for system in systems for tool in _writers_without_verb(system))
        writers = "|".join([with_verb, *map(_as_regex, others)])
        patterns.append(f"mcp__.*({servers}).*__({writers})")
    return f"^({'|'.join(patterns)})$"


def _writers_without_verb(system: System) -> list[str]:
    """Return the tools that change something in a system, although no word of their names says so."""
    tools = [tool for operation in system["operations"].values() for tool in operation["tools"]]
    return [
        tool
        for tool in tools
        if is_mutating_tool(tool, system) and set(WRITE_VERBS).isdisjoint(tool.split("_"))
    ]


def _server_regex(server: str, config: Config) -> str:
    """Return the alternatives for the part of a tool's name that shows it to be this server's."""
    key = server
    if "*" not in server:
        key = config.server_key(server)
    aliases = [key, server]
    if key in config.servers:
        aliases += config.servers[key]["aliases"]
    names = dict.fromkeys(".*".join(map(as_in_tool_names, alias.split("*"))) for alias in aliases)
    # A name that contains another one would match nothing more.
    needed = [name for name in names if not any(other != name and other in name for other in names)]
    return "|".join(name.replace("-", "[_-]") for name in needed)


def _as_regex(pattern: str) -> str:
    return pattern.replace(".", "\\.").replace("*", ".*")
