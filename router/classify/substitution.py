"""What sed's and perl's `s/old/new/` and `d` do to a text, where their patterns are as good as literal."""

from __future__ import annotations

from router.classify.work import Change, Unsure

# What is special in a pattern when bare. After a backslash, these and a few more are literal.
_SPECIAL = {"basic": "*[^$", "extended": "*[^$+?(){|", "perl": "*[^$+?(){|@"}
_ANY = "\0"  # stands for `.`; no argument of a program can hold it
_LONGEST_LINE = 1 << 20
_MOST_STEPS = 400_000  # lines times orders: some tens of milliseconds


class Pattern:
    """Literal text, in which a dot may stand for any character, with or without anchors."""

    __slots__ = ("at_end", "at_start", "pieces", "text")

    def __init__(self, text: str, at_start: bool, at_end: bool) -> None:
        self.text = text
        self.at_start = at_start
        self.at_end = at_end
        self.pieces = text.split(_ANY)

    @property
    def is_literal(self) -> bool:
        return len(self.pieces) == 1 and not self.at_start and not self.at_end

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
    special = _SPECIAL[dialect]
    escapable = special + '.\\/]-"' + ("" if dialect == "basic" else "}")
    text = _literal(body if at_end else source, special, escapable, dot=_ANY)
    if text is None or "\n" in text or not (text or at_start or at_end):
        return None
    return Pattern(text, at_start, at_end)


def read_replacement(source: str, dialect: str) -> str | None:
    return _literal(source, "$@" if dialect == "perl" else "&", '&$@\\/."[]*\nn')


def _literal(text: str, special: str, escapable: str, dot: str = ".") -> str | None:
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
            result.append(dot if char == "." else char)
    return "".join(result)


class Order:
    """Deletes lines, or with `old` substitutes in them: those from `first` to `last` that `where` finds."""

    __slots__ = ("everywhere", "first", "last", "new", "old", "where")

    def __init__(self) -> None:
        self.first, self.last = 1, -1  # -1 is the file's last line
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
            parts += [line[start:at], self.new]
            start, size = at + len(old.text), size + len(self.new)
            if size > _LONGEST_LINE:
                raise Unsure("it makes a very long line")
            if not self.everywhere or old.at_start or old.at_end:
                break
        return "".join(parts) + line[start:]


class LineScript(Change):
    """Orders that run on each line in turn."""

    __slots__ = ("orders",)

    def __init__(self, orders: list[Order]) -> None:
        super().__init__([order.new for order in orders if order.old])
        self.orders = orders
        old = orders[0].old
        if len(orders) == 1 and old and old.text and _ANY not in old.text:
            self.swap = old.text, orders[0].new

    def apply(self, text: str) -> str:
        lines = text.split("\n")
        count = len(lines) - (lines[-1] == "")
        if count * len(self.orders) > _MOST_STEPS:
            raise Unsure("the file has too many lines to check")
        kept = []
        for number, line in enumerate(lines[:count], 1):
            for order in self.orders:
                if (order.old and order.old.pieces[0] not in line) or not order.covers(line, number, count):
                    continue
                if order.old is None:
                    break
                line = order.substitute(order.old, line)
            else:
                kept.append(line + "\n" if number < len(lines) else line)
        return "".join(kept)
