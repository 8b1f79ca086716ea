"""Our entries in a settings file: add, update and remove them, and touch nothing else."""

from __future__ import annotations

from pathlib import Path

from router.base.codec import Json
from router.config.compiled import Config
from router.config.in_use import systems_in_use
from router.hosts.claude_code.launching import EVENTS, hook_command
from router.hosts.claude_code.matchers import pre_tool_matcher, routed_tools
from router.hosts.claude_code.settings import SettingsFiles, hooks_in, matcher_covers, settings_path
from router.hosts.common.entries import is_ours
from router.hosts.common.hook_file import hooks_change
from router.install.files import FileChange
from router.model.folders import Folders
from router.model.request import Request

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
    return hooks_change(path, folders, scope, entries, EVENTS)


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
