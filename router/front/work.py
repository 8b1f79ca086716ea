"""The kinds of work that a call may visibly do. The classifier fills these records in."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from router.front.classify.find_search import FindSearch
    from router.front.shell.command import Command, Word
    from router.model.sets import Channel, FileAction, FileVerb

REDACTED = "REDACTED"  # In a CloudWork, this stands for a part that looks like a credential.


class Unsure(Exception):
    """No edit tool is sure to leave the file as the call would. The message is a clause that says why."""


class Change:
    """How a call changes a file's text. Subclasses can work out the text that results."""

    __slots__ = ("inserts", "swap")

    def __init__(self, inserts: Sequence[str] = (), swap: tuple[str, str] | None = None) -> None:
        self.inserts = inserts  # The pieces of text that it may put into the file.
        self.swap = swap  # The old and the new text, when it replaces one literal text by another.

    def apply(self, text: str) -> str | None:
        """Return the file's text after the change, or None when we don't work that out. Raises Unsure."""
        return None


class ToolSwap(Change):
    """An edit tool's replacement of one text by another.

    It insists on `expected` matches, unless that is 0.
    """

    __slots__ = ("expected",)

    def __init__(self, old: str, new: str, expected: object) -> None:
        super().__init__([new], (old, new))
        self.expected = expected

    def apply(self, text: str) -> str:
        old, new = self.swap or ("", "")
        if "\r\n" in text:
            # Edit tools give their input the file's own line ends.
            old = old.replace("\n", "\r\n")
            new = new.replace("\n", "\r\n")
        if self.expected and text.count(old) not in (0, self.expected):
            raise Unsure("its text is not in the file as often as it expects")
        return text.replace(old, new)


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
        self.paths = paths  # The absolute paths of the files that we can name.
        self.unlisted: Sequence[Word] = ()  # The other files: globs, and paths that only the shell knows.
        self.action = action  # "write" means that it replaces the whole file.
        self.content = content  # The exact text that is written or appended, when we know it.
        self.change = change  # What we know of the change, when we don't know its text.
        self.needs_shell = needs_shell  # A clause that says why no edit tool can do this, if none can.


class Premises:
    """What must be true on disk for a command's edits to happen as its text reads."""

    __slots__ = ("detours", "does_more", "entered", "has_other_parts", "made")

    def __init__(self) -> None:
        self.entered: list[str] = []  # The folders that must exist.
        self.made: list[str] = []  # The folders that the command makes first.
        self.detours: list[str] = []  # Paths as written, in which a `..` may come after a link.
        self.has_other_parts = False  # The command also runs something that doesn't serve its edits.
        self.does_more = False  # A later part of the command copies, moves or removes files.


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
        self.language = language  # One of python, javascript, ruby, perl, php and shell.
        self.code = code  # This is None when the call doesn't show the code.
        self.script = script  # The path of the temp script. It is empty for inline code.
        self.imports = imports  # The top-level names of the modules that the code imports.
        self.foreign_imports = foreign_imports  # The imports from outside the standard library.
        self.is_bare = False  # The interpreter is given nothing but the code, and its folder is known.
        self.stays = stays  # A clause that says why the code can't move to another tool, if it can't.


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
        self.method = method  # In upper case. A CLI's raw API command, such as `gh api`, has one too.
        self.url = url  # It has no user, password, query or fragment. An unknown variable stays as $NAME.
        self.headers = headers  # Only their names, in lower case.
        self.words = words  # A CLI's verbs and operands, without its flags and their values.


class FileEffect:
    """One thing that a call does to a file or a folder, whether or not that gives the call a class."""

    __slots__ = (
        "command",
        "follows_link",
        "is_deep",
        "is_in_passing",
        "is_partial",
        "path",
        "search",
        "source",
        "spares_committed",
        "verb",
    )

    def __init__(self, verb: FileVerb, path: str, command: Command | None = None) -> None:
        self.verb = verb
        self.path = path  # It is absolute, unless only the shell knows where it starts.
        self.command = command  # This is None for a tool other than a shell.
        self.follows_link = True  # If the path is a link, this is done to the link's target.
        self.is_deep = False  # If the path is a folder, this is done to all that it holds.
        self.is_in_passing = False  # It is read only because the call takes in the whole folder above it.
        self.is_partial = False  # This is done only to some of the files at or below the path.
        self.search: FindSearch | None = None  # It says which files those are, if that can be told.
        self.spares_committed = False  # This is done only to files that git doesn't track.
        self.source = ""  # What is copied to the path. If that is a folder, its files come to lie below it.
