"""Write the file that `router.bundle` imports from."""

from __future__ import annotations
import __future__

import ast
import marshal
import sys
from pathlib import Path
from types import CodeType

from router import bundle

_NEVER_IN_A_HOOK = ("cli", "install", "reports", "_shipped")


def build_bundle(package: Path) -> bytes:
    index, body = {}, b""
    for source in sorted(package.rglob("*.py")):
        relative = source.relative_to(package.parent)
        if relative.parts[1] not in _NEVER_IN_A_HOOK:
            name = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
            found = source.stat()
            code = marshal.dumps(_compiled(source, package))
            index[name] = (source.stem == "__init__", found.st_mtime_ns, found.st_size, len(body), len(code))
            body += code
    head = marshal.dumps((sys.version, bundle.FORMAT, str(package.parent), index))
    return len(head).to_bytes(bundle.HEADER_BYTES, "little") + head + body


class _WithoutTypes(ast.NodeTransformer):
    """Unmarshalling is most of a module's cost, and what only type checkers read is a good part of it."""

    def visit_If(self, node: ast.If) -> ast.AST:
        is_for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING" and not node.orelse
        return ast.copy_location(ast.Pass(), node) if is_for_types else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node


class _LoadingAhead(ast.NodeTransformer):
    """Spares an import inside a function the way through importlib too."""

    def __init__(self, package: Path) -> None:
        self._package = package

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.AST]:
        names = tuple(_needs([node], self._package)) if node.col_offset else ()
        if not names:
            return [node]
        call = ast.parse(f"{bundle.LOADER}({names!r})").body[0]
        return [ast.increment_lineno(call, node.lineno - 1), node]


def _compiled(source: Path, package: Path) -> tuple[list[str], CodeType]:
    """What it imports of ours as it loads, and its code.

    That has no docstrings, and the flag in place of the statement, which would import a module to run.
    """
    text = source.read_text(encoding="utf-8").replace("\nfrom __future__ import annotations\n", "\n\n", 1)
    tree = ast.parse(text)
    if "\nTYPE_CHECKING = False\n" in text:  # elsewhere, pydantic may read the annotations
        tree = _LoadingAhead(package).visit(_WithoutTypes().visit(tree))
    code: CodeType = compile(
        tree, source, "exec", __future__.annotations.compiler_flag, dont_inherit=True, optimize=2
    )
    return _needs(tree.body, package), code


def _needs(statements: list[ast.stmt], package: Path) -> list[str]:
    """What they import of ours, each package before its modules."""
    names: list[str] = []
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("router."):
            parts = node.module.split(".")
            names += [".".join(parts[:end]) for end in range(2, len(parts) + 1)]
            folder = package.joinpath(*parts[1:])
            names += [
                f"{node.module}.{each.name}" for each in node.names if (folder / f"{each.name}.py").is_file()
            ]
    return list(dict.fromkeys(names))
