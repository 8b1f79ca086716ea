"""Write the file that `router.bundle` imports from."""

from __future__ import annotations
import __future__

import _json
import marshal
import re
import sys
from pathlib import Path
from types import CodeType

from router import bundle

_NEVER_IN_A_HOOK = ("cli", "importing", "install", "reports", "_shipped")
_IMPORT_AT_THE_TOP = re.compile(r"^from (router\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_FUTURE_IMPORT = "\nfrom __future__ import annotations\n"


def build_bundle(package: Path) -> bytes:
    """Return the bundle for the `router` package in this folder."""
    index = {}
    body = bytearray()
    for source in sorted(package.rglob("*.py")):
        relative = source.relative_to(package.parent)
        if relative.parts[1] in _NEVER_IN_A_HOOK:
            continue
        name = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
        status = source.stat()
        code = marshal.dumps(_compiled(source, package))
        index[name] = (str(relative), status.st_mtime_ns, status.st_size, len(body), len(code))
        body += code
    # Every hook needs this module. Some Pythons have it built in, and the others have it in a file.
    extensions = {}
    if json_core := getattr(_json, "__file__", None):
        extensions["_json"] = json_core
    header = marshal.dumps((sys.version, bundle.FORMAT, str(package.parent), index, extensions))
    return len(header).to_bytes(bundle.INDEX_LENGTH_BYTES, "little") + header + body


def _compiled(source: Path, package: Path) -> tuple[list[str], CodeType]:
    """Return the modules of ours that a file imports at its top, and its code without docstrings."""
    text = source.read_text(encoding="utf-8")
    flags = 0
    if _FUTURE_IMPORT in text:
        # The flag does the same as the statement, which would import a module at every start.
        text = text.replace(_FUTURE_IMPORT, "\n\n", 1)
        flags = __future__.annotations.compiler_flag
    code = compile(text, source, "exec", flags, dont_inherit=True, optimize=2)
    return _our_imports(text, package), code


def _our_imports(text: str, package: Path) -> list[str]:
    """List each package before the modules in it."""
    names: list[str] = []
    for module, imported in _IMPORT_AT_THE_TOP.findall(text):
        parts = module.split(".")
        names += [".".join(parts[:end]) for end in range(2, len(parts) + 1)]
        # The names are compared exactly, since on macOS the class `Store` would find the file store.py.
        files = [path.name for path in package.joinpath(*parts[1:]).glob("*.py")]
        names += [f"{module}.{name}" for name in re.findall(r"\w+", imported) if f"{name}.py" in files]
    return list(dict.fromkeys(names))
