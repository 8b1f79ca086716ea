"""What a call does, in the terms that the policy needs."""

from __future__ import annotations

from router.base.paths import is_inside
from router.base.system import real_path
from router.model.kinds import ADHOC, CLOUD, LOCAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from router.model.config import VerbTable
    from router.model.sets import Channel, FileAction, SedDialect, WorkClass
    from router.shell.command import Command, Word

REDACTED = "REDACTED"  # stands in a CloudWork for a part that looks like a credential
_LONGEST_FOLLOWED_PATH = 1024  # the most that macOS allows; following links takes quadratic time


class Place:
    """Where a call runs, and what the user's config adds to the classifier. All paths are absolute."""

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
        self.shell = shell  # the one behind the host's shell tool: bash or zsh
        self.sed_dialect = sed_dialect  # of the sed that a name or a path stands for
        self.is_in_worktree = is_in_worktree  # whether a path lies in another worktree of the project
        self.cwd = cwd
        self.project = project
        self.home = home
        self.is_host_scratch = is_host_scratch  # such as the host's plan and memory files
        self.temp_dirs = temp_dirs  # the first is $TMPDIR
        self.programs = programs  # the config's verb tables
        self.is_system = is_system  # whether a request to a loopback or unknown host reaches a system
        self._real_folders: dict[str, str] = {}

    def is_temp(self, path: str) -> bool:
        """Whether a path leads into a temp folder. Links are followed: on macOS, /tmp and /var are links.

        A project, a worktree of it or a home in the temp folder is not itself temporary.
        """
        if is_inside(path, self.project):
            return False
        project = self._real_folder(self.project)
        real = real_path(path) if len(path) <= _LONGEST_FOLLOWED_PATH else path
        if is_inside(path, project) or is_inside(real, project):
            return False
        home = self._real_folder(self.home)
        temps = [temp for temp in map(self._real_folder, self.temp_dirs) if is_inside(real, temp)]
        if is_inside(real, home):
            temps = [temp for temp in temps if is_inside(temp, home)]
        return bool(temps) and not self.is_in_worktree(real)

    def _real_folder(self, folder: str) -> str:
        """An unknown (empty) folder stays unknown."""
        if folder not in self._real_folders:
            self._real_folders[folder] = folder and real_path(folder)
        return self._real_folders[folder]

    def is_scratch(self, path: str) -> bool:
        return self.is_host_scratch(path) or self.is_temp(path)

    def at(self, cwd: str) -> Place:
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


class Unsure(Exception):
    """No edit tool is known to leave the file as the call would. The text says why, as a clause."""


class Change:
    """How a call changes a file's text. This base knows only what the call spells out."""

    __slots__ = ("inserts", "swap")

    def __init__(self, inserts: Sequence[str] = (), swap: tuple[str, str] | None = None) -> None:
        self.inserts = inserts  # the pieces of text that it may put in
        self.swap = swap  # (old, new), when it is one swap of literal text

    def apply(self, text: str) -> str | None:
        """The file's text afterwards; None when we don't work it out. Raises Unsure."""
        return None


class LocalWork:
    """Authoring or editing the content of files."""

    __slots__ = ("action", "change", "content", "needs_shell", "paths", "program", "unlisted")

    def __init__(
        self,
        program: str,
        paths: Sequence[str],
        action: FileAction,
        content: str | None = None,
        change: Change | None = None,
        needs_shell: str = "",
    ) -> None:
        self.program = program
        self.paths = paths  # those that are known, absolute
        self.unlisted: Sequence[
            Word
        ] = ()  # the others: globs, and paths with a part that only the shell knows
        self.action = action  # "write" replaces the whole file
        self.content = content  # the exact text written or appended, when known
        self.change = change  # what is known otherwise
        self.needs_shell = needs_shell  # why no edit tool can do this, as a clause; empty when one can


class Premises:
    """What must be true on disk for a command's edits to happen as its text reads."""

    __slots__ = ("detours", "does_more", "entered", "has_other_parts", "made")

    def __init__(self) -> None:
        self.entered: list[str] = []  # folders that must be there
        self.made: list[str] = []  # folders that it makes first
        self.detours: list[str] = []  # paths as written, whose `..` may come after a link
        self.has_other_parts = False  # it runs something besides its edits and what only serves them
        self.does_more = False  # a later part copies, moves or removes files


class AdhocWork:
    """Running inline code, or a script from the temp folder."""

    __slots__ = ("code", "foreign_imports", "imports", "is_bare", "language", "program", "script", "stays")

    def __init__(
        self,
        program: str,
        language: str,
        code: str | None,
        script: str = "",
        imports: Sequence[str] = (),
        foreign_imports: Sequence[str] = (),
        stays: str = "",
    ) -> None:
        self.program = program
        self.language = language  # python, javascript, ruby, perl, php or shell
        self.code = code  # None when the call doesn't show it
        self.script = script  # the temp script's path; empty for inline code
        self.imports = imports  # top-level names of the modules that it really imports
        self.foreign_imports = foreign_imports  # those outside the language's standard library
        self.is_bare = False  # the code is all that its interpreter is given, in a known folder
        self.stays = stays  # why it can't move to another tool, as a clause; empty when it can


class CloudWork:
    """Changing something in a remote system, by HTTP, a CLI or a system's MCP tool."""

    __slots__ = ("headers", "method", "program", "url", "via", "words")

    def __init__(
        self,
        program: str,
        via: Channel,
        method: str = "",
        url: str = "",
        headers: Sequence[str] = (),
        words: Sequence[str] = (),
    ) -> None:
        self.program = program
        self.via = via
        self.method = method  # upper case; also set for a CLI's raw API command, such as `gh api`
        self.url = url  # without user, password, query or fragment; an unknown variable stays as $NAME
        self.headers = headers  # names only, in lower case
        self.words = words  # a CLI's verbs and operands, without flags and their values


class Analysis:
    """Everything that one call visibly does."""

    __slots__ = ("adhoc", "cloud", "commands", "compound", "local", "premises", "unparsed")

    def __init__(self) -> None:
        self.cloud: list[CloudWork] = []
        self.local: list[LocalWork] = []
        self.adhoc: list[AdhocWork] = []
        self.commands: list[Command] = []  # every simple command, when the text was parsed
        self.compound = False  # more than one simple command, a leading `cd` aside
        self.premises: Premises | None = None  # for a command whose edits an edit tool could make
        self.unparsed = ""  # why the text was not parsed, when it is past a limit or not valid bash

    @property
    def classes(self) -> list[WorkClass]:
        """In the order in which they decide."""
        works: dict[WorkClass, object] = {CLOUD: self.cloud, LOCAL: self.local, ADHOC: self.adhoc}
        return [name for name, work in works.items() if work]
