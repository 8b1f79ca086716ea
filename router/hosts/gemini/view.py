"""Gemini as one request meets it."""

from __future__ import annotations

from router.hosts.common.view import MISSING, LesserView
from router.hosts.gemini import transcript
from router.hosts.gemini.calls import TOOLS
from router.hosts.gemini.file_limits import path_limit
from router.model.abilities import Abilities
from router.model.kinds import REFUSED
from router.model.tools import ASK, BASH, NOTEBOOK_EDIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.common.changes import Change
    from router.hosts.common.protections import Protections
    from router.model.events import Finished
    from router.model.server import Server
    from router.model.tools import Arguments, ToolCall

_LONGEST_NAME, _KEPT_OF_A_NAME = 63, 30


class View(LesserView):
    # It ends a run at the fifth identical call, so a repeat must pass.
    abilities = Abilities(advises_before_a_call=False)
    instructions_file = "GEMINI.md"
    general_agent = "generalist"
    names = {ours: theirs for theirs, ours in TOOLS.items()} | {
        NOTEBOOK_EDIT: "write_file",
        ASK: "ask the user",
    }
    answers = {
        'Tool "': MISSING,
        "Tool execution blocked": (REFUSED, False),
        "denied by policy": (REFUSED, False),
        "Operation Cancelled": (REFUSED, False),
        "Path not in workspace": (REFUSED, False),
    }

    def read_protections(self) -> Protections:
        from router.hosts.gemini.settings import protections

        return protections(self.request, self.config)

    def read_servers(self) -> list[Server]:
        from router.hosts.gemini.settings import servers

        return servers(self.request)

    def withheld_tools(self) -> set[str]:
        from router.hosts.gemini.settings import withheld_tools

        return withheld_tools(self.request)

    def mcp_name(self, server: str, tool: str) -> str:
        own = "".join(
            each if each.isascii() and (each.isalnum() or each in "_-.:") else "_"
            for each in self.server_name(server)
        )
        name = f"mcp_{own}_{tool}"
        return name if len(name) <= _LONGEST_NAME else f"{name[:_KEPT_OF_A_NAME]}...{name[-_KEPT_OF_A_NAME:]}"

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        added = set((after or "").split("\n")).difference((before or "").split("\n"))
        if limit := path_limit(path, self.request.folders.project):
            return limit
        if before and after is not None and before.endswith("\n") != after.endswith("\n"):
            return "Gemini's editor keeps how a file ends"
        if any("\\" in line or "..." in line for line in added):
            return "Gemini's editors may correct an escape, or refuse what looks like an omission"
        return super().editor_limit(before, after, path)

    def edit_call(self, change: Change) -> tuple[str, Arguments]:
        if not change.swap:
            return "write_file", {"file_path": change.path, "content": change.after}
        old, new = change.swap
        arguments: Arguments = {"file_path": change.path, "old_string": old, "new_string": new}
        arguments |= {"allow_multiple": True} if (change.before or "").count(old) > 1 else {}
        return "replace", arguments | {"instruction": "Replace exactly this text"}

    def other_call(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        if tool == BASH:
            return (proposed.input if proposed.tool == BASH else {}) | {"command": arguments.get("command")}
        first = arguments.get("offset", 1)
        lines = (
            {"start_line": first, "end_line": first + arguments["limit"] - 1} if "limit" in arguments else {}
        )
        return {"file_path": arguments.get("file_path")} | (
            lines or ({"start_line": first} if first > 1 else {})
        )

    def unreported_failures(self) -> list[Finished]:
        return transcript.recent_failures(self.request.caller.transcript)
