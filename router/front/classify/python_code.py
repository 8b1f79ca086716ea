"""Finds the imports, the writes and the requests of inline Python, from its syntax tree.

It uses `_ast` and `_warnings`, because `ast` and `warnings` are slow to import.
"""

from __future__ import annotations

import _ast
import _warnings
import sys

from router.front.classify.python_edit import child_nodes, last_name, read_edit
from router.front.classify.survey import HTTP_VERBS, TEMP, UNKNOWN, Findings, join_path
from router.front.shell.command import Word, joined, unknown_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_NODES = 30_000  # That is about 3,000 lines.
_MOST_IMPORT_LINES = 50
_MOST_CHARACTERS = 2_000_000  # This bounds the work on values, since `a = a + a` doubles one.
_DEEPEST_EXPRESSION = 20
_LONGEST_CALL_CHAIN = 8

_HTTP_MODULES = ("requests", "httpx", "aiohttp", "urllib3")
_SESSION_CLASSES = ("Session", "session", "Client", "PoolManager")
_MODULES_WITH_OPEN = ("io", "codecs", "builtins", "gzip", "bz2", "lzma")
_SAVING_METHODS = ("save", "savefig", "to_csv", "to_json", "to_excel", "to_parquet", "savetxt", "imwrite")
# Functions of `os` and `shutil`, and methods of a path, each with the program that does the same.
_FILE_FUNCTIONS = {
    **dict.fromkeys(("remove", "unlink", "rmdir", "removedirs", "rmtree"), "rm"),
    **dict.fromkeys(("rename", "renames", "replace", "move"), "mv"),
    **dict.fromkeys(("copy", "copy2", "copyfile", "copytree", "symlink", "link"), "cp"),
    **dict.fromkeys(("listdir", "scandir", "walk"), "cat"),
    "truncate": "tee",
}
_PATH_METHODS = {
    **dict.fromkeys(("unlink", "rmdir"), "rm"),
    **dict.fromkeys(("rename", "replace"), "mv"),
    **dict.fromkeys(("iterdir", "glob", "rglob"), "cat"),
    "touch": "tee",
}
_PATH_MAKERS = ("Path", "PurePath", "PosixPath")
_PATH_KEEPERS = ("str", "expanduser", "resolve", "absolute", "abspath", "realpath")
_TEMP_MAKERS = ("mkdtemp", "mkstemp", "mktemp", "gettempdir", "TemporaryDirectory", "NamedTemporaryFile")
# The result of these starts as their owner or their first argument does. That is enough to tell a path in
# the temp folder from one in the project.
_START_KEEPING_METHODS = "strip rstrip format replace with_suffix with_name rglob iterdir".split()
_START_KEEPING_FUNCTIONS = ("sorted", "list", "dirname", "glob")


def read_python(code: str, arguments: list[Word]) -> Findings:
    """Return what the code does when it is given these command-line arguments."""
    reader = _PythonReader(arguments)
    statements = _parse(code)
    pending = (statements or _parse_import_lines(code))[::-1]
    for _ in range(_MOST_NODES):
        if not pending:
            break
        node = pending.pop()
        reader.visit(node)
        pending += reversed(child_nodes(node))
    findings = reader.findings
    findings.settle(reader.reads, reader.values.uses_temp)
    paths = {path for path, _, _ in findings.writes}
    touches_one_file = len(paths) == 1 and reader.reads <= paths
    declares_encoding = any(line.startswith("#") and "coding" in line for line in code.split("\n", 2)[:2])
    if touches_one_file and not pending and not declares_encoding:
        path = paths.pop()
        if edit := read_edit(statements, path):
            findings.change = edit
            findings.writes = [(path, edit.action, edit.content)]
    return findings


def _parse(code: str) -> list[_ast.AST]:
    """Return the code's statements. The list is empty if the code is not valid."""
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


def _parse_import_lines(code: str) -> list[_ast.AST]:
    """Code for another version of Python, or with a shell variable in it, still shows its imports."""
    lines = [line for line in code.replace(";", "\n").split("\n") if line.startswith(("import ", "from "))]
    return [node for line in lines[:_MOST_IMPORT_LINES] for node in _parse(line)]


def _argument(call: _ast.Call, position: int | None, keyword: str) -> _ast.AST | None:
    """Return the argument that a call gives at this position or by this keyword."""
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


class _PythonReader:
    """Collects findings from the nodes of a syntax tree, which it is shown in the order of the source."""

    __slots__ = ("clients", "findings", "imported", "reads", "values")

    def __init__(self, arguments: list[Word]) -> None:
        self.findings = Findings()
        self.values = _PythonValues(arguments)
        self.imported: set[str] = set()  # The names that imports bind.
        self.clients: set[str] = set()  # The names of HTTP modules, their functions and their sessions.
        self.reads: set[str] = set()  # The paths that the code reads.

    def visit(self, node: _ast.AST) -> None:
        if isinstance(node, _ast.Call):
            self._call(node)
        elif isinstance(node, _ast.Assign):
            self._bind(node.targets[0], node.value)
        elif isinstance(node, _ast.AnnAssign | _ast.NamedExpr) and node.value:
            self._bind(node.target, node.value)
        elif isinstance(node, _ast.AugAssign):
            self.values.bind_roughly(node.target, node.target)
        elif isinstance(node, _ast.For):
            self.values.bind_roughly(node.target, node.iter)
        elif isinstance(node, _ast.withitem) and node.optional_vars:
            self._bind(node.optional_vars, node.context_expr)
        elif isinstance(node, _ast.Import):
            for alias in node.names:
                self._import(alias.name, [alias.asname or alias.name])
        elif isinstance(node, _ast.ImportFrom) and not node.level:
            self._import(node.module or "", [alias.asname or alias.name for alias in node.names])

    def _import(self, module: str, names: list[str]) -> None:
        package = module.partition(".")[0]
        self.findings.add_import(package, package in sys.stdlib_module_names)
        self.imported.update(names)
        if package in _HTTP_MODULES:
            self.clients.update(names)

    def _bind(self, target: _ast.AST, value: _ast.AST) -> None:
        self.values.bind(target, value)
        if not isinstance(value, _ast.Call):
            return
        if last_name(value.func).endswith(_SESSION_CLASSES) and self._is_client(value.func):
            # A session stands for its base URL, which its requests' paths are joined to.
            self.clients.add(last_name(target))
            self.values.bind(target, _argument(value, None, "base_url"))

    def _is_client(self, node: _ast.AST) -> bool:
        """Whether a chain such as `requests.Session().post` starts at an HTTP client."""
        for _ in range(_LONGEST_CALL_CHAIN):
            if isinstance(node, _ast.Attribute):
                node = node.value
            elif isinstance(node, _ast.Call):
                node = node.func
        return last_name(node) in self.clients

    def _argument_text(self, call: _ast.Call, position: int, keyword: str) -> Word:
        return self.values.text(_argument(call, position, keyword))

    def _call(self, call: _ast.Call) -> None:
        name = last_name(call.func)
        owner = None
        if isinstance(call.func, _ast.Attribute):
            owner = call.func.value
        self._file_call(call, name, owner)
        if name == "open":
            self._open(call, owner)
        elif name in ("read_text", "read_bytes"):
            self.reads.add(self.values.text(owner))
        elif name in ("write_text", "write_bytes") and owner:
            self.findings.add_write(self.values.text(owner))
        elif name in _SAVING_METHODS and owner and call.args:
            path = self.values.text(call.args[0])
            if "." in path:
                self.findings.add_write(path)
        elif name in ("input", "FileInput") and getattr(_argument(call, 1, "inplace"), "value", False):
            self.findings.add_write(self._argument_text(call, 0, "files"), "change")
        elif name in ("__import__", "import_module"):
            module = self._argument_text(call, 0, "name")
            if not module.unknown:
                self._import(module, [])
        else:
            self._request(call, name, owner)

    def _file_call(self, call: _ast.Call, name: str, owner: _ast.AST | None) -> None:
        """Record a call that removes, moves, copies or lists files, such as `os.remove` or `Path.unlink`."""
        is_function = last_name(owner) in ("os", "shutil") or (owner is None and name in self.imported)
        if is_function and name in _FILE_FUNCTIONS:
            program = _FILE_FUNCTIONS[name]
            words = [self.values.text(path) for path in call.args[:2]]
        elif owner and name in _PATH_METHODS and len(call.args) < 2:  # A text's `replace` takes two.
            program = _PATH_METHODS[name]
            words = [self.values.text(path) for path in (owner, *call.args)]
        else:
            return
        if program not in ("mv", "cp"):
            del words[1:]
        self.findings.file_calls.append((program, words))

    def _open(self, call: _ast.Call, owner: _ast.AST | None) -> None:
        if owner is None or last_name(owner) in _MODULES_WITH_OPEN:
            file = _argument(call, 0, "file")
            mode = _argument(call, 1, "mode")
        elif last_name(owner) in self.imported:
            return  # This is another module's function, such as `tarfile.open`, and not a path's method.
        else:
            file = owner
            mode = _argument(call, 0, "mode")
        if isinstance(file, _ast.Constant) and isinstance(file.value, int):
            return  # This is a file descriptor.
        if mode is None or self.values.text(mode).startswith("r"):
            self.reads.add(self.values.text(file))
        self.findings.add_open(self.values.text(file), self.values.text(mode))

    def _request(self, call: _ast.Call, name: str, owner: _ast.AST | None) -> None:
        if name in HTTP_VERBS and self._is_client(call.func):
            method = name
            url = self._argument_text(call, 0, "url")
        elif name == "request" and (self._is_client(call.func) or "://" in self.values.text(owner)):
            method = self._argument_text(call, 0, "method")
            url = self._argument_text(call, 1, "url")
        elif name in ("Request", "urlopen"):
            method = self._urllib_method(call)
            url = self._argument_text(call, 0, "url")
        else:
            return
        if url.startswith("/"):
            url = joined([self.values.text(owner), url])
        self.findings.requests.append((method, url))

    def _urllib_method(self, call: _ast.Call) -> str:
        if method := _argument(call, 5, "method"):
            return self.values.text(method)
        data = _argument(call, 1, "data")
        if data is None or (isinstance(data, _ast.Constant) and data.value is None):
            return "GET"
        return "POST"


class _PythonValues:
    """Works out the text or the path that an expression gives. A part that can't be told reads `$VALUE`."""

    __slots__ = ("arguments", "effort", "names", "uses_temp")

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

    def bind_roughly(self, target: _ast.AST, value: _ast.AST) -> None:
        """Note that `target` takes unknown values that are like `value`, or like its first item."""
        items = getattr(value, "elts", None) or [value]
        self.names[last_name(target)] = unknown_word(self.text(items[0]))

    def text(self, node: _ast.AST | None, depth: int = 0) -> Word:
        if depth > _DEEPEST_EXPRESSION or self.effort > _MOST_CHARACTERS:
            return UNKNOWN
        text = self._expression(node, depth + 1)
        self.effort += 50 + len(text)  # Even a node that gives no text costs something.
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
            # The `name` of a temp file is its whole path.
            if node.attr == "parent" or owner.startswith(TEMP):
                return unknown_word(owner)
        if isinstance(node, _ast.BinOp):
            return self._operation(node, depth)
        if isinstance(node, _ast.Subscript):
            return self._item(last_name(node.value), getattr(node.slice, "value", None))
        if isinstance(node, _ast.Call):
            return self._call(node, depth)
        return UNKNOWN

    def _operation(self, node: _ast.BinOp, depth: int) -> Word:
        left = self.text(node.left, depth)
        right = self.text(node.right, depth)
        if isinstance(node.op, _ast.Div):
            return join_path([left, right])
        if isinstance(node.op, _ast.Add):
            return joined([left, right])
        return unknown_word(left)

    def _item(self, container: str, key: object) -> Word:
        if container == "argv" and isinstance(key, int) and 0 < key <= len(self.arguments):
            return self.arguments[key - 1]
        if container == "environ" and isinstance(key, str):
            return unknown_word(f"${key}")
        return UNKNOWN

    def _call(self, call: _ast.Call, depth: int) -> Word:
        name = last_name(call.func)
        owner = getattr(call.func, "value", None)
        if name in _TEMP_MAKERS:
            self.uses_temp = True
            return TEMP
        if name == "home":
            return Word("~")
        if name in ("cwd", "getcwd"):
            return Word(".")
        if name in _START_KEEPING_METHODS or (name == "glob" and owner and last_name(owner) != "glob"):
            return unknown_word(self.text(owner, depth))
        parts = [self.text(argument, depth) for argument in call.args[:10]]
        if name in _PATH_KEEPERS and not parts:
            return self.text(owner, depth)
        if not parts:
            return UNKNOWN
        if name in _PATH_KEEPERS or name == "Request":
            return parts[0]
        if name == "joinpath":
            return join_path([self.text(owner, depth), *parts])
        if name in _PATH_MAKERS or (name == "join" and last_name(owner) == "path"):
            return join_path(parts)
        if name in _START_KEEPING_FUNCTIONS:
            return unknown_word(parts[0])
        if name in ("HTTPConnection", "HTTPSConnection"):
            scheme = Word(name.removesuffix("Connection").lower())
            return joined([scheme, parts[0]], "://")
        if name == "getenv" or (name == "get" and last_name(owner) == "environ"):
            return unknown_word(f"${parts[0]}")
        return UNKNOWN
