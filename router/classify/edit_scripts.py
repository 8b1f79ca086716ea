"""Reads the scripts of sed, perl and ed. One that may do more than change its file's text raises Unsure."""

from __future__ import annotations

from router.classify.substitution import LineScript, Order, read_pattern, read_replacement
from router.classify.work import Change, Unsure

_UNKNOWN = "its script does something that no edit tool is known to match"
_DELIMITERS = "/|#,:;@!%~=_+-.^*?&$"
_INERT_DELIMITERS = "/#,:;!%~=_"  # escaped, these stand for themselves in every dialect
_DIGITS = "0123456789"
_RAW_ESCAPES = ("\\r", "\r", "\\x", "\\o", "\\0", "\\c", "\\f", "\\v", "\\a", "\\e", "\\N")


class _Script:
    """A cursor over a script, and what has been read of it."""

    __slots__ = ("at", "dialect", "inserts", "is_exact", "orders", "text")

    def __init__(self, text: str, dialect: str, is_exact: bool) -> None:
        if any(mark in text for mark in _RAW_ESCAPES):
            raise Unsure("it changes line endings or raw bytes")
        self.text, self.at = text, 0
        self.dialect = dialect
        self.is_exact = is_exact  # the orders say all that it does
        self.orders: list[Order] = []
        self.inserts: list[str] = []

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self, letters: str, most: int = 1 << 30) -> str:
        start = self.at
        while self.at - start < most and self.peek() and self.peek() in letters:
            self.at += 1
        return self.text[start : self.at]

    def until(self, end: str) -> str:
        """Up to an unescaped `end`, which is passed. The script's end will do for a line's."""
        start = self.at
        while self.peek() not in ("", end):
            if self.peek() == "\n" and self.dialect != "perl":
                raise Unsure(_UNKNOWN)
            self.at += 2 if self.peek() == "\\" else 1
        if not self.peek() and end != "\n":
            raise Unsure(_UNKNOWN)
        self.at += 1
        return self.text[start : self.at - 1]

    def address(self, order: Order) -> None:
        first = self._line(order)
        if self.take(",", 1):
            is_relative = self.take("+", 1)
            last = self._line(order)
            if not first or not last:
                raise Unsure(_UNKNOWN)
            self.is_exact = self.is_exact and not order.where and not is_relative
            order.first, order.last = first, last
        elif first and not order.where:
            order.first = order.last = first
        self.take(" ")
        if self.take("!", 1):
            self.is_exact = False

    def _line(self, order: Order) -> int:
        """A line's number; -1 for the last, or for a pattern; 0 when there is no address."""
        if digits := self.take(_DIGITS, 9):
            self.is_exact = self.is_exact and int(digits) > 0
            return int(digits) or 1
        if self.take("/", 1):
            order.where = read_pattern(self.until("/"), self.dialect)
            self.is_exact = self.is_exact and order.where is not None
            return -1
        return -1 if self.take("$", 1) else 0

    def substitution(self, order: Order, known_flags: str) -> None:
        delimiter = self.take(_DELIMITERS, 1)
        if not delimiter:
            raise Unsure(_UNKNOWN)
        old, new = (self._part(delimiter) for _ in range(2))
        if self.dialect == "perl" and _runs_code(old, new):
            raise Unsure("its code computes what it writes")
        if "\\d" in new or (self.dialect != "perl" and "\\d" in old):
            raise Unsure("it changes line endings or raw bytes")
        if self.dialect != "perl" and "(" not in old and any(f"\\{digit}" in new for digit in _DIGITS):
            raise Unsure(_UNKNOWN)
        flags = self.take(known_flags)
        order.old, text = read_pattern(old, self.dialect), read_replacement(new, self.dialect)
        order.new, order.everywhere = text or "", flags == "g"
        is_literal = (
            order.old is not None
            and text is not None
            and (self.dialect != "perl" or bool(order.old.text) or not flags)
        )
        self.is_exact = self.is_exact and is_literal and flags in ("", "g")
        self.inserts.append(_spelled(new))

    def _part(self, delimiter: str) -> str:
        part = self.until(delimiter)
        if delimiter == "/" or "\\" + delimiter not in part:
            return part
        if delimiter not in _INERT_DELIMITERS or "\\\\" in part:
            raise Unsure("programs differ on what an escaped delimiter means")
        return part.replace("\\" + delimiter, delimiter)

    def end_order(self, order: Order) -> None:
        self.take(" \t")
        if self.peek() not in ("", ";", "\n", "}"):
            raise Unsure("its code computes what it writes" if self.peek() == "e" else _UNKNOWN)
        self.orders.append(order)

    def has_more(self) -> bool:
        self.take(" \t\n;")
        return bool(self.peek())

    def change(self) -> Change:
        if not self.orders:
            raise Unsure(_UNKNOWN)
        return LineScript(self.orders) if self.is_exact else Change(self.inserts)


def _spelled(source: str) -> str:
    return source.replace("\\n", "\n").replace("\\\n", "\n").replace("\\t", "\t")


def _runs_code(old: str, new: str) -> bool:
    """Perl fills in variables, and these can run anything. Only its captures are harmless."""
    for source in (old, new):
        bare = source.replace("\\\\", "").replace("\\$", "").replace("\\@", "")
        after = [rest.removeprefix("{")[:1] for rest in bare.split("$")[1:]]
        if "@" in bare or "?{" in bare or "*{" in bare or any(char not in _DIGITS + "&|)" for char in after):
            return True
    return False


def read_sed(text: str, dialect: str, is_exact: bool, is_gnu: bool = False) -> Change:
    script, depth = _Script(text, dialect, is_exact), 0
    while script.has_more():
        order = Order()
        script.address(order)
        letter = script.take("sdaicpnNDPgGhHx{}rR", 1)
        if letter in ("", "r", "R"):
            raise Unsure("its content comes from another file" if letter else _UNKNOWN)
        script.is_exact = script.is_exact and letter in "sdai"
        order.letter = letter
        depth += (letter == "{") - (letter == "}")
        if letter == "s":
            script.substitution(order, "gipI" + _DIGITS)
        if letter in "aic":
            typed = script.until("\n").lstrip(" \t")
            order.new = _spelled(typed.removeprefix("\\\n")) + "\n"
            # Only GNU sed takes the text on the same line, and the two treat its escapes differently.
            script.is_exact = script.is_exact and is_gnu and bool(typed) and "\\" not in typed
            script.inserts.append(order.new)
            script.orders.append(order)
        elif letter != "{":
            script.end_order(order)
    if depth:
        raise Unsure(_UNKNOWN)
    return script.change()


def read_perl(text: str, is_exact: bool) -> Change:
    script = _Script(text, "perl", is_exact)
    while script.has_more():
        order = Order()
        if not script.take("s", 1) or script.peek() == "_":
            raise Unsure(_UNKNOWN)
        script.substitution(order, "gimsx")
        script.end_order(order)
        script.take(" \t\n")
        if script.peek() not in ("", ";"):
            raise Unsure(_UNKNOWN)
    return script.change()


def read_ed(text: str) -> Change:
    """ed, ex and vim: substitutions, deletions and typed lines, and a save at the end."""
    inserts: list[str] = []
    lines = iter(text.rstrip("\n").split("\n"))
    for line in lines:
        order = line.lstrip("+: ").lstrip("%,")
        if order in ("w", "wq", "x"):
            if all(rest in ("q", "q!") for rest in lines):
                return Change(inserts)
        elif order.lstrip(_DIGITS + ",$") in ("a", "i", "c"):
            inserts += [f"{typed}\n" for typed in iter(lambda: next(lines, "."), ".")]
        elif "|" in order or "\\=" in order:
            break
        else:
            inserts += read_sed(order, "basic", False).inserts
    raise Unsure(_UNKNOWN)
