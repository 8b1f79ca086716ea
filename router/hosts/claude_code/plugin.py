"""What our plugin's mod and hooks need from Python. This module is a `hosts.protocol.Plugin`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from router.base import system
from router.base.codec import Json, as_text, encode, read_object
from router.classify.word_test import IGNORED, word_test
from router.config.compiled import EXPENSIVE, Config
from router.hosts.claude_code.host import MOD_VARIABLE
from router.hosts.claude_code.matchers import pre_tool_matcher
from router.hosts.claude_code.settings import SettingsFiles, hooks_in
from router.hosts.common.entries import is_ours
from router.model.folders import Folders

if TYPE_CHECKING:
    from router.model.request import Environment

_NOTHING = "(?!)"
_READY = "tool-router is ready. `/tool-router:tool-router` explains it, and adds rules."


def terms(config: Config | None, folders: Folders) -> Json:
    built_in = config.tools_by_server[""] if config else {}
    expensive = [name for name, entry in built_in.items() if entry["cost"] == EXPENSIVE]
    return {
        "isLive": not has_older_hooks(folders),
        "before": pre_tool_matcher(config) if config else _NOTHING,
        "after": f"^({'|'.join(['mcp__.*', *expensive])})$",
        "ignored": IGNORED,
        "commands": {"Bash": word_test(config, "Bash") if config else _NOTHING},
    }


def has_own_hook(hook: str, folders: Folders) -> bool:
    if not system.is_file(f"{folders.launcher}/bin/python"):
        return False
    layers = SettingsFiles(folders).layers
    return any(is_ours(entry) for _, _, settings in layers for _, entry in hooks_in(settings, hook))


def has_older_hooks(folders: Folders) -> bool:
    """Those of an install that knows no plugin, and so would answer as well."""
    return not system.is_file(f"{folders.launcher}/plugin.py") and has_own_hook("PreToolUse", folders)


def greeting(environment: Environment) -> str:
    is_new = environment("TOOL_ROUTER_LAUNCHER") and _is_first("ready", environment)
    return encode({"systemMessage": _READY}) if is_new else ""


def with_notice(output: str, hook: str, folders: Folders, environment: Environment) -> str:
    """By the first prompt, a mod that can run has said so."""
    is_loaded = environment(MOD_VARIABLE).partition(":")[0] == (environment("CLAUDE_PID") or None)
    if hook != "UserPromptSubmit" or is_loaded or has_own_hook("PreToolUse", folders):
        return output
    if not _is_first("no-mod", environment):
        return output
    root = environment("CLAUDE_PLUGIN_ROOT")
    command = f'"{root}/bin/tool-router"' if folders.own_launcher else "tool-router"
    notice = (
        "tool-router's plugin can't route here: it needs Claude Code 2.1.337 or newer, with mods allowed. "
        f"To route by command hooks, run `{command} install-hooks --scope user`."
    )
    reply = read_object(output.encode())
    return encode(reply | {"systemMessage": f"{as_text(reply.get('systemMessage'))}\n{notice}".strip()})


def _is_first(notice: str, environment: Environment) -> bool:
    """Of two sessions, only one can make the folder."""
    if not (data := environment("CLAUDE_PLUGIN_DATA")):
        return False
    try:
        os.makedirs(f"{data}/told/{notice}")
    except OSError:
        return False
    return True
