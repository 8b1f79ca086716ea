"""Add, update and remove our entries in a host's JSON file of hooks, and touch nothing else in it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from router.config.textfile import comments_in, parse_object, read_text
from router.front.codec import Json
from router.front.errors import UserError
from router.front.request import Folders
from router.hosts.common.settings import hooks_of, hooks_on, is_ours
from router.install.changes import FileChange, check_links
from router.install.json_edit import rewrite
from router.install.records import read_found_empty, read_installs


@dataclass
class HookFile:
    """The file in which a host looks for the hooks of one scope. Its "hooks" object has a list per event."""

    path: Path
    allows_comments: bool = False
    required_keys: Json = field(default_factory=dict)  # What a new file must hold besides its hooks.

    def change(self, entries: Json, events: Collection[str], folders: Folders, scope: str) -> FileChange:
        """Return the change that leaves exactly these entries of ours in the file, one for each event.

        `events` are all those that we ever hook. With no entries, the change uninstalls.
        """
        path = self.path
        if scope != "user":
            check_links(path, folders, is_settings=True)
        before = read_text(path)
        settings = parse_object(before.text, path, self.allows_comments)
        hooks = settings.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
            raise UserError(
                f'{path}: "hooks" must be an object of lists', "correct the file; it has not been changed"
            )

        users_keys = self._users_empty_keys(settings, events, folders)
        new_hooks = _with_entries(hooks, entries, users_keys)
        if new_hooks == hooks:
            return FileChange(path, before, before.text)
        new_settings = (settings or self.required_keys) | {"hooks": new_hooks}
        if not new_hooks and "hooks" not in users_keys:
            del new_settings["hooks"]

        is_emptied = new_settings == self.required_keys and not comments_in(before.text)
        if is_emptied and str(path) in read_installs(folders)["created"]:
            own_folders: tuple[str, ...] = ()
            if scope != "user":
                own_folders = path.relative_to(folders.project).parts[:-1]
            return FileChange(path, before, "", removes=True, own_folders=own_folders)
        text = rewrite(before.text, new_settings, before.line_end)
        return FileChange(path, before, text, keeps_backup=True, found_empty=users_keys)

    def _users_empty_keys(self, settings: Json, events: Collection[str], folders: Folders) -> list[str]:
        """Return the keys that the user had left empty before we installed: "hooks", or names of events."""
        keys = [event for event in events if settings.get("hooks", {}).get(event) == []]
        if settings.get("hooks") == {}:
            keys.append("hooks")
        if any(is_ours(hook) for event in events for hook in hooks_on(settings, event)):
            keys += read_found_empty(folders, self.path)
        return sorted(set(keys))


def _with_entries(hooks: Json, entries: Json, users_keys: list[str]) -> Json:
    """Return the "hooks" object with only these entries of ours. An event that we alone hooked is dropped."""
    new_hooks = dict(hooks)
    for event in dict.fromkeys([*hooks, *entries]):
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            continue
        new_hooks[event] = _with_entry(groups, entries.get(event))
        if groups and not new_hooks[event] and event not in users_keys:
            del new_hooks[event]
    return new_hooks


def _with_entry(groups: list[Any], entry: Json | None) -> list[Any]:
    """Return one event's list with `entry` as our only one, or with none of ours.

    Ours keeps its place, or comes last, because a host may know a trusted hook by its position.
    """
    kept: list[Any] = []
    for group in groups:
        hooks = hooks_of(group)
        others = [hook for hook in hooks if not is_ours(hook)]
        if len(others) == len(hooks):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
        elif entry:
            kept.append(entry)
            entry = None
    if entry:
        kept.append(entry)
    return kept
