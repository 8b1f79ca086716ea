"""Put the plugin among the user's skills, where it loads with no marketplace, and take it out again."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from router.base import system
from router.base.errors import UserError
from router.config.files import shipped
from router.config.textfile import TextFile, read_text
from router.hosts.claude_code.launching import install_launcher
from router.hosts.claude_code.settings import PLUGIN_NAME, SettingsFiles
from router.install.drafts import is_draft_folder
from router.install.files import FileChange
from router.install.turns import taking_turns
from router.model.folders import Folders

FILES = (
    *(".claude-plugin/plugin.json", "README.md", "bin/tool-router", "run", "skills/tool-router/SKILL.md"),
    *("hooks/hooks.json", "hooks/register.js", "hooks/resident.js", "hooks/waits.js", "hooks/batches.js"),
)
_COMMAND = "bin/tool-router"
# `run` looks for this file, too.
MARK = "uses-installed-command"
_MARK_TEXT = "Written by `tool-router install-plugin`, which replaces the files here. Format 1.\n"
# The host writes these beside a mod.
_TYPES, _TYPE_SETTINGS = ".claude-plugin/types", "tsconfig.json"
_TYPE_FILES = ("*.d.ts", "tsconfig.json", ".gitignore")


def plugin_folder(folders: Folders) -> Path:
    return Path(folders.host, "skills", PLUGIN_NAME)


def plugin_changes(folders: Folders, is_wanted: bool) -> list[FileChange]:
    """The mark comes first and goes last, so that a run that is cut short can be repeated."""
    folder = plugin_folder(folders)
    is_ours = (folder / MARK).is_file()
    if not is_wanted:
        return _removals(folder) if is_ours else []
    if not is_ours and os.path.lexists(folder) and not _holds_no_file(folder):
        raise UserError(f"{folder} exists, and install-plugin didn't write it", "move it out of the way")
    return [_change(folder, name, is_wanted=True) for name in (MARK, *FILES) if not _is_linked(folder, name)]


def _removals(folder: Path) -> list[FileChange]:
    own = [_change(folder, name, is_wanted=False) for name in (*FILES, MARK) if not _is_linked(folder, name)]
    hosts = [
        _removal(folder, name, read_text(folder / name, lenient=True))
        for name in _written_by_the_host(folder)
        if not _is_linked(folder, name)
    ]
    return hosts + own


def _change(folder: Path, name: str, is_wanted: bool) -> FileChange:
    text = _MARK_TEXT if name == MARK else Path(shipped("plugin"), name).read_text(encoding="utf-8")
    before = read_text(folder / name, lenient=True)
    change = FileChange(folder / name, before, text) if is_wanted else _removal(folder, name, before)
    # A file that differs from this release's may hold the user's edits.
    may_be_edited = before.text != text
    return replace(change, keeps_backup=may_be_edited, discards=may_be_edited)


def _removal(folder: Path, name: str, before: TextFile) -> FileChange:
    own_folders = (folder.name, *Path(name).parts[:-1])
    return FileChange(folder / name, before, "", removes=True, own_folders=own_folders)


def _written_by_the_host(folder: Path) -> list[str]:
    types = [path for pattern in _TYPE_FILES for path in (folder / _TYPES).rglob(pattern) if path.is_file()]
    names = sorted(str(path.relative_to(folder)) for path in types)
    if _TYPES.encode() in (system.read_file(str(folder / _TYPE_SETTINGS)) or b""):
        names.append(_TYPE_SETTINGS)
    return names


def _is_linked(folder: Path, name: str) -> bool:
    """We make no link here, so one is the user's, and so is whatever it leads to."""
    return Path(os.path.realpath(folder / name)) != Path(os.path.realpath(folder), name)


def _holds_no_file(folder: Path) -> bool:
    """A killed command may have left empty folders, or a draft."""
    return folder.is_dir() and all(
        is_draft_folder(path, [MARK]) or (not path.is_symlink() and _holds_no_file(path))
        for path in folder.iterdir()
    )


def finish_plugin(folders: Folders, is_wanted: bool) -> str:
    folder = plugin_folder(folders)
    if is_wanted and not _is_linked(folder, _COMMAND):
        (folder / _COMMAND).chmod(0o755)
    if any(name == PLUGIN_NAME for name, _ in SettingsFiles(folders).plugins()):
        return (
            f"a marketplace's copy is the one that loads; `claude plugin uninstall {PLUGIN_NAME}` removes it"
        )
    return ""


def prepare_environment(folder: str, host: str) -> None:
    """For the plugin's `set-up`: a launcher of its own, and the user's too if an older copy wrote that."""
    install_launcher(Folders("/", folder, lambda _: ""))
    users = Folders(host, host, lambda _: "")
    link = f"{users.launcher}/bin/python"
    if system.is_link(link) and Path(os.readlink(link)).is_relative_to(Path(folder).parent):
        with taking_turns(users):
            install_launcher(users)
