"""The per-user pointer from a committed, path-free hook entry to this install."""

from __future__ import annotations

import compileall
import os
import re
import shlex
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from router import bundle
from router.base.errors import UserError
from router.config.cache import default_cache_path, stamp_of
from router.config.files import shipped
from router.config.layers import read_layers
from router.config.repacking import packed
from router.install.bundling import build_bundle
from router.install.drafts import clear_drafts, draft_in, write_private
from router.model.folders import Folders
from router.state.store import Store

# What a hook may import. Hooks run without `site`, so they are told where each one is.
_PACKAGES = (
    "router",
    "orjson",
    "packaging",
    "pathspec",
    "psutil",
    "pydantic",
    "pydantic_core",
    "regex",
    "tree_sitter",
    "tree_sitter_bash",
    "typing_extensions",
    "yaml",
)
_PATH_LINE = re.compile(r"^sys\.path \+= \[\].*\n", re.MULTILINE)
NOTICE = "python-changed"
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


def write_launcher(folders: Folders, scripts: Iterable[str], notice_script: str) -> None:
    """`scripts` are names in `hooks/`. `notice_script` runs when the environment's Python has changed."""
    folder = Path(folders.launcher)
    link = folder / "bin" / "python"
    if (folder / "pyvenv.cfg").exists() or (link.exists() and not link.is_symlink()):
        raise UserError(f"{folder} holds a Python that we didn't put there", "move it out of the way")
    clear_drafts(folder)
    packages = [Path(spec.origin) for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    roots = dict.fromkeys(str(path.parents[path.name == "__init__.py"]) for path in packages)
    notice = folder / NOTICE
    path_code = _PATH_CODE.format(
        version=sys.version_info[:2],
        roots=ascii(list(roots)),
        prefix=ascii(sys.prefix),
        notice=ascii(str(notice)),
    )
    for name in scripts:
        source = Path(shipped("hooks"), f"{name}.py").read_text(encoding="utf-8")
        write_private(folder / f"{name}.py", _PATH_LINE.sub(lambda _: path_code, source).encode())
    write_private(notice, os.fsencode(notice_script.format(environment=shlex.quote(sys.prefix))), 0o700)
    notice.with_name(f"{NOTICE}.told").unlink(missing_ok=True)
    write_private(folder / bundle.FILE_NAME, build_bundle(packages[0].parent))
    write_private(Path(default_cache_path(folders)), packed(read_layers([]), stamp_of([])))
    folder.chmod(0o700)
    Store(folders.state).make_private()
    # A link to the venv's interpreter, not to the one behind it, so that it dangles once the venv is gone.
    link.parent.mkdir(0o700, exist_ok=True)
    with draft_in(folder) as draft:
        draft.symlink_to(sys.executable)
        draft.replace(link)
    # Some installers leave this to the first import, which a hook can't afford.
    compileall.compile_dir(packages[0].parent, quiet=2)
