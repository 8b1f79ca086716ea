"""A scratch home and project, with an environment that holds nothing of the real one."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
COMMAND = str(Path(sys.executable).with_name("tool-router"))
# All that a sandbox finds of this machine's programs. A test links or fakes any other that it needs.
_BASIC_PROGRAMS = """[ awk base64 basename bash cat chmod cmp comm cp curl cut dash date dd df diff dirname du
    echo egrep env expr false fgrep find git grep gzip head hostname id kill ln ls mkdir mkfifo mktemp mount
    mv nice nl nohup od paste perl printenv printf ps pwd python3 readlink realpath rm rmdir sed seq setsid
    sh sleep sort stat tac tail tar tee test timeout touch tr true uname uniq unshare wc which whoami xargs
    yes""".split()


@cache
def basic_programs():
    """A folder of links to them, so that no test depends on what else is installed."""
    folder = ROOT / ".programs" / "basic"
    folder.mkdir(parents=True, exist_ok=True)
    for name in _BASIC_PROGRAMS:
        if found := shutil.which(name, path="/usr/bin:/bin"):
            with suppress(FileExistsError):
                (folder / name).symlink_to(found)
    return folder


def tool_list(server):
    return json.loads((HERE / "tools" / f"{server}.json").read_text())


def stand_in(server, *behaviour):
    """An mcpServers entry that offers the tools of tools/SERVER.json, or of the file at that path."""
    tools = server if "/" in server else str(HERE / "tools" / f"{server}.json")
    return {"command": sys.executable, "args": ["-I", "-S", str(HERE / "stand_in_mcp.py"), tools, *behaviour]}


class Sandbox:
    def __init__(self, root, project="my project"):
        self.root = Path(root).resolve()
        self.home, self.project = self.root / "home dir", self.root / project
        self.claude, self.temp, self.bin = self.home / ".claude", self.root / "tmp", self.root / "bin"
        for folder in (self.claude, self.project, self.temp, self.bin):
            folder.mkdir(parents=True, exist_ok=True)
        self.transport = "hooks"
        self.env = {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.claude),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "TOOL_ROUTER_HOME": str(self.root / "state"),
            "TMPDIR": str(self.temp),
            "PATH": f"{self.bin}:{basic_programs()}",
        }

    @property
    def state(self):
        (folder,) = (self.root / "state" / "projects").iterdir()
        return folder

    def path(self, name):
        return str(self.project / name)

    def write(self, path, data):
        """Write bytes, text or JSON; a relative path is inside the project."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        text = data if isinstance(data, str | bytes) else json.dumps(data, indent=2)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    def read(self, path):
        return (self.project / path).read_bytes().decode()

    def configure(self, **config):
        return self.write("tool-router/tool-router.json", config)

    def configure_user(self, **config):
        return self.write(self.claude / "tool-router" / "tool-router.json", config)

    def settings(self, **settings):
        """The user's Claude Code settings."""
        return self.write(self.claude / "settings.json", settings)

    def servers(self, servers):
        """The user's MCP servers."""
        return self.write(self.claude / ".claude.json", {"mcpServers": servers})

    def program(self, name, script="exit 0"):
        os.chmod(self.write(self.bin / name, f"#!/bin/sh\n{script}\n"), 0o755)

    def run(self, *command, stdin=b"", **options):
        options = {"cwd": self.project, "env": self.env, "timeout": 120} | options
        return subprocess.run(command, input=stdin, capture_output=True, **options)

    def install(self, command=COMMAND):
        done = self.run(command, f"install-{self.transport}")
        assert done.returncode == 0, done.stderr

    def hook_command(self, event):
        (group,) = json.loads(self.read(".claude/settings.json"))["hooks"][event]
        return group["hooks"][0]["command"]

    def run_hook(self, event, payload, **options):
        """Run an installed hook as the host does."""
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        return self.run("/bin/sh", "-c", self.hook_command(event), stdin=data, **options)

    def log(self, event=None):
        lines = [
            line for path in sorted(self.state.glob("log*.jsonl")) for line in path.read_text().splitlines()
        ]
        return [record for record in map(json.loads, lines) if event in (None, record["event"])]

    def faults(self):
        """What hooks have logged as an error, or the classifier as its own failure, in any project."""
        lines = [
            line
            for path in self.root.rglob("log*.jsonl")
            if path.is_file()
            for line in path.read_bytes().splitlines()
        ]
        return [line for line in lines if b'"event":"error"' in line or b"the classifier failed" in line]

    def stored_text(self):
        """All that we have stored, but for the compiled config."""
        return "".join(path.read_text() for path in self.state.rglob("*.json*"))
