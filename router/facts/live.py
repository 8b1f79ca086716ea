"""The facts about one agent at one moment, from the real host, the disk and our memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.facts.disk import RealDisk
from router.facts.host_view import HostView
from router.front.analysis import Analysis, Place
from router.front.calls import Arguments, ToolCall, split_tool
from router.front.codec import as_list, as_object, as_texts
from router.front.config import Config
from router.front.context import Context
from router.front.events import Reply
from router.front.memory import Memory, is_complete
from router.front.proposals import examine
from router.front.request import Request
from router.front.systems import system_reached
from router.front.work import CloudWork
from router.health.roster import Roster
from router.health.track_record import is_fresh
from router.model.memory import Listing, ProbeRecord
from router.model.sets import Mode
from router.policy.firm import broken_rules
from router.policy.job import Job
from router.policy.routes import jobs_of
from router.state.copies import copies_folder

if TYPE_CHECKING:
    from router.model.config import Route, SystemSigns


class LiveFacts:
    """The policy's `Facts`. Each fact is gathered when it is first asked for, and asking stores nothing.

    A hook passes the `context` of its event. A command has no event, so a context is made for it.
    """

    sees_files = True
    heeds_rewrite_mode = True  # A rule's examples are about its command, whichever way the agent gets it.

    def __init__(
        self, request: Request, config: Config, host: HostView, memory: Memory, context: Context | None = None
    ) -> None:
        self.request = request
        self.config = config
        self.host = host
        self.memory = memory
        self.context = context or Context(request, config, host.host, memory, Reply())
        self.context.facts = self
        self._disk = RealDisk(request.environment("PATH"))
        self._roster: Roster | None = None
        self._listing: Listing | None = None
        host.listing = self.listing
        self.broken_through_swaps: list[Job] = []  # `judge` sets these for the call that it decides.

    def mode(self, route: Route | None) -> Mode:
        return self.context.mode(route)

    def environment(self, name: str) -> str:
        return self.request.environment(name)

    @property
    def place(self) -> Place:
        return self.context.place

    @property
    def disk(self) -> RealDisk:
        return self._disk

    @property
    def roster(self) -> Roster:
        """This agent's tools, with their health."""
        if self._roster is None:
            self._roster = self._gather_roster()
        return self._roster

    def listing(self) -> Listing:
        """Return the tools that the host says this agent has."""
        if self._listing is None:
            self._listing, cursor = self.host.read_listing(self.memory.cursor)
            self.context.note_listing(self._listing, cursor)
        return self._listing

    def fresh_probes(self) -> dict[str, ProbeRecord]:
        """Return the recent probes, without the tools of servers that were removed or turned off since."""
        probes = {name: server["probe"] for name, server in self.memory.health["servers"].items()}
        return {
            name: probe
            for name, probe in probes.items()
            if is_fresh(probe, self.request.clock.now)
            and (not probe["tools"] or name in self._enabled_servers())
        }

    def configured_servers(self) -> list[str]:
        return [server.key for server in self.host.servers]

    def server_urls(self, system: SystemSigns) -> list[str]:
        """Return the addresses that a cloud system's MCP server is set up with."""
        names = system["urlSettings"]
        if not names:
            return []
        urls: list[object] = []
        for server in self.host.servers:
            variables = server.spec.get("env")
            if self.config.server_key(server.name) == system["server"] and isinstance(variables, dict):
                urls += [variables.get(name) for name in names]
        if not urls:
            urls = [self.environment(name) for name in names]
        return [url for url in as_texts(urls) if "://" in url]

    def server_settings(self, server: str) -> list[str]:
        """Return the arguments and the values of variables that an MCP server is started with."""
        settings = []
        for configured in self.host.servers:
            if configured.key == server:
                settings += as_list(configured.spec.get("args"))
                settings += as_object(configured.spec.get("env")).values()
        return as_texts(settings)

    def reaches_a_system(self, work: CloudWork) -> bool:
        return system_reached(work, self.config, self.server_urls) is not None

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        return self.host.host.make_call(tool, tool_input)

    def firm_rule_against(self, suggestion: ToolCall, proposed: ToolCall) -> str:
        # The user is asked about the proposed call anyway if it breaks an asking rule, so that rule adds
        # nothing.
        broken = [*self.broken_jobs(proposed), *self.broken_through_swaps]
        asking_anyway = [job.route["operation"] for job in broken if job.route["mode"] == "ask"]
        names = [job.route["operation"] for job in self.broken_jobs(suggestion)]
        return next((name for name in names if name not in asking_anyway), "")

    def find_jobs(self, call: ToolCall) -> tuple[Analysis, list[Job]]:
        """Return what a call does and its jobs, without deciding them."""
        examined = examine(call, self.context)
        return examined.analysis, jobs_of(call, examined.analysis, examined.matches, self)

    def broken_jobs(self, call: ToolCall) -> list[Job]:
        """Return the jobs of the firm and asking rules that a call breaks."""
        _, jobs = self.find_jobs(call)
        return broken_rules(jobs)

    def copies_folder(self) -> str:
        return copies_folder(self.request.folders)

    def pack_notices(self, listing: Listing) -> list[str]:
        """Return a notice for each listed server that has a pack, unless a route names the server already."""
        notices = []
        for key in self._server_keys([*listing["loaded"], *listing["deferred"]]):
            pack = self.config.idle_packs.get(key)
            if pack and key not in self._servers_on_routes():
                notices.append(
                    f"tool-router has a pack of rules for your {key} server. "
                    f"To turn it on, run `tool-router add-pack {pack}`."
                )
        return notices

    def _servers_on_routes(self) -> list[str]:
        rungs = [rung for route in self.config.routes.values() for rung in route["preferences"]]
        return self._server_keys([tool for rung in rungs for tool in rung["tools"]])

    def _server_keys(self, tools: list[str]) -> list[str]:
        servers = dict.fromkeys(split_tool(tool)[0] for tool in tools)
        return list(dict.fromkeys(self.config.server_key(server) for server in servers if server))

    def _gather_roster(self) -> Roster:
        return self._roster_from(self.listing(), self.request.caller.session, "in this agent's tool list")

    def _roster_from(self, listing: Listing, session: str, source: str) -> Roster:
        # A probe shows only what the main agent has, and a complete list says more than any probe.
        probes = {}
        if self.host.abilities.lists_tools and not self.request.caller.agent and not is_complete(listing):
            probes = self.fresh_probes()
        memory = self.memory
        return Roster(
            self.config, listing, source, probes, memory.health, memory.agent, session, self.request.clock.now
        )

    def _enabled_servers(self) -> list[str]:
        return [server.key for server in self.host.servers if server.state == "on"]
