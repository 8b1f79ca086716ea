"""Whether grep and ripgrep would read the same lines out of the files that a search meets.

They agree on plain text. They differ over binary files, byte order marks, bytes that are not UTF-8, carriage
returns, and what a letter past ASCII is. Such text matters only where the pattern might match it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.policy.translate.search_setting import would_differ

if TYPE_CHECKING:
    from router.policy.translate.tree import Entry, Tree

_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\{\d+(?:,\d*)?\}|.", re.DOTALL)
_ANCHORS = ("^", "$", "\\b", "\\B")
_UTF8_MARK = b"\xef\xbb\xbf"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")  # the byte order marks of UTF-16 and UTF-32
_SNIFFED = 1024  # every program looks at least this far for a NUL


class Pattern:
    """What can be told of a pattern in ripgrep's dialect without running it, which could take any time."""

    def __init__(self, text: str, ignores_case: bool) -> None:
        self.tokens: list[str] = _TOKEN.findall(text)
        self._ignores_case = ignores_case
        is_understood = not re.search(r"\(\?|\[\[|\[\^?\]|\\[^\WbBwWsSdD]|\\[<>]|\\b\{", text)
        ways = _needed_texts(self.tokens) if is_understood else [[]]
        # A line can match only if it has all the texts of one way.
        self._ways = [[self._folded(needed.encode()) for needed in way] for way in ways]

    def may_match(self, data: bytes) -> bool:
        data = self._folded(data)
        return any(all(needed in data for needed in way) for way in self._ways)

    def can_match_nothing(self) -> bool:
        """Whether some match could be empty."""
        tokens = ["()" if token in _ANCHORS else token for token in self.tokens]
        return re.fullmatch("".join(tokens), "") is not None

    def counts_letters(self) -> bool:
        """Whether it matters if a letter past ASCII is one letter or several bytes, or is part of a word."""
        for token, following in zip(self.tokens, [*self.tokens[1:], ""], strict=False):
            if token == "." and following == "*":
                continue
            if token == "." or token.startswith("[") or (token[0] == "\\" and token[1:].isalpha()):
                return True
            if not token.isascii() and (self._ignores_case or _is_repeat(following)):
                return True
        return False

    def _folded(self, data: bytes) -> bytes:
        return data.lower() if self._ignores_case else data


def _is_repeat(token: str) -> bool:
    return token in ("?", "*", "+") or (token.startswith("{") and len(token) > 1)


def _needed_texts(tokens: list[str]) -> list[list[str]]:
    """For each alternative, the runs of plain ASCII outside any group."""
    ways = [[""]]
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        depth += (token == "(") - (token == ")")
        is_escaped_mark = len(token) == 2 and token[0] == "\\" and not token[1].isalnum()
        is_plain = is_escaped_mark or (len(token) == 1 and token not in ".^$()|?*+")
        if token == "|" and depth == 0:
            ways.append([""])
        elif is_plain and token.isascii() and depth == 0 and not _is_repeat(following):
            ways[-1][-1] += token[-1]
        else:
            ways[-1].append("")
    return [[text for text in way if text] for way in ways]


@dataclass
class Reading:
    """How one grep reads its files."""

    pattern: Pattern
    is_ugrep: bool
    skips_binary_files: bool
    is_inverted: bool
    counts: bool
    has_context: bool
    wants_words: bool
    wants_whole_lines: bool

    def checked_text(self, file: Entry, tree: Tree) -> bytes:
        """The file's text, or nothing if it gives no line. Raises Skip if the programs may differ over it."""
        start = tree.first_block(file.path)
        if self._is_skipped_by_both(file, start):
            return b""
        data = tree.content(file.path, start)
        if b"\0" in data or data.startswith(_WIDE_MARKS):
            # Without its NULs, UTF-16 text shows its ASCII letters.
            if self.counts or self.may_select(data.replace(b"\0", b"")):
                raise would_differ("it may match in a binary file, which programs report differently")
            return b""
        if not self.may_select(data):
            return b""
        if self._is_odd(data):
            odd_lines = filter(self._is_odd, data.split(b"\n"))
            if self.has_context or any(map(self.may_select, odd_lines)):
                raise would_differ("it may match text whose encoding or line ends programs read differently")
        return data

    def may_select(self, data: bytes) -> bool:
        return self.is_inverted or self.pattern.may_match(data)

    def _is_skipped_by_both(self, file: Entry, start: bytes) -> bool:
        # ripgrep searches any file that it is given by name, and the first three bytes of every file.
        if not self.skips_binary_files or file.depth == 0 or b"\n" in start[:3]:
            return False
        return b"\0" in start[:_SNIFFED] and not start.startswith((*_WIDE_MARKS, _UTF8_MARK))

    def _is_odd(self, data: bytes) -> bool:
        # ugrep takes a carriage return for a part of the line's end.
        if self.is_ugrep and b"\r" in data and self._minds_line_ends():
            return True
        if data.isascii():
            return False
        if data.startswith(_UTF8_MARK) and not self.is_ugrep:
            return True
        try:
            data.decode()
        except UnicodeDecodeError:
            return True
        return self.wants_words or self.pattern.counts_letters()

    def _minds_line_ends(self) -> bool:
        return self.wants_whole_lines or "$" in self.pattern.tokens
