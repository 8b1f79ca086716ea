"""Claude Code's settings files, in every scope, and the plugins that they enable."""

from __future__ import annotations

from router.base import system
from router.base.codec import as_list, as_object, as_text, decode, read_object
from router.hosts.claude_code.repository import checkout_roots
from router.hosts.common.entries import is_ours

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.model.folders import Folders

PLUGIN_NAME = "tool-router"
MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"]


def settings_path(folders: Folders, scope: str) -> str:
    if scope == "user":
        return folders.host and f"{folders.host}/settings.json"
    return f"{folders.project}/.claude/settings{'.local' if scope == 'local' else ''}.json"


class SettingsFiles:
    """`layers` holds (scope, path, settings), weakest first."""

    __slots__ = ("folders", "layers", "unreadable")

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.layers: list[tuple[str, str, Json]] = []
        self.unreadable = ""
        for scope in ("user", "project", "local"):
            self._add(scope, settings_path(folders, scope))
        for root in checkout_roots(folders.project):
            if root != folders.project:
                self._add("local", f"{root}/.claude/settings.local.json")
        self._add("managed", folders.host and f"{folders.host}/remote-settings.json")
        for folder in filter(system.status, MANAGED_FOLDERS):
            self._add("managed", f"{folder}/managed-settings.json")
            for name in system.list_folder(drop_ins := f"{folder}/managed-settings.d"):
                if name.endswith(".json"):
                    self._add("managed", f"{drop_ins}/{name}")

    def _add(self, scope: str, path: str) -> None:
        if not system.status(path):
            return
        data = system.read_file(path)
        try:
            settings = None if data is None else decode(data.strip() or b"{}")
        except ValueError:
            settings = None
        if isinstance(settings, dict):
            self.layers.append((scope, path, settings))
        else:
            self.unreadable = path

    def values(self, *keys: str) -> list[object]:
        """What each layer that sets this nested key says, weakest first."""
        found: list[object] = [settings for _, _, settings in self.layers]
        for key in keys:
            found = [value[key] for value in found if isinstance(value, dict) and key in value]
        return found

    def last(self, *keys: str) -> object:
        return next(reversed(self.values(*keys)), None)

    def _enabled_plugins(self) -> Json:
        return {name: on for value in self.values("enabledPlugins") for name, on in as_object(value).items()}

    def folder_plugins(self) -> list[tuple[str, str]]:
        """(name, folder) of each plugin that loads, with no install, from among the skills."""
        places = (f"{self.folders.host}/skills", f"{self.folders.project}/.claude/skills")
        folders = (f"{place}/{name}" for place in places for name in system.list_folder(place))
        named = ((as_text(plugin_manifest(folder).get("name")), folder) for folder in folders)
        return [
            (name, folder)
            for name, folder in named
            if name and self._enabled_plugins().get(f"{name}@skills-dir") is not False
        ]

    def installs(self) -> Json:
        """By `name@marketplace`, whether enabled or not."""
        index = read_object(system.read_file(f"{self.folders.host}/plugins/installed_plugins.json"))
        return as_object(index.get("plugins"))

    def plugins(self) -> list[tuple[str, str]]:
        """(name, folder) of each installed plugin that is enabled."""
        enabled = self._enabled_plugins()
        if not any(enabled.values()):
            return []
        return [
            (name.partition("@")[0], folder)
            for name, installs in self.installs().items()
            for install in map(as_object, as_list(installs) or [installs])
            if enabled.get(name) and (folder := as_text(install.get("installPath")))
        ]

    def foreign_hooks(self, event: str) -> list[tuple[str, str, Json]]:
        """(file, matcher, hook) for each of other people's hooks on an event."""
        sources = [(path, settings) for _, path, settings in self.layers]
        for _, folder in (*self.plugins(), *self.folder_plugins()):
            sources += [
                (folder, {"hooks": part.get("hooks", part)})
                for part in plugin_parts(folder, "hooks", "hooks/hooks.json")
            ]
        return [
            (path, matcher, hook)
            for path, settings in sources
            for matcher, hook in hooks_in(settings, event)
            if not is_ours(hook)
        ]


def hooks_in(settings: Json, event: str) -> list[tuple[str, Json]]:
    groups = map(as_object, as_list(as_object(settings.get("hooks")).get(event)))
    return [
        (as_text(group.get("matcher")), as_object(hook))
        for group in groups
        for hook in as_list(group.get("hooks"))
    ]


def plugin_manifest(folder: str) -> Json:
    return read_object(system.read_file(f"{folder}/.claude-plugin/plugin.json"))


def plugin_parts(folder: str, key: str, default_file: str) -> list[Json]:
    """A plugin gives hooks or servers in a usual file, and inline or as more files in its manifest."""
    declared = plugin_manifest(folder).get(key)
    parts = [default_file, *(as_list(declared) or [declared])]
    return [
        read_object(system.read_file(f"{folder}/{part}")) if isinstance(part, str) else as_object(part)
        for part in parts
    ]


def matcher_covers(matcher: str, tool: str) -> bool | None:
    """As the host reads a matcher: a list of names, or else a regular expression. None when we can't tell."""
    if matcher in ("", "*", ".*"):
        return True
    if all(letter.isalnum() or letter in "_-|, " for letter in matcher):
        return tool in [name.strip() for name in matcher.replace(",", "|").split("|")]
    import re

    try:
        return re.search(matcher, tool) is not None
    except re.error:
        return None
