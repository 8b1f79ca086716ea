"""When the agent's own command goes through after all, and when it doesn't."""

import pytest

from tests.support.agent import SED, Agent

READ_ONLY = "error: Failed to initialize cache at `/x`\n  cause: Read-only file system (os error 30)"
NO_TARGET = "make: *** No rule to make target 'test'.  Stop."
TESTS_FAILED = "E   OSError: Read-only file system\nsh: 1: tool: not found\n1 failed, 3 passed in 0.1s"


@pytest.fixture(autouse=True)
def project(box):
    for name in ("uv", "make", "pnpm", "rg"):
        box.program(name)
    box.write("pyproject.toml", '[project]\nname = "shop"\n')


def configure(box, mode="enforce"):
    mine = {
        "operation": "mine",
        "match": {"programs": ["cargo test"]},
        "preferences": [{"command": "make test"}],
    }
    box.configure(mode=mode, packs=["uv", "pnpm"], routes=[mine])
    return Agent(box)


def follow(agent, command, **outcome):
    return agent.bash(agent.bash(command).arguments["command"], **outcome)


@pytest.mark.parametrize(
    ("mode", "command", "output", "is_freed"),
    [
        ("enforce", "cargo test", f"Exit code 2\n{TESTS_FAILED}", True),
        ("enforce", "pytest", "Exit code 1", True),
        ("strict", "cargo test", f"Exit code 2\n{TESTS_FAILED}", False),
        ("strict", "cargo test", "Exit code 2\nmake: *** [Makefile:2: test] Error 1", False),
        ("strict", "pytest", "Exit code 1\n" + "line\n" * 40 + "Read-only file system", False),
        ("strict", "pytest && other", "Exit code 127\nbash: line 1: other: command not found", False),
        ("strict", "python a.py", "Exit code 127\n/bin/sh: 1: ffmpeg: not found", False),
        ("strict", "cargo test", "Exit code 2\n/bin/sh: 1: nextest: not found", True),
        ("strict", "cargo test", f"Exit code 2\n{NO_TARGET}", True),
        ("strict", "pytest", f"Exit code 2\n{READ_ONLY}", True),
        ("strict", "pytest", "Exit code 127\n/bin/bash: line 1: uv: command not found", True),
        ("strict", "pytest", "Exit code 2\nerror: Failed to spawn: `pytest`", True),
        ("strict", "npm run a", "Exit code 1\n ERR_PNPM_NO_SCRIPT  Missing script: a", True),
    ],
)
def test_the_original_goes_through_once_the_replacement_has_failed(box, mode, command, output, is_freed):
    agent = configure(box, mode)
    told = follow(agent, command, error=output)
    assert ("will now go through" in told.context) == (is_freed and mode == "strict")
    assert agent.bash(command).silent == is_freed


def test_a_pipe_hides_no_replacement_that_could_not_run(box):
    agent = configure(box, "strict")
    assert "could not run" in follow(agent, "pytest 2>&1 | tail", result=READ_ONLY).context
    assert agent.bash("pytest 2>&1 | tail").silent


def test_output_that_only_quotes_such_an_error_frees_nothing(box):
    agent = configure(box, "strict")
    assert follow(agent, "python a.py", result=READ_ONLY).silent
    assert agent.bash("python a.py").denial


@pytest.mark.parametrize("mode", ["enforce", "strict"])
def test_a_program_that_cannot_work_here_rests_until_it_has_worked(box, mode):
    agent = configure(box, mode)
    follow(agent, "python a.py", error=f"Exit code 2\n{READ_ONLY}")
    assert agent.bash("python b.py").silent and agent.bash("pip install x").silent
    assert agent.bash("cargo test").denial and Agent(box, session="s2").bash("python b.py").denial
    agent.bash("uv run python c.py")
    assert agent.bash("python d.py").denial


def test_a_missing_target_rests_that_target_and_a_missing_script_rests_nothing(box):
    agent = configure(box)
    follow(agent, "cargo test", error=f"Exit code 2\n{NO_TARGET}")
    follow(agent, "npm run a", error="Exit code 1\n ERR_PNPM_NO_SCRIPT  Missing script: a")
    assert agent.bash("cargo test other").silent and agent.bash("npm run b").denial


@pytest.mark.parametrize("mode", ["enforce", "strict"])
@pytest.mark.parametrize("is_visible", [True, False])
def test_a_call_that_a_deny_rule_stopped_frees_nothing(box, mode, is_visible):
    agent = configure(box, mode)
    if is_visible:
        box.settings(permissions={"deny": ["Bash(pip install:*)"]})
    else:
        assert agent.bash("pip3 install x").denial
    call = agent.call("Bash", command="pip install x" if is_visible else "poetry run pip install x")
    agent.fire("PreToolUse", **call)
    agent.fire(
        "PostToolBatch", tool_calls=[call | {"tool_response": "Permission to use Bash has been denied."}]
    )
    assert bool(agent.bash("python3 -m pip install x").denial) == (is_visible or mode == "strict")


def test_a_denied_shell_edit_frees_no_other_spelling_of_it(box):
    box.settings(permissions={"deny": ["Bash(sed:*)"]})
    agent = Agent(box)
    assert agent.bash(SED, unrun="Permission to use Bash has been denied.").silent
    assert agent.bash("perl -pi -e s/3/5/ app.py").named == "Edit"


@pytest.mark.parametrize(
    ("allowed", "command", "is_swapped"),
    [
        (["Bash(npm test:*)"], "npm test", False),
        (["Bash(npm test)"], "npm test", False),
        (["Bash(npm *)"], "npm install --legacy-peer-deps x", False),
        (["Bash(npm test:*)", "Bash(pnpm run test:*)"], "npm test -- -u", True),
        (["Bash(npm test:*)", "Bash(pnpm run test)"], "npm test -- -u", False),
        (["Bash(npm test:*)", "Bash(pnpm run te:*)"], "npm test", False),
        (["Bash"], "npm test", True),
        ([], "npm test", True),
        ([], "grep -rn a .", False),
    ],
)
@pytest.mark.parametrize(("mode", "attended"), [("default", "0"), ("dontAsk", "1")])
def test_an_allowed_command_stays_where_nobody_can_approve_its_replacement(
    box, monkeypatch, allowed, command, is_swapped, mode, attended
):
    box.configure(packs=["pnpm", "rg"])
    box.settings(permissions={"allow": allowed})
    assert Agent(box, session="attended").bash(command).denial
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", attended)
    assert bool(Agent(box, mode=mode).bash(command).denial) == is_swapped
    assert Agent(box, session="bypass", mode="bypassPermissions").bash(command).denial


@pytest.mark.parametrize(
    ("kind", "rule", "to_add"),
    [
        ("allow", "Bash(npm test:*)", "Bash(pnpm run test:*)"),
        ("allow", "Bash(npm run build)", "Bash(pnpm run build)"),
        ("allow", "Bash(npm run test*)", "Bash(pnpm run test*)"),
        ("allow", "Bash(npm install)", "Bash(pnpm install)"),
        ("allow", "Bash(npm install -D vite)", "Bash(pnpm add -D vite)"),
        ("allow", "Bash(python3 manage.py *)", "Bash(uv run python3 manage.py:*)"),
        ("deny", "Bash(pip install:*)", "Bash(uv add:*), Bash(uv pip install:*)"),
        ("ask", "Bash(npm run deploy:*)", "Bash(pnpm run deploy:*)"),
        ("deny", "Bash(npm publish:*)", None),
        ("deny", "Bash(npm install -g:*)", None),
        ("allow", "Bash(npm run lint:*)", None),
        ("allow", "Bash(git status)", None),
    ],
)
@pytest.mark.slow
def test_a_rule_that_the_new_spelling_misses_is_listed(box, cli, kind, rule, to_add):
    permissions = {"allow": ["Bash(pnpm run lint:*)"]}
    permissions[kind] = [*permissions.get(kind, []), rule]
    box.settings(permissions=permissions)
    hints = [line for line in cli("add-pack", "uv", "pnpm").err.splitlines() if line.startswith("hint: ")]
    assert hints == ([f"hint: add {to_add}"] if to_add else [])
    fixes = [
        each["fix"] for each in cli("check-setup", "--json").json()["findings"] if "misses" in each["problem"]
    ]
    assert fixes == ([f"add {to_add}"] if to_add else [])


def test_add_route_lists_the_missed_rules_of_each_host_that_has_our_hooks(box, cli):
    box.settings(permissions={"allow": ["Bash(cargo:*)"]})
    box.write(box.home / ".codex/rules/a.rules", 'prefix_rule(pattern=["cargo", ["test", "build"]])')
    cli("install-hooks", "--host", "codex")
    said = cli("add-route", "cargo test", "--use", "make test").err
    assert "add Bash(make test:*)" in said
    assert 'add prefix_rule(pattern=["make", "test"], decision="allow")' in said


def test_the_missed_rules_cover_the_spelling_that_this_project_gets_today(box, cli):
    box.write(".venv/lib/python3.11/site-packages/six-1.15.0.dist-info/METADATA", "")
    box.settings(permissions={"allow": ["Bash(pytest:*)", "Bash(uv run pytest:*)"]})
    assert "hint: add Bash(uv run --no-sync pytest:*)\n" in cli("add-pack", "uv").err
