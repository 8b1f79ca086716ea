"""The plugin from a marketplace, which sets itself up from this repository's code."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from router import __version__
from tests.support.claude import claude_binary, environment_for, run_claude
from tests.support.loopback import QuietHandler, serving
from tests.support.processes import processes_of, wait_until
from tests.support.programs import require
from tests.support.sandbox import COMMAND, ROOT, Sandbox
from tests.support.turns import allow, bash, named_in, notices_in

PARTS = (".claude-plugin", "plugin", "router", "hooks", "tool-router")
WHEELS = Path(sys.prefix, "wheels")
OFFLINE = {"PYTHON": sys.executable, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)}

pytestmark = pytest.mark.skipif(not claude_binary(), reason="Claude Code is not installed: run scripts/test")


@pytest.fixture
def box(tmp_path):
    require(WHEELS.is_dir(), "the folder of wheels")
    box = Sandbox(tmp_path)
    box.write("app.py", "retries = 3\n")
    allow(box)
    for part in PARTS:
        shutil.copytree(
            ROOT / part, box.root / "repo" / part, ignore=shutil.ignore_patterns("__pycache__", "types")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, box.root / "repo")
    return box


def claude(box, *arguments):
    done = box.run(claude_binary(), "plugin", *arguments, env=environment_for(box, "http://127.0.0.1:1"))
    assert done.returncode == 0, done.stdout + done.stderr


def git_server(box):
    git = partial(
        box.run,
        "git",
        "-c",
        "user.name=x",
        "-c",
        "user.email=x@example.com",
        cwd=box.root / "repo",
        check=True,
    )
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "All")

    class Git(QuietHandler):
        def do_GET(self):
            path, _, query = self.path.replace(".git", "", 1).partition("?")
            request = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
            request |= {"GIT_PROJECT_ROOT": str(box.root), "GIT_HTTP_EXPORT_ALL": "1"}
            request |= {"CONTENT_TYPE": self.headers["content-type"] or ""}
            body = self.rfile.read(int(self.headers["content-length"] or 0))
            self.send_response(200)
            self.flush_headers()
            self.wfile.write(box.run("git", "http-backend", stdin=body, env=box.env | request).stdout)

        do_POST = do_GET

    return serving(Git)


def home_of(box):
    return box.claude / "plugins/data/tool-router-tool-router" / __version__


def test_it_is_valid(box):
    for part in ("repo", "repo/plugin"):
        claude(box, "validate", "--strict", box.root / part)


@pytest.mark.parametrize("source", ["folder", "git"])
def test_it_sets_itself_up_blocks_nothing_and_says_so_once(box, source):
    if source == "git":
        with git_server(box) as server:
            claude(box, "install", "tool-router", "--marketplace", f"{server.url}/repo.git")
        shutil.rmtree(box.root / "repo")
    else:
        claude(box, "install", "tool-router", "--marketplace", box.root / "repo")
    first = run_claude(box, [bash("sed -i s/3/4/ app.py")], **OFFLINE)
    assert box.read("app.py") == "retries = 4\n" and not notices_in(first)
    wait_until(lambda: not processes_of(box), 300)
    assert (home_of(box) / "ready").exists(), (home_of(box) / "log").read_text()

    script = [bash("sed -i s/4/5/ app.py"), bash("tool-router check-setup --json")]
    second, third = run_claude(box, script), run_claude(box, [bash("ls")])
    assert named_in(second.results[0]) == "Edit" and json.loads(second.results[1])["transport"] == "plugin"
    assert notices_in(second).count("is ready") == 1 and not notices_in(third)
    assert box.faults() == []


def test_routing_begins_in_the_session_that_sets_it_up(box):
    claude(box, "install", "tool-router", "--marketplace", box.root / "repo")

    def once_ready(body):
        wait_until((box.claude / "plugins/data/tool-router-tool-router/told/ready").exists, 110)
        return bash("sleep 3")

    run = run_claude(box, [once_ready, bash()], **OFFLINE)
    assert named_in(run.results[1]) == "Edit" and notices_in(run).count("is ready") == 1


@pytest.mark.parametrize("source", ["tool-router", "skills-dir"])
def test_check_setup_says_how_to_enable_a_disabled_plugin(box, source):
    def fixes():
        findings = json.loads(box.run(COMMAND, "check-setup", "--json").stdout)["findings"]
        return [finding["fix"] for finding in findings if finding["problem"] == "the plugin is disabled"]

    if source == "skills-dir":
        box.run(COMMAND, "install-plugin", check=True)
    else:
        claude(box, "install", "tool-router", "--marketplace", box.root / "repo")
    claude(box, "disable", f"tool-router@{source}")
    assert fixes() == [f"run `claude plugin enable tool-router@{source}`"]
    claude(box, "enable", f"tool-router@{source}")
    assert fixes() == []


def test_a_failed_set_up_is_told_once(box):
    claude(box, "install", "tool-router", "--marketplace", box.root / "repo")
    told = []
    for _ in range(3):
        told.append(notices_in(run_claude(box, [bash()], **OFFLINE | {"PIP_FIND_LINKS": str(box.temp)})))
        wait_until(lambda: not processes_of(box))
    assert "".join(told).count("pip could not install") == 1 and box.read("app.py") == "retries = 5\n"


def test_the_old_version_routes_while_an_upgrade_cannot_be_set_up(box):
    claude(box, "install", "tool-router", "--marketplace", box.root / "repo")
    run_claude(box, [bash("ls")], **OFFLINE)
    wait_until(lambda: not processes_of(box), 300)
    manifest = box.root / "repo/plugin/.claude-plugin/plugin.json"
    manifest.write_text(manifest.read_text().replace(__version__, "99.0.0"))
    claude(box, "update", "tool-router@tool-router")
    run = run_claude(box, [bash()], **OFFLINE | {"PIP_FIND_LINKS": str(box.temp)})
    wait_until(lambda: not processes_of(box))
    assert named_in(run.results[0]) == "Edit" and (home_of(box).with_name("99.0.0") / "failed").exists()


def test_its_own_command_agrees_to_rewrites_and_removes_it_from_outside_a_session(box):
    claude(box, "install", "tool-router", "--marketplace", box.root / "repo")
    run_claude(box, [bash("ls")], **OFFLINE)
    wait_until(lambda: (home_of(box) / "ready").exists(), 240)
    box.program("new", "touch ran.txt")
    rule = {"operation": "new", "match": {"programs": ["old"]}, "preferences": [{"command": "new"}]}
    box.configure(mode="rewrite", routes=[rule])
    command = home_of(box) / "venv/bin/tool-router"
    assert str(command) in run_claude(box, [bash("tool-router allow-rewrites")], **OFFLINE).results[0]
    box.run(command, "allow-rewrites", "--yes", check=True)
    run_claude(box, [bash("old")], **OFFLINE)
    assert (box.project / "ran.txt").exists()

    state = box.state
    for words in json.loads(box.run(command, "uninstall", "--yes", "--json").stdout)["commands"]:
        claude(box, *words.split()[2:])
    assert not state.exists() and not home_of(box).exists()
    assert "tool-router" not in box.read(box.claude / "settings.json")
