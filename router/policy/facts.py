"""What the policy may ask about the world. Only type checkers import this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol

from router.classify.work import Analysis, Place
from router.config.compiled import Config
from router.model.abilities import Abilities
from router.model.command_rule import CommandRule
from router.model.config import Route, SystemSigns
from router.model.health import Listing
from router.model.memory import AgentView, SessionView
from router.model.sets import Mode
from router.model.tools import Arguments, ToolCall
from router.model.views import FileView, ToolHealth
from router.shell.command import Command


class AgentTools(Protocol):
    """The tools that one agent has, and their health."""

    def health_of(self, tool: str, job: str = "", task: str = "") -> ToolHealth: ...
    def folder_refusal(self, tool: str, paths: Iterable[str]) -> str: ...
    def tools_of(self, server: str) -> list[str]: ...


class Protections(Protocol):
    """The protections that the user has set up in the host."""

    @property
    def unreadable(self) -> str: ...
    @property
    def sandboxed(self) -> bool: ...
    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str: ...
    def rule_against_tool(self, tool: str, command: str) -> str: ...
    def confinement_of(self, call: ToolCall) -> str:
        """What limits this call, and would limit no MCP tool."""

    def rule_against_suggestion(self, call: ToolCall) -> str: ...
    def approval_lost(self, proposed: list[Command], suggested: list[Command]) -> str:
        """Why the host would run the proposed commands as they are, but not the suggested ones."""

    def command_rules(self) -> list[CommandRule]:
        """The user's rules that allow, deny or ask about shell commands by their first words."""

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool: ...
    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str: ...
    def rule_against_reading(self, path: str) -> str: ...
    def has_rules(self) -> bool: ...
    def rule_hiding_files(self) -> str: ...
    def protected_part(self, path: str) -> str: ...
    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str: ...
    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str: ...


class ShellSetup(Protocol):
    """What the host's own shell has that another would lack."""

    @property
    def is_scripted(self) -> bool: ...
    @property
    def narrows_file_tools(self) -> bool:
        """Whether a setting makes the host's tools for finding and reading files give less than usual."""

    def redefines(self, program: str) -> bool: ...
    def changes_results_of(self, program: str) -> bool:
        """Whether the user has redefined the program to do more than colour its output."""

    def has_own_searches(self, listing: Listing) -> bool | None:
        """Whether `grep` and `find` are the host's own ugrep and bfs. None when the signs disagree."""


class HostTraits(Protocol):
    """The host's own state and words."""

    @property
    def abilities(self) -> Abilities: ...
    @property
    def knows_folder(self) -> bool:
        """Whether the call is sure to run in the place's folder."""

    def spell(self, tool: str) -> str:
        """A tool's name in the host's own words."""

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        """The host's own tool and arguments for this call, and any sentence that must go with them."""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        """Why the host's own editor can't be trusted with this change, beyond what the catalogue says."""

    @property
    def in_plan_mode(self) -> bool: ...
    @property
    def protections(self) -> Protections: ...
    def shell_setup(self) -> ShellSetup: ...
    def file_with_section(self, title: str) -> str:
        """The name of the project's instructions file if it has that section, or else nothing."""

    def how_to_load(self, tool: str) -> str:
        """A sentence for the agent about a deferred tool."""

    def how_to_allow(self, tool: str) -> str:
        """A clause for the user about a tool that would prompt."""


class Disk(Protocol):
    def has_program(self, name: str) -> bool: ...
    def find_program(self, name: str) -> str:
        """The file that a shell would run for this name. Empty when there is none."""

    def nearest(self, name: str, folder: str) -> str:
        """The closest folder that holds `name`, from `folder` up to its checkout's root; or else nothing."""

    def exists(self, path: str) -> bool: ...
    def is_folder(self, path: str) -> bool: ...
    def list_folder(self, path: str) -> list[str]: ...
    def kind_of(self, path: str) -> str | None:
        """What the path leads to: "file", "folder" or "other". None when nothing is there."""

    def list_entries(self, path: str, most: int) -> Mapping[str, str] | None:
        """Each name with its kind, which may be "link". None if it is unreadable or has more than `most`."""

    def read_start(self, path: str, length: int) -> bytes | None: ...
    def view_file(self, path: str) -> FileView: ...
    def read_text(self, path: str) -> str | None: ...
    def real_path(self, path: str) -> str: ...


class Recollection(Protocol):
    """Memory, read-only."""

    @property
    def agent(self) -> AgentView: ...
    @property
    def session(self) -> SessionView: ...


class Facts(Protocol):
    """Each is gathered only when it is asked for, and asking changes nothing."""

    @property
    def config(self) -> Config: ...
    @property
    def sees_files(self) -> bool:
        """False in a replay: today's files say nothing of those that the call met."""

    @property
    def place(self) -> Place: ...
    @property
    def roster(self) -> AgentTools: ...
    @property
    def host(self) -> HostTraits: ...
    @property
    def disk(self) -> Disk: ...
    @property
    def memory(self) -> Recollection: ...
    def mode(self, route: Route | None) -> Mode: ...
    def listing(self) -> Listing: ...
    def environment(self, name: str) -> str: ...
    def server_urls(self, system: SystemSigns) -> list[str]: ...
    def server_settings(self, server: str) -> list[str]:
        """The arguments and the variables' values that an MCP server is started with."""

    def copies_folder(self) -> str: ...
