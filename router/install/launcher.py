"""The per-user pointer from a committed, path-free hook entry to this install."""

from __future__ import annotations
import __future__

import compileall
import marshal
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

from router import bundle
from router.base.errors import UserError
from router.config.cache import default_cache, default_cache_path
from router.config.layers import read_layers
from router.host.payload import EVENTS
from router.install.files import write_atomically
from router.state.folders import LAUNCHER, Folders, shipped

# What a hook may import. Hooks run without `site`, so they are told where each one is.
_PACKAGES = ("router", "tree_sitter", "tree_sitter_bash", "pydantic", "pydantic_core", "typing_extensions")
_NEVER_IN_A_HOOK = ("cli", "install", "reports", "_shipped")
_PATH_LINE = "sys.path += []"


def hook_command(event: str) -> str:
    """Silent when the install is missing. It sources nothing: a bad file would exit 2 and block."""
    script = f'"$d/{EVENTS[event]}.py"'
    return (
        f'd="${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}{LAUNCHER}"; '
        f'[ -x "$d/bin/python" ] && [ -r {script} ] && exec "$d/bin/python" -I -S {script}; exit 0'
    )


def launcher_folder(folders: Folders) -> Path:
    if not folders.claude:
        raise UserError("HOME is not set, so there is no Claude folder", "set HOME or CLAUDE_CONFIG_DIR")
    return Path(folders.launcher)


def write_launcher(folders: Folders) -> None:
    folder = launcher_folder(folders)
    packages = [Path(spec.origin) for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    roots = dict.fromkeys(str(path.parents[path.name == "__init__.py"]) for path in packages)
    for name in EVENTS.values():
        source = Path(shipped("hooks"), f"{name}.py").read_text(encoding="utf-8")
        write_atomically(
            folder / f"{name}.py", source.replace(_PATH_LINE, f"sys.path += {list(roots)!a}").encode()
        )
    write_atomically(folder / bundle.FILE_NAME, build_bundle(packages[0].parent))
    write_atomically(Path(default_cache_path(folders)), default_cache(read_layers([])))
    # A link to the venv's interpreter, not to the one behind it, so that it dangles once the venv is gone.
    link, draft = folder / "bin" / "python", folder / "bin" / f"python.{os.getpid()}"
    link.parent.mkdir(exist_ok=True)
    draft.symlink_to(sys.executable)
    draft.replace(link)
    # Some installers leave this to the first import, which a hook can't afford.
    compileall.compile_dir(packages[0].parent, quiet=2)


def build_bundle(package: Path) -> bytes:
    index, body = {}, b""
    for source in sorted(package.rglob("*.py")):
        relative = source.relative_to(package.parent)
        if relative.parts[1] not in _NEVER_IN_A_HOOK:
            name = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
            found = source.stat()
            code = marshal.dumps(_compiled(source))
            index[name] = (str(relative), (found.st_mtime_ns, found.st_size), len(body), len(code))
            body += code
    head = marshal.dumps((sys.version, str(package.parent), index))
    return len(head).to_bytes(bundle.HEADER_BYTES, "little") + head + body


def _compiled(source: Path) -> CodeType:
    """Without docstrings, and with the flag in place of the statement, which would import a module to run."""
    text = source.read_text(encoding="utf-8").replace("\nfrom __future__ import annotations\n", "\n\n", 1)
    code: CodeType = compile(
        text, source, "exec", __future__.annotations.compiler_flag, dont_inherit=True, optimize=2
    )
    return code
