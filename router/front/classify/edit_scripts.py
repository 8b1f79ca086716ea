"""Reads the scripts of sed, perl and ed, and works out what they do to a file's text.

The classifier calls `read_sed`, `read_perl` and `read_ed`, and the policy applies the Change that they give.
There are three outcomes:

- A script whose patterns are as good as literal gives a `LineScript`, which computes the file's new text.
- Another script that only changes its file's text gives a plain `Change`, which knows what it may insert.
- A script that may do more than that raises `Unsure`.
"""

from __future__ import annotations

import re

from router.front.classify.survey import COMPUTED
from router.front.work import Change, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Dialect = Literal["basic", "extended", "perl"]  # The kinds of regular expression.

_UNKNOWN_SCRIPT = "its script does something that no edit tool is known to match"
_RAW_BYTES = "it changes line endings or raw bytes"

_DIGITS = "0123456789"
_DELIMITERS = "/|#,:;@!%~=_+-.^*?&$"
_INERT_DELIMITERS = "/#,:;!%~=_"  # After a backslash, these stand for themselves in every dialect.
_RAW_ESCAPES = ("\\r", "\r", "\\x", "\\o", "\\0", "\\c", "\\f", "\\v", "\\a", "\\e", "\\N")
# These are special in a pattern. After a backslash, they and a few more are literal.
_SPECIAL_IN_PATTERN = {"basic": "*[^$", "extended": "*[^$+?(){|", "perl": "*[^$+?(){|@"}
_ESCAPABLE_IN_REPLACEMENT = '&$@\\/."[]*\nn'
# A NUL stands for `.` in a pattern and for `&` in a replacement, because no argument can hold one.
_ANY_CHARACTER = _MATCHED_TEXT = "\0"
_LAST_LINE = -1
_LONGEST_LINE = 1 << 20
_MOST_STEPS = 400_000  # This many lines times instructions take some tens of milliseconds.


class LinePattern:
    """A pattern of literal text, in which a dot may stand for any character. It may have anchors."""

    __slots__ = ("at_end", "at_start", "pieces", "takes_line", "takes_rest", "text")

    def __init__(self, text: str, at_start: bool, at_end: bool, takes_rest: bool, takes_line: bool) -> None:
        self.text = text
        self.pieces = text.split(_ANY_CHARACTER)
        self.at_start = at_start and not takes_line
        self.at_end = at_end and not takes_rest
        self.takes_rest = takes_rest  # It ends in `.*`.
        self.takes_line = takes_line  # It both starts and ends in `.*`.

    @property
    def matches_only_once(self) -> bool:
        return self.at_start or self.at_end or self.takes_rest

    def find(self, line: str, start: int = 0) -> int:
        """Return the first offset from `start` on at which the text matches, or -1. Raises Unsure."""
        has_dots = len(self.pieces) > 1
        if not has_dots and not self.matches_only_once:
            return line.find(self.text, start)
        if not all(piece in line for piece in self.pieces):
            return -1
        if "\n" in line or (has_dots and not line.isascii()):
            raise Unsure("what its pattern matches depends on the program or the locale")
        last = len(line) - len(self.text)
        if self.at_end:
            start = max(start, last)
        if self.at_start:
            last = min(last, 0)
        for at in range(start, last + 1):
            if self._matches_at(line, at):
                return at
        return -1

    def _matches_at(self, line: str, at: int) -> bool:
        for piece in self.pieces:
            if not line.startswith(piece, at):
                return False
            at += len(piece) + 1
        return True


def _read_pattern(source: str, dialect: Dialect) -> LinePattern | None:
    """Return None for a regular expression that is more than a LinePattern can express."""
    body = source.removeprefix("^")
    at_start = body != source
    at_end = body.endswith("$") and not _ends_in_escape(body[:-1])
    if at_end:
        body = body[:-1]
    takes_rest = body.endswith(".*") and not body.endswith("\\.*")
    takes_line = takes_rest and body.startswith(".*")
    if takes_rest:
        body = body.removesuffix(".*")
    if takes_line:
        body = body.removeprefix(".*")
    special = _SPECIAL_IN_PATTERN[dialect]
    escapable = special + '.\\/]-"'
    if dialect != "basic":
        escapable += "}"
    text = _literal_text(body, special, escapable, {".": _ANY_CHARACTER})
    if text is None or "\n" in text or not (text or at_start or at_end or takes_rest):
        return None
    return LinePattern(text, at_start, at_end, takes_rest, takes_line)


def _ends_in_escape(text: str) -> bool:
    """Whether the text ends in a backslash that would escape the next character."""
    backslashes = len(text) - len(text.rstrip("\\"))
    return backslashes % 2 == 1


def _read_replacement(source: str, dialect: Dialect) -> str | None:
    if dialect == "perl":
        return _literal_text(source, "$@", _ESCAPABLE_IN_REPLACEMENT, {})
    return _literal_text(source, "", _ESCAPABLE_IN_REPLACEMENT, {"&": _MATCHED_TEXT})


def _literal_text(source: str, special: str, escapable: str, marks: dict[str, str]) -> str | None:
    """Decode escapes, and replace the characters in `marks` that have none.

    Return None if there is a `special` character without a backslash, or an escape that is not known.
    """
    text = []
    chars = iter(source)
    for char in chars:
        if char in special:
            return None
        if char == "\\":
            escaped = next(chars, "\0")
            if escaped != "t" and escaped not in escapable:
                return None
            text.append({"t": "\t", "n": "\n"}.get(escaped, escaped))
        else:
            text.append(marks.get(char, char))
    return "".join(text)


class LineInstruction:
    """One of sed's commands `s`, `d`, `a` and `i`, with the lines that it applies to."""

    __slots__ = ("everywhere", "first", "last", "letter", "new", "old", "where")

    def __init__(self) -> None:
        self.letter = "s"
        self.first = 1
        self.last = _LAST_LINE
        self.where: LinePattern | None = None  # If it is set, a line must match it too.
        self.old: LinePattern | None = None  # What `s` replaces.
        self.new = ""  # What `s`, `a` or `i` puts in.
        self.everywhere = False  # It has the flag `g`.

    def applies_to(self, line: str, number: int, line_count: int) -> bool:
        if self.old and self.old.pieces[0] not in line:
            return False
        first = line_count if self.first == _LAST_LINE else self.first
        last = line_count if self.last == _LAST_LINE else self.last
        # A range that ends before it starts covers its first line.
        if not first <= number <= max(first, last):
            return False
        return self.where is None or self.where.find(line) >= 0

    def substitute(self, old: LinePattern, line: str) -> str:
        parts = []
        done = 0
        size = len(line)
        while (start := old.find(line, done)) >= 0:
            end = start + len(old.text)
            if old.takes_line:
                start = 0
            if old.takes_rest:
                end = len(line)
            replacement = self.new.replace(_MATCHED_TEXT, line[start:end])
            parts += [line[done:start], replacement]
            done = end
            size += len(replacement)
            if size > _LONGEST_LINE:
                raise Unsure("it makes a very long line")
            if not self.everywhere or old.matches_only_once:
                break
        return "".join(parts) + line[done:]


class LineScript(Change):
    """A change that is made by running some instructions on each line in turn."""

    __slots__ = ("instructions",)

    def __init__(self, instructions: list[LineInstruction]) -> None:
        super().__init__(
            [step.new.replace(_MATCHED_TEXT, "&") for step in instructions if step.letter != "d"]
        )
        self.instructions = instructions
        old, new = instructions[0].old, instructions[0].new
        if len(instructions) == 1 and old and old.text and len(old.pieces) == 1 and not old.takes_rest:
            self.swap = old.text, new.replace(_MATCHED_TEXT, old.text)

    def apply(self, text: str) -> str:
        lines = text.split("\n")
        ends_in_newline = lines[-1] == ""
        if ends_in_newline:
            lines.pop()
        line_count = len(lines)
        if line_count * len(self.instructions) > _MOST_STEPS:
            raise Unsure("the file has too many lines to check")
        output: list[str] = []
        for number, line in enumerate(lines, 1):
            appended: list[str] = []
            is_deleted = False
            for instruction in self.instructions:
                if not instruction.applies_to(line, number, line_count):
                    continue
                if instruction.old:
                    line = instruction.substitute(instruction.old, line)
                elif instruction.letter == "i":
                    output.append(instruction.new)
                elif instruction.letter == "a":
                    appended.append(instruction.new)
                else:
                    is_deleted = True
                    break
            if number < line_count or ends_in_newline or appended:
                line += "\n"
            if not is_deleted:
                output.append(line)
            output += appended
        return "".join(output)


class _ScriptReader:
    """A cursor over a script of sed or perl, and what has been read of it. Its methods raise Unsure."""

    __slots__ = ("at", "dialect", "inserts", "instructions", "is_exact", "text")

    def __init__(self, text: str, dialect: Dialect, is_exact: bool) -> None:
        if any(escape in text for escape in _RAW_ESCAPES):
            raise Unsure(_RAW_BYTES)
        self.text = text
        self.at = 0
        self.dialect = dialect
        self.is_exact = is_exact  # So far, the instructions say all that the script does.
        self.instructions: list[LineInstruction] = []
        self.inserts: list[str] = []

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self, letters: str, most: int = 1 << 30) -> str:
        """Pass over a run of these letters, and return it."""
        start = self.at
        while self.at - start < most and self.peek() and self.peek() in letters:
            self.at += 1
        return self.text[start : self.at]

    def take_until(self, end: str) -> str:
        """Return the text up to an unescaped `end`, and pass over both. The script's end ends a line too."""
        start = self.at
        while self.peek() not in ("", end):
            if self.peek() == "\n" and self.dialect != "perl":
                raise Unsure(_UNKNOWN_SCRIPT)
            if self.peek() == "\\":
                self.at += 1
            self.at += 1
        if not self.peek() and end != "\n":
            raise Unsure(_UNKNOWN_SCRIPT)
        self.at += 1
        return self.text[start : self.at - 1]

    def has_more(self) -> bool:
        self.take(" \t\n;")
        return bool(self.peek())

    def read_address(self, instruction: LineInstruction) -> None:
        """Read which lines an instruction applies to, such as `3`, `1,$` or `/text/`."""
        first = self._read_line_number(instruction)
        if self.take(",", 1):
            is_relative = self.take("+", 1)
            last = self._read_line_number(instruction)
            if first is None or last is None:
                raise Unsure(_UNKNOWN_SCRIPT)
            if instruction.where or is_relative:
                self.is_exact = False
            instruction.first = first
            instruction.last = last
        elif first is not None and not instruction.where:
            instruction.first = instruction.last = first
        self.take(" ")
        if self.take("!", 1):
            self.is_exact = False

    def _read_line_number(self, instruction: LineInstruction) -> int | None:
        """Read one end of an address, or return None. A pattern is stored, and reads as the last line."""
        if digits := self.take(_DIGITS, 9):
            if int(digits) == 0:
                self.is_exact = False
            return int(digits)
        if self.take("/", 1):
            instruction.where = _read_pattern(self.take_until("/"), self.dialect)
            if instruction.where is None:
                self.is_exact = False
            return _LAST_LINE
        if self.take("$", 1):
            return _LAST_LINE
        return None

    def read_substitution(self, instruction: LineInstruction, known_flags: str) -> None:
        """Read the `/old/new/flags` that follows an `s`."""
        delimiter = self.take(_DELIMITERS, 1)
        if not delimiter:
            raise Unsure(_UNKNOWN_SCRIPT)
        old = self._read_delimited(delimiter)
        new = self._read_delimited(delimiter)
        is_perl = self.dialect == "perl"
        if is_perl and (_may_run_code(old) or _may_run_code(new)):
            raise Unsure(COMPUTED)
        if "\\d" in new or (not is_perl and "\\d" in old):
            raise Unsure(_RAW_BYTES)  # To GNU sed, `\d` starts the decimal code of a byte.
        if not is_perl and "(" not in old and any(f"\\{digit}" in new for digit in _DIGITS):
            raise Unsure(_UNKNOWN_SCRIPT)  # It refers to a group that the pattern lacks.
        flags = self.take(known_flags)
        pattern = _read_pattern(old, self.dialect)
        replacement = _read_replacement(new, self.dialect)
        if pattern is None or replacement is None or flags not in ("", "g"):
            self.is_exact = False
        elif is_perl and flags and not pattern.text:
            self.is_exact = False  # Perl sees a line with its newline, so an empty match can repeat.
        instruction.old = pattern
        instruction.new = replacement or ""
        instruction.everywhere = flags == "g"
        self.inserts.append(_with_plain_white_space(new))

    def _read_delimited(self, delimiter: str) -> str:
        part = self.take_until(delimiter)
        if delimiter == "/" or "\\" + delimiter not in part:
            return part
        if delimiter not in _INERT_DELIMITERS or "\\\\" in part:
            raise Unsure("programs differ on what an escaped delimiter means")
        return part.replace("\\" + delimiter, delimiter)

    def read_typed_line(self, instruction: LineInstruction, is_gnu: bool) -> None:
        """Read the text that follows sed's `a`, `i` or `c`, which ends the instruction."""
        typed = self.take_until("\n").lstrip(" \t")
        # Only GNU sed takes the text on the same line, and the two seds treat its escapes differently.
        if not is_gnu or not typed or "\\" in typed:
            self.is_exact = False
        instruction.new = _with_plain_white_space(typed.removeprefix("\\\n")) + "\n"
        self.inserts.append(instruction.new)
        self.instructions.append(instruction)

    def end_instruction(self, instruction: LineInstruction) -> None:
        self.take(" \t")
        if self.peek() == "e":
            raise Unsure(COMPUTED)
        if self.peek() not in ("", ";", "\n", "}"):
            raise Unsure(_UNKNOWN_SCRIPT)
        self.instructions.append(instruction)

    def change(self) -> Change:
        if not self.instructions:
            raise Unsure(_UNKNOWN_SCRIPT)
        if self.is_exact:
            return LineScript(self.instructions)
        return Change(self.inserts)


def _with_plain_white_space(source: str) -> str:
    """Decode the escapes for newlines and tabs, and no others."""
    return source.replace("\\n", "\n").replace("\\\n", "\n").replace("\\t", "\t")


def _may_run_code(source: str) -> bool:
    """Whether a part of perl's `s` has a variable or a block of code. Only captures are harmless."""
    unescaped = source.replace("\\\\", "").replace("\\$", "").replace("\\@", "")
    return bool(re.search(r"@|[?*]\{|\$\{?+[^0-9&|)$]", unescaped))


def read_sed(text: str, dialect: Dialect, is_exact: bool, is_gnu: bool = False) -> Change:
    """Read a sed script. `is_exact` is false if the way that sed is run already rules out a LineScript."""
    script = _ScriptReader(text, dialect, is_exact)
    open_blocks = 0
    while script.has_more():
        instruction = LineInstruction()
        script.read_address(instruction)
        letter = instruction.letter = script.take("sdaicpnNDPgGhHx{}rR", 1)
        if not letter:
            raise Unsure(_UNKNOWN_SCRIPT)
        if letter in "rR":
            raise Unsure("its content comes from another file")
        if letter not in "sdai":
            script.is_exact = False
        if letter == "{":
            open_blocks += 1
        elif letter in "aic":
            script.read_typed_line(instruction, is_gnu)
        else:
            if letter == "}":
                open_blocks -= 1
            elif letter == "s":
                script.read_substitution(instruction, known_flags="gipI" + _DIGITS)
            script.end_instruction(instruction)
    if open_blocks:
        raise Unsure(_UNKNOWN_SCRIPT)
    return script.change()


def read_perl(text: str, is_exact: bool) -> Change:
    """Read a script of `perl -pi`. It may hold only substitutions."""
    script = _ScriptReader(text, "perl", is_exact)
    while script.has_more():
        if not script.take("s", 1) or script.peek() == "_":
            raise Unsure(_UNKNOWN_SCRIPT)
        instruction = LineInstruction()
        script.read_substitution(instruction, known_flags="gimsx")
        script.end_instruction(instruction)
        script.take(" \t\n")
        if script.peek() not in ("", ";"):
            raise Unsure(_UNKNOWN_SCRIPT)
    return script.change()


def read_ed(text: str) -> Change:
    """Read a script of ed, ex or vim. It may substitute, delete and type lines, and must end by saving."""
    inserts: list[str] = []
    lines = iter(text.rstrip("\n").split("\n"))
    for line in lines:
        instruction = line.lstrip("+: ").lstrip("%,")
        if instruction in ("w", "wq", "x"):
            if all(rest in ("q", "q!") for rest in lines):
                return Change(inserts)
        elif instruction.lstrip(_DIGITS + ",$") in ("a", "i", "c"):
            for typed in lines:
                if typed == ".":
                    break
                inserts.append(f"{typed}\n")
        elif "|" in instruction or "\\=" in instruction:
            break
        else:
            inserts += read_sed(instruction, "basic", is_exact=False).inserts
    raise Unsure(_UNKNOWN_SCRIPT)
