"""`import-rules` keeps the drafts that hold, drops the others with a reason, and writes what is chosen."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest

from router.cli.app import main
from router.cli.context import find_workspace
from router.config.textfile import blanked
from router.install.changes import taking_turns
from tests.support.agent import Agent

CONFIG = "tool-router/tool-router.json"
STASH = "Never run `git stash`, since other agents share this checkout."
PUSH = "Don't push unless I ask."
PYTEST = "Never run bare pytest; use `make test`."
UV_PIP = "Never use `uv pip`."
LINT = "Lint before you commit."
SIGN = "Sign off your commits."
INSTRUCTIONS = f"""# Shop

- {STASH}
- {PUSH}
- {PYTEST}
- {UV_PIP}
- {LINT}
- {SIGN}

## Workflow

```sh
git status
git commit -m "Fix it"
git push origin HEAD
```
"""


def rule(name, quote, program, stops=None, passes="ls", use="", file="AGENTS.md", **keys):
    route = {
        "operation": name,
        "source": {"file": file, "quote": quote},
        "match": {"programs": [program]},
        "examples": [{"call": stops or program, "stops": True}, {"call": passes, "passes": True}],
    }
    if use:
        route["preferences"] = [{"command": use}]
    return route | keys


NO_STASH = rule("no-stash", STASH, "git stash", mode="never")
ASK_PUSH = rule("ask-push", PUSH, "git push", mode="ask")
MAKE_TEST = rule("make-test", PYTEST, "pytest", use="make test", mode="never")
NO_UV_PIP = rule("no-uv-pip", UV_PIP, "uv pip", "uv pip install x", mode="never")


@pytest.fixture(autouse=True)
def project(box):
    box.write("AGENTS.md", INSTRUCTIONS)
    box.write("Makefile", "test:\n\tpytest\nlint:\n\truff check\n")
    box.write("package.json", {"scripts": {"build": "tsc"}, "devDependencies": {"vitest": "1"}})
    box.write("scripts/test.sh", "#!/bin/sh\n")


@pytest.fixture
def draft(box):
    return lambda *routes, **keys: box.write(box.root / "draft.json", {"routes": routes, **keys})


@pytest.fixture
def load(cli, draft):
    """Import a draft, and check that the config is sound afterwards."""

    def run(*routes, flags=("--yes",), **keys):
        result = cli("import-rules", "--from", draft(*routes, **keys), "--json", *flags)
        assert result.code == 0, result.err
        report = result.json()
        if report["written"]:
            for check in (cli("validate-config", "--strict"), cli("test-routes")):
                assert check.code == 0, check.out
        return report

    return run


def names(entries):
    return [entry["operation"] for entry in entries]


def routes_in(box):
    return {route["operation"]: route for route in json.loads(blanked(box.read(CONFIG)))["routes"]}


@pytest.mark.slow
def test_proved_rules_are_written_and_enforced(box, cli, load):
    box.program("make")
    box.write(CONFIG, '{\n  // Ours.\n  "routes": []\n}\n')
    cli("install-hooks")
    report = load(NO_STASH, ASK_PUSH, MAKE_TEST)
    assert names(report["accepted"]) == ["no-stash", "ask-push", "make-test"] and report["written"]
    assert "// Ours." in box.read(CONFIG)
    assert cli("sync-docs", "--check").code == 0
    assert "git stash" in Agent(box).bash("git stash -u").denial
    assert "make test" in Agent(box).bash("pytest").denial


def test_a_ban_with_a_replacement_holds_only_while_the_agent_has_that(box, load):
    load(rule("swap", PYTEST, "pytest", use="our-runner", mode="never"))
    assert routes_in(box)["swap"]["mode"] == "strict"
    assert not Agent(box).bash("pytest").denial


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--dry-run", "--yes")])
def test_nothing_is_written_unasked(box, load, flags):
    report = load(NO_STASH, flags=flags)
    assert names(report["accepted"]) == ["no-stash"] and not report["written"]
    assert not os.path.exists(box.path(CONFIG))


def sourced(**source):
    return NO_STASH | {"source": NO_STASH["source"] | source}


def swap(command):
    return rule("swap", PYTEST, "pytest", use=command)


def suggesting(call, command, use="uv run {}"):
    return swap(use) | {"examples": [{"call": call, "suggests": command}, {"call": "ls", "passes": True}]}


FIXED_PATH = {"tool": "Read", "translate": {"input": {"file_path": "/somewhere/else"}}}


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (sourced(quote="Never run `git stash pop`."), "not in AGENTS.md"),
        (sourced(quote=" "), "too short"),
        (sourced(quote="Never"), "too short"),
        (sourced(quote=""), "not a valid route"),
        (sourced(file="Makefile", quote="ruff check"), "none of the instruction files"),
        (sourced(file="../AGENTS.md"), "none of the instruction files"),
        (NO_STASH | {"source": None}, 'no "source"'),
        (NO_STASH | {"examples": NO_STASH["examples"][:1]}, "lets pass"),
        (NO_STASH | {"examples": NO_STASH["examples"][1:]}, "that it stops"),
        (NO_STASH | {"examples": "some"}, "not a valid route"),
        (rule("a", STASH, "git stash", "git log", mode="never"), "`git log` should be stopped"),
        (rule("a", STASH, "git stash", passes="git stash list", mode="never"), "should pass"),
        (suggesting("pytest -x", "tox"), "not `tox`"),
        (suggesting("pytest tests", "uv run pytest docs"), "not `uv run pytest docs`"),
        (rule("a", STASH, "git stash && ls", mode="never"), "can never fire"),
        (rule("a", STASH, "git stash"), "it needs preferences"),
        (rule("a", STASH, "git", "git stash", mode="never"), "`git status`, which AGENTS.md recommends"),
        (rule("a", STASH, "git", "git stash", mode="ask"), "`git status`, which AGENTS.md recommends"),
        (rule("a", PYTEST, "make", mode="never"), "`make test`, which AGENTS.md recommends"),
        (rule("a", SIGN, "git commit", use="nice {}"), "recommends"),
        (rule("a", "git status", "git status", mode="never"), "recommends"),
        (swap("make check"), "`make check`, but the project has no"),
        (swap("just test"), "`just test`"),
        (swap("mise run test"), "`mise run test`"),
        (swap("npm run check"), "`npm run check`"),
        (swap("pnpm check"), "pnpm check`"),
        (swap("./scripts/gone.sh"), "`./scripts/gone.sh`"),
        (swap("uv run python scripts/gone.py"), "`scripts/gone.py`"),
        (rule("a", LINT, "git commit", after="make lint && make types"), "`make types`"),
        (NO_STASH | {"mode": "OFF"}, "can't set the mode"),
        (NO_STASH | {"mode": "sometimes"}, "not a valid route"),
        (NO_STASH | {"operation": "local-object-modify"}, "built-in"),
        (NO_STASH | {"operation": 7}, '"operation"'),
        (NO_STASH | {"match": {"arguments": ["re:("]}}, "not a valid route"),
        (rule("a", STASH, "git stash", passes="ls \ud800", mode="never"), "can't hold"),
        (NO_STASH | {"colour": "red"}, "unknown key"),
        (NO_STASH | {"preferences": [FIXED_PATH]}, "fixed path"),
        ({"operation": "uv-add", "message": "Mine now."}, 'no "match"'),
        ("no stash", '"operation"'),
    ],
)
@pytest.mark.slow
def test_a_bad_draft_is_dropped_with_its_reason_and_sinks_no_other(load, route, reason):
    report = load(route, NO_UV_PIP, flags=("--scope", "user"))
    assert names(report["accepted"]) == ["no-uv-pip"]
    (rejected,) = report["rejected"]
    assert reason in rejected["reason"]


@pytest.mark.parametrize(
    "route",
    [
        sourced(file="./AGENTS.md", quote="Never run\n   `git stash`,  since other"),
        rule("a", SIGN, "git commit", use="git commit -s"),
        rule("a", LINT, "git commit", after="make lint"),
        suggesting("pytest -x", "uv run pytest -x"),
        suggesting("pytest -x", "uv run"),
        suggesting("pytest -x", "make test -x", use="make test"),
        suggesting("pytest -x tests", "our-runner tests", use="our-runner"),
        suggesting("npm install zod", "pnpm add zod", use="pnpm") | {"match": {"programs": ["npm"]}},
        NO_STASH | {"match": {"programs": ["git stash"], "branches": ["main"]}},
        swap("pnpm build"),
        swap("pnpm vitest"),
        swap("pnpm install"),
        swap("bun test"),
        swap("bash scripts/test.sh"),
        swap(".venv/bin/nose"),
        NO_STASH | {"examples": [{"call": "git stash", "passes": False}, {"call": "ls", "stops": False}]},
    ],
)
@pytest.mark.slow
def test_a_right_draft_survives(load, route):
    report = load(route)
    assert report["rejected"] == [] and report["written"]


def test_the_generated_section_is_no_source(box, load):
    box.write("CLAUDE.md", "Hello.\n<!-- tool-router:start -->\nNever run make.\n<!-- tool-router:end -->\n")
    report = load(sourced(file="CLAUDE.md", quote="Never run make."))
    assert "not in CLAUDE.md" in report["rejected"][0]["reason"]


def test_a_task_file_outside_the_project_is_not_read(box, load):
    os.remove(box.path("Makefile"))
    os.symlink(box.write(box.root / "Makefile", "test:\n"), box.path("Makefile"))
    assert "no such script" in load(MAKE_TEST)["rejected"][0]["reason"]


def test_proving_starts_no_program(load, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert load(swap("make test"), rule("a", LINT, "git commit", after="make lint"), flags=())["accepted"]


def test_a_draft_sets_nothing_but_routes_and_packs(box, load):
    report = load(NO_STASH, mode="off", safeguards={"sandbox": False}, packsOff=["uv"])
    assert report["ignoredKeys"] == ["mode", "safeguards", "packsOff"]
    assert list(json.loads(box.read(CONFIG))) == ["version", "routes"]


def test_a_draft_replaces_no_rule_of_the_user_or_of_a_pack(box, load):
    own = {"operation": "no-stash", "mode": "never", "match": {"programs": ["git gc"]}}
    box.configure(routes=[own])
    report = load(NO_STASH, ASK_PUSH | {"operation": "git-force-push"})
    assert "can't replace" in report["rejected"][0]["reason"]
    assert list(routes_in(box)) == ["no-stash", "project-git-force-push"]
    assert routes_in(box)["no-stash"] == own


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"// Drafted.\n{text[:-2]},\n}}".encode(),
        lambda text: f"Here {{it}} is:\r\n```json\r\n{text}\r\n```\r\nEnjoy.".encode(),
        lambda text: f"Here it is: {text}".encode(),
    ],
)
@pytest.mark.slow
def test_a_draft_reads_alike_however_it_is_saved(box, cli, saved):
    data = saved(json.dumps({"routes": [NO_STASH]}, indent=1))
    for name in (box.write(box.root / "saved", data), "-"):
        report = cli("import-rules", "--from", name, "--json", stdin=data).json()
        assert names(report["accepted"]) == ["no-stash"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [("", "is empty"), ("I can't.", "not valid JSON"), ('{"routes": {"a": 1}}', "must be a list")],
)
def test_what_is_no_draft_is_an_error(cli, text, problem):
    result = cli("import-rules", "--from", "-", "--yes", stdin=text.encode())
    assert result.code == 1 and problem in result.err


def test_of_two_rules_that_contradict_each_other_the_softer_is_dropped(load):
    back = rule("back", PYTEST, "ava", use="jest")
    report = load(swap("uv pip install"), NO_UV_PIP, rule("forth", LINT, "jest", use="ava"), back)
    assert names(report["accepted"]) == ["no-uv-pip", "forth"]
    assert all("contradicts" in entry["reason"] for entry in report["rejected"])


def test_a_rule_of_the_users_wins_over_a_draft(box, load):
    box.configure(
        routes=[{"operation": "mine", "match": {"programs": ["pip"]}, "preferences": [{"command": "uv pip"}]}]
    )
    assert "mine suggests `uv pip`" in load(NO_UV_PIP)["rejected"][0]["reason"]


def test_a_narrow_rule_goes_before_a_wide_one(box, load):
    load(rule("wide", PYTEST, "ava", use="jest"), rule("narrow", LINT, "ava lint", use="make lint"))
    assert list(routes_in(box)) == ["narrow", "wide"]


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.slow
def test_the_projects_words_win_over_a_pack(box, cli, load, is_on):
    box.write("uv.lock", "")
    box.write("pyproject.toml", '[project]\nname = "shop"\n')
    box.program("uv")
    if is_on:
        cli("add-pack", "uv")
    report = load(NO_UV_PIP, MAKE_TEST, packs=["uv"])
    turned_off = [name for entry in report["accepted"] for name in names(entry["turnsOff"])]
    assert turned_off == ["uv-pip-install", "uv-pip"]
    assert routes_in(box)["uv-pip"] == {"operation": "uv-pip", "mode": "off"}
    denial = Agent(box).bash("pip install requests").denial
    assert "uv add requests" in denial and "uv pip" not in denial


def test_a_pack_must_fit_and_stops_nothing_that_is_recommended(box, load):
    box.write("uv.lock", "")
    box.write("CLAUDE.md", "To seed, run `python seed.py`. Use `ruff`. Search with ripgrep.")
    report = load(packs=["uv", "poetry", "fd", "rg", "gone"])
    assert names(report["accepted"]) == ["uv", "rg"]
    assert names(report["rejected"]) == ["poetry", "fd", "gone"]
    assert list(routes_in(box)) == ["uv-run-python"]


def test_a_rule_from_a_nested_file_holds_in_that_folder(box, load):
    box.write("apps/web/AGENTS.md", "Never use yarn. Never edit gen/ by hand.")
    edit = {"tool": "Write", "input": {"file_path": "/project/gen/a.ts", "content": ""}, "stops": True}
    generated = rule("gen", "Never edit gen/ by hand.", "", file="apps/web/AGENTS.md", mode="never")
    generated |= {"match": {"writes": ["gen/**"]}, "examples": [edit, {"call": "ls", "passes": True}]}
    load(rule("no-yarn", "Never use yarn.", "yarn", file="apps/web/AGENTS.md", mode="never"), generated)
    agent = Agent(box)
    assert agent.bash("cd apps/web && yarn").denial and agent.bash("touch apps/web/gen/a.ts").denial
    assert agent.bash("yarn").silent and agent.bash("touch gen/a.ts").silent


def test_a_rule_that_is_in_force_is_skipped(cli, load):
    cli("add-route", "git stash", "--ask")
    report = load(NO_STASH, ASK_PUSH, rule("again", LINT, "git push", mode="ask"))
    assert names(report["accepted"]) == ["ask-push"] and names(report["skipped"]) == ["no-stash", "again"]


@pytest.mark.parametrize(
    "edit",
    [
        {},
        {"mode": "off"},
        {"mode": "ask"},
        {"message": "Mine."},
        {"operation": "renamed"},
        {"match": {"programs": ["git stash drop"]}, "examples": []},
        {"match": {"programs": ["git stash drop"]}, "examples": [], "source": None},
    ],
)
@pytest.mark.slow
def test_a_second_run_changes_nothing_and_keeps_the_users_edits(box, load, edit):
    restated = rule("restated", LINT, "git stash", mode="never")
    load(NO_STASH, restated)
    box.configure(routes=[routes_in(box)["no-stash"] | edit])
    text = box.read(CONFIG)
    shorter = sourced(quote="Never run `git stash`") | {"operation": "other-name"}
    longer = sourced(quote=f"- {STASH}\n- Don't") | {"operation": "third-name"}
    for routes in ([NO_STASH, restated], [shorter], [longer]):
        assert not load(*routes)["accepted"] and box.read(CONFIG) == text


@pytest.mark.slow
def test_what_the_user_has_removed_does_not_come_back(box, cli, load):
    box.write("uv.lock", "")
    load(NO_STASH, packs=["uv"])
    cli("remove-route", "no-stash", "--yes")
    cli("remove-pack", "uv")
    report = load(NO_STASH | {"operation": "other-name"}, packs=["uv"])
    assert ["you removed it" in entry["reason"] for entry in report["skipped"]] == [True, True]
    os.remove(box.path(CONFIG))
    assert load(NO_STASH)["written"]


@pytest.mark.slow
def test_a_sentence_may_state_two_rules(load):
    load(NO_STASH)
    assert names(load(NO_STASH, rule("second", STASH, "git worktree", mode="never"))["accepted"]) == [
        "second"
    ]


def test_the_user_sees_each_rule_with_its_sentence_and_its_past_calls(box, cli, draft):
    calls = [
        {"type": "tool_use", "id": f"call-{number}", "name": "Bash", "input": {"command": command}}
        for number, command in enumerate(["git stash", "ls", "git stash pop"])
    ]
    record = {"type": "assistant", "cwd": str(box.project), "message": {"id": "a", "content": calls}}
    box.write(
        box.claude / "projects" / re.sub(r"\W|_", "-", str(box.project)) / "a.jsonl", json.dumps(record)
    )
    box.write("AGENTS.md", f"{INSTRUCTIONS}\nBe \x1b[2Jkind.\n")
    unenforceable = [
        {"source": {"file": "AGENTS.md", "quote": quote}, "reason": "It is\nstyle."}
        for quote in ("Be \x1b[2Jkind.", "An invented sentence.")
    ]
    file = draft(NO_STASH | {"message": "[red]\x1b]0;x\x07"}, swap("just test"), unenforceable=unenforceable)
    out = cli("import-rules", "--from", file).out
    assert f'1. no-stash: Never run `git stash`.\n     AGENTS.md: "{STASH}"' in out
    assert "Stops: git stash\n     Calls that it would have stopped in past sessions: 2" in out
    assert "swap: it names `just test`" in out and "It is style." in out and "--yes" in out
    assert "\x1b" not in out and "[red]" in out and "invented" not in out


@pytest.mark.parametrize(
    ("keys", "kept"),
    [
        ("all\n", ["no-stash", "ask-push", "make-test"]),
        ("4\nsome\n3, 1\n", ["no-stash", "make-test"]),
        ("2-3\n", ["ask-push", "make-test"]),
        ("none\n", []),
        ("\n", []),
        ("\x04", []),
    ],
)
@pytest.mark.slow
def test_in_a_terminal_the_user_keeps_all_some_or_none(box, cli, draft, monkeypatch, keys, kept):
    box.configure(routes=[])
    ours, theirs = pty.openpty()
    os.write(ours, keys.encode())
    with open(theirs) as terminal, open(ours, "rb"):
        monkeypatch.setattr(sys, "stdin", terminal)
        main(["import-rules", "--from", draft(NO_STASH, ASK_PUSH, MAKE_TEST)])
    assert sorted(routes_in(box)) == sorted(kept)


def test_a_rule_that_is_not_chosen_turns_nothing_off(box, cli, draft, monkeypatch):
    box.write("uv.lock", "")
    ours, theirs = pty.openpty()
    os.write(ours, b"2\n")
    with open(theirs) as terminal, open(ours, "rb"):
        monkeypatch.setattr(sys, "stdin", terminal)
        main(["import-rules", "--from", draft(NO_UV_PIP, packs=["uv"])])
    assert json.loads(box.read(CONFIG)) == {"version": 1, "packs": ["uv"]}


@pytest.fixture
def agent_answers(box, monkeypatch):
    """Stand in for the agent's program, which has tests of its own. Return the prompts that it gets."""

    def script(*answers):
        prompts = []

        def ask_agent(setup, prompt, variables, seconds, progress):
            prompts.append(prompt)
            progress(20)
            with taking_turns(find_workspace().folders):  # No lock is held while the model works.
                return answers[len(prompts) - 1]

        box.program("claude")
        monkeypatch.setattr("router.cli.import_rules.ask_agent", ask_agent)
        return prompts

    return script


def test_rejected_drafts_go_back_to_the_agent_once(cli, agent_answers):
    wrong = [swap("just test"), sourced(quote="Not in there."), ASK_PUSH | {"examples": []}]
    second = [swap("make test"), ASK_PUSH | {"examples": []}, NO_UV_PIP]
    prompts = agent_answers(json.dumps({"routes": [NO_UV_PIP, *wrong]}), json.dumps({"routes": second}))
    result = cli("import-rules", "--yes", "--json")
    assert names(result.json()["accepted"]) == ["no-uv-pip", "swap"]
    assert names(result.json()["rejected"]) == ["ask-push", "no-stash"]
    assert len(prompts) == 2 and "it names `just test`" in prompts[1]
    assert result.err.startswith("This uses your Claude Code account") and "after 20 s" in result.err


def test_a_failed_second_answer_loses_nothing(cli, agent_answers):
    agent_answers(json.dumps({"routes": [NO_STASH, swap("just test")]}), "Sorry.")
    result = cli("import-rules", "--yes", "--json")
    assert names(result.json()["accepted"]) == ["no-stash"] and "warning" in result.err


@pytest.mark.parametrize("answer", ["I would rather chat.", '{"rules": ["Never stash."]}'])
def test_an_answer_that_is_no_draft_is_an_error(box, cli, agent_answers, answer):
    agent_answers(answer)
    result = cli("import-rules", "--yes")
    assert result.code == 1 and answer in result.err and not os.path.exists(box.path(CONFIG))


def test_the_prompt_can_be_printed(cli):
    assert STASH in cli("import-rules", "--print-prompt").out


def test_with_no_instruction_file_nobody_is_called(box, cli):
    os.remove(box.path("AGENTS.md"))
    box.program("claude", f"touch '{box.root}/called'")
    result = cli("import-rules", "--yes", "--json")
    assert result.code == 0 and "no instruction file" in result.err and result.json()["accepted"] == []
    assert not (box.root / "called").exists()


def test_personal_instructions_stay_out_of_the_teams_config(box, cli, load):
    secret = "Never run `ssh my-home-server`."
    box.write("CLAUDE.local.md", f"{secret}\n@notes.md\n")
    box.write("notes.md", "My own notes.")
    mine = rule("no-ssh", secret, "ssh my-home-server", file="CLAUDE.local.md", mode="never")

    shared = cli("import-rules", "--print-prompt")
    assert "my-home-server" not in shared.out and "My own notes" not in shared.out
    assert "--scope local" in shared.err
    assert names(load(mine)["rejected"]) == ["no-ssh"]

    assert names(load(mine, flags=("--yes", "--scope", "local"))["accepted"]) == ["no-ssh"]
    assert not (box.project / CONFIG).exists()


@pytest.mark.slow
def test_a_pack_that_is_on_gives_way_to_a_ban_and_is_reported_where_it_stops_an_order(box, cli, draft):
    box.write("CLAUDE.md", "Never force-push. Always stage with `git add -A`.")
    cli("add-pack", "git")
    ban = rule("no-force", "Never force-push.", "git push --force", file="CLAUDE.md", mode="never")
    result = cli("import-rules", "--from", draft(ban), "--yes")
    assert "remove-route git-add-all" in result.err
    assert routes_in(box)["git-force-push"]["mode"] == "off"
    assert cli("remove-route", "git-add-all").code == 0
    assert "git-add-all" not in cli("import-rules", "--from", draft(ban), "--yes").err


@pytest.mark.parametrize(
    ("front_matter", "folders"),
    [
        ('paths:\n  - "api/**"', ["api"]),
        ('paths: ["api/v1/*.py", "api/v2/**"]', ["api"]),
        ('applyTo: "api/**/*.py, api/**/*.md"', ["api"]),
        ('paths: "**/*.py"', None),
        ("paths: [", None),
    ],
)
@pytest.mark.slow
def test_a_rule_from_a_file_for_some_paths_holds_in_their_folder(box, load, front_matter, folders):
    box.write(".claude/rules/api.md", f"---\n{front_matter}\n---\nNever use yarn.\n")
    load(rule("no-yarn", "Never use yarn.", "yarn", file=".claude/rules/api.md", mode="never"))
    assert routes_in(box)["no-yarn"]["match"].get("folders") == folders


def test_a_sentence_that_is_commented_out_is_no_rule(box, load):
    box.write("AGENTS.md", f"<!--\n{STASH}\n-->\n{PUSH}\n")
    report = load(NO_STASH, ASK_PUSH)
    assert (names(report["accepted"]), names(report["rejected"])) == (["ask-push"], ["no-stash"])


TERRAFORM = "Never run `terraform apply`; `terraform plan` is fine."
LOCKFILE = "Never edit `pnpm-lock.yaml` by hand."
LEASE = "Never force-push; use `git push --force-with-lease` if you must."
WRITING = [
    {"tool": "Write", "input": {"file_path": "/project/pnpm-lock.yaml", "content": "x"}, "stops": True},
    {"call": "ls", "passes": True},
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (rule("a", TERRAFORM, "terraform", mode="never"), "is about `terraform apply`"),
        (rule("a", "Ne lancez jamais `git reset --hard`.", "git reset", mode="never"), "`git reset --hard`"),
        (rule("a", "Never use `--no-verify`.", "git commit", mode="never"), "is about `--no-verify`"),
        (rule("a", LOCKFILE, "", mode="never", match={"writes": ["**"]}, examples=WRITING), "every file"),
        (rule("a", LOCKFILE, "", mode="never", match={"tools": ["Write"]}, examples=WRITING), "use of Write"),
        (rule("a", LEASE, "git push", use="git push --force", mode="strict"), "adds `--force`"),
        (rule("a", "Never run `make lint` yourself.", "ruff", use="make lint"), "AGENTS.md forbids"),
        (rule("a", "Use `make deploy-web`, not scp.", "scp", use="make deploy-www"), "no such script"),
        (rule("a", "Use `make deploy-web`, not scp.", "scp", use="make deploy-web"), ""),
        (rule("a", TERRAFORM, "terraform apply", mode="never"), ""),
        (rule("a", "Never use helm, not even `helm list`.", "helm", mode="never"), ""),
        (rule("a", "Never run `git stash <name>`.", "git stash", mode="never"), ""),
        (rule("a", "Never use `--no-verify`.", "git commit --no-verify", mode="never"), ""),
        (rule("a", LEASE, "git push --force", use="git push --force-with-lease", mode="strict"), ""),
        (rule("a", "Never run `make lint` twice.", "ruff", use="make lint"), ""),
        (rule("a", "On main, never run `make lint`.", "ruff", use="make lint"), ""),
        (rule("a", "Never run `make lint`\nwhile you deploy.", "ruff", use="make lint"), ""),
        (rule("a", "Never use curl, even with `-k`.", "curl", mode="never"), ""),
    ],
)
def test_a_draft_must_keep_to_the_code_in_its_sentence(box, load, route, reason):
    box.write("AGENTS.md", route["source"]["quote"])
    box.write("Makefile", "include more.mk\nlint:\n\truff check\ndeploy-%:\n\ttrue\n")
    rejected = [entry["reason"] for entry in load(route, flags=())["rejected"]]
    assert len(rejected) == bool(reason) and all(reason in each for each in rejected), rejected


def test_a_comment_that_says_what_a_command_does_not_do_is_no_ban(box, load):
    box.write(
        "AGENTS.md", "Never change the cloud.\n```sh\nterraform plan  # does not change anything\n```\n"
    )
    (entry,) = load(rule("a", "Never change the cloud.", "terraform", mode="never"))["rejected"]
    assert "`terraform plan`, which AGENTS.md recommends" in entry["reason"]
