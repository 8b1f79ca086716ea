"""What Claude Code's Bash tool has that a fresh shell lacks."""

from __future__ import annotations

from router.base import system
from router.hosts.claude_code.transcript import read_listing
from router.state.health import empty_listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.health import Cursor, Listing
    from router.model.request import Request

# The host saves aliases and functions only once a first command runs. Until then, these show them.
_START_UP_FILES = (".bashrc", ".bash_aliases", ".zshrc")
_MOST_SNAPSHOTS = 4
_MAX_BYTES = 2 << 20
# A session that has one of these tools leaves the system's grep and find in its shell.
_SEARCH_TOOLS = frozenset(("Grep", "Glob"))
_OWN_SEARCHES = b"\nfunction grep {"
_FILE_TOOL_SETTINGS = (
    "CLAUDE_CODE_GLOB_HIDDEN",
    "CLAUDE_CODE_GLOB_NO_IGNORE",
    "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS",
)


class ShellSetup:
    __slots__ = ("_definitions", "_request", "_snapshots", "is_scripted", "narrows_file_tools")

    def __init__(self, request: Request) -> None:
        folders, session = request.folders, request.caller.session
        scripts = _files_in(f"{folders.host}/session-env/{session}") if session else []
        found = map(system.status, [request.environment("CLAUDE_ENV_FILE"), *scripts])
        self.is_scripted = any(file and file.st_size for file in found)
        snapshots = _files_in(f"{folders.host}/shell-snapshots")
        snapshots.sort(key=lambda path: ((file := system.status(path)) and file.st_mtime) or 0)
        self._snapshots = [_text_of(path) for path in snapshots[-_MOST_SNAPSHOTS:]]
        texts = self._snapshots or [_text_of(f"{folders.home}/{name}") for name in _START_UP_FILES]
        self._definitions = b"\n" + b"\n".join(texts)
        self._request = request
        self.narrows_file_tools = any(map(request.environment, _FILE_TOOL_SETTINGS))

    def redefines(self, program: str) -> bool:
        """Whether the user's shell has an alias or a function of this name."""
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
            listing, _ = read_listing(self._request.caller.transcript, start, self._request.clock)
        if _has_search_tool(listing):
            return False
        # The snapshots may be those of other sessions, so they count for less than the tool list.
        saved = {_OWN_SEARCHES in snapshot for snapshot in self._snapshots}
        if listing["hasLoaded"]:
            return None if saved == {False} else True
        if len(saved) > 1:
            return None
        return saved != {False}


def _has_search_tool(listing: Listing) -> bool:
    return not _SEARCH_TOOLS.isdisjoint([*listing["loaded"], *listing["deferred"]])


def _defines(definitions: bytes, program: str) -> bool:
    forms = ("alias {}=", "alias -- {}=", "\n{} ()", "\n{}()", "$'{} ()", "\nfunction {}(")
    return any(form.format(program).encode(errors="replace") in definitions for form in forms)


def _text_of(path: str) -> bytes:
    return system.read_file(path, _MAX_BYTES) or b""


def _files_in(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in system.list_folder(folder)]
