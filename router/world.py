"""The facts about one agent at one moment, each gathered only when it is asked for."""

from __future__ import annotations

import sys

from router.base import system
from router.config.compiled import MODES
from router.state.memory import agent_memory, file_name, session_memory
from router.state.store import put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.work import CloudWork, Place
    from router.config.compiled import Config
    from router.health.roster import Roster
    from router.host.payload import Session
    from router.host.permissions import Permissions
    from router.host.servers import Server
    from router.host.settings import SettingsFiles
    from router.host.shell import ShellSetup
    from router.policy.decision import FileView
    from router.state.folders import Folders
    from router.state.store import Store

_MAX_READ = 1 << 20
_MAX_PATHS = 256


class World:
    """The policy's `Facts`, from the real host and our own state."""

    def __init__(self, config: Config, caller: Session, folders: Folders, store: Store, now: float) -> None:
        self.config = config
        self.caller = caller
        self.folders = folders
        self.store = store
        self.now = now
        self.in_plan_mode = caller.permission_mode == "plan"
        self.sees_files = True
        self._place: Place | None = None
        self.records: list[Json] = []  # for the log
        self._agent: Json | None = None
        self._roster: Roster | None = None
        self._files: SettingsFiles | None = None
        self._settings: Permissions | None = None
        self._servers: list[Server] | None = None
        self._programs: dict[str, bool] = {}
        self._real_paths: dict[str, str] = {}

    def log(self, event: str, **fields: object) -> None:
        caller = self.caller
        self.records.append(
            {"t": round(self.now, 3), "event": event, "session": caller.id, "agent": caller.agent, **fields}
        )

    def mode(self, route: Json | None) -> str:
        override = system.environment("TOOL_ROUTER_MODE").strip().lower()
        return override if override in MODES else self.config.mode(route)

    def is_quiet(self, route: Json | None) -> bool:
        return self.mode(route) in ("off", "shadow")

    def speaks(self, operation: str = "") -> bool:
        """Whether we may say anything about a route; without one, whether the top-level mode lets us."""
        route = self.config["routes"].get(operation) if operation else None
        return not self.is_quiet(route) and not (operation and self.session["turnOff"])

    @property
    def place(self) -> Place:
        if self._place is None:
            from router.classify.work import Place

            here, programs = self.folders, self.config["programs"]
            self._place = Place(
                self.caller.cwd,
                here.project,
                here.home,
                here.claude,
                here.temp_dirs,
                programs,
                self._is_system,
                "zsh"
                if "zsh" in (self.environment("CLAUDE_CODE_SHELL") or self.environment("SHELL"))
                else "bash",
                sys.platform == "linux",
            )
        return self._place

    @property
    def agent(self) -> Json:
        if self._agent is None:
            self._agent = agent_memory(self.store, self.caller.id, self.caller.agent, self.now)
        return self._agent

    @property
    def session(self) -> Json:
        return session_memory(self.store, self.caller.id)

    @property
    def health(self) -> Json:
        from router.health.cache import health_cache

        return health_cache(self.store)

    @property
    def roster(self) -> Roster:
        if self._roster is None:
            self._roster = self.gather_roster()
        return self._roster

    def forget_roster(self) -> None:
        self._roster = None

    def gather_roster(self) -> Roster:
        return self.own_roster(self.listing())

    def own_roster(self, listing: Json) -> Roster:
        return self.roster_from(listing, self.caller.id, "in this agent's tool list")

    def roster_from(self, listing: Json, session: str, source: str) -> Roster:
        from router.health.cache import is_complete
        from router.health.roster import Roster

        # A probe speaks for the main agent only.
        probes = {} if self.caller.agent or is_complete(listing) else self.fresh_probes()
        return Roster(
            self.config, listing, source, probes, self.health["servers"], self.agent, session, self.now
        )

    def fresh_probes(self) -> Json:
        """Without the good news of servers that have been removed or turned off since."""
        from router.health.cache import is_fresh

        probes = {name: entry["probe"] for name, entry in self.health["servers"].items()}
        fresh = {name: probe for name, probe in probes.items() if is_fresh(probe, self.now)}
        return {
            name: probe
            for name, probe in fresh.items()
            if not probe["tools"] or name in self.enabled_servers()
        }

    def enabled_servers(self) -> list[str]:
        from router.host.servers import ON

        return [server.key for server in self.servers if server.state == ON]

    def listing(self) -> Json:
        """This agent's tool list. The main agent's is also kept for dry runs and the next briefing."""
        from router.health.cache import is_known
        from router.host import transcript

        caller = self.caller
        cursor = self.store.document(file_name(caller.id, caller.agent, ".tools"), transcript.CURSOR)
        offset = cursor["offset"]
        listing = transcript.read_listing(transcript.transcript_of(caller.transcript, caller.agent), cursor)
        if not caller.agent and cursor["offset"] != offset and is_known(listing):
            last = self.health["lastSession"]
            if (last["id"], last["listing"]) != (caller.id, listing):
                configured = [server.key for server in self.servers]
                last.update(id=caller.id, at=self.now, listing=listing, configured=configured)
        return listing

    @property
    def settings_files(self) -> SettingsFiles:
        if self._files is None:
            from router.host.settings import SettingsFiles

            self._files = SettingsFiles(self.folders)
        return self._files

    @property
    def settings(self) -> Permissions:
        if self._settings is None:
            from router.host.permissions import Permissions

            self._settings = Permissions(self.settings_files, self.caller, self.config)
        return self._settings

    @property
    def servers(self) -> list[Server]:
        if self._servers is None:
            from router.host.servers import configured_servers

            self._servers = configured_servers(self.settings_files)
        return self._servers

    def server_urls(self, cloud_system: Json) -> list[str]:
        names, key = cloud_system["urlSettings"], cloud_system["server"]
        settings = (
            [server.spec.get("env") for server in self.servers if self.config.server_key(server.name) == key]
            if names
            else []
        )
        urls = [env.get(name) for env in settings if isinstance(env, dict) for name in names]
        return [
            url for url in urls or map(system.environment, names) if isinstance(url, str) and "://" in url
        ]

    def _is_system(self, work: CloudWork) -> bool:
        from router.classify.systems import system_reached

        return system_reached(work, self.config, self.server_urls) is not None

    def environment(self, name: str) -> str:
        return system.environment(name)

    def has_program(self, name: str) -> bool:
        if name not in self._programs:
            self._programs[name] = system.has_program(name)
        return self._programs[name]

    def has_docs(self) -> bool:
        return b"## Dynamic Tool Router" in (
            system.read_file(f"{self.folders.project}/CLAUDE.md", _MAX_READ) or b""
        )

    def exists(self, path: str) -> bool:
        return system.status(path) is not None

    def is_folder(self, path: str) -> bool:
        return system.is_folder(path)

    def list_folder(self, path: str) -> list[str]:
        return system.list_folder(path)

    def view_file(self, path: str) -> FileView:
        from router.disk import view_file

        return view_file(path)

    def shell_setup(self) -> ShellSetup:
        from router.host.shell import ShellSetup

        return ShellSetup(self.folders, self.caller.id)

    def read_text(self, path: str) -> str | None:
        data = system.read_file(path, _MAX_READ)
        return None if data is None else data.decode(errors="replace")

    def real_path(self, path: str) -> str:
        if path not in self._real_paths:
            put_bounded(self._real_paths, path, system.real_path(path), _MAX_PATHS)
        return self._real_paths[path]

    def copies_folder(self) -> str:
        from router.cloud.copies import copies_folder

        return copies_folder(self.folders)
