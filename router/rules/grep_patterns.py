"""Whether grep and ripgrep would select the same lines. The module `grep` uses this.

`converted` turns one of grep's regular expressions into ripgrep's, and refuses whatever the two may read
differently. `GrepReading` checks the files' text. The programs agree on plain text, but they differ over
binary files, byte order marks, bytes that are not UTF-8, carriage returns, and what a letter past ASCII is.
Such text matters only where the pattern might match it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from router.rules.search_setting import FileTree, TreeEntry
from router.rules.translator import ResultsMayDiffer, Untranslatable, is_number

# These are operators when bare in an extended expression, and when behind a backslash in a basic one.
_OPERATORS = "(){}|+?"
_SPECIAL = frozenset("\\.^$*[]" + _OPERATORS)
_SHARED_ESCAPES = "bBwWsS"
_CLASSES = {"[:digit:]": "0-9", "[:xdigit:]": "0-9A-Fa-f", "[:space:]": "\\s", "[:blank:]": " \\t"}
_DIFFERS = "ripgrep may read its pattern differently"

# A token of a pattern in ripgrep's dialect is an escape, a bracket, a counted repeat or one letter.
_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|\{\d+(?:,\d*)?\}|.", re.DOTALL)
# What those tokens can't describe: a group's flags, a nested or empty bracket, and rarer escapes.
_BEYOND_TOKENS = re.compile(r"\(\?|\[\[|\[\^?\]|\\[^\WbBwWsSdD]|\\[<>]|\\b\{")
_ANCHORS = ("^", "$", "\\b", "\\B")
_UTF8_MARK = b"\xef\xbb\xbf"
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")  # The byte order marks of UTF-16 and UTF-32.
_SNIFFED = 1024  # Every program looks at least this far for a NUL.


def escaped(text: str) -> str:
    """Return a pattern for ripgrep that matches just this text."""
    return "".join(_escaped_letter(letter) for letter in text)


def _escaped_letter(letter: str) -> str:
    if letter in _SPECIAL:
        return f"\\{letter}"
    return letter


def converted(pattern: str, is_extended: bool, is_ugrep: bool) -> str:
    """Return one of grep's patterns in ripgrep's dialect. Raises Untranslatable."""
    return _Converter(pattern, is_extended, is_ugrep).run()


class _Converter:
    """Reads a pattern from left to right. Each method that returns a piece consumes that piece's letters."""

    def __init__(self, pattern: str, is_extended: bool, is_ugrep: bool) -> None:
        self._rest = pattern
        self._is_extended = is_extended
        self._is_ugrep = is_ugrep
        self._operator_prefix = "" if is_extended else "\\"
        self._pieces: list[str] = []
        self._depth = 0
        self._can_repeat = False  # Whether the last piece is one that `*` may follow.

    def run(self) -> str:
        while self._rest:
            self._pieces.append(self._next_piece())
        if self._depth:
            raise Untranslatable(_DIFFERS)
        return "".join(self._pieces)

    def _take(self, length: int = 1) -> str:
        taken = self._rest[:length]
        self._rest = self._rest[length:]
        return taken

    def _next_piece(self) -> str:
        letter = self._take()
        is_escaped = letter == "\\"
        if is_escaped:
            letter = self._take()
        if not letter:
            raise Untranslatable(_DIFFERS)
        if letter in _OPERATORS and is_escaped != self._is_extended:
            return self._operator(letter)
        if is_escaped:
            return self._escape(letter)
        if letter == "*":
            return self._repeat(letter)
        if letter in "^$":
            return self._anchor(letter)
        self._can_repeat = True
        if letter == "[":
            return self._bracket()
        if letter == ".":
            return letter
        return escaped(letter)

    def _operator(self, letter: str) -> str:
        if letter in "+?{":
            return self._repeat(letter)
        if letter == "}":  # It closes nothing here, and only an extended expression takes it for a letter.
            if not self._is_extended:
                raise Untranslatable(_DIFFERS)
            self._can_repeat = True
            return escaped(letter)
        if letter == "(":
            self._depth += 1
        elif letter == ")":
            self._depth -= 1
        if self._depth < 0:
            raise Untranslatable(_DIFFERS)
        self._can_repeat = letter == ")"
        return letter

    def _escape(self, letter: str) -> str:
        self._can_repeat = letter not in "bB"
        if letter in _SHARED_ESCAPES:
            return f"\\{letter}"
        if letter.isalnum() or letter in "<>`'":
            raise Untranslatable(_DIFFERS)
        return escaped(letter)

    def _repeat(self, letter: str) -> str:
        if not self._can_repeat:
            raise Untranslatable(_DIFFERS)
        self._can_repeat = False
        if letter != "{":
            return letter
        inside, closer, self._rest = self._rest.partition(self._operator_prefix + "}")
        least, _, most = inside.partition(",")
        most = most or least
        are_numbers = is_number(least, most_digits=2) and is_number(most, most_digits=2)
        if not closer or not are_numbers or int(least) > int(most):
            raise Untranslatable(_DIFFERS)
        return "{" + inside + "}"

    def _anchor(self, letter: str) -> str:
        """In a basic expression, `^` and `$` are anchors only at the edge of an alternative."""
        if letter == "^":
            is_at_edge = not self._pieces or self._pieces[-1] in ("(", "|")
        else:
            ends = (self._operator_prefix + ")", self._operator_prefix + "|")
            is_at_edge = not self._rest or self._rest.startswith(ends)
        # ugrep takes these for anchors wherever they stand, and refuses some of them.
        if self._is_ugrep and not is_at_edge:
            raise Untranslatable(_DIFFERS)
        is_anchor = self._is_extended or is_at_edge
        self._can_repeat = not is_anchor
        if is_anchor:
            return letter
        return escaped(letter)

    def _bracket(self) -> str:
        opener = "["
        if self._rest.startswith("^"):
            opener += self._take()
        members = [self._member(is_first=True)]  # A `]` in the first place is a member.
        while not self._rest.startswith("]"):
            members.append(self._member(is_first=False))
        return opener + "".join(members) + self._take()

    def _member(self, is_first: bool) -> str:
        """Return the next class, range or letter of a bracket."""
        if not self._rest:
            raise Untranslatable(_DIFFERS)
        for name, members in _CLASSES.items():
            if self._rest.startswith(name):
                self._take(len(name))
                return members
        first, second, third = self._rest[0], self._rest[1:2], self._rest[2:3]
        if second == "-" and third != "]":
            if not re.match("[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]", self._rest) or first > third:
                raise Untranslatable(_DIFFERS)
            return self._take(3)
        is_other_class = self._rest.startswith(("[:", "[.", "[=")) or (first == ":" and is_first)
        is_inner_dash = first == "-" and not is_first and second != "]"
        # In brackets, a backslash is a plain letter to the system's grep, and an escape to ugrep.
        if is_other_class or is_inner_dash or (first == "\\" and self._is_ugrep):
            raise Untranslatable(_DIFFERS)
        if first in "\\[]^-&~":
            return "\\" + self._take()
        return self._take()


class GrepPattern:
    """What can be told of a pattern in ripgrep's dialect without running it, which could take any time."""

    def __init__(self, text: str, ignores_case: bool) -> None:
        self.tokens: list[str] = _TOKEN.findall(text)
        self._ignores_case = ignores_case
        # A line can match only if it has all the texts that one of the alternatives needs.
        self._alternatives: list[list[bytes]] = [[]]
        if not _BEYOND_TOKENS.search(text):
            self._alternatives = [
                [self._folded(needed.encode()) for needed in texts] for texts in _needed_texts(self.tokens)
            ]

    def may_match(self, data: bytes) -> bool:
        data = self._folded(data)
        return any(all(needed in data for needed in texts) for texts in self._alternatives)

    def can_match_nothing(self) -> bool:
        """Return whether some match could be empty."""
        without_anchors = ["()" if token in _ANCHORS else token for token in self.tokens]
        return re.fullmatch("".join(without_anchors), "") is not None

    def counts_letters(self) -> bool:
        """Return whether it matters if a letter past ASCII counts as one letter, or as part of a word."""
        for token, following in _with_following(self.tokens):
            if token == "." and following == "*":
                continue
            if token == "." or token.startswith("[") or (token[0] == "\\" and token[1:].isalpha()):
                return True
            if not token.isascii() and (self._ignores_case or _is_repeat(following)):
                return True
        return False

    def _folded(self, data: bytes) -> bytes:
        if self._ignores_case:
            return data.lower()
        return data


def _with_following(tokens: list[str]) -> list[tuple[str, str]]:
    return list(zip(tokens, [*tokens[1:], ""], strict=False))


def _is_repeat(token: str) -> bool:
    return token in ("?", "*", "+") or (token.startswith("{") and len(token) > 1)


def _needed_texts(tokens: list[str]) -> list[list[str]]:
    """Return, for each alternative of a pattern, its runs of plain ASCII outside any group."""
    alternatives = [[""]]
    depth = 0
    for token, following in _with_following(tokens):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        is_escaped_mark = len(token) == 2 and token[0] == "\\" and not token[1].isalnum()
        is_plain = is_escaped_mark or (len(token) == 1 and token not in ".^$()|?*+")
        if token == "|" and depth == 0:
            alternatives.append([""])
        elif is_plain and token.isascii() and depth == 0 and not _is_repeat(following):
            alternatives[-1][-1] += token[-1]
        else:
            alternatives[-1].append("")
    return [[text for text in texts if text] for texts in alternatives]


@dataclass(eq=False, repr=False)
class GrepReading:
    """How one grep reads the text of its files."""

    pattern: GrepPattern
    is_ugrep: bool
    skips_binary_files: bool
    is_inverted: bool
    counts: bool
    has_context: bool
    wants_words: bool
    wants_whole_lines: bool

    def checked_text(self, file: TreeEntry, tree: FileTree) -> bytes:
        """Return the file's text, or no bytes if it gives no line. Raises ResultsMayDiffer."""
        start = tree.first_block(file.path)
        if self._is_skipped_by_both(file, start):
            return b""
        data = tree.content(file.path, start)
        if b"\0" in data or data.startswith(_WIDE_MARKS):
            # Without its NULs, UTF-16 text shows its ASCII letters.
            if self.counts or self.may_select(data.replace(b"\0", b"")):
                raise ResultsMayDiffer("it may match in a binary file, which programs report differently")
            return b""
        if not self.may_select(data):
            return b""
        if self._is_read_differently(data):
            odd_lines = (line for line in data.split(b"\n") if self._is_read_differently(line))
            if self.has_context or any(self.may_select(line) for line in odd_lines):
                raise ResultsMayDiffer(
                    "it may match text whose encoding or line ends programs read differently"
                )
        return data

    def may_select(self, data: bytes) -> bool:
        return self.is_inverted or self.pattern.may_match(data)

    def _is_skipped_by_both(self, file: TreeEntry, start: bytes) -> bool:
        # ripgrep searches any file that it is given by name, and the first three bytes of every file.
        if not self.skips_binary_files or file.depth == 0 or b"\n" in start[:3]:
            return False
        return b"\0" in start[:_SNIFFED] and not start.startswith((*_WIDE_MARKS, _UTF8_MARK))

    def _is_read_differently(self, data: bytes) -> bool:
        # ugrep takes a carriage return for a part of the line's end.
        minds_line_ends = self.wants_whole_lines or "$" in self.pattern.tokens
        if self.is_ugrep and minds_line_ends and b"\r" in data:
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
