"""A ready command is one that the program accepts, that does the same job, and that no rule stops in turn."""

import random

import pytest

from tests.packs.test_amendments import CI, HOOKS, SIGN, configure, told
from tests.support.agent import Agent

NO_FF = ("git merge", "git merge --no-ff")
REBASE = ("git pull", "git pull --rebase")
HEAD = ("git push", "git push origin HEAD")
SWITCH = ("git checkout -b", "git switch -c")
FROZEN = ("pnpm install", "pnpm install --frozen-lockfile")


def check(box, rule, command, expected):
    for name in ("gh", "ruff", "just", "uv", "trash", "node", "python3", "pytest"):
        box.program(name)
    box.write("justfile", "test *args:\n    pytest {{args}}\n")
    for path in ("src/a.py", "tests/a.py", "test/a.py"):
        box.write(path, "")
    configure(box, rule)
    assert told(box, command) == expected


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        (NO_FF, "git merge f", "git merge --no-ff f"),
        (NO_FF, "git merge --abort", None),
        (NO_FF, "git merge --cont", None),
        (NO_FF, "git merge --quit", None),
        (NO_FF, "git merge -m --abort f", "git merge --no-ff -m --abort f"),
        (NO_FF, "git merge --squash f", "named"),
        (NO_FF, "git merge --ff-only f", "named"),
        (("git merge", "git merge --squash"), "git merge --no-ff f", "named"),
        (("git rebase", "git rebase --autosquash"), "git rebase --skip", None),
        (("git rebase", "A=1 git rebase -i"), "git rebase --continue", "A=1 git rebase --continue"),
        (("git rebase", "git -c a=b rebase"), "git rebase --continue", "git -c a=b rebase --continue"),
        (("git cherry-pick", "git cherry-pick -s"), "git cherry-pick --continue", None),
        (("git cherry-pick", "git cherry-pick -s"), "git cherry-pick --ff a", "named"),
        (("git revert", "git revert -s"), "git revert --abort", None),
        (("git am", "git am -3"), "git am -r", None),
        (REBASE, "git pull --ff-only", "named"),
        (("gh pr create", "gh pr create --draft"), "gh pr create -w", "named"),
        (("gh pr merge", "gh pr merge --squash"), "gh pr merge 1 -r", "named"),
        (FROZEN, "pnpm install", "pnpm install --frozen-lockfile"),
        (FROZEN, "pnpm install zod", "named"),
        (("uv sync", "uv sync --frozen"), "uv sync --locked", "named"),
    ],
)
def test_a_flag_is_added_only_where_the_program_takes_it(box, rule, command, expected):
    check(box, rule, command, expected)


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        (HEAD, "git push", "git push origin HEAD"),
        (HEAD, "git push origin HEAD", None),
        (HEAD, "git push origin main", "named"),
        (HEAD, "git push origin", "named"),
        (("git push", "git push -u origin HEAD"), "git push origin", "named"),
        (("git add", "git add ."), "git add a.py", "named"),
        (("ruff format", "ruff format src"), "ruff format a.py", "named"),
        (("black", "ruff format src"), "black a.py", "named"),
        (("mypy", "ruff check ."), "mypy a.py", "named"),
        (("pytest", "pytest tests"), "pytest a.py", "named"),
        (("black", "ruff format"), "black a.py", "ruff format a.py"),
        (("ruff", "ruff check"), "ruff a.py", "ruff check a.py"),
        (("pytest", "pytest -q"), "pytest a.py", "pytest -q a.py"),
        (("pytest", "just test"), "pytest a.py", "just test a.py"),
        (("pytest", "python3 tools/t.py"), "pytest a.py", "python3 tools/t.py a.py"),
        (("pytest", "docker exec app py.test"), "pytest a.py", "docker exec app py.test a.py"),
        (("bower install", "pnpm add"), "bower install zod", "pnpm add zod"),
    ],
)
def test_operands_are_not_joined_to_the_replacements_own(box, rule, command, expected):
    check(box, rule, command, expected)


@pytest.mark.parametrize(
    ("rule", "command", "dropped"),
    [
        (REBASE, "git pull --no-rebase", "`--no-rebase`"),
        (SIGN, "git commit --no-signoff -m x", "`--no-signoff`"),
        (HOOKS, "git commit -nm x", "`-n`"),
        (CI, "CI=false pnpm lint", "value for `CI`"),
        (("git add .", "git add -u"), "git add .", "`.`"),
        (("git push --force", "git push --force-with-lease"), "git push origin +a", "`+`"),
    ],
)
def test_the_message_names_what_a_change_drops(box, rule, command, dropped):
    configure(box, rule)
    answer = Agent(box).bash(command)
    assert answer.is_ready
    assert f"This drops your {dropped}." in answer.denial


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        (SWITCH, "git checkout -b z", "git switch -c z"),
        (SWITCH, "git checkout -b z origin/main", "git switch -c z origin/main"),
        (SWITCH, "git checkout origin/main -b z", "named"),
        (SWITCH, "git checkout -q -b z", "named"),
        (SWITCH, "git checkout -b y -b z", "named"),
        (SWITCH, "git checkout -b z -- a", "named"),
        (("git checkout -b", "git switch --detach"), "git checkout -b z", "named"),
        (("git checkout -b", "git branch"), "git checkout -b z", "named"),
        (("python3 -c", "node -e"), "python3 -c 'print(1)'", "named"),
    ],
)
def test_a_closing_flag_hands_its_value_to_the_replacements(box, rule, command, expected):
    check(box, rule, command, expected)


def configure_commits(box, **sign):
    box.program("make")
    box.program("just")
    box.run("git", "init", "-q", check=True)
    box.write("Makefile", "lint:\n\ttrue\n")
    box.write("justfile", "test:\n    pytest\n")
    commit = {"programs": ["git commit"]}
    routes = [
        {"operation": "sign", "match": commit, "preferences": [{"command": "git commit -s"}]} | sign,
        {"operation": "lint", "match": commit, "after": "make lint"},
        {"operation": "test", "match": {"programs": ["pytest"]}, "preferences": [{"command": "just test"}]},
    ]
    box.configure(packs=["git"], routes=routes)


def test_one_message_covers_every_rule_when_a_part_has_no_replacement(box):
    configure_commits(box)
    answer = Agent(box).bash("git add -A && git commit --no-verify -m x && git push -f")
    assert not answer.is_ready
    for words in ("make lint", "Stage files by name", "git commit -s", "--no-verify", "--force-with-lease"):
        assert words in answer.denial
    assert "--force-with-lease" in Agent(box, session="s2").bash("git add -A && git push -f").denial


@pytest.mark.parametrize("sign", [{}, {"mode": "never"}])
def test_a_ready_command_is_never_stopped(box, sign):
    configure_commits(box, **sign)
    parts = ["git add -A", "git add a", "git commit -nm x", "git commit -m x", "git push -f", "pytest", "ls"]
    chance = random.Random(1)
    ready_count = 0
    for number in range(25):
        command = chance.choice([" && ", "; "]).join(chance.sample(parts, chance.randint(1, 3)))
        agent = Agent(box, session=f"s{number}")
        answer = agent.bash(command)
        if answer.is_ready:
            ready_count += 1
            assert not agent.bash(answer.arguments["command"]).denial, command
    assert ready_count >= 4


def test_the_section_has_plain_lines(box, cli):
    box.configure(packs=["git", "npm"])
    cli("sync-docs")
    section = box.read("CLAUDE.md")
    assert "(except `git restore --staged` without `--worktree`)" in section
    assert "with `--frozen-lockfile` or `--immutable` and no operand" in section
    assert "some `" not in section
