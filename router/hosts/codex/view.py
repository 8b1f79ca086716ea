"""Codex as one request meets it: its view, the patches that its editor takes, its shell and its transcript.

The engine and the policy use the view. A replay reads past sessions with `transcript`.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from router.front import system
from router.front.calls import (
    ASK,
    BASH,
    EDIT,
    NOTEBOOK_EDIT,
    TOOL_SEARCH,
    WRITE,
    Arguments,
    ToolCall,
    split_tool,
)
from router.front.codec import Json, as_object, as_text
from router.front.hosts.codex import HOST, body_of, call_of, completed_item, result_of, result_text
from router.front.hosts.transcript import read_listing
from router.front.request import Request
from router.hosts.codex import settings
from router.hosts.common.view import FreshShell, PlannedEdit, Transcript, View
from router.model.facts import Protections, StartFiles
from router.model.memory import Cursor, Listing
from router.model.setup import Server

_PATCH = "apply_patch"

_BASH_FILES = (".bash_profile", ".bash_login", ".profile", ".bashrc", ".bash_aliases")
_ZSH_FILES = (".zshenv", ".zprofile", ".zshrc", ".zlogin")
_MAX_SCRIPTS = 100
_MAX_SCRIPT_BYTES = 2 << 20
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# A command starts a line, or follows an operator or a keyword.
_START = r"(?:^|[;&|{]|\b(?:then|else|do)[ \t])[ \t]*"
_SOURCED = re.compile(rf"""{_START}(?:source|\\?\.)[ \t]+((?:"[^"\n]*"|'[^'\n]*'|[^\s;&|])+)""", re.MULTILINE)
_FUNCTION = re.compile(rf"{_START}(?:function[ \t]+([\w.:+-]+)|([\w.:+-]+)[ \t]*\([ \t]*\))", re.MULTILINE)
_ALIASES = re.compile(rf"{_START}alias[ \t](.*)", re.MULTILINE)
_ALIAS_NAME = re.compile(r"""(?:^|\s)["']?([\w.:+-]+)["']?=""")
_COLOURING = re.compile(r"""(\w+)=(["'])\1 --colou?r=auto\2""")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")
# These options change what a redirect, a quote or `echo` does, whichever program runs.
_OPTIONS = re.compile(
    rf"{_START}(?:(?:setopt|set[ \t]+-o|shopt[ \t]+-s)\b.*\b(?:no_?clobber|rc_?quotes|xpg_echo)"
    r"|unsetopt\b.*\bclobber|set[ \t]+-(?-i:\w*C))\b",
    re.MULTILINE | re.IGNORECASE,
)


class CodexView(View):
    host = HOST
    instructions_file = "AGENTS.md"
    tool_names = {
        BASH: "exec_command",
        EDIT: _PATCH,
        WRITE: _PATCH,
        NOTEBOOK_EDIT: _PATCH,
        ASK: "ask the user",
    }

    @cached_property
    def protections(self) -> Protections:
        return settings.protections(self.request, self.config, self.servers)

    @cached_property
    def servers(self) -> list[Server]:
        return settings.servers(self.request)

    def team_files(self) -> StartFiles:
        return StartFiles([self.instructions_file], most_bytes=32 << 10)

    def _users_files(self) -> StartFiles:
        files = self.team_files()
        if system.is_file(f"{self.request.folders.project}/AGENTS.override.md"):
            files.names = ["AGENTS.override.md"]
        return files

    def shell_setup(self) -> CodexShell:
        return CodexShell(self.request)

    def read_listing(self, cursor: Cursor) -> tuple[Listing, Cursor]:
        path = self.request.caller.transcript
        recorded, moved = read_listing(path, cursor, self.request.clock, [b'"world_state"'], transcript.fold)
        mcp_tools = [tool for pattern in recorded["deferred"] for tool in self._tools_of(pattern)]
        listing = self._assumed_listing([BASH, EDIT, WRITE], mcp_tools)
        if recorded["loaded"]:
            listing["loaded"] = recorded["loaded"]
        return listing, moved

    def _tools_of(self, pattern: str) -> list[str]:
        """Return the tools behind `mcp__SERVER__*`: those in the catalogue that the settings don't hide."""
        key = split_tool(pattern)[0]
        catalogued = self.config.tools_by_server.get(self.config.server_key(key), ())
        names = [split_tool(tool)[1] for tool in catalogued]
        if not names:
            return []
        for server in self.servers:
            if server.key.replace("-", "_") == key:
                enabled = server.spec.get("enabled_tools", names)
                disabled = server.spec.get("disabled_tools") or ()
                names = [name for name in names if name in enabled and name not in disabled]
        return [f"mcp__{key}__{name}" for name in names]

    def _mcp_name(self, server: str, tool: str) -> str:
        return f"mcp__{server}__{tool}".replace("-", "_")

    def _edit_call(self, edit: PlannedEdit) -> tuple[str, Arguments]:
        if patch := patch_for(edit):
            return _PATCH, {"input": patch}
        return _PATCH, {}

    def _arguments_for(self, tool: str, arguments: Arguments, proposed: ToolCall) -> Arguments:
        own = {"cmd": arguments.get("command")}
        if self.knows_folder and self.request.caller.transcript:
            own["workdir"] = self.request.cwd
        return own

    def _note_on(self, tool: str) -> str:
        notes = []
        if tool == BASH:
            notes.append("Keep your call's workdir and other settings.")
        if tool in (EDIT, WRITE):
            notes.append("It takes a patch as a plain string: of any arguments here, pass only the value.")
        if settings.source_of_response(self.request.caller.transcript).count("tools.") > 1:
            notes.append(
                "Your script stopped at this call, and its earlier steps have run: don't send them again."
            )
        return " ".join(notes)

    def editor_limit(self, before: str | None, after: str | None, path: str) -> str:
        return super().editor_limit(before, after, path) or _patch_limit(before, after)

    def how_to_load(self, tool: str) -> str:
        return "If you don't see it, find it with tool_search or in ALL_TOOLS."

    def how_to_allow(self, tool: str) -> str:
        return 'set default_tools_approval_mode = "approve" for that server in config.toml'


def _patch_limit(before: str | None, after: str | None) -> str:
    """Return the reason why a patch can't make this change, or an empty string."""
    texts = [text for text in (before, after) if text is not None]
    # A patch always leaves exactly one line end after the last line of text.
    if any(not text.endswith("\n") or text.endswith("\n\n") or text == "\n" for text in texts):
        return "a patch would change how the file ends"
    if any(line.strip().startswith("***") for line in "\n".join(texts).split("\n")):
        return "a patch would mistake a line that starts with *** for one of its headers"
    return ""


def patch_for(edit: PlannedEdit) -> str:
    """Return the text for `apply_patch` that makes an edit, or an empty string if nothing changes."""
    new = edit.after.split("\n")[:-1]
    if edit.before is None:
        header = f"*** Add File: {edit.path}"
        body = [f"+{line}" for line in new]
    else:
        header = f"*** Update File: {edit.path}"
        body = list(_hunks(edit.before.split("\n")[:-1], new))
    if not body:
        return ""
    return "\n".join(["*** Begin Patch", header, *body, "*** End Patch"])


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of the hunks, each with just enough context to be applied in the right place.

    Codex applies a hunk at the first place, after the hunk before it, where it finds the hunk's old lines.
    """
    done = 0
    for start, end, added in _changed_regions(old, new):
        first = max(start - 1, done)
        last = end
        if first == last:  # A hunk with no old line at all would go to the end of the file.
            last += 1
        while first > done and _needs_more_context(old, done, first, last):
            first -= 1
        yield "@@"
        yield from (f" {line}" for line in old[first:start])
        yield from (f"-{line}" for line in old[start:end])
        yield from (f"+{line}" for line in added)
        yield from (f" {line}" for line in old[end:last])
        done = last


def _needs_more_context(old: list[str], done: int, first: int, last: int) -> bool:
    """Return whether `old[first:last]` is one blank line, or is also found earlier, from `done` on."""
    wanted = old[first:last]
    if wanted == [""]:
        return True
    return any(old[at] == wanted[0] and old[at : at + len(wanted)] == wanted for at in range(done, first))


def _changed_regions(old: list[str], new: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the start and the end of each run of old lines that changes, and the lines that replace it."""
    if len(old) == len(new):
        for number, line in enumerate(new):
            if line != old[number]:
                yield number, number + 1, [line]
        return
    shorter = min(len(old), len(new))
    head = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    yield head, len(old) - tail, new[head : len(new) - tail]


class CodexShell(FreshShell):
    """What the user's start-up files add to the shell in which Codex runs commands.

    The files are read as text, and nothing in them is run.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        text = "\n".join(self._read_scripts())
        aliases = "\n".join(_ALIASES.findall(text))
        functions = {"".join(names) for names in _FUNCTION.findall(text)}
        self._redefined = functions | set(_ALIAS_NAME.findall(aliases))
        self._changed = functions | set(_ALIAS_NAME.findall(_COLOURING.sub("", aliases)))
        self._has_other_options = bool(_OPTIONS.search(text))

    def redefines(self, program: str) -> bool:
        return program in self._redefined or self._has_other_options

    def changes_results_of(self, program: str) -> bool:
        return program in self._changed or self._has_other_options

    def _start_up_files(self) -> list[Path]:
        request = self._request
        home = request.folders.home
        if HOST.shell(request) == "zsh":
            folders = {home, request.environment("ZDOTDIR") or home, f"{home}/.config/zsh"}
            paths = [Path(folder, name) for folder in folders for name in _ZSH_FILES]
        else:
            paths = [Path(home, name) for name in _BASH_FILES]
            paths.append(Path(request.environment("BASH_ENV")))
        # Where Codex has saved the session's shell, that also shows what a framework has defined.
        saved = Path(request.folders.host, "shell_snapshots")
        paths += [path for path in saved.glob("*") if path.name.startswith(f"{request.caller.session}.")]
        return [path for path in paths if path.is_absolute()]

    def _read_scripts(self) -> Iterator[str]:
        """Yield the text of the start-up files, and of those that they source by a path we can work out."""
        pending = self._start_up_files()
        seen: set[Path] = set()
        while pending and len(seen) < _MAX_SCRIPTS:
            path = pending.pop(0)
            if path in seen:
                continue
            seen.add(path)
            data = system.read_file(str(path), _MAX_SCRIPT_BYTES) or b""
            text = _COMMENT.sub("", data.decode(errors="replace"))
            for word in _SOURCED.findall(text):
                if sourced := self._path_in(word):
                    pending.append(sourced)
            yield text

    def _path_in(self, word: str) -> Path | None:
        """Return the path that a word of a script expands to, or None if its quotes don't match."""
        try:
            name = "".join(shlex.split(word))
        except ValueError:
            return None
        name = re.sub(r"^~(?=/)", "$HOME", name)
        return Path(self._request.folders.home, _VARIABLE.sub(self._value_of, name))

    def _value_of(self, variable: re.Match[str]) -> str:
        value = self._request.environment(variable[1] or variable[2])
        return value or _VARIABLE.sub(self._value_of, variable[3] or "")


class CodexTranscript(Transcript):
    def fold(self, listing: Listing, record: Json) -> bool:
        """Codex lists only servers, which we note as `mcp__SERVER__*`."""
        if record.get("type") != "world_state":
            return False
        tools = as_object(body_of(record).get("state")).get("tools")
        if body_of(record).get("full"):
            listing.update({"loaded": [BASH, TOOL_SEARCH], "hasLoaded": True, "deferred": []})
            if tools is not None:  # A model that has no list has no editor either.
                listing["loaded"] += [EDIT, WRITE]
        # A server that has gone is listed with None in place of its description.
        servers = dict.fromkeys(listing["deferred"], "")
        servers |= {f"{name}__*": description for name, description in as_object(tools).items()}
        listing["deferred"] = [
            name for name in servers if name.startswith("mcp__") and servers[name] is not None
        ]
        return True

    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        if call := call_of(completed_item(record)):
            yield call

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        for call in self.calls_in(record):
            text, has_failed = result_of(completed_item(record))
            yield call.id, text, has_failed

    def prompt_in(self, record: Json) -> str | None:
        item = completed_item(record)
        if item.get("type") != "UserMessage":
            return None
        return result_text(item)

    def cwd_in(self, record: Json) -> str:
        if folder := as_text(body_of(record).get("cwd")):
            return folder
        return unquote(as_text(completed_item(record).get("cwd")).removeprefix("file://"))


transcript = CodexTranscript()
