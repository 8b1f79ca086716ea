"""Python's imports, writes and requests, from its syntax tree. `_ast` spares the import of `ast`."""

from __future__ import annotations

import _ast
import _warnings
import sys

from router.classify.code import HTTP_VERBS, TEMP, UNKNOWN, Findings, join_path
from router.shell.command import Word, joined, unknown_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HTTP_MODULES = ("requests", "httpx", "aiohttp", "urllib3")
_PATH_MAKERS = ("Path", "PurePath", "PosixPath", "join", "joinpath")
_PATH_KEEPERS = ("str", "expanduser", "resolve", "absolute", "abspath", "realpath")
_TEMP_MAKERS = ("mkdtemp", "mkstemp", "mktemp", "gettempdir", "TemporaryDirectory", "NamedTemporaryFile")
# Code that calls nothing else, and has none of these nodes, only moves text that it spells out.
_LITERAL_CALLS = frozenset(
    {"open", "Path", "read", "read_text", "write", "write_text", "close", "replace", "print", "count", "len"}
    | {"exit", "SystemExit", "index", "find", "rindex", "rfind", "strip", "rstrip", "lstrip", "mkdir"}
)
_COMPUTING = (_ast.For, _ast.While, _ast.comprehension, _ast.Lambda, _ast.Mult, _ast.Mod, _ast.Pow)


def read_python(code: str, arguments: list[Word]) -> Findings:
    reader = _Reader(arguments)
    stack = _parse(code)[::-1]
    while stack:
        node = stack.pop()
        reader.visit(node)
        for field in reversed(node._fields):
            value = getattr(node, field, None)
            children = reversed(value) if isinstance(value, list) else (value,)
            stack += [child for child in children if isinstance(child, _ast.AST)]
    reader.findings.settle_reads(reader.reads)
    return reader.findings


def _parse(code: str) -> list[_ast.AST]:
    # The compiler warns on stderr of escapes such as "\d", and the code isn't ours to mend.
    filters: Any = getattr(sys.modules.get("warnings", _warnings), "filters", [])
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        tree: Any = compile(code, "<inline>", "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        return list(tree.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    finally:
        del filters[0]


def _name(node: _ast.AST) -> str:
    """The last name of `a.b.c`."""
    return node.id if isinstance(node, _ast.Name) else node.attr if isinstance(node, _ast.Attribute) else ""


def _argument(call: _ast.Call, position: int, keyword: str) -> _ast.AST | None:
    if position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


class _Reader:
    """Visits nodes in source order, following names that hold text or paths."""

    def __init__(self, arguments: list[Word]) -> None:
        self.findings = Findings()
        self.findings.is_literal = True
        self.arguments = arguments
        self.values: dict[str, Word] = {}
        self.clients: set[str] = set()  # names of HTTP modules, sessions and imported functions
        self.reads: set[str] = set()

    def visit(self, node: _ast.AST) -> None:
        if isinstance(node, _ast.Call):
            self._call(node)
        elif isinstance(node, _ast.Assign):
            self._bind(node.targets[0], node.value)
        elif isinstance(node, _ast.AnnAssign | _ast.NamedExpr) and node.value:
            self._bind(node.target, node.value)
        elif isinstance(node, _ast.AugAssign | _ast.For):
            self.values.pop(_name(node.target), None)
        elif isinstance(node, _ast.withitem) and node.optional_vars:
            self._bind(node.optional_vars, node.context_expr)
        elif isinstance(node, _ast.Import):
            for alias in node.names:
                self._import(alias.name, [alias.asname or alias.name])
        elif isinstance(node, _ast.ImportFrom) and not node.level:
            self._import(node.module or "", [alias.asname or alias.name for alias in node.names])
        if isinstance(node, _COMPUTING) or _name(node) in ("environ", "stdin", "argv"):
            self.findings.is_literal = False

    def _import(self, module: str, names: list[str]) -> None:
        top = module.partition(".")[0]
        self.findings.add_import(top, top in sys.stdlib_module_names)
        if top in _HTTP_MODULES:
            self.clients.update(names)

    def _bind(self, target: _ast.AST, value: _ast.AST) -> None:
        text = self._text(value)
        if isinstance(target, _ast.Tuple) and text.startswith(TEMP):
            target = target.elts[-1]  # fd, path = mkstemp()
        if isinstance(target, _ast.Name):
            self.values[target.id] = text if len(text) < 100_000 else UNKNOWN
            if isinstance(value, _ast.Call) and _name(value.func).endswith(("Session", "Client", "Manager")):
                if self._is_client(value.func):
                    self.clients.add(target.id)
                    self.values[target.id] = self._text(_argument(value, 99, "base_url"))

    def _is_client(self, node: _ast.AST) -> bool:
        for _ in range(8):
            node = node.value if isinstance(node, _ast.Attribute) else getattr(node, "func", node)
        return _name(node) in self.clients

    def _call(self, call: _ast.Call) -> None:
        name = _name(call.func)
        owner = call.func.value if isinstance(call.func, _ast.Attribute) else None
        if name not in _LITERAL_CALLS:
            self.findings.is_literal = False
        if name == "open":
            self._open(call, owner)
        elif name in ("read_text", "read_bytes"):
            self.reads.add(self._text(owner))
        elif name in ("write_text", "write_bytes") and owner:
            content = self._text(_argument(call, 0, "data"))
            self.findings.writes.append((self._text(owner), "write", None if content.unknown else content))
        elif name in ("input", "FileInput") and getattr(_argument(call, 1, "inplace"), "value", False):
            self.findings.writes.append((self._text(_argument(call, 0, "files")), "change", None))
        elif name in ("__import__", "import_module") and not self._text(_argument(call, 0, "name")).unknown:
            self._import(self._text(_argument(call, 0, "name")), [])
        else:
            self._request(call, name, owner)

    def _open(self, call: _ast.Call, owner: _ast.AST | None) -> None:
        if owner is None or _name(owner) in ("io", "codecs", "builtins"):
            file, mode = _argument(call, 0, "file"), _argument(call, 1, "mode")
        else:
            file, mode = owner, _argument(call, 0, "mode")
        if isinstance(file, _ast.Constant) and isinstance(file.value, int):
            return
        if mode is None or self._text(mode).startswith("r"):
            self.reads.add(self._text(file))
        self.findings.add_open(self._text(file), self._text(mode))

    def _request(self, call: _ast.Call, name: str, owner: _ast.AST | None) -> None:
        if name in HTTP_VERBS and self._is_client(call.func):
            method, url = name, self._text(_argument(call, 0, "url"))
        elif name == "request" and (self._is_client(call.func) or "://" in self._text(owner)):
            method, url = self._text(_argument(call, 0, "method")), self._text(_argument(call, 1, "url"))
        elif name in ("Request", "urlopen"):
            data, given = _argument(call, 1, "data"), _argument(call, 5, "method")
            has_data = data is not None and getattr(data, "value", True) is not None
            method = self._text(given) if given else "POST" if has_data else "GET"
            url = self._text(_argument(call, 0, "url"))
        else:
            return
        self.findings.requests.append((method, joined([self._text(owner), url]) if url[:1] == "/" else url))

    def _text(self, node: _ast.AST | None, depth: int = 0) -> Word:
        """The text or path that an expression gives, with `$VALUE` for the parts that can't be told."""
        if depth > 20:
            return UNKNOWN
        if isinstance(node, _ast.Constant) and isinstance(node.value, str):
            return Word(node.value)
        if isinstance(node, _ast.Name):
            return self.values.get(node.id, UNKNOWN)
        if isinstance(node, _ast.JoinedStr):
            return joined([self._text(part, depth + 1) for part in node.values[:50]])
        if isinstance(node, _ast.FormattedValue) and node.conversion < 0 and not node.format_spec:
            return self._text(node.value, depth + 1)
        if isinstance(node, _ast.Attribute) and node.attr == "name":
            return TEMP if self._text(node.value, depth + 1).startswith(TEMP) else UNKNOWN
        if isinstance(node, _ast.BinOp):
            left, right = self._text(node.left, depth + 1), self._text(node.right, depth + 1)
            if isinstance(node.op, _ast.Div):
                return join_path([left, right])
            return joined([left, right]) if isinstance(node.op, _ast.Add) else unknown_word(left)
        if isinstance(node, _ast.Subscript):
            index = getattr(node.slice, "value", None)
            if _name(node.value) == "argv" and isinstance(index, int) and 0 < index <= len(self.arguments):
                return self.arguments[index - 1]
            if _name(node.value) == "environ" and isinstance(index, str):
                return unknown_word(f"${index}")
        return self._call_text(node, depth + 1) if isinstance(node, _ast.Call) else UNKNOWN

    def _call_text(self, call: _ast.Call, depth: int) -> Word:
        name = _name(call.func)
        if name in _TEMP_MAKERS:
            return TEMP
        if name in ("home", "cwd", "getcwd"):
            return Word("~" if name == "home" else ".")
        owner = getattr(call.func, "value", None)
        parts = [self._text(argument, depth) for argument in call.args[:10]]
        if name in _PATH_MAKERS and parts and (name != "join" or (owner and _name(owner) == "path")):
            return join_path([self._text(owner, depth), *parts] if name == "joinpath" else parts)
        if name in ("strip", "rstrip", "format"):
            return unknown_word(self._text(owner, depth))
        if name in _PATH_KEEPERS:
            return parts[0] if parts else self._text(owner, depth)
        if name in ("HTTPConnection", "HTTPSConnection", "Request") and parts:
            scheme = "" if name == "Request" else name.removesuffix("Connection").lower() + "://"
            return joined([Word(scheme), parts[0]])
        if parts and (name == "getenv" or (name == "get" and owner and _name(owner) == "environ")):
            return unknown_word(f"${parts[0]}")
        return UNKNOWN
