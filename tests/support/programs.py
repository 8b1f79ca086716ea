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


def link_programs(box, *names):
    for name in names:
        found = shutil.which(name, path=_PATH) or (name == "fd" and shutil.which("fdfind", path=_PATH))
        if not found:
            (pytest.fail if _IS_CI else pytest.skip)(
                f"{name} is missing; scripts/setup fetches it, if micromamba is there"
            )
        (box.bin / name).unlink(missing_ok=True)
        (box.bin / name).symlink_to(os.path.realpath(found) if name == "node" else found)
