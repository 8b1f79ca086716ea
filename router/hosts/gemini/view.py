"""Gemini as one request meets it: its view and its transcript.

The engine and the policy use the view. A replay reads past sessions with `transcript`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from router.front.calls import ASK, BASH, NOTEBOOK_EDIT, Arguments, ToolCall
from router.front.codec import Json, as_text, as_texts
from router.front.hosts.gemini import HOST, TOOLS, ended_calls, result_text
from router.hosts.common.view import PlannedEdit, Transcript, View
from router.hosts.gemini import settings
from router.model.facts import Protections, StartFiles
from router.model.setup import Server

# Gemini shortens the name of an MCP tool that is longer than this, and keeps only its two ends.
_MAX_TOOL_NAME = 63
_KEPT_AT_EACH_END = 30


class GeminiView(View):
    host = HOST
    instructions_file = "GEMINI.md"
    general_agent = "generalist"
    tool_names = {
        **{ours: theirs for theirs, ours in TOOLS.items()},
        NOTEBOOK_EDIT: "write_file",
        ASK: "ask the user",
    }

    @cached_property
    def protections(self) -> Protections:
        return settings.protections(self.request, self.config)

    @cached_property
    def servers(self) -> list[Server]:
        return settings.servers(self.request)

    def team_files(self) -> StartFiles:
        return StartFiles([self.instructions_file], follows_imports=True)

    def _users_files(self) -> StartFiles:
        files = self.team_files()
        for chosen in settings.values(self.request, "context", "fileName")[-1:]:
            files.names = [chosen] if isinstance(chosen, str) else as_texts(chosen)
        return files

    def _withheld_tools(self) -> set[str]:
        return settings.withheld_tools(self.request)

    def _mcp_name(self, server: str, tool: str) -> str:
        # Gemini keeps more of the name that the user wrote than the config's spelling does.
        written = next((known.name for known in self.servers if known.key == server), server)
        prefix = re.sub(r"[^A-Za-z0-9_.:-]", "_", written)
        name = f"mcp_{prefix}_{tool}"
        if len(name) <= _MAX_TOOL_NAME:
            return name
        return f"{name[:_KEPT_AT_EACH_END]}...{name[-_KEPT_AT_EACH_END:]}"

    def _edit_call(self, edit: PlannedEdit) -> tuple[str, Arguments]:
        if not edit.swap:
            return "write_file", {"file_path": edit.path, "content": edit.after}
        old, new = edit.swap
        arguments: Arguments = {"file_path": edit.path, "old_string": old, "new_string": new}
        if (edit.before or "").count(old) > 1:
            arguments["allow_multiple"] = True
        arguments["instruction"] = "Replace exactly this text"
        return "replace", arguments

    def _arguments_for(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        own: Arguments = {}
        if tool == BASH:
            if proposed.tool == BASH:
                own |= proposed.input
            return own | {"command": arguments.get("command")}
        own["file_path"] = arguments.get("file_path")
        first = arguments.get("offset", 1)
        if "limit" in arguments:
            own["start_line"] = first
            own["end_line"] = first + arguments["limit"] - 1
        elif first > 1:
            own["start_line"] = first
        return own

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        if limit := settings.path_limit(path, self.request.folders.project):
            return limit
        if before and after is not None and before.endswith("\n") != after.endswith("\n"):
            return "Gemini's editor keeps how a file ends"
        added = set((after or "").split("\n")) - set((before or "").split("\n"))
        if any("\\" in line or "..." in line for line in added):
            return "Gemini's editors may correct an escape, or refuse what looks like an omission"
        return super().editor_limit(before, after, path)


class GeminiTranscript(Transcript):
    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        for ended in ended_calls(record):
            yield ended.call

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        for ended in ended_calls(record):
            yield ended.call.id, ended.text, ended.is_error

    def prompt_in(self, record: Json) -> str | None:
        if record.get("type") != "user":
            return None
        return result_text(record.get("content")).strip() or None

    def batch_in(self, record: Json) -> str:
        return as_text(record.get("id"))


transcript = GeminiTranscript()
