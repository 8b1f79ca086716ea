"""What Claude Code's Bash tool has that a fresh shell lacks."""

from __future__ import annotations

from router.base import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.request import Request

# The host saves aliases and functions only once a first command runs. Until then, these show them.
_START_UP_FILES = (".bashrc", ".bash_aliases", ".zshrc")
_MOST_SNAPSHOTS = 4
_MAX_BYTES = 2 << 20


class ShellSetup:
    __slots__ = ("_definitions", "is_scripted")

    def __init__(self, request: Request) -> None:
        folders, session = request.folders, request.caller.session
        scripts = _files_in(f"{folders.host}/session-env/{session}") if session else []
        found = map(system.status, [request.environment("CLAUDE_ENV_FILE"), *scripts])
        self.is_scripted = any(file and file.st_size for file in found)
        snapshots = _files_in(f"{folders.host}/shell-snapshots")
        snapshots.sort(key=lambda path: ((file := system.status(path)) and file.st_mtime) or 0)
        paths = snapshots[-_MOST_SNAPSHOTS:] or [f"{folders.home}/{name}" for name in _START_UP_FILES]
        self._definitions = b"\n" + b"\n".join(system.read_file(path, _MAX_BYTES) or b"" for path in paths)

    def redefines(self, program: str) -> bool:
        """Whether the user's shell has an alias or a function of this name."""
        forms = ("alias {}=", "alias -- {}=", "\n{} ()", "\n{}()", "$'{} ()", "\nfunction {}(")
        return any(form.format(program).encode(errors="replace") in self._definitions for form in forms)


def _files_in(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in system.list_folder(folder)]
