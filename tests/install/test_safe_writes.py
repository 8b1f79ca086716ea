"""Commands that run at once, are killed or meet a full disk lose nothing, and leave nothing for git."""

import json
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from router.cli import installing
from router.cli.changes import carry_out
from router.cli.context import find_workspace
from router.config.textfile import read_text
from router.install.changes import FileChange
from tests.support.editors import tree
from tests.support.sandbox import COMMAND

SETTINGS, CONFIG = ".claude/settings.json", "tool-router/tool-router.json"
MAIN = "import sys; from router.cli.app import main; sys.exit(main(sys.argv[1:]))"
# Dies when the given number of the project's files have been replaced, and the next one's draft is complete.
KILLED = """
import os, sys
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    if event == "os.rename" and str(arguments[1]).startswith(os.getcwd()):
        if os.stat(arguments[0]).st_dev == os.stat(".").st_dev and (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
"""
# Kills the command's whole process group halfway through a write in place.
KILLED_IN_PLACE = """
import os
os.setsid()
command, pwrite = os.getpid(), os.pwrite
def halfway(descriptor, data, offset):
    os.pwrite = pwrite
    written = pwrite(descriptor, data[: len(data) // 2], offset)
    os.killpg(command, 9)
    return written
os.pwrite = halfway
"""


def stageable(box):
    box.run("git", "init", check=True)
    return set(box.run("git", "add", "-A", "--dry-run", check=True).stdout.splitlines())


@pytest.fixture(params=["same file system", "another file system"])
def state_place(request, box):
    if request.param == "same file system":
        yield request.param
        return
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == box.root.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        box.env["TOOL_ROUTER_HOME"] = os.environ["TOOL_ROUTER_HOME"] = folder
        yield request.param


@pytest.mark.parametrize(
    "command", [["add-route", "WebFetch", "--use", "WebSearch"], ["add-pack", "context7"]], ids=str
)
@pytest.mark.slow
def test_a_killed_command_leaves_nothing_to_stage_and_is_finished_by_the_next(box, cli, state_place, command):
    box.write(".gitignore", f"{SETTINGS}\n")
    box.write(SETTINGS, {"env": {"TOKEN": "hush"}})
    box.configure(mode="enforce")
    cli("install-hooks")
    before, staged = tree(box.project), stageable(box)
    assert not any(b".bak" in line for line in staged)
    shutil.rmtree(box.project / ".git")
    cli(*command)
    after = tree(box.project)
    for replaced in count():
        for name in (SETTINGS, CONFIG, "CLAUDE.md"):
            box.write(name, before[name])
        if box.run(sys.executable, "-c", KILLED + MAIN, str(replaced), *command).returncode == 0:
            break
        assert stageable(box) == staged
        shutil.rmtree(box.project / ".git")
        if state_place == "same file system":
            assert tree(box.project).keys() == before.keys()
        assert cli(*command).code == 0 and tree(box.project) == after
    assert replaced == 3


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.slow
def test_commands_that_run_at_once_all_have_their_effect(box, scope):
    def run(number, command):
        project = box.root / f"project {number}" if scope == "user" else box.project
        project.mkdir(exist_ok=True)
        variables = box.env | {"CLAUDE_PROJECT_DIR": str(project)}
        return box.run(COMMAND, *command.split(), "--scope", scope, env=variables).returncode

    folder = box.claude if scope == "user" else box.project
    box.write(folder / CONFIG, {"packs": ["fd"]})
    commands = [
        "add-pack uv",
        "add-pack context7",
        "remove-pack fd",
        "add-route tox --use nox",
        "install-hooks",
    ]
    with ThreadPoolExecutor(len(commands)) as pool:
        assert set(pool.map(run, count(), commands)) == {0}
    config = json.loads(box.read(folder / CONFIG))
    assert sorted(config["packs"]) == ["context7", "uv"] and len(config["routes"]) == 1
    assert "WebFetch" in box.read(box.claude / "settings.json" if scope == "user" else SETTINGS)


def test_what_another_program_writes_meanwhile_is_kept(box, cli, monkeypatch):
    box.write(SETTINGS, "{}")
    monkeypatch.setattr(installing, "note_install", lambda *_, **__: box.write(SETTINGS, '{"a": 1}'))
    assert "has just changed" in cli("install-hooks").err and box.read(SETTINGS) == '{"a": 1}'


@pytest.fixture
def linked(box, cli):
    """The text of a hard-linked CLAUDE.md, whose section is stale and has the user's text after it."""
    cli("sync-docs")
    text = box.read("CLAUDE.md") + "A line of mine.\n" * 2000
    os.link(box.write("CLAUDE.md", text), box.root / "other name")
    box.configure(packs=["uv"])
    return text


@pytest.mark.parametrize("spare", [-9000, 20])
def test_a_full_disk_leaves_a_hard_linked_file_as_it_was(box, linked, spare):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(linked) + spare},) * 2); "
    done = box.run(sys.executable, "-B", "-c", limit + MAIN, "sync-docs")
    assert done.returncode == 1 and b"CLAUDE.md could not be written" in done.stderr
    assert box.read("CLAUDE.md") == linked


def test_a_kill_in_mid_write_leaves_a_hard_linked_file_whole(box, cli, linked):
    assert box.run(sys.executable, "-c", KILLED_IN_PLACE + MAIN, "sync-docs").returncode == -signal.SIGKILL
    assert "Unchanged" in cli("sync-docs").out
    assert (box.root / "other name").read_text().count("A line of mine.\n") == 2000
    box.configure()
    cli("sync-docs")
    assert (box.root / "other name").read_text() == linked


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_one_change_may_come_under_two_names(box, link):
    link(box.write("a.md", "old"), box.path("b.md"))
    paths = [box.project / "a.md", box.project / "b.md"]
    carry_out(
        [FileChange(path, read_text(path), "new") for path in paths], find_workspace().folders, False, False
    )
    assert box.read("b.md") == "new" and paths[0].samefile(paths[1])


@pytest.mark.slow
def test_a_file_that_serves_two_scopes_settles(box, cli, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.home))
    cli("install-hooks")
    for _ in range(2):
        assert cli("add-pack", "context7").code == 0
        assert "WebFetch" in box.read(box.claude / "settings.json")


def test_an_earlier_releases_drafts_are_cleared_and_its_backup_is_named(box, cli):
    box.write(SETTINGS, "{}")
    os.chmod(box.write(f"{SETTINGS}.bak", "{}"), 0o600)
    for name in (".tool-router-my_notes/CLAUDE.md", ".claude/.tool-router-personal/notes.md"):
        box.write(name, "mine")
    (box.project / ".claude/.tool-router-personal").chmod(0o700)
    staged = stageable(box)
    for name in (f"{SETTINGS}.bak", ".github/hooks/tool-router.json", "GEMINI.md"):
        path = box.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Path(tempfile.mkdtemp(dir=path.parent, prefix=".tool-router-"), path.name).write_text("hush")
    assert "settings.json.bak" in cli("install-hooks", "--no-docs").err
    assert stageable(box) == staged


@pytest.mark.slow
def test_only_backups_of_our_own_versions_are_pruned(box, cli):
    def backup(*command):
        return Path(cli(*command, "--json").json()["files"][0]["backup"])

    box.write(CONFIG, "// first\n{}")
    originals = [backup("add-pack", "uv"), backup("init-config", "--preset", "minimal", "--force")]
    box.write(CONFIG, "// second\n{}")
    originals.append(backup("add-pack", "uv"))
    for _ in range(12):
        backup("remove-pack", "uv")
        backup("add-pack", "uv")
    assert [path.read_text().split()[1] for path in originals] == ["first", "first", "second"]
    assert len(list(originals[0].parent.glob("*.bak"))) == len(originals) + 20


def test_backups_are_not_staged_when_the_state_is_in_the_repository(box, cli, monkeypatch):
    monkeypatch.setenv("TOOL_ROUTER_HOME", box.path("state"))
    box.configure()
    assert "backup: " in cli("add-pack", "uv").out
    assert not any(b"backups" in line for line in stageable(box))


def test_with_no_place_for_a_backup_an_edit_goes_ahead_and_a_replacement_does_not(box, cli):
    box.write(box.root / "state", "a file in the way")
    box.configure(mode="advise")
    assert "no backup" in cli("add-pack", "uv").err and "uv" in box.read(CONFIG)
    assert cli("init-config", "--force").code == 1 and "advise" in box.read(CONFIG)


def test_an_empty_folder_of_the_users_outlives_uninstalling(box, cli):
    (box.project / ".github").mkdir()
    before = tree(box.project)
    cli("install-hooks", "--host", "copilot")
    cli("uninstall-hooks", "--host", "copilot")
    assert tree(box.project) == before


def test_settings_that_the_user_put_in_place_of_ours_are_not_deleted(box, cli):
    cli("install-hooks")
    box.write(SETTINGS, "{}")
    cli("install-hooks")
    cli("uninstall-hooks")
    assert box.read(SETTINGS) == "{}"


def test_a_python_of_the_users_in_the_launchers_place_is_left_alone(box, cli):
    python = box.write(box.claude / "tool-router/env/bin/python", "mine")
    assert cli("install-hooks").code == 1 and box.read(python) == "mine"
