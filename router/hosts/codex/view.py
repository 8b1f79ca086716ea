"""Codex as one request meets it."""

from __future__ import annotations

import sys

from router.base.paths import basename
from router.hosts.codex import transcript
from router.hosts.common import reading
from router.hosts.common.account import login_shell
from router.hosts.common.patches import patch_for, patch_limit
from router.hosts.common.view import MISSING, LesserView
from router.model.abilities import Abilities
from router.model.kinds import ABSENT, REFUSED
from router.model.tools import ASK, BASH, EDIT, NOTEBOOK_EDIT, WRITE, split_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.common.changes import Change
    from router.hosts.common.protections import Protections
    from router.model.events import Finished
    from router.model.health import Cursor, Listing
    from router.model.server import Server
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import ShellSetup

_PATCH = "apply_patch"


class View(LesserView):
    abilities = Abilities(records_tools=True, bears_denials=True)
    instructions_file = "AGENTS.md"
    names = {BASH: "exec_command", EDIT: _PATCH, WRITE: _PATCH, NOTEBOOK_EDIT: _PATCH, ASK: "ask the user"}
    answers = {
        "tools.": MISSING,
        "unsupported call": MISSING,
        "interactive approval is unavailable": (ABSENT, False),
        "requires approval, but approval policy": (ABSENT, False),
        "patch rejected": (REFUSED, False),
        "rejected by user": (REFUSED, False),
        "user rejected": (REFUSED, False),
        "user cancelled": (REFUSED, False),
    }

    @property
    def shell(self) -> str:
        """The account's login shell, whatever SHELL says. For an unknown one, Codex takes the system's."""
        name = basename(login_shell())
        if name in ("bash", "zsh"):
            return name
        return "zsh" if sys.platform == "darwin" else "bash"

    def shell_setup(self) -> ShellSetup:
        from router.hosts.codex.shell import ShellSetup

        return ShellSetup(self.request, self.shell)

    def read_protections(self) -> Protections:
        from router.hosts.codex.settings import protections

        return protections(self.request, self.config, self.servers)

    def read_servers(self) -> list[Server]:
        from router.hosts.codex.settings import servers

        return servers(self.request)

    def built_ins(self) -> list[str]:
        return [BASH, EDIT, WRITE]

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        path, clock = self.request.caller.transcript, self.request.clock
        found, moved = reading.read_listing(path, cursor, clock, transcript.LISTING_MARKS, transcript.fold)
        listing = self.listing_of(tool for server in found["deferred"] for tool in self._tools_of(server))
        listing["loaded"] = found["loaded"] or listing["loaded"]
        return listing, moved

    def _tools_of(self, pattern: str) -> list[str]:
        """Codex lists only the server. The catalogue knows its tools, and the settings may hide some."""
        key = split_tool(pattern)[0]
        known = [
            split_tool(tool)[1] for tool in self.config.tools_by_server.get(self.config.server_key(key), ())
        ]
        for server in self.servers if known else ():
            if server.key.replace("-", "_") == key:
                hidden, shown = (
                    server.spec.get("disabled_tools") or (),
                    server.spec.get("enabled_tools", known),
                )
                known = [tool for tool in known if tool in shown and tool not in hidden]
        return [f"mcp__{key}__{tool}" for tool in known]

    def mcp_name(self, server: str, tool: str) -> str:
        return f"mcp__{server}__{tool}".replace("-", "_")

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        return super().editor_limit(before, after, path) or patch_limit(before, after)

    def edit_call(self, change: Change) -> tuple[str, Arguments]:
        patch = patch_for(change)
        return _PATCH, {"input": patch} if patch else {}

    def other_call(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        caller = self.request.caller
        is_elsewhere = self.knows_folder and caller.transcript
        return {"cmd": arguments.get("command")} | ({"workdir": self.request.cwd} if is_elsewhere else {})

    def note_on(self, tool: str) -> str:
        own = "Keep your call's workdir and other settings." if tool == BASH else ""
        own = (
            "It takes a patch as a plain string: of any arguments here, pass only the value."
            if tool in (EDIT, WRITE)
            else own
        )
        if transcript.source_of_response(self.request.caller.transcript).count("tools.") > 1:
            own += " Your script stopped at this call, and its earlier steps have run: don't send them again."
        return own.strip()

    def how_to_load(self, tool: str) -> str:
        return "If you don't see it, find it with tool_search or in ALL_TOOLS."

    def how_to_allow(self, tool: str) -> str:
        return 'set default_tools_approval_mode = "approve" for that server in config.toml'

    def unreported_failures(self) -> list[Finished]:
        return transcript.recent_failures(self.request.caller.transcript)
