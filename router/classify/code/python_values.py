"""The text or path that a Python expression gives, as far as the code shows it."""

from __future__ import annotations

import _ast

from router.classify.code import TEMP, UNKNOWN, join_path
from router.shell.command import Word, joined, unknown_word

_PATH_MAKERS = ("Path", "PurePath", "PosixPath", "joinpath")
_PATH_KEEPERS = ("str", "expanduser", "resolve", "absolute", "abspath", "realpath")
# What these give starts as their owner or first argument does, which tells temp from project.
_NEAR_METHODS = ("strip", "rstrip", "format", "replace", "with_suffix", "with_name", "rglob", "iterdir")
_NEAR_FUNCTIONS = ("sorted", "list", "dirname")
_TEMP_MAKERS = ("mkdtemp", "mkstemp", "mktemp", "gettempdir", "TemporaryDirectory", "NamedTemporaryFile")
_MOST_EFFORT = 2_000_000  # in characters handled; `a = a + a` doubles


def last_name(node: _ast.AST | None) -> str:
    """The last name of `a.b.c`."""
    return node.id if isinstance(node, _ast.Name) else node.attr if isinstance(node, _ast.Attribute) else ""


class Values:
    """Follows the names that hold text or paths. A part that can't be told reads `$VALUE`."""

    def __init__(self, arguments: list[Word]) -> None:
        self.arguments = arguments
        self.names: dict[str, Word] = {}
        self.uses_temp = False
        self.effort = 0

    def bind(self, target: _ast.AST, value: _ast.AST | None) -> None:
        text = self.text(value)
        if isinstance(target, _ast.Name):
            self.names[target.id] = text
        elif isinstance(target, _ast.Tuple):
            self.names.update((last_name(part), unknown_word(text)) for part in target.elts)

    def blur(self, target: _ast.AST, value: _ast.AST) -> None:
        """`target` takes values like `value`, or like its first item."""
        items = getattr(value, "elts", None) or [value]
        self.names[last_name(target)] = unknown_word(self.text(items[0]))

    def text(self, node: _ast.AST | None, depth: int = 0) -> Word:
        if depth > 20 or self.effort > _MOST_EFFORT:
            return UNKNOWN
        text = self._expression(node, depth + 1)
        self.effort += 50 + len(text)
        return text

    def _expression(self, node: _ast.AST | None, depth: int) -> Word:
        if isinstance(node, _ast.Constant) and isinstance(node.value, str):
            return Word(node.value)
        if isinstance(node, _ast.Name):
            return self.names.get(node.id, UNKNOWN)
        if isinstance(node, _ast.JoinedStr):
            return joined([self.text(part, depth) for part in node.values])
        if isinstance(node, _ast.FormattedValue) and node.conversion < 0 and not node.format_spec:
            return self.text(node.value, depth)
        if isinstance(node, _ast.Attribute) and node.attr in ("name", "parent"):
            owner = self.text(node.value, depth)
            return unknown_word(owner) if node.attr == "parent" or owner.startswith(TEMP) else UNKNOWN
        if isinstance(node, _ast.BinOp):
            left, right = self.text(node.left, depth), self.text(node.right, depth)
            if isinstance(node.op, _ast.Div):
                return join_path([left, right])
            return joined([left, right]) if isinstance(node.op, _ast.Add) else unknown_word(left)
        if isinstance(node, _ast.Subscript):
            return self._item(last_name(node.value), getattr(node.slice, "value", None))
        return self._call(node, depth) if isinstance(node, _ast.Call) else UNKNOWN

    def _item(self, holder: str, key: object) -> Word:
        if holder == "argv" and isinstance(key, int) and 0 < key <= len(self.arguments):
            return self.arguments[key - 1]
        return unknown_word(f"${key}") if holder == "environ" and isinstance(key, str) else UNKNOWN

    def _call(self, call: _ast.Call, depth: int) -> Word:
        name, owner = last_name(call.func), getattr(call.func, "value", None)
        if name in _TEMP_MAKERS:
            self.uses_temp = True
            return TEMP
        if name in ("home", "cwd", "getcwd"):
            return Word("~" if name == "home" else ".")
        if name in _NEAR_METHODS or (name == "glob" and owner and last_name(owner) != "glob"):
            return unknown_word(self.text(owner, depth))
        parts = [self.text(argument, depth) for argument in call.args[:10]]
        if name in _PATH_KEEPERS:
            return parts[0] if parts else self.text(owner, depth)
        if not parts:
            return UNKNOWN
        if name in _PATH_MAKERS or (name == "join" and last_name(owner) == "path"):
            return join_path([self.text(owner, depth), *parts] if name == "joinpath" else parts)
        if name in (*_NEAR_FUNCTIONS, "glob"):
            return unknown_word(parts[0])
        if name in ("HTTPConnection", "HTTPSConnection"):
            return joined([Word(name.removesuffix("Connection").lower()), parts[0]], "://")
        if name == "getenv" or (name == "get" and last_name(owner) == "environ"):
            return unknown_word(f"${parts[0]}")
        return parts[0] if name == "Request" else UNKNOWN
