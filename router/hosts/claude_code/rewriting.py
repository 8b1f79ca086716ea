"""Whether a call may be rewritten in this session of Claude Code.

After the plugin's mod has rewritten a call, the permission rules and every other hook see only the new
command. So we rewrite only if no other hook sees commands. `permissions` checks that no deny or ask rule
matches the original.
"""

from __future__ import annotations

from collections.abc import Iterator

from router.front.calls import BASH
from router.front.codec import as_texts
from router.front.paths import absolute
from router.front.request import Request
from router.hosts.claude_code import guards
from router.hosts.claude_code.permissions import Permissions
from router.hosts.claude_code.settings import (
    PLUGIN_NAME,
    EnabledPlugin,
    PermissionRule,
    SettingsFiles,
    plugin_manifest,
)
from router.hosts.common.protections import first_reason
from router.hosts.common.settings import Flags
from router.model.setup import NEEDS_PLUGIN
from router.rules.replacements import commands_in

_CALL_EVENTS = (
    "PreToolUse",
    "PermissionRequest",
    "PermissionDenied",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
)
_BUILT_IN_MODS = "cc-plugin-"  # The names of Claude Code's own mods start like this.


def obstacle_to_rewriting(files: SettingsFiles, permissions: Permissions, request: Request) -> str:
    """Return why no command may be rewritten in this session, as a clause, or an empty string."""
    is_live = bool(request.hook)
    if is_live and request.ask_host is None:
        return NEEDS_PLUGIN
    if is_live and request.caller.mods is None:
        return "the plugin's files are from an older release"
    if permissions.unreadable:
        return f"{permissions.unreadable} can't be read, and may hold a hook"
    if watcher := first_reason(_watchers(files, permissions, request)):
        return f"{watcher} may watch commands, and would never see the original"
    if not is_live and PLUGIN_NAME not in (name for name, _ in files.all_plugins):
        return NEEDS_PLUGIN
    return ""


def sandbox_crossing(files: SettingsFiles, original: str, rewritten: str) -> str:
    """Return a reason if a sandbox that is on may hold only one of the two commands, or an empty string."""
    entries = [entry for value in files.values("sandbox", "excludedCommands") for entry in as_texts(value)]
    if entries and _entries_covering(original, entries) != _entries_covering(rewritten, entries):
        return "the sandbox excludes only one of the two commands, so the agent should choose"
    return ""


def _entries_covering(text: str, entries: list[str]) -> list[str]:
    """Return the entries of `excludedCommands` that may cover a part of a command."""
    spellings = [each for command in commands_in(text) for each in (command.text, " ".join(command.argv))]
    covering = []
    for entry in entries:
        rules = [PermissionRule("sandbox", f"{BASH}({pattern})", "") for pattern in (entry, f"{entry} *")]
        if any(rule.covers_command(spelling) for rule in rules for spelling in spellings):
            covering.append(entry)
    return covering


def _watchers(files: SettingsFiles, permissions: Permissions, request: Request) -> Iterator[str]:
    """Yield a description of each hook and mod that may see a command. Some of the texts are empty."""
    for name in request.caller.mods or ():
        if name != PLUGIN_NAME and not name.startswith(_BUILT_IN_MODS):
            yield f"the mod {name}"
    if request.hook:
        flags = Flags(request.environment, "CLAUDE_PID")
        yield from _watchers_in_flags(flags)
        yield _take_in_folders(flags, files, permissions, request)
    yield guards.module_missing(files)
    for event in _CALL_EVENTS:
        yield permissions.hook_on(event, BASH)


def _watchers_in_flags(flags: Flags) -> Iterator[str]:
    """Yield each thing on the command line that may bring hooks which we can't read."""
    if not flags.is_known:
        yield "a hook on Claude Code's command line, which can't be read,"
    if "stream-json" in flags.values("--input-format"):
        yield "the program that drives this session"  # It registers its hooks over that stream.
    if flags.has("--agents") and any('"hooks"' in word for word in flags.words):
        yield "a hook in --agents"
    if flags.has("--plugin-url"):
        yield "a plugin from --plugin-url"


def _take_in_folders(flags: Flags, files: SettingsFiles, permissions: Permissions, request: Request) -> str:
    """Have the later checks cover the plugins and the folders that the command line adds.

    Describe a plugin that can't be read, or return an empty string.
    """
    project = request.folders.project
    listed = request.environment("CLAUDE_CODE_PLUGIN_DIRS").split(":")
    plugins = []
    for value in filter(None, [*flags.single_values("--plugin-dir"), *listed]):
        folder = absolute(value, project)
        name = plugin_manifest(folder).get("name")
        if not isinstance(name, str):
            return f"a plugin in {value}"
        plugins.append(EnabledPlugin(name, folder))
    files.session_plugins = plugins
    added = [absolute(value, project) for value in flags.values("--add-dir")]
    if plugins or added:
        permissions.read_definitions_again(added)
    return ""
