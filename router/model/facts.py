"""All that the policy and the rules may ask about the world, as protocols, with `Facts` as the way in.

The package `router.facts` answers for a live session, a dry run or a replay, and each host answers for its
own part. The functions at the end answer a few common questions from those facts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from router.front.analysis import Analysis, Place
from router.front.calls import Arguments, ToolCall
from router.front.config import Config
from router.front.hosts.base import Abilities
from router.front.paths import is_inside, matches_glob
from router.front.shell.command import Command
from router.model.memory import AgentRecord, Listing, SessionRecord
from router.model.sets import Health, Mode
from router.model.setup import CommandRule

if TYPE_CHECKING:
    from router.model.config import Route, SystemSigns


@dataclass(eq=False, repr=False)
class ToolHealth:
    """A tool's health for one agent."""

    name: str  # The name by which this agent knows the tool.
    state: Health
    reason: str
    deferred: bool = False  # The agent must load the tool before it calls it.


class AgentTools(Protocol):
    """The tools that one agent has, and their health. `health.roster.Roster` describes each question."""

    def health_of(self, tool: str, job: str = "", task: str = "") -> ToolHealth: ...
    def folder_refusal(self, tool: str, paths: Iterable[str]) -> str: ...
    def tools_of(self, server: str) -> list[str]: ...


class Protections(Protocol):
    """The permission rules, sandbox and hooks that the user has set up in the host.

    A method that returns a string describes the protection that it has found, in words for a message. It
    returns an empty string if there is none.
    """

    @property
    def unreadable(self) -> str:
        """The name of a settings file that can't be read, and so may hold any rule."""

    @property
    def sandboxed(self) -> bool:
        """Whether shell commands run in the host's sandbox."""

    def has_rules(self) -> bool:
        """Return whether any rule denies calls or asks about them."""

    def rule_against_call(self, call: ToolCall, analysis: Analysis) -> str:
        """Describe a rule that may deny the proposed call, or ask about it."""

    def rule_against_tool(self, tool: str, command: str, ready: Arguments | None = None) -> str:
        """Describe a rule against a tool that we might name, or against commands that start this way.

        `ready` is the shell's whole input with that command in it, if we know it.
        """

    def rule_against_suggestion(self, call: ToolCall) -> str:
        """Describe what would stop the complete call that we are about to suggest."""

    def rule_against_counterparts(self, tools: list[str], paths: list[str]) -> str:
        """Describe what forbids or confines one of the built-ins that an MCP tool would stand in for."""

    def rule_against_reading(self, path: str) -> str:
        """Describe a rule that may keep the agent from reading this file."""

    def rule_hiding_files(self) -> str:
        """Describe a rule that keeps some files out of a built-in's search of a folder."""

    def confinement_of(self, call: ToolCall) -> str:
        """Describe what limits this call, and would limit no MCP tool."""

    def protected_part(self, path: str) -> str:
        """Return the name in a path, given from the project down, that may make the host ask to write it."""

    def would_add_prompt(self, call: ToolCall, analysis: Analysis, tool: str) -> bool:
        """Return whether this MCP tool may need an approval that the proposed call would not."""

    def approval_lost(
        self, proposed: list[Command], suggested: list[Command], ready: Arguments | None = None
    ) -> str:
        """Say why the host would run the proposed commands as they are, but not the suggested ones."""

    def command_rules(self) -> list[CommandRule]:
        """Return the user's rules that allow, deny or ask about shell commands by their first words."""

    def guard_missing(self, guarded: list[str], tool: str, proposed: str, paths: list[str]) -> str:
        """Describe a hook that may stop one of the `guarded` tools, and would not see `tool`."""

    def edit_hook_missing(self, editors: list[str], tool: str, paths: list[str]) -> str:
        """Describe a hook that runs after one of the `editors`, and would not run after `tool`."""


class ShellSetup(Protocol):
    """What the host's own shell has that another shell would lack."""

    @property
    def is_scripted(self) -> bool:
        """Whether the host runs a script of the session's before each command."""

    @property
    def narrows_file_tools(self) -> bool:
        """Whether a setting makes the host's tools for finding and reading files give less than usual."""

    def redefines(self, program: str) -> bool:
        """Return whether the user's shell has an alias or a function of this name."""

    def changes_results_of(self, program: str) -> bool:
        """Return whether the user has redefined the program to do more than colour its output."""

    def has_own_searches(self, listing: Listing) -> bool | None:
        """Return whether `grep` and `find` are the host's own ugrep and bfs, or None if we can't tell."""


@dataclass(eq=False, repr=False)
class StartFiles:
    """The project's instruction files that a host gives an agent as it starts. Nested files load later."""

    names: list[str]  # Each path starts from the project's folder, and need not exist.
    follows_imports: bool = False  # Whether an `@path` in one of them loads that file too.
    most_bytes: int | None = None  # The host drops what a file has beyond this.


class HostTraits(Protocol):
    """What the policy may ask about the host: its state, its protections, and its words for things."""

    @property
    def abilities(self) -> Abilities: ...
    @property
    def protections(self) -> Protections: ...
    @property
    def in_plan_mode(self) -> bool: ...
    @property
    def knows_folder(self) -> bool:
        """Whether the call is sure to run in the folder that the request names."""

    def shell_setup(self) -> ShellSetup: ...
    def spell(self, tool: str) -> str:
        """Return the host's own name for one of the config's tools."""

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        """Return the host's own tool and arguments for a call, and any sentence that must go with them."""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        """Return why the host's editor can't be trusted with this change, or an empty string.

        The limits that the catalogue states are not repeated here.
        """

    def file_with_section(self, title: str) -> str:
        """Return the name of the project's instructions file if it has this section, or an empty string."""

    def can_prompt(self, call: ToolCall, analysis: Analysis) -> bool:
        """Return whether the host can put this call to a person, with our
        words and without softening a rule.
        """

    def how_to_load(self, tool: str) -> str:
        """Return a sentence that tells the agent how to load a deferred tool."""

    def how_to_allow(self, tool: str) -> str:
        """Return a clause that tells the user how to stop a tool from prompting."""


@dataclass(eq=False, repr=False)
class FileView:
    """A file as an edit tool would find it now. With no text and no obstacle, the file isn't there."""

    text: str | None = None
    obstacle: str = ""  # Why no edit tool may be named for it.
    has_folder: bool = True
    is_raw: bool = False  # Its bytes are not UTF-8.


class Disk(Protocol):
    """The files and programs of the machine, for reading only."""

    def exists(self, path: str) -> bool: ...
    def is_folder(self, path: str) -> bool: ...
    def list_folder(self, path: str) -> list[str]: ...
    def real_path(self, path: str) -> str: ...
    def view_file(self, path: str) -> FileView: ...
    def has_program(self, name: str) -> bool: ...
    def find_program(self, name: str) -> str:
        """Return the file that a shell would run for this name, or an empty string."""

    def committed_among(self, paths: list[str]) -> list[str]:
        """Return those of the files and folders that are in HEAD of their own checkout."""

    def nearest(self, name: str, folder: str) -> str:
        """Return the closest folder that holds `name`, up to the checkout's root, or an empty string."""

    def kind_of(self, path: str) -> str | None:
        """Return whether the path leads to a "file", a "folder" or "other", or None if nothing is there."""

    def list_entries(self, path: str, most: int) -> Mapping[str, str] | None:
        """Return each name in a folder with its kind, which may also be "link".

        Return None if the folder is unreadable, or has more than `most` names.
        """

    def read_start(self, path: str, length: int) -> bytes | None:
        """Return at most `length` bytes from the start of a file, or None if it can't be read."""

    def read_text(self, path: str) -> str | None:
        """Return a file's text, or None if it is missing, unreadable or very large."""


class Recollection(Protocol):
    """What is remembered of this agent and its session. The policy only reads it."""

    @property
    def agent(self) -> AgentRecord: ...
    @property
    def session(self) -> SessionRecord: ...


class Facts(Protocol):
    """The world around one call. Each fact is gathered when it is asked for, and asking changes nothing."""

    @property
    def config(self) -> Config: ...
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
    @property
    def sees_files(self) -> bool:
        """This is False in a replay, since today's files say nothing of those that the call met."""

    def mode(self, route: Route | None) -> Mode:
        """Return the mode that holds for this route. With no route, return the top-level mode."""

    def listing(self) -> Listing:
        """Return the tools that the host says this agent has."""

    def environment(self, name: str) -> str:
        """Return the value of a variable in the session's environment, or an empty string."""

    def server_urls(self, system: SystemSigns) -> list[str]:
        """Return the addresses that the system's MCP servers are set up for."""

    def server_settings(self, server: str) -> list[str]:
        """Return the arguments and the variables' values that an MCP server is started with."""

    def make_call(self, tool: str, tool_input: Arguments) -> ToolCall:
        """Return a call in the config's terms, from the host's own name and input for it."""

    def firm_rule_against(self, suggestion: ToolCall, proposed: ToolCall) -> str:
        """Return a firm or asking rule that a suggested call breaks and the proposed one doesn't, if any."""

    def copies_folder(self) -> str:
        """Return the folder in which copies of cloud objects are saved."""


def is_quiet(route: Route | None, facts: Facts) -> bool:
    """Return whether the route's mode keeps us from saying anything."""
    return facts.mode(route) in ("off", "shadow")


def may_speak(facts: Facts, operation: str = "") -> bool:
    """Return whether we may speak about the route of this name. With none, go by the top-level mode."""
    if not operation:
        return not is_quiet(None, facts)
    return not is_quiet(facts.config.routes.get(operation), facts) and not facts.memory.session["turnOff"]


def is_secret_file(path: str, facts: Facts) -> bool:
    """Return whether this file's content must stay on the machine, and out of every message and report."""
    patterns = facts.config.safeguards["secretFiles"]
    spellings = {below_project(spelling, facts).lower() for spelling in (path, facts.disk.real_path(path))}
    return any(matches_glob(pattern.lower(), spelling, "/") for spelling in spellings for pattern in patterns)


def touches_secret_file(analysis: Analysis, facts: Facts) -> bool:
    """Return whether a call names a secret file, or writes to a file that only the shell can name."""
    paths = {path for command in analysis.commands for path in command.files}
    for work in analysis.local:
        if any("$" in path or "`" in path for path in work.unlisted):
            return True
        paths.update(work.paths)
        paths.update(path.replace("*", "") for path in work.unlisted)
    return any(is_secret_file(path, facts) for path in paths)


def below_project(path: str, facts: Facts) -> str:
    """Return the path without the project's own folder, since the names above that say nothing of a file."""
    for root in (facts.place.project, facts.disk.real_path(facts.place.project)):
        if is_inside(path, root):
            return path[len(root) :]
    return path
