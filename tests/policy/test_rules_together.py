"""Rules as teams write them: several on one command, and in projects with runners and many folders."""

import os
import random

import pytest

from tests.matching.support import make_repository
from tests.support.agent import Agent

pytestmark = pytest.mark.slow

PROGRAMS = "alembic cargo docker go make mvn npm npx pnpm rg terraform uv"
LEASE = ["git push --force", "--use", "git push --force-with-lease"]
NOT_ON_MAIN = ["git commit", "--never", "--branch", "main"]
PLAN_FIRST = ["terraform apply", "--after", "terraform plan"]
SECRETS = ["--path", "secrets/**", "--path", "*.pem", "--reads", "--never"]


@pytest.fixture
def answer(box, cli):
    """Add rules with `add-route`, and return the answer to one command."""
    make_repository(box)
    for name in PROGRAMS.split():
        box.program(name)
    box.write("Makefile", "lint:\n\ttrue\n")
    box.write("pyproject.toml", '[project]\nname = "a"\nversion = "1"\ndependencies = ["alembic", "ruff"]\n')
    box.write("web/package.json", {"name": "@acme/web", "scripts": {"test": "vitest"}})
    for name in ("uv.lock", "envs/dev/main.tf", "secrets/key", "a.pem", "mvnw", "shop/migrations/first.py"):
        box.write(name, "")
    for name in ("vitest", "biome"):
        os.chmod(box.write(f"node_modules/.bin/{name}", "#!/bin/sh\n"), 0o755)

    def run(rules, command):
        for rule in rules:
            assert cli("add-route", *rule).code == 0
        return Agent(box).bash(command)

    return run


@pytest.mark.parametrize(
    ("rule", "command", "is_stopped"),
    [
        (["prisma db push", "--use", "pnpm db:migrate"], "pnpm exec prisma db push", True),
        (["alembic downgrade", "--use", "uv run alembic upgrade head"], "uv run alembic downgrade -1", True),
        (["black", "--use", "uv run ruff format"], "uv run black .", True),
        (["ruff", "--use", "uv run ruff"], "uv run --frozen ruff check", False),
        (["python -m ruff", "--use", "uv run ruff"], "uv run python -m ruff check", False),
        (["python", "--use", "uv run"], "uv run python app.py", False),
        (["npm install", "--use", "npm ci"], "npm install lodash", False),
        (["npm install", "--use", "npm ci"], "npm install --omit dev", True),
        (NOT_ON_MAIN, "git switch -c feature/x; git commit -am x", True),
        (NOT_ON_MAIN, "git checkout -b feature/x 2>&1 | tail -1 && git commit -am x", True),
        (NOT_ON_MAIN, "git switch -c feature/x && git commit -am x", False),
        (NOT_ON_MAIN, "git switch -c new; git commit -am x", False),
        (["pnpm add", "--never"], "pnpm i -D lodash", True),
        (["pnpm add", "--never"], "pnpm install --filter web", False),
        (["mvn deploy", "--never"], "mvn -pl deploy test", False),
        (["mvn -DskipTests", "--never"], "mvn package -DskipTests=false", False),
        (["mvn -DskipTests", "--never"], "mvn package -DskipTests=true", True),
        (["cargo update", "--never", "--except", "cargo update -p"], "cargo update --package serde", False),
        (["terraform plan", "--use", "terraform plan -out=plan"], "terraform plan -out plan", False),
        (["terraform apply", "--never", "--in", "envs/dev"], "terraform -chdir=envs/dev apply", True),
        (["prisma migrate", "--never", "--in", "web"], "pnpm --filter @acme/web exec prisma migrate", True),
        (["prisma migrate", "--never", "--in", "web"], "pnpm --filter api exec prisma migrate", False),
        (["npm run build", "--never", "--in", "web"], "npm run build --workspaces", True),
        (["HUSKY=0 git commit", "--never"], "export HUSKY=0 && git commit -m x", True),
        (["HUSKY=0 git commit", "--never"], "export HUSKY=1; git commit -m HUSKY=0", False),
        (["RAILS_ENV=prod* rails", "--never"], "bin/rails db:migrate RAILS_ENV=production", True),
        (SECRETS, "ls *; du -sh */", False),
        (SECRETS, "cat *", True),
        (SECRETS, "ls secrets/*", True),
        (SECRETS, "cd secrets && ls *", True),
        (PLAN_FIRST, "cd envs/dev && terraform plan -out=plan && terraform apply plan", False),
        (PLAN_FIRST, "terraform plan && cd envs/dev && terraform apply", True),
        (["git commit", "--never", "--after", "npm test"], "cd web && npm test && git commit -am x", False),
        (["git push", "--after", "go test ./..."], "go test -race -count=1 ./... && git push", False),
        (["git push", "--after", "cargo clippy"], "cargo clippy --all-targets && git push", False),
        (["git push", "--after", "cargo test"], "cargo test --all-targets && git push", True),
    ],
)
def test_what_a_rule_stops(answer, rule, command, is_stopped):
    assert bool(answer([rule], command).denial) == is_stopped


@pytest.mark.parametrize(
    ("rule", "command", "ready"),
    [
        (
            ["cargo clippy", "--use", "cargo clippy --all-targets -- -D warnings"],
            "cargo clippy",
            "cargo clippy --all-targets -- -D warnings",
        ),
        (["cargo test", "--use", "cargo test --workspace"], "cargo test -p a", ""),
        (["alembic downgrade", "--use", "uv run alembic upgrade head"], "alembic downgrade base", ""),
        (["vitest", "--use", "vitest run"], "npx vitest", "npx vitest run"),
        (["eslint", "--use", "biome lint"], "pnpm exec eslint src", "pnpm exec biome lint src"),
        (
            ["npm publish", "--after", "npm test"],
            "cd web && npm publish",
            "cd web && npm test && npm publish",
        ),
        (PLAN_FIRST, "cd envs/dev && terraform apply", "cd envs/dev && terraform plan && terraform apply"),
    ],
)
def test_the_ready_command(answer, rule, command, ready):
    got = answer([rule], command)
    assert got.named == "Bash" and got.is_ready == bool(ready)
    assert not ready or got.arguments["command"] == ready


@pytest.mark.parametrize(
    ("rules", "command"),
    [
        (
            [["docker-compose", "--use", "docker compose"], ["docker compose down -v", "--never"]],
            "docker-compose down -v",
        ),
        ([["ava", "--use", "go test"], ["go test | tail", "--never"]], "ava 2>&1 | tail -20"),
        ([LEASE, ["git push --force-with-lease", "--never", "--branch", "main"]], "git push -f origin main"),
    ],
)
def test_a_ban_on_the_replacement_stops_the_same_work_in_the_old_spelling(answer, rules, command):
    denial = answer(rules, command).denial
    assert "This rule is firm" in denial and "Arguments" not in denial and "go through" not in denial


def test_a_ban_on_the_replacements_program_says_nothing_of_the_call(answer):
    assert answer([["make", "--use", "go run build.go"], ["go", "--never"]], "make lint").silent


@pytest.mark.parametrize(
    ("rule", "command", "ready"),
    [
        ([*LEASE, "--mode", "strict"], "git push -f origin x", "git push --force-with-lease origin x"),
        (["git push", "--after", "make lint"], "git push", "make lint && git push"),
    ],
)
def test_a_call_is_corrected_before_the_user_is_asked_about_it(box, answer, rule, command, ready):
    assert answer([["git push", "--ask"], rule], command).arguments["command"] == ready
    assert "Ask the user" in Agent(box).bash(ready).question


def test_the_prompt_names_an_ordinary_rule_that_the_call_breaks_too(answer):
    question = answer([["git push", "--ask"], LEASE], "git push -f origin x").question
    assert "Ask the user" in question and "`git push --force-with-lease`" in question


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        (NOT_ON_MAIN, "git switch -c new && git commit"),
        (["git commit", "--never", "--after", "make lint"], "make lint && git commit"),
        (["git commit", "--never", "--except", "A=1 git commit"], "A=1 git commit"),
    ],
)
def test_a_swapped_command_is_judged_with_the_rest_of_its_call(answer, rule, command):
    got = answer([rule, ["git commit", "--use", "git commit -s"]], command)
    assert got.arguments["command"] == f"{command} -s"


def test_a_ban_on_a_wrapped_command_says_nothing_of_the_bare_one(answer):
    rules = [["alembic upgrade", "--use", "uv run {}"], ["uv run alembic upgrade", "--never"]]
    assert answer(rules, "alembic upgrade head").silent


def test_the_user_is_asked_once_about_a_swapped_command(box, answer):
    answer([["make", "--use", "go run build.go"], ["go run build.go deploy", "--ask"]], "ls")
    os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
    agent = Agent(box)
    assert all("Ask the user now" in agent.bash("make deploy").denial for _ in range(2))
    agent.prompt("Yes")
    assert agent.bash(agent.bash("make deploy").arguments["command"]).silent


LINT_FIRST = ["git commit", "--after", "make lint"]
STAGE_BY_NAME = ["git add --all", "--message", "stage files by name"]
IN_CI = ["pnpm test", "--use", "CI=true pnpm test"]


@pytest.mark.parametrize(
    ("rules", "first", "second", "told"),
    [
        ([["git push", "--after", "make lint"], LEASE], "git push", "git push -f", "--force-with-lease"),
        ([LINT_FIRST], "git commit -m a", "git commit -m b", "make lint"),
        (
            [LINT_FIRST, STAGE_BY_NAME],
            "git add -A && git commit -m a",
            "git add a && git commit -m a",
            "make lint",
        ),
        (
            [["git commit", "--after", "make lint && go vet"], STAGE_BY_NAME],
            "git commit -m a",
            "make lint && go vet && git add -A && git commit -m a",
            "by name",
        ),
        ([["ava", "--use", "pnpm test"], IN_CI], "cd web && ava --tap", "cd web && pnpm test", "CI=true"),
        (
            [["--path", "*.pem", "--use", "make lint"], ["ava", "--use", "go test"]],
            "rm a.pem",
            "rm a.pem && ava",
            "go test",
        ),
        ([["ava", "--use", "go test"], STAGE_BY_NAME], "ava", "ava && git add -A", "by name"),
    ],
)
def test_a_changed_call_is_held_to_every_rule_but_its_very_repeat_passes(
    box, answer, rules, first, second, told
):
    answer(rules, "ls")
    agent = Agent(box)
    assert agent.bash(first).denial
    assert told in agent.bash(second).denial
    assert agent.bash(second).silent


def test_an_agent_that_never_sends_the_same_call_twice_gets_through_in_the_end(box, answer):
    answer([LINT_FIRST], "ls")
    agent = Agent(box)
    assert [bool(agent.bash(f"git commit -m {text}").denial) for text in "abcd"] == [True, True, True, False]


@pytest.mark.parametrize(
    ("command", "ready"),
    [
        ("ruff check && git commit", "make lint && git commit"),
        ("ruff check; git commit", "make lint; make lint && git commit"),
        ("ruff check && touch a && git commit", "make lint && touch a && make lint && git commit"),
    ],
)
def test_a_check_that_a_swap_brings_is_not_run_twice(answer, command, ready):
    assert answer([["ruff check", "--use", "make lint"], LINT_FIRST], command).arguments["command"] == ready


def test_a_swap_that_is_let_through_does_not_pass_for_the_check(box, answer):
    answer([["ruff check", "--use", "make lint"], [*LINT_FIRST, "--mode", "strict"]], "ls")
    agent = Agent(box)
    assert all(agent.bash("ruff check && git commit").denial for _ in range(3))


def test_the_check_in_a_ready_command_obeys_another_rule(answer):
    got = answer([["make lint", "--use", "CI=1 make lint"], LINT_FIRST], "git commit")
    assert got.arguments["command"] == "CI=1 make lint && git commit"


def test_a_rule_with_only_a_message_holds_again_once_the_agent_has_moved_on(box, answer):
    answer([STAGE_BY_NAME], "ls")
    agent = Agent(box)
    commands = ["git add -A", "git add a", "git commit", "git add -A", "git status", "git add -A"]
    assert [bool(agent.bash(command).denial) for command in commands] == [
        True,
        False,
        False,
        True,
        False,
        False,
    ]


def test_a_command_that_the_agent_must_write_comes_with_the_rules_on_it(answer):
    got = answer([["ava", "--use", "pnpm test"], IN_CI], "cd web && ava --tap")
    assert not got.is_ready and "`CI=true pnpm test`" in got.denial


def test_the_agent_hears_of_one_replacement_for_a_command(answer):
    denial = answer(
        [["ava", "--use", "go test"], ["ava", "--use", "cargo test", "--in", "web"]], "cd web && ava -x"
    ).denial
    assert ("`go test`" in denial) != ("`cargo test`" in denial)


def test_a_package_for_one_workspace_is_not_sent_to_the_root(box, cli, answer):
    box.write("package.json", {"name": "root"})
    box.write("pnpm-workspace.yaml", "packages: [web]")
    box.write("pnpm-lock.yaml", "lockfileVersion: '9.0'")
    cli("add-pack", "pnpm")
    assert "`pnpm add -w`" in answer([], "npm install left-pad").denial
    assert "`pnpm add`" in answer([], "npm install lodash -w web").denial


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        (["--path", "migrations/**", "--never"], '--path "**/migrations/**"'),
        (["--path", "**/migrations/**", "--never"], ""),
        (["--path", "secrets/**", "--never"], ""),
        (["mvn deploy", "--never"], "doesn't cover `./mvnw deploy`"),
        (["mvn", "--never"], ""),
        (["git commit", "--never", "--after", "npm test"], "can't run from the project's root"),
        (["git commit", "--never", "--branch", "origin/main"], 'give just "main"'),
    ],
)
def test_the_user_is_told_where_a_new_rule_would_miss(answer, cli, rule, warning):
    told = cli("add-route", *rule).err
    assert warning in told and bool(told) == bool(warning)


TEAM_RULES = [
    LINT_FIRST,
    STAGE_BY_NAME,
    LEASE,
    ["git commit", "--use", "git commit -s"],
    ["git push", "--after", "make lint && go vet"],
    ["ruff check", "--use", "make lint"],
    ["ava", "--use", "go test"],
    ["go test", "--use", "CI=1 go test"],
    ["make lint", "--use", "CI=1 make lint"],
    ["go test | tail", "--never"],
    ["--path", "*.pem", "--use", "make lint"],
]
STEPS = (
    "git commit -m a,git commit -m b,git push,git push -f,git add -A,ruff check,ava,ava -x,ava | tail,"
    "go test,make lint,go vet,rm a.pem,cd web,touch a"
).split(",")


@pytest.mark.parametrize("seed", range(4))
def test_in_a_random_session_each_ready_call_and_each_repeat_goes_through(box, answer, seed):
    generator = random.Random(seed)
    answer(generator.sample(TEAM_RULES, 7), "ls")
    tried = set()
    for session in range(4):
        agent = Agent(box, session=f"session {session}")
        for _ in range(12):
            steps = generator.sample(STEPS, generator.randint(1, 3))
            command = generator.choice([" && ", "; "]).join(steps)
            got = agent.bash(command, error=generator.choice([None, "Exit code 1"]))
            if not got.denial or "is firm" in got.denial:
                continue
            follows = got.is_ready and generator.random() < 0.5
            tried.add(follows)
            if follows:
                command = got.arguments["command"]
            assert not agent.bash(command).denial, command
    assert tried == {True, False}


@pytest.mark.parametrize("command", ["bash -c 'ava -x'", "if true; then ava -x; fi", "echo a | xargs ava"])
def test_a_ban_on_all_of_a_replacement_stops_no_nested_command(answer, command):
    assert answer([["ava", "--use", "go test"], ["go", "--never"]], command).silent
