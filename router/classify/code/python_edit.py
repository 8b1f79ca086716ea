"""What a short Python program leaves in its one file, worked out from its syntax tree without running it.

Only the few statements and calls listed here are understood, so that nothing else can be going on.
"""

from __future__ import annotations

import _ast

from router.classify.code.python_values import last_name
from router.classify.work import Change, Unsure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from router.model.sets import FileAction

_NODES = frozenset(
    """Assign AugAssign Expr With withitem If Assert Pass Import ImportFrom alias Raise Constant Name
    Attribute Call keyword BinOp Add Sub UnaryOp USub Not Compare In NotIn Eq NotEq Gt GtE Lt Subscript Slice
    JoinedStr FormattedValue Load Store""".split()
)
_TEXT_METHODS = frozenset(
    "replace count index find rindex rfind strip rstrip lstrip startswith endswith".split()
)
_FUNCTIONS = frozenset(("open", "Path", "print", "len", "exit", "SystemExit"))
_CALLS = _TEXT_METHODS | _FUNCTIONS | {"read", "read_text", "write", "write_text", "close"}
_MODULES = ("sys", "pathlib", "os", "re", "json")
_COMPARISONS = {"Eq": "__eq__", "NotEq": "__ne__", "Gt": "__gt__", "GtE": "__ge__", "Lt": "__lt__"}
_LONGEST_TEXT = 2 << 20
_MOST_EFFORT = 50 << 20  # in characters handled
_FAILS = "its code would not get as far as a plain write"


class PythonEdit(Change):
    __slots__ = ("action", "content", "path", "statements")

    def __init__(self, statements: Sequence[_ast.AST], path: str) -> None:
        super().__init__()
        self.statements = statements
        self.path = path
        self.action: FileAction = "change"
        self.content: str | None = None

    def apply(self, text: str) -> str:
        if "\r" in text:
            raise Unsure("Python would change the file's line ends")
        return _Run(self.path, text).finish(self.statements).text


def read_edit(statements: Sequence[_ast.AST], path: str) -> PythonEdit | None:
    nodes = [node for statement in statements for node in _walk(statement)]
    if not nodes or not all(map(_is_understood, nodes)):
        return None
    edit = PythonEdit(statements, path)
    calls = [node for node in nodes if isinstance(node, _ast.Call)]
    if any(last_name(call.func) in ("read", "read_text") for call in calls):
        swaps = [call.args[:2] for call in calls if last_name(call.func) == "replace"]
        texts = [node.value for node in nodes if isinstance(node, _ast.Constant)]
        edit.inserts = [text for text in texts if isinstance(text, str)]
        swap = [getattr(part, "value", None) for part in swaps[0]] if len(swaps) == 1 else []
        if len(swap) == 2 and isinstance(swap[0], str) and isinstance(swap[1], str) and swap[0]:
            edit.swap = swap[0], swap[1]
        return edit
    try:
        run = _Run(path, "").finish(statements)
    except Unsure:
        return None
    edit.action, edit.content = "append" if run.mode == "a" else "write", run.text
    return edit if run.mode else None


def _walk(node: _ast.AST) -> Iterator[_ast.AST]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        for field in node._fields:
            value = getattr(node, field, None)
            stack += [
                child
                for child in (value if isinstance(value, list) else [value])
                if isinstance(child, _ast.AST)
            ]


def _is_understood(node: _ast.AST) -> bool:
    if isinstance(node, _ast.Call):
        return last_name(node.func) in _CALLS
    if isinstance(node, _ast.Attribute):
        return node.attr in _CALLS
    if isinstance(node, _ast.keyword):
        value = str(getattr(node.value, "value", "")).lower()
        return node.arg == "mode" or (node.arg == "encoding" and value in ("utf-8", "utf8"))
    if isinstance(node, _ast.Constant):
        return type(node.value) in (str, int, bool)
    if isinstance(node, _ast.Name):
        return isinstance(node.ctx, _ast.Load) or node.id not in (*_FUNCTIONS, *_MODULES)
    if isinstance(node, _ast.alias):
        return node.name in (*_MODULES, "Path") and not node.asname
    if isinstance(node, _ast.ImportFrom):
        return node.module == "pathlib" and [alias.name for alias in node.names] == ["Path"]
    return type(node).__name__ in _NODES


class _Exit(Exception):
    """The program ends early."""


class _Path:
    """Stands for `Path` of the one file."""


class _File:
    __slots__ = ("mode", "was_read")

    def __init__(self, mode: str) -> None:
        self.mode = mode  # empty once it is closed
        self.was_read = False


class _Run:
    """Follows the statements. The file may be opened for writing once, and not read after that."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.mode = ""
        self.names: dict[str, Any] = {name: name for name in _FUNCTIONS - {"Path"}}
        self.effort = 0

    def finish(self, statements: Sequence[_ast.AST]) -> _Run:
        try:
            self._block(statements)
        except _Exit:
            if self.mode:
                raise Unsure("its code checks something after it has written") from None
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
            raise Unsure(_FAILS) from None
        return self

    def _block(self, statements: Sequence[Any]) -> None:
        for node in statements:
            if isinstance(node, _ast.Assign):
                value = self._value(node.value)
                self.names.update((self._target(target), value) for target in node.targets)
            elif isinstance(node, _ast.AugAssign):
                name = self._target(node.target)
                self.names[name] = self._combine(node.op, self.names[name], self._value(node.value))
            elif isinstance(node, _ast.With):
                self._with(node)
            elif isinstance(node, _ast.If):
                self._block(node.body if self._value(node.test) else node.orelse)
            elif isinstance(node, _ast.Raise) or (
                isinstance(node, _ast.Assert) and not self._value(node.test)
            ):
                raise _Exit
            elif isinstance(node, _ast.Import | _ast.ImportFrom):
                self.names.update((alias.name, alias.name) for alias in node.names)
            elif isinstance(node, _ast.Expr):
                self._value(node.value)

    @staticmethod
    def _target(node: _ast.AST) -> str:
        if not isinstance(node, _ast.Name):
            raise TypeError
        return node.id

    def _with(self, node: _ast.With) -> None:
        files = []
        for item in node.items:
            files.append(self._value(item.context_expr))
            if not isinstance(files[-1], _File):
                raise TypeError
            if item.optional_vars:
                self.names[self._target(item.optional_vars)] = files[-1]
        self._block(node.body)
        for file in files:
            file.mode = ""

    def _value(self, node: Any) -> Any:
        value = self._expression(node)
        self.effort += len(value) if isinstance(value, str) else 0
        if self.effort > _MOST_EFFORT or (isinstance(value, str) and len(value) > _LONGEST_TEXT):
            raise OverflowError
        return value

    def _expression(self, node: Any) -> Any:
        if node is None or isinstance(node, _ast.Constant):
            return node and node.value
        if isinstance(node, _ast.Name) and node.id not in (*_FUNCTIONS, *_MODULES):
            return self.names[node.id]
        if isinstance(node, _ast.Call):
            return self._call(node)
        if isinstance(node, _ast.BinOp):
            return self._combine(node.op, self._value(node.left), self._value(node.right))
        if isinstance(node, _ast.UnaryOp):
            operand = self._value(node.operand)
            return not operand if isinstance(node.op, _ast.Not) else -operand
        if isinstance(node, _ast.Compare) and len(node.ops) == 1:
            return self._compare(
                type(node.ops[0]).__name__, self._plain(node.left), self._plain(node.comparators[0])
            )
        if isinstance(node, _ast.Subscript):
            return self._value(node.value)[self._value(node.slice)]
        if isinstance(node, _ast.Slice):
            return slice(self._value(node.lower), self._value(node.upper), self._value(node.step))
        if isinstance(node, _ast.JoinedStr):
            return "".join(map(self._value, node.values))
        if isinstance(node, _ast.FormattedValue) and node.conversion < 0 and not node.format_spec:
            return str(self._plain(node.value))
        raise TypeError

    def _plain(self, node: Any) -> str | int:
        value = self._value(node)
        if not isinstance(value, str | int):
            raise TypeError
        return value

    @staticmethod
    def _combine(operator: _ast.AST, left: Any, right: Any) -> Any:
        value = left + right if isinstance(operator, _ast.Add) else left - right
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise OverflowError
        return value

    @staticmethod
    def _compare(name: str, left: Any, right: Any) -> bool:
        if name in ("In", "NotIn"):
            return (left in right) == (name == "In")
        if type(left) is not type(right):
            raise TypeError
        return bool(getattr(left, _COMPARISONS[name])(right))

    def _call(self, node: _ast.Call) -> Any:
        name, owner = last_name(node.func), getattr(node.func, "value", None)
        is_function = owner is None or (last_name(owner), name) in (("sys", "exit"), ("pathlib", "Path"))
        if is_function and last_name(owner or node.func) not in self.names:
            raise LookupError
        subject = None if is_function else self._value(owner)
        values = [self._value(argument) for argument in node.args]
        modes = [self._value(given.value) for given in node.keywords if given.arg == "mode"]
        if node.keywords and (name not in ("open", "read_text", "write_text") or (modes and name != "open")):
            raise TypeError
        if name == "print" and not all(isinstance(argument, _ast.Constant) for argument in node.args):
            raise Unsure("its code also prints what it finds")
        if is_function:
            return self._function(name, values + modes)
        if isinstance(subject, _Path):
            file = self._open(
                *(values + modes if name == "open" else [{"read_text": "r", "write_text": "w"}[name]])
            )
            return file if name == "open" else self._use(file, name.removesuffix("_text"), values)
        if isinstance(subject, _File):
            return self._use(subject, name, values)
        if not isinstance(subject, str) or name not in _TEXT_METHODS:
            raise TypeError
        if name == "replace" and subject.count(values[0]) * len(values[1]) > _LONGEST_TEXT:
            raise OverflowError
        return getattr(subject, name)(*values)

    def _function(self, name: str, values: list[Any]) -> Any:
        if name == "exit":
            raise _Exit
        if name == "len":
            return len(*values)
        if name not in ("open", "Path"):
            return None
        if not isinstance(values[0], _Path) and values[0] != self.path:
            raise ValueError
        if name == "Path" and len(values) > 1:
            raise ValueError
        return self._open(*values[1:]) if name == "open" else _Path()

    def _open(self, mode: str = "r") -> _File:
        mode = mode.removesuffix("t")
        if self.mode or mode not in ("r", "w", "a"):
            raise ValueError
        if mode != "r":
            self.mode, self.text = mode, self.text if mode == "a" else ""
        return _File(mode)

    def _use(self, file: _File, name: str, values: list[Any]) -> str | int | None:
        if name == "read" and file.mode == "r" and not (values or file.was_read or self.mode):
            file.was_read = True
            return self.text
        if name == "write" and file.mode in ("w", "a") and len(values) == 1:
            self.text = self._combine(_ast.Add(), self.text, values[0])
            return len(values[0])
        if name != "close":
            raise ValueError
        file.mode = ""
        return None
