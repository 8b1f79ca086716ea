"""The real programs that packs name, from the test environment and from tests/e2e/node."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.sandbox import ROOT

_PLACES = [
    Path(sys.executable).parent,
    ROOT / "tests/e2e/node/node_modules/.bin",
    *sorted(ROOT.glob(".programs/*/bin")),
]
# Read now, before a test's sandbox replaces the environment.
_PATH = ":".join([*map(str, _PLACES), os.environ.get("PATH", "")])
_IS_CI = bool(os.environ.get("CI"))


def require(is_there, name):
    """Skip the test if what it needs is missing. In CI, fail it instead."""
    if is_there:
        return
    message = f"{name} is missing; run scripts/setup --all, which needs micromamba for some programs"
    if _IS_CI:
        pytest.fail(message)
    pytest.skip(message)


def link_programs(box, *names):
    for name in names:
        found = shutil.which(name, path=_PATH) or (name == "fd" and shutil.which("fdfind", path=_PATH))
        require(found, name)
        (box.bin / name).unlink(missing_ok=True)
        (box.bin / name).symlink_to(os.path.realpath(found) if name == "node" else found)
