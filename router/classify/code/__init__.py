"""What inline code visibly does, a module per language."""

from __future__ import annotations

from router.shell.command import Word, joined, unknown_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Change
    from router.model.sets import FileAction

UNKNOWN = unknown_word("$VALUE")
TEMP = unknown_word("$TMPDIR")
HTTP_VERBS = ("post", "put", "patch", "delete")


class Findings:
    __slots__ = ("change", "foreign_imports", "imports", "requests", "writes")

    def __init__(self) -> None:
        self.imports: list[str] = []
        self.foreign_imports: list[str] = []
        self.writes: list[tuple[Word, FileAction, str | None]] = []  # path, action, content
        self.requests: list[tuple[str, Word]] = []  # method, URL
        self.change: Change | None = None  # set when it only writes or swaps text that it spells out

    def add_import(self, name: str, is_standard: bool) -> None:
        if name and name not in self.imports and len(self.imports) < 200:
            self.imports.append(name)
            if not is_standard:
                self.foreign_imports.append(name)

    def add_open(self, path: Word, mode: str) -> None:
        """A file opened with a mode as C's fopen takes it."""
        if mode and not mode.strip("rwaxbt+") and mode.strip("rbt"):
            self.writes.append(
                (path, "append" if "a" in mode else "change" if "r" in mode else "write", None)
            )

    def settle(self, reads: set[str], uses_temp: bool) -> None:
        """Judge the writes in the light of all the code."""
        for index, (path, action, _) in enumerate(self.writes):
            if uses_temp and path.startswith(UNKNOWN):
                self.writes[index] = (TEMP, action, None)  # most likely a path handed to a function
            elif action == "write" and path in reads:
                self.writes[index] = (path, "change", None)
        if self.foreign_imports or not reads <= {path for path, _, _ in self.writes}:
            self.change = None


def join_path(parts: list[Word]) -> Word:
    start = max((index for index, part in enumerate(parts) if part.startswith("/")), default=0)
    return joined(parts[start:], "/")
