"""Read a host's files and flags. What can't be parsed is noted, since it may hold a rule."""

from __future__ import annotations

from router.base import system
from router.base.codec import decode
from router.hosts.common.entries import hooks_on, is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from router.base.codec import Json
    from router.model.request import Environment

    HookReader = Callable[[Json, str], list[object]]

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

    def add(self, name: str, settings: Json) -> str:
        """Make settings that are part of another file readable under `name`, and return the name."""
        self._read[name] = settings
        return name

    def add_toml(self, name: str, text: str, is_base64: bool = False) -> str:
        import binascii
        import tomllib

        try:
            return self.add(name, tomllib.loads(binascii.a2b_base64(text).decode() if is_base64 else text))
        except ValueError:
            self.unreadable = name
            return self.add(name, {})

    def paths_in(self, folder: str, suffix: str = "") -> list[str]:
        paths = files_in(folder, suffix)
        if not paths and _is_hidden(f"{folder}/."):
            self.unreadable = folder
        return paths

    def _parse(self, path: str) -> Json:
        if not system.status(path) and not _is_hidden(path):
            return {}
        try:
            value = _parsed(path, system.read_file(path))
        except Exception:
            value = None
        if not isinstance(value, dict):
            self.unreadable = path
            return {}
        return value

    def foreign_hook(self, paths: Iterable[str], events: Iterable[str], hooks: HookReader = hooks_on) -> str:
        """The first hook of someone else's on these events, in words."""
        for path in paths:
            for event in events:
                if not all(map(is_ours, hooks(self.read(path), event))):
                    return f"the {event} hook in {path}"
        return ""


def _is_hidden(path: str) -> bool:
    """Whether we lack the permission to see if anything is there, as in a sandbox."""
    if system.is_missing(path) or system.status(path):
        return False
    return not system.is_missing(system.real_path(path))  # A link may lead nowhere.


def _parsed(path: str, data: bytes | None) -> object:
    if data is None:
        return None
    if path.endswith(".toml"):
        import tomllib

        return tomllib.loads(data.decode("utf-8-sig"))
    if path.endswith(".plist"):
        import plistlib

        return plistlib.loads(data)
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
    """The host's command line. A command such as `explain-call` has no host, and so knows of no flags."""

    __slots__ = ("is_known", "words")

    def __init__(self, environment: Environment, variable: str = HOST_PROCESS) -> None:
        """`variable` holds the id of the host's process."""
        process = environment(variable)
        words: list[str] | None = None if process else []
        if process.isdecimal():
            from router.hosts.common.command_line import words_of_host

            words = words_of_host(int(process), f"{HOST_PROCESS}=$PPID")
        self.is_known = words is not None
        self.words = words or []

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
