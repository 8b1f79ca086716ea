"""A bounded look at the files that a search would meet."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from router.base.paths import basename

if TYPE_CHECKING:
    from router.policy.translate.search_setting import Setting
    from router.shell.command import Word

MOST_ENTRIES = 20_000
MOST_BYTES = 32 << 20
_DEEPEST = 64
_FIRST_BLOCK = 64 << 10


class Unseen(Exception):
    """The files can't be looked at. The text says why, as a clause."""


@dataclass(slots=True)
class Entry:
    path: str  # as the search prints it, so from the command's folder unless it is absolute
    name: str
    kind: str | None  # "file", "folder", "link" or "other"; None for an operand that is missing
    depth: int = 0  # an operand has 0


class Tree:
    """Any method may raise Unseen. Where the facts show no files, as in a replay, every folder is empty."""

    def __init__(self, setting: Setting) -> None:
        self._disk = setting.job.facts.disk
        self.is_real = setting.job.facts.sees_files
        self._entries_left = MOST_ENTRIES
        self._bytes_left = MOST_BYTES
        if not setting.meets_todays_files:
            raise Unseen("an earlier command may change the files")
        self.folder = self._folder_of(setting)

    def _folder_of(self, setting: Setting) -> str:
        command = setting.command
        moves = [each for each in setting.earlier_commands if each.program == "cd"]
        if not command.cwd or any({"branch", "loop", "function"} & set(move.within) for move in moves):
            raise Unseen("only the shell knows its folder")
        unchecked = [move for move in moves if move not in command.conditions]
        if any(move.conditions for move in unchecked):
            raise Unseen("only the shell knows its folder")
        if not self.is_real or not unchecked or self._disk.is_folder(command.cwd):
            return command.cwd
        if len(moves) > 1:
            raise Unseen("only the shell knows its folder")
        return moves[0].cwd  # The `cd` fails, and the search runs all the same.

    def locate(self, path: str) -> str:
        return path if path.startswith("/") else f"{self.folder}/{path}"

    def operands(self, words: list[Word]) -> list[Entry]:
        """What the program is given, once the shell has expanded any globs."""
        if any(word.unknown for word in words):
            raise Unseen("only the shell knows some of its paths")
        paths = [path for word in words for path in self._expanded(word)]
        return [Entry(path, basename(path.rstrip("/")), self._kind_of(path)) for path in paths]

    def children(self, folder: Entry) -> list[Entry]:
        if not self.is_real:
            return []
        found = self._disk.list_entries(self.locate(folder.path), self._entries_left)
        if found is None or folder.depth > _DEEPEST:
            raise Unseen("it covers more files than can be checked, or a folder that can't be read")
        self._entries_left -= len(found)
        start = folder.path.rstrip("/") + "/"
        return [Entry(start + name, name, kind, folder.depth + 1) for name, kind in sorted(found.items())]

    def first_block(self, path: str) -> bytes:
        return self._read(path, _FIRST_BLOCK)

    def content(self, path: str, first_block: bytes | None = None) -> bytes:
        """Give the first block if it has been read already: most files have no other."""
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
        real_path = self.locate(path)
        if real_path.startswith(("/dev/", "/proc/", "/sys/")):
            return "other"
        return self._disk.kind_of(real_path) if path else None

    def _expanded(self, word: Word) -> list[str]:
        if not word.glob or not self.is_real:
            return [str(word)]
        # A word doesn't record which of its letters were quoted, and shells differ over `**`.
        if any(mark in word for mark in ("[", "{", "\\", "**", "//")):
            raise Unseen("only the shell knows some of its paths")
        starts = [""]
        for part in word.split("/"):
            paths = [path for start in starts for path in self._fitting(start, part)]
            starts = [f"{path}/" for path in paths]
        present = [path for path in paths if self._is_present(path)]
        return present or [str(word)]

    def _fitting(self, start: str, part: str) -> list[str]:
        if "*" not in part and "?" not in part:
            return [start + part]
        if not self._disk.is_folder(self.locate(start)):
            return []
        names = [child.name for child in self.children(Entry(start or ".", "", "folder"))]
        visible = [name for name in names if part.startswith(".") or not name.startswith(".")]
        return [start + name for name in visible if fnmatchcase(name, part)]

    def _is_present(self, path: str) -> bool:
        """A link that leads nowhere counts too."""
        whole = self.locate(path)
        if self._disk.exists(whole):
            return True
        folder, _, name = whole.rpartition("/")
        return name in self._disk.list_folder(folder)


def looks_like_file(path: str) -> bool:
    """By its name alone, which has an ending."""
    name = basename(path)
    return "." in name[1:] and name.rpartition(".")[2].isalnum()
