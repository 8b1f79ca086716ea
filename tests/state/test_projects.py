import os
import shutil
import time

import pytest

from tests.support.agent import Agent
from tests.support.editors import tree


def state_of_another(box, name, idle_days):
    folder, root = box.root / name, box.root / "state" / "projects"
    folder.mkdir(parents=True)
    agent = Agent(box)
    agent.variables = box.env | {"CLAUDE_PROJECT_DIR": str(folder)}
    agent.start()
    agent.bash("ls")
    (state,) = root.iterdir()
    for path in state.iterdir():
        os.utime(path, (time.time() - idle_days * 86400,) * 2)
    return state


@pytest.mark.parametrize(
    ("removed", "idle_days", "is_kept"),
    [("disk/old", 2, False), ("disk/old", 0, True), ("", 400, True), ("disk", 2, True), ("disk", 31, False)],
)
def test_the_state_of_a_project_that_is_gone_is_removed(box, removed, idle_days, is_kept):
    state = state_of_another(box, "disk/old", idle_days)
    if removed:
        shutil.rmtree(box.root / removed)
    Agent(box).start()
    assert state.exists() == is_kept


def test_backups_and_files_that_we_did_not_write_outlive_a_projects_state(box):
    state = state_of_another(box, "disk/old", 2)
    kept = {
        "backups/a.json.1.bak",
        "hosts/codex/backups/a.json.1.bak",
        "settings.local.json.bak",
        "sessions/mine",
    }
    for name in (*kept, "hosts/codex/log.jsonl", "hosts/codex/sessions/a.jsonl"):
        box.write(state / name, "text")
    for path in state.iterdir():
        os.utime(path, (0, 0))
    shutil.rmtree(box.root / "disk/old")
    Agent(box).start()
    assert {str(path.relative_to(state)) for path in state.rglob("*") if path.is_file()} == kept


def test_the_users_own_projects_beside_our_state_are_not_touched(box):
    projects = box.root / "state/projects"
    for name in (
        "app/project.json",
        "site/index.html",
        "a-0123456789abcdef/project.json",
        "b-0123456789abcdef/c",
    ):
        os.utime(box.write(projects / name, "// mine\n[]"), (0, 0))
    projects.chmod(0o755)
    before = tree(projects)
    Agent(box).start()
    assert {
        name: entry for name, entry in tree(projects).items() if not name.startswith("myproject-")
    } == before
    assert projects.stat().st_mode & 0o777 == 0o755


def test_a_state_with_no_marker_is_known_by_its_log(box):
    state = state_of_another(box, "disk/old", 2)
    (state / "project.json").unlink()
    os.utime(box.write(state / "log.jsonl", f'{{"v":1,"subject":"{box.root}/disk/old/a.py"}}\n'), (0, 0))
    shutil.rmtree(box.root / "disk/old")
    Agent(box).start()
    assert not state.exists()


def test_git_stages_no_state_that_lies_in_a_repository(box):
    box.run("git", "init", "-q", str(box.root), check=True)
    agent = Agent(box)
    agent.start()
    agent.bash("ls")
    assert box.log("call")
    assert not box.run("git", "status", "--porcelain", "-uall", str(box.root / "state"), check=True).stdout
