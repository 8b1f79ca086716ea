"""The per-user pointer from a committed, path-free hook entry to this install."""

from __future__ import annotations

import compileall
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from router.base.errors import UserError
from router.host.payload import EVENTS
from router.host.settings import OUR_MARK
from router.install.files import write_atomically
from router.state.folders import Folders, shipped

# What a hook may import. Hooks run without `site`, so they are told where each one is.
_PACKAGES = ("router", "tree_sitter", "tree_sitter_bash", "pydantic", "pydantic_core", "typing_extensions")
_PATH_LINE = "sys.path += []"


def hook_command(event: str) -> str:
    """Exits 0 in silence when the install is missing. It sources nothing: a bad file would exit 2 and block."""
    script = f'"$d/{EVENTS[event]}.py"'
    return (
        f'd="${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}{OUR_MARK}"; '
        f'[ -x "$d/bin/python" ] && [ -r {script} ] && exec "$d/bin/python" -I -S {script}; exit 0'
    )


def launcher_folder(folders: Folders) -> Path:
    if not folders.claude:
        raise UserError("HOME is not set, so there is no Claude folder", "set HOME or CLAUDE_CONFIG_DIR")
    return Path(folders.claude + OUR_MARK)


def write_launcher(folders: Folders) -> None:
    folder = launcher_folder(folders)
    packages = [Path(spec.origin) for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    roots = dict.fromkeys(str(path.parents[path.name == "__init__.py"]) for path in packages)
    for name in EVENTS.values():
        source = Path(shipped("hooks"), f"{name}.py").read_text(encoding="utf-8")
        write_atomically(
            folder / f"{name}.py", source.replace(_PATH_LINE, f"sys.path += {list(roots)!a}").encode()
        )
    # A link to the venv's interpreter, not to the one behind it, so that it dangles once the venv is gone.
    link, draft = folder / "bin" / "python", folder / "bin" / f"python.{os.getpid()}"
    link.parent.mkdir(exist_ok=True)
    draft.symlink_to(sys.executable)
    draft.replace(link)
    # Some installers leave this to the first import, which a hook can't afford.
    compileall.compile_dir(packages[0].parent, quiet=2)
