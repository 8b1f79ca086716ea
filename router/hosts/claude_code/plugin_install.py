"""Put the plugin among the user's skills, where it loads with no marketplace, and take it out again."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from router.base import system
from router.base.errors import UserError
from router.config.files import shipped
from router.config.textfile import read_text
from router.hosts.claude_code.launching import install_launcher
from router.hosts.claude_code.settings import PLUGIN_NAME, SettingsFiles
from router.install.files import FileChange
from router.model.folders import Folders

FILES = (
    *(".claude-plugin/plugin.json", "README.md", "bin/tool-router", "run", "skills/tool-router/SKILL.md"),
    *("hooks/hooks.json", "hooks/register.js", "hooks/resident.js", "hooks/waits.js", "hooks/batches.js"),
)
# `run` looks for this file, too.
MARK = "uses-installed-command"
_MARK_TEXT = "Written by `tool-router install-plugin`, which replaces the files here. Format 1.\n"
# The host writes these beside a mod.
_TYPES, _TYPE_SETTINGS = ".claude-plugin/types", "tsconfig.json"


def plugin_folder(folders: Folders) -> Path:
    return Path(folders.host, "skills", PLUGIN_NAME)


def plugin_changes(folders: Folders, is_wanted: bool) -> list[FileChange]:
    folder = plugin_folder(folders)
    if not (folder / MARK).is_file():
        if not is_wanted:
            return []
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise UserError(f"{folder} exists, and install-plugin didn't write it", "move it out of the way")
    texts = {name: Path(shipped("plugin"), name).read_text(encoding="utf-8") for name in FILES}
    # The mark comes first and goes last, so that a run that is cut short can be repeated.
    texts = {MARK: _MARK_TEXT} | texts if is_wanted else dict.fromkeys([*FILES, MARK], "")
    return [
        FileChange(folder / name, read_text(folder / name), text, removes=not is_wanted)
        for name, text in texts.items()
    ]


def finish_plugin(folders: Folders, is_wanted: bool) -> str:
    folder = plugin_folder(folders)
    if is_wanted:
        (folder / "bin/tool-router").chmod(0o755)
    elif (folder / _TYPES).parent.is_dir() and not (folder / FILES[0]).exists():
        shutil.rmtree(folder / _TYPES, ignore_errors=True)
        (folder / _TYPE_SETTINGS).unlink(missing_ok=True)
        for inner in (*sorted(folder.rglob("*"), reverse=True), folder):
            with contextlib.suppress(OSError):  # a file of the user's keeps its folders
                inner.rmdir()
    if any(name == PLUGIN_NAME for name, _ in SettingsFiles(folders).plugins()):
        return (
            f"a marketplace's copy is the one that loads; `claude plugin uninstall {PLUGIN_NAME}` removes it"
        )
    return ""


def prepare_environment(folder: str, host: str) -> None:
    """For the plugin's `set-up`: a launcher of its own, and the user's too if an older copy wrote that."""
    install_launcher(Folders("/", folder, lambda _: ""))
    users = Folders("/", host, lambda _: "")
    link = f"{users.launcher}/bin/python"
    if system.is_link(link) and Path(os.readlink(link)).is_relative_to(Path(folder).parent):
        install_launcher(users)
