"""Copy the plugin into a folder, and have Claude Code write its types there, as only its terminal UI does.

Usage: python -m tests.support.host_types FOLDER
"""

import os
import pty
import select
import shutil
import subprocess
import sys
import time

from tests.support import network
from tests.support.claude import claude_binary, environment_for
from tests.support.sandbox import ROOT, Sandbox


def main(folder):
    network.isolate()
    box = Sandbox(folder)
    plugin = box.root / "plugin"
    for part in ("hooks", ".claude-plugin"):
        shutil.copytree(ROOT / "plugin" / part, plugin / part, ignore=shutil.ignore_patterns("types"))
    box.write(
        box.claude / ".claude.json",
        {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
        },
    )
    ours, theirs = pty.openpty()
    environment = environment_for(box, "http://127.0.0.1:1") | {"TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    host = subprocess.Popen(
        [claude_binary(), "--plugin-dir", plugin], cwd=box.project, env=environment, **streams
    )
    wanted = [
        plugin / "tsconfig.json",
        *(plugin / f".claude-plugin/types/claude-code{each}/index.d.ts" for each in ("", "-tools", "-mcp")),
    ]
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline and not all(path.exists() for path in wanted):
        if select.select([ours], [], [], 0.2)[0]:
            os.read(ours, 1 << 16)
    time.sleep(1)
    host.kill()
    host.wait()
    if not all(path.exists() for path in wanted):
        sys.exit("Claude Code wrote no types")


if __name__ == "__main__":
    main(sys.argv[1])
