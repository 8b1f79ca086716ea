"""How the plugin starts its set-up and how Python is found, with only programs that macOS has too."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from router import __version__
from tests.support.processes import processes_of, wait_until
from tests.support.sandbox import ROOT

PORTABLE = "sh cat dirname find mkdir readlink rm sed sleep touch tr".split()
# It stands for the slow part, and goes on for as long as the test wants.
PYTHON = f"""
if [ "$1 $2" != "-m venv" ]; then exec '{sys.executable}' "$@"; fi
echo $$ $PPID >>"$HOME/set-ups"
while [ -e "$HOME/hold" ]; do sleep 0.1; done
exit 1
"""


class Plugin:
    def __init__(self, box):
        self.box = box
        self.root = box.root / "repo/plugin"
        self.home = box.claude / "plugins/data/tool-router-tool-router" / __version__
        self.env = box.env | {"PATH": str(box.bin), "CLAUDE_PLUGIN_DATA": str(self.home.parent)}

    def start_sessions(self, count=1):
        command = ["/bin/sh", "-c", 'echo {} | sh "$0" SessionStart', self.root / "run"]
        hooks = [subprocess.Popen(command, env=self.env) for _ in range(count)]
        assert [hook.wait() for hook in hooks] == [0] * count

    def set_ups(self):
        """For each that has begun, the ids of its slow part and of its shell."""
        record = self.box.home / "set-ups"
        lines = record.read_text().splitlines() if record.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def command_says(self):
        environment = self.box.env | {"PATH": str(self.box.bin)}
        return self.box.run(self.root / "bin/tool-router", "check-setup", env=environment).stderr.decode()

    def finish(self):
        (self.box.home / "hold").unlink(missing_ok=True)
        wait_until(lambda: not processes_of(self.box))


@pytest.fixture
def portable(box):
    for name in PORTABLE:
        (box.bin / name).symlink_to(shutil.which(name))


@pytest.fixture
def plugin(box, portable):
    plugin = Plugin(box)
    shutil.copytree(ROOT / "plugin", plugin.root)
    box.write(box.root / "repo/router/bundle.py", "")
    box.program("python3", PYTHON)
    box.write(box.home / "hold", "")
    installs = {"tool-router@tool-router": [{"scope": "user", "installPath": str(plugin.root)}]}
    box.write(box.claude / "plugins/installed_plugins.json", {"version": 2, "plugins": installs})
    box.settings(enabledPlugins={"tool-router@tool-router": True})
    plugin.home.mkdir(parents=True)
    yield plugin
    plugin.finish()


@pytest.mark.slow
def test_of_many_sessions_one_sets_up_also_after_a_kill(plugin):
    for rounds in range(1, 6):
        plugin.start_sessions(8)
        wait_until(lambda rounds=rounds: len(plugin.set_ups()) >= rounds, 20)
        assert len(plugin.set_ups()) == rounds
        for pid in reversed(plugin.set_ups()[-1]):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not processes_of(plugin.box), 20)


def test_a_part_that_outlives_its_killed_shell_keeps_others_out(plugin):
    plugin.start_sessions()
    wait_until(plugin.set_ups, 20)
    os.kill(plugin.set_ups()[0][1], signal.SIGKILL)
    plugin.start_sessions(2)
    plugin.finish()
    assert len(plugin.set_ups()) == 1


def test_an_old_lock_that_names_a_living_process_holds_nothing_up(plugin):
    (plugin.home / "lock").symlink_to(str(os.getpid()))
    plugin.start_sessions()
    wait_until(plugin.set_ups, 20)


def test_the_set_up_has_a_session_of_its_own(plugin):
    plugin.start_sessions()
    wait_until(plugin.set_ups, 20)
    assert os.getsid(plugin.set_ups()[0][0]) != os.getsid(0)


def test_the_command_and_check_setup_say_how_far_it_is(plugin, cli):
    assert "start a session" in plugin.command_says() and "start a session" in cli("check-setup").out
    plugin.start_sessions()
    wait_until(plugin.set_ups, 20)
    for said in (plugin.command_says(), cli("check-setup").out):
        assert "set-up is under way" in said
        assert "start a session" not in said and "install-hooks" not in said
    assert cli("check-setup").code == 1
    plugin.finish()
    for said in (plugin.command_says(), cli("check-setup").out):
        assert "set-up has failed" in said and "could not make a virtual" in " ".join(said.split())


def test_a_killed_set_up_is_not_said_to_be_under_way(plugin, cli):
    plugin.start_sessions()
    wait_until(plugin.set_ups, 20)
    os.killpg(os.getpgid(plugin.set_ups()[0][0]), signal.SIGKILL)
    wait_until(lambda: not processes_of(plugin.box), 20)
    assert "start a session" in plugin.command_says() and "start a session" in cli("check-setup").out


@pytest.mark.slow
def test_check_setup_knows_that_an_older_version_routes_meanwhile(plugin, cli, box):
    old = plugin.home.with_name("0.0.1")
    cli("install-hooks", "--scope", "local")
    old.mkdir()
    (box.claude / "tool-router").rename(old / "tool-router")
    (box.project / ".claude/settings.local.json").unlink()
    (old / "ready").touch()
    plugin.start_sessions()
    report = cli("check-setup", "--json").json()
    assert report["transport"] == "plugin" and "under way" in str(report)


def test_with_no_python_the_failure_is_recorded(plugin):
    (plugin.box.bin / "python3").unlink()
    plugin.start_sessions()
    assert "no Python 3.11 or newer" in plugin.command_says()


@pytest.mark.parametrize("name", ["python3.15", "python3.27", "python3.14t", "python3", "python"])
def test_any_python_from_3_11_up_is_found(plugin, box, name):
    """It lies behind an old `python3`, as Homebrew's may on macOS."""
    later = box.root / "more programs"
    later.mkdir()
    (box.bin / "python3").rename(later / name)
    box.program("python3", "exit 1")
    box.program("python3.9", "exit 1")
    box.program("python3.12-config", "exit 0")
    plugin.env["PATH"] += f":{later}"
    (box.home / "hold").unlink()
    plugin.start_sessions()
    plugin.finish()
    assert len(plugin.set_ups()) == 1
    done = box.run(ROOT / "scripts/install", box.project, env=plugin.env)
    assert f"{Path(later, name)} could not make" in done.stderr.decode()


@pytest.mark.slow
def test_the_mods_process_starts_a_killed_set_up_again_and_tells_of_its_failure(plugin):
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(["/bin/sh", plugin.root / "run", "serve"], env=plugin.env, **pipes) as serving:
        wait_until(plugin.set_ups, 20)
        os.killpg(os.getpgid(plugin.set_ups()[0][0]), signal.SIGKILL)
        wait_until(lambda: len(plugin.set_ups()) == 2, 20)
        (plugin.box.home / "hold").unlink()
        assert b"could not set itself up" in serving.communicate(timeout=60)[0]
