"""Read text and JSON files as people and their editors save them.

This is the one reader of JSON with comments. The config's layers, the hosts' settings and the installer use
it, and `router.install.json_edit` is the editor that goes with it.
"""

from __future__ import annotations

import codecs
import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from router.front.errors import UserError

if TYPE_CHECKING:
    from pathlib import Path

# The codec that writes what follows each byte order mark. Python's plain "utf-16" would always write this
# machine's byte order, whichever one the file had.
_CODEC_AFTER_MARK = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
}
# Text that must be left alone is matched too, in a group, so that nothing inside it is taken for a comment
# or a comma. That includes a string or a comment that is never closed, since looking for its end again and
# again would take quadratic time.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


@dataclass(eq=False, repr=False)
class TextFile:
    """A file's text with its own line ends, and the encoding and byte order mark that it was saved with."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def line_end(self) -> str:
        """The line end that most of the lines have."""
        if 2 * self.text.count("\r\n") > self.text.count("\n"):
            return "\r\n"
        return "\n"

    def encode(self, text: str) -> bytes:
        """Return the bytes that save `text` in the same way as this file was saved."""
        codec = _CODEC_AFTER_MARK.get(self.mark, self.encoding)
        return self.mark + text.encode(codec, "surrogateescape")


def read_text(path: Path, lenient: bool = False, most_megabytes: int = 8) -> TextFile:
    """Read a file, taking a missing one for an empty one. Raise UserError if it can't be read.

    With `lenient`, bytes that aren't valid UTF-8 are kept, and `TextFile.encode` writes them back unchanged.
    """
    try:
        if not path.exists():
            return TextFile()
        if not path.is_file():
            raise UserError(f"{path}: not a regular file", "move it out of the way")
        if path.stat().st_size > most_megabytes << 20:
            raise UserError(f"{path}: larger than {most_megabytes} MB", "make it smaller")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}", "make the file readable") from None

    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape" if lenient else "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"not {error.encoding.upper()} text ({error.reason})"
        raise UserError(f"{path}, line {line}: {problem}", "save the file as UTF-8") from None
    mark_length = len("".encode(encoding))  # An empty text encodes to just the mark, if there is one.
    return TextFile(text, encoding, data[:mark_length])


def blanked(text: str, keeps_commas: bool = False) -> str:
    """Return JSON text with spaces in place of its comments and its trailing commas.

    Everything else keeps its line and column, so positions in the result hold for the original too.
    """
    text = _COMMENT.sub(_as_spaces, text)
    if keeps_commas:
        return text
    return _TRAILING_COMMA.sub(_as_spaces, text)


def _as_spaces(match: re.Match[str]) -> str:
    if match.lastindex:
        return match[0]
    return re.sub(r"[^\r\n]", " ", match[0])


def comments_in(text: str) -> list[str]:
    """Return the comments of a JSON text, in order."""
    return [match[0] for match in _COMMENT.finditer(text) if not match.lastindex]


def parse_object(text: str, path: Path, comments: bool = False) -> dict[str, Any]:
    """Parse a JSON object, or raise a UserError that names `path` and the place of the mistake.

    A blank text is an empty object, and a key that is given twice is refused. With `comments`, the text may
    have comments and trailing commas.
    """
    if comments:
        text = blanked(re.sub(r"\r\n?", "\n", text))
    if not text.strip():
        return {}

    def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members:
                raise UserError(f'{path}: the key "{key}" is given twice in one object', "keep one of them")
            members[key] = value
        return members

    try:
        value = json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}, column {error.colno}"
        raise UserError(f"{where}: not valid JSON: {error.msg}", "correct the file there") from None
    except (RecursionError, ValueError):
        raise UserError(f"{path}: a value is too deep or too long", "correct the file") from None
    if not isinstance(value, dict):
        raise UserError(f"{path}: the top level must be a JSON object", "wrap the keys in { and }")
    return value
