"""Read a host's settings files, the hook entries in them, and the host's command line.

Each host's `settings` module and its setup use this. A file that can't be parsed is noted, and never just
skipped, because it may hold a rule.
"""

from __future__ import annotations

import binascii
import pwd
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from router.config.textfile import blanked
from router.front import system
from router.front.codec import Json, as_list, as_object, as_text, as_texts, decode
from router.front.paths import absolute
from router.front.request import LAUNCHER, Environment

# Our hook entries set this to the id of the process that started them.
HOST_PROCESS = "TOOL_ROUTER_HOST_PID"
# Where macOS keeps the settings that an organisation sends to the machine.
MANAGED_PREFERENCES = "/Library/Managed Preferences"
# The names that the hosts' matchers give to their tools for reading and changing files, in lower case.
_FILE_TOOLS = frozenset(
    "apply_patch create edit glob grep multiedit read read_file replace view write write_file".split()
)


class Files:
    """Reads settings files, each once. `unreadable` names the last file or folder that could not be read."""

    def __init__(self) -> None:
        self._settings: dict[str, Json] = {}
        self.unreadable = ""

    def read(self, path: str) -> Json:
        """Return the settings in a file of TOML, a property list, or JSON. A missing file has none."""
        if path not in self._settings:
            self._settings[path] = self._load(path)
        return self._settings[path]

    def _load(self, path: str) -> Json:
        if not system.status(path) and not _is_hidden(path):
            return {}
        try:
            settings = _parse_file(path)
        except Exception:  # The property list parser alone raises many kinds of error.
            settings = None
        if not isinstance(settings, dict):
            self.unreadable = path
            return {}
        return settings

    def add(self, name: str, settings: Json) -> None:
        """Make settings that are a part of another file readable under `name`."""
        self._settings[name] = settings

    def add_toml(self, name: str, text: str, is_base64: bool = False) -> None:
        """Make TOML that another file holds as text readable under `name`."""
        try:
            if is_base64:
                text = binascii.a2b_base64(text).decode()
            self.add(name, _parse_toml(text))
        except ValueError:
            self.unreadable = name
            self.add(name, {})

    def paths_in(self, folder: str, suffix: str = "") -> list[str]:
        """Return the paths in a folder that end with `suffix`, and note a folder that we may not list."""
        paths = files_in(folder, suffix)
        if not paths and _is_hidden(f"{folder}/."):
            self.unreadable = folder
        return paths


def _is_hidden(path: str) -> bool:
    """Return whether we lack the permission to see if anything is there, as in a sandbox."""
    if system.is_missing(path) or system.status(path):
        return False
    return not system.is_missing(system.real_path(path))  # A link may lead nowhere.


def _parse_file(path: str) -> object:
    data = system.read_file(path)
    if data is None:
        return None
    if path.endswith(".toml"):
        return _parse_toml(data.decode("utf-8-sig"))
    if path.endswith(".plist"):
        import plistlib  # It is slow to load, and only a managed Mac has such a file.

        return plistlib.loads(data)
    return decode(blanked(data.decode("utf-8-sig", errors="replace")).strip() or "{}")


def _parse_toml(text: str) -> Json:
    import tomllib  # It is slow to load, and two of the hosts have no TOML.

    return tomllib.loads(text)


def files_in(folder: str, suffix: str = "") -> list[str]:
    """Return the paths in a folder that end with `suffix`."""
    return [f"{folder}/{name}" for name in system.list_folder(folder) if name.endswith(suffix)]


def managed_preferences(domain: str, user: str | None = None) -> list[str]:
    """Return the files that may hold an application's managed settings, for the machine and for a user.

    The user is this process's own, unless another is given.
    """
    paths = [f"{MANAGED_PREFERENCES}/{domain}.plist"]
    if user is None:
        try:
            user = pwd.getpwuid(system.user_id()).pw_name
        except KeyError:  # A container may run as a user that it doesn't list.
            return paths
    return [*paths, f"{MANAGED_PREFERENCES}/{user}/{domain}.plist"]


def values_at(layers: Iterable[Json], *keys: str) -> list[object]:
    """Return the value of a nested key in each of the layers that sets it."""
    values: list[object] = list(layers)
    for key in keys:
        values = [value[key] for value in values if isinstance(value, dict) and key in value]
    return values


def one_or_more(value: object) -> list[str]:
    """Return the strings of a setting that is one string or a list. Any other value is one empty string."""
    return as_texts(value) or [as_text(value)]


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a JSON value with `change` applied to each string in it, except the keys."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, str):
        return change(value)
    return value


def split_outside_brackets(text: str, separators: str) -> list[str]:
    """Split a list of rules such as `Read, Bash(a, b)` at the separators that are in no round brackets."""
    parts = [""]
    depth = 0
    for letter in text:
        if letter == "(":
            depth += 1
        elif letter == ")":
            depth -= 1
        if letter in separators and depth <= 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def split_rule(text: str) -> tuple[str, str]:
    """Return the tool of a rule such as `shell(npm test)`, and the text in its brackets."""
    tool, _, argument = text.removesuffix(")").partition("(")
    return tool, argument


def command_of(hook: object) -> str:
    """Return the shell command that a hook runs."""
    return as_text(as_object(hook).get("command") or as_object(hook).get("bash"))


def is_ours(hook: object) -> bool:
    """Return whether a hook runs our launcher."""
    return f'{LAUNCHER}";' in command_of(hook)


def entries_on(settings: Json, event: str) -> list[object]:
    """Return the entries for an event. An entry is a group of hooks, or in some hosts a single hook."""
    return as_list(as_object(settings.get("hooks")).get(event))


def hooks_of(entry: object) -> list[object]:
    """Return the hooks of one entry."""
    group = as_object(entry)
    if "hooks" in group:
        return as_list(group["hooks"])
    return [entry]


def hooks_on(settings: Json, event: str) -> list[object]:
    """Return all the hooks for an event."""
    return [hook for entry in entries_on(settings, event) for hook in hooks_of(entry)]


def hooks_beyond_file_tools(settings: Json, event: str) -> list[object]:
    """Return the hooks that may see a command or an MCP call. Only a matcher of file tools rules that out."""
    hooks = []
    for entry in entries_on(settings, event):
        matcher = as_text(as_object(entry).get("matcher"))
        if not _FILE_TOOLS.issuperset(matcher.lower().strip("^($)").split("|")):
            hooks += hooks_of(entry)
    return hooks


def plugin_hook_files(folder: str, manifests: Iterable[str], files: Files) -> list[str]:
    """Return the names under which `files` has the hooks of the plugin in `folder`.

    A manifest may name files of hooks, or hold the hooks itself.
    """
    names = [f"{folder}/hooks.json", f"{folder}/hooks/hooks.json"]
    for manifest in manifests:
        declared = files.read(f"{folder}/{manifest}").get("hooks", [])
        for number, entry in enumerate(as_list(declared) or [declared], 1):
            if isinstance(entry, str):
                names.append(absolute(entry, folder))
            elif inline := as_object(entry):
                name = f"{folder}/{manifest} (entry {number})"
                files.add(name, {"hooks": inline.get("hooks", inline)})
                names.append(name)
    return names


class Flags:
    """The host's command line. A command such as `explain-call` has no host, and so finds no flags."""

    def __init__(self, environment: Environment, variable: str = HOST_PROCESS) -> None:
        """`variable` holds the id of the host's process."""
        words = _command_line(environment(variable))
        self.is_known = words is not None
        self.words = words or []

    def has(self, *names: str) -> bool:
        return any(word.partition("=")[0] in names for word in self.words)

    def single_values(self, name: str) -> list[str]:
        """Return the value of each use of a flag that takes one value."""
        values = [after for word, after in pairwise(self.words) if word == name]
        return values + [word.partition("=")[2] for word in self.words if word.startswith(f"{name}=")]

    def values(self, *names: str) -> list[str]:
        """Return every value that may belong to these flags, each of which takes a list."""
        values = []
        flag = ""
        for word in self.words:
            value = word
            if word.startswith("-"):
                flag, _, value = word.partition("=")
            if flag in names:
                values += split_outside_brackets(value, ",")
        return values


def _command_line(process_id: str) -> list[str] | None:
    """Return the words after the name of the host's program, or None if the system doesn't show them."""
    if not process_id:
        return []
    if not process_id.isdecimal():
        return None
    import psutil  # It is slow to load, and most answers need no flags.

    try:
        process = psutil.Process(int(process_id))
        words = process.cmdline()
        # A sandbox puts processes of its own between the host and the hook. Each has the hook's command
        # among its words.
        while any(f"{HOST_PROCESS}=$PPID" in word for word in words):
            parent = process.parent()
            # In a sandbox with its own list of processes, the first of them is not the host either.
            if parent is None or parent.pid <= 1:
                return None
            process = parent
            words = process.cmdline()
    except (psutil.Error, OSError):
        return None
    if not words:
        return None
    return words[1:]
