"""Copilot as one request meets it: its view and its transcript.

The engine and the policy use the view. Copilot writes its transcript too late for a hook to read it, so
only a replay uses `transcript`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from router.front import system
from router.front.calls import ASK, BASH, EDIT, NOTEBOOK_EDIT, WRITE, Arguments, ToolCall
from router.front.codec import Json, as_list, as_object, as_text
from router.front.hosts.copilot import HOST, TOOLS, command_result
from router.front.paths import parent
from router.front.request import Request
from router.hosts.common.view import PlannedEdit, Transcript, View
from router.hosts.copilot import settings
from router.model.facts import Protections, StartFiles
from router.model.setup import Server

# In a `view_range`, this stands for the last line of the file.
_LAST_LINE = -1


def server_names(request: Request) -> list[str]:
    """Return the names of the configured MCP servers, by which the front splits a tool's name."""
    return [server.name for server in settings.servers(request)]


class CopilotView(View):
    host = HOST
    instructions_file = ".github/copilot-instructions.md"
    general_agent = "general-purpose"
    tool_names = {
        **{ours: theirs for theirs, ours in TOOLS.items()},
        NOTEBOOK_EDIT: "create",
        ASK: "ask the user",
    }

    @cached_property
    def protections(self) -> Protections:
        return settings.protections(self.request, self.config)

    @cached_property
    def servers(self) -> list[Server]:
        return settings.servers(self.request)

    def team_files(self) -> StartFiles:
        return StartFiles([self.instructions_file, "AGENTS.md", "CLAUDE.md", "GEMINI.md"])

    def _withheld_tools(self) -> set[str]:
        return settings.withheld_tools(self.request)

    def _mcp_name(self, server: str, tool: str) -> str:
        return f"{server}-{tool}"

    def _edit_call(self, edit: PlannedEdit) -> tuple[str, Arguments]:
        if edit.before is None:
            return "create", {"path": edit.path, "file_text": edit.after}
        swap = edit.single_swap()
        if not swap:
            return "edit", {}
        old, new = swap
        return "edit", {"path": edit.path, "old_str": old, "new_str": new}

    def _arguments_for(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        if tool == BASH:
            own: Arguments = {"description": "Run the preferred command"}
            if proposed.tool == BASH:
                own |= proposed.input
            return own | {"command": arguments.get("command")}
        own = {"path": arguments.get("file_path")}
        first = arguments.get("offset", 1)
        if "limit" in arguments:
            own["view_range"] = [first, first + arguments["limit"] - 1]
        elif first != 1:
            own["view_range"] = [first, _LAST_LINE]
        return own

    def _note_on(self, tool: str) -> str:
        # Which editor the agent has depends on the model, and no payload names the model.
        if tool in (EDIT, WRITE):
            return "If your editor is apply_patch, make the same change with that."
        return ""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        if not path.startswith(f"{self.request.folders.project}/"):
            return "Copilot asks before it edits outside the project"
        if before == "" or not system.is_folder(parent(path)):
            return "Copilot's editors can't fill an empty file, or make a folder"
        return super().editor_limit(before, after, path)


class CopilotTranscript(Transcript):
    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        for sent in map(as_object, as_list(_data_of(record, "assistant.message").get("toolRequests"))):
            call_id = as_text(sent.get("toolCallId"))
            yield HOST.make_call(as_text(sent.get("name")), sent.get("arguments"), call_id)

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        if ended := _data_of(record, "tool.execution_complete"):
            text, has_failed = command_result(as_text(as_object(ended.get("result")).get("detailedContent")))
            error = as_text(as_object(ended.get("error")).get("message"))
            yield as_text(ended.get("toolCallId")), error or text, has_failed or ended.get("success") is False

    def prompt_in(self, record: Json) -> str | None:
        return as_text(_data_of(record, "user.message").get("content")) or None

    def cwd_in(self, record: Json) -> str:
        return as_text(as_object(_data_of(record, "session.start").get("context")).get("cwd"))

    def batch_in(self, record: Json) -> str:
        return as_text(_data_of(record, "assistant.message").get("messageId"))


transcript = CopilotTranscript()


def _data_of(record: Json, kind: str) -> Json:
    """Return the data of a record of this type, or an empty object for any other record."""
    if record.get("type") != kind:
        return {}
    return as_object(record.get("data"))
