"""Claude Code's settings files in every scope, the plugins that they enable, and their permission rules.

The rest of this package reads the settings through `SettingsFiles`.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from router.facts.disk import RealDisk
from router.front import system
from router.front.calls import split_tool
from router.front.checkouts import git_folder_of
from router.front.codec import Json, as_list, as_object, as_text, decode, encode, read_object
from router.front.paths import absolute, matches, matches_glob, parent
from router.front.request import Folders
from router.hosts.common.settings import entries_on, files_in, is_ours, values_at

PLUGIN_NAME = "tool-router"
MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"]
_NO_QUOTES = str.maketrans("", "", "'\"\\")


def settings_path(folders: Folders, scope: str) -> str:
    """Return the file of the user, project or local scope. It is empty if the user's folder is unknown."""
    if scope == "project":
        return f"{folders.project}/.claude/settings.json"
    if scope == "local":
        return f"{folders.project}/.claude/settings.local.json"
    if not folders.host:
        return ""
    return f"{folders.host}/settings.json"


def checkout_roots(folder: str) -> list[str]:
    """Return the root of the checkout that holds `folder`, and then, for a worktree, its main checkout's."""
    disk = RealDisk("")
    root = disk.nearest(".git", folder)  # For Claude Code, even an empty `.git` marks a repository.
    if not root:
        return []
    git_folder = git_folder_of(root, disk)
    shared = (disk.read_text(f"{git_folder}/commondir") or "").strip()
    if not shared or disk.is_folder(f"{root}/.git"):
        return [root]
    return [root, parent(absolute(shared, git_folder))]


class SettingsLayer(NamedTuple):
    """The settings from one file."""

    scope: str
    path: str
    settings: Json


class EnabledPlugin(NamedTuple):
    name: str
    folder: str


class SettingsFiles:
    """All the settings that apply to a project. `layers` holds them with the weakest first."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.layers: list[SettingsLayer] = []
        self.unreadable = ""  # The last file that exists and could not be parsed.
        self._plugins_hooks: dict[str, list[Json]] = {}
        self.session_plugins: list[EnabledPlugin] = []  # Those that the command line adds, once it is read.
        for scope in ("user", "project", "local"):
            self._add(scope, settings_path(folders, scope))
        for root in checkout_roots(folders.project):
            if root != folders.project:
                self._add("local", f"{root}/.claude/settings.local.json")
        if folders.host:
            self._add("managed", f"{folders.host}/remote-settings.json")
        for folder in MANAGED_FOLDERS:
            self._add("managed", f"{folder}/managed-settings.json")
            for path in files_in(f"{folder}/managed-settings.d", ".json"):
                self._add("managed", path)

    def _add(self, scope: str, path: str) -> None:
        if not system.status(path):
            return
        settings = _read_plain_json(path)
        if isinstance(settings, dict):
            self.layers.append(SettingsLayer(scope, path, settings))
        else:
            self.unreadable = path

    def values(self, *keys: str) -> list[object]:
        """Return the value of a nested key in each layer that sets it, with the weakest first."""
        return values_at([layer.settings for layer in self.layers], *keys)

    def last(self, *keys: str) -> object:
        """Return the value of a nested key in the strongest layer that sets it, or None."""
        return next(reversed(self.values(*keys)), None)

    def _plugin_switches(self) -> Json:
        """Return whether each plugin is turned on, by its `name@marketplace`."""
        switches: Json = {}
        for value in self.values("enabledPlugins"):
            switches |= as_object(value)
        return switches

    def installs(self) -> Json:
        """Return the installed plugins by their `name@marketplace`, whether they are enabled or not."""
        index = read_json(f"{self.folders.host}/plugins/installed_plugins.json")
        return as_object(index.get("plugins"))

    def plugins(self) -> list[EnabledPlugin]:
        """Return the installed plugins that are enabled."""
        switches = self._plugin_switches()
        if not any(switches.values()):
            return []
        plugins = []
        for full_name, installs in self.installs().items():
            for install in as_list(installs) or [installs]:
                folder = as_text(as_object(install).get("installPath"))
                if folder and switches.get(full_name):
                    plugins.append(EnabledPlugin(full_name.partition("@")[0], folder))
        return plugins

    def folder_plugins(self) -> list[EnabledPlugin]:
        """Return the plugins that lie among the skills, from where they load with no install."""
        switches = self._plugin_switches()
        plugins = []
        for place in (f"{self.folders.host}/skills", f"{self.folders.project}/.claude/skills"):
            for folder in files_in(place):
                name = as_text(plugin_manifest(folder).get("name"))
                if name and switches.get(f"{name}@skills-dir") is not False:
                    plugins.append(EnabledPlugin(name, folder))
        return plugins

    @cached_property
    def _lasting_plugins(self) -> list[EnabledPlugin]:
        return self.plugins() + self.folder_plugins()

    @property
    def all_plugins(self) -> list[EnabledPlugin]:
        """The plugins that are known to load, in whichever way."""
        return self._lasting_plugins + self.session_plugins

    def foreign_hooks(self, event: str) -> list[tuple[str, str, Json]]:
        """Return the file, the matcher and the hook itself for each of other people's hooks on an event."""
        sources = [(layer.path, layer.settings) for layer in self.layers]
        for plugin in self.all_plugins:
            if plugin.folder not in self._plugins_hooks:
                self._plugins_hooks[plugin.folder] = plugin_parts(plugin.folder, "hooks", "hooks/hooks.json")
            for part in self._plugins_hooks[plugin.folder]:
                sources.append((plugin.folder, {"hooks": part.get("hooks", part)}))
        hooks = []
        for path, settings in sources:
            hooks += [
                (path, matcher, hook) for matcher, hook in hooks_in(settings, event) if not is_ours(hook)
            ]
        return hooks


def _read_plain_json(path: str) -> object:
    """Return the value in a file, or None if it can't be read. Claude Code allows no comments in it."""
    data = system.read_file(path)
    if data is None:
        return None
    try:
        return decode(data.strip() or b"{}")
    except ValueError:
        return None


def read_json(path: str) -> Json:
    """Return the object in a JSON file, or an empty one if the file is missing or holds anything else."""
    return read_object(system.read_file(path))


def hooks_in(settings: Json, event: str) -> list[tuple[str, Json]]:
    """Return the matcher and the hook itself for each hook on an event."""
    hooks = []
    for group in map(as_object, entries_on(settings, event)):
        hooks += [(as_text(group.get("matcher")), as_object(hook)) for hook in as_list(group.get("hooks"))]
    return hooks


def plugin_manifest(folder: str) -> Json:
    return read_json(f"{folder}/.claude-plugin/plugin.json")


def plugin_parts(folder: str, key: str, default_file: str) -> list[Json]:
    """Return the objects that hold a plugin's hooks or its servers.

    One is in the default file. The manifest's `key` may hold more, or name the files that do.
    """
    declared = plugin_manifest(folder).get(key)
    parts = []
    for part in [default_file, *(as_list(declared) or [declared])]:
        if isinstance(part, str):
            parts.append(read_json(f"{folder}/{part}"))
        else:
            parts.append(as_object(part))
    return parts


def matcher_covers(matcher: str, tool: str) -> bool | None:
    """Return whether a hook's matcher covers a tool, or None if we can't tell.

    Claude Code reads a matcher as a list of names if it can, and otherwise as a regular expression.
    """
    if matcher in ("", "*", ".*"):
        return True
    if re.fullmatch(r"[\w|, -]+", matcher):
        return tool in [name.strip() for name in re.split("[|,]", matcher)]
    try:
        return re.search(matcher, tool) is not None
    except re.error:
        return None


class PermissionRule:
    """A rule such as `Bash(npm test:*)`, which has a tool and, in brackets, a specifier.

    Its methods say what it may match, and lean towards yes, because a wrong yes only costs a redirect. A
    rule that we can't parse has no specifier, so it covers its whole tool.
    """

    def __init__(self, kind: str, text: str, source: str) -> None:
        self.kind = kind
        self.text = text
        self.source = source
        name, bracket, rest = text.strip().partition("(")
        self.tool = next(iter(name.split()), "")
        self.is_parsed = name.strip() == self.tool and (not bracket or rest.endswith(")"))
        self.specifier = ""
        if self.is_parsed:
            self.specifier = rest.removesuffix(")").strip()

    def __str__(self) -> str:
        return f"the {self.kind} rule {self.text} in {self.source}"

    def names(self, tool: str) -> bool:
        """Return whether the rule is about this tool, or about its whole server."""
        server = split_tool(tool)[0]
        return matches(self.tool, tool) or (bool(server) and self.tool == f"mcp__{server}")

    @property
    def covers_whole_tool(self) -> bool:
        return self.specifier in ("", "*")

    @property
    def parameter(self) -> str:
        """The NAME of `Tool(NAME:VALUE)`. `Bash(git:*)` looks the same, so callers try both readings."""
        name, colon, _ = self.specifier.partition(":")
        if colon and name.strip().replace("-", "_").isidentifier():
            return name.strip()
        return ""

    @property
    def value(self) -> str:
        """The VALUE of `Tool(NAME:VALUE)`."""
        return self.specifier.partition(":")[2].strip()

    def covers_input(self, tool_input: Json) -> bool:
        """Return whether the rule is on a parameter, and a call gives that parameter a value that fits."""
        if self.parameter not in tool_input:
            return False
        given = tool_input[self.parameter]
        if not isinstance(given, str):
            given = encode(given).removesuffix(".0")
        return matches(_normalised(self.value), _normalised(given))

    def covers_command(self, command: str) -> bool:
        pattern = _normalised(self.specifier)
        if pattern.endswith(":*"):
            pattern = pattern.removesuffix(":*") + "*"
        text = _normalised(command)
        return matches(pattern or "*", text) or matches(pattern.removesuffix(" *"), text)

    def covers_any(self, paths: list[str], roots: list[str], home: str) -> bool:
        """Return whether the rule may cover any of the paths. A relative pattern may start at any root."""
        if "{" in self.specifier and "," in self.specifier:
            return True  # Whether Claude Code expands braces is not documented.
        patterns = set()
        for pattern in self._absolute_patterns(roots, home):
            # A rule that goes through a link also holds where the link leads.
            patterns |= {_widened(pattern).lower(), _widened(system.real_path(pattern)).lower()}
        lowered = {path.lower() for path in paths}
        return any(matches_glob(pattern, path, "/") for path in lowered for pattern in patterns)

    def _absolute_patterns(self, roots: list[str], home: str) -> list[str]:
        """`//x` is absolute and `~/x` is at home. Where other forms start varies, so all places are tried."""
        pattern = _widened(self.specifier)
        settings_folder = parent(self.source)
        if pattern.startswith("//"):
            readings = [pattern]
        elif pattern.startswith("~/") or pattern == "~":
            readings = [home + pattern[1:]]
        elif pattern.startswith("/"):
            readings = [root + pattern for root in (*roots, settings_folder, parent(settings_folder), "")]
        else:
            readings = [f"{root}/{pattern}" for root in (*roots, settings_folder)]
            is_anchored = pattern.startswith(("./", "../")) and "/" in pattern[2:]
            if not is_anchored:
                readings.append(f"/**/{pattern}")
        return [absolute(reading, "/") for reading in readings]


def _normalised(text: str) -> str:
    """Return text without the quotes, escapes, spacing and letter case in which two spellings may differ."""
    return " ".join(text.translate(_NO_QUOTES).lower().split())


def _widened(pattern: str) -> str:
    """Return a glob with `*` for each `?` and each class, escaped or not, so that either reading fits."""
    return re.sub(r"\[[^/]*\]|[\[?]", "*", pattern.replace("\\", ""))
