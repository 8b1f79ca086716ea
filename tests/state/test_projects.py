import os
import shutil
import time

import pytest

from tests.support.agent import Agent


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
