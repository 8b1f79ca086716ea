"""The config as hooks use it: plain, validated data, and the names of tools and servers."""

from __future__ import annotations

import marshal

from router.base.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from router.base.codec import Json

BUILT_IN_ROUTES = {
    "cloud-modify": "cloud-object-modify",
    "local-modify": "local-object-modify",
    "adhoc-exec": "adhoc-code-execute",
}
MODES = ("enforce", "strict", "advise", "shadow", "off")
HOST = "claude-code"  # the entry among the servers that holds the host's own error texts
SYSTEM_MCP = "system-mcp"
DOWNLOAD = "download-to-temp"
ASK = "AskUserQuestion"
EXPENSIVE = 4
_UNKNOWN_MCP_COST, _UNKNOWN_BUILT_IN_COST = 3, 2


def split_tool(name: str) -> tuple[str, str]:
    """(server, tool) of `mcp__SERVER__TOOL`; a built-in has no server. `a__b` is a legal server name."""
    if not name.startswith("mcp__"):
        return "", name
    server, found, tool = name[5:].rpartition("__")
    return (server, tool) if found else (tool, "*")


def as_in_tool_names(server: str) -> str:
    """How Claude Code spells a server inside a tool's name: `My Server.v2` is `My_Server_v2`."""
    return "".join(c if c.isascii() and (c.isalnum() or c in "_-") else "_" for c in server)


def plain_server_name(server: str) -> str:
    name = as_in_tool_names(server).lower().replace("_", "-").removeprefix("claude-ai-")
    name = name.removeprefix("mcp-server-").removeprefix("mcp-")
    return name.removesuffix("-mcp-server").removesuffix("-mcp")


class Config:
    """A section of `data` may be marshalled bytes, which are unpacked when a hook first needs them."""

    __slots__ = ("_names", "_servers", "data")

    def __init__(self, data: Json) -> None:
        self.data = data
        self._servers: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def __getitem__(self, key: str) -> Any:
        section = self.data[key]
        if isinstance(section, bytes):
            section = self.data[key] = marshal.loads(section)
        return section

    def packed(self) -> dict[str, bytes]:
        return {key: marshal.dumps(self[key]) for key in self.data}

    def mode(self, route: Json | None = None) -> str:
        """As the files have it: a route's own mode, or else the top-level one."""
        return str((route and route["mode"]) or self["mode"])

    def server_key(self, server: str) -> str:
        """The catalogue's name for a server, whatever it is registered as."""
        if server not in self._servers:
            name = plain_server_name(server)
            aliases = self["aliases"]
            prefix = "plugin-*-" if name.startswith("plugin-") else ""
            fitting = (key for alias, key in aliases.items() if matches(prefix + alias, name))
            self._servers[server] = aliases.get(name) or next(fitting, name)
        return self._servers[server]

    def canonical(self, name: str) -> str:
        """The catalogue's name for a tool, however a session spells it."""
        if name not in self._names:
            server, tool = split_tool(name)
            self._names[name] = f"mcp__{self.server_key(server)}__{tool}" if server else name
        return self._names[name]

    def tool(self, name: str) -> Json:
        """The catalogue's entry, or a cautious one for a tool that it doesn't know."""
        entry: Json = self["tools"].get(self.canonical(name)) or self["unknownTool"]
        return entry

    def trusted_role(self, name: str) -> str:
        """A tool's role by the default and the user's own layer; empty when they don't know it."""
        trusted = self["trusted"]
        return str(trusted["roles"].get(Config(trusted).canonical(name), ""))

    def may_send_content(self, name: str) -> bool:
        """Whether an MCP tool may send files off the machine, whatever a project says of it."""
        server, listed = split_tool(name)[0], self["safeguards"]["offMachineServers"]
        return not self.trusted_role(name) or Config(self["trusted"]).server_key(server) in listed

    def is_catalogued(self, name: str) -> bool:
        return self.canonical(name) in self["tools"]

    def rung_of(self, name: str) -> str:
        """What equivalent tools share."""
        return self.tool(name)["rung"] or self.canonical(name)

    def cost(self, name: str) -> int:
        """The cost tier. A system's tools call an external API."""
        if cost := self.tool(name)["cost"]:
            return int(cost)
        if server := split_tool(name)[0]:
            return EXPENSIVE if self.system_of(server) else _UNKNOWN_MCP_COST
        return _UNKNOWN_BUILT_IN_COST

    def system_of(self, server: str) -> Json | None:
        key = self.server_key(server)
        return self["systems"][self["systemOfServer"][key]] if key in self["systemOfServer"] else None

    def covers(self, patterns: list[str], name: str) -> bool:
        """Whether a config's tool patterns cover `name`, as written or under an alias."""
        canonical = self.canonical(name)
        return any(
            matches(pattern, name) or matches(self.canonical(pattern), canonical) for pattern in patterns
        )
