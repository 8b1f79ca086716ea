"""The two records that the classifier's modules fill in as they read a call.

A `Survey` collects the work of a whole call. It decides which writes count as work, and which of them only
the shell can do. `Findings` holds what one piece of inline code does, until that is added to the survey.
"""

from __future__ import annotations

from router.front.analysis import Analysis
from router.front.paths import is_inside, parent
from router.front.shell.command import Word, joined, unknown_word
from router.front.shell.words import text_of
from router.front.work import LocalWork, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.front.analysis import Place
    from router.front.shell.command import Command
    from router.front.shell.reader import ShellReader
    from router.front.work import Change
    from router.model.sets import FileAction, FileVerb

MOST_FILES = 5  # An agent would not edit more files than this one by one.
_LONGEST_DRAFT = 100_000  # A file that is appended to itself doubles each time.
_DEEPEST_PATH = 40
_MOST_IMPORTS = 200

# Reasons why only the shell can do an edit, which several modules give.
SHELL_VALUES = "it uses values that only the shell knows"
FILTERED = "its content is a text filter's output"
UNKNOWN_FLAG = "it has a flag that no edit tool is known to match"
COMPUTED = "its code computes what it writes"

# In inline code, these stand for a value that can't be told, and for a path somewhere in the temp folder.
UNKNOWN = unknown_word("$VALUE")
TEMP = unknown_word("$TMPDIR")
HTTP_VERBS = ("post", "put", "patch", "delete")


class Survey:
    """One call's analysis in the making, and what its commands have done to files so far."""

    __slots__ = ("analysis", "drafts", "made", "place", "reader", "writers", "written")

    def __init__(self, place: Place, reader: ShellReader) -> None:
        self.place = place
        self.reader = reader
        self.analysis = Analysis()
        self.drafts: dict[str, LocalWork] = {}  # The scratch files that were authored so far, by path.
        self.made: set[str] = set()  # The files and folders that earlier commands copied or fetched.
        self.writers: dict[Command, list[Word]] = {}  # The commands that write, with their files as given.
        self.written: set[str] = set()  # The files that earlier commands authored.

    def write(
        self,
        command: Command,
        targets: list[Word],
        action: FileAction,
        content: str | None = None,
        change: Change | None = None,
        needs_shell: str = "",
    ) -> None:
        """Record that `command` authors or edits `targets`. A scratch file becomes a draft, and not work."""
        self.writers.setdefault(command, []).extend(targets)
        verb: FileVerb = "change" if action == "change" else "write"
        self.analysis.edited.setdefault(command, []).extend((verb, target) for target in targets)
        paths = []
        for path in [command.locate(target) for target in targets if target]:
            if self.is_scratch(path):
                self._add_draft(LocalWork(command.program, [path], action, content, None, needs_shell))
            elif not is_inside(path, "/dev") and not path.startswith((">(", "/proc/", "/sys/")):
                paths.append(path)
        if not paths:
            return
        known = list(dict.fromkeys(str(path) for path in paths if not path.unknown and not path.glob))
        reason = _setting_reason(command, paths) or needs_shell or self._path_reason(paths, action)
        if len(known) < sum(target != "/dev/null" for target in targets):
            reason = reason or "it names a file twice, or a scratch file too"
        if action == "write":
            self.written.update(known)
        work = LocalWork(command.program, known, action, change=change, needs_shell=reason)
        if content is not None and not needs_shell:
            work.content = str(content)
        work.unlisted = [path for path in paths if path.unknown or path.glob]
        self.analysis.local.append(work)

    def edit_by_script(
        self,
        command: Command,
        files: list[Word],
        script: Word,
        has_known_flags: bool,
        read_script: Callable[[], Change],
    ) -> None:
        """Record that an editor runs `script` on `files`. `read_script` works out the change, or raises."""
        change = None
        reason = ""
        if script.varies:
            reason = SHELL_VALUES
        elif not has_known_flags:
            reason = UNKNOWN_FLAG
        else:
            try:
                change = read_script()
            except Unsure as doubt:
                reason = str(doubt)
        if script.glob:
            reason = reason or "the shell may expand its script"
        self.write(command, files, "change", change=change, needs_shell=reason)

    def shown_input(self, command: Command, values: list[Word]) -> str:
        """Return what the call shows of a command's stdin, and of the files named as in `@body.json`."""
        files = [value.like(value.rpartition("@")[2]) for value in values]
        texts = [text_of(command.stdin), *(self.draft_text(command, file) for file in files)]
        shown = "\n".join(text for text in texts if text)
        self.reader.spend(len(shown))
        return shown

    def draft_text(self, command: Command, path: Word) -> str | None:
        """Return the text that the call has put in a scratch file, or None if that is not known."""
        if draft := self.drafts.get(command.locate(path)):
            return draft.content
        return None

    def is_scratch(self, path: Word) -> bool:
        return path.startswith("/") and self.place.is_scratch(path)

    def _add_draft(self, work: LocalWork) -> None:
        earlier = self.drafts.get(work.paths[0])
        if work.action != "write":
            work.content = _text_after(earlier, work)
            if earlier:
                work.needs_shell = work.needs_shell or earlier.needs_shell
        if work.content is None:
            work.needs_shell = work.needs_shell or "its content is prepared in a temp file"
        self.drafts[work.paths[0]] = work

    def _path_reason(self, paths: list[Word], action: FileAction) -> str:
        """Return the reason why only the shell can write these paths, or an empty string."""
        if any(path.varies for path in paths):
            return "its path is only known to the shell"
        if len(paths) > MOST_FILES:
            return "it edits many files"
        if action == "write":
            # A file that is written whole depends only on its folder.
            depends_on_earlier_part = any(self._was_made(parent(path)) for path in paths)
        else:
            was_written = action == "change" and not self.written.isdisjoint(paths)
            depends_on_earlier_part = was_written or any(map(self._was_made, paths))
        if depends_on_earlier_part:
            return "the same command creates, copies or fetches the file first"
        return ""

    def _was_made(self, path: str) -> bool:
        """Whether an earlier command made this path, or a folder above it."""
        for _ in range(min(path.count("/"), _DEEPEST_PATH)):
            if path in self.made:
                return True
            path = parent(path)
        return False


def _text_after(draft: LocalWork | None, edit: LocalWork) -> str | None:
    """Return a draft's text after an edit. It is known only when known text is appended to known text."""
    if edit.action != "append" or edit.content is None:
        return None
    if draft is None or draft.content is None or len(draft.content) >= _LONGEST_DRAFT:
        return None
    return f"{draft.content}{edit.content}"


def _setting_reason(command: Command, paths: list[Word]) -> str:
    """Return why the way that a command is run, or names its files, needs the shell, or an empty string."""
    within = set(command.within)
    if within & {"sudo", "doas"}:
        return "it needs sudo"
    if within & {"xargs", "find", "parallel"} or any(path.glob for path in paths):
        return "it edits an open set of files"
    if "loop" in within:
        return "it runs in a loop"
    if "function" in within:
        return "it runs in a shell function"
    if "script" in within:
        return "it runs inside a script"
    if "substitution" in within:
        return "it runs inside a substitution"
    return ""


class Findings:
    """What a piece of inline code visibly does."""

    __slots__ = ("change", "file_calls", "foreign_imports", "imports", "requests", "writes")

    def __init__(self) -> None:
        self.imports: list[str] = []
        self.foreign_imports: list[str] = []  # The imports from outside the language's standard library.
        self.writes: list[tuple[Word, FileAction, str | None]] = []  # Each has a path, action and content.
        self.file_calls: list[tuple[str, list[Word]]] = []  # As in `Analysis.file_calls`.
        self.requests: list[tuple[str, Word]] = []  # Each has a method and a URL.
        self.change: Change | None = None  # It is set if the code only writes or swaps text that it shows.

    def add_import(self, name: str, is_standard: bool) -> None:
        if name and name not in self.imports and len(self.imports) < _MOST_IMPORTS:
            self.imports.append(name)
            if not is_standard:
                self.foreign_imports.append(name)

    def add_write(self, path: Word, action: FileAction = "write") -> None:
        self.writes.append((path, action, None))

    def add_open(self, path: Word, mode: str) -> None:
        """Record a file that is opened with a mode as C's fopen takes it, if that mode can write."""
        letters = set(mode)
        self.file_calls.append(("cat", [path]))
        if not letters <= set("rwaxbt+") or letters <= set("rbt"):
            return
        if "a" in mode:
            self.add_write(path, "append")
        elif "r" in mode:
            self.add_write(path, "change")
        else:
            self.add_write(path)

    def settle(self, reads: set[str], uses_temp: bool) -> None:
        """Revise the writes once all the code is read, given the paths that it reads."""
        self.file_calls += [("cat", [Word(path)]) for path in sorted(reads) if not path.startswith("$")]
        for index, (path, action, _) in enumerate(self.writes):
            if uses_temp and path.startswith(UNKNOWN):
                # Most likely this is the temp path, which was handed to a function.
                self.writes[index] = (TEMP, action, None)
            elif action == "write" and path in reads:
                self.writes[index] = (path, "change", None)
        if self.foreign_imports or not reads <= {path for path, _, _ in self.writes}:
            self.change = None


def join_path(parts: list[Word]) -> Word:
    """Join the parts of a path as `os.path.join` does: an absolute part drops those before it."""
    start = max((index for index, part in enumerate(parts) if part.startswith("/")), default=0)
    return joined(parts[start:], "/")
