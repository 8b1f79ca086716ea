"""Read text and JSON files as people and their editors save them."""

from __future__ import annotations

import codecs
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from router.base.errors import UserError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# A string or a comment that is never closed matches too: looking for its end again and again is quadratic.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


@dataclass(frozen=True)
class TextFile:
    """A file's text, with its own line ends, and what it takes to save it the same way."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def line_end(self) -> str:
        return "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "surrogateescape")


def read_text(path: Path, lenient: bool = False, most_megabytes: int = 8) -> TextFile:
    """A missing file is empty. `lenient` carries bytes that aren't UTF-8 through unchanged."""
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
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", _guess_encoding(data)))
    try:
        return TextFile(
            data[len(mark) :].decode(encoding, "surrogateescape" if lenient else "strict"), encoding, mark
        )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: not {encoding.upper()} text", "save the file as UTF-8"
        ) from None


def _guess_encoding(data: bytes) -> str:
    """Without a byte order mark, UTF-16 shows in the zero byte beside the first ASCII letter."""
    return {0: "utf-16-be", 1: "utf-16-le"}.get(data[:2].find(0), "utf-8")


def blanked(text: str, keeps_commas: bool = False) -> str:
    """With spaces for its comments and trailing commas, so that all else keeps its line and column."""
    for extra in (_COMMENT, _TRAILING_COMMA)[: 2 - keeps_commas]:
        text = extra.sub(
            lambda found: found[0] if found.lastindex else re.sub(r"[^\r\n]", " ", found[0]), text
        )
    return text


def comments_in(text: str) -> list[str]:
    return [found[0] for found in _COMMENT.finditer(text) if not found.lastindex]


def parse_object(text: str, path: Path, comments: bool = False) -> dict[str, Any]:
    """Parse a JSON object. A blank file is an empty one; a key given twice is refused."""
    if comments:
        text = blanked(re.sub(r"\r\n?", "\n", text))

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for key, value in pairs:
            if key in merged:
                raise UserError(f'{path}: the key "{key}" is given twice in one object', "keep one of them")
            merged[key] = value
        return merged

    try:
        value = json.loads((text.strip() and text) or "{}", object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        where = f"{path}, line {error.lineno}, column {error.colno}"
        raise UserError(f"{where}: not valid JSON: {error.msg}", "correct the file there") from None
    except (RecursionError, ValueError):
        raise UserError(f"{path}: a value is too deep or too long", "correct the file") from None
    if not isinstance(value, dict):
        raise UserError(f"{path}: the top level must be a JSON object", "wrap the keys in { and }")
    return value
