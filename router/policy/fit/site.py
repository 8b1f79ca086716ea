"""What all the checks in this package share: the site at which a command runs, and their answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.front.checkouts import checkout_of, project_around
from router.front.classify.command_line import CommandLine
from router.front.codec import Json, read_object
from router.front.paths import is_inside, lineage
from router.front.shell.command import Command, Word
from router.model.facts import Disk
from router.policy.job import Job, cannot

if TYPE_CHECKING:
    from router.model.config import Translation

# The JavaScript package manager that each of these programs belongs to.
NODE_MANAGERS = {
    "npm": "npm", "npx": "npm", "pnpm": "pnpm", "pnpx": "pnpm", "yarn": "yarn", "bun": "bun", "bunx": "bun",
}  # fmt: skip


@dataclass(eq=False, repr=False)
class Fit:
    """A replacement that may be named. For one that may not be named, a check raises Skip instead."""

    command: str  # The replacement's words, with any flag that this folder needs.
    doubt: str = ""  # Why the agent gets no ready command, as a clause. It is empty when it gets one.


class ProjectFiles:
    """Reads the files of one folder and of those above it, up to the root of its repository."""

    def __init__(self, disk: Disk, folder: str, project: str) -> None:
        self.disk = disk
        self.folder = disk.real_path(folder)
        own_project = project_around(self.folder, project, disk)
        # Whether the folder belongs to the project's repository, or to one of its worktrees.
        self.is_in_project = bool(own_project)
        self.project = own_project or project
        self.checkout = checkout_of(self.folder, disk)
        root = self.checkout or self.project
        # The folder itself comes first, and the root comes last.
        self.upward = [above for above in reversed(lineage(self.folder)) if is_inside(above, root)]

    def nearest(self, *names: str) -> str:
        """Return the closest folder that holds one of these files, or an empty string."""
        for folder in self.upward:
            if self.first_in(folder, *names):
                return folder
        return ""

    def first_in(self, folder: str, *names: str) -> str:
        """Return the first of these files that the folder holds, or an empty string."""
        for name in names:
            if self.disk.exists(f"{folder}/{name}"):
                return name
        return ""

    def text(self, path: str) -> str:
        """Return a file's text, which is empty if the file is missing or too large."""
        return (self.disk.read_text(path) or "").removeprefix("\ufeff")

    def nearest_text(self, name: str) -> str:
        """Return the text of the closest file of this name, which is empty if there is none."""
        if folder := self.nearest(name):
            return self.text(f"{folder}/{name}")
        return ""

    def json(self, path: str) -> Json:
        """Return the object in a JSON file, which is empty if the file is missing or not valid."""
        return read_object(self.text(path).encode())

    def managers_with_files(self, folder: str, files: dict[str, tuple[str, ...]]) -> dict[str, str]:
        """Given each package manager's own files, return those that have one in the folder, with its name."""
        signs = {manager: self.first_in(folder, *names) for manager, names in files.items()}
        return {manager: sign for manager, sign in signs.items() if sign}


class Site(ProjectFiles):
    """One matched command, with its folder and the other commands of its call."""

    def __init__(self, line: CommandLine, job: Job, replacement_of: Callable[[Command], str]) -> None:
        super().__init__(job.facts.disk, job.folder(), job.facts.place.project)
        self.line = line
        self.job = job
        # This gives the words that another command of the call is swapped for, and none if that one stays.
        self.replacement_of = replacement_of
        commands = job.analysis.commands
        position = commands.index(line.command)
        self.earlier = commands[:position]
        self.later = commands[position + 1 :]

    def is_folder_known(self) -> bool:
        """Return False when only the shell knows the folder, or when the call may be about to make it."""
        if not self.line.command.cwd or not self.job.facts.host.knows_folder:
            return False
        if self.disk.is_folder(self.folder) or not self.job.facts.sees_files:
            return True
        return all(command.program == "cd" for command in self.earlier)

    def variable(self, name: str) -> str:
        """Return the value that a variable has in the session's environment."""
        return self.job.facts.environment(name)

    def variables_set(self) -> list[str]:
        """Return the names of the variables that the call itself sets for this command."""
        names = list(self.line.command.assigned)
        for command in self.earlier:
            if command.program == "export":
                names += [word.partition("=")[0] for word in command.words]
        return names

    def check_for_package_manager(self, manifest: str) -> None:
        """Raise Skip unless the files on disk show whose project the command works on."""
        if "/" in self.line.argv[0] or set(self.line.wrappers) - {"xargs"}:
            raise cannot("the command picks its own copy of the program")
        if not self.is_folder_known():
            raise cannot("the folder that the command runs in is not known, or is not there yet")
        if not self.is_in_project:
            raise cannot("the command runs outside this project's repository")
        written = [path for work in self.job.analysis.local for path in work.paths]
        starts_a_project = any(command.args[:1] in (["init"], ["create"]) for command in self.earlier)
        if starts_a_project or any(path.endswith(f"/{manifest}") for path in written):
            raise cannot(f"the call may write a {manifest} of its own")

    def check_shown_alone(self, manager: str, shown: dict[str, str]) -> None:
        """Raise Skip unless a folder shows this manager and no other.

        A user's own rule needs no such proof.
        """
        if self.job.route["pack"] and self.job.facts.sees_files and set(shown) != {manager}:
            raise cannot(f"the project's files don't show that {manager} alone manages this folder")

    def handed_on(self, translation: Translation) -> list[Word]:
        """Return the words that a script or a task would get as they are."""
        if translation["passesArguments"]:
            return self.line.arguments
        return self.line.operands


def check_managed_by(manager: str, shown: dict[str, str]) -> None:
    """Raise Skip if a folder shows some package managers, each by a sign, and this one is not among them."""
    if shown and manager not in shown:
        other, sign = next(iter(shown.items()))
        raise cannot(f"{other} manages this folder, as {sign} shows")
