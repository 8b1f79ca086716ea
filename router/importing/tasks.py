"""List the tasks that a folder defines for its runners, by reading their files. No runner is started."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path

from router.front.codec import as_object, read_object
from router.importing.own_folders import Folder, real_path_inside, text_inside
from router.policy.fit.task_runners import task_files_of

_MAKE_RULE = re.compile(r"^([^\s:#=][^\n:#=]*):(?!:{0,2}=)", re.MULTILINE)
_MAKE_TARGET = re.compile(r"\w[\w./-]*")
_MAKE_INCLUDE = re.compile(r"^[-s]?include +(.+)", re.MULTILINE)
_JUST_RECIPE = re.compile(r"^(?:alias +([\w-]+) *:=|@?([\w-]+)(?: [^\n:]*)?:(?!=))", re.MULTILINE)
_JUST_IMPORT = re.compile(r"""^import\?? +['"](.+)['"]""", re.MULTILINE)
_OTHER_MISE_FILES = (".config/mise.toml", ".config/mise/config.toml", ".mise/config.toml", "mise/config.toml")
_MISE_TASK_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")


def tasks_in(folder: Folder, root: Path) -> dict[str, list[str]]:
    """Return the names of the folder's tasks, for each runner that has any there."""
    tasks = {
        "package scripts": _package_scripts(folder, root),
        "make": _make_targets(folder, root),
        "just": _just_recipes(folder, root),
        "mise": _mise_tasks(folder, root),
    }
    return {runner: list(dict.fromkeys(names)) for runner, names in tasks.items() if names}


def _package_scripts(folder: Folder, root: Path) -> list[str]:
    manifest = read_object(_task_file("npm run", folder, root).encode())
    return list(as_object(manifest.get("scripts")))


def _make_targets(folder: Folder, root: Path) -> list[str]:
    text = _task_file("make", folder, root)
    for name in " ".join(_MAKE_INCLUDE.findall(text)).split():
        # A makefile often includes .env, of which no word may reach the prompt.
        if name.lower().endswith((".mk", ".make", "makefile")):
            text += "\n" + text_inside(folder.path / name, root)
    text = re.sub(r"(?ms)^define .*?(^endef|\Z)", "", text).replace("\\\n", " ")
    targets = " ".join(_MAKE_RULE.findall(text)).split()
    return [target for target in targets if _MAKE_TARGET.fullmatch(target)]


def _just_recipes(folder: Folder, root: Path) -> list[str]:
    text = _task_file("just", folder, root)
    for name in _JUST_IMPORT.findall(text):
        if name.lower().endswith((".just", "justfile")):
            text += "\n" + text_inside(folder.path / name, root)
    return [alias or recipe for alias, recipe in _JUST_RECIPE.findall(text)]


def _mise_tasks(folder: Folder, root: Path) -> list[str]:
    names: list[str] = []
    for name in _possible(folder, (*task_files_of("mise run"), *_OTHER_MISE_FILES)):
        try:
            names += as_object(tomllib.loads(text_inside(folder.path / name, root)).get("tasks"))
        except (ValueError, RecursionError):
            continue
    for name in _possible(folder, _MISE_TASK_FOLDERS):
        if home := real_path_inside(folder.path / name, root):
            scripts = sorted(path for path in home.rglob("*") if path.is_file())
            names += [":".join(path.relative_to(home).with_suffix("").parts) for path in scripts]
    return names


def _task_file(runner: str, folder: Folder, root: Path) -> str:
    """Return the text of the file that a runner would read in this folder, or an empty string."""
    if names := _possible(folder, task_files_of(runner)):
        return text_inside(folder.path / names[0], root)
    return ""


def _possible(folder: Folder, paths: tuple[str, ...]) -> list[str]:
    """Return the paths whose first part is in the folder, which spares a look at the disk for the others."""
    return [path for path in paths if path.partition("/")[0] in folder.entries]
