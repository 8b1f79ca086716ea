"""Install, remove and check the Claude Code plugin.

The plugin comes in two ways. `install-plugin` copies it among the user's skills, where it loads with no
marketplace and uses the user's own launcher. A marketplace's copy sets up an environment for itself, with
the script `plugin/set-up`.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from router import __version__
from router.config.textfile import read_text
from router.facts.live import LiveFacts
from router.front import system
from router.front.codec import Json, as_list, as_object, as_text
from router.front.config_cache import shipped
from router.front.errors import UserError
from router.front.request import Folders
from router.hosts.claude_code.settings import PLUGIN_NAME, SettingsFiles, plugin_manifest
from router.hosts.common.setup import NOTICE_SCRIPT, SAMPLE_COMMAND, trial_with
from router.install.changes import FileChange, taking_turns
from router.install.drafts import is_draft_folder
from router.install.launcher import write_launcher
from router.model.setup import OK, WARNING, Finding

_COMMAND = "bin/tool-router"
FILES = (
    ".claude-plugin/plugin.json",
    "README.md",
    _COMMAND,
    "run",
    "skills/tool-router/SKILL.md",
    "hooks/hooks.json",
    "hooks/register.js",
    "hooks/resident.js",
    "hooks/waits.js",
    "hooks/batches.js",
)
# This file shows that `install-plugin` wrote the folder. The script `plugin/run` looks for it too.
_MARK = "uses-installed-command"
_MARK_TEXT = "Written by `tool-router install-plugin`, which replaces the files here. Format 1.\n"
# Claude Code writes these beside a mod.
_TYPES_FOLDER = ".claude-plugin/types"
_TYPES_FILES = ("*.d.ts", "tsconfig.json", ".gitignore")
_TYPES_SETTINGS = "tsconfig.json"

PLUGIN_ROUTES = Finding(OK, "the plugin's process runs, and classifies `sed -i`")
SET_UP_UNDER_WAY = "the plugin's set-up is under way"
_OLDEST_VERSION = (2, 1, 337)
_INSTALL_PLUGIN = "run `tool-router install-plugin`"
_INSTALL_HOOKS = "run `tool-router install-hooks`"
# Each nested setting that keeps the plugin from routing, with the way out.
_FORBIDDING_SETTINGS = {
    ("disableAllHooks",): "remove it from your settings",
    ("allowManagedHooksOnly",): "remove it from your settings",
    ("pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"): _INSTALL_HOOKS,
}


def plugin_changes(folders: Folders, is_wanted: bool) -> list[FileChange]:
    """Return the changes that put the plugin among the user's skills, or that take it out again.

    The mark is written first and removed last, so that a run that is cut short can be repeated.
    """
    folder = _plugin_folder(folders)
    is_ours = (folder / _MARK).is_file()
    if is_wanted:
        if not is_ours and os.path.lexists(folder) and not _holds_no_file(folder):
            raise UserError(f"{folder} exists, and install-plugin didn't write it", "move it out of the way")
        return [_copy(folder, name) for name in (_MARK, *FILES) if not _is_linked(folder, name)]
    if not is_ours:
        return []
    names = (*_written_by_the_host(folder), *FILES, _MARK)
    return [_removal(folder, name) for name in names if not _is_linked(folder, name)]


def finish_plugin(folders: Folders, is_wanted: bool) -> str:
    """Finish once the `plugin_changes` are made. Return what else the user should know, if anything."""
    folder = _plugin_folder(folders)
    if is_wanted and not _is_linked(folder, _COMMAND):
        (folder / _COMMAND).chmod(0o755)
    if any(name == PLUGIN_NAME for name, _ in SettingsFiles(folders).plugins()):
        return (
            f"a marketplace's copy is the one that loads; `claude plugin uninstall {PLUGIN_NAME}` removes it"
        )
    return ""


def marketplace_removals(folders: Folders) -> list[str]:
    """Return the commands that remove the copies which a marketplace has installed."""
    commands = []
    for name, installs in SettingsFiles(folders).installs().items():
        if name.partition("@")[0] != PLUGIN_NAME:
            continue
        for install in as_list(installs) or [installs]:
            words = ["claude", "plugin", "uninstall", name]
            if (scope := as_object(install).get("scope")) in ("project", "local"):
                words += ["--scope", scope]
            commands.append(shlex.join(words))
    # Any other marketplace may offer more plugins than ours.
    if f"{PLUGIN_NAME}@{PLUGIN_NAME}" in SettingsFiles(folders).installs():
        commands.append(f"claude plugin marketplace remove {PLUGIN_NAME}")
    return list(dict.fromkeys(commands))


def prepare_environment(folder: str, host: str) -> None:
    """Write the launcher of a marketplace's copy in `folder`. The script `plugin/set-up` calls this by name.

    The user's launcher, in Claude Code's folder `host`, is renewed too if an older copy wrote it.
    """
    write_launcher(Folders("/", folder, lambda _: ""), NOTICE_SCRIPT)
    users_folders = Folders(host, host, lambda _: "")
    link = Path(users_folders.launcher, "bin", "python")
    if os.path.islink(link) and link.readlink().is_relative_to(Path(folder).parent):
        with taking_turns(users_folders):
            write_launcher(users_folders, NOTICE_SCRIPT)


def _plugin_folder(folders: Folders) -> Path:
    return Path(folders.host, "skills", PLUGIN_NAME)


def _copy(folder: Path, name: str) -> FileChange:
    """Return the change that writes this release's version of one of the plugin's files."""
    text = _MARK_TEXT
    if name != _MARK:
        text = Path(shipped("plugin"), name).read_text(encoding="utf-8")
    before = read_text(folder / name, lenient=True)
    # A file that differs from this release's may hold the user's edits.
    may_be_edited = before.text != text
    return FileChange(folder / name, before, text, keeps_backup=may_be_edited, discards=may_be_edited)


def _removal(folder: Path, name: str) -> FileChange:
    if name in (_MARK, *FILES):
        change = _copy(folder, name)  # It knows whether the file needs a backup.
    else:
        change = FileChange(folder / name, read_text(folder / name, lenient=True), "")
    return replace(change, text="", removes=True, own_folders=(folder.name, *Path(name).parts[:-1]))


def _written_by_the_host(folder: Path) -> list[str]:
    paths = [path for pattern in _TYPES_FILES for path in (folder / _TYPES_FOLDER).rglob(pattern)]
    names = sorted(str(path.relative_to(folder)) for path in paths if path.is_file())
    if _TYPES_FOLDER.encode() in (system.read_file(str(folder / _TYPES_SETTINGS)) or b""):
        names.append(_TYPES_SETTINGS)
    return names


def _is_linked(folder: Path, name: str) -> bool:
    """Return whether a link leads to this file. We make none, so it is the user's, and so is its target."""
    return Path(os.path.realpath(folder / name)) != Path(os.path.realpath(folder), name)


def _holds_no_file(folder: Path) -> bool:
    """Return whether a folder holds only what a killed command may have left: empty folders and drafts."""
    if not folder.is_dir():
        return False
    return all(
        is_draft_folder(path, [_MARK]) or (not path.is_symlink() and _holds_no_file(path))
        for path in folder.iterdir()
    )


def check_plugin(facts: LiveFacts, version: tuple[int, ...]) -> Iterator[Finding]:
    """Report whether the plugin, if there is one, can load in this version of Claude Code, and answers."""
    folders = facts.request.folders
    files = SettingsFiles(folders)
    if root := _enabled_copy(files, folders):
        if obstacle := _obstacle(files, version):
            yield obstacle
        elif Path(root, _MARK).exists():
            yield _check_process(folders.launcher, _INSTALL_PLUGIN, facts)
        else:
            yield from _check_own_environment(root, facts)
    is_ours = (_plugin_folder(folders) / _MARK).is_file()
    if is_ours and any(change.is_needed for change in plugin_changes(folders, is_wanted=True)):
        yield Finding(WARNING, "the plugin's files are not this release's", _INSTALL_PLUGIN)


def check_disabled_plugin(folders: Folders) -> Iterator[Finding]:
    """Report each copy of the plugin that the user has disabled, unless another copy is enabled."""
    files = SettingsFiles(folders)
    if _enabled_copy(files, folders):
        return
    installed = list(files.installs())
    if _plugin_folder(folders).exists():
        installed.append(f"{PLUGIN_NAME}@skills-dir")
    for name in installed:
        if name.partition("@")[0] == PLUGIN_NAME and files.last("enabledPlugins", name) is False:
            yield Finding(WARNING, "the plugin is disabled", f"run `claude plugin enable {name}`")


def live_transport(findings: list[Finding]) -> str:
    """Return "plugin" or "hooks", given the findings of an install in which routing works."""
    if PLUGIN_ROUTES in findings:
        return "plugin"
    return "hooks"


def sample_payload(event: str, folders: Folders) -> Json:
    """Return Claude Code's payload for an event about `SAMPLE_COMMAND`."""
    return {
        "hook_event_name": event,
        "session_id": "check",
        "cwd": folders.project,
        "tool_name": "Bash",
        "tool_input": {"command": SAMPLE_COMMAND},
        "tool_use_id": "check",
    }


def _enabled_copy(files: SettingsFiles, folders: Folders) -> str:
    """Return the folder of the copy that loads, or an empty string. A marketplace's copy comes first."""
    own = [(name, root) for name, root in files.folder_plugins() if Path(root) == _plugin_folder(folders)]
    for name, root in (*files.plugins(), *own):
        if name == PLUGIN_NAME:
            return root
    return ""


def _obstacle(files: SettingsFiles, version: tuple[int, ...]) -> Finding | None:
    """Return the reason why Claude Code won't let the plugin route, if there is one."""
    if version and version < _OLDEST_VERSION:
        fix = f"run `claude update`, or {_INSTALL_HOOKS}"
        return Finding(WARNING, "the plugin needs Claude Code 2.1.337", fix)
    for keys, fix in _FORBIDDING_SETTINGS.items():
        if files.last(*keys) is True:
            return Finding(WARNING, f"{keys[-1]} is set, so the plugin can't route", fix)
    return None


def _check_own_environment(root: str, facts: LiveFacts) -> Iterator[Finding]:
    """Check a marketplace's copy. Until this release's own folder is ready, an older one's routes."""
    release = as_text(plugin_manifest(root).get("version"))
    if release != __version__:
        problem = f"the marketplace's plugin is release {release}, and this command is {__version__}"
        yield Finding(WARNING, problem, "upgrade the older one, since both read the same config")
    homes = sorted(Path(facts.request.folders.host, "plugins", "data").glob(f"{PLUGIN_NAME}-*/{release}"))
    if not homes:
        yield Finding(WARNING, "the plugin's set-up has not begun", "start a session")
        return
    home = homes[0]
    if not (home / "ready").exists():
        yield _unfinished_set_up(home)
        ready_marks = sorted(home.parent.glob("*/ready"))
        if not ready_marks:
            return
        home = ready_marks[0].parent
    yield _check_process(f"{home}/tool-router/env", _retry_advice(home), facts)


def _unfinished_set_up(home: Path) -> Finding:
    asks_lock = [sys.executable, "-I", "-S", f"{shipped('plugin')}/lock.py", "is-held", str(home)]
    if subprocess.run(asks_lock, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
        return Finding(WARNING, SET_UP_UNDER_WAY, f"check again in a minute; {home}/log shows its progress")
    try:
        reason = (home / "failed").read_text(errors="replace")
    except OSError:
        return Finding(WARNING, "the plugin's set-up has not finished", _retry_advice(home))
    return Finding(WARNING, f"the plugin's set-up has failed: {reason}", _retry_advice(home))


def _retry_advice(home: Path) -> str:
    return f"start a session; if that doesn't help, see {home}/log"


def _check_process(launcher: str, fix: str, facts: LiveFacts) -> Finding:
    """Start the resident process from this launcher, and send it a sample call."""
    folders = facts.request.folders
    command = [f"{launcher}/bin/python", "-I", "-S", f"{launcher}/plugin.py", "serve"]
    # In `off` mode the process still classifies the call, but has no question for a host that isn't there.
    variables = {"CLAUDE_PROJECT_DIR": folders.project, "TOOL_ROUTER_MODE": "off"}
    with trial_with(facts.environment, variables) as trial:
        trial.run(command, f"1 PreToolUse {json.dumps(sample_payload('PreToolUse', folders))}\n")
        if trial.has_classified():
            return PLUGIN_ROUTES
    return Finding(WARNING, "the plugin's process doesn't answer", fix)
