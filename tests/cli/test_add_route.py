"""`add-route` writes every shape of rule, with examples that hold, and refuses those that make no sense."""

import json
import shlex

import pytest

from router.config.packs import shipped_packs
from router.config.textfile import blanked
from tests.support.agent import Agent

CONFIG = "tool-router/tool-router.json"
# The arguments, the rule's name, and the rule in words.
RULES = [
    ('"git commit --no-verify" --never', "no-git-commit-no-verify", "Never run `git commit --no-verify`."),
    ('"git push" --ask', "ask-git-push", "Ask the user before you run `git push`."),
    ('"git push" --never --branch main', "no-git-push-on-main", "Never run `git push` on the branch `main`."),
    (
        '"git stash" --never --except "git stash list"',
        "no-git-stash",
        "Never run `git stash` (except `git stash list`).",
    ),
    ('--path "dist/**" --use "npm run build"', "dist", "Use `npm run build` for changes to `dist/**`."),
    (
        '--path "migrations/**" --existing --never',
        "no-existing-migrations",
        "Never change a committed file like `migrations/**`.",
    ),
    ('--path "*.md" --new --ask', "ask-new-md-files", "Ask the user before you make a new file like `*.md`."),
    (
        '--path "secrets/**" --reads --never',
        "no-reading-secrets",
        "Never read or change a file like `secrets/**`.",
    ),
    ('"git commit" --use "git commit -s"', "git-commit", "Use `git commit -s` for `git commit`."),
    (
        '"git push --force" --use "git push --force-with-lease" --name lease',
        "lease",
        "Use `git push --force-with-lease` for `git push --force`.",
    ),
    ('"pnpm lint" --use "CI=true pnpm lint"', "pnpm-lint", "Use `CI=true pnpm lint` for `pnpm lint`."),
    ('"npm test" --use "xvfb-run -a {}"', "npm-test", "Use `xvfb-run -a ...` for `npm test`."),
    (
        "pytest --use scripts/run_tests.sh --pass-arguments",
        "pytest",
        "Use `scripts/run_tests.sh` for `pytest`.",
    ),
    (
        '"git commit" --after "make lint"',
        "git-commit-after-make-lint",
        "Run `make lint` before `git commit`.",
    ),
    ('"bun test | tail" --never', "no-bun-test-tail", "Never run `bun test | tail`."),
]
MORE_RULES = [
    ('"make deploy*" --ask', "ask-make-deploy", "Ask the user before you run `make deploy*`."),
    ("WebSearch --never", "no-websearch", "Never use `WebSearch`."),
    ("mcp__github --ask", "ask-mcp-github", "Ask the user before you use `mcp__github__*`."),
    ('TodoWrite --use "bd create"', "todowrite", "Use `bd create` for calls to `TodoWrite`."),
    ("yarn --never --use pnpm", "no-yarn", "Never run `yarn`; use `pnpm` instead."),
    ("cargo --never --in web", "no-cargo-in-web", "Never run `cargo` in the folder `web`."),
    ('"git commit" --never --branch "release/*"', "no-git-commit-on-release", "on the branch `release/*`."),
    ('--path "docs/**" --except "*.txt" --never', "no-docs", "like `docs/**` (except `*.txt`)."),
    ('Write --path "src/**" --ask', "ask-write-src", "change a file like `src/**` with `Write`."),
    ('rm --path "data/**" --never', "no-rm-data", "Never change a file like `data/**` with `rm`."),
    ('"rm -rf /" --never', "no-rm-rf", "Never run `rm -rf /`."),
    ("Read --path Cargo.lock --never", "no-read-cargo-lock", "a file like `Cargo.lock` with `Read`."),
    ('"git clean" --except=-n --mode NEVER', "no-git-clean", "(except `git clean -n`)."),
]


@pytest.fixture
def add(cli):
    return lambda arguments: cli("add-route", *shlex.split(arguments))


def routes_in(box):
    return json.loads(blanked(box.read(CONFIG)))["routes"]


@pytest.mark.parametrize(("arguments", "name", "words"), RULES + MORE_RULES)
@pytest.mark.slow
def test_a_rule_takes_one_command_and_comes_with_examples_that_hold(box, cli, add, arguments, name, words):
    result = add(arguments)
    assert result.code == 0, result.err
    assert f"The rule {name}: " in result.out and words in result.out
    assert "It passes, and the agent is told nothing." in result.out
    (route,) = routes_in(box)
    assert [bool(example.get("passes")) for example in route["examples"]] == [False, True]
    assert cli("test-routes").out == "Examples: 2. Missed: 0.\n"


@pytest.mark.slow
def test_all_rules_hold_together_beside_every_pack_and_are_added_once(box, cli, add):
    cli("install-hooks")
    cli("add-pack", *shipped_packs())
    for arguments, *_ in RULES:
        assert add(arguments).code == 0, arguments
    text = box.read(CONFIG)
    for arguments, *_ in RULES:
        assert add(arguments).code == 0 and box.read(CONFIG) == text
    for check in (["validate-config", "--strict"], ["test-routes"], ["sync-docs", "--check"]):
        result = cli(*check)
        assert result.code == 0, result.out

    section = box.read("CLAUDE.md")
    briefing = Agent(box).start().context
    assert "not bans" not in section
    for _, _, words in RULES:
        if not words.startswith("Use"):
            assert words in section and words in briefing
    for told in (section, briefing):
        assert told.rindex("Never ") < told.index("Ask the user before") < told.index("Run `make lint`")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--never", "needs a command, a tool or --path"),
        ("make", "needs --use"),
        ("make --never --ask", "contradict"),
        ("make --never --mode advise", "contradict"),
        ("make --mode nevr", 'did you mean "never"'),
        ("--path a --existing --new --never", "contradict"),
        ("make --existing --never", "--existing needs --path"),
        ("make --never --pass-arguments", "needs --use"),
        ("make --use just --pass-arguments --no-arguments", "contradict"),
        ("make --use just --after lint", "contradict"),
        ('"dist/**" --never', '--path "dist/**"'),
        ('"*.md" --never', "--path"),
        (".env --never", "--path"),
        ("Websearch --never", 'did you mean "WebSearch"'),
        ("cat --path .env --never", "add --reads"),
        ("make --use make", "can never fire"),
        ("Write --use Edit", "count as one tool"),
        ('"git stash" --never --except git', "can never fire"),
        ('"git stash" --never --except list', '--except "git stash list"'),
        ('--path "dist/**" --never --except "dist/**"', "can never fire"),
        ('--path "dist/js/**" --never --except "dist/**"', "can never fire"),
        ('"make && make install" --never', "can never fire"),
        ('"make |" --never', "can never fire"),
        ('make --after "make lint" --name x --except make', "can never fire"),
        ('"make lint" --after "make lint"', "can never fire"),
        ('"git push" --never --branch "a b"', "not the name of a branch"),
        ("make --never --in ../elsewhere", "outside the project"),
        ('--path "../x/**" --never', "outside the project"),
        ('--path "*.{js,ts}" --never', "repeat --path"),
    ],
)
@pytest.mark.slow
def test_a_senseless_rule_is_refused_and_nothing_is_written(box, add, arguments, words):
    result = add(arguments)
    assert result.code == 1 and words in result.err
    assert not (box.project / CONFIG).exists()


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("dist/**", "web/dist/**"),
        ("./dist/", "web/dist"),
        ("*.md", "web/**/*.md"),
        ("a.sql", "web/a.sql"),
        ("../README.md", "./README.md"),
        ("{project}/docs/**", "docs/**"),
    ],
)
@pytest.mark.slow
def test_paths_are_stored_relative_to_the_project(box, cli, monkeypatch, given, stored):
    box.write("web/a.txt", "")
    monkeypatch.chdir(box.path("web"))
    assert cli("add-route", "--path", given.format(project=box.project), "--never").code == 0
    assert cli("add-route", "make", "--in", ".", "--never").code == 0
    on_files, on_make = routes_in(box)
    assert (on_files["match"]["writes"], on_make["match"]["folders"]) == ([stored], ["web"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("wider", ['uv --use "uv --offline"', "uv --use pdm", "uv --message no"])
@pytest.mark.slow
def test_a_narrower_rule_beside_a_wider_one_fires_and_is_no_fault(box, cli, add, wider, order):
    box.program("uv")
    for arguments in [wider, '"uv run" --use "uv run --frozen"'][::order]:
        assert add(arguments).err == ""
    assert cli("validate-config", "--strict").code == 0
    # Where both rules only add a flag, one suggestion obeys them both.
    start = "uv --offline" if "--offline" in wider else "uv"
    assert Agent(box).bash("uv run app.py").arguments == {"command": f"{start} run --frozen app.py"}


def test_a_replacement_that_a_firm_rule_forbids_is_warned_of(cli, add):
    add('make --use "npm run build"')
    assert add('npm --never --except "npm run"').err == ""
    assert "which the firm rule no-npm-run forbids" in add('"npm run" --never').err


def test_the_same_rule_is_not_added_again_with_another_message(add):
    add("make --never")
    assert "no-make is the same" in add("make --never --message why").err


def test_a_default_name_is_never_that_of_a_packs_rule(box, add):
    taken = next(iter(shipped_packs()["rg"].routes))["operation"]
    assert add(f"{taken} --use other").code == 0
    assert routes_in(box)[0]["operation"] == f"{taken}-to-other"


def test_a_rules_name_never_stands_in_for_its_reason(box, add):
    box.program("just")
    add("make --use just --name xyzzy")
    reason = Agent(box).bash("make").denial
    assert "it is preferred here for `make`" in reason and "xyzzy" not in reason
