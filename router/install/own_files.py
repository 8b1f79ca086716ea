"""Find and delete the tool's own files: the launcher, and what `scripts/install` made.

These may lie among a user's files. So we delete only what we can show to be ours, and follow no link.
"""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from router import bundle
from router.config.caching import default_cache_path
from router.front.config_cache import shipped
from router.front.request import Environment, Folders, as_folder, below
from router.install.drafts import clear_drafts
from router.install.launcher import NOTICE

_COMMAND = "tool-router"
# An environment gets this name as its deletion begins, by which a later run knows what a kill has left.
_DOOMED = "venv.removed-by-tool-router"


def launcher_files(folders: Folders) -> list[Path]:
    """Return our files in the launcher's folder, in the order in which to delete them."""
    folder = Path(folders.launcher)
    if not folders.launcher or folder.is_symlink() or (folder / "pyvenv.cfg").exists():
        return []
    python = folder / "bin" / "python"
    names = [script.name for script in Path(shipped("hooks")).glob("*.py")]
    names += [bundle.FILE_NAME, Path(default_cache_path(folders)).name, NOTICE, f"{NOTICE}.told"]
    names += ["lock", "installs.json.new", "installs.json"]
    files = [folder / name for name in names if (folder / name).is_file()]
    if python.is_symlink() and not python.parent.is_symlink():
        # Without this link, no hook starts. So none meets a launcher that is half gone.
        files.insert(0, python)
    return files


def remove_launcher(folders: Folders) -> None:
    """Delete the launcher, and the folders that this leaves empty."""
    folder = Path(folders.launcher)
    if not folders.launcher or folder.is_symlink():
        return
    for file in launcher_files(folders):
        file.unlink(missing_ok=True)
    clear_drafts(folder)
    remove_if_empty(folder / "bin", folder, folder.parent)


def remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):  # It is missing, is a link, or holds something of the user's.
            folder.rmdir()


class ScriptInstall:
    """The environment that `scripts/install` makes, and the link to the command in it."""

    def __init__(self, home: str, environment: Environment) -> None:
        data = as_folder(environment("XDG_DATA_HOME")) or below(home, ".local/share")
        self.venv = Path(data, _COMMAND, "venv")
        self._doomed = self.venv.with_name(_DOOMED)
        self._link = Path(home, ".local/bin", _COMMAND)
        self._is_known = bool(home)

    def paths(self) -> list[Path]:
        """Return those of its parts that exist and are ours."""
        if not self._is_known:
            return []
        paths = []
        command = self.venv / "bin" / _COMMAND
        if self._link.is_symlink() and self._link.readlink() == command:
            paths.append(self._link)
        if self.venv.parent.is_symlink():
            return paths
        if self._doomed.is_dir() and not self._doomed.is_symlink():
            paths.append(self._doomed)
        if not self.venv.is_symlink() and (self.venv / "pyvenv.cfg").is_file() and os.path.lexists(command):
            paths.append(self.venv)
        return paths

    def remove(self) -> None:
        """Delete them.

        This process may be running from the environment, and must import nothing afterwards.
        """
        for path in self.paths():
            if path == self._link:
                path.unlink()
                continue
            path.rename(self._doomed)
            shutil.rmtree(self._doomed)
        if self._is_known:
            remove_if_empty(self.venv.parent)


def how_to_remove_package(prefix: Path) -> str:
    """Return the command that removes our package from the environment at `prefix`."""
    if (prefix / "pipx_metadata.json").is_file():
        return f"pipx uninstall {_COMMAND}"
    if (prefix / "uv-receipt.toml").is_file():
        return f"uv tool uninstall {_COMMAND}"
    return shlex.join([str(prefix / "bin" / "python"), "-m", "pip", "uninstall", _COMMAND])
