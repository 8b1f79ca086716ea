"""The config as hooks use it: validated, plain data, with the catalogue's questions about tools and servers.

`config.compiler` makes the sections, and `config_cache` unpacks only those that a call needs.
"""

from __future__ import annotations

from router.front.calls import plain_server_name, split_tool
from router.front.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal

    from router.model.checks import Checks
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
        SearchSettings,
        ServerEntry,
        System,
        SystemSigns,
        ToolEntry,
        VerbTable,
    )
    from router.model.flags import ProgramFlags
    from router.model.sets import Mode, Role

CLOUD_ROUTE = "cloud-object-modify"
LOCAL_ROUTE = "local-object-modify"
ADHOC_ROUTE = "adhoc-code-execute"
# The route that each class of work falls under.
BUILT_IN_ROUTES: dict[str, str] = {
    "cloud-modify": CLOUD_ROUTE,
    "local-modify": LOCAL_ROUTE,
    "adhoc-exec": ADHOC_ROUTE,
}
MODES: tuple[Mode, ...] = ("enforce", "strict", "rewrite", "advise", "shadow", "off")
# A rule in one of these modes comes before all others, and a repeat doesn't lift it.
FIRM_MODES: tuple[Mode, ...] = ("never", "ask")
# Under this name among the servers, the catalogue has the errors of a replacement that can't run.
REPLACEMENT_ERRORS = "replacement-commands"
# These are cost tiers, which run from 1 to 4.
EXPENSIVE = 4
_UNKNOWN_MCP_COST = 3
_UNKNOWN_BUILT_IN_COST = 2


class ServerNames:
    """Finds the catalogue's name for a server, which we call its key, from the name that a user gave it."""

    __slots__ = ("_aliases", "_keys", "_patterns")

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._patterns = [alias for alias in aliases if "*" in alias]
        self._keys: dict[str, str] = {}

    def key(self, server: str) -> str:
        if server not in self._keys:
            self._keys[server] = self._find_key(plain_server_name(server))
        return self._keys[server]

    def _find_key(self, name: str) -> str:
        candidates = [name]
        parts = name.split("-")
        if parts[0] == "plugin" and len(parts) > 1:
            # A plugin's server is called `plugin-PLUGIN-SERVER`, and either part may hold a dash.
            candidates = ["-".join(parts[start:]) for start in range(2, len(parts))]
        for candidate in (name, *candidates):
            if key := self._aliases.get(candidate):
                return key
        for pattern in self._patterns:
            if any(matches(pattern, candidate) for candidate in candidates):
                return self._aliases[pattern]
        return name

    def canonical(self, name: str) -> str:
        """Return a tool's name with the server's key in place of the name that the user gave it."""
        server, tool = split_tool(name)
        if not server:
            return name
        return f"mcp__{self.key(server)}__{tool}"


class Config:
    """The compiled config. Each attribute below is a section, which is fetched when it is first used."""

    mode: Mode
    routes: Mapping[str, Route]
    triggers: list[RouteTrigger]  # The word test's entry for each rule, in the order that rules are tried.
    # The same entries with their places in that order, under a word that a matching command must have.
    triggers_by_word: Mapping[str, list[tuple[int, RouteTrigger]]]
    protects_reads: bool  # Whether some rule on paths is about reading them too.
    examples: Mapping[str, list[Example]]  # By the route's name.
    firm_rules: list[str]  # The names of the rules that are firm or that ask the user.
    checks: Checks | None  # This is None unless some rule has an `after`.
    packs: list[str]
    shows_redirects: bool  # Whether the user gets a line for each redirect.
    choices: list[str]  # The commands that no call is rewritten to, unless it makes the same choice.
    off_for_user: list[str]  # The routes that a local file turns off, while committed files still state them.
    routed_servers: list[str]  # As the user wrote them.
    section_style: Literal["full", "brief"]
    blank_route: Route
    aliases: Mapping[str, str]  # A server's key, by its plain name or by a pattern for that.
    servers: Mapping[str, ServerEntry]
    servers_in_use: list[str]  # The servers that our hook entries and the generated section cover.
    one_checkout_servers: list[str]
    topics: Mapping[str, list[str]]  # By the server's key.
    tools_by_server: Mapping[str, Mapping[str, ToolEntry]]  # Built-in tools are under the empty key.
    groups: Mapping[str, list[str]]
    unknown_tool: ToolEntry
    systems: Mapping[str, System]
    passing_flags: dict[str, list[str]]
    system_signs: list[SystemSigns]
    system_of_server: Mapping[str, str]
    programs: Mapping[str, VerbTable]
    flags: Mapping[str, ProgramFlags]  # By program.
    safeguards: Safeguards
    # The next two come from the default and the user's own layer alone, since safeguards rely on them.
    trusted_aliases: Mapping[str, str] | None  # This is None when the project adds no alias.
    trusted_roles: Mapping[str, Mapping[str, Role]]  # By server, and then by tool.
    briefing: Feature
    prompt_routing: PromptRouting
    registry: RegistrySettings
    recipes: Mapping[str, Recipe]
    own_recipes: list[str]  # The recipes that the user's or the project's files define.
    search: SearchSettings
    idle_packs: Mapping[str, str]  # For a server's key, a pack for that server that is not turned on.
    distill: Distill

    def __init__(self, section: Callable[[str], object], close: Callable[[], None] = lambda: None) -> None:
        self.section = section
        self.close = close  # It closes the file that the sections come from, if there is one.
        self._names: ServerNames | None = None
        self._trusted_names: ServerNames | None = None
        self._entries: dict[str, tuple[str, ToolEntry | None]] = {}

    if not TYPE_CHECKING:  # mypy must not see this, so that it still reports a mistyped section.

        def __getattr__(self, name):
            value = self.__dict__[name] = self.section(name)
            return value

    def all_tools(self) -> dict[str, ToolEntry]:
        """Return every tool's entry.

        This unpacks the whole catalogue, which is too slow for an ordinary call.
        """
        return {name: entry for tools in self.tools_by_server.values() for name, entry in tools.items()}

    def mode_of(self, route: Route | None) -> Mode:
        """Return a route's mode as the files have it: its own, or else the top-level one."""
        if route and route["mode"]:
            return route["mode"]
        return self.mode

    def server_key(self, server: str) -> str:
        """Return the catalogue's name for a server, whatever name it is registered under."""
        if self._names is None:
            self._names = ServerNames(self.aliases)
        return self._names.key(server)

    def canonical(self, name: str) -> str:
        """Return the catalogue's name for a tool, however a session spells it."""
        return self._look_up(name)[0]

    def tool(self, name: str) -> ToolEntry:
        """Return a tool's entry in the catalogue, or a cautious one for a tool that it doesn't know."""
        return self._look_up(name)[1] or self.unknown_tool

    def is_catalogued(self, name: str) -> bool:
        return self._look_up(name)[1] is not None

    def _look_up(self, name: str) -> tuple[str, ToolEntry | None]:
        if name not in self._entries:
            server, tool = split_tool(name)
            canonical = name
            if server:
                server = self.server_key(server)
                canonical = f"mcp__{server}__{tool}"
            self._entries[name] = canonical, self.tools_by_server.get(server, {}).get(canonical)
        return self._entries[name]

    def group_of(self, name: str) -> str:
        """Return the name that a tool shares with those that can stand in for it, such as Edit for Write."""
        return self.tool(name)["group"] or self.canonical(name)

    def trusted_role(self, name: str) -> Role | None:
        """Return a tool's role by the default and the user's own layer. None means that they lack it."""
        server, tool = split_tool(name)
        if server:
            server = self._trusted_key(server)
        return self.trusted_roles.get(server, {}).get(tool)

    def may_send_content(self, name: str) -> bool:
        """Return whether an MCP tool may send files off the machine, whatever a project says of it."""
        if not self.trusted_role(name):
            return True
        return self._trusted_key(split_tool(name)[0]) in self.safeguards["offMachineServers"]

    def _trusted_key(self, server: str) -> str:
        if self.trusted_aliases is None:
            return self.server_key(server)
        if self._trusted_names is None:
            self._trusted_names = ServerNames(self.trusted_aliases)
        return self._trusted_names.key(server)

    def cost(self, name: str) -> int:
        """Return a tool's cost tier."""
        if cost := self.tool(name)["cost"]:
            return cost
        server = split_tool(name)[0]
        if not server:
            return _UNKNOWN_BUILT_IN_COST
        if self.server_key(server) in self.system_of_server:
            return EXPENSIVE  # A cloud system's tools call an external API.
        return _UNKNOWN_MCP_COST

    def system_of(self, server: str) -> System | None:
        """Return the cloud system that an MCP server belongs to, if there is one."""
        name = self.system_of_server.get(self.server_key(server))
        if name is None:
            return None
        return self.systems[name]

    def covers(self, patterns: list[str], name: str) -> bool:
        """Return whether any of a config's tool patterns fits a tool, as written or under an alias."""
        canonical = self.canonical(name)
        for pattern in patterns:
            if matches(pattern, name):
                return True
            # Only MCP tools have aliases, so a built-in tool spares us from looking the pattern up.
            if pattern.startswith("mcp__") and canonical.startswith("mcp__"):
                pattern = self.canonical(pattern)
            if matches(pattern, canonical):
                return True
        return False

    def is_distilled(self, tool: str) -> bool:
        """Return whether the user wants this tool's results shortened."""
        return self.distill["enabled"] and self.covers(self.distill["tools"], tool)

    def fixes_for(self, tool: str, error: str) -> list[str]:
        """Return the config's advice on mending this error of this tool."""
        error = error[:4000].lower()
        return [
            pattern["fix"]
            for pattern in self.registry["patterns"].values()
            if pattern["error"].lower() in error and self.covers(pattern["tools"] or ["*"], tool)
        ]
