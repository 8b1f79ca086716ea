"""Hides from tree-sitter-bash the syntax that it misreads.

It fails on many heredocs, merges neighbouring backticks, drops a lone `-`, and can join the line after
a pipeline to it. So it parses a mask of the same length as the text, in which quotes and expansions
are plain letters, heredocs are plain `<` redirects, and a pipeline's line ends in `;`. Words are then
read from the real text, at the offsets of the tree's nodes.
"""

from __future__ import annotations

from router.shell.command import Unparsed

MAX_NESTING = 24
INVALID = "it is not valid bash"
TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"

_BREAKS = " \t\n;&|()<>"
_SPECIAL = frozenset("\n#$'\"\\`<>()[]{}!|&")
_KEPT = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 \t\n;&|()<>"
_PLAIN = bytes(byte if byte in _KEPT else ord("_") for byte in range(256))
_OPENERS = (b"do", b"then", b"else", b"elif", b"if", b"while", b"until", b"{", b"!")
_TIMED = (b"(", b"{ ", b"{\n", b"for ", b"while ", b"until ", b"if ")


class Mask:
    __slots__ = ("depth", "ends", "heredocs", "masked", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.masked = bytearray(text.encode("ascii", "replace").translate(_PLAIN))
        self.heredocs: dict[int, tuple[str, bool]] = {}  # the offset of `<<` -> (body, whether it expands)
        self.ends: dict[int, int] = {}  # a part is scanned only once, since scanning masks it
        self.depth = 0

    def build(self) -> bytes:
        self._commands(0, nested=False)
        self._hide_time()
        return bytes(self.masked)

    def end_of(self, at: int) -> int:
        """Where the quote, escape, expansion or bracket that starts at `at` ends."""
        if at in self.ends:
            return self.ends[at]
        self.depth += 1
        if self.depth > 2 * MAX_NESTING:
            raise Unparsed(TOO_DEEP)
        text = self.text
        char, pair = text[at], text[at : at + 2]
        if char == "\\":
            end = min(at + 2, len(text))
        elif char == "'":
            end = text.find("'", at + 1) + 1
        elif char == '"':
            end = self._until('"', at + 1, "\\$`")
        elif char == "`":
            end = self._until("`", at + 1, "\\")
        elif char == "(":
            end = self._until(")", at + 1, "\\$`'\"(")
        elif pair == "$'":
            end = self._until("'", at + 2, "\\")
        elif pair == "${":
            end = self._until("}", at + 2, "\\$`'\"")
        elif text.startswith("$((", at):
            end = self.end_of(at + 1)
        elif pair in ("$(", "<(", ">("):
            end = self._commands(at + 2, nested=True)
        else:
            end = at + (2 if pair in ("$#", "$$") else 1)
        if end <= at:
            raise Unparsed(INVALID)
        self.depth -= 1
        self.ends[at] = end
        return end

    def _until(self, closer: str, at: int, nesting: str) -> int:
        text, size = self.text, len(self.text)
        while at < size:
            char = text[at]
            if char == closer:
                return at + 1
            if char in nesting and not (closer == '"' and text.startswith("$'", at)):
                at = self.end_of(at)
            else:
                at += 1
        raise Unparsed(INVALID)

    def _fill(self, start: int, end: int, byte: bytes = b"_") -> int:
        self.masked[start:end] = byte * (end - start)
        return end

    def _commands(self, at: int, nested: bool) -> int:
        """Mask commands up to the end of the text or, when `nested`, past their closing bracket."""
        text, masked, size = self.text, self.masked, len(self.text)
        start = line = at
        pending: list[tuple[int, str, bool]] = []
        brackets = open_cases = 0
        piped = in_test = False
        while at < size:
            char = text[at]
            if char not in _SPECIAL:
                at += 1
                continue
            starts_word = at == start or chr(masked[at - 1]) in _BREAKS
            after = text[at + 1 : at + 2]
            if char == "\\" and after == "\n":
                splits = starts_word or text[at + 2 : at + 3] in _BREAKS
                at = self._fill(at, at + 2, b" " if splits else b"_")
            elif char in "$'\"\\`" or (char in "<>" and after == "("):
                at = self._fill(at, self.end_of(at))
            elif char == "#" and starts_word:
                end = text.find("\n", at)
                at = self._fill(at, size if end < 0 else end, b" ")
            elif char == "[" and after == "[" and starts_word and text[at + 2 : at + 3].isspace():
                in_test = self._starts_command(at)
                at += 2
            elif in_test:
                in_test = not (char == "]" and after == "]" and starts_word)
                at = self._fill(at, at + 1, b" " if char == "\n" else b"_")
            elif char == "\n":
                if piped and after != ";" and self._ends_command(line, at):
                    masked[at] = ord(";")
                    piped = False
                line = at
                at = self._bodies(at + 1, pending, nested)
            elif char == "<":
                at = self._input(at, pending)
            elif char == "(":
                is_pattern = not starts_word and text[at - 1] in "=@!+*?"
                if is_pattern or (after == "(" and text.startswith("))", self.end_of(at + 1) - 1)):
                    at = self._fill(at, self.end_of(at))
                else:
                    brackets += 1
                    at += 1
            elif char == ")":
                at += 1
                if brackets:
                    brackets -= 1
                elif nested:
                    open_cases += self._cases_opened(start, at)
                    start = at
                    if open_cases <= 0:
                        return at
            else:
                piped = piped or char == "|"
                if char in "{}!" and starts_word and after in _BREAKS:
                    masked[at] = ord(char)
                at += 1
        if nested:
            raise Unparsed(INVALID)
        return size

    def _cases_opened(self, start: int, end: int) -> int:
        """The patterns of a `case` end in brackets that close nothing."""
        count = 0
        for statement in self.masked[start:end].replace(b"\n", b";").replace(b")", b";").split(b";"):
            words = statement.split()
            count += (b"case" in words[:2] and b"in" in words[2:4]) - (words[:1] == [b"esac"])
        return count

    def _starts_command(self, at: int) -> bool:
        before = self.masked[max(0, at - 40) : at].rstrip(b" \t")
        return before[-1:] in b"\n;&|()" or before.replace(b";", b" ").split()[-1] in _OPENERS

    def _ends_command(self, line: int, at: int) -> bool:
        """Whether a `;` may stand for the newline at `at`: not after an operator or an opening keyword."""
        code = self.masked[line:at].rstrip()
        if not code or code[-1] in b";&|()":
            return False
        last = code.replace(b";", b" ").rsplit(None, 1)[-1]
        if last == b"in":
            return b"case " not in code
        return last not in _OPENERS or not self._starts_command(line + len(code) - len(last))

    def _input(self, at: int, pending: list[tuple[int, str, bool]]) -> int:
        """Turn `<<<`, `<>` and `<<WORD` into a plain `<`."""
        text = self.text
        if text.startswith("<<<", at):
            return self._fill(at + 1, at + 3, b" ")
        if text.startswith("<>", at):
            return self._fill(at + 1, at + 2, b" ")
        if not text.startswith("<<", at):
            return at + 1
        start = at + (3 if text.startswith("<<-", at) else 2)
        while text[start : start + 1] in (" ", "\t"):
            start += 1
        end = start
        while text[end : end + 1] not in _BREAKS:
            end = self.end_of(end) if text[end] in "'\"\\" else end + 1
        if end == start:
            raise Unparsed(INVALID)
        delimiter = text[start:end].replace("'", "").replace('"', "").replace("\\", "")
        pending.append((at, delimiter, len(delimiter) == end - start))
        return self._fill(at + 1, end)

    def _bodies(self, at: int, pending: list[tuple[int, str, bool]], nested: bool) -> int:
        """Lift out the bodies of the heredocs that the last line opened."""
        text, start = self.text, at
        for offset, delimiter, expands in pending:
            lines = []
            while at < len(text):
                end = text.find("\n", at) + 1 or len(text)
                line = text[at:end].lstrip("\t") if text[offset + 2] == "-" else text[at:end]
                if nested and line.startswith(delimiter + ")"):
                    at = end - len(line) + len(delimiter)
                    break
                at = end
                if line.removesuffix("\n") == delimiter:
                    break
                lines.append(line if line.endswith("\n") else line + "\n")
            self.heredocs[offset] = ("".join(lines), expands)
        pending.clear()
        return self._fill(start, at, b" ")

    def _hide_time(self) -> None:
        """The grammar has no `time` keyword, so it can't time a loop or a group."""
        masked = self.masked
        at = masked.find(b"time ")
        while at >= 0:
            if masked.startswith(_TIMED, at + 5) and self._starts_command(at):
                self._fill(at, at + 4, b" ")
            at = masked.find(b"time ", at + 5)
