"""Untidy trees, and a shell that runs searches in them as a host would."""

import functools
import os
import shlex
import tempfile

import pytest

from tests.support.agent import BUILT_IN, Agent
from tests.support.claude import claude_binary, run_claude
from tests.support.sandbox import Sandbox
from tests.support.turns import allow, bash

# Whose grep and find run: the system's, or the ugrep and bfs that Claude Code brings.
SHELLS = ["system", "own"]
_IS_CI = bool(os.environ.get("CI"))

UNTIDY = {
    ".gitignore": "node_modules/\n.venv/\ndist/\n*.log\n!keep.log\n.env\n/top.txt\nsrc/gen\n",
    ".ignore": "notes.md\n",
    ".git/config": "needle\n",
    ".git/info/exclude": "private.py\n",
    ".env": "needle=1\n",
    ".github/workflows/ci.yml": "run: needle\n",
    ".venv/.gitignore": "*\n",
    ".venv/lib/client.py": "needle\n",
    "-dash.py": "needle\n",
    "dist/main.js": "needle()\n",
    "keep.log": "needle\n",
    "logs/app.log": "needle\n",
    "next.js/readme.txt": "needle\n",
    "node_modules/lib/dist/index.js": "needle\n",
    "notes.md": "needle\n",
    "private.py": "needle\n",
    "src/.gitignore": "local.py\n",
    "src/.hidden.py": "needle\n",
    "src/a b.py": "one\nneedle\nthree\n",
    "src/gen/made.py": "needle\n",
    "src/local.py": "needle\n",
    "src/top.txt": "needle\n",
    "top.txt": "needle\n",
}


def plant(box, files):
    for path, content in files.items():
        box.write(path, content)


def agent_for(box, shell, **options):
    """A session that has the Grep and Glob tools keeps the system's programs."""
    tools = BUILT_IN if shell == "own" else [*BUILT_IN, "Grep", "Glob"]
    return Agent(box, loaded=tools, **options)


@functools.cache
def own_functions():
    """The `grep` and `find` that the real Claude Code defines in its shell."""
    if not claude_binary():
        (pytest.fail if _IS_CI else pytest.skip)("Claude Code is not installed: run scripts/test")
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        allow(box)
        run_claude(box, [bash("declare -f grep find > functions.sh")], SHELL="/bin/bash")
        functions = box.read("functions.sh")
    assert "ugrep" in functions and "bfs" in functions
    return functions


def results_of(box, shell, commands, locale="C.UTF-8"):
    """For each command, its lines and its exit status. The lines are sorted, since no order is promised."""
    script = [own_functions() if shell == "own" else ""]
    script += [f"(eval {shlex.quote(each)}) 2>/dev/null; printf '\\1%s\\2' $?" for each in commands]
    path = box.write(box.root / "searches.sh", "\n".join(script))
    output = box.run("bash", path, env=box.env | {"LC_ALL": locale}).stdout
    results = [part.rpartition(b"\1") for part in output.split(b"\2")[:-1]]
    assert len(results) == len(commands)
    return [(sorted(text.split(b"\n")), int(status)) for text, _, status in results]
