"""Our entries in a settings file: add, update and remove them, and touch nothing else."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from router.base.codec import Json, as_list, as_object
from router.base.errors import UserError
from router.config.compiled import Config
from router.config.in_use import systems_in_use
from router.config.textfile import parse_object, read_text
from router.hosts.claude_code.launching import EVENTS, hook_command
from router.hosts.claude_code.matchers import pre_tool_matcher, routed_tools
from router.hosts.claude_code.settings import SettingsFiles, hooks_in, is_ours, matcher_covers, settings_path
from router.install.created import created_files
from router.install.files import FileChange, backup_path, check_links
from router.install.json_edit import rewrite
from router.model.folders import Folders
from router.model.request import Request
from router.state.store import Store

_TIMEOUT_SECONDS = 5


def our_entries(config: Config) -> Json:
    """Event -> our one matcher group."""
    entries: Json = {
        event: {"hooks": [{"type": "command", "command": hook_command(event), "timeout": _TIMEOUT_SECONDS}]}
        for event in EVENTS
    }
    entries["PreToolUse"] = {"matcher": pre_tool_matcher(config), **entries["PreToolUse"]}
    # A built-in's success is counted as its batch ends, which saves a process.
    entries["PostToolUse"] = {"matcher": "mcp__.*", **entries["PostToolUse"]}
    return entries


def settings_change(folders: Folders, scope: str, config: Config | None) -> FileChange:
    """The settings file with exactly our entries for `config`; with none, to uninstall."""
    entries = our_entries(config) if config else {}
    path = Path(settings_path(folders, scope))
    if scope != "user":
        check_links(path, folders, is_settings=True)
    before = read_text(path)
    settings = parse_object(before.text, path)
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in EVENTS):
        raise UserError(
            f'{path}: "hooks" must be an object of lists', "correct the file; it has not been changed"
        )
    merged = dict(hooks)
    installed = (is_ours(hook) for event in EVENTS for _, hook in hooks_in(settings, event))
    for event in dict.fromkeys([*hooks, *entries]):
        if isinstance(groups := hooks.get(event, []), list):
            merged[event] = _with_entry(groups, entries.get(event))
            if groups and not merged[event]:
                del merged[event]
    if merged == hooks:
        return FileChange(path, before, before.text)
    changed = settings | {"hooks": merged}
    if not merged:
        del changed["hooks"]
    if not changed and str(path) in created_files(Store(folders.launcher, dry=True)):
        return FileChange(path, before, "", removes=True, own_folders=(".claude",))
    # The local file may hold secrets and git ignores it; a backup beside it would get committed.
    backup = backup_path(path, folders, beside=scope != "local" and not any(installed))
    return FileChange(path, before, rewrite(before.text, changed, before.line_end), backup)


def _with_entry(groups: list[Any], entry: Json | None) -> list[Any]:
    kept: list[Any] = []
    for group in groups:
        hooks = as_list(as_object(group).get("hooks"))
        others = [hook for hook in hooks if not is_ours(hook)]
        if len(others) == len(hooks):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
        elif entry:
            kept.append(entry)
            entry = None
    return [*kept, entry] if entry else kept


def installed_hooks(files: SettingsFiles, event: str) -> list[tuple[str, str, str]]:
    """(scope, matcher, command) of each of our hooks on an event."""
    return [
        (scope, matcher, hook["command"])
        for scope, _, settings in files.layers
        for matcher, hook in hooks_in(settings, event)
        if is_ours(hook)
    ]


def installed_scopes(folders: Folders) -> list[str]:
    """The scopes whose own file, for this folder, has our entries."""
    return [
        scope
        for scope, path, settings in SettingsFiles(folders).layers
        if path == settings_path(folders, scope)
        and scope != "managed"
        and any(is_ours(hook) for _, hook in hooks_in(settings, "PreToolUse"))
    ]


def unmatched_tools(config: Config, request: Request) -> list[str]:
    """Routed tools that no installed matcher covers; none when we aren't installed."""
    matchers = [matcher for _, matcher, _ in installed_hooks(SettingsFiles(request.folders), "PreToolUse")]
    tools = routed_tools(config) + [f"mcp__{system['server']}__update_*" for system in systems_in_use(config)]
    return [
        tool
        for tool in tools
        if matchers and not any(matcher_covers(matcher, tool.replace("*", "x")) for matcher in matchers)
    ]
