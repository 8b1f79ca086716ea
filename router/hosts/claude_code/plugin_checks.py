"""Whether the plugin is installed, can load, and answers."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from router.base.codec import as_text
from router.config.files import shipped
from router.hosts.claude_code.plugin import has_older_hooks
from router.hosts.claude_code.plugin_install import MARK, plugin_changes, plugin_folder
from router.hosts.claude_code.settings import PLUGIN_NAME, SettingsFiles, plugin_manifest
from router.hosts.common.trial import SAMPLE, trial_with
from router.model.finding import OK, WARNING, Finding
from router.model.folders import Folders

PLUGIN_ROUTES = Finding(OK, "the plugin's process runs, and classifies `sed -i`")
UNDER_WAY = "the plugin's set-up is under way"
_OLDEST_HOST = (2, 1, 337)
_FORBIDDING = (
    ("disableAllHooks",),
    ("allowManagedHooksOnly",),
    ("pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"),
)
_HOOKS = "run `tool-router install-hooks`"


def check_plugin(folders: Folders, version: tuple[int, ...], environment: dict[str, str]) -> list[Finding]:
    """Empty when it is not installed or is disabled."""
    files = SettingsFiles(folders)
    own = [(name, root) for name, root in files.folder_plugins() if Path(root) == plugin_folder(folders)]
    root = next((root for name, root in (*files.plugins(), *own) if name == PLUGIN_NAME), "")
    if not root:
        return []
    if obstacle := _obstacle(files, folders, version):
        return [obstacle]
    if Path(root, MARK).exists():
        return [_check_process(folders.launcher, "run `tool-router install-plugin`", folders, environment)]
    return _check_own_environment(root, folders, environment)


def _obstacle(files: SettingsFiles, folders: Folders, version: tuple[int, ...]) -> Finding | None:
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
    return None


def _check_own_environment(root: str, folders: Folders, environment: dict[str, str]) -> list[Finding]:
    """A marketplace's copy sets up a folder for each version. Until that is ready, an earlier one routes."""
    release = as_text(plugin_manifest(root).get("version"))
    homes = sorted(Path(folders.host, "plugins", "data").glob(f"{PLUGIN_NAME}-*/{release}"))
    if not homes:
        return [Finding(WARNING, "the plugin's set-up has not begun", "start a session")]
    home, findings = homes[0], []
    if not (home / "ready").exists():
        findings.append(_unfinished_set_up(home))
        marks = sorted(home.parent.glob("*/ready"))
        if not marks:
            return findings
        home = marks[0].parent
    fix = f"start a session; if that doesn't help, see {home}/log"
    return [*findings, _check_process(f"{home}/tool-router/env", fix, folders, environment)]


def _unfinished_set_up(home: Path) -> Finding:
    question = [sys.executable, "-I", "-S", f"{shipped('plugin')}/lock.py", "is-held", str(home)]
    if subprocess.run(question, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
        return Finding(WARNING, UNDER_WAY, f"check again in a minute; {home}/log shows its progress")
    fix = f"start a session; if that doesn't help, see {home}/log"
    try:
        reason = (home / "failed").read_text(errors="replace")
    except OSError:
        return Finding(WARNING, "the plugin's set-up has not finished", fix)
    return Finding(WARNING, f"the plugin's set-up has failed: {reason}", fix)


def _check_process(launcher: str, fix: str, folders: Folders, environment: dict[str, str]) -> Finding:
    if _answers(launcher, folders, environment):
        return PLUGIN_ROUTES
    return Finding(WARNING, "the plugin's process doesn't answer", fix)


def check_disabled(folders: Folders) -> Iterator[Finding]:
    files = SettingsFiles(folders)
    installed = [
        *files.installs(),
        *([f"{PLUGIN_NAME}@skills-dir"] if plugin_folder(folders).exists() else ()),
    ]
    for name in installed:
        if name.partition("@")[0] == PLUGIN_NAME and files.last("enabledPlugins", name) is False:
            yield Finding(WARNING, "the plugin is disabled", f"run `claude plugin enable {name}`")


def check_drift(folders: Folders) -> Finding | None:
    is_ours = (plugin_folder(folders) / MARK).is_file()
    if is_ours and any(change.is_needed for change in plugin_changes(folders, is_wanted=True)):
        return Finding(
            WARNING, "the plugin's files are not this release's", "run `tool-router install-plugin`"
        )
    return None


def sample_payload(event: str, folders: Folders) -> str:
    call = {"tool_name": "Bash", "tool_input": {"command": SAMPLE}, "tool_use_id": "check"}
    return json.dumps({"hook_event_name": event, "session_id": "check", "cwd": folders.project, **call})


def _answers(launcher: str, folders: Folders, environment: dict[str, str]) -> bool:
    """In `off` mode it classifies the call, and has no question for a host that isn't there."""
    command = [f"{launcher}/bin/python", "-I", "-S", f"{launcher}/plugin.py", "serve"]
    with trial_with(
        environment | {"CLAUDE_PROJECT_DIR": folders.project, "TOOL_ROUTER_MODE": "off"}
    ) as trial:
        trial.run(command, f"1 PreToolUse {sample_payload('PreToolUse', folders)}\n")
        return trial.has_classified()
