"""The catalogue says which flags conflict. The real programs must refuse each such pair, or drop one flag."""

import re

import pytest

from router.config.layers import read_layers
from tests.matching.support import git, make_repository
from tests.support.programs import link_programs

pytestmark = pytest.mark.slow

# For each command, the words that it needs in the test's project.
WORKING = {
    "git add": "git add",
    "git cherry-pick": "git cherry-pick feature/x",
    "git commit": "git commit --allow-empty",
    "git merge": "git merge feature/x",
    "git pull": "git pull origin feature/x",
    "git push": "git push --dry-run origin",
    "git rebase": "git rebase",
    "gh pr create": "gh pr create",
    "gh pr merge": "gh pr merge 1",
    "uv sync": "uv sync",
    "uv run": "uv run",
    "uv add": "uv add x",
}
VALUES = {
    "*": "app.py",
    "--file": "--file app.py",
    "--message": "--message x",
    "--reuse-message": "--reuse-message HEAD",
    "--reedit-message": "--reedit-message HEAD",
    "--fixup": "--fixup HEAD",
    "--onto": "--onto HEAD",
    "--exec": "--exec true",
    "--reviewer": "--reviewer a",
}
# Git accepts these pairs, and lets one flag cancel the other. Some releases of git refuse those of rebase.
CANCELLING = (
    "--no-ff --ff-only|--ff-only --ff|--rebase --ff-only|--rebase --squash|--apply --merge|"
    "--apply --interactive|--apply --autosquash|--apply --update-refs"
).split("|")
REFUSAL = r"cannot be used|does not make sense|requires the merge backend|not supported|only one of"


@pytest.mark.parametrize("command", WORKING)
def test_the_program_refuses_the_flags_that_conflict(box, command):
    make_repository(box)
    git(box, "switch", "-q", "feature/x")
    git(box, "commit", "-qm", "Second", "--allow-empty")
    git(box, "push", "-q")
    git(box, "switch", "-q", "main")
    program, _, subcommand = command.partition(" ")
    link_programs(box, program)
    box.env |= {"GIT_EDITOR": "true", "GH_TOKEN": "dummy", "UV_OFFLINE": "1"}
    conflicts = read_layers([]).flags[program][subcommand]["conflicts"]
    pairs = [(flag, other) for flag, others in conflicts.items() for other in others]
    refused = [pair for pair in pairs if " ".join(pair) not in CANCELLING]
    assert refused
    for pair in refused:
        words = " ".join([WORKING[command], *(VALUES.get(flag, flag) for flag in pair)]).split()
        done = box.run(*words)
        assert done.returncode and re.search(REFUSAL, done.stderr.decode()), words
