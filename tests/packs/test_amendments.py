"""A change to the same command keeps all its other words, and a call that already obeys passes."""

import pytest

from tests.support.agent import Agent

SIGN = ("git commit", "git commit -s")
LEASE = ("git push --force", "git push --force-with-lease")
HOOKS = ("git commit --no-verify", "git commit")
CI = ("pnpm lint", "CI=true pnpm lint")
XVFB = ("npm test", "xvfb-run -a {}")
NODE = ("npm test", "fnm use 24 && {}")
HEREDOC = "-m \"$(cat <<'EOF'\nRefresh the token: it's stale\n\nReverts " + "1a" * 20 + '.\nEOF\n)"'


def configure(box, *rules, mode="enforce"):
    for name in ("npm", "pnpm", "xvfb-run", "docker", "fnm", "task", "make"):
        box.program(name)
    routes = []
    for number, (words, rung) in enumerate(rules):
        rung = rung if isinstance(rung, dict) else {"command": rung}
        routes.append({"operation": f"r{number}", "match": {"programs": [words]}, "preferences": [rung]})
    box.configure(mode=mode, routes=routes)


def told(box, command, session="s1"):
    """The ready call, "named" for a redirect without one, or None."""
    answer = Agent(box, session=session).bash(command)
    if answer.is_ready:
        return answer.arguments["command"]
    return "named" if answer.denial else None


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        (SIGN, 'git commit -m "a b" --amend', 'git commit -s -m "a b" --amend'),
        (SIGN, "git commit -sm x", None),
        (SIGN, "git commit -m x --signoff", None),
        (SIGN, "git commit -m -s", "git commit -s -m -s"),
        (SIGN, "git commit --no-signoff -m x", "git commit -s -m x"),
        (SIGN, f"git commit {HEREDOC}", f"git commit -s {HEREDOC}"),
        (
            SIGN,
            "git add . && git -C x commit 2>&1 -q | tail",
            "git add . && git -C x commit -s 2>&1 -q | tail",
        ),
        (SIGN, "echo x | git commit -F -", "echo x | git commit -s -F -"),
        (SIGN, "git commit -F - <<E\ntoken: renew\nE", "git commit -s -F - <<E\ntoken: renew\nE"),
        (SIGN, "git commit -am 'Set token=ghp_0123456789abcdef'", "named"),
        (SIGN, "git commit -m 'password: hunter22'", "named"),
        (SIGN, "API_TOKEN=abc git commit -m x", "named"),
        (SIGN, "bash -c 'git commit -m x'", "named"),
        (LEASE, "git push -f", "git push --force-with-lease"),
        (LEASE, "git push -uf origin a", "git push --force-with-lease -u origin a"),
        (LEASE, "git push origin a --force", "git push origin a --force-with-lease"),
        (LEASE, "git push --force-with-lease -f", "git push --force-with-lease"),
        (LEASE, "git push origin '+a:b'", "git push --force-with-lease origin 'a:b'"),
        (LEASE, "git push origin +a:b c", "git push --force-with-lease=b origin a:b c"),
        (LEASE, "git push --tags origin +a", "git push --force-with-lease=a --tags origin a"),
        (LEASE, "git push origin +HEAD c", "named"),
        (LEASE, "git push --mirror", "named"),
        (LEASE, "F=-f; git push $F", "named"),
        (HOOKS, "git commit -nm x", "git commit -m x"),
        (HOOKS, "git commit -anm'n n'", "git commit -am'n n'"),
        (HOOKS, "git commit -m x \\\n  --no-verify", "git commit -m x"),
        (("git add -A", "git add -u"), "git add --all src", "git add -u src"),
        (("git add .", "git add -u"), "git add -v .", "git add -u -v"),
        (("git add .", "git add -u"), "git add . ../b", "named"),
        (("git add -A", "git add ."), "git add -A", "git add ."),
        (("go test ./...", "go test ./pkg/..."), "go test -v ./...", "go test -v ./pkg/..."),
        (("git branch -D", "git branch -d"), "git branch -D old", "git branch -d old"),
        (("git branch -D", "git branch -d"), "git branch -d old", None),
        (("gh issue comment --body", "gh issue comment --body-file"), "gh issue comment 1 -b x", "named"),
        (("pytest", "pytest -n auto"), "python -m pytest -x", "python -m pytest -n auto -x"),
        (("pytest", "pytest -n auto"), "pytest -x -n auto", None),
        (("pytest", "pytest -n auto"), "pytest -n 4", "named"),
        (("uv run", "uv run --frozen"), "uv run pytest --frozen", "uv run --frozen pytest --frozen"),
        (("pnpm test", "pnpm --filter web test"), "pnpm test -u", "pnpm --filter web test -u"),
        (("npm test", "npm test -- --run"), "npm test a", "npm test a -- --run"),
        (("npm test", "npm test -- --run"), "npm test -- -u", "npm test -- --run -u"),
        (("npm test", "npm test -- --run"), "npm test -- -u --run", None),
        (("git merge", "git rebase"), "git merge --no-ff a", "named"),
        (CI, "pnpm lint --fix > log 2>&1", "CI=true pnpm lint --fix > log 2>&1"),
        (CI, "A=1 timeout 9 pnpm run lint | tail", "A=1 CI=true timeout 9 pnpm run lint | tail"),
        (CI, "time pnpm lint", "time CI=true pnpm lint"),
        (CI, "CI=false pnpm lint", "CI=true pnpm lint"),
        (CI, "env CI=0 pnpm lint", "CI=true env pnpm lint"),
        (CI, "env -i pnpm lint", "named"),
        (CI, "CI=true pnpm lint", None),
        (CI, "env CI=true pnpm lint", None),
        (CI, "export CI=true && cd . && pnpm lint", None),
        (CI, "CI=true bash -c 'pnpm lint'", None),
        (CI, "export CI=1; pnpm lint", "export CI=1; CI=true pnpm lint"),
        (CI, "CI=true; pnpm lint", "CI=true; CI=true pnpm lint"),
        (CI, "export CI=true; unset CI; pnpm lint", "export CI=true; unset CI; CI=true pnpm lint"),
        (XVFB, "npm test -- -u 2>&1 | tail", "xvfb-run -a npm test -- -u 2>&1 | tail"),
        (("npm test", "xvfb-run -a npm test"), "npm test -- -u", "xvfb-run -a npm test -- -u"),
        (("npm test", "docker compose exec app {}"), "npm t -s", "docker compose exec app npm t -s"),
        (NODE, "npm test -- -u", "fnm use 24 && npm test -- -u"),
        (NODE, "CI=1 npm test | tail", "( fnm use 24 && CI=1 npm test ) | tail"),
        (NODE, "npm test; fnm use 24", "( fnm use 24 && npm test ); fnm use 24"),
        (("cargo build", "export OUT=/x && {}"), "OUT=/x cargo build", None),
        (("cargo build", "export OUT=/x && {}"), "cargo build -q", "( export OUT=/x && cargo build -q )"),
    ],
)
@pytest.mark.slow
def test_a_change_keeps_the_other_words(box, rule, command, expected):
    box.program("cargo")
    configure(box, rule)
    assert told(box, command) == expected
    if expected not in (None, "named"):
        assert told(box, expected, session="s2") is None


def test_one_suggestion_obeys_every_rule_on_the_command(box):
    configure(box, SIGN, HOOKS, LEASE)
    expected = "git commit -s -m x && git push --force-with-lease"
    assert told(box, "git commit -n -m x && git push -f") == expected


@pytest.mark.parametrize(
    ("replacement", "command", "expected"),
    [
        ("scripts/t.sh", 'pytest -k "a b" -x tests/', 'scripts/t.sh -k "a b" -x tests/'),
        ("scripts/t.sh", "python -m pytest -- $A *.py | tail", "scripts/t.sh -- $A *.py | tail"),
        ("scripts/deaf.sh", "pytest -x", "named"),
        ("scripts/moving.sh", "cd scripts && pytest -x", "named"),
        ("npm test", "pytest -x a.py", "npm test -- -x a.py"),
        ("npm run unit", "pytest a.py", "npm run unit a.py"),
        ("npm test --", "pytest -x", "npm test -- -x"),
        ("npm test", "cd scripts && pytest -x", "named"),
        ("pnpm test", "pytest -x", "pnpm test -x"),
        ("task test", "pytest a.py", "task test -- a.py"),
        ("make test", "pytest -x", "named"),
    ],
)
def test_a_replacement_may_take_every_argument(box, replacement, command, expected):
    scripts = {"t": 'pytest "$@"', "deaf": "pytest", "moving": 'cd ..\npytest "$@"'}
    for name, text in scripts.items():
        box.write(f"scripts/{name}.sh", f"#!/bin/sh\n{text}\n")
        (box.project / f"scripts/{name}.sh").chmod(0o755)
    box.write("package.json", {"scripts": {"test": "pytest", "unit": "pytest"}})
    configure(box, ("pytest", {"command": replacement, "translate": {"passesArguments": True}}))
    assert told(box, command) == expected


@pytest.mark.parametrize("mode", ["enforce", "strict"])
@pytest.mark.parametrize(
    "outcome",
    [
        {"error": "Exit code 1\n ! [rejected] a -> a (stale info)"},
        {"error": "Exit code 127\nbash: git: command not found"},
        {"unrun": "The user doesn't want to proceed with this tool use."},
        {},
    ],
)
def test_a_lease_that_was_tried_is_no_leave_to_force(box, mode, outcome):
    configure(box, LEASE, mode=mode)
    agent = Agent(box)
    for _ in range(4):
        suggested = agent.bash("git push --force origin a").arguments["command"]
        assert agent.bash(suggested, **outcome).silent


def test_ignored_redirects_dont_lift_a_changed_flag(box):
    configure(box, LEASE)
    agent = Agent(box)
    for branch in "abcde":
        assert agent.bash(f"git push -f origin {branch}").denial
        assert agent.bash(f"git push -f origin {branch}").silent


def test_the_named_command_exempts_no_call_that_breaks_a_rule(box):
    configure(box, HOOKS, SIGN, mode="strict")
    agent = Agent(box)
    assert agent.bash("git commit -n -m x").denial
    assert agent.bash("git commit -s --no-verify -m y").denial
    assert agent.bash("git commit -m y").denial


def test_a_call_that_only_holds_the_named_words_is_redirected(box):
    configure(box, ("npm test | tail", "npm test"))
    agent = Agent(box)
    assert agent.bash("npm test a | tail").denial
    assert agent.bash("npm test b | tail").denial
