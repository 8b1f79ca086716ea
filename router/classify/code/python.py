"""Python's imports, writes and requests, from its syntax tree. `_ast` spares the import of `ast`."""

from __future__ import annotations

import _ast
import _warnings
import sys

from router.classify.code import HTTP_VERBS, Findings
from router.classify.code.python_values import Values, last_name
from router.shell.command import Word, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_NODES = 30_000  # about 3,000 lines
_HTTP_MODULES = ("requests", "httpx", "aiohttp", "urllib3")
_SESSIONS = ("Session", "session", "Client", "PoolManager")
_OPENERS = ("io", "codecs", "builtins", "gzip", "bz2", "lzma")
_SAVERS = ("save", "savefig", "to_csv", "to_json", "to_excel", "to_parquet", "savetxt", "imwrite")


def read_python(code: str, arguments: list[Word]) -> Findings:
    reader = _Reader(arguments)
    statements = _parse(code)
    stack = (statements or _import_lines(code))[::-1]
    for _ in range(_MOST_NODES):
        if not stack:
            break
        node = stack.pop()
        reader.visit(node)
        for field in reversed(node._fields):
            value = getattr(node, field, None)
            children = reversed(value) if isinstance(value, list) else (value,)
            stack += [child for child in children if isinstance(child, _ast.AST)]
    findings = reader.findings
    findings.settle(reader.reads, reader.values.uses_temp)
    paths = {path for path, _, _ in findings.writes}
    has_coding = any(line.startswith("#") and "coding" in line for line in code.split("\n", 2)[:2])
    if len(paths) == 1 and reader.reads <= paths and not stack and not has_coding:
        from router.classify.code.python_edit import read_edit

        path = paths.pop()
        if edit := read_edit(statements, path):
            findings.change, findings.writes = edit, [(path, edit.action, edit.content)]
    return findings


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


def _import_lines(code: str) -> list[_ast.AST]:
    """Code for another version of Python, or with a shell variable in it, still shows its imports."""
    lines = [line for line in code.replace(";", "\n").split("\n") if line.startswith(("import ", "from "))]
    return [node for line in lines[:50] for node in _parse(line)]


def _argument(call: _ast.Call, position: int, keyword: str) -> _ast.AST | None:
    if position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


class _Reader:
    """Visits nodes in source order."""

    def __init__(self, arguments: list[Word]) -> None:
        self.findings = Findings()
        self.values = Values(arguments)
        self.imported: set[str] = set()
        self.clients: set[str] = set()  # names of HTTP modules, sessions and imported functions
        self.reads: set[str] = set()

    def visit(self, node: _ast.AST) -> None:
        if isinstance(node, _ast.Call):
            self._call(node)
        elif isinstance(node, _ast.Assign):
            self._bind(node.targets[0], node.value)
        elif isinstance(node, _ast.AnnAssign | _ast.NamedExpr) and node.value:
            self._bind(node.target, node.value)
        elif isinstance(node, _ast.AugAssign):
            self.values.blur(node.target, node.target)
        elif isinstance(node, _ast.For):
            self.values.blur(node.target, node.iter)
        elif isinstance(node, _ast.withitem) and node.optional_vars:
            self._bind(node.optional_vars, node.context_expr)
        elif isinstance(node, _ast.Import):
            for alias in node.names:
                self._import(alias.name, [alias.asname or alias.name])
        elif isinstance(node, _ast.ImportFrom) and not node.level:
            self._import(node.module or "", [alias.asname or alias.name for alias in node.names])

    def _import(self, module: str, names: list[str]) -> None:
        top = module.partition(".")[0]
        self.findings.add_import(top, top in sys.stdlib_module_names)
        self.imported.update(names)
        if top in _HTTP_MODULES:
            self.clients.update(names)

    def _bind(self, target: _ast.AST, value: _ast.AST) -> None:
        self.values.bind(target, value)
        maker = last_name(value.func) if isinstance(value, _ast.Call) else ""
        if isinstance(value, _ast.Call) and maker.endswith(_SESSIONS) and self._is_client(value.func):
            self.clients.add(last_name(target))
            self.values.bind(target, _argument(value, 99, "base_url"))

    def _is_client(self, node: _ast.AST) -> bool:
        for _ in range(8):
            node = node.value if isinstance(node, _ast.Attribute) else getattr(node, "func", node)
        return last_name(node) in self.clients

    def _call(self, call: _ast.Call) -> None:
        name = last_name(call.func)
        owner = call.func.value if isinstance(call.func, _ast.Attribute) else None
        if name == "open":
            self._open(call, owner)
        elif name in ("read_text", "read_bytes"):
            self.reads.add(self.values.text(owner))
        elif name in ("write_text", "write_bytes") and owner:
            self.findings.writes.append((self.values.text(owner), "write", None))
        elif name in _SAVERS and owner and call.args and "." in self.values.text(call.args[0]):
            self.findings.writes.append((self.values.text(call.args[0]), "write", None))
        elif name in ("input", "FileInput") and getattr(_argument(call, 1, "inplace"), "value", False):
            self.findings.writes.append((self.values.text(_argument(call, 0, "files")), "change", None))
        elif (
            name in ("__import__", "import_module")
            and not self.values.text(_argument(call, 0, "name")).unknown
        ):
            self._import(self.values.text(_argument(call, 0, "name")), [])
        else:
            self._request(call, name, owner)

    def _open(self, call: _ast.Call, owner: _ast.AST | None) -> None:
        if owner is None or last_name(owner) in _OPENERS:
            file, mode = _argument(call, 0, "file"), _argument(call, 1, "mode")
        elif last_name(owner) in self.imported:
            return  # such as tarfile.open, which isn't a path's
        else:
            file, mode = owner, _argument(call, 0, "mode")
        if isinstance(file, _ast.Constant) and isinstance(file.value, int):
            return
        if mode is None or self.values.text(mode).startswith("r"):
            self.reads.add(self.values.text(file))
        self.findings.add_open(self.values.text(file), self.values.text(mode))

    def _request(self, call: _ast.Call, name: str, owner: _ast.AST | None) -> None:
        if name in HTTP_VERBS and self._is_client(call.func):
            method, url = name, self.values.text(_argument(call, 0, "url"))
        elif name == "request" and (self._is_client(call.func) or "://" in self.values.text(owner)):
            method, url = (
                self.values.text(_argument(call, 0, "method")),
                self.values.text(_argument(call, 1, "url")),
            )
        elif name in ("Request", "urlopen"):
            data, given = _argument(call, 1, "data"), _argument(call, 5, "method")
            has_data = data is not None and getattr(data, "value", True) is not None
            method = self.values.text(given) if given else "POST" if has_data else "GET"
            url = self.values.text(_argument(call, 0, "url"))
        else:
            return
        self.findings.requests.append(
            (method, joined([self.values.text(owner), url]) if url[:1] == "/" else url)
        )
