import os
import shutil

import pytest

from tests.support.claude import claude_binary
from tests.support.sandbox import Sandbox


@pytest.fixture(params=["hooks", "plugin"])
def transport(request):
    return request.param


@pytest.fixture
def box(tmp_path, transport):
    """A project with the hooks or the plugin installed. No hook may have faulted by the end of the test."""
    if not claude_binary():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Claude Code is not installed: run scripts/test"
        )
    box = Sandbox(tmp_path)
    (box.bin / "node").symlink_to(shutil.which("node"))
    box.write("app.py", "retries = 3\n")
    box.transport = transport
    box.install()
    yield box
    assert box.faults() == []
