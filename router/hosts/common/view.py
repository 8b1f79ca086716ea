"""What is the same in the views of hosts that show us little. With a subclass, an `engine.ports.HostView`."""

from __future__ import annotations

from router.base import system
from router.model.abilities import Abilities
from router.model.failure import Failure
from router.model.kinds import ABSENT
from router.model.tools import BASH, EDIT, READ, TOOL_SEARCH, WRITE, split_tool
from router.state.health import empty_listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from router.base.codec import Json
    from router.config.compiled import Config
    from router.hosts.common.changes import Change
    from router.hosts.common.protections import Protections
    from router.model.events import Finished
    from router.model.health import Cursor, Listing
    from router.model.request import Request
    from router.model.server import Server
    from router.model.sets import FailureKind
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import ShellSetup

_MAX_INSTRUCTIONS = 1 << 20
_MAX_ARGUMENTS = 6000
_USUAL_BUILT_INS = (BASH, EDIT, WRITE, READ)


def fold_usual_tools(listing: Listing, record: Json) -> bool:
    """A transcript's `fold`, for a host whose transcript lists no tools."""
    if listing["hasLoaded"]:
        return False
    listing.update({"loaded": [*_USUAL_BUILT_INS, TOOL_SEARCH], "hasLoaded": True})
    return True


class _UsualShell:
    """A fresh shell for each command, which has read none of the user's start-up files."""

    is_scripted = False
    narrows_file_tools = False

    def redefines(self, program: str) -> bool:
        return False

    def changes_results_of(self, program: str) -> bool:
        return False

    def has_own_searches(self, listing: Listing) -> bool:
        return False


class LesserView:
    abilities = Abilities()
    instructions_file = ""
    general_agent = ""  # the one kind of subagent that is sure to have the main agent's built-ins
    names: Mapping[str, str] = {}  # of the config's built-ins
    # The host's words for a call that it didn't run -> the kind of failure, and whether the tool is missing.
    answers: Mapping[str, tuple[FailureKind, bool]] = {}

    def __init__(self, request: Request, config: Config) -> None:
        self.request = request
        self.config = config
        self.knows_folder = request.caller.knows_folder
        self._protections: Protections | None = None
        self._servers: list[Server] | None = None

    # What each host says for itself.

    def read_protections(self) -> Protections:
        raise NotImplementedError

    def read_servers(self) -> list[Server]:
        raise NotImplementedError

    def withheld_tools(self) -> set[str]:
        """The host's own names for those that its flags or settings take from the model."""
        raise NotImplementedError

    def mcp_name(self, server: str, tool: str) -> str:
        raise NotImplementedError

    def edit_call(self, change: Change) -> tuple[str, Arguments]:
        """The host's own call for just this change; with no arguments if there is none."""
        raise NotImplementedError

    def other_call(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        """The host's own arguments for its shell or its reader."""
        raise NotImplementedError

    def note_on(self, tool: str) -> str:
        return ""

    # The rest follows from that.

    @property
    def shell(self) -> str:
        return "bash"

    @property
    def in_plan_mode(self) -> bool:
        return self.request.caller.permission_mode == "plan"

    @property
    def has_main_tools(self) -> bool:
        return not self.request.caller.agent

    @property
    def protections(self) -> Protections:
        self._protections = self._protections or self.read_protections()
        return self._protections

    @property
    def servers(self) -> list[Server]:
        if self._servers is None:
            self._servers = self.read_servers()
        return self._servers

    def server_name(self, key: str) -> str:
        """As the user wrote it."""
        return next((server.name for server in self.servers if server.key == key), key)

    def built_ins(self) -> list[str]:
        """Those of the config that this agent has."""
        caller = self.request.caller
        if caller.agent and caller.agent_type != self.general_agent:
            return [BASH]
        withheld = self.withheld_tools()
        return [tool for tool in _USUAL_BUILT_INS if self.names[tool] not in withheld]

    def listing_of(self, mcp_tools: Iterable[str] = ()) -> Listing:
        listing = empty_listing()
        # With a search among them, an MCP tool that isn't listed may be there, and counts once it works.
        listing.update(
            {"loaded": [*self.built_ins(), TOOL_SEARCH], "deferred": list(mcp_tools), "hasLoaded": True}
        )
        return listing

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        return self.listing_of(), cursor

    def spell(self, tool: str) -> str:
        server, name = split_tool(tool)
        return self.mcp_name(server, name) if server else self.names.get(tool, tool)

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        name = self.spell(tool)
        if tool in (EDIT, WRITE):
            from router.hosts.common.changes import change_in

            change = change_in(tool, arguments)
            name, arguments = self.edit_call(change) if change else (name, {})
        elif arguments and not split_tool(tool)[0]:
            arguments = self.other_call(tool, arguments, proposed)
        is_short = sum(len(str(value)) for value in arguments.values()) <= _MAX_ARGUMENTS
        return name, arguments if is_short or split_tool(tool)[0] else {}, self.note_on(tool)

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        texts = (before or "") + (after or "")
        if not texts.replace("\n", "").replace("\t", "").isprintable():
            return "the host's editor is trusted with plain text alone"
        return "the host's editor has no cells" if path.endswith(".ipynb") else ""

    def own_failure(self, text: str) -> Failure | None:
        """A command or a server may say that something else is missing, so those words must come first."""
        for words, (kind, is_missing) in () if text.startswith("Exit code ") else self.answers.items():
            if text.startswith(words) if is_missing else words in text[:300]:
                return Failure(
                    kind, "the host has no such tool" if is_missing else words, is_tool_missing=is_missing
                )
        return None

    def file_with_section(self, title: str) -> str:
        text = system.read_file(f"{self.request.folders.project}/{self.instructions_file}", _MAX_INSTRUCTIONS)
        return self.instructions_file if f"## {title}".encode() in (text or b"") else ""

    def shell_setup(self) -> ShellSetup:
        return _UsualShell()

    def is_scratch(self, path: str) -> bool:
        return path.startswith(f"{self.request.folders.host}/") and bool(self.request.folders.host)

    def how_to_load(self, tool: str) -> str:
        return ""

    def how_to_allow(self, tool: str) -> str:
        return f"approve {self.spell(tool)} in the host's settings"

    def unreported_failures(self) -> list[Finished]:
        return []

    def refused_calls(self) -> list[ToolCall]:
        return []

    def cut_off_calls(self) -> list[Finished]:
        return []

    def has_succeeded(self, call: ToolCall, text: str) -> bool:
        return False

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        return ({}, []) if call.server else None

    def is_abridged(self, text: str) -> bool:
        """These hosts' notices are not known, so only a whole object counts as whole."""
        return not (text.lstrip().startswith("{") and text.rstrip().endswith("}"))


MISSING: tuple[FailureKind, bool] = (ABSENT, True)
