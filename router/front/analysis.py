"""What the classifier is given, which is the place where a call runs, and what it gives back.

The records for each kind of work are in `work`, which an ordinary command never loads.
"""

from __future__ import annotations

from router.front.paths import is_inside
from router.front.system import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from router.front.calls import ToolCall
    from router.front.shell.command import Command, Word
    from router.front.work import AdhocWork, CloudWork, FileEffect, LocalWork, Premises
    from router.model.config import VerbTable
    from router.model.sets import FileVerb, SedDialect, WorkClass

_LONGEST_FOLLOWED_PATH = 1024  # macOS allows no more, and following links takes quadratic time.


class Place:
    """Where a call runs, and what the classifier may ask about its surroundings. All paths are absolute."""

    __slots__ = (
        "_real_folders",
        "cwd",
        "home",
        "is_host_scratch",
        "is_in_worktree",
        "is_system",
        "programs",
        "project",
        "sed_dialect",
        "shell",
        "temp_dirs",
    )

    def __init__(
        self,
        cwd: str,
        project: str,
        home: str,
        is_host_scratch: Callable[[str], bool],
        temp_dirs: Sequence[str],
        programs: Mapping[str, VerbTable],
        is_system: Callable[[CloudWork], bool],
        shell: str = "bash",
        sed_dialect: Callable[[str], SedDialect] = lambda name: "gnu",
        is_in_worktree: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.cwd = cwd
        self.project = project
        self.home = home
        self.temp_dirs = temp_dirs  # The first is $TMPDIR.
        self.programs = programs  # The config's verb tables for cloud CLIs.
        self.shell = shell  # The shell behind the host's shell tool: "bash" or "zsh".
        self.is_host_scratch = is_host_scratch  # Says whether a path is one of the host's own working files.
        # This says whether a request to a local or unknown host reaches a cloud system.
        self.is_system = is_system
        self.sed_dialect = sed_dialect  # Says which sed a program's name or path stands for.
        self.is_in_worktree = is_in_worktree  # Says whether a path lies in some worktree of the project.
        self._real_folders: dict[str, str] = {}

    def is_scratch(self, path: str) -> bool:
        """Return whether a file is a working file, which no route is about."""
        return self.is_host_scratch(path) or self.is_temp(path)

    def is_temp(self, path: str) -> bool:
        """Return whether a path leads into a temp folder. On macOS /tmp is a link, so we follow links.

        A project, a worktree of it or a home folder that lies in the temp folder is not itself temporary.
        """
        if is_inside(path, self.project):
            return False
        real = path
        if len(path) <= _LONGEST_FOLLOWED_PATH:
            real = real_path(path)
        project = self._real_folder(self.project)
        if is_inside(path, project) or is_inside(real, project):
            return False
        home = self._real_folder(self.home)
        temps = [temp for temp in map(self._real_folder, self.temp_dirs) if is_inside(real, temp)]
        if is_inside(real, home):
            temps = [temp for temp in temps if is_inside(temp, home)]
        return bool(temps) and not self.is_in_worktree(real)

    def _real_folder(self, folder: str) -> str:
        if folder and folder not in self._real_folders:
            self._real_folders[folder] = real_path(folder)
        return self._real_folders.get(folder, "")

    def of(self, call: ToolCall) -> Place:
        """Return where a call runs. An MCP shell doesn't follow the `cd` of the host's own shell."""
        if call.server and call.command:
            return self.at(self.project)
        return self

    def at(self, cwd: str) -> Place:
        """Return the same place with another working folder."""
        return Place(
            cwd,
            self.project,
            self.home,
            self.is_host_scratch,
            self.temp_dirs,
            self.programs,
            self.is_system,
            self.shell,
            self.sed_dialect,
            self.is_in_worktree,
        )


class Analysis:
    """Everything that one call visibly does."""

    __slots__ = (
        "adhoc",
        "cloud",
        "commands",
        "compound",
        "edited",
        "effects",
        "file_calls",
        "local",
        "premises",
        "proven",
        "readings",
        "unparsed",
    )

    def __init__(self) -> None:
        self.cloud: list[CloudWork] = []
        self.local: list[LocalWork] = []
        self.adhoc: list[AdhocWork] = []
        self.commands: list[Command] = []  # Every simple command, if the text was parsed.
        self.proven: Sequence[Command] = ()  # Those that are sure to have succeeded if the call succeeds.
        self.compound = False  # There are several simple commands, not counting a `cd` at the start.
        # The next two are what the classifier notes for `file_effects`, which keeps its result in the third.
        self.edited: dict[Command, list[tuple[FileVerb, Word]]] = {}  # Scratch files are included.
        # What inline code does to files, each as the program that would do the same, with its operands.
        self.file_calls: dict[Command, list[tuple[str, list[Word]]]] = {}
        self.effects: list[FileEffect] | None = None
        self.premises: Premises | None = None  # This is set when an edit tool could make the edits.
        self.readings: dict[str, Analysis] = {}  # The cache of `known_folders`, by the folder assumed.
        self.unparsed = ""  # Why the text was not parsed, if it is past a limit or is not valid bash.

    @property
    def classes(self) -> list[WorkClass]:
        """The call's classes. The first one decides which route the call falls under."""
        works: dict[WorkClass, object] = {
            "cloud-modify": self.cloud,
            "local-modify": self.local,
            "adhoc-exec": self.adhoc,
        }
        return [name for name, work in works.items() if work]

    @property
    def reason_for_no_class(self) -> str:
        """A reason for the log, when the call has no class because we could not read it."""
        if self.unparsed:
            return f"not parsed: {self.unparsed}"
        return ""
