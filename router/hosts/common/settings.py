"""Read a host's files and flags. What can't be parsed is noted, since it may hold a rule."""

from __future__ import annotations

from router.base import system
from router.base.codec import decode
from router.hosts.common.entries import hooks_on, is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from router.base.codec import Json
    from router.model.request import Environment

# Our hook entries set this to the id of the process that started them.
HOST_PROCESS = "TOOL_ROUTER_HOST_PID"


class Files:
    __slots__ = ("_read", "unreadable")

    def __init__(self) -> None:
        self._read: dict[str, Json] = {}
        self.unreadable = ""

    def read(self, path: str) -> Json:
        """TOML, or JSON that may have comments. A missing file is empty."""
        if path not in self._read:
            self._read[path] = self._parse(path)
        return self._read[path]

    def _parse(self, path: str) -> Json:
        if not system.status(path):
            return {}
        try:
            value = _parsed(path, system.read_file(path))
        except Exception:
            value = None
        if not isinstance(value, dict):
            self.unreadable = path
            return {}
        return value

    def foreign_hook(self, paths: Iterable[str], events: Iterable[str]) -> str:
        for path in paths:
            settings = self.read(path)
            if event := next(
                (each for each in events if not all(map(is_ours, hooks_on(settings, each)))), ""
            ):
                return f"the {event} hook in {path}"
        return ""


def _parsed(path: str, data: bytes | None) -> object:
    if data is None:
        return None
    if path.endswith(".toml"):
        import tomllib

        return tomllib.loads(data.decode("utf-8-sig"))
    # Comments on lines of their own are common, and the general way is slow to load.
    lines = (line for line in data.splitlines() if not line.lstrip().startswith(b"//"))
    try:
        return decode(b"\n".join(lines).strip() or b"{}")
    except ValueError:
        from router.config.textfile import blanked

        return decode(blanked(data.decode("utf-8-sig")))


def files_in(folder: str, suffix: str) -> list[str]:
    return [f"{folder}/{name}" for name in system.list_folder(folder) if name.endswith(suffix)]


class Flags:
    """The host's command line, where the system shows it."""

    __slots__ = ("words",)

    def __init__(self, environment: Environment, variable: str = HOST_PROCESS) -> None:
        """`variable` holds the id of the host's process."""
        process = environment(variable)
        data = system.read_file(f"/proc/{process}/cmdline") if process.isdigit() else None
        self.words = (data or b"").decode(errors="replace").split("\0")[1:-1]

    def has(self, *names: str) -> bool:
        return any(word.partition("=")[0] in names for word in self.words)

    def values(self, *names: str) -> list[str]:
        """All that may belong to these flags, each of which takes a list."""
        values, is_inside = [], False
        for word in self.words:
            if word.startswith("-"):
                name, has_value, word = word.partition("=")
                is_inside = name in names
                if not has_value:
                    continue
            values += _split(word) if is_inside else []
        return values


def _split(text: str) -> list[str]:
    """At the commas that are in no brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]
