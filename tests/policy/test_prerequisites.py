"""A rule with `after`: when its check counts as met, and what the agent is told when it doesn't."""

import json

import pytest

from tests.support.agent import MORPH, START_PROCESS, Agent, Answer

COMMIT = "git commit -m x"
FAILED = "Exit code 2\nsrc/a.py:1: unused import"
EDITED = "The file x has been updated successfully."


def rule(after="make lint", name="lint-first", programs=("git commit",), **keys):
    return {"operation": name, "match": {"programs": list(programs)}, "after": after} | keys


@pytest.fixture
def agent(box):
    for program in ("make", "pnpm", "npm", "ruff", "mypy", "pytest", "uv"):
        box.program(program)
    box.run("git", "init", "-q", check=True)
    box.write("Makefile", ".PHONY: lint\nlint:\n\ttrue\ntest:\n\ttrue\n")
    box.write("package.json", {"scripts": {"lint": "true"}})
    box.write("sub/a.txt", "")
    configure(box, rule())
    return Agent(box)


def configure(box, *rules):
    """The route for shell edits is off, so that those run."""
    box.configure(routes=[*rules, {"operation": "local-object-modify", "mode": "off"}])


def is_met(agent):
    return not agent.bash(COMMIT).denial


def test_the_ready_call_passes_and_holds_until_a_file_changes(agent):
    answer = agent.bash(COMMIT)
    assert answer.arguments == {"command": f"make lint && {COMMIT}"}
    assert "`git commit` runs only if that passes" in answer.denial
    assert agent.bash(answer.arguments["command"]).silent
    assert is_met(agent)
    agent.edit()
    assert "Files have changed since `make lint` last passed" in agent.bash(COMMIT).denial
    assert is_met(agent), "a repeat passes"
    assert COMMIT not in agent.box.stored_text()


PROOFS = [
    "make lint",
    "make -s lint",
    "make lint -j 4",
    "make -j4 test lint",
    "make -C . lint",
    "cd sub && make --directory=.. lint",
    "time /usr/bin/make lint 2>&1",
    "CI=1 timeout 60 make lint",
    "make lint && make test",
    "echo start; make lint # check",
    "(make lint)",
    "bash -c 'make lint'",
    "make lint || exit 1",
    "make lint > lint.log",
    "set -euo pipefail; make lint | tee lint.log",
    "rm app.py && make lint",
]
NO_PROOFS = [
    "make lint; echo done",
    "make lint || true",
    "true || make lint",
    "make lint | tail",
    "! make lint",
    "make lint &",
    "make -n lint",
    "make -i lint",
    "make -sn lint",
    "make lint --help",
    "make lint FILES=a",
    "MAKEFLAGS=n make lint",
    "make lint-docs",
    "make",
    "echo make lint",
    "echo $(make lint)",
    "ls | xargs make lint",
    "f() { make lint; }",
    "if make lint; then echo ok; fi",
    "test -f a && exit 0; make lint",
    "cd sub && make lint",
    "make -C sub lint",
    "cd /usr && make lint",
    "make lint && rm app.py",
]


def sessions(box, rows):
    """Yield each row with an agent in a session of its own."""
    for number, row in enumerate(rows):
        yield Agent(box, session=f"row-{number}"), row


def test_which_successful_calls_prove_the_check(agent):
    proving = []
    for own, command in sessions(agent.box, PROOFS + NO_PROOFS):
        assert own.bash(command).silent
        if is_met(own):
            proving.append(command)
    assert proving == PROOFS


@pytest.mark.parametrize(
    ("check", "command", "proves"),
    [
        ("pnpm run lint", "pnpm lint", True),
        ("pnpm lint", "pnpm run lint", True),
        ("npm run lint", "cd sub && npm run --silent lint", True),
        ("npm run lint", "npm run lint -- src/a.ts", False),
        ("npm run lint", "npm run lint --if-present", False),
        ("pytest", "uv run python -m pytest -xq --tb=short", True),
        ("pytest", "pytest -k cart", False),
        ("pytest", "pytest && git diff", False),  # Claude Code takes the exit code 1 of this for a success.
        ("make lint", "make lint && git diff", True),
        ("pytest", "pytest tests/test_a.py", False),
        ("uv run pytest", "uv run pytest -q", True),
        ("uv run pytest", "pytest", False),
        ("pytest -m 'not slow'", 'pytest -m "not slow"', True),
        ("mypy --strict src", "mypy --strict src --pretty", True),
        ("mypy --strict src", "mypy src", False),
        ("CI=true pnpm lint", "pnpm lint", False),
        ("ruff check . && mypy", "mypy && ruff check --fix .", True),
        ("ruff check . && mypy", "ruff check .; mypy", False),
        ("cd sub && pytest", "cd sub; pytest", True),
        ("cd sub && pytest", "pytest", False),
        ("! ls typos", "! ls typos", True),
    ],
)
def test_a_check_is_known_in_other_spellings_that_check_no_less(agent, check, command, proves):
    configure(agent.box, rule(check))
    agent.bash(command)
    assert is_met(agent) == proves


def test_the_parts_of_a_check_may_pass_one_by_one(agent):
    configure(agent.box, rule("ruff check . && mypy", mode="strict"))
    agent.bash("ruff check .")
    assert not is_met(agent)
    assert not agent.bash(f"mypy && {COMMIT}").denial
    assert is_met(agent)


CHANGES = [
    "sed -i s/3/5/ app.py",
    "echo a >> app.py",
    "./generate > sub/made.py",
    "cp app.py b.py",
    "rm -r sub",
    'rm "$file"',
    "git mv app.py b.py",
    "git checkout other",
    "git checkout -- app.py",
    "git checkout -b new origin/other",
    "git -C sub pull",
    "git stash pop",
    "git reset --hard",
    "git restore app.py",
]
NO_CHANGES = [
    "git add -A",
    "git status",
    "git checkout -b new",
    "git switch -c new",
    "git stash list",
    "git reset app.py",
    "git restore --staged app.py",
    "git clean -n",
    "git -C /usr pull",
    "echo a > $TMPDIR/message",
    "echo a > .git/message",
    "cp app.py /usr/a.py",
    "cat app.py",
]


def test_which_commands_change_the_project(agent):
    configure(agent.box, rule(mode="strict"))
    within_a_call, between_calls = [], []
    for own, command in sessions(agent.box, CHANGES + NO_CHANGES):
        if own.bash(f"make lint && {command} && {COMMIT}").denial:
            within_a_call.append(command)
        own.bash("make lint")
        own.bash(command)
        if not is_met(own):
            between_calls.append(command)
    assert within_a_call == between_calls == CHANGES


def test_tools_and_subagents_change_the_project_too(agent):
    box = agent.box
    changes = [
        lambda: agent.edit(MORPH),
        lambda: agent.use(
            "mcp__filesystem__move_file", {"source": box.path("a"), "destination": box.path("b")}
        ),
        lambda: agent.use("mcp__git__git_checkout", {"repo_path": ".", "branch_name": "b"}),
        lambda: Agent(box, agent="helper").edit(),
        lambda: agent.bash("rm app.py; false", error="Exit code 1"),
    ]
    for change in changes:
        agent.bash("make lint")
        change()
        assert not is_met(agent)


def test_a_change_that_never_happened_does_not_count(agent):
    agent.box.configure(routes=[rule()])
    agent.bash("make lint")
    assert agent.bash("sed -i s/3/5/ app.py").named == "Edit"
    agent.edit(name="b.py", error="String to replace not found in file.")
    agent.bash("rm app.py", unrun="This command requires approval")
    agent.use("Write", {"file_path": str(agent.box.temp / "notes"), "content": "a"})
    Agent(agent.box, session="other").edit()
    agent.propose("Bash", command="rm -r sub")  # The user refuses it, which fires no event.
    agent.prompt("Don't")
    assert is_met(agent)


def test_a_run_that_may_not_have_ended_proves_nothing(agent):
    configure(agent.box, rule(mode="strict"))
    agent.use("Bash", {"command": "make lint", "run_in_background": True})
    agent.bash("make lint", result="Command running in background with ID: b1")
    agent.use(START_PROCESS, {"command": "make lint", "timeout_ms": 10})
    agent.bash("make lint", unrun="This command requires approval")
    agent.propose("Bash", command="make lint")
    assert not is_met(agent)


def together(agent, *calls, meanwhile=lambda: None):
    """Send calls in one batch, whose successes are reported only at its end. Return the last one's answer."""
    ran = []
    for call in calls:
        answer = Answer(agent.fire("PreToolUse", **call))
        ran.append(call | {"tool_response": f"PreToolUse: {answer.denial}" if answer.denial else EDITED})
    meanwhile()
    agent.fire("PostToolBatch", tool_calls=ran)
    return answer


def test_calls_count_in_the_order_in_which_they_ran(agent):
    configure(agent.box, rule(mode="strict"))

    def edit():
        return agent.call("Edit", **agent.edit_input("Edit"))

    def lint():
        return agent.call("Bash", command="make lint")

    together(agent, edit(), lint())
    assert is_met(agent)
    assert together(agent, edit(), agent.call("Bash", command=COMMIT)).denial
    together(agent, lint(), edit())
    assert not is_met(agent)
    together(agent, lint(), meanwhile=Agent(agent.box, agent="helper").edit)
    assert not is_met(agent)


def test_a_check_that_was_sent_together_with_the_call_is_looked_up_in_the_transcript(agent):
    lint = agent.call("Bash", command="make lint")
    agent.fire("PreToolUse", **lint)
    use = {"type": "tool_use", "id": lint["tool_use_id"], "name": "Bash", "input": lint["tool_input"]}
    result = {"type": "tool_result", "tool_use_id": lint["tool_use_id"], "content": "ok"}
    agent.append(
        {"type": "assistant", "message": {"id": "m1", "content": [use]}},
        {"type": "user", "message": {"content": [result]}},
    )
    assert agent.propose("Bash", command=COMMIT).silent


def test_the_plugins_calls_count_though_they_were_not_judged(agent):
    agent.ask_host = lambda tool, tool_input: {"decision": "allow"}
    for command, expected in (("make lint", True), ("rm app.py", False)):
        call = agent.call("Bash", command=command)
        agent.fire("Passed", **call)
        agent.fire("PostToolUse", **call)
        assert is_met(agent) == expected


@pytest.mark.parametrize("failing", [f"make lint && {COMMIT}", "make lint", "make -s lint"])
def test_a_failed_check_frees_nothing(agent, failing):
    agent.bash("make lint")
    agent.edit()
    for _ in range(4):
        assert agent.bash(COMMIT).denial
        assert not agent.bash(failing, error=FAILED).denial
    assert "`make lint` failed" in agent.bash(COMMIT).denial
    assert is_met(agent), "a repeat passes"


def test_a_refused_call_frees_nothing(agent):
    agent.bash("make lint")
    agent.bash(COMMIT, unrun="This command requires approval")
    agent.edit()
    assert not is_met(agent)


def test_a_later_failure_unsets_the_check(agent):
    agent.bash("make lint")
    agent.bash("make lint", error=FAILED)
    assert not is_met(agent)


def test_a_hidden_status_is_explained_and_is_no_repeat(agent):
    agent.bash(COMMIT)
    assert "would go on even if `make lint` failed" in agent.bash(f"make lint | tail && {COMMIT}").denial


def test_each_worktree_has_its_own_state(agent):
    box = agent.box
    configure(box, rule(mode="strict"))
    box.run("git", "add", "-A", check=True)
    box.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "a", check=True)
    box.run("git", "worktree", "add", "-q", "../other", check=True)
    agent.bash("cd ../other && make lint")
    assert not is_met(agent)
    assert not agent.bash(f"cd ../other && {COMMIT}").denial
    agent.bash("make lint")
    agent.edit(name="../other/app.py")
    assert is_met(agent)
    ready = agent.bash("git -C ../other commit").arguments["command"]
    assert ready == f"(cd {box.root}/other && make lint) && git -C ../other commit"
    assert not agent.bash("cd /usr && git commit").denial


HEREDOC = "git commit -m \"$(cat <<'EOF'\nMend \u00e9; && it\nEOF\n)\""


@pytest.mark.parametrize(
    ("command", "ready"),
    [
        (f"git add -A && {HEREDOC}", f"git add -A && make lint && {HEREDOC}"),
        ("echo \u00e9; git commit", "echo \u00e9; make lint && git commit"),
        ("git commit 2>&1 | tail", "make lint && git commit 2>&1 | tail"),
        ("echo m | git commit -F -", "make lint && echo m | git commit -F -"),
        ("a || git commit >/dev/null && b", "a || { make lint && git commit >/dev/null; } && b"),
        ("a || git commit -F - <<E\nm\nE", "a || { make lint && git commit -F - <<E; }\nm\nE"),
        ("cd sub && git commit", "cd sub && (cd ROOT && make lint) && git commit"),
        ("A=1 git commit", "make lint && A=1 git commit"),
        ("bash -c 'git commit'", "make lint && bash -c 'git commit'"),
        ("if a; then git commit; fi", "if a; then make lint && git commit; fi"),
        ("git commit && git commit --amend", "make lint && git commit && git commit --amend"),
        ("git commit; rm a; git commit", "make lint && git commit; rm a; make lint && git commit"),
        ("bash -c 'rm a && git commit'", None),
    ],
)
def test_the_ready_call_keeps_the_rest_of_the_call(agent, command, ready):
    configure(agent.box, rule(mode="strict"))
    answer = agent.bash(command)
    if ready is None:
        assert "Run `make lint` first" in answer.denial and not answer.is_ready
        return
    assert answer.arguments["command"] == ready.replace("ROOT", f"'{agent.box.project}'")
    assert agent.bash(answer.arguments["command"]).silent


@pytest.mark.parametrize(
    "check", ["cd sub && pytest", "ruff check . | cat", "mypy # types", 'test -z "$(ls)"']
)
def test_any_check_gets_a_ready_call_that_passes(agent, check):
    configure(agent.box, rule(check, mode="strict"))
    assert agent.bash(agent.bash(COMMIT).arguments["command"]).silent


def test_a_rule_on_a_folder_runs_its_check_there_if_it_can(agent):
    limited = {"programs": ["git commit"], "folders": ["sub"]}
    configure(agent.box, rule(match=limited, mode="strict"))
    assert "&& make lint) &&" in agent.bash("cd sub && git commit").arguments["command"]
    agent.box.write("sub/Makefile", "lint:\n")
    assert agent.bash("cd sub && git commit").arguments["command"] == "cd sub && make lint && git commit"


@pytest.mark.parametrize("check", ["tox", "make typos", "npm run typos", "scripts/lint.sh", "mypy && tox"])
def test_a_check_that_does_not_exist_stops_only_a_firm_rule(agent, check):
    configure(agent.box, rule(check, mode="strict"))
    assert is_met(agent)
    configure(agent.box, rule(check, mode="never"))
    denial = agent.bash(COMMIT).denial
    assert check in denial and "Arguments" not in denial


def test_a_check_that_turns_out_not_to_exist_is_no_longer_asked_for(agent):
    configure(agent.box, rule("make typos", mode="strict"))
    agent.box.write("Makefile", "include other.mk\n")
    ready = agent.bash(COMMIT).arguments["command"]
    agent.bash(ready, error="Exit code 2\nmake: *** No rule to make target 'typos'.  Stop.")
    assert is_met(agent)


def test_a_firm_rule_holds_until_the_check_passes(agent):
    configure(agent.box, rule(mode="never"))
    for _ in range(5):
        assert agent.bash(COMMIT).arguments == {"command": f"make lint && {COMMIT}"}
    assert agent.bash(f"make lint && {COMMIT}").silent
    assert is_met(agent)


def test_an_asking_rule_asks_only_while_the_check_is_not_met(agent):
    configure(agent.box, rule(mode="ask"))
    asked = agent.fire("PreToolUse", **agent.call("Bash", command=COMMIT))
    assert "make lint" in asked
    agent.bash("make lint")
    assert agent.bash(COMMIT).silent


def test_a_rule_on_another_tool_names_the_check(agent):
    commit = ("mcp__git__git_commit", {"repo_path": str(agent.box.project), "message": "x"})
    configure(agent.box, rule(match={"tools": [commit[0]]}, mode="strict"))
    answer = agent.use(*commit)
    assert (answer.named, answer.arguments) == ("Bash", {"command": "make lint"})
    agent.bash("make lint")
    assert agent.use(*commit).silent
    agent.edit()
    assert agent.use(*commit).denial


@pytest.mark.parametrize("mode", ["enforce", "strict", "never"])
def test_several_rules_on_one_command_take_one_redirect(agent, mode):
    signed = {"operation": "sign", "match": {"programs": ["git commit"]}, "mode": mode}
    signed["preferences"] = [{"command": "git commit -s"}]
    configure(agent.box, signed, rule(mode=mode), rule("make test", "test-first", mode=mode))
    ready = agent.bash(COMMIT).arguments["command"]
    assert ready == "make lint && make test && git commit -s -m x"
    assert agent.bash(ready).silent
    agent.edit()
    ready = agent.bash("a || git commit").arguments["command"]
    assert ready == "a || { make lint && make test && git commit -s; }"


def test_the_commands_give_the_same_answers(agent, cli, explain):
    examples = [
        {"call": COMMIT, "suggests": f"make lint && {COMMIT}"},
        {"call": f"make lint && {COMMIT}", "passes": True},
    ]
    configure(agent.box, rule(examples=examples))
    assert cli("test-routes").code == 0
    assert cli("validate-config", "--strict").code == 0
    assert explain(COMMIT)["action"] == "redirect"
    assert explain(f"make lint && {COMMIT}")["action"] == "pass"


def test_a_replay_follows_the_recorded_results(agent, cli):
    steps = [COMMIT, "make lint", COMMIT, "rm a", COMMIT, "make lint && false", COMMIT, "make lint", COMMIT]
    records = []
    for number, command in enumerate(steps):
        use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "ok"}
        if "false" in command:
            result |= {"is_error": True, "content": FAILED}
        for kind, block in (("assistant", use), ("user", result)):
            records.append({"type": kind, "cwd": str(agent.box.project), "message": {"content": [block]}})
    path = agent.box.write("past.jsonl", "\n".join(map(json.dumps, records)))
    report = cli("replay-transcripts", path, "--json").json()
    assert (report["redirects"], report["faults"]) == (3, 0)
