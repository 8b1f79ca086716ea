"""Gather what a drafter must know about a project: its instructions, its tasks and its lockfiles.

All of it is sent to a model, so nothing is read from outside the project. No program is run.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from router.config.packs import shipped_packs
from router.front.config import Config
from router.front.request import Folders
from router.importing.instruction_files import InstructionFile, InstructionReader
from router.importing.own_folders import MOST_FOLDERS, own_folders
from router.importing.tasks import tasks_in

__all__ = ["InstructionFile", "Project", "gather"]


@dataclass
class Project:
    """What a project says and has. Every path is relative to the project's folder."""

    instructions: list[InstructionFile] = field(default_factory=list)
    # The names of tasks by runner: "package scripts", "make", "just" or "mise". For a folder below the root,
    # the key also names that, as in "package scripts in apps/web".
    tasks: dict[str, list[str]] = field(default_factory=dict)
    lockfiles: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # A sentence for the user on each thing not read.


def gather(folders: Folders, config: Config, reads_personal_files: bool = True) -> Project:
    """Read the project. Raise UserError if its instructions are too large for one prompt."""
    root = Path(folders.project).resolve()
    found = own_folders(root)
    reader = InstructionReader(root, reads_personal_files)
    project = Project(reader.read_all(found), left_out=reader.left_out)
    if len(found) == MOST_FOLDERS:
        project.left_out.append(f"Only the {MOST_FOLDERS:,} folders nearest to the root were searched.")

    lockfile_names = shipped_packs()["generated-files"].signs.files
    for folder in found:
        for runner, names in tasks_in(folder, root).items():
            project.tasks[f"{runner} in {folder.name}" if folder.name else runner] = names
        project.lockfiles += [
            Path(folder.name, name).as_posix() for name in lockfile_names if name in folder.entries
        ]
    return project
