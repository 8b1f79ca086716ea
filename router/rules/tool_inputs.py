"""Translates one simple command into the input of a tool that does the same, such as `head` into Read."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from router.front.calls import Arguments
from router.front.checkouts import checkout_of
from router.front.classify.command_line import CommandLine
from router.front.paths import absolute, is_inside
from router.rules.syntaxes import parts_of
from router.rules.translator import JobView, NamedValues, Untranslatable, is_number

if TYPE_CHECKING:
    from router.model.config import Translation

# What a reading tool is sure to give whole. Its limit is 25,000 tokens, and a token has at least one byte.
_MOST_LINES = 2000
_MOST_BYTES = 25_000
_LONGEST_LINE = 2000
# A reading tool renders or refuses a file with one of these endings, whatever the file holds.
_NOT_AS_TEXT = """ipynb pdf png jpg jpeg gif webp bmp ico tif tiff psd ai eps sketch fig xd blend 3ds max
    swf fla mp3 wav ogg flac aac m4a wma aiff opus mp4 mov avi mkv webm wmv flv m4v mpeg mpg zip tar gz bz2
    7z rar xz z tgz iso exe dll so dylib bin o a obj lib app msi deb rpm doc docx xls xlsx ppt pptx odt ods
    odp ttf otf woff woff2 eot pyc pyo class jar war ear node wasm rlib sqlite sqlite3 db mdb idx lockb dat
    data""".split()


def input_for(line: CommandLine, translation: Translation, tool: str, head: int, job: JobView) -> Arguments:
    """Return the tool's input, and add the files that it names to the job's paths. Raises Refusal.

    `head` is the number of lines that a closing `| head` keeps of the command's output, or 0.
    """
    parts = parts_of(line, translation, tool, job)
    if not line.command.cwd:
        raise Untranslatable("only the shell knows its folder")
    values = _ToolValues(translation, line.command.cwd, job)
    values.take_flags(parts.flags)
    values.check_needs(values.given)
    arguments = values.fixed() | values.given

    limit_key = translation["head"]
    if head and limit_key:
        arguments[limit_key] = min(head, int(arguments.get(limit_key, head)))
    limit = arguments.get(limit_key)
    # To a search tool, 0 may mean no limit. Only the mark asks for that.
    if limit == 0 and not parts.has(":many"):
        raise Untranslatable("it asks for no lines")
    if first := parts.values(":first"):
        values.skipped_lines = int(first[0]) - 1
    if limit:
        values.most_lines = int(limit)
    return values.operand_values(parts.operands) | arguments


class _ToolValues(NamedValues):
    """The arguments that a command gives a tool. docs/rules.md lists the kinds of operand."""

    flag_kinds = ("number",)

    def __init__(self, translation: Translation, folder: str, job: JobView) -> None:
        super().__init__(translation)
        self._folder = folder
        self._job = job
        # Which lines of a file the command prints.
        self.skipped_lines = 0
        self.most_lines: int | None = None

    def put(self, name: str, value: object) -> None:
        if self.given.setdefault(name, value) != value:
            raise Untranslatable("it gives one argument twice")

    def fixed(self) -> Arguments:
        """Return the translation's `input`, with `$folder` and `$repository` filled in."""
        arguments = dict(self.translation["input"])
        for name, slot in arguments.items():
            if slot == "$folder":
                arguments[name] = self._folder
            elif slot == "$repository":
                arguments[name] = checkout_of(self._folder, self._job.facts.disk)
                if not arguments[name]:
                    raise Untranslatable("it doesn't run in a repository")
        return arguments

    def convert(self, name: str, kind: str, text: str) -> object:
        if not kind:
            return text
        if kind == "number":
            if not is_number(text, most_digits=9):
                raise Untranslatable("a count is not a plain number")
            return int(text)
        if kind == "anywhere":
            return f"**/{text}"
        if kind == "symbol":
            symbol = text.rpartition(" ")[2]
            if not symbol.isidentifier():
                raise Untranslatable("it doesn't search for one symbol")
            return symbol
        return self._path(kind, text)

    def _path(self, kind: str, text: str) -> str:
        facts = self._job.facts
        path = absolute(text, self._folder)
        # After a link, `..` leads elsewhere than the shortened path does.
        as_written = posixpath.join(self._folder, text)
        if text == "-" or facts.disk.real_path(path) != facts.disk.real_path(as_written):
            raise Untranslatable("its path can't be told")
        self._job.paths = list(dict.fromkeys([*self._job.paths, path]))
        if kind == "file":
            self._check_readable(path)
        if kind == "folder" and facts.sees_files and not facts.disk.is_folder(path):
            raise Untranslatable("its operand is not a folder")
        if kind != "relative":
            return path
        if not is_inside(path, facts.place.project):
            raise Untranslatable("the tool takes only paths in the project")
        return path.removeprefix(facts.place.project).lstrip("/")

    def _check_readable(self, path: str) -> None:
        """Check that a reading tool would show just the text that the command prints."""
        facts = self._job.facts
        ending = path.lower().rpartition(".")[2]
        if ending in _NOT_AS_TEXT or path.startswith(("/dev/", "/proc/", "/sys/")):
            raise Untranslatable("the tool would not give this file's text")
        if not facts.sees_files:
            return
        text = facts.disk.read_text(path)
        if not text or "\0" in text or "\ufffd" in text:
            raise Untranslatable("the file is missing, empty, large or not text")
        if "\r" in text or text.startswith("\ufeff"):
            raise Untranslatable("the tool would hide the file's carriage returns or its byte order mark")
        lines = text.split("\n")[self.skipped_lines :][: self.most_lines]
        size = sum(len(line.encode()) + 1 for line in lines)
        has_long_line = any(len(line) > _LONGEST_LINE for line in lines)
        is_large = len(lines) > _MOST_LINES or size > _MOST_BYTES or has_long_line
        if is_large or facts.host.shell_setup().narrows_file_tools:
            raise Untranslatable("the tool may cut the file short")
