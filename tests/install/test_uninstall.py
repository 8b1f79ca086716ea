"""`uninstall` removes all that is ours, and nothing else."""

import os
import pty
import subprocess
import sys

import pytest

from router.cli import uninstalling
from router.hosts.registry import SETUPS
from router.install import own_files
from tests.support.agent import SED, Agent
from tests.support.sandbox import COMMAND


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    return {
        str(path): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in paths
        if "backups" not in path.parts and "projects/p/" not in str(path)
    }


def script_install(box):
    venv = box.home / ".local/share/tool-router/venv"
    box.write(venv / "pyvenv.cfg", "")
    box.write(venv / "bin/tool-router", "")
    (venv / "lib").symlink_to(box.project)
    (box.home / ".local/bin").mkdir()
    (box.home / ".local/bin/tool-router").symlink_to(venv / "bin/tool-router")
    return venv


def git(folder, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_everything_goes_but_the_config_and_the_backups(box, cli):
    box.write("AGENTS.md", "Ours.\n")
    os.symlink("AGENTS.md", box.path("CLAUDE.md"))
    box.settings(model="big")
    config = box.configure_user(packs=["rg"])
    before = files_in(box.root)
    script_install(box)
    cli("install-plugin")
    for host, setup in SETUPS.items():
        for scope in setup.SCOPES:
            assert cli("install-hooks", "--host", host, "--scope", scope).code == 0
    Agent(box).bash(SED)

    installed = files_in(box.root)
    assert "would delete" in cli("uninstall", "--dry-run").out and cli("uninstall").code == 1
    assert files_in(box.root) == installed
    done = cli("uninstall", "--yes")
    assert files_in(box.root) == before and done.err == ""
    assert config in done.out and str(box.root / "state/backups") in done.out
    assert "nothing" in cli("uninstall").out and files_in(box.root) == before


@pytest.mark.parametrize("flags", [[], ["--committed"]])
def test_another_projects_committed_files_stay_unless_asked(box, cli, monkeypatch, flags):
    git(box.project, "init", "-q")
    cli("install-hooks")
    git(box.project, "add", "-A")
    git(box.project, "commit", "-qm", "Start")
    cli("install-hooks", "--scope", "local")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.temp))
    report = cli("uninstall", "--yes", "--json", *flags).json()
    assert not os.path.exists(box.path(".claude/settings.local.json"))
    assert bool(git(box.project, "status", "--porcelain")) == bool(flags)
    assert len(report["committed"]) == (0 if flags else 2)


def test_a_users_files_and_links_among_ours_stay(box, cli):
    cli("install-hooks")
    state = box.state
    precious = box.root / "precious"
    mine = [
        box.write(state / "notes.txt", "mine"),
        box.write(state.parent / "app/log.jsonl", "mine"),
        box.write(state.parent / "app-0123456789abcdef/health.json", "mine"),
        box.write(box.claude / "tool-router/env/mine.py", "mine"),
        box.write(precious / "a.jsonl", "mine"),
        box.write(precious / "health.json", "mine"),
        box.write(box.home / ".local/bin/tool-router", "mine"),
        box.write(box.home / ".local/share/tool-router/venv/pyvenv.cfg", "mine"),
    ]
    (state / "sessions").symlink_to(precious)
    (state / "hosts").mkdir()
    (state / "hosts/codex").symlink_to(precious)
    report = cli("uninstall", "--yes", "--json").json()
    assert all(map(os.path.exists, mine)) and str(state) in report["kept"] and report["removed"] == []


def test_a_broken_file_is_named_and_does_not_stop_the_rest(box, cli):
    cli("install-hooks")
    box.write(".claude/settings.json", box.read(".claude/settings.json") + "oops")
    box.write("tool-router/tool-router.json", "{oops")
    done = cli("uninstall", "--yes")
    assert "settings.json" in done.err and not os.path.exists(box.path("CLAUDE.md"))
    assert not (box.claude / "tool-router").exists()


@pytest.mark.parametrize(
    ("module", "step"),
    [(uninstalling, "remove_launcher"), (uninstalling, "remove_state"), (own_files.shutil, "rmtree")],
)
def test_an_interrupted_run_can_be_finished(box, cli, module, step):
    before = files_in(box.root)
    script_install(box)
    cli("install-hooks")

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, step, interrupt)
        assert cli("uninstall", "--yes").code == 130
    assert cli("uninstall", "--yes").code == 0 and files_in(box.root) == before


@pytest.mark.parametrize(
    ("mark", "command"),
    [
        ("pipx_metadata.json", "pipx uninstall tool-router"),
        ("uv-receipt.toml", "uv tool uninstall tool-router"),
    ],
)
def test_the_remaining_commands_are_named(box, cli, monkeypatch, mark, command):
    box.write(box.root / "env" / mark, "")
    box.write(box.claude / "plugins/installed_plugins.json", {"plugins": {"tool-router@m": [{}], "x@m": []}})
    monkeypatch.setattr(sys, "prefix", str(box.root / "env"))
    assert cli("uninstall", "--json").json()["commands"] == ["claude plugin uninstall tool-router@m", command]


def test_an_agent_is_not_told_how_to_get_rid_of_a_firm_rule(box, cli):
    cli("install-hooks")
    assert "--yes" in cli("uninstall").err
    box.configure(routes=[{"operation": "r", "mode": "never", "match": {"programs": ["make"]}}])
    assert "--yes" not in cli("uninstall").err


@pytest.mark.parametrize(("answer", "is_removed"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked(box, cli, answer, is_removed):
    cli("install-hooks")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [COMMAND, "uninstall"], stdin=terminal, env=box.env, capture_output=True, check=False
    )
    os.close(keyboard), os.close(terminal)
    assert b"CLAUDE.md" in done.stderr and os.path.exists(box.path("CLAUDE.md")) != is_removed


def test_our_own_marketplace_is_named_for_removal_too(box, cli):
    box.write(box.claude / "plugins/installed_plugins.json", {"plugins": {"tool-router@tool-router": [{}]}})
    assert "claude plugin marketplace remove tool-router" in cli("uninstall", "--json").json()["commands"]
