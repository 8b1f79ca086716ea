"""Claude Code as one request meets it. Each part is read when the engine first asks for it."""

from __future__ import annotations

from router.base import system
from router.base.paths import is_inside
from router.model.abilities import Abilities

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.hosts.claude_code.permissions import Permissions
    from router.hosts.claude_code.settings import SettingsFiles
    from router.hosts.claude_code.shell import ShellSetup
    from router.model.events import Finished
    from router.model.failure import Failure
    from router.model.health import Cursor, Listing
    from router.model.request import Request
    from router.model.server import Server
    from router.model.tools import Arguments, ToolCall

INSTRUCTIONS_FILE = "CLAUDE.md"
_MAX_INSTRUCTIONS = 1 << 20


class View:
    """An `engine.ports.HostView`."""

    __slots__ = ("_config", "_files", "_protections", "_request", "_servers")

    abilities = Abilities(
        lists_tools=True,
        records_tools=True,
        reports_every_end=True,
        replaces_results=True,
        bears_denials=True,
    )
    knows_folder = True

    def __init__(self, request: Request, config: Config) -> None:
        self._request = request
        self._config = config
        self._files: SettingsFiles | None = None
        self._protections: Permissions | None = None
        self._servers: list[Server] | None = None

    @property
    def in_plan_mode(self) -> bool:
        return self.protections.in_plan_mode()

    @property
    def has_main_tools(self) -> bool:
        caller = self._request.caller
        return not caller.agent or caller.agent_type == "general-purpose"

    @property
    def shell(self) -> str:
        environment = self._request.environment
        return "zsh" if "zsh" in (environment("CLAUDE_CODE_SHELL") or environment("SHELL")) else "bash"

    @property
    def files(self) -> SettingsFiles:
        if self._files is None:
            from router.hosts.claude_code.settings import SettingsFiles

            self._files = SettingsFiles(self._request.folders)
        return self._files

    @property
    def protections(self) -> Permissions:
        if self._protections is None:
            from router.hosts.claude_code.permissions import Permissions

            kind = Permissions
            if self._request.ask_host:
                from router.hosts.claude_code.verdicts import AskedPermissions

                kind = AskedPermissions
            self._protections = kind(self.files, self._request, self._config)
        return self._protections

    @property
    def servers(self) -> list[Server]:
        if self._servers is None:
            from router.hosts.claude_code.servers import configured_servers

            self._servers = configured_servers(self.files, self._request.environment)
        return self._servers

    def shell_setup(self) -> ShellSetup:
        from router.hosts.claude_code.shell import ShellSetup

        return ShellSetup(self._request)

    def is_scratch(self, path: str) -> bool:
        """Plan and memory files."""
        folder = self._request.folders.host
        below = path[len(folder) + 1 :].split("/") if is_inside(path, folder) else [""]
        return below[0] in ("plans", "agent-memory") or (below[0] == "projects" and below[2:3] == ["memory"])

    def file_with_section(self, title: str) -> str:
        text = system.read_file(f"{self._request.folders.project}/{INSTRUCTIONS_FILE}", _MAX_INSTRUCTIONS)
        return INSTRUCTIONS_FILE if f"## {title}".encode() in (text or b"") else ""

    # The config's words and the catalogue's editors are this host's own.

    def spell(self, tool: str) -> str:
        return tool

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        return tool, arguments, ""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        return ""

    def unreported_failures(self) -> list[Finished]:
        return []

    def how_to_load(self, tool: str) -> str:
        return f"Load it with ToolSearch select:{tool} first."

    def how_to_allow(self, tool: str) -> str:
        return f'add "{tool}" to permissions.allow in your Claude Code settings'

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        from router.hosts.claude_code.transcript import read_listing, transcript_of

        return read_listing(transcript_of(self._request.caller), cursor, self._request.clock)

    def refused_calls(self) -> list[ToolCall]:
        from router.hosts.claude_code.transcript import refused_calls, transcript_of

        return refused_calls(transcript_of(self._request.caller))

    def cut_off_calls(self) -> list[Finished]:
        from router.hosts.claude_code.transcript import last_successes, transcript_of

        return last_successes(transcript_of(self._request.caller))

    def has_succeeded(self, call: ToolCall, text: str) -> bool:
        from router.hosts.claude_code.results import has_succeeded

        return has_succeeded(call, text, self._config)

    def own_failure(self, text: str) -> Failure | None:
        from router.hosts.claude_code.results import own_failure

        return own_failure(text, self._config)

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        from router.hosts.claude_code.results import input_faults, is_input_error

        return input_faults(text) if call.server or is_input_error(text) else None

    def is_abridged(self, text: str) -> bool:
        from router.hosts.claude_code.results import is_abridged

        return is_abridged(text)
