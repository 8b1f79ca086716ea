"""Copilot as one request meets it."""

from __future__ import annotations

from router.base import system
from router.base.paths import parent
from router.hosts.common.view import MISSING, LesserView
from router.hosts.copilot.calls import TOOLS
from router.model.kinds import REFUSED
from router.model.tools import ASK, BASH, EDIT, NOTEBOOK_EDIT, WRITE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.hosts.common.changes import Change
    from router.hosts.common.protections import Protections
    from router.model.server import Server
    from router.model.tools import Arguments, ToolCall


class View(LesserView):
    instructions_file = ".github/copilot-instructions.md"
    general_agent = "general-purpose"
    names = {ours: theirs for theirs, ours in TOOLS.items()} | {NOTEBOOK_EDIT: "create", ASK: "ask the user"}
    answers = {"Tool '": MISSING, "Permission denied because": (REFUSED, False)}

    def read_protections(self) -> Protections:
        from router.hosts.copilot.settings import protections

        return protections(self.request, self.config)

    def read_servers(self) -> list[Server]:
        from router.hosts.copilot.settings import servers

        return servers(self.request)

    def withheld_tools(self) -> set[str]:
        from router.hosts.copilot.settings import withheld_tools

        return withheld_tools(self.request)

    def mcp_name(self, server: str, tool: str) -> str:
        return f"{server}-{tool}"

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        if not path.startswith(f"{self.request.folders.project}/"):
            return "Copilot asks before it edits outside the project"
        if before == "" or not system.is_folder(parent(path)):
            return "Copilot's editors can't fill an empty file, or make a folder"
        return super().editor_limit(before, after, path)

    def edit_call(self, change: Change) -> tuple[str, Arguments]:
        if change.before is None:
            return "create", {"path": change.path, "file_text": change.after}
        swap = change.single_swap()
        return "edit", {"path": change.path, "old_str": swap[0], "new_str": swap[1]} if swap else {}

    def other_call(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        if tool == BASH:
            own = proposed.input if proposed.tool == BASH else {}
            return {"description": "Run the preferred command"} | own | {"command": arguments.get("command")}
        first = arguments.get("offset", 1)
        last = first + arguments["limit"] - 1 if "limit" in arguments else -1
        return {"path": arguments.get("file_path")} | (
            {"view_range": [first, last]} if (first, last) != (1, -1) else {}
        )

    def note_on(self, tool: str) -> str:
        """No payload names the model, on which the editor depends."""
        return (
            "If your editor is apply_patch, make the same change with that." if tool in (EDIT, WRITE) else ""
        )
