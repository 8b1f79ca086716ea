"""What echo, printf and cat would print, exactly as bash does it."""

from __future__ import annotations

from router.shell.command import Word, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.shell.command import Command, Stream

_ESCAPES = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
_LONGEST_OUTPUT = 200_000


def text_of(stream: Stream | None, depth: int = 0) -> Word | None:
    """All that flows through a stream, when the command shows it."""
    if stream is None or depth > 8:
        return None
    if not stream.writers:
        return stream.text
    count = len(stream.writers)
    if count not in stream.printed:
        parts = [part for writer in stream.writers if (part := printed_by(writer, depth)) is not None]
        is_known = len(parts) == count and sum(map(len, parts)) <= _LONGEST_OUTPUT
        stream.printed[count] = joined(parts) if is_known else None
    return stream.printed[count]


def printed_by(command: Command, depth: int = 0) -> Word | None:
    words = command.words
    if any(word.glob for word in words) or "xargs" in command.within:
        return None
    if command.program == "echo":
        # Other shells' echo reads backslashes in its own way.
        is_bash = not any(shell in command.within for shell in ("sh", "dash", "zsh"))
        return _echo(words) if is_bash or "\\" not in "".join(words) else None
    if command.program == "printf":
        has_flag = "".join(words[:1]).startswith("-")
        return _printf(words[1:]) if words[:1] == ["--"] else None if has_flag else _printf(words)
    if command.program == "tee" or (command.program == "cat" and words in ([], ["-"])):
        # Commands that share one input would each be credited with all of it.
        alone = command.stdout is None or len(command.stdout.writers) == 1
        if alone or (command.stdin and command.stdin.text is not None):
            return text_of(command.stdin, depth + 1)
    return None


def _echo(words: list[Word]) -> Word | None:
    flags = ""
    for count, word in enumerate([*words, Word()]):
        if len(word) < 2 or word[0] != "-" or word[1:].strip("neE"):
            words = words[count:]
            break
        flags += word
    text = joined(words, " ")
    if flags.rfind("e") > flags.rfind("E"):
        if "\\c" in text or not is_text(text):
            return None
        text = text.like(unescape(text, octal_lead="0"))
    return text if "n" in flags else text.like(text + "\n")


def _printf(words: list[Word]) -> Word | None:
    """Only `%s` and `%%` are understood."""
    if not words or not is_text(words[0]):
        return None
    pieces = words[0].replace("%%", "\\045").split("%s")
    if "%" in "".join(pieces) or "\\%" in words[0] or len(words[0]) * len(words) > _LONGEST_OUTPUT:
        return None
    first, *rest = [unescape(piece, quotes=True) for piece in pieces]
    values = words[:0:-1]
    parts: list[str] = []
    while not parts or (values and rest):  # the format is used again while values are left
        parts.append(first)
        parts += [(values.pop() if values else "") + piece for piece in rest]
    return joined(words).like("".join(parts))


def is_text(source: str) -> bool:
    """Escapes for NUL and for single bytes past ASCII make binary data, and `\\u` depends on the locale."""
    decoded = unescape(source) + unescape(source, octal_lead="0")
    is_binary = "\0" in decoded or any("\udc80" <= char <= "\udcff" for char in decoded)
    return not is_binary and not any(mark in source for mark in ("\\u", "\\U", "\\x{"))


def unescape(text: str, quotes: bool = False, octal_lead: str = "") -> str:
    """Decode backslash escapes. `echo -e` keeps those of quotes, and its octal ones start with 0."""
    parts = []
    at = 0
    while (slash := text.find("\\", at)) >= 0:
        parts.append(text[at:slash])
        char = text[slash + 1 : slash + 2]
        at = slash + 2
        if char in _ESCAPES:
            parts.append(_ESCAPES[char])
        elif quotes and char and char in "'\"?":
            parts.append(char)
        elif char in _HEX_DIGITS and (digits := _leading(text, at, _HEX_DIGITS[char], 16)):
            parts.append(_byte(int(digits, 16)) if char == "x" else chr(min(int(digits, 16), 0x10FFFF)))
            at += len(digits)
        elif char.startswith(octal_lead) and (digits := _leading(text, slash + 1, 3 + len(octal_lead), 8)):
            parts.append(_byte(int(digits, 8) % 256))
            at = slash + 1 + len(digits)
        else:
            parts.append("\\" + char)
    return "".join(parts) + text[at:]


def _leading(text: str, at: int, most: int, base: int) -> str:
    digits = text[at : at + most]
    return digits[: len(digits) - len(digits.lstrip("01234567" if base == 8 else "0123456789abcdefABCDEF"))]


def _byte(value: int) -> str:
    return chr(value if value < 128 else 0xDC00 + value)
