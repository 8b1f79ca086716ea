"""Whether a call may be rewritten in this session of Claude Code.

After the plugin's mod has rewritten a call, the permission rules and every other hook see only the new
command. So we rewrite only where nothing but the rules could have had a say on the original, and those
have none.
"""

from __future__ import annotations

from collections.abc import Iterator

from router.front import system
from router.front.calls import BASH
from router.front.paths import absolute
from router.front.request import Request
from router.hosts.claude_code import guards
from router.hosts.claude_code.permissions import Permissions
from router.hosts.claude_code.settings import (
    PLUGIN_NAME,
    EnabledPlugin,
    SettingsFiles,
    plugin_manifest,
)
from router.hosts.common.protections import first_reason
from router.hosts.common.settings import Flags
from router.model.setup import NEEDS_PLUGIN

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
        return "the plugin's files are an older release's"
    if not is_live and PLUGIN_NAME not in (name for name, _ in files.all_plugins):
        return NEEDS_PLUGIN
    if permissions.unreadable:
        return f"{permissions.unreadable} can't be read, and may hold a hook"
    if watcher := first_reason(_watchers(files, permissions, request)):
        return f"{watcher} may watch commands, and would never see the original"
    return ""


def _watchers(files: SettingsFiles, permissions: Permissions, request: Request) -> Iterator[str]:
    """Yield a description of each hook and mod that may see a command. Some of the texts are empty."""
    for name in request.caller.mods or ():
        if name != PLUGIN_NAME and not name.startswith(_BUILT_IN_MODS):
            yield f"the mod {name}"
    if request.hook:
        yield from _watchers_in_flags(files, request)
    yield guards.module_missing(files)
    for event in _CALL_EVENTS:
        yield permissions.hook_on(event, BASH)


def _watchers_in_flags(files: SettingsFiles, request: Request) -> Iterator[str]:
    """Yield what the command line may add. The plugins in folders that it names are added to `files`."""
    flags = Flags(request.environment, "CLAUDE_PID")
    if not flags.is_known:
        yield "a hook on Claude Code's command line, which can't be read,"
    if "stream-json" in flags.values("--input-format"):
        yield "the program that drives this session"  # It registers its hooks over that stream.
    if flags.has("--agents") and any('"hooks"' in word for word in flags.words):
        yield "a hook in --agents"
    if flags.has("--plugin-url"):
        yield "a plugin from --plugin-url"
    listed = request.environment("CLAUDE_CODE_PLUGIN_DIRS").split(":")
    for value in filter(None, [*flags.single_values("--plugin-dir"), *listed]):
        folder = absolute(value, request.folders.project)
        name = plugin_manifest(folder).get("name")
        if not isinstance(name, str) or not system.is_folder(folder):
            yield f"a plugin in {value}"
        else:
            files.session_plugins.append(EnabledPlugin(name, folder))
