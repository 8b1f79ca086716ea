"""What the plugin's mod and hooks need to be told. The resident process calls these functions.

That process lives for a whole session and must stay small, so this module imports nothing of the installer.
"""

from __future__ import annotations

from pathlib import Path

from router.config.host_filters import IGNORED, folder_test, obstacle_test, word_test
from router.front import system
from router.front.codec import Json, as_text, encode, read_object
from router.front.config import EXPENSIVE, Config
from router.front.hosts.claude_code import MOD_VARIABLE
from router.front.request import Environment, Folders
from router.hosts.claude_code.matchers import pre_tool_matcher
from router.hosts.claude_code.settings import SettingsFiles, hooks_in
from router.hosts.common.settings import is_ours

_MATCHES_NOTHING = "(?!)"
_READY = "tool-router is ready. `/tool-router:tool-router` explains it, and adds rules."


def terms(config: Config | None) -> Json:
    """Return the patterns that tell the mod which calls to wait for. Its type `Terms` explains them."""
    before = commands = folders = obstacles = _MATCHES_NOTHING
    after = ["mcp__.*"]
    asks = False
    if config:
        asks = any(config.routes[name]["mode"] == "ask" for name in config.firm_rules)
        before = pre_tool_matcher(config)
        commands = word_test(config, "Bash")
        folders = folder_test(config) or _MATCHES_NOTHING
        obstacles = obstacle_test(config) or _MATCHES_NOTHING
        after += [name for name, entry in config.tools_by_server[""].items() if entry["cost"] == EXPENSIVE]
    return {
        "isLive": True,  # The mod that release 0.2 installed routes only if it finds this.
        "before": before,
        "after": f"^({'|'.join(after)})$",
        "ignored": IGNORED,
        "folders": folders,
        "asks": asks,
        "obstacles": obstacles,
        "commands": {"Bash": commands},
    }


def has_own_hook(hook: str, folders: Folders) -> bool:
    """Return whether an installed command hook answers this event, so that the plugin need not."""
    if not all(system.is_file(f"{folders.launcher}/{name}") for name in ("bin/python", "plugin.py")):
        return False  # Hooks do nothing without a launcher that works.
    layers = SettingsFiles(folders).layers
    return any(is_ours(entry) for _, _, settings in layers for _, entry in hooks_in(settings, hook))


def greeting(environment: Environment) -> str:
    """Return a hook's output that tells the user, just once, that the plugin has set itself up."""
    if environment("TOOL_ROUTER_LAUNCHER") and _is_first_time("ready", environment):
        return encode({"systemMessage": _READY})
    return ""


def with_notice(output: str, hook: str, folders: Folders, environment: Environment) -> str:
    """Return a hook's output, with a notice added the first time that the mod turns out not to load.

    By the first prompt, a mod that can run has said so in `MOD_VARIABLE`.
    """
    host_id = environment("CLAUDE_PID")
    is_mod_loaded = bool(host_id) and environment(MOD_VARIABLE).partition(":")[0] == host_id
    if hook != "UserPromptSubmit" or is_mod_loaded or has_own_hook("PreToolUse", folders):
        return output
    if not _is_first_time("no-mod", environment):
        return output
    command = "tool-router"
    if folders.own_launcher:
        command = f'"{environment("CLAUDE_PLUGIN_ROOT")}/bin/tool-router"'
    notice = (
        "tool-router's plugin can't route here: it needs Claude Code 2.1.337 or newer, with mods allowed. "
        f"To route by command hooks, run `{command} install-hooks --scope user`."
    )
    reply = read_object(output.encode())
    message = f"{as_text(reply.get('systemMessage'))}\n{notice}".strip()
    return encode(reply | {"systemMessage": message})


def _is_first_time(notice: str, environment: Environment) -> bool:
    """Return True only once for each notice. Of two sessions that ask at once, only one makes the folder."""
    data_folder = environment("CLAUDE_PLUGIN_DATA")
    if not data_folder:
        return False
    try:
        Path(data_folder, "told", notice).mkdir(parents=True)
    except OSError:
        return False
    return True
