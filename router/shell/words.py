"""Quote removal and expansion: the source of a word -> what the program would receive."""

from __future__ import annotations

from router.shell.command import Word, joined, unknown_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from router.shell.mask import Mask

_NAME = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_ACTIVE = frozenset("\\$`'\"*?[{<>(")
_LONGEST_PATTERN = 1000  # a longer word counts as one without a look


def assigned_name(source: str) -> str:
    """The variable that a word such as `A=1` or `A+=1` assigns, or nothing."""
    name, equals, _ = source.partition("=")
    name = name.removesuffix("+").partition("[")[0]
    return name if equals and name.isascii() and name.isidentifier() else ""


class Expander:
    """Expands the words of one text."""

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
        self.substitute = substitute  # runs the commands of `$(...)`, and gives their output if known
        self.spend = spend  # counts characters and words against the reader's limits

    def fields(self, start: int, end: int) -> list[Word]:
        """An unquoted variable splits at blanks, as in `$SED file`."""
        word = self.word(start, end)
        source = self.mask.text[start:end]
        if word.varies and not word.unknown and source[0] == "$" and '"' not in source and "'" not in source:
            fields = word.split()
            self.spend(0, len(fields))
            return [word.like(field) for field in fields]
        return [word]

    def word(self, at: int, end: int) -> Word:
        text = self.mask.text
        parts: list[Word] = []
        source = text[at:end]
        if ("=~" in source or ":~" in source) and assigned_name(source):
            parts.append(unknown_word(""))  # bash expands a tilde in what looks like an assignment
        if text.startswith("~", at, end):
            if at + 1 == end or text[at + 1] == "/":
                parts.append(Word(self.variables["HOME"]))
            else:
                parts.append(unknown_word("~"))
            at += 1
        elif not parts and _ACTIVE.isdisjoint(source):
            return Word(source)
        glob = False
        plain = at
        while at < end:
            char = text[at]
            if char not in _ACTIVE:
                at += 1
            elif char in "*?[{":
                glob = glob or end - at > _LONGEST_PATTERN or _is_pattern(text[at:end])
                at += 1
            elif char in "<>(" and at not in self.mask.ends:
                at += 1  # an operator inside `[[ ]]`
            else:
                parts.append(Word(text[plain:at]))
                part, at = self._quoted(at)
                parts.append(part)
                plain = at
        word = joined([*parts, Word(text[plain:end])])
        word.glob = glob or word.glob
        return word

    def _quoted(self, at: int) -> tuple[Word, int]:
        text = self.mask.text
        char, pair = text[at], text[at : at + 2]
        if pair == '$"':
            return Word(), at + 1
        if char in "$`" and pair != "$'":
            return self._expansion(at)
        end = self.mask.end_of(at)
        if char == "\\":
            return Word("" if pair == "\\\n" else text[end - 1]), end
        if char == "'":
            return Word(text[at + 1 : end - 1]), end
        if char == '"':
            return self.interpolate(at + 1, end - 1, '$`\\"\n'), end
        if char == "$":
            from router.shell.output import is_text, unescape

            inside = text[at + 2 : end - 1]
            kind = Word if is_text(inside) and "\\c" not in inside else unknown_word
            return kind(unescape(inside, quotes=True)), end
        if char == "(":
            self.interpolate(at, end)
        else:
            self.substitute(text[at + 2 : end - 1])
        return unknown_word(text[at:end]), end

    def interpolate(self, at: int, end: int, escapable: str = "$`\\\n") -> Word:
        """The inside of double quotes, or a heredoc's body."""
        self.spend((end - at) // 2, 0)
        text = self.mask.text
        parts: list[Word] = []
        plain = at
        while at < end:
            char = text[at]
            if char not in "\\$`":
                at += 1
            elif char != "\\":
                parts.append(Word(text[plain:at]))
                part, at = self._expansion(at)
                parts.append(part)
                plain = at
            elif at + 1 < end and text[at + 1] in escapable:
                parts.append(Word(text[plain:at]))
                plain = at + (2 if text[at + 1] == "\n" else 1)
                at += 2
            else:
                at += 1
        return joined([*parts, Word(text[plain:end])])

    def _expansion(self, at: int) -> tuple[Word, int]:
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
                self.interpolate(at + 3, end - 2)
            else:
                value = self.substitute(text[at + 2 : end - 1])
        elif after and after in "0123456789@*#?$!-[":
            end = at + 2
        elif after in _NAME:
            end = at + 2
            while text[end : end + 1] in _NAME:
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
        """`${NAME}`, or `${NAME:-default}`: a default path at least says where the file is likely to be."""
        name, _, default = self.interpolate(start, end).partition(":-")
        return self.variables.get(name, unknown_word(default) if default.startswith("/") else None)


def _is_pattern(text: str) -> bool:
    """Whether text that starts with one of `*?[{` is a glob or a brace expansion."""
    if text[0] == "{":
        inside, closed, _ = text.rpartition("}")
        return bool(closed) and ("," in inside or ".." in inside)
    return text[0] != "[" or "]" in text
