"""Loads tree-sitter's bash parser for the shell reader, and hides from it the syntax that it misreads.

tree-sitter-bash fails on many heredocs, merges neighbouring backticks, drops a lone `-`, and can join the
line after a pipeline to that pipeline. So it parses a mask that is as long as the text. In the mask, quotes
and expansions are plain letters, heredocs are plain `<` redirects, and a pipeline's line ends in `;`. The
reader then takes words from the real text, at the offsets of the tree's nodes.
"""

from __future__ import annotations

import _imp
import re
import sys
from functools import cache

from router.front.shell.command import Unparsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Parser

    Heredoc = tuple[int, str, bool]  # The offset of its `<<`, its delimiter, and whether its body expands.

MAX_NESTING = 24
INVALID = "it is not valid bash"
TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"

_WORD_BREAKS = " \t\n;&|()<>"
_SPECIAL = frozenset("\n#$'\"\\`<>()[]{}!|&")
_KEPT_IN_MASK = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 \t\n;&|()<>"
_TO_MASK = bytes(byte if byte in _KEPT_IN_MASK else ord("_") for byte in range(256))
_OPENING_KEYWORDS = (b"do", b"then", b"else", b"elif", b"if", b"while", b"until", b"{", b"!")
_TIMED_BLOCK = rb"time (?=\(|\{[ \n]|(?:for|while|until|if) )"


@cache
def shared_parser() -> Parser:
    return new_parser()


def new_parser() -> Parser:
    """Make a parser from the two packages' extension modules, without running their `__init__` files.

    Those files import `typing` and `importlib.resources`, which take as long as starting Python does.
    """
    try:
        binding = _load_extension("tree_sitter")
        language = binding.Language(_load_extension("tree_sitter_bash").language())
        parser: Parser = binding.Parser(language)
    except Exception:
        # The short cut relies on private names, of Python and of the packages. The slow way does not.
        import tree_sitter
        import tree_sitter_bash

        parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    return parser


def _load_extension(package: str) -> Any:
    name = f"{package}._binding"
    if name in sys.modules:
        return sys.modules[name]
    finder = sys.modules["_frozen_importlib_external"].PathFinder
    spec = finder.find_spec(name, finder.find_spec(package).submodule_search_locations)
    module = _imp.create_dynamic(spec)
    _imp.exec_dynamic(module)
    return module


class Mask:
    """A text and its mask. It also knows the text's heredocs, and where each quote and expansion ends."""

    __slots__ = ("depth", "ends", "heredocs", "masked", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.masked = bytearray(text.encode("ascii", "replace").translate(_TO_MASK))
        # Each heredoc's body and whether the shell expands it, by the offset of its `<<`.
        self.heredocs: dict[int, tuple[str, bool]] = {}
        # The answers of `end_of`. A part can be scanned only once, because scanning masks it.
        self.ends: dict[int, int] = {}
        self.depth = 0

    def build(self) -> bytes:
        """Return what the parser should read. Raises Unparsed."""
        self._mask_commands(0, nested=False)
        self._hide_time()
        return bytes(self.masked)

    def end_of(self, at: int) -> int:
        """Return the offset just past the quote, escape, expansion or bracket that starts at `at`."""
        if at not in self.ends:
            self.depth += 1
            if self.depth > 2 * MAX_NESTING:
                raise Unparsed(TOO_DEEP)
            self.ends[at] = self._scan_part(at)
            self.depth -= 1
        return self.ends[at]

    def _scan_part(self, at: int) -> int:
        char, pair = self.text[at], self.text[at : at + 2]
        if char == "\\":
            return at + len(pair)
        if char == "'":
            return self._scan_past("'", at + 1, nesting="")
        if char == '"':
            return self._scan_past('"', at + 1, nesting="\\$`")
        if char == "`":
            return self._scan_past("`", at + 1, nesting="\\")
        if char == "(":
            return self._scan_past(")", at + 1, nesting="\\$`'\"(")
        if pair == "$'":
            return self._scan_past("'", at + 2, nesting="\\")
        if pair == "${":
            return self._scan_past("}", at + 2, nesting="\\$`'\"")
        if self.text.startswith("$((", at):
            return self.end_of(at + 1)
        if pair in ("$(", "<(", ">("):
            return self._mask_commands(at + 2, nested=True)
        if pair in ("$#", "$$"):
            return at + 2
        return at + 1

    def _scan_past(self, closer: str, at: int, nesting: str) -> int:
        """Return the offset just past `closer`, skipping the parts that a character of `nesting` starts."""
        text = self.text
        while at < len(text):
            char = text[at]
            if char == closer:
                return at + 1
            # Inside double quotes, `$'` starts no quote.
            if char in nesting and not (closer == '"' and text.startswith("$'", at)):
                at = self.end_of(at)
            else:
                at += 1
        raise Unparsed(INVALID)

    def _blank(self, start: int, end: int) -> int:
        """Make a part of the mask white space, and return its end."""
        self.masked[start:end] = b" " * (end - start)
        return end

    def _cover(self, start: int, end: int) -> int:
        """Make a part of the mask read as plain letters, and return its end."""
        self.masked[start:end] = b"_" * (end - start)
        return end

    def _mask_commands(self, at: int, nested: bool) -> int:
        """Mask commands up to the text's end or, if `nested`, their closing bracket. Return that offset."""
        text, masked = self.text, self.masked
        start = line_start = at
        open_heredocs: list[Heredoc] = []
        open_brackets = open_cases = 0
        in_pipeline = False
        in_test = False  # Between `[[` and `]]`, operators are only words.
        while at < len(text):
            char = text[at]
            if char not in _SPECIAL:
                at += 1
                continue
            starts_word = at == start or chr(masked[at - 1]) in _WORD_BREAKS
            after = text[at + 1 : at + 2]
            if char == "\\" and after == "\n":
                if starts_word or text[at + 2 : at + 3] in _WORD_BREAKS:
                    at = self._blank(at, at + 2)
                else:
                    at = self._cover(at, at + 2)
            elif char in "$'\"\\`" or (char in "<>" and after == "("):
                at = self._cover(at, self.end_of(at))
            elif char == "#" and starts_word:
                at = self._blank(at, self._end_of_line(at))
            elif char == "[" and after == "[" and starts_word and text[at + 2 : at + 3].isspace():
                in_test = self._starts_command(at)
                at += 2
            elif in_test and char == "\n":
                at = self._blank(at, at + 1)
            elif in_test:
                in_test = not (char == "]" and after == "]" and starts_word)
                at = self._cover(at, at + 1)
            elif char == "\n":
                if in_pipeline and after != ";" and self._ends_command(line_start, at):
                    masked[at] = ord(";")
                    in_pipeline = False
                line_start = at
                at = self._lift_bodies(at + 1, open_heredocs, nested)
            elif char == "<":
                at = self._mask_input(at, open_heredocs)
            elif char == "(" and self._is_part_of_word(at, starts_word):
                at = self._cover(at, self.end_of(at))
            elif char == "(":
                open_brackets += 1
                at += 1
            elif char == ")":
                at += 1
                if open_brackets:
                    open_brackets -= 1
                elif nested:
                    # The patterns of a `case` end in brackets that close nothing.
                    open_cases += self._cases_opened(start, at)
                    start = at
                    if open_cases <= 0:
                        return at
            else:
                if char == "|":
                    in_pipeline = True
                if char in "{}!" and starts_word and after in _WORD_BREAKS:
                    masked[at] = ord(char)  # On its own it is a keyword, which the parser must see.
                at += 1
        if nested:
            raise Unparsed(INVALID)
        return len(text)

    def _end_of_line(self, at: int) -> int:
        """Return the offset of the next newline, or of the text's end."""
        end = self.text.find("\n", at)
        if end < 0:
            return len(self.text)
        return end

    def _is_part_of_word(self, at: int, starts_word: bool) -> bool:
        """Whether the `(` at `at` opens an array, an extended glob or arithmetic, and not a subshell."""
        if not starts_word and self.text[at - 1] in "=@!+*?":
            return True
        return self.text.startswith("((", at) and self.text.startswith("))", self.end_of(at + 1) - 1)

    def _cases_opened(self, start: int, end: int) -> int:
        """Return how many more `case` statements open than close in a part of the text."""
        count = 0
        for statement in self.masked[start:end].replace(b"\n", b";").replace(b")", b";").split(b";"):
            words = statement.split()
            if b"case" in words[:2] and b"in" in words[2:4]:
                count += 1
            if words[:1] == [b"esac"]:
                count -= 1
        return count

    def _starts_command(self, at: int) -> bool:
        before = self.masked[max(0, at - 40) : at].rstrip(b" \t")
        return before[-1:] in b"\n;&|()" or before.replace(b";", b" ").split()[-1] in _OPENING_KEYWORDS

    def _ends_command(self, line_start: int, at: int) -> bool:
        """Whether a `;` can replace the newline at `at`. It can't after an operator or an opening keyword."""
        code = self.masked[line_start:at].rstrip()
        if not code or code[-1] in b";&|()":
            return False
        last = code.replace(b";", b" ").rsplit(None, 1)[-1]
        if last == b"in":
            return b"case " not in code
        return last not in _OPENING_KEYWORDS or not self._starts_command(line_start + len(code) - len(last))

    def _mask_input(self, at: int, open_heredocs: list[Heredoc]) -> int:
        """Turn `<<<`, `<>` and `<<WORD` into a plain `<`, and return the offset past them."""
        text = self.text
        if text.startswith("<<<", at):
            return self._blank(at + 1, at + 3)
        if text.startswith("<>", at):
            return self._blank(at + 1, at + 2)
        if not text.startswith("<<", at):
            return at + 1
        start = at + 2
        if text.startswith("-", start):
            start += 1
        while text.startswith((" ", "\t"), start):
            start += 1
        end = start
        while end < len(text) and text[end] not in _WORD_BREAKS:
            if text[end] in "'\"\\":
                end = self.end_of(end)
            else:
                end += 1
        if end == start:
            raise Unparsed(INVALID)
        delimiter = text[start:end].replace("'", "").replace('"', "").replace("\\", "")
        is_unquoted = delimiter == text[start:end]
        open_heredocs.append((at, delimiter, is_unquoted))
        return self._cover(at + 1, end)

    def _lift_bodies(self, at: int, open_heredocs: list[Heredoc], nested: bool) -> int:
        """Move the bodies of the last line's heredocs to `self.heredocs`, and return the offset past them."""
        text = self.text
        start = at
        for offset, delimiter, expands in open_heredocs:
            lines = []
            while at < len(text):
                end = min(self._end_of_line(at) + 1, len(text))
                line = text[at:end]
                if text.startswith("<<-", offset):
                    line = line.lstrip("\t")
                if nested and line.startswith(delimiter + ")"):
                    at = end - len(line) + len(delimiter)
                    break
                at = end
                line = line.removesuffix("\n")
                if line == delimiter:
                    break
                lines.append(line + "\n")
            self.heredocs[offset] = ("".join(lines), expands)
        open_heredocs.clear()
        return self._blank(start, at)

    def _hide_time(self) -> None:
        """Blank out a `time` before a loop or a group, because the grammar has no such keyword."""
        if b"time " not in self.masked:
            return  # This spares most commands the compiling of the pattern.
        for match in re.finditer(_TIMED_BLOCK, bytes(self.masked)):
            if self._starts_command(match.start()):
                self._blank(*match.span())
