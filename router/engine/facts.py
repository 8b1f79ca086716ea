"""The facts about one agent at one moment. Each is gathered when it is asked for, and none is written."""

from __future__ import annotations

from router.base.codec import as_list, as_object, as_texts
from router.base.paths import is_inside
from router.classify.work import Place
from router.model.kinds import MODES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import CloudWork
    from router.config.compiled import Config
    from router.engine.disk import RealDisk
    from router.engine.ports import HostView, Knowledge
    from router.health.roster import Roster
    from router.model.config import Route, SystemSigns
    from router.model.health import Cursor, Listing, ProbeRecord
    from router.model.request import Request
    from router.model.sets import Mode, SedDialect


class LiveFacts:
    """The policy's `Facts`, from the real host, the disk and our memory."""

    sees_files = True

    def __init__(self, request: Request, config: Config, host: HostView, memory: Knowledge) -> None:
        self.request = request
        self.config = config
        self.host = host
        self.memory = memory
        self.moved_cursor: Cursor | None = None  # how far `listing` has read, for the engine to keep
        forced = request.environment("TOOL_ROUTER_MODE").strip().lower()
        self._forced_mode = next((mode for mode in MODES if mode == forced), None)
        self._place: Place | None = None
        self._roster: Roster | None = None
        self._disk: RealDisk | None = None
        self._listing: Listing | None = None
        self._sed_dialects: dict[str, SedDialect] = {}

    def mode(self, route: Route | None) -> Mode:
        mode = self._forced_mode or self.config.mode_of(route)
        return "enforce" if mode == "strict" and not self.host.abilities.bears_denials else mode

    def environment(self, name: str) -> str:
        return self.request.environment(name)

    @property
    def place(self) -> Place:
        if self._place is None:
            from router.classify.work import Place

            folders = self.request.folders
            self._place = Place(
                cwd=self.request.cwd,
                project=folders.project,
                home=folders.home,
                is_host_scratch=self.host.is_scratch,
                temp_dirs=folders.temp_dirs,
                programs=self.config.programs,
                is_system=self._is_system,
                shell=self.host.shell,
                sed_dialect=self._sed_dialect,
                is_in_worktree=self._is_in_worktree,
            )
        return self._place

    @property
    def disk(self) -> RealDisk:
        if self._disk is None:
            from router.engine.disk import RealDisk

            self._disk = RealDisk(self.environment("PATH"))
        return self._disk

    @property
    def roster(self) -> Roster:
        if self._roster is None:
            self._roster = self._gather_roster()
        return self._roster

    def listing(self) -> Listing:
        """This agent's tool list."""
        if self._listing is None:
            self._listing, self.moved_cursor = self.host.read_listing(self.memory.cursor)
        return self._listing

    def fresh_probes(self) -> dict[str, ProbeRecord]:
        """Without the good news of servers that have been removed or turned off since."""
        from router.health.evidence import is_fresh

        return {
            name: probe
            for name, entry in self.memory.health["servers"].items()
            if is_fresh(probe := entry["probe"], self.request.clock.now)
            and (not probe["tools"] or name in self._enabled_servers())
        }

    def server_urls(self, system: SystemSigns) -> list[str]:
        """The addresses that a system's MCP server is set up with."""
        names = system["urlSettings"]
        servers = self.host.servers if names else []
        settings = [
            server.spec.get("env")
            for server in servers
            if self.config.server_key(server.name) == system["server"]
        ]
        urls = [env.get(name) for env in settings if isinstance(env, dict) for name in names]
        return [url for url in urls or map(self.environment, names) if isinstance(url, str) and "://" in url]

    def server_settings(self, server: str) -> list[str]:
        specs = [each.spec for each in self.host.servers if each.key == server]
        return [
            text
            for spec in specs
            for text in as_texts([*as_list(spec.get("args")), *as_object(spec.get("env")).values()])
        ]

    def copies_folder(self) -> str:
        from router.state.copies import copies_folder

        return copies_folder(self.request.folders)

    def _gather_roster(self) -> Roster:
        return self._roster_from(self.listing(), self.request.caller.session, "in this agent's tool list")

    def _roster_from(self, listing: Listing, session: str, source: str) -> Roster:
        from router.health.evidence import is_complete
        from router.health.roster import Roster

        # A probe shows only what the main agent has.
        is_settled = self.request.caller.agent or is_complete(listing) or not self.host.abilities.lists_tools
        probes = {} if is_settled else self.fresh_probes()
        health, now = self.memory.health, self.request.clock.now
        return Roster(self.config, listing, source, probes, health, self.memory.agent, session, now)

    def _enabled_servers(self) -> list[str]:
        return [server.key for server in self.host.servers if server.state == "on"]

    def _sed_dialect(self, name: str) -> SedDialect:
        from router.engine.sed_dialect import sed_dialect

        if name not in self._sed_dialects:
            self._sed_dialects[name] = sed_dialect(name, self.environment("PATH"))
        return self._sed_dialects[name]

    def _is_in_worktree(self, path: str) -> bool:
        from router.policy.checkouts import project_around

        return is_inside(path, project_around(path, self.request.folders.project, self.disk))

    def _is_system(self, work: CloudWork) -> bool:
        from router.classify.systems import system_reached

        return system_reached(work, self.config, self.server_urls) is not None
