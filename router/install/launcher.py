"""The per-user pointer from a committed, path-free hook entry to this install."""

from __future__ import annotations
import __future__

import compileall
import marshal
import os
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

from router import bundle
from router.base.errors import UserError
from router.config.cache import default_cache, default_cache_path
from router.config.layers import read_layers
from router.host.payload import EVENTS
from router.install.files import write_private
from router.state.folders import LAUNCHER, Folders, make_state_private, shipped

# What a hook may import. Hooks run without `site`, so they are told where each one is.
_PACKAGES = ("router", "tree_sitter", "tree_sitter_bash", "pydantic", "pydantic_core", "typing_extensions")
_NEVER_IN_A_HOOK = ("cli", "install", "reports", "_shipped")
_PATH_LINE = re.compile(r"^sys\.path \+= \[\].*\n", re.MULTILINE)
_NOTICE = "python-changed"
_NOTICE_SCRIPT = """#!/bin/sh
# Tell the user, once, that the hooks have stopped because their environment's Python has changed.
[ -d {environment} ] && [ ! -e "$0.told" ] && [ -z "$COPILOT_CLI$CURSOR_VERSION" ] || exit 0
(umask 077; touch "$0.told") 2>/dev/null || exit 0
echo '{{"systemMessage": "tool-router: its Python has changed, so nothing is routed. Install it again."}}'
"""
# Under another version of Python, the old folders hold extension modules that won't load.
_PATH_CODE = """if sys.version_info[:2] == {version}:
    sys.path += {roots}
else:
    import importlib.util, os, site

    site.addsitedir({prefix} + "/lib/python%d.%d/site-packages" % sys.version_info[:2])
    if not all(map(importlib.util.find_spec, ("router", "tree_sitter"))):
        if os.access({notice}, os.X_OK):
            os.execv({notice}, [{notice}])
        sys.exit(0)
"""


def hook_command(event: str, tells: bool = True) -> str:
    """Silent when the install is missing. It sources nothing: a bad file would exit 2 and block."""
    script = f'"$d/{EVENTS[event]}.py"'
    notice = f'[ -x "$d/{_NOTICE}" ] && "$d/{_NOTICE}"; ' if tells and event == "SessionStart" else ""
    return (
        f'd="${{CLAUDE_CONFIG_DIR:-$HOME/.claude}}{LAUNCHER}"; '
        f'[ -x "$d/bin/python" ] && [ -r {script} ] && exec "$d/bin/python" -I -S {script}; {notice}exit 0'
    )


def launcher_folder(folders: Folders) -> Path:
    if not folders.claude:
        raise UserError("HOME is not set, so there is no Claude folder", "set HOME or CLAUDE_CONFIG_DIR")
    return Path(folders.launcher)


def write_launcher(folders: Folders) -> None:
    folder = launcher_folder(folders)
    packages = [Path(spec.origin) for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    roots = dict.fromkeys(str(path.parents[path.name == "__init__.py"]) for path in packages)
    notice = folder / _NOTICE
    path_code = _PATH_CODE.format(
        version=sys.version_info[:2],
        roots=ascii(list(roots)),
        prefix=ascii(sys.prefix),
        notice=ascii(str(notice)),
    )
    for name in EVENTS.values():
        source = Path(shipped("hooks"), f"{name}.py").read_text(encoding="utf-8")
        write_private(folder / f"{name}.py", _PATH_LINE.sub(lambda _: path_code, source).encode())
    write_private(notice, os.fsencode(_NOTICE_SCRIPT.format(environment=shlex.quote(sys.prefix))), 0o700)
    notice.with_name(f"{_NOTICE}.told").unlink(missing_ok=True)
    write_private(folder / bundle.FILE_NAME, build_bundle(packages[0].parent))
    write_private(Path(default_cache_path(folders)), default_cache(read_layers([])))
    folder.chmod(0o700)
    make_state_private(folders)
    # A link to the venv's interpreter, not to the one behind it, so that it dangles once the venv is gone.
    link, draft = folder / "bin" / "python", folder / "bin" / f"python.{os.getpid()}"
    link.parent.mkdir(0o700, exist_ok=True)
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
