"""Whether the plugin is installed, can load, and answers."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

from router.base import system
from router.base.codec import as_text
from router.hosts.claude_code.plugin import has_older_hooks
from router.hosts.claude_code.plugin_install import MARK, plugin_changes, plugin_folder
from router.hosts.claude_code.settings import PLUGIN_NAME, SettingsFiles, plugin_manifest
from router.model.finding import OK, WARNING, Finding
from router.model.folders import Folders
from router.reports.history import read_log

_OLDEST_HOST = (2, 1, 337)
_PATIENCE = 20
_FORBIDDING = (
    ("disableAllHooks",),
    ("allowManagedHooksOnly",),
    ("pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"),
)
_HOOKS = "run `tool-router install-hooks`"


def check_plugin(folders: Folders, version: tuple[int, ...], environment: dict[str, str]) -> Finding | None:
    """None when it is not installed, and `OK` when it is what routes."""
    files = SettingsFiles(folders)
    own = [(name, root) for name, root in files.folder_plugins() if Path(root) == plugin_folder(folders)]
    root = next((root for name, root in (*files.plugins(), *own) if name == PLUGIN_NAME), "")
    if not root:
        return None
    if version and version < _OLDEST_HOST:
        return Finding(WARNING, "the plugin needs Claude Code 2.1.337", f"run `claude update`, or {_HOOKS}")
    for keys in _FORBIDDING:
        if files.last(*keys) is True:
            fix = _HOOKS if len(keys) > 1 else "remove it from your settings"
            return Finding(WARNING, f"{keys[-1]} is set, so the plugin can't route", fix)
    if has_older_hooks(folders):
        return Finding(
            WARNING, "the plugin gives way to the hooks of an older install", f"upgrade it, and {_HOOKS}"
        )
    if Path(root, MARK).exists():
        launcher, fix = folders.launcher, "run `tool-router install-plugin`"
    else:
        release = as_text(plugin_manifest(root).get("version"))
        homes = sorted(Path(folders.host, "plugins", "data").glob(f"{PLUGIN_NAME}-*/{release}"))
        home = homes[0] if homes else Path(root)
        launcher, fix = f"{home}/tool-router/env", f"start a session; if that doesn't help, see {home}/log"
        if not (home / "ready").exists():
            state = "has failed" if (home / "failed").exists() else "has not finished"
            return Finding(WARNING, f"the plugin's set-up {state}", fix if homes else "start a session")
    if not _answers(launcher, folders, environment):
        return Finding(WARNING, "the plugin's process doesn't answer", fix)
    return Finding(OK, "the plugin's process runs, and classifies `sed -i`")


def check_drift(folders: Folders) -> Finding | None:
    is_ours = (plugin_folder(folders) / MARK).is_file()
    if is_ours and any(change.is_needed for change in plugin_changes(folders, is_wanted=True)):
        return Finding(
            WARNING, "the plugin's files are not this release's", "run `tool-router install-plugin`"
        )
    return None


def _answers(launcher: str, folders: Folders, environment: dict[str, str]) -> bool:
    """In `off` mode it classifies the call, and has no question for a host that isn't there."""
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "sed -i s/a/b/ sample.txt"},
        "tool_use_id": "check",
    }
    payload = json.dumps({"session_id": "check", "cwd": folders.project, **call})
    with tempfile.TemporaryDirectory() as state:
        own = {"TOOL_ROUTER_HOME": state, "CLAUDE_PROJECT_DIR": folders.project, "TOOL_ROUTER_MODE": "off"}
        if not system.is_file(python := f"{launcher}/bin/python"):
            return False
        try:
            subprocess.run(
                [python, "-I", "-S", f"{launcher}/plugin.py", "serve"],
                input=f"1 PreToolUse {payload}\n".encode(),
                env=environment | own,
                capture_output=True,
                timeout=_PATIENCE,
            )
        except (OSError, subprocess.TimeoutExpired):
            return False
        records = [record for folder in Path(state).glob("projects/*") for record in read_log(str(folder))]
    return any(record.get("classes") == ["local-modify"] for record in records)
