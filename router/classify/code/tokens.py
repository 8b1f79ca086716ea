"""A rough tokenizer for JavaScript, Ruby, Perl and PHP: enough to tell calls from comments and strings."""

from __future__ import annotations

from router.classify.code import TEMP, UNKNOWN, join_path
from router.shell.command import Word, joined, unknown_word

_BEFORE_REGEX = ("", "(", ",", "=", ":", "[", "!", "&", "|", "?", "{", ";", "~", "return")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_LONGEST_CALL = 300  # tokens of one call or expression that are looked at
_MOST_EFFORT = 50_000  # such tokens in all, since calls nest


class Text(Word):
    """A string literal. Every other token is a plain `str`."""


class Tokens:
    """The tokens of some code, and the text of the variables that it assigns."""

    __slots__ = ("effort", "items", "sources", "values")

    def __init__(self, code: str, comments: tuple[str, ...]) -> None:
        self.items = _split(code, comments)
        self.effort = 0
        self.sources: dict[str, list[str]] = {}  # the tokens last assigned to each name
        self.values: dict[str, Word] = {}

    def at(self, index: int) -> str:
        """The name or sign at `index`; a quote for any string, so that no string passes for code."""
        token = self.items[index] if 0 <= index < len(self.items) else ""
        return '"' if isinstance(token, Text) else token

    def follow_assignment(self, index: int) -> None:
        if self.at(index + 1) == "=" and self.at(index + 2) not in ("=", ">", "~"):
            source = self.sources[self.at(index)] = self._groups(index + 2, (";", "\n", ","))[0]
            value = self.text(source)
            self.values[self.at(index)] = value if len(value) < 1000 else UNKNOWN

    def arguments(self, index: int) -> list[list[str]]:
        """The arguments of the call whose name is at `index`, with or without brackets."""
        if self.at(index + 1) == "(":
            return self._groups(index + 2, ())
        return self._groups(index + 1, (";", "\n", "or", "do"))

    def _groups(self, start: int, stops: tuple[str, ...]) -> list[list[str]]:
        groups: list[list[str]] = [[]]
        depth = 0
        for index in range(start, min(start + _LONGEST_CALL, len(self.items))):
            self.effort += 1
            if self.effort > _MOST_EFFORT:
                break
            sign = self.at(index)
            depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
            if depth < 0 or (depth == 0 and sign in stops):
                break
            if depth == 0 and sign == ",":
                groups.append([])
            elif sign != "\n":
                groups[-1].append(self.items[index])
        return groups

    def text(self, tokens: list[str]) -> Word:
        """The text that an expression gives, with `$VALUE` for the parts that can't be told."""
        names = [token for token in tokens if not isinstance(token, Text)]
        if any(name.lower().startswith(("tmpdir", "mkdtemp", "mktmpdir", "tempfile")) for name in names):
            return TEMP
        if "(" in names:
            opening = tokens.index("(")
            caller, inside = tokens[opening - 1], tokens[opening + 1 : -1]
            if caller in ("join", "resolve", "URI", "URL", "parse") and "(" not in inside and inside:
                return join_path([self._value(token) for token in inside if token != ","] or [UNKNOWN])
        if len(tokens) == 1 or (tokens and all(sign in ("+", ".") for sign in tokens[1::2])):
            return joined([self._value(token) for token in tokens[::2]])
        if tokens and isinstance(tokens[0], Text):
            return unknown_word(tokens[0] + UNKNOWN)
        ends_in_text = tokens[-2:-1] == ["+"] and isinstance(tokens[-1], Text)
        return unknown_word(UNKNOWN + tokens[-1]) if ends_in_text else UNKNOWN

    def _value(self, token: str) -> Word:
        if not isinstance(token, Text):
            return self.values.get(token, UNKNOWN)
        for opener in ("${", "#{"):
            name, closed, rest = token.removeprefix(opener).partition("}")
            if token.startswith(opener) and closed:
                return unknown_word(self.values.get(name, UNKNOWN) + rest)
        return unknown_word(token) if "$" in token or "#{" in token else Word(token)


def _split(code: str, comments: tuple[str, ...]) -> list[str]:
    tokens: list[str] = []
    at, size = 0, len(code)
    while at < size:
        char, end = code[at], at + 1
        if char.isalnum() or char in "_$":
            while end < size and (code[end].isalnum() or code[end] == "_"):
                end += 1
            tokens.append(code[at:end])
        elif code.startswith(comments, at) and tokens[-1:] != ["$"]:
            closer = "*/" if code.startswith("/*", at) else "\n"
            end = code.find(closer, at + 1)
            end = size if end < 0 else end + len(closer.strip())
        elif char in "'\"`" or (char == "/" and (tokens[-1] if tokens else "") in _BEFORE_REGEX):
            text, end = _string(code, at)
            tokens.append("regex" if char == "/" else Text(text))
        elif char == "\n" or not char.isspace():
            tokens.append(char)
        at = end
    return tokens


def _string(code: str, start: int) -> tuple[str, int]:
    chars = []
    at, quote = start + 1, code[start]
    while at < len(code) and code[at] != quote and not (quote == "/" and code[at] == "\n"):
        if code[at] == "\\":
            at += 1
            chars.append(_ESCAPES.get(code[at : at + 1], code[at : at + 1]))
        else:
            chars.append(code[at])
        at += 1
    return "".join(chars), at + 1
