"""Claude Code as one request meets it: its view, the shell behind its Bash tool, and its transcript.

The engine and the policy use the view. A replay reads past sessions with `transcript`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from router.front import system
from router.front.analysis import Analysis
from router.front.calls import Arguments, ToolCall
from router.front.codec import Json, as_list, as_object, as_text, read_object
from router.front.events import Finished
from router.front.hosts.claude_code import HOST, is_notice, result_text, transcript_of
from router.front.hosts.claude_code_tools import fold_tools, read_tools
from router.front.hosts.transcript import modified_at, recent_bytes, records_with
from router.front.memory import empty_listing
from router.front.request import Request
from router.hosts.claude_code.permissions import AskedPermissions, Permissions
from router.hosts.claude_code.rewriting import obstacle_to_rewriting, sandbox_crossing
from router.hosts.claude_code.servers import configured_servers
from router.hosts.claude_code.settings import SettingsFiles
from router.hosts.claude_code.start_files import files_for_team, files_for_user
from router.hosts.common.settings import files_in
from router.hosts.common.view import Transcript, View
from router.model.facts import StartFiles
from router.model.memory import Cursor, Listing
from router.model.setup import Server

INSTRUCTIONS_FILE = "CLAUDE.md"

# Claude Code puts one of these notices in place of a large result, or the mark after the part that it keeps.
_SIZE_NOTICES = ("exceeds maximum allowed tokens", "<persisted-output>", "Output too large")
_CUT_MARK = "[OUTPUT TRUNCATED"
_FIELD = r"([A-Za-z_][\w-]{0,63})"
_REFUSAL_MARKS = (b'"user-rejected"', b'"User rejected tool use"')

# Claude Code saves a snapshot of the aliases and functions once a command has run. Until then, we read these.
_START_UP_FILES = (".bashrc", ".bash_aliases", ".zshrc")
_MAX_SNAPSHOTS = 4
_MAX_SCRIPT_BYTES = 2 << 20
_DEFINITION_FORMS = ("alias {}=", "alias -- {}=", "\n{} ()", "\n{}()", "$'{} ()", "\nfunction {}(")
# A session that has one of these tools leaves the system's grep and find in its shell.
_SEARCH_TOOLS = frozenset(("Grep", "Glob"))
_OWN_GREP = b"\nfunction grep {"
_FILE_TOOL_SETTINGS = (
    "CLAUDE_CODE_GLOB_HIDDEN",
    "CLAUDE_CODE_GLOB_NO_IGNORE",
    "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS",
)


class ClaudeCodeView(View):
    host = HOST
    instructions_file = INSTRUCTIONS_FILE
    general_agent = "general-purpose"

    @cached_property
    def _files(self) -> SettingsFiles:
        return SettingsFiles(self.request.folders)

    @cached_property
    def protections(self) -> Permissions:
        if self.request.ask_host:
            return AskedPermissions(self._files, self.request, self.config, self._added_folders)
        return Permissions(self._files, self.request, self.config, self._added_folders)

    def _added_folders(self) -> list[str]:
        return self.listing()["addedFolders"]

    @cached_property
    def servers(self) -> list[Server]:
        return configured_servers(self._files, self.request.environment)

    def team_files(self) -> StartFiles:
        return files_for_team(self.request.folders.project)

    def _users_files(self) -> StartFiles:
        is_turned_off = self.request.environment("CLAUDE_CODE_DISABLE_CLAUDE_MDS")
        if is_turned_off or self._files.last("claudeMdExcludes"):
            return StartFiles([])
        return files_for_user(self.request.folders.project)

    @property
    def in_plan_mode(self) -> bool:
        return self.protections.in_plan_mode()

    def shell_setup(self) -> ClaudeCodeShell:
        return ClaudeCodeShell(self.request)

    @property
    def has_main_tools(self) -> bool:
        return super().has_main_tools or self.request.caller.agent_type == self.general_agent

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        return self.host.read_listing(self.request, cursor)

    # The config is written in Claude Code's words, and the catalogue describes its editors in full.
    # So the next three methods have nothing to translate or to add.

    def spell(self, tool: str) -> str:
        return tool

    def suggest(self, tool: str, arguments: Arguments, proposed: ToolCall) -> tuple[str, Arguments, str]:
        return tool, arguments, ""

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        return ""

    def can_prompt(self, call: ToolCall, analysis: Analysis) -> bool:
        return self.protections.can_prompt(call, analysis)

    def obstacle_to_rewriting(self) -> str:
        return obstacle_to_rewriting(self._files, self.protections, self.request)

    def verdict_against_rewrite(self, call: ToolCall, rewritten: ToolCall) -> str:
        protections = self.protections
        if protections.sandboxed and (
            crossing := sandbox_crossing(self._files, call.command, rewritten.command)
        ):
            return crossing
        return protections.verdict_against_rewrite(rewritten)

    def how_to_load(self, tool: str) -> str:
        return f"Load it with ToolSearch select:{tool} first."

    def how_to_allow(self, tool: str) -> str:
        return f'add "{tool}" to permissions.allow in your Claude Code settings'

    def refused_calls(self) -> list[ToolCall]:
        """A plain No from the user fires none of our events, so only the transcript shows it."""
        recent = recent_bytes(transcript_of(self.request.caller))
        ids = set()
        for record in records_with(_REFUSAL_MARKS, recent):
            if _is_refusal(record):
                ids |= {as_text(block.get("tool_use_id")) for block in _blocks_in(record)}
        ids.discard("")
        marks = [f'"{call_id}"'.encode(errors="replace") for call_id in ids]
        calls = [call for record in records_with(marks, recent) for call in transcript.calls_in(record)]
        return [call for call in calls if call.tool and call.id in ids]

    def cut_off_calls(self) -> list[Finished]:
        """The model's last message has calls only if the turn was cut off, which fires no event."""
        successes: dict[str, str] = {}
        calls: list[ToolCall] = []
        batch = ""
        for line in reversed(recent_bytes(transcript_of(self.request.caller)).splitlines()):
            record = read_object(line)
            for call_id, text, is_error in transcript.results_in(record):
                if not is_error:
                    successes[call_id] = text
            if record.get("type") == "assistant":
                batch = batch or transcript.batch_in(record)
                if not batch or batch != transcript.batch_in(record):
                    break
                calls = [*transcript.calls_in(record), *calls]
        return [Finished(call, successes[call.id]) for call in calls if call.id in successes]

    def input_faults(self, call: ToolCall, text: str) -> tuple[dict[str, str], list[str]] | None:
        if not call.server and "InputValidationError" not in text[:40]:
            return None
        wrong = re.findall(rf"parameter `{_FIELD}` (?:is missing|type is expected as `(\w+)`)", text)
        unknown = re.findall(rf"unexpected parameter `{_FIELD}", text)
        return dict(wrong), unknown

    def is_abridged(self, text: str) -> bool:
        # A whole JSON object may quote a notice, so it is ruled out first.
        if not super().is_abridged(text):
            return False
        return any(notice in text[:300] for notice in _SIZE_NOTICES) or _CUT_MARK in text[-1000:]


class ClaudeCodeShell:
    """What the shell behind the Bash tool has that a fresh shell lacks. This is a `ShellSetup`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        folders = request.folders
        scripts = [request.environment("CLAUDE_ENV_FILE")]
        if request.caller.session:
            scripts += files_in(f"{folders.host}/session-env/{request.caller.session}")
        self.is_scripted = any(status and status.st_size for status in map(system.status, scripts))
        self.narrows_file_tools = any(map(request.environment, _FILE_TOOL_SETTINGS))

        snapshots = sorted(files_in(f"{folders.host}/shell-snapshots"), key=modified_at)
        self._snapshots = [_read_script(path) for path in snapshots[-_MAX_SNAPSHOTS:]]
        texts = self._snapshots or [_read_script(f"{folders.home}/{name}") for name in _START_UP_FILES]
        self._definitions = b"\n" + b"\n".join(texts)

    def redefines(self, program: str) -> bool:
        return _defines(self._definitions, program)

    def changes_results_of(self, program: str) -> bool:
        definitions = self._definitions
        # Most Linux systems come with such an alias for grep, egrep and fgrep.
        for start in ("alias", "alias --"):
            colouring = f"{start} {program}='{program} --color=auto'"
            definitions = definitions.replace(colouring.encode(errors="replace"), b"")
        return _defines(definitions, program)

    def has_own_searches(self, listing: Listing) -> bool | None:
        if self._request.caller.agent and not _has_search_tool(listing):
            # A subagent shares the session's shell, though it may lack some of the session's tools.
            start: Cursor = {"offset": 0, "mark": "", "listing": empty_listing()}
            listing, _ = read_tools(self._request.caller.transcript, start, self._request.clock)
        if _has_search_tool(listing):
            return False
        # The snapshots may be those of other sessions, so they count for less than the tool list.
        with_own_grep = [snapshot for snapshot in self._snapshots if _OWN_GREP in snapshot]
        if len(with_own_grep) == len(self._snapshots):
            return True
        if listing["hasLoaded"] and with_own_grep:
            return True
        if listing["hasLoaded"] or with_own_grep:
            return None
        return False


def _has_search_tool(listing: Listing) -> bool:
    return not _SEARCH_TOOLS.isdisjoint([*listing["loaded"], *listing["deferred"]])


def _defines(script: bytes, program: str) -> bool:
    """Return whether a shell script defines an alias or a function with the program's name."""
    return any(form.format(program).encode(errors="replace") in script for form in _DEFINITION_FORMS)


def _read_script(path: str) -> bytes:
    return system.read_file(path, _MAX_SCRIPT_BYTES) or b""


class ClaudeCodeTranscript(Transcript):
    """The format is internal to Claude Code, and may change."""

    def fold(self, listing: Listing, record: Json) -> bool:
        return fold_tools(listing, record)

    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        for block in _blocks_in(record):
            if record.get("type") == "assistant" and block.get("type") == "tool_use":
                tool_input = as_object(block.get("input"))
                yield HOST.make_call(as_text(block.get("name")), tool_input, as_text(block.get("id")))

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        for block in _blocks_in(record):
            if record.get("type") == "user" and block.get("type") == "tool_result":
                text = result_text(block.get("content"))
                yield as_text(block.get("tool_use_id")), text, block.get("is_error") is True

    def prompt_in(self, record: Json) -> str | None:
        if record.get("type") != "user" or record.get("isMeta") or any(self.results_in(record)):
            return None
        prompt = result_text(as_object(record.get("message")).get("content"))
        if is_notice(prompt):
            return None
        return prompt

    def cwd_in(self, record: Json) -> str:
        return as_text(record.get("cwd"))

    def batch_in(self, record: Json) -> str:
        return as_text(as_object(record.get("message")).get("id"))

    def permission_mode_in(self, record: Json) -> str:
        return as_text(record.get("permissionMode"))


transcript = ClaudeCodeTranscript()


def _blocks_in(record: Json) -> list[Json]:
    """Return the content blocks of a record's message."""
    return [as_object(block) for block in as_list(as_object(record.get("message")).get("content"))]


def _is_refusal(record: Json) -> bool:
    if record.get("toolDenialKind") == "user-rejected":
        return True
    return record.get("toolUseResult") == "User rejected tool use"
