"""A bounded look at the files of a project. Paths are relative to it, so its own is empty."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from pathspec import GitIgnoreSpec

from router.policy.decision import Skip

if TYPE_CHECKING:
    from router.policy.facts import Disk

# Together these keep a look well within a hook's deadline.
MOST_NAMES = 6000
MOST_CHARACTERS = 32 << 20


def compiled(patterns: list[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError:
        raise Skip("can't do the job: a pattern of files can't be understood") from None


def folders_above(path: str) -> list[str]:
    """From the project down, each with a closing slash: `a/b/c` gives an empty text, `a/` and `a/b/`."""
    return ["", *(path[: at + 1] for at, letter in enumerate(path[:-1]) if letter == "/")]


class Tree:
    """A folder's path ends in a slash, which is how ignore patterns tell it from a file."""

    def __init__(self, disk: Disk, project: str) -> None:
        self._disk = disk
        self._root = disk.real_path(project).rstrip("/")
        self._listings: dict[str, list[str]] = {}
        self._ignore_files: dict[str, GitIgnoreSpec | None] = {}
        self._names_seen = 0
        self._characters_read = 0

    def find(self, path: str) -> str | None:
        """The path, with a slash added if it is a folder. None if nothing is there."""
        if not self._disk.exists(f"{self._root}/{path}"):
            return None
        if path and self._disk.is_folder(f"{self._root}/{path}"):
            return f"{path}/"
        return path

    def has_link(self, path: str) -> bool:
        whole = f"{self._root}/{path}".rstrip("/")
        return self._disk.real_path(whole) != whole

    def read(self, path: str) -> str | None:
        """None for a file that is missing, unreadable or very large."""
        text = self._disk.read_text(f"{self._root}/{path}")
        self._characters_read += len(text or "")
        if self._characters_read > MOST_CHARACTERS:
            raise Skip("can't do the job: there is too much text to tell what the server would miss")
        return text

    def is_git_ignored(self, path: str) -> bool:
        """Whether it, or a folder that holds it, is ignored by a `.gitignore` of the project."""
        return any(self._is_ignored_itself(each) for each in [*folders_above(path), path] if each)

    def files_in(self, folder: str, enters: Callable[[str], bool] = bool) -> Iterator[str]:
        """The files below a folder that git doesn't ignore, as far down as `enters` lets the walk go."""
        waiting = [folder]
        while waiting:
            for path in self._listing(waiting.pop()):
                if not path.endswith("/"):
                    yield path
                elif enters(path):
                    waiting.append(path)

    def _listing(self, folder: str) -> list[str]:
        if folder not in self._listings:
            kinds = self._disk.list_entries(f"{self._root}/{folder}", MOST_NAMES - self._names_seen)
            if kinds is None:
                raise Skip("can't do the job: a folder is unreadable, or there are too many files to check")
            self._names_seen += len(kinds)
            # Neither a recursive search nor the server follows a link.
            paths = [folder + name for name, kind in kinds.items() if kind == "file"]
            paths += [
                f"{folder}{name}/" for name, kind in kinds.items() if kind == "folder" and name != ".git"
            ]
            self._listings[folder] = [path for path in paths if not self._is_ignored_itself(path)]
        return self._listings[folder]

    def _is_ignored_itself(self, path: str) -> bool:
        # The nearest ignore file that has something to say decides.
        for folder in reversed(folders_above(path)):
            if folder not in self._ignore_files:
                text = self.read(f"{folder}.gitignore")
                self._ignore_files[folder] = compiled(text.splitlines()) if text else None
            if patterns := self._ignore_files[folder]:
                verdict = patterns.check_file(path.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False
