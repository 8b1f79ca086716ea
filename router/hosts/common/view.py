"""The base classes for what the engine and the policy ask of a host once we may answer.

`View` is a host as one request meets it, and `Host.view` makes one. `Transcript` reads the records of a past
session for a replay. Each host subclasses both in its own `view` module.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from router.front import system
from router.front.analysis import Analysis
from router.front.calls import BASH, EDIT, READ, TOOL_SEARCH, WRITE, Arguments, ToolCall, split_tool
from router.front.codec import Json, as_text
from router.front.config import Config
from router.front.events import Finished
from router.front.hosts.base import Host
from router.front.memory import empty_listing
from router.front.request import Request
from router.model.facts import Protections, ShellSetup, StartFiles
from router.model.memory import Cursor, Listing
from router.model.setup import Server
from router.policy import edits as anchors

_MAX_INSTRUCTIONS = 1 << 20
_MAX_ARGUMENTS = 6000
_USUAL_BUILT_INS = (BASH, EDIT, WRITE, READ)


@dataclass(eq=False, repr=False)
class PlannedEdit:
    """A file before and after an edit. A host writes the call for its own editor from this."""

    path: str
    before: str | None  # It is None for a new file.
    after: str
    swap: tuple[str, str] | None = None  # The old text and the new, if the edit replaces text.

    def single_swap(self) -> tuple[str, str] | None:
        """Return text that the file has just once, and what to put in its place to make this edit."""
        if not self.before:
            return None
        for old, new, count in anchors.swaps(self.before, self.after, self.swap):
            if count == 1:
                return old, new
        return None


def _planned_edit(tool: str, arguments: Arguments) -> PlannedEdit | None:
    """Return what a call of Edit or Write would do, or None if its arguments are incomplete."""
    path = as_text(arguments.get("file_path"))
    if not path:
        return None
    before = None
    if (data := system.read_file(path)) is not None:
        before = data.decode(errors="replace")
    if tool == WRITE:
        if "content" not in arguments:
            return None
        return PlannedEdit(path, before, arguments["content"])
    if before is None or "old_string" not in arguments or "new_string" not in arguments:
        return None
    old, new = arguments["old_string"], arguments["new_string"]
    return PlannedEdit(path, before, before.replace(old, new), (old, new))


class FreshShell:
    """A shell that is started anew for each command, and reads none of the user's start-up files."""

    is_scripted = False
    narrows_file_tools = False

    def redefines(self, program: str) -> bool:
        return False

    def changes_results_of(self, program: str) -> bool:
        return False

    def has_own_searches(self, listing: Listing) -> bool | None:
        return False


class View:
    """A host as one request meets it. Each part is read when it is first asked for, and nothing is changed.

    The engine knows this class as `HostView`, and the policy as `HostTraits`. Those protocols say what each
    of their methods means.
    """

    host: Host
    instructions_file: str  # Its path starts from the project's folder.
    general_agent = ""  # The one type of subagent that is sure to have the main agent's built-in tools.
    tool_names: Mapping[str, str] = {}  # The host's names for the config's built-in tools, where they differ.

    def __init__(self, request: Request, config: Config) -> None:
        self.request = request
        self.config = config
        self.abilities = self.host.abilities
        self.knows_folder = request.caller.knows_folder
        self.listing: Callable[[], Listing] = empty_listing

    # What the user has set up.

    @cached_property
    def protections(self) -> Protections:
        raise NotImplementedError

    @cached_property
    def servers(self) -> list[Server]:
        raise NotImplementedError

    @property
    def in_plan_mode(self) -> bool:
        return self.request.caller.permission_mode == "plan"

    def shell_setup(self) -> ShellSetup:
        return FreshShell()

    def file_with_section(self, title: str) -> str:
        path = f"{self.request.folders.project}/{self.instructions_file}"
        if f"## {title}".encode() in (system.read_file(path, _MAX_INSTRUCTIONS) or b""):
            return self.instructions_file
        return ""

    def team_files(self) -> StartFiles:
        """Return the instruction files that every teammate's main agent starts with."""
        return StartFiles([self.instructions_file])

    def start_files(self) -> StartFiles:
        caller = self.request.caller
        is_general = bool(self.general_agent) and caller.agent_type == self.general_agent
        if caller.agent and not is_general:
            return StartFiles([])  # Another type of subagent may get none of them.
        return self._users_files()

    def _users_files(self) -> StartFiles:
        """Return the team's files, as this user's own settings and files change them."""
        return self.team_files()

    # The tools that the agent has.

    @property
    def has_main_tools(self) -> bool:
        return not self.request.caller.agent

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        return self._assumed_listing(self._built_ins()), cursor

    def _assumed_listing(self, built_ins: list[str], mcp_tools: Iterable[str] = ()) -> Listing:
        """Return the tool list of a host that doesn't name all its tools."""
        listing = empty_listing()
        # With a search among the tools, an MCP tool that isn't listed may be there, and counts once it works.
        listing["loaded"] = [*built_ins, TOOL_SEARCH]
        listing["hasLoaded"] = True
        listing["deferred"] = list(mcp_tools)
        return listing

    def _built_ins(self) -> list[str]:
        """Return the config's names of the built-in tools that this agent is sure to have."""
        caller = self.request.caller
        if caller.agent and caller.agent_type != self.general_agent:
            return [BASH]
        withheld = self._withheld_tools()
        return [tool for tool in _USUAL_BUILT_INS if self.spell(tool) not in withheld]

    def _withheld_tools(self) -> set[str]:
        """Return the host's names of the tools that its flags or settings keep from the model."""
        return set()

    # How a suggestion is put in the host's own words.

    def spell(self, tool: str) -> str:
        server, name = split_tool(tool)
        if server:
            return self._mcp_name(server, name)
        return self.tool_names.get(tool, tool)

    def _mcp_name(self, server: str, tool: str) -> str:
        raise NotImplementedError

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        name = self.spell(tool)
        note = self._note_on(tool)
        if split_tool(tool)[0]:
            return name, arguments, note
        if tool in (EDIT, WRITE):
            edit = _planned_edit(tool, arguments)
            if not edit:
                return name, {}, note
            name, arguments = self._edit_call(edit)
        elif arguments:
            arguments = self._arguments_for(tool, arguments, proposed)
        if sum(len(str(value)) for value in arguments.values()) > _MAX_ARGUMENTS:
            return name, {}, note
        return name, arguments, note

    def _edit_call(self, edit: PlannedEdit) -> tuple[str, Arguments]:
        """Return the host's editor, and the arguments for just this edit if there are any such."""
        raise NotImplementedError

    def _arguments_for(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        """Return the host's own arguments for its shell or its file reader."""
        raise NotImplementedError

    def _note_on(self, tool: str) -> str:
        """Return what the agent must be told along with a suggestion of this tool."""
        return ""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        texts = (before or "") + (after or "")
        if not texts.replace("\n", "").replace("\t", "").isprintable():
            return "the host's editor is trusted with plain text alone"
        if path.endswith(".ipynb"):
            return "the host's editor has no cells"
        return ""

    def can_prompt(self, call: ToolCall, analysis: Analysis) -> bool:
        return False

    def obstacle_to_rewriting(self) -> str:
        return "only the plugin for Claude Code can rewrite a call"

    def verdict_against_rewrite(self, call: ToolCall, rewritten: ToolCall) -> str:
        return self.obstacle_to_rewriting()

    def how_to_load(self, tool: str) -> str:
        return ""

    def how_to_allow(self, tool: str) -> str:
        return f"approve {self.spell(tool)} in the host's settings"

    # What has become of earlier calls.

    def refused_calls(self) -> list[ToolCall]:
        return []

    def cut_off_calls(self) -> list[Finished]:
        return []

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        if call.server:
            return {}, []
        return None

    def is_abridged(self, text: str) -> bool:
        """Unless we know the host's notices, only a whole JSON object counts as complete."""
        return not (text.lstrip().startswith("{") and text.rstrip().endswith("}"))


class Transcript:
    """Reads the records of a host's transcript. The replay's `TranscriptFormat` explains the methods."""

    def fold(self, listing: Listing, record: Json) -> bool:
        """Assume the usual tools, for a host whose transcript lists none."""
        if listing["hasLoaded"]:
            return False
        listing["loaded"] = [*_USUAL_BUILT_INS, TOOL_SEARCH]
        listing["hasLoaded"] = True
        return True

    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        raise NotImplementedError

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        raise NotImplementedError

    def prompt_in(self, record: Json) -> str | None:
        raise NotImplementedError

    def cwd_in(self, record: Json) -> str:
        return ""

    def batch_in(self, record: Json) -> str:
        return ""

    def time_in(self, record: Json) -> str:
        return as_text(record.get("timestamp"))

    def permission_mode_in(self, record: Json) -> str:
        return ""
