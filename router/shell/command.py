"""The parts of a parsed command."""

from __future__ import annotations

from router.base.paths import absolute

_LONGEST_PATH = 1024


class Unparsed(Exception):
    """The text is past a limit or is not valid bash. The message quotes nothing of it."""


class Word(str):
    """A word without its quotes. Known variables are filled in; other expansions stay as written."""

    varies = False  # it came from a variable or a substitution
    unknown = False  # only the shell knows some part of it
    glob = False  # it may stand for several words
    span: tuple[int, int] | None = None  # where it stands in the call's own text, if it is one word of that

    def like(self, text: str) -> Word:
        """Other text that is as certain as this word, such as a part of it."""
        word = Word(text)
        word.varies, word.unknown, word.glob = self.varies, self.unknown, self.glob
        return word


def unknown_word(text: str) -> Word:
    word = Word(text)
    word.varies = word.unknown = True
    return word


def joined(words: list[Word], separator: str = "") -> Word:
    word = Word(separator.join(words))
    word.varies = any(part.varies for part in words)
    word.unknown = any(part.unknown for part in words)
    word.glob = any(part.glob for part in words)
    return word


def locate(path: Word, folder: Word) -> Word:
    """Make `path` absolute, as far as its start is known."""
    if max(len(path), len(folder)) > _LONGEST_PATH:
        return unknown_word("$PWD")
    if path.startswith("/"):
        return path.like(absolute(path, "/"))
    if path.unknown and path.startswith(("$", "`", "~", "<(", ">(")):
        return path
    whole = joined([folder, path], "/")
    return whole.like(absolute(whole, "/")) if whole.startswith("/") else whole


class Stream:
    """A pipe, a redirected file, or the text of a heredoc."""

    __slots__ = ("append", "given", "path", "printed", "text", "writers")

    def __init__(self, path: Word | None = None, append: bool = False, text: Word | None = None) -> None:
        self.path = path
        self.given = path  # as the command spells it
        self.append = append
        self.text = text
        self.printed: dict[int, Word | None] = {}  # what so many writers print, once worked out
        self.writers: list[Command] = []  # the commands whose standard output it takes

    @property
    def is_pipe(self) -> bool:
        return self.path is None and self.text is None


class Command:
    """One simple command."""

    __slots__ = (
        "argv",
        "assigned",
        "conditions",
        "delegates",
        "files",
        "folder",
        "name",
        "odd_streams",
        "plain",
        "program",
        "stdin",
        "stdout",
        "text",
        "varies",
        "within",
        "words",
    )

    def __init__(self, text: str, argv: list[Word], folder: Word, within: tuple[str, ...]) -> None:
        self.text = text  # the source, with wrappers and assignments, without heredoc bodies
        self.name = argv[0] if argv else Word()  # the program as written
        self.program = self.name.rpartition("/")[2]  # empty for bare assignments and redirects
        self.words = argv[1:]
        self.argv = argv  # the reader puts the wrappers' words back in front
        self.folder = folder
        # Its wrappers, and any of: loop, function, pipeline, substitution, branch, background, negation.
        self.within = within
        self.conditions: tuple[Command, ...] = ()  # the commands before its `&&`, which must succeed
        self.assigned: list[str] = []  # the variables that it sets, for itself or, when bare, for the shell
        self.odd_streams = False  # a redirect of it is to an unknown file, or moves or closes a descriptor
        self.stdin: Stream | None = None
        self.stdout: Stream | None = None
        self.files: list[str] = []  # its redirects' targets and sources, absolute
        self.plain = False  # literal words, on its own, with no redirect but of stderr
        self.varies = False  # a word or an assignment of it uses a variable or a substitution
        self.delegates = False  # it only runs commands that are listed too, as `bash -c` does

    @property
    def args(self) -> list[str]:
        return [str(word) for word in self.words]

    @property
    def cwd(self) -> str:
        return "" if self.folder.unknown else str(self.folder)

    def locate(self, path: Word) -> Word:
        return locate(path, self.folder)

    def __repr__(self) -> str:
        return f"Command({self.text!r})"
