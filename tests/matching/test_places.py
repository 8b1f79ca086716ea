"""A rule's `branches` and `folders`."""

import pytest

from tests.matching.support import Ban, git, make_repository
from tests.support.agent import Agent


@pytest.fixture(autouse=True)
def repository(box):
    make_repository(box)
    git(box, "worktree", "add", "-q", "../other", "feature/x")
    box.write("web/src/a.js", "")


def check(ban, stopped, passed):
    assert ban.stopped([*stopped, *passed]) == stopped


def test_a_commit_goes_by_the_current_branch(box):
    stopped = [
        "git commit",
        "cd web && git commit",
        "git checkout app.py && git commit",
        "git checkout feature/x -- app.py; git commit",
        "git commit && git checkout -b y",
        "git switch -c y && git switch - && git commit",
        "cd ../other && git checkout main && git commit",
        "git -C ../other switch -c y; git commit",
        "if true; then git switch -c y; fi; git commit",
        "cd ../other; git --git-dir '../my project/.git' commit",
        "git commit -C ../other",
    ]
    passed = [
        "git -C ../other commit",
        "cd ../other && git commit",
        "git checkout -b y\ngit commit",
        "git checkout y || git checkout -b y; git commit",
        "if true; then git switch -c y && git commit; fi",
        "git switch --detach && git commit",
        "git checkout -t origin/y && git commit",
        "git branch -m y && git commit",
        "git worktree add .trees/y && cd .trees/y && git commit",
        "cd / && git commit",
    ]
    check(Ban(box, "git commit", branches=["main"]), stopped, passed)


def test_a_command_that_names_its_branch_goes_by_that(box):
    stopped = ["git branch -D a release/1", "git branch -f release/1 a", "git rebase main release/1"]
    passed = [
        "git branch -D a",
        "git branch a release/1",
        "git rebase release/1",
        "git branch -c release/1 a",
    ]
    check(Ban(box, "git branch", "git rebase", branches=["release/*"]), stopped, passed)


def test_a_branch_that_only_the_shell_knows_may_be_any(box):
    ban = Ban(box, "git push", branches=["main"])
    for command in ("git push origin $B", 'cd "$D" && git push', "ls | xargs git push origin"):
        assert "can't be told" in ban.denial(command)
    assert "can't be told" not in ban.denial('git push origin "$(git branch --show-current)"')
    passed = [
        "git push origin feature/$B",
        "git push origin $B:x",
        "B=x; git push origin $B",
        "cd ../other; git push -u origin $(git rev-parse --abbrev-ref HEAD)",
        'cd ../other; B=$(git branch --show-current); git push origin "$B"',
    ]
    check(ban, [], passed)
    check(Ban(box, "git push", branches=["main"], mode="strict"), ["git push"], ["git push origin $B"])


def test_an_exception_must_cover_every_branch(box):
    ban = Ban(box, "git push", **{"except": [{"branches": ["feature/*"]}]})
    stopped = ["git push origin feature/x main", "git push origin $B", "git push --all"]
    check(ban, stopped, ["git push origin feature/x"])


def test_a_tool_goes_by_the_branch_and_the_folder_of_its_file(box):
    match = {"tools": ["Write"], "branches": ["main"], "folders": ["web"]}
    box.configure(routes=[{"operation": "x", "mode": "never", "match": match}])
    agent = Agent(box)
    paths = [box.project / "web/b.js", box.project / "b.js", box.root / "other/web/b.js"]
    denials = [agent.propose("Write", file_path=str(path), content="").denial for path in paths]
    assert list(map(bool, denials)) == [True, False, False]


def test_a_command_goes_by_the_folder_that_it_works_in(box):
    stopped = [
        "cd web/src && npm test",
        "npm --prefix web test",
        "cd ../other/web; npm t",
        "make -C web",
        "env -C web make",
        'cd "$D" && make',
    ]
    passed = ["npm test", "cd web && npm test --prefix ..", "(cd web); make", "cd a/web; make", "make web"]
    check(Ban(box, "npm test", "make", folders=["web/"]), stopped, passed)


def test_a_path_rule_goes_by_the_file(box):
    ban = Ban(box, writes=["*.js"], folders=["web"])
    check(ban, ["cp app.py web/b.js"], ["cd web && cp ../app.py ../b.js"])
