"""Write the launcher: the folder through which a hook entry finds this user's install.

Hook entries are committed, so they hold no path of one machine. They name the launcher, in the user's home.
It holds a link to our Python, copies of the scripts in `hooks/`, the bundle and the compiled default config.
"""

from __future__ import annotations

import compileall
import os
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import router
from router import bundle
from router.config.caching import default_cache_path, packed
from router.config.layers import read_layers
from router.front import system
from router.front.config_cache import shipped, stamp_of
from router.front.errors import UserError
from router.front.request import Folders
from router.front.store import Store
from router.install.bundling import build_bundle
from router.install.drafts import clear_drafts, draft_in, write_private

# The name of the script that tells the user when the environment's Python has changed.
NOTICE = "python-changed"
# These are the packages that a hook may import. Hooks run without `site`, so they are told where each is.
_PACKAGES = (
    "router",
    "dulwich",
    "orjson",
    "packaging",
    "pathspec",
    "psutil",
    "pydantic",
    "pydantic_core",
    "regex",
    "Stemmer",
    "tree_sitter",
    "tree_sitter_bash",
    "typing_extensions",
    "yaml",
)
# In its copy of each script, the launcher has `_PATH_CODE` in place of this line.
_PATH_LINE = re.compile(r"^sys\.path \+= \[\].*\n", re.MULTILINE)
# Under another version of Python, the old folders hold extension modules that won't load.
# Our own package is looked for in our folders alone, since listing the standard library's takes time.
_PATH_CODE = """if sys.version_info[:2] == {version}:
    standard_library = sys.path
    sys.path = {roots}
    try:
        import router
    except Exception:
        sys.exit(0)
    sys.path = standard_library + sys.path
else:
    import importlib.util, os, site

    site.addsitedir({prefix} + "/lib/python%d.%d/site-packages" % sys.version_info[:2])
    if not all(map(importlib.util.find_spec, ("router", "tree_sitter"))):
        if os.access({notice}, os.X_OK):
            os.execv({notice}, [{notice}])
        sys.exit(0)
"""


def write_launcher(folders: Folders, notice_script: str) -> None:
    """Write or renew the launcher. `notice_script` is the text of `NOTICE`, with `{environment}` to fill."""
    folder = Path(folders.launcher)
    link = folder / "bin" / "python"
    if (folder / "pyvenv.cfg").exists() or (link.exists() and not link.is_symlink()):
        raise UserError(f"{folder} holds a Python that we didn't put there", "move it out of the way")
    clear_drafts(folder)

    _copy_scripts(folder)
    notice = notice_script.format(environment=shlex.quote(sys.prefix))
    write_private(folder / NOTICE, os.fsencode(notice), 0o700)
    (folder / f"{NOTICE}.told").unlink(missing_ok=True)
    package = Path(router.__file__).parent
    write_private(folder / bundle.FILE_NAME, build_bundle(package))
    write_private(Path(default_cache_path(folders)), packed(read_layers([]), stamp_of([])))
    folder.chmod(0o700)
    Store(folders.state).make_private()

    # The link leads to the venv's interpreter, not the one behind it, so it dangles once the venv is gone.
    link.parent.mkdir(0o700, exist_ok=True)
    with draft_in(folder) as draft:
        draft.symlink_to(sys.executable)
        draft.replace(link)
    # Some installers leave this to the first import, which a hook can't afford.
    compileall.compile_dir(package, quiet=2)


def _copy_scripts(folder: Path) -> None:
    path_code = _PATH_CODE.format(
        version=sys.version_info[:2],
        roots=ascii(_import_roots()),
        prefix=ascii(sys.prefix),
        notice=ascii(str(folder / NOTICE)),
    )
    for script in Path(shipped("hooks")).glob("*.py"):
        text = _PATH_LINE.sub(lambda _: path_code, script.read_text(encoding="utf-8"))
        write_private(folder / script.name, text.encode())


def _import_roots() -> list[str]:
    """Return the folders that must be on `sys.path` for a hook to find `_PACKAGES`."""
    roots = []
    for name in _PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin:
            module = Path(spec.origin)
            if module.name == "__init__.py":
                module = module.parent
            roots.append(str(module.parent))
    return list(dict.fromkeys(roots))


def is_from_first_release(folders: Folders) -> bool:
    """Return whether release 0.1 wrote the launcher. Its scripts import a module that no longer exists."""
    script = Path(folders.launcher, "pre_tool_use.py")
    return b"router.events.runner" in (system.read_file(str(script)) or b"")
