"""The globs and folders that a user gives to `add-route`. A config has them relative to the project."""

from __future__ import annotations

import glob
import os
import shutil
from pathlib import Path

from router.front.errors import UserError


def stored_glob(text: str, project: Path) -> str:
    """Return a glob as the config must have it, wherever in the project the user has typed it."""
    text = text.strip()
    if not text:
        raise UserError("--path is empty", 'give it a glob, such as "dist/**"')
    if text.startswith("!") or ("{" in text and "," in text):
        raise UserError(
            f'"{text}" has ! or {{a,b}}, which the globs of a rule lack',
            "repeat --path for each glob, and use --except for the files to leave out",
        )
    start = _start(project)
    # As in .gitignore, a name with no slash fits at any depth, and a leading slash may mean the project.
    fits_any_depth = "/" not in text.rstrip("/") and text.strip("./") != ""
    if fits_any_depth and start == project:
        return text
    if fits_any_depth and "*" in text:
        text = f"**/{text}"

    relative = _in_project(text, project)
    if relative is None and text.startswith(("/", "~")):
        return text
    if relative is None:
        raise _outside(text, project)
    if relative == ".":
        return "./**"
    if "/" not in relative:
        return f"./{relative}"
    return relative


def stored_folder(text: str, project: Path) -> str:
    """Return a folder relative to the project. Raise UserError if it can't be one of the project's."""
    relative = _in_project(text.strip().removesuffix("/**"), project)
    if relative is None:
        raise _outside(text, project)
    if not text.strip() or (project / relative).is_file():
        raise UserError(f'--in "{text}" is not a folder', "for a rule on files, use --path")
    return relative


def _outside(text: str, project: Path) -> UserError:
    return UserError(f'"{text}" lies outside the project, {project}', "give a path inside the project")


def _start(project: Path) -> Path:
    """Return the folder from which the user's relative paths start, spelled as the project's folder is."""
    here = Path.cwd()
    if here.is_relative_to(project.resolve()):
        return project / here.relative_to(project.resolve())
    return project


def _in_project(text: str, project: Path) -> str | None:
    """Return a path relative to the project, or None if it lies elsewhere."""
    path = Path(os.path.normpath(_start(project) / os.path.expanduser(text)))
    if path.is_relative_to(project):
        return str(path.relative_to(project))
    if path.resolve().is_relative_to(project.resolve()):
        return str(path.resolve().relative_to(project.resolve()))
    return None


def names_files(text: str) -> bool:
    """Return whether a text that stands in place of a command is plainly a glob, a folder or a data file."""
    if " " in text or shutil.which(text):
        return False
    if "**" in text or text.startswith("*") or text.endswith("/"):
        return True
    if "/" not in text:
        return "." in text and ("*" in text or text.startswith(".") or os.path.isfile(text))
    if "*" in text:
        return not any(map(shutil.which, glob.glob(text)))
    return os.path.isdir(text)


def is_glob_among_paths(text: str) -> bool:
    """Return whether an exception to a rule on files names files, and not a command that may change them."""
    if os.path.exists(text):
        return True
    if " " in text:
        return os.path.isdir(os.path.dirname(text.partition("*")[0])) and "*" in text
    return any(mark in text for mark in "/*?[.") or text != text.lower()
