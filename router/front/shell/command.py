"""The records that the shell reader returns, and that the classifier and the policy look at."""

from __future__ import annotations

from router.front.paths import absolute, basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import FileVerb

_LONGEST_PATH = 1024


class Unparsed(Exception):
    """The text is past a limit, or is not valid bash. The message never quotes the text."""


class Word(str):
    """A word without its quotes. Known variables are filled in, and other expansions stay as written."""

    varies = False  # It came from a variable or a substitution.
    unknown = False  # Only the shell knows some part of it.
    glob = False  # It may stand for several words.
    span: tuple[int, int] | None = None  # Its offsets in the call's own text, if it is one word there.
    source = ""  # How it is written, if it has quotes or expansions.

    def like(self, text: str) -> Word:
        """Return other text, such as a part of this word, marked as just as certain as this word."""
        word = Word(text)
        word.varies = self.varies
        word.unknown = self.unknown
        word.glob = self.glob
        return word


def unknown_word(text: str) -> Word:
    """Return a word whose real value only the shell knows."""
    word = Word(text)
    word.varies = word.unknown = True
    return word


def joined(words: list[Word], separator: str = "") -> Word:
    """Join words into one, which is uncertain in every way that any of them is."""
    word = Word(separator.join(words))
    word.varies = any(part.varies for part in words)
    word.unknown = any(part.unknown for part in words)
    word.glob = any(part.glob for part in words)
    return word


def locate(path: Word, folder: Word) -> Word:
    """Resolve `path` against `folder`. The result is absolute unless only the shell knows its start."""
    if max(len(path), len(folder)) > _LONGEST_PATH:
        return unknown_word("$PWD")
    if path.unknown and path.startswith(("$", "`", "~", "<(", ">(")):
        return path
    if not path.startswith("/"):
        path = joined([folder, path], "/")
    if path.startswith("/"):
        return path.like(absolute(path, "/"))
    return path


class Stream:
    """A pipe, a redirected file, or the text of a heredoc."""

    __slots__ = ("append", "given", "path", "printed", "text", "writers")

    def __init__(self, path: Word | None = None, append: bool = False, text: Word | None = None) -> None:
        self.path = path
        self.given = path  # The path before its `..` parts were folded.
        self.append = append
        self.text = text
        self.writers: list[Command] = []  # The commands whose standard output goes here.
        self.printed: dict[int, Word | None] = {}  # The cache of `text_of`, by the number of writers.

    @property
    def is_pipe(self) -> bool:
        return self.path is None and self.text is None


class Pipeline:
    """Where a pipeline stands in the call's own text. A command by itself is a pipeline too."""

    __slots__ = ("end", "first", "folder", "follows_or", "start")

    def __init__(self, start: int, end: int, first: int, folder: Word, follows_or: bool) -> None:
        self.start = start
        self.end = end
        self.first = first  # How many of the call's commands come before it.
        self.folder = folder  # The shell's folder when it starts.
        self.follows_or = follows_or  # Whether `||` stands before it.


class Command:
    """One simple command. `name`, `program` and `words` are those of the program inside any wrappers."""

    __slots__ = (
        "argv",
        "assigned",
        "assignments",
        "conditions",
        "delegates",
        "files",
        "folder",
        "loops",
        "name",
        "odd_streams",
        "pipeline",
        "plain",
        "program",
        "proven",
        "redirects",
        "stdin",
        "stdout",
        "text",
        "varies",
        "within",
        "words",
    )

    def __init__(self, text: str, argv: list[Word], folder: Word, within: tuple[str, ...]) -> None:
        self.text = text  # The source, with wrappers and assignments but without heredoc bodies.
        self.name = argv[0] if argv else Word()  # The program as it was written, perhaps as a path.
        self.program = basename(self.name)  # It is empty for bare assignments and redirects.
        self.words = argv[1:]
        self.argv = argv  # The reader puts the wrappers' words back in front.
        self.folder = folder
        # What it runs inside: the names of its wrappers, and any of "loop", "function", "pipeline",
        # "substitution", "branch", "background" and "negation".
        self.within = within
        self.conditions: tuple[Command, ...] = ()  # The commands before its `&&`, which must succeed.
        # Those commands that are sure to have succeeded if it runs. No pipe, `!` or `||` hides their status.
        self.proven: tuple[Command, ...] = ()
        self.pipeline: Pipeline | None = None  # The closest one around it that no pipe or redirect feeds.
        self.assigned: list[str] = []  # The variables that it sets for itself or, when bare, for the shell.
        self.assignments: list[Word] = []  # The same, each as NAME=VALUE.
        self.odd_streams = False  # It redirects to an unknown file, or moves or closes a descriptor.
        self.stdin: Stream | None = None
        self.stdout: Stream | None = None
        self.files: list[str] = []  # The absolute paths that its redirects read and write.
        self.redirects: tuple[tuple[FileVerb, Word], ...] = ()  # The same as given, and unknown ones too.
        self.loops: tuple[
            tuple[str, list[Word]], ...
        ] = ()  # The variable and values of each `for` around it.
        self.plain = False  # It stands alone, its words are literal, and it redirects at most stderr.
        self.varies = False  # One of its words or assignments uses a variable or a substitution.
        self.delegates = False  # It only runs commands that are listed too, as `bash -c` does.

    @property
    def args(self) -> list[str]:
        return [str(word) for word in self.words]

    @property
    def cwd(self) -> str:
        """The folder that it runs in, or an empty string if only the shell knows."""
        if self.folder.unknown:
            return ""
        return str(self.folder)

    def locate(self, path: Word) -> Word:
        return locate(path, self.folder)

    def __repr__(self) -> str:
        return f"Command({self.text!r})"
