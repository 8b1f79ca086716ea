"""What surrounds a grep or a find: the rest of its call, and the files that it would meet.

`SearchSetting` tells which program runs the search and what becomes of its results. `FileTree` is a bounded
look at the disk from the search's folder. The modules `grep` and `find` use both.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Literal

from router.front.calls import split_tool
from router.front.classify.command_line import CommandLine
from router.front.paths import basename
from router.front.shell.command import Command, Word
from router.front.shell.options import Options
from router.rules.translator import JobView, ResultsMayDiffer

# A function of the host's shell is still reached from inside these. Any other wrapper looks on PATH.
_SAME_SHELL = {"loop", "function", "pipeline", "substitution", "branch", "background", "negation", "eval"}

_GREPS = ("grep", "egrep", "fgrep", "rg")
# Filters that treat each line alike wherever it stands, each with the switches and the valued flags that
# it may have.
_LINE_FILTERS = {
    **dict.fromkeys(_GREPS, ("-v -i -E -F -w -x -c -q -o", "-e")),
    "cut": ("", "-d -f -c"),
    "wc": ("-l -c -w", ""),
    "sort": ("-r -u", ""),
    "cat": ("", ""),
}
# These depend on the order of the lines, which is the same for every program once they are sorted.
_AFTER_SORT = ("uniq", "head", "tail", "sort")

_READERS = """cd pwd echo printf true false test [ [[ which ls cat head tail wc grep egrep fgrep rg fd cut tr
    stat file du basename dirname sleep""".split()
_READING_GIT = ("status", "log", "diff", "show", "grep", "rev-parse", "ls-files", "blame")

MOST_ENTRIES = 20_000
MOST_BYTES = 32 * 1024 * 1024
_DEEPEST = 64
_FIRST_BLOCK = 64 * 1024
_UNKNOWN_FOLDER = "only the shell knows its folder"
_UNKNOWN_PATHS = "only the shell knows some of its paths"

# What becomes of a search's results:
# - "shown": the agent sees them, perhaps cut short by a closing head or tail.
# - "filtered": the agent sees them after filters that don't depend on the order of the lines.
# - "acted on": anything else.
Use = Literal["shown", "filtered", "acted on"]


class SearchSetting:
    """A search within its call. Raises ResultsMayDiffer if it can't be told which program runs it."""

    def __init__(self, line: CommandLine, job: JobView) -> None:
        self.line = line
        self.command = line.command
        self.facts = job.facts
        self.call_text = job.call.command
        self._commands = job.analysis.commands
        self.later_stages = _later_stages(self.command, self._commands)
        self.use = self._use()
        # Whether the host's shell runs a program of its own under this name: ugrep for grep, bfs for find.
        self.is_hosts_own = self._is_hosts_own(job.call.tool)

    @property
    def must_be_exact(self) -> bool:
        """Whether a program depends on the results. Unlike the agent, it can't tell a notice from one."""
        return self.use != "shown" or self.is_status_used()

    @property
    def earlier_commands(self) -> list[Command]:
        """The commands that may have run by the time of the search."""
        if "loop" in self.command.within:
            return [other for other in self._commands if other is not self.command]
        return self._commands[: self._commands.index(self.command)]

    def is_status_used(self) -> bool:
        """Return whether anything in the call may depend on the search's exit status."""
        if re.search(r"PIPESTATUS|pipefail|\bset -", self.call_text):
            return True
        if self.later_stages:
            return False
        if "$?" in self.call_text or self.command.stdout is not None:
            return True
        if {"branch", "loop", "negation"} & set(self.command.within):
            return True
        return any(self.command in other.conditions for other in self._commands)

    def _use(self) -> Use:
        output = [self.command, *self.later_stages][-1].stdout
        if output is not None and output.path != "/dev/null":
            return "acted on"
        if {"substitution", "function"} & set(self.command.within):
            return "acted on"
        filters = list(self.later_stages)
        while filters and filters[-1].program in ("head", "tail"):
            filters.pop()
        is_sorted = False
        for stage in filters:
            if not _is_line_filter(stage) and not (is_sorted and stage.program in _AFTER_SORT):
                return "acted on"
            if stage.program == "sort":
                is_sorted = True
        # A loop or xargs on the receiving side acts on each line, whatever program it runs.
        surroundings = {*self.command.within, "pipeline"}
        if any(not surroundings.issuperset(stage.within) for stage in self.later_stages):
            return "acted on"
        if filters:
            return "filtered"
        return "shown"

    def _is_hosts_own(self, tool: str) -> bool:
        command, program = self.command, self.command.program
        if any(not name.startswith(("LC_", "LANG")) for name in command.assigned):
            raise ResultsMayDiffer("it sets variables for the search")
        if re.search(rf"\b(alias|unalias|unset)\b[^\n;]*\b{re.escape(program)}\b", self.call_text):
            raise ResultsMayDiffer(f"the call redefines {program}")
        wrappers = set(command.within) - _SAME_SHELL
        if command.argv[0] == "time":  # As a pipeline's first word, it is the shell's keyword.
            wrappers.discard("time")
        is_mcp_shell = bool(split_tool(tool)[0])
        if wrappers or "/" in command.name or is_mcp_shell:
            return False
        setup = self.facts.host.shell_setup()
        if program in ("grep", "find"):
            is_own = setup.has_own_searches(self.facts.listing())
            if is_own is None:
                raise ResultsMayDiffer(f"it is not clear which {program} this session's shell runs")
            if is_own:
                return True
        if setup.changes_results_of(program):
            raise ResultsMayDiffer(f"the shell has an alias or a function for {program}")
        return False


def _later_stages(command: Command, commands: list[Command]) -> list[Command]:
    """Return every command that this command's output passes through."""
    stages: list[Command] = []
    outputs = [command.stdout]
    for later in commands:
        if later.stdin is not None and later.stdin in outputs:
            stages.append(later)
            outputs.append(later.stdout)
    return stages


def _is_line_filter(command: Command) -> bool:
    """Return whether the command reads only its input, and treats each line of that alike."""
    if command.program not in _LINE_FILTERS:
        return False
    switches, valued = _LINE_FILTERS[command.program]
    options = Options(command.words, valued)
    if not options.has_only(switches, valued):
        return False
    if command.program in _GREPS and not options.has("-e"):
        return len(options.operands) == 1
    return not options.operands


def _only_reads(command: Command) -> bool:
    """Return whether the command is sure to change no file."""
    if command.odd_streams or set(command.files) - {"/dev/null"}:
        return False
    if command.program == "git":
        return bool(command.words) and command.words[0] in _READING_GIT
    if command.program == "sed":
        return command.args[:1] == ["-n"] and bool(re.fullmatch(r"[\d,]+p", "".join(command.words[1:2])))
    if command.program == "find":
        return not any(word.startswith(("-delete", "-f")) for word in command.words)
    return not command.program or command.program in _READERS or _is_line_filter(command)


class Unseen(Exception):
    """The files that a search would meet can't be looked at. The text is a clause that says why."""


class TreeEntry:
    """A file, folder or link that a search meets."""

    def __init__(self, path: str, name: str, kind: str | None, depth: int = 0) -> None:
        self.path = path  # As the search prints it, so from the command's folder unless it is absolute.
        self.name = name
        self.kind = kind  # "file", "folder", "link" or "other". None is an operand that is missing.
        self.depth = depth  # How far it lies below an operand.


class FileTree:
    """Looks at files for one search, up to a limit. The constructor and every method may raise Unseen.

    Where the facts show no files, as in a replay, `is_real` is false and every folder is empty.
    """

    def __init__(self, setting: SearchSetting) -> None:
        self._disk = setting.facts.disk
        self.is_real = setting.facts.sees_files
        self._entries_left = MOST_ENTRIES
        self._bytes_left = MOST_BYTES
        if not all(_only_reads(command) for command in setting.earlier_commands):
            raise Unseen("an earlier command may change the files")
        self._folder = self._folder_of(setting)

    def _folder_of(self, setting: SearchSetting) -> str:
        """Return the folder that the search runs in, given that a `cd` before it may fail."""
        command = setting.command
        moves = [earlier for earlier in setting.earlier_commands if earlier.program == "cd"]
        if not command.cwd or any({"branch", "loop", "function"} & set(move.within) for move in moves):
            raise Unseen(_UNKNOWN_FOLDER)
        unchecked = [move for move in moves if move not in command.conditions]
        if any(move.conditions for move in unchecked):
            raise Unseen(_UNKNOWN_FOLDER)
        if not self.is_real or not unchecked or self._disk.is_folder(command.cwd):
            return command.cwd
        if len(moves) > 1:
            raise Unseen(_UNKNOWN_FOLDER)
        return moves[0].cwd  # The `cd` fails, and the search runs all the same.

    def locate(self, path: str) -> str:
        if path.startswith("/"):
            return path
        return f"{self._folder}/{path}"

    def operands(self, words: list[Word]) -> list[TreeEntry]:
        """Return what the program is given, once the shell has expanded any globs."""
        if any(word.unknown for word in words):
            raise Unseen(_UNKNOWN_PATHS)
        paths = [path for word in words for path in self._expanded(word)]
        return [TreeEntry(path, basename(path.rstrip("/")), self._kind_of(path)) for path in paths]

    def children(self, folder: TreeEntry) -> list[TreeEntry]:
        if not self.is_real:
            return []
        kinds = self._disk.list_entries(self.locate(folder.path), self._entries_left)
        if kinds is None or folder.depth > _DEEPEST:
            raise Unseen("it covers more files than can be checked, or a folder that can't be read")
        self._entries_left -= len(kinds)
        start = folder.path.rstrip("/") + "/"
        return [TreeEntry(start + name, name, kind, folder.depth + 1) for name, kind in sorted(kinds.items())]

    def first_block(self, path: str) -> bytes:
        return self._read(path, _FIRST_BLOCK)

    def content(self, path: str, first_block: bytes | None = None) -> bytes:
        """Return a file's bytes. Pass its first block if that has been read, for most files have no other."""
        if first_block is None:
            first_block = self.first_block(path)
        if len(first_block) < _FIRST_BLOCK:
            return first_block
        return self._read(path, self._bytes_left + 1)

    def _read(self, path: str, length: int) -> bytes:
        if not self.is_real:
            return b""
        data = self._disk.read_start(self.locate(path), length)
        if data is None or len(data) > self._bytes_left:
            raise Unseen("it covers more text than can be checked, or a file that can't be read")
        self._bytes_left -= len(data)
        return data

    def _kind_of(self, path: str) -> str | None:
        if not self.is_real:
            return "file" if looks_like_file(path) else "folder"
        if self.locate(path).startswith(("/dev/", "/proc/", "/sys/")):
            return "other"
        if not path:
            return None
        return self._disk.kind_of(self.locate(path))

    def _expanded(self, word: Word) -> list[str]:
        """Return the paths that the shell makes of a word. A glob that fits nothing stays as it is."""
        if not word.glob or not self.is_real:
            return [str(word)]
        # A word doesn't record which of its letters were quoted, and shells differ over `**`.
        if any(mark in word for mark in ("[", "{", "\\", "**", "//")):
            raise Unseen(_UNKNOWN_PATHS)
        starts = [""]
        for part in word.split("/"):
            paths = [path for start in starts for path in self._fitting(start, part)]
            starts = [f"{path}/" for path in paths]
        present = [path for path in paths if self._is_present(path)]
        return present or [str(word)]

    def _fitting(self, start: str, part: str) -> list[str]:
        """Return the paths in the folder `start` whose name fits one part of a glob."""
        if "*" not in part and "?" not in part:
            return [start + part]
        if not self._disk.is_folder(self.locate(start)):
            return []
        names = [child.name for child in self.children(TreeEntry(start or ".", "", "folder"))]
        visible = [name for name in names if part.startswith(".") or not name.startswith(".")]
        return [start + name for name in visible if fnmatchcase(name, part)]

    def _is_present(self, path: str) -> bool:
        """A link that leads nowhere is present too."""
        whole = self.locate(path)
        if self._disk.exists(whole):
            return True
        folder, _, name = whole.rpartition("/")
        return name in self._disk.list_folder(folder)


def looks_like_file(path: str) -> bool:
    """Guess from its name alone whether a path is a file, which is when the name has an ending."""
    name = basename(path)
    return "." in name[1:] and name.rpartition(".")[2].isalnum()
