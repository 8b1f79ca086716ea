"""The place where a command runs, and the answer to whether a replacement fits there."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.base.codec import Json, read_object
from router.base.paths import is_inside, lineage
from router.policy.checkouts import checkout_of, project_around
from router.policy.decision import Skip

if TYPE_CHECKING:
    from collections.abc import Callable

    from router.classify.command_line import CommandLine
    from router.policy.facts import Disk
    from router.policy.job import Job
    from router.shell.command import Command


@dataclass(eq=False, repr=False)
class Fit:
    """A replacement that may be named. One that may not be named raises Skip instead."""

    command: str  # The replacement's words, with any flag that this folder needs.
    doubt: str = ""  # Why the agent gets no ready command, as a clause. Empty when it gets one.


def cannot(reason: str) -> Skip:
    return Skip(f"can't do the job: {reason}")


class Folders:
    """Reads the files of one folder and of those above it, up to the root of its repository."""

    def __init__(self, disk: Disk, folder: str, project: str) -> None:
        self.disk = disk
        self.folder = disk.real_path(folder)
        own_project = project_around(self.folder, project, disk)
        # Whether the folder belongs to the project's repository, or to one of its worktrees.
        self.is_in_project = bool(own_project)
        self.project = own_project or project
        self.checkout = checkout_of(self.folder, disk)
        top = self.checkout or self.project
        # The folder itself comes first, and the root comes last.
        self.upward = [each for each in reversed(lineage(self.folder)) if is_inside(each, top)]

    def nearest(self, *names: str) -> str:
        """The closest folder that holds one of these files. Empty when there is none."""
        return next((folder for folder in self.upward if self.first_in(folder, *names)), "")

    def first_in(self, folder: str, *names: str) -> str:
        """The first of these files that the folder holds. Empty when it holds none."""
        return next((name for name in names if self.disk.exists(f"{folder}/{name}")), "")

    def text(self, path: str) -> str:
        """Empty for a file that is missing or too large."""
        return (self.disk.read_text(path) or "").removeprefix("\ufeff")

    def json(self, path: str) -> Json:
        return read_object(self.text(path).encode())

    def toml(self, path: str) -> Json:
        try:
            return tomllib.loads(self.text(path))
        except tomllib.TOMLDecodeError:
            return {}


class Site(Folders):
    """One matched command, with its folder and the other commands of its call."""

    def __init__(self, line: CommandLine, job: Job, replacement_of: Callable[[Command], str]) -> None:
        super().__init__(job.facts.disk, job.folder(), job.facts.place.project)
        self.line = line
        self.job = job
        # The words that another command of the call is swapped for. Empty when that command stays.
        self.replacement_of = replacement_of
        commands = job.analysis.commands
        self.earlier = commands[: commands.index(line.command)]
        self.later = commands[commands.index(line.command) + 1 :]

    def is_folder_known(self) -> bool:
        """False when only the shell knows the folder, or when the call may be about to make it."""
        if not self.line.command.cwd or not self.job.facts.host.knows_folder:
            return False
        if self.disk.is_folder(self.folder) or not self.job.facts.sees_files:
            return True
        return all(command.program == "cd" for command in self.earlier)

    def variables_set(self) -> list[str]:
        """The names of the variables that the call sets for this command."""
        exported = [word for each in self.earlier if each.program == "export" for word in each.words]
        return [*self.line.command.assigned, *(word.partition("=")[0] for word in exported)]

    def check_for_package_manager(self, manifest: str) -> None:
        """Raises Skip unless the files on disk show whose project the command works on."""
        if "/" in self.line.argv[0] or set(self.line.wrappers) - {"xargs"}:
            raise cannot("the command picks its own copy of the program")
        if not self.is_folder_known():
            raise cannot("the folder that the command runs in is not known, or is not there yet")
        if not self.is_in_project:
            raise cannot("the command runs outside this project's repository")
        written = [path for work in self.job.analysis.local for path in work.paths]
        is_started = any(command.args[:1] in (["init"], ["create"]) for command in self.earlier)
        if is_started or any(path.endswith(f"/{manifest}") for path in written):
            raise cannot(f"the call may write a {manifest} of its own")
