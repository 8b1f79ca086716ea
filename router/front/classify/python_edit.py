"""Works out what a short Python program leaves in its one file, from its syntax tree and without running it.

Only the few statements and calls that are listed here are understood, so that nothing else can be going on.
`python_code` calls `read_edit`, and the policy applies the change that it returns.
"""

from __future__ import annotations

import _ast
import operator

from router.front.work import Change, Unsure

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
_MODULES = frozenset(("sys", "pathlib", "os", "re", "json"))
_RESERVED_NAMES = _FUNCTIONS | _MODULES
_COMPARISONS = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Lt": operator.lt,
}
_LONGEST_TEXT = 2 << 20
_MOST_CHARACTERS = 50 << 20  # This bounds the total length of all the values that a program computes.


def last_name(node: _ast.AST | None) -> str:
    """Return the last name of an expression such as `a.b.c`, or an empty string for any other kind."""
    if isinstance(node, _ast.Name):
        return node.id
    if isinstance(node, _ast.Attribute):
        return node.attr
    return ""


def child_nodes(node: _ast.AST) -> list[_ast.AST]:
    children = []
    for field in node._fields:
        value = getattr(node, field, None)
        if isinstance(value, list):
            children += value
        else:
            children.append(value)
    return [child for child in children if isinstance(child, _ast.AST)]


class PythonEdit(Change):
    """The change that a program makes to its file."""

    __slots__ = ("action", "content", "path", "statements")

    def __init__(self, statements: Sequence[_ast.AST], path: str) -> None:
        super().__init__()
        self.statements = statements
        self.path = path
        self.action: FileAction = "change"
        self.content: str | None = None  # What it writes or appends, if it doesn't read the file first.

    def apply(self, text: str) -> str:
        if "\r" in text:
            raise Unsure("Python would change the file's line ends")
        simulation = _Simulation(self.path, text)
        simulation.run(self.statements)
        return simulation.text


def read_edit(statements: Sequence[_ast.AST], path: str) -> PythonEdit | None:
    """Return the edit that a program makes to `path`, or None if the program is not understood."""
    nodes = [node for statement in statements for node in _walk(statement)]
    if not nodes or not all(map(_is_understood, nodes)):
        return None
    edit = PythonEdit(statements, path)
    calls = [node for node in nodes if isinstance(node, _ast.Call)]
    if any(last_name(call.func) in ("read", "read_text") for call in calls):
        # The result depends on the file's text, so it is worked out only when the edit is applied.
        constants = [node.value for node in nodes if isinstance(node, _ast.Constant)]
        edit.inserts = [value for value in constants if isinstance(value, str)]
        edit.swap = _only_swap(calls)
        return edit
    simulation = _Simulation(path, "")
    try:
        simulation.run(statements)
    except Unsure:
        return None
    if not simulation.write_mode:
        return None
    edit.action = "append" if simulation.write_mode == "a" else "write"
    edit.content = simulation.text
    return edit


def _only_swap(calls: list[_ast.Call]) -> tuple[str, str] | None:
    """Return the old and the new text, if there is just one call of `replace` and it spells both out."""
    replacements = [call for call in calls if last_name(call.func) == "replace"]
    if len(replacements) != 1 or len(replacements[0].args) < 2:
        return None
    old, new = (getattr(argument, "value", None) for argument in replacements[0].args[:2])
    if old and isinstance(old, str) and isinstance(new, str):
        return old, new
    return None


def _walk(statement: _ast.AST) -> Iterator[_ast.AST]:
    pending = [statement]
    while pending:
        node = pending.pop()
        yield node
        pending += child_nodes(node)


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
        return isinstance(node.ctx, _ast.Load) or node.id not in _RESERVED_NAMES
    if isinstance(node, _ast.alias):
        return node.name in (*_MODULES, "Path") and not node.asname
    if isinstance(node, _ast.ImportFrom):
        return node.module == "pathlib" and [alias.name for alias in node.names] == ["Path"]
    return type(node).__name__ in _NODES


class _EarlyExit(Exception):
    """The program exits, raises or fails an assertion."""


class _SimulatedPath:
    """Stands for a `Path` of the one file."""


class _SimulatedFile:
    """Stands for the one file, once it is opened."""

    __slots__ = ("mode", "was_read")

    def __init__(self, mode: str) -> None:
        self.mode = mode  # It is empty once the file is closed.
        self.was_read = False


class _Simulation:
    """Follows a program's statements, with `text` for the content of its file.

    The file may be opened for writing once, and may not be read after that. Wherever the real program would
    fail, or does what is not understood, a method raises a built-in error, which `run` turns into Unsure.
    """

    __slots__ = ("effort", "names", "path", "text", "write_mode")

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.write_mode = ""  # It is "w" or "a" once the file has been opened for writing.
        self.names: dict[str, Any] = {name: name for name in _FUNCTIONS - {"Path"}}  # Path needs an import.
        self.effort = 0

    def run(self, statements: Sequence[_ast.AST]) -> None:
        try:
            self._block(statements)
        except _EarlyExit:
            if self.write_mode:
                raise Unsure("its code checks something after it has written") from None
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
            raise Unsure("its code would not get as far as a plain write") from None

    def _block(self, statements: Sequence[_ast.AST]) -> None:
        for node in statements:
            if isinstance(node, _ast.Assign):
                value = self._value(node.value)
                self.names.update((_target_name(target), value) for target in node.targets)
            elif isinstance(node, _ast.AugAssign):
                name = _target_name(node.target)
                self.names[name] = _add_or_subtract(node.op, self.names[name], self._value(node.value))
            elif isinstance(node, _ast.With):
                self._with(node)
            elif isinstance(node, _ast.If):
                self._block(node.body if self._value(node.test) else node.orelse)
            elif isinstance(node, _ast.Assert):
                if not self._value(node.test):
                    raise _EarlyExit
            elif isinstance(node, _ast.Raise):
                raise _EarlyExit
            elif isinstance(node, _ast.Import | _ast.ImportFrom):
                self.names.update((alias.name, alias.name) for alias in node.names)
            elif isinstance(node, _ast.Expr):
                self._value(node.value)

    def _with(self, node: _ast.With) -> None:
        files = []
        for item in node.items:
            file = self._value(item.context_expr)
            if not isinstance(file, _SimulatedFile):
                raise TypeError
            if item.optional_vars:
                self.names[_target_name(item.optional_vars)] = file
            files.append(file)
        self._block(node.body)
        for file in files:
            file.mode = ""

    def _value(self, node: _ast.AST | None) -> Any:
        """Evaluate an expression, within the limits on size."""
        value = self._expression(node)
        if isinstance(value, str):
            self.effort += len(value)
            if self.effort > _MOST_CHARACTERS or len(value) > _LONGEST_TEXT:
                raise OverflowError
        return value

    def _expression(self, node: _ast.AST | None) -> Any:
        if node is None:
            return None
        if isinstance(node, _ast.Constant):
            return node.value
        if isinstance(node, _ast.Name) and node.id not in _RESERVED_NAMES:
            return self.names[node.id]
        if isinstance(node, _ast.Call):
            return self._call(node)
        if isinstance(node, _ast.BinOp):
            return _add_or_subtract(node.op, self._value(node.left), self._value(node.right))
        if isinstance(node, _ast.UnaryOp) and isinstance(node.op, _ast.Not):
            return not self._value(node.operand)
        if isinstance(node, _ast.UnaryOp):
            return -self._value(node.operand)
        if isinstance(node, _ast.Compare) and len(node.ops) == 1:
            left = self._text_or_number(node.left)
            right = self._text_or_number(node.comparators[0])
            return _compare(node.ops[0], left, right)
        if isinstance(node, _ast.Subscript):
            return self._value(node.value)[self._value(node.slice)]
        if isinstance(node, _ast.Slice):
            return slice(self._value(node.lower), self._value(node.upper), self._value(node.step))
        if isinstance(node, _ast.JoinedStr):
            return "".join(map(self._value, node.values))
        if isinstance(node, _ast.FormattedValue) and node.conversion < 0 and not node.format_spec:
            return str(self._text_or_number(node.value))
        raise TypeError

    def _text_or_number(self, node: _ast.AST) -> str | int:
        value = self._value(node)
        if not isinstance(value, str | int):
            raise TypeError
        return value

    def _call(self, node: _ast.Call) -> Any:
        name = last_name(node.func)
        owner = getattr(node.func, "value", None)
        if owner is None or (last_name(owner), name) in (("sys", "exit"), ("pathlib", "Path")):
            if last_name(owner or node.func) not in self.names:
                raise LookupError  # It was never imported.
            return self._function(name, self._arguments(node))
        subject = self._value(owner)
        values = self._arguments(node)
        if isinstance(subject, _SimulatedPath):
            return self._path_method(name, values)
        if isinstance(subject, _SimulatedFile):
            return self._file_method(subject, name, values)
        if not isinstance(subject, str) or name not in _TEXT_METHODS:
            raise TypeError
        if name == "replace" and subject.count(values[0]) * len(values[1]) > _LONGEST_TEXT:
            raise OverflowError
        return getattr(subject, name)(*values)

    def _arguments(self, call: _ast.Call) -> list[Any]:
        """Return a call's positional values, followed by its `mode=` if it has one."""
        name = last_name(call.func)
        values = [self._value(argument) for argument in call.args]
        modes = [self._value(given.value) for given in call.keywords if given.arg == "mode"]
        if call.keywords and name not in ("open", "read_text", "write_text"):
            raise TypeError
        if modes and name != "open":
            raise TypeError
        if name == "print" and not all(isinstance(argument, _ast.Constant) for argument in call.args):
            raise Unsure("its code also prints what it finds")
        return values + modes

    def _function(self, name: str, values: list[Any]) -> Any:
        if name == "exit":
            raise _EarlyExit
        if name == "len":
            return len(*values)
        if name not in ("open", "Path"):
            return None
        path, *others = values
        if not isinstance(path, _SimulatedPath) and path != self.path:
            raise ValueError
        if name == "open":
            return self._open(*others)
        if others:
            raise ValueError
        return _SimulatedPath()

    def _path_method(self, name: str, values: list[Any]) -> Any:
        if name == "open":
            return self._open(*values)
        if name == "read_text":
            return self._file_method(self._open("r"), "read", values)
        if name == "write_text":
            return self._file_method(self._open("w"), "write", values)
        raise TypeError

    def _open(self, mode: str = "r") -> _SimulatedFile:
        mode = mode.removesuffix("t")
        if self.write_mode or mode not in ("r", "w", "a"):
            raise ValueError
        if mode != "r":
            self.write_mode = mode
        if mode == "w":
            self.text = ""
        return _SimulatedFile(mode)

    def _file_method(self, file: _SimulatedFile, name: str, values: list[Any]) -> str | int | None:
        if name == "read" and file.mode == "r" and not (values or file.was_read or self.write_mode):
            file.was_read = True
            return self.text
        if name == "write" and file.mode in ("w", "a") and len(values) == 1:
            self.text = _add_or_subtract(_ast.Add(), self.text, values[0])
            return len(values[0])
        if name != "close":
            raise ValueError
        file.mode = ""
        return None


def _target_name(node: _ast.AST) -> str:
    if not isinstance(node, _ast.Name):
        raise TypeError
    return node.id


def _add_or_subtract(sign: _ast.AST, left: Any, right: Any) -> Any:
    if not isinstance(sign, _ast.Add):
        return left - right
    value = left + right
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        raise OverflowError
    return value


def _compare(sign: _ast.AST, left: Any, right: Any) -> bool:
    if isinstance(sign, _ast.In):
        return left in right
    if isinstance(sign, _ast.NotIn):
        return left not in right
    if type(left) is not type(right):
        raise TypeError
    return bool(_COMPARISONS[type(sign).__name__](left, right))
