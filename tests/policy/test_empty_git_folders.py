"""An empty `.git` folder, as Codex's sandbox makes in each folder that it may write, hides no repository."""

import os

import pytest

from router.front.checkouts import checkout_of
from router.front.disk import BasicDisk
from router.hosts.registry import SETUPS
from tests.support.agent import Agent


@pytest.fixture
def package(box):
    """A folder of a repository, with the empty folders that Codex leaves if it is stopped there."""
    box.run("git", "init", "-q", "-b", "main", check=True)
    for name in (".git", ".agents", ".codex"):
        (box.project / "packages/api" / name).mkdir(parents=True)
    return box.project / "packages/api"


def test_the_repositorys_rules_hold_in_a_session_that_starts_there(box, cli, package):
    assert cli("add-route", "git push", "--never").code == 0
    os.environ["CLAUDE_PROJECT_DIR"] = box.env["CLAUDE_PROJECT_DIR"] = str(package)
    assert "git push" in cli("list-routes").out
    assert Agent(box).bash("git push").denial


def test_a_rule_on_a_path_or_a_branch_holds_there(box, cli, package):
    assert cli("add-route", "--path", "packages/*/dist/**", "--never").code == 0
    assert cli("add-route", "git commit", "--never", "--branch", "main").code == 0
    agent = Agent(box)
    assert agent.bash("rm packages/api/dist/a.js").denial
    assert agent.bash("cd packages/api && git commit -m x").denial


def test_a_command_that_is_run_there_works_on_the_repository(box, cli, package, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    monkeypatch.chdir(package)
    assert cli("add-route", "git push", "--never").code == 0
    assert "git push" in box.read("tool-router/tool-router.json")


def test_codexs_hooks_find_the_repository_from_there(box, package):
    assert SETUPS["codex"].host.caller({"cwd": str(package)}).project == str(box.project)


def test_outside_a_repository_it_still_marks_a_project(box):
    (box.project / ".git").mkdir()
    assert checkout_of(box.path("src/a.py"), BasicDisk("")) == str(box.project)


def test_in_the_temp_folder_it_marks_nothing():
    class Disk(BasicDisk):
        def exists(self, path):
            return path == "/tmp/.git"

        is_folder = exists

        def list_folder(self, path):
            return []

    assert checkout_of("/tmp/trial/a.py", Disk("")) == ""
