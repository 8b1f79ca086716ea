"""What sed's and perl's `s/old/new/` and `d` do to a text, where their patterns are as good as literal."""

from __future__ import annotations

from router.classify.work import Change, Unsure

# What is special in a pattern when bare. After a backslash, these and a few more are literal.
_SPECIAL = {"basic": "*[^$", "extended": "*[^$+?(){|", "perl": "*[^$+?(){|@"}
_ANY = _MATCH = "\0"  # stand for `.` and `&`; no argument of a program can hold it
_ESCAPABLE = '&$@\\/."[]*\nn'
_LONGEST_LINE = 1 << 20
_MOST_STEPS = 400_000  # lines times orders: some tens of milliseconds


class Pattern:
    """Literal text, in which a dot may stand for any character, with or without anchors."""

    __slots__ = ("at_end", "at_start", "pieces", "takes_line", "takes_rest", "text")

    def __init__(self, text: str, at_start: bool, at_end: bool) -> None:
        self.text = text
        self.at_start = at_start
        self.at_end = at_end
        self.pieces = text.split(_ANY)
        self.takes_rest = False  # it ends in `.*`
        self.takes_line = False  # it starts so too

    @property
    def is_literal(self) -> bool:
        return len(self.pieces) == 1 and not (self.at_start or self.at_end or self.takes_rest)

    def find(self, line: str, start: int = 0) -> int:
        if self.is_literal:
            return line.find(self.text, start)
        if not all(piece in line for piece in self.pieces):
            return -1
        if "\n" in line or (len(self.pieces) > 1 and not line.isascii()):
            raise Unsure("what its pattern matches depends on the program or the locale")
        last = len(line) - len(self.text)
        places = range(max(start, last if self.at_end else 0), min(last, 0 if self.at_start else last) + 1)
        return next((at for at in places if self._fits(line, at)), -1)

    def _fits(self, line: str, at: int) -> bool:
        for piece in self.pieces:
            if not line.startswith(piece, at):
                return False
            at += len(piece) + 1
        return True


def read_pattern(source: str, dialect: str) -> Pattern | None:
    at_start = source.startswith("^")
    source = source.removeprefix("^")
    body = source.removesuffix("$")
    at_end = body != source and (len(body) - len(body.rstrip("\\"))) % 2 == 0
    body = body if at_end else source
    takes_rest = body.endswith(".*") and not body.endswith("\\.*")
    takes_line = takes_rest and body.startswith(".*")
    body = body[2 * takes_line : -2] if takes_rest else body
    special = _SPECIAL[dialect]
    escapable = special + '.\\/]-"' + ("" if dialect == "basic" else "}")
    text = _literal(body, special, escapable, {".": _ANY})
    if text is None or "\n" in text or not (text or at_start or at_end or takes_rest):
        return None
    pattern = Pattern(text, at_start and not takes_line, at_end and not takes_rest)
    pattern.takes_rest, pattern.takes_line = takes_rest, takes_line
    return pattern


def read_replacement(source: str, dialect: str) -> str | None:
    if dialect == "perl":
        return _literal(source, "$@", _ESCAPABLE, {})
    return _literal(source, "", _ESCAPABLE, {"&": _MATCH})


def _literal(text: str, special: str, escapable: str, marks: dict[str, str]) -> str | None:
    result = []
    chars = iter(text)
    for char in chars:
        if char in special:
            return None
        if char == "\\":
            char = next(chars, "\0")
            if char != "t" and char not in escapable:
                return None
            result.append({"t": "\t", "n": "\n"}.get(char, char))
        else:
            result.append(marks.get(char, char))
    return "".join(result)


class Order:
    """One of sed's s, d, a and i, for the lines from `first` to `last` that `where` finds."""

    __slots__ = ("everywhere", "first", "last", "letter", "new", "old", "where")

    def __init__(self) -> None:
        self.first, self.last = 1, -1  # -1 is the file's last line
        self.letter = "s"
        self.where: Pattern | None = None
        self.old: Pattern | None = None
        self.new = ""
        self.everywhere = False

    def covers(self, line: str, number: int, count: int) -> bool:
        first, last = (count if end < 0 else end for end in (self.first, self.last))
        return first <= number <= max(first, last) and (not self.where or self.where.find(line) >= 0)

    def substitute(self, old: Pattern, line: str) -> str:
        parts, start, size = [], 0, len(line)
        while (at := old.find(line, start)) >= 0:
            at, end = 0 if old.takes_line else at, len(line) if old.takes_rest else at + len(old.text)
            parts += [line[start:at], self.new.replace(_MATCH, line[at:end])]
            start, size = end, size + len(parts[-1])
            if size > _LONGEST_LINE:
                raise Unsure("it makes a very long line")
            if not self.everywhere or old.at_start or old.at_end or old.takes_rest:
                break
        return "".join(parts) + line[start:]


class LineScript(Change):
    """Orders that run on each line in turn."""

    __slots__ = ("orders",)

    def __init__(self, orders: list[Order]) -> None:
        super().__init__([order.new.replace(_MATCH, "&") for order in orders if order.letter != "d"])
        self.orders = orders
        old = orders[0].old
        if len(orders) == 1 and old and old.text and _ANY not in old.text and not old.takes_rest:
            self.swap = old.text, orders[0].new.replace(_MATCH, old.text)

    def apply(self, text: str) -> str:
        lines = text.split("\n")
        count = len(lines) - (lines[-1] == "")
        if count * len(self.orders) > _MOST_STEPS:
            raise Unsure("the file has too many lines to check")
        kept: list[str] = []
        for number, line in enumerate(lines[:count], 1):
            appended: list[str] = []
            for order in self.orders:
                if (order.old and order.old.pieces[0] not in line) or not order.covers(line, number, count):
                    continue
                if order.old:
                    line = order.substitute(order.old, line)
                elif order.letter == "d":
                    break
                else:
                    (kept if order.letter == "i" else appended).append(order.new)
            else:
                kept.append(line + "\n" if number < len(lines) or appended else line)
            kept += appended
        return "".join(kept)
