"""The part of the catalogue that a config uses. Only this part shapes the files that get committed."""

from __future__ import annotations

from router.config.compiled import Config
from router.model.config import System, ToolEntry
from router.model.tools import split_tool


def tools_in_use(config: Config) -> dict[str, ToolEntry]:
    servers = {"", *config.servers_in_use}
    return {name: entry for name, entry in config.all_tools().items() if split_tool(name)[0] in servers}


def systems_in_use(config: Config) -> list[System]:
    return [system for system in config.systems.values() if system["server"] in config.servers_in_use]
