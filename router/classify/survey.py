"""Collects one call's work, command by command. Which writes count, and whose job they are, is here."""

from __future__ import annotations

from router.base.paths import is_inside, parent
from router.classify.work import Analysis, LocalWork, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.classify.work import Change, Place
    from router.model.sets import FileAction
    from router.shell.command import Command, Word
    from router.shell.reader import Reader

MOST_FILES = 5  # that an agent would edit one by one
_LONGEST_DRAFT = 100_000  # a file appended to itself doubles

OPEN_SET = "it edits an open set of files"
SHELL_VALUES = "it uses values that only the shell knows"
FILTERED = "its content is a text filter's output"
PIPED = "its content comes from a pipeline"
MADE_FIRST = "the same command creates, copies or fetches the file first"
UNKNOWN_FLAG = "it has a flag that no edit tool is known to match"
COMPUTED = "its code computes what it writes"


class Survey:
    __slots__ = ("analysis", "drafts", "made", "place", "reader", "writers", "written")

    def __init__(self, place: Place, reader: Reader) -> None:
        self.place = place
        self.reader = reader
        self.analysis = Analysis()
        self.drafts: dict[str, LocalWork] = {}  # the scratch files authored so far, by path
        self.made: set[str] = set()  # the files and folders that earlier commands copied or fetched
        self.writers: dict[Command, list[Word]] = {}  # the commands that write, with their files as given
        self.written: set[str] = set()  # the files that earlier commands authored

    def write(
        self,
        command: Command,
        targets: list[Word],
        action: FileAction,
        content: str | None = None,
        change: Change | None = None,
        needs_shell: str = "",
    ) -> None:
        """Record that `command` authors or edits `targets`. Scratch files become drafts, not work."""
        paths = []
        self.writers.setdefault(command, []).extend(targets)
        for path in (command.locate(target) for target in targets if target):
            if self.is_scratch(path):
                self._draft(LocalWork(command.program, [path], action, content, None, needs_shell))
            elif not is_inside(path, "/dev") and not path.startswith((">(", "/proc/", "/sys/")):
                paths.append(path)
        if not paths:
            return
        known = list(dict.fromkeys(str(path) for path in paths if not path.unknown and not path.glob))
        reason = _setting_reason(command, paths) or needs_shell or self._path_reason(paths, action)
        if len(known) < len([target for target in targets if target != "/dev/null"]):
            reason = reason or "it names a file twice, or a scratch file too"
        if action == "write":
            self.written.update(known)
        text = None if content is None or needs_shell else str(content)
        work = LocalWork(command.program, known, action, text, change, reason)
        work.unlisted = [path for path in paths if path.unknown or path.glob]
        self.analysis.local.append(work)

    def run_script(
        self,
        command: Command,
        files: list[Word],
        script: Word,
        has_known_flags: bool,
        read: Callable[[], Change],
    ) -> None:
        """Record that an editor runs `script`, which `read` makes sense of, on `files`."""
        change, reason = None, SHELL_VALUES if script.varies else "" if has_known_flags else UNKNOWN_FLAG
        try:
            change = None if reason else read()
        except Unsure as doubt:
            reason = str(doubt)
        if script.glob:
            reason = reason or "the shell may expand its script"
        self.write(command, files, "change", None, change, reason)

    def _path_reason(self, paths: list[Word], action: FileAction) -> str:
        if any(path.varies for path in paths):
            return "its path is only known to the shell"
        if len(paths) > MOST_FILES:
            return "it edits many files"
        if any(self._is_made(parent(path) if action == "write" else path) for path in paths):
            return MADE_FIRST
        return MADE_FIRST if action == "change" and not self.written.isdisjoint(paths) else ""

    def shown_input(self, command: Command, values: list[Word]) -> str:
        """The text that the call shows of a command's stdin, and of files named as in `@body.json`."""
        from router.shell.output import text_of

        texts = [text_of(command.stdin), *(self.text_at(command, _file_part(value)) for value in values)]
        shown = "\n".join(text for text in texts if text)
        self.reader.spend(len(shown))
        return shown

    def text_at(self, command: Command, path: Word) -> str | None:
        draft = self.drafts.get(command.locate(path))
        return draft.content if draft else None

    def is_scratch(self, path: Word) -> bool:
        return path.startswith("/") and self.place.is_scratch(path)

    def _draft(self, work: LocalWork) -> None:
        earlier = self.drafts.get(work.paths[0])
        if work.action != "write":
            before = earlier.content if earlier and work.action == "append" else None
            is_known = before is not None and work.content is not None and len(before) < _LONGEST_DRAFT
            work.content = f"{before}{work.content}" if is_known else None
            work.needs_shell = work.needs_shell or (earlier.needs_shell if earlier else "")
        if work.content is None:
            work.needs_shell = work.needs_shell or "its content is prepared in a temp file"
        self.drafts[work.paths[0]] = work

    def _is_made(self, path: str) -> bool:
        for _ in range(min(path.count("/"), 40)):
            if path in self.made:
                return True
            path = parent(path)
        return False


def _file_part(value: Word) -> Word:
    return value.like(value.rpartition("@")[2])


def _setting_reason(command: Command, paths: list[Word]) -> str:
    """Why the way in which the command is run, or names its files, makes it the shell's job."""
    within = command.within
    if "sudo" in within or "doas" in within:
        return "it needs sudo"
    if "xargs" in within or "find" in within or "parallel" in within or any(path.glob for path in paths):
        return OPEN_SET
    if "loop" in within or "function" in within:
        return "it runs in a loop" if "loop" in within else "it runs in a shell function"
    if "script" in within:
        return "it runs inside a script"
    return "it runs inside a substitution" if "substitution" in within else ""
