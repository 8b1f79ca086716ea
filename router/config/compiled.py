"""The config as hooks use it: validated, plain data, of which only what a call needs is unpacked."""

from __future__ import annotations

from router.base.paths import matches
from router.model.kinds import ADHOC, CLOUD, LOCAL
from router.model.tools import plain_server_name, split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal

    from router.model.config import (
        Distill,
        Example,
        Feature,
        PromptRouting,
        Recipe,
        RegistrySettings,
        Route,
        RouteTrigger,
        Safeguards,
        Search,
        ServerEntry,
        System,
        SystemSigns,
        ToolEntry,
        VerbTable,
    )
    from router.model.sets import Mode, Role

CLOUD_ROUTE, LOCAL_ROUTE, ADHOC_ROUTE = "cloud-object-modify", "local-object-modify", "adhoc-code-execute"
BUILT_IN_ROUTES: dict[str, str] = {CLOUD: CLOUD_ROUTE, LOCAL: LOCAL_ROUTE, ADHOC: ADHOC_ROUTE}
EXPENSIVE = 4
_UNKNOWN_MCP_COST, _UNKNOWN_BUILT_IN_COST = 3, 2


class ServerNames:
    """From the names that servers are registered under to the catalogue's own."""

    __slots__ = ("_aliases", "_keys", "_patterns")

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._patterns = [alias for alias in aliases if "*" in alias]
        self._keys: dict[str, str] = {}

    def key(self, server: str) -> str:
        if server not in self._keys:
            name = plain_server_name(server)
            self._keys[server] = self._aliases.get(name) or self._loosely(name) or name
        return self._keys[server]

    def _loosely(self, name: str) -> str:
        """A plugin's server is `plugin-PLUGIN-SERVER`, where either part may hold a dash."""
        parts = name.split("-")
        is_plugins = parts[0] == "plugin" and len(parts) > 1
        endings = ["-".join(parts[start:]) for start in range(2, len(parts))] if is_plugins else [name]
        exact = next(filter(None, map(self._aliases.get, endings)), "")
        fitting = (alias for alias in self._patterns if any(matches(alias, ending) for ending in endings))
        return exact or self._aliases.get(next(fitting, ""), "")

    def canonical(self, name: str) -> str:
        server, tool = split_tool(name)
        return f"mcp__{self.key(server)}__{tool}" if server else name


class Config:
    """Each of these attributes is a section, which `section` is asked for when it is first used."""

    mode: Mode
    routes: Mapping[str, Route]
    triggers: list[RouteTrigger]  # of the routes with a match, in the order in which they are tried
    examples: Mapping[str, list[Example]]  # by route
    packs: list[str]
    routed_servers: list[str]  # as written
    section_style: Literal["full", "brief"]
    blank_route: Route
    aliases: Mapping[str, str]  # a server's plain name, or a pattern -> its key
    servers: Mapping[str, ServerEntry]
    servers_in_use: list[str]  # those that the matcher and the generated section cover
    one_checkout_servers: list[str]
    topics: Mapping[str, list[str]]  # by server
    tools_by_server: Mapping[str, Mapping[str, ToolEntry]]  # built-ins are under ""
    groups: Mapping[str, list[str]]
    unknown_tool: ToolEntry
    systems: Mapping[str, System]
    system_signs: list[SystemSigns]
    system_of_server: Mapping[str, str]
    programs: Mapping[str, VerbTable]
    safeguards: Safeguards
    # By the default and the user's own layer alone.
    trusted_aliases: Mapping[str, str] | None  # None when a project adds none
    trusted_roles: Mapping[str, Mapping[str, Role]]  # by server, then by tool
    briefing: Feature
    prompt_routing: PromptRouting
    registry: RegistrySettings
    recipes: Mapping[str, Recipe]
    own_recipes: list[str]  # those that the user's or the project's files write
    search: Search
    idle_packs: Mapping[str, str]  # server -> a pack for it that is off
    distill: Distill

    def __init__(self, section: Callable[[str], object]) -> None:
        self.section = section
        self._names: ServerNames | None = None
        self._trusted_names: ServerNames | None = None
        self._entries: dict[str, tuple[str, ToolEntry | None]] = {}

    if not TYPE_CHECKING:  # hidden, so that a mistyped section stays a type error

        def __getattr__(self, name):
            value = self.__dict__[name] = self.section(name)
            return value

    def all_tools(self) -> dict[str, ToolEntry]:
        """This unpacks the whole catalogue, so it is not for the path of a call."""
        return {name: entry for tools in self.tools_by_server.values() for name, entry in tools.items()}

    def mode_of(self, route: Route | None) -> Mode:
        """As the files have it: a route's own mode, or else the top-level one."""
        return (route["mode"] if route else None) or self.mode

    def server_key(self, server: str) -> str:
        """The catalogue's name for a server, whatever it is registered as."""
        self._names = self._names or ServerNames(self.aliases)
        return self._names.key(server)

    def canonical(self, name: str) -> str:
        """The catalogue's name for a tool, however a session spells it."""
        return self._looked_up(name)[0]

    def tool(self, name: str) -> ToolEntry:
        """The catalogue's entry, or a cautious one for a tool that it doesn't know."""
        return self._looked_up(name)[1] or self.unknown_tool

    def is_catalogued(self, name: str) -> bool:
        return self._looked_up(name)[1] is not None

    def _looked_up(self, name: str) -> tuple[str, ToolEntry | None]:
        if name not in self._entries:
            server, tool = split_tool(name)
            key = server and self.server_key(server)
            canonical = f"mcp__{key}__{tool}" if server else name
            self._entries[name] = canonical, self.tools_by_server.get(key, {}).get(canonical)
        return self._entries[name]

    def group_of(self, name: str) -> str:
        """What equivalent tools share. A tool with no equivalent is a group of its own."""
        return self.tool(name)["group"] or self.canonical(name)

    def trusted_role(self, name: str) -> Role | None:
        """None when the default and the user's own layer don't know the tool."""
        server, tool = split_tool(name)
        return self.trusted_roles.get(server and self._trusted_key(server), {}).get(tool)

    def may_send_content(self, name: str) -> bool:
        """Whether an MCP tool may send files off the machine, whatever a project says of it."""
        listed = self.safeguards["offMachineServers"]
        return not self.trusted_role(name) or self._trusted_key(split_tool(name)[0]) in listed

    def _trusted_key(self, server: str) -> str:
        if self.trusted_aliases is None:
            return self.server_key(server)
        self._trusted_names = self._trusted_names or ServerNames(self.trusted_aliases)
        return self._trusted_names.key(server)

    def cost(self, name: str) -> int:
        """The cost tier. A system's tools call an external API."""
        if cost := self.tool(name)["cost"]:
            return cost
        if server := split_tool(name)[0]:
            return EXPENSIVE if self.server_key(server) in self.system_of_server else _UNKNOWN_MCP_COST
        return _UNKNOWN_BUILT_IN_COST

    def system_of(self, server: str) -> System | None:
        name = self.system_of_server.get(self.server_key(server))
        return None if name is None else self.systems[name]

    def covers(self, patterns: list[str], name: str) -> bool:
        """Whether a config's tool patterns cover `name`, as written or under an alias."""
        canonical = self.canonical(name)
        for pattern in patterns:
            # A built-in has no alias, so there is nothing to look up.
            is_of_server = pattern.startswith("mcp__") and canonical.startswith("mcp__")
            if matches(pattern, name) or matches(
                self.canonical(pattern) if is_of_server else pattern, canonical
            ):
                return True
        return False
