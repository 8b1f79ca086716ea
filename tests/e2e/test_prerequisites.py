"""Lint before you commit, in the real Claude Code, over both transports."""

from tests.support.claude import run_claude
from tests.support.scripted_api import call
from tests.support.turns import allow, bash, edit, named_in

COMMIT = "git commit --allow-empty -qm x"


def test_a_commit_waits_for_a_check_that_has_passed_since_the_last_change(box):
    box.program("lint", "! grep -q 'retries = 4' app.py")
    box.configure(
        routes=[
            {"operation": "lint", "match": {"programs": ["git commit"]}, "after": "lint", "mode": "strict"}
        ]
    )
    for words in ("init -q", "config user.name a", "config user.email a@b"):
        box.run("git", *words.split(), check=True)
    allow(box)
    commit = bash(COMMIT)
    # Each turn has whether its last call is redirected.
    turns = [
        (call("Read", file_path=box.path("app.py")), False),
        (commit, True),
        (bash(f"lint && {COMMIT}"), False),
        (commit, False),
        ([edit(box, "3", "4", "app.py"), commit], True),
        (bash(f"lint && {COMMIT}"), False),
        (commit, True),
        # The host takes the exit code 1 for a success if the call ends in grep.
        (bash("lint && grep retries app.py"), False),
        (commit, True),
        (bash("lint && git diff"), False),
        (commit, True),
        ([edit(box, "4", "5", "app.py"), bash("lint")], False),
        (commit, False),
        ([bash("lint"), edit(box, "5", "6", "app.py")], False),
        (commit, True),
        (call("Bash", command="lint && sleep 5", timeout=1000), False),
        (commit, True),
        ([bash("lint"), commit], False),
        (bash("touch new.txt"), False),
        (commit, True),
    ]
    run = run_claude(box, [turn for turn, _ in turns])
    expected = []
    for turn, is_redirected in turns:
        expected += [False] * (len(turn) - 1 if isinstance(turn, list) else 0) + [is_redirected]
    assert [bool(named_in(result)) for result in run.results] == expected
    assert box.run("git", "rev-list", "--count", "HEAD").stdout == b"4\n"
