"""What a host provides. Each protocol is met by a module of its package. Only type checkers import this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from router.base.codec import Json
from router.config.compiled import Config
from router.engine.facts import LiveFacts
from router.engine.ports import HostView
from router.install.files import FileChange
from router.model.events import Event, Reply
from router.model.finding import Finding
from router.model.folders import Folders
from router.model.request import Caller, Environment, Request
from router.model.server import Server
from router.model.sets import Role
from router.model.tools import Arguments, ToolCall
from router.reports.replay import TranscriptFormat


class Host(Protocol):
    """Translates between a host's payloads and the engine. `hook` is the host's own name for an event."""

    def is_own(self, payload: Json, environment: Environment) -> bool:
        """False when another program is running this host's hooks."""

    def is_answered_elsewhere(self, hook: str, environment: Environment) -> bool:
        """Whether a resident process of ours has this event, so that no other may answer."""

    def is_unhurried(self, hook: str) -> bool:
        """Whether no tool call waits on this hook."""

    def caller(self, payload: Json) -> Caller: ...
    def project(self, environment: Environment) -> str:
        """The project that the host says it is running in; empty when it doesn't say."""

    def folders(self, project: str, environment: Environment) -> Folders: ...
    def decode(self, hook: str, payload: Json, request: Request) -> Event:
        """Raises BadPayload."""

    def call_in(self, payload: Json, request: Request) -> ToolCall:
        """Raises BadPayload."""

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        """From the host's own name and input, or from the config's."""

    def encode(self, hook: str, reply: Reply, payload: Json) -> str: ...
    def view(self, request: Request, config: Config) -> HostView: ...


class Plugin(Protocol):
    """A host's side of a resident process. Its messages are lines of JSON for the code inside the host."""

    def terms(self, config: Config | None, folders: Folders) -> Json:
        """Which calls to wait for under this config."""

    def greeting(self, environment: Environment) -> str:
        """What the user is told as the process starts, as a hook's output; most often nothing."""

    def has_own_hook(self, hook: str, folders: Folders) -> bool:
        """Whether an installed command hook answers this event, which is not about a call."""

    def with_notice(self, output: str, hook: str, folders: Folders, environment: Environment) -> str:
        """A hook's output, with what the user has yet to be told about the plugin."""


class Setup(Protocol):
    """Installs us into a host, and tells commands about it."""

    TITLE: str
    INSTRUCTIONS_FILE: str
    TRANSCRIPT: TranscriptFormat
    FOLDER_HINT: str  # how the user makes the host's own folder known
    PROJECT_MARKS: Sequence[str]  # files that show a folder to be a project
    OTHER_TOOLS: Sequence[str]  # built-ins that the catalogue doesn't describe

    def transcripts(self, folders: Folders) -> list[Path]:
        """This project's."""

    def servers(self, request: Request) -> list[Server]: ...
    def settings_change(self, folders: Folders, scope: str, config: Config | None) -> FileChange:
        """The settings with our hooks for `config`, or without them when there is none."""

    def docs_changes(self, folders: Folders, config: Config | None) -> list[FileChange]:
        """Likewise for the generated section."""

    def has_section(self, folders: Folders) -> bool: ...
    def installed_scopes(self, folders: Folders) -> list[str]: ...
    def install_launcher(self, folders: Folders) -> None: ...
    def after_install(self, folders: Folders, scope: str) -> str:
        """What the user must still do before the hooks run."""

    def live_transport(self, findings: list[Finding]) -> str:
        """`plugin` or `hooks`, given findings by which routing works."""

    def unmatched_tools(self, config: Config, request: Request) -> list[str]:
        """Routed tools for which the installed hooks don't run."""

    def check_install(self, facts: LiveFacts) -> Iterator[Finding]: ...
    def check_docs(self, facts: LiveFacts) -> Iterator[Finding]: ...
    def check_tool(self, tool: str, role: Role, facts: LiveFacts) -> Iterator[Finding]:
        """What it would cost the user to move to this MCP editor or shell."""


class PluginSetup(Protocol):
    def plugin_changes(self, folders: Folders, is_wanted: bool) -> list[FileChange]: ...
    def finish_plugin(self, folders: Folders, is_wanted: bool) -> str:
        """Once those changes are made. Returns what else the user should know."""
