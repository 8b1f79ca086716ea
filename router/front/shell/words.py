"""Works out text as bash would: what a word expands to, and what echo, printf and cat print.

The shell reader expands words with `Expander`. The classifier and the policy ask `text_of` what goes into a
file or a program.
"""

from __future__ import annotations

import re
from itertools import zip_longest

from router.front.shell.command import Word, joined, unknown_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from router.front.shell.command import Command, Stream
    from router.front.shell.grammar import Mask

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_SPECIAL_IN_A_WORD = frozenset("\\$`'\"*?[{<>(")
_LONGEST_PATTERN = 1000  # A longer word with a wildcard counts as a glob, with no closer look.
_LONGEST_OUTPUT = 200_000
_LONGEST_PIPELINE = 8

_ESCAPES = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_HEX_ESCAPE = "x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"


def assigned_name(source: str) -> str:
    """Return the variable that a word such as `A=1` or `A+=1` assigns, or an empty string."""
    name, equals, _ = source.partition("=")
    name = name.removesuffix("+").partition("[")[0]
    if equals and name.isascii() and name.isidentifier():
        return name
    return ""


class Expander:
    """Removes the quotes from the words of one text, and expands what can be known of them.

    `substitute` reads the commands inside a `$(...)`, and returns their output if that is known. `spend`
    counts characters and words against the reader's limits.
    """

    __slots__ = ("mask", "spend", "substitute", "variables")

    def __init__(
        self,
        mask: Mask,
        variables: Mapping[str, Word],
        substitute: Callable[[str], Word | None],
        spend: Callable[[int, int], None],
    ) -> None:
        self.mask = mask
        self.variables = variables
        self.substitute = substitute
        self.spend = spend

    def fields(self, start: int, end: int) -> list[Word]:
        """Return the arguments that a word gives. An unquoted variable, as in `$SED file`, may give many."""
        word = self.word(start, end)
        source = self.mask.text[start:end]
        is_quoted = '"' in source or "'" in source
        if word.varies and not word.unknown and source[0] == "$" and not is_quoted:
            fields = word.split()
            self.spend(0, len(fields))
            words = [word.like(field) for field in fields]
        else:
            words = [word]
        if source != word:
            for field in words:
                field.source = source
        return words

    def word(self, at: int, end: int) -> Word:
        """Expand the word between two offsets, without splitting it."""
        text = self.mask.text
        source = text[at:end]
        parts: list[Word] = []
        if ("=~" in source or ":~" in source) and assigned_name(source):
            parts.append(unknown_word(""))  # Bash expands a tilde in what looks like an assignment.
        if source.startswith("~"):
            if source == "~" or source.startswith("~/"):
                parts.append(Word(self.variables["HOME"]))
            else:
                parts.append(unknown_word("~"))
            at += 1
        elif not parts and _SPECIAL_IN_A_WORD.isdisjoint(source):
            return Word(source)
        is_glob = False
        literal_start = at
        while at < end:
            char = text[at]
            if char not in _SPECIAL_IN_A_WORD:
                at += 1
            elif char in "*?[{":
                is_glob = is_glob or end - at > _LONGEST_PATTERN or _is_pattern(text[at:end])
                at += 1
            elif char in "<>(" and at not in self.mask.ends:
                at += 1  # This is an operator inside `[[ ]]`.
            else:
                parts.append(Word(text[literal_start:at]))
                part, at = self._special_part(at)
                parts.append(part)
                literal_start = at
        word = joined([*parts, Word(text[literal_start:end])])
        word.glob = is_glob or word.glob
        return word

    def _special_part(self, at: int) -> tuple[Word, int]:
        """Return the value of the quote, escape or expansion that starts at `at`, and where it ends."""
        text = self.mask.text
        char, pair = text[at], text[at : at + 2]
        if pair == '$"':
            return Word(), at + 1
        if char in "$`" and pair != "$'":
            return self._expansion(at)
        end = self.mask.end_of(at)
        if pair == "\\\n":
            return Word(), end
        if char == "\\":
            return Word(text[end - 1]), end
        if char == "'":
            return Word(text[at + 1 : end - 1]), end
        if char == '"':
            return self.interpolate(at + 1, end - 1, escapable='$`\\"\n'), end
        if pair == "$'":
            inside = text[at + 2 : end - 1]
            if _decodes_to_text(inside) and "\\c" not in inside:
                return Word(_unescape(inside)), end
            return unknown_word(_unescape(inside)), end
        # What is left is `(...)`, `<(...)` or `>(...)`. Its value is unknown, but it may run commands.
        if char == "(":
            self.interpolate(at, end)
        else:
            self.substitute(text[at + 2 : end - 1])
        return unknown_word(text[at:end]), end

    def interpolate(self, at: int, end: int, escapable: str = "$`\\\n") -> Word:
        """Expand the inside of double quotes, or a heredoc's body."""
        self.spend((end - at) // 2, 0)
        text = self.mask.text
        parts: list[Word] = []
        literal_start = at
        while at < end:
            char = text[at]
            if char in "$`":
                parts.append(Word(text[literal_start:at]))
                part, at = self._expansion(at)
                parts.append(part)
                literal_start = at
            elif char == "\\" and at + 1 < end and text[at + 1] in escapable:
                parts.append(Word(text[literal_start:at]))
                literal_start = at + 1
                if text[at + 1] == "\n":
                    literal_start += 1  # An escaped newline goes away with its backslash.
                at += 2
            else:
                at += 1
        return joined([*parts, Word(text[literal_start:end])])

    def _expansion(self, at: int) -> tuple[Word, int]:
        """Return the value of what a `$` or a backtick starts, and where it ends."""
        text = self.mask.text
        after = text[at + 1 : at + 2]
        self.spend(0, 1)
        value = None
        if text[at] == "`":
            end = self.mask.end_of(at)
            value = self.substitute(text[at + 1 : end - 1].replace("\\`", "`").replace("\\$", "$"))
        elif after == "{":
            end = self.mask.end_of(at)
            value = self._parameter(at + 2, end - 1)
        elif after == "(":
            end = self.mask.end_of(at)
            if text[at + 2] == "(" and text[end - 2] == ")":
                self.interpolate(at + 3, end - 2)  # Arithmetic may hold substitutions.
            else:
                value = self.substitute(text[at + 2 : end - 1])
        elif after and after in "0123456789@*#?$!-[":
            end = at + 2
        elif after in _NAME_CHARACTERS:
            end = at + 2
            while text[end : end + 1] in _NAME_CHARACTERS:
                end += 1
            value = self.variables.get(text[at + 1 : end])
        else:
            return Word("$"), at + 1
        self.spend(len(value or ""), 0)
        if value is None:
            return unknown_word(text[at:end]), end
        value = value.like(value)
        value.varies = True
        return value, end

    def _parameter(self, start: int, end: int) -> Word | None:
        """Return the value of `${NAME}` or `${NAME:-default}`, or None if nothing is known of it."""
        name, _, default = self.interpolate(start, end).partition(":-")
        if name in self.variables:
            return self.variables[name]
        if default.startswith("/"):
            return unknown_word(default)  # A default path at least says where the file is likely to be.
        return None


def _is_pattern(text: str) -> bool:
    """Whether text that starts with one of `*?[{` is a glob or a brace expansion."""
    if text[0] == "{":
        inside, closed, _ = text.rpartition("}")
        return bool(closed) and ("," in inside or ".." in inside)
    return text[0] != "[" or "]" in text


def text_of(stream: Stream | None, depth: int = 0) -> Word | None:
    """Return all the text that flows through a stream, or None if the command line doesn't show it."""
    if stream is None or depth > _LONGEST_PIPELINE:
        return None
    if not stream.writers:
        return stream.text
    count = len(stream.writers)
    if count not in stream.printed:
        outputs = [printed_by(writer, depth) for writer in stream.writers]
        known = [output for output in outputs if output is not None]
        if len(known) == count and sum(map(len, known)) <= _LONGEST_OUTPUT:
            stream.printed[count] = joined(known)
        else:
            stream.printed[count] = None
    return stream.printed[count]


def printed_by(command: Command, depth: int = 0) -> Word | None:
    """Return exactly what a command prints, or None if that is not known."""
    words = command.words
    if any(word.glob for word in words) or "xargs" in command.within:
        return None
    if command.program == "echo":
        in_other_shell = any(shell in command.within for shell in ("sh", "dash", "zsh"))
        if in_other_shell and "\\" in "".join(words):
            return None  # Each shell's echo reads backslashes in its own way.
        return _echo(words)
    if command.program == "printf":
        if words[:1] == ["--"]:
            return _printf(words[1:])
        if words and words[0].startswith("-"):
            return None
        return _printf(words)
    if command.program == "tee" or (command.program == "cat" and words in ([], ["-"])):
        # Commands that share one input would each be credited with all of it.
        is_only_writer = command.stdout is None or len(command.stdout.writers) == 1
        reads_heredoc = command.stdin is not None and command.stdin.text is not None
        if is_only_writer or reads_heredoc:
            return text_of(command.stdin, depth + 1)
    return None


def _echo(words: list[Word]) -> Word | None:
    flags = []
    for word in words:
        if not word.startswith("-") or word == "-" or word[1:].strip("neE"):
            break
        flags.append(word)
    text = joined(words[len(flags) :], " ")
    letters = "".join(flags)
    if letters.rfind("e") > letters.rfind("E"):
        if "\\c" in text or not _decodes_to_text(text):
            return None
        text = text.like(_unescape(text, as_echo=True))
    if "n" in letters:
        return text
    return text.like(text + "\n")


def _printf(words: list[Word]) -> Word | None:
    """Return what printf prints, or None if its format has anything but `%s` and `%%`."""
    if not words or not _decodes_to_text(words[0]):
        return None
    template, *values = words
    pieces = template.replace("%%", "\\045").split("%s")
    if "%" in "".join(pieces) or "\\%" in template or len(template) * len(words) > _LONGEST_OUTPUT:
        return None
    opening, *after_each_value = [_unescape(piece) for piece in pieces]
    if not after_each_value:
        return joined(words).like(opening)
    # The format is used again while values are left, and a missing value is empty.
    output = ""
    count = len(after_each_value)
    for start in range(0, len(values) or 1, count):
        output += opening
        for value, piece in zip_longest(values[start : start + count], after_each_value, fillvalue=""):
            output += value + piece
    return joined(words).like(output)


def _decodes_to_text(source: str) -> bool:
    """Whether the escapes in `source` give the same text everywhere.

    Those for NUL and for single bytes past ASCII make binary data, and `\\u` depends on the locale.
    """
    if any(mark in source for mark in ("\\u", "\\U", "\\x{")):
        return False
    decoded = _unescape(source) + _unescape(source, as_echo=True)
    return not any(char == "\0" or "\udc80" <= char <= "\udcff" for char in decoded)


def _unescape(text: str, as_echo: bool = False) -> str:
    """Decode backslash escapes as printf and `$'...'` do, or as `echo -e` does.

    echo leaves escaped quotes as they are, and its octal escapes start with a zero.
    """

    def decode(match: re.Match[str]) -> str:
        hexadecimal, octal, char = match.groups()
        if octal:
            return _byte(int(octal, 8) % 256)
        if hexadecimal and hexadecimal[0] == "x":
            return _byte(int(hexadecimal[1:], 16))
        if hexadecimal:
            return chr(min(int(hexadecimal[1:], 16), 0x10FFFF))
        if char in "'\"?" and not as_echo:
            return char
        return _ESCAPES.get(char, match[0])

    if "\\" not in text:
        return str(text)  # This spares most commands the compiling of the pattern.
    octal_escape = "0[0-7]{0,3}" if as_echo else "[0-7]{1,3}"
    return re.sub(rf"(?s)\\(?:({_HEX_ESCAPE})|({octal_escape})|(.))", decode, text)


def _byte(value: int) -> str:
    """Return a byte as a character. Past ASCII that is a lone surrogate, as `surrogateescape` makes."""
    return bytes([value]).decode("ascii", "surrogateescape")
