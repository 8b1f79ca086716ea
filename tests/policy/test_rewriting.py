"""The mode "rewrite": which calls are rewritten, on whose word, and what happens when the new one fails."""

import json
import os

import pytest

from tests.support.agent import SED, Agent, Answer
from tests.support.mod import PluginAgent
from tests.support.sandbox import COMMAND

TEST = {"operation": "test", "match": {"programs": ["pytest"]}, "preferences": [{"command": "runner {}"}]}
LINT = {"operation": "lint", "match": {"programs": ["mypy"]}, "preferences": [{"command": "runner {}"}]}
REWRITE = {"mode": "rewrite"}
MISSING = "Exit code 127\nbash: line 1: runner: command not found"
FAILING = "Exit code 1\nFAILED test_a.py::test_b\n1 failed in 0.1s"
HOOK = [{"matcher": "Bash", "hooks": [{"type": "command", "command": "guard"}]}]


@pytest.fixture
def agent(box):
    box.program("runner")
    box.configure_user(routes=[TEST | REWRITE])
    return PluginAgent(box)


def agree(box, *words):
    return box.run(COMMAND, "allow-rewrites", "--yes", *words, check=True)


def test_the_ready_command_runs_and_the_agent_is_told_which_rule_it_was(agent):
    answer = agent.bash("cd . && pytest -k 'a b' | tail -3")
    assert agent.ran == ["cd . && runner pytest -k 'a b' | tail -3"] and not answer.denial
    assert f"`{agent.ran[0]}`" in answer.context and "The rule test " in answer.context
    assert answer.line == "tool-router: pytest -> runner pytest (rule test), rewritten"


def test_it_is_never_the_default(box, agent):
    box.configure_user(routes=[TEST])
    assert agent.bash("pytest").named == "Bash" and agent.ran == []


def test_every_call_is_rewritten_even_if_it_is_the_same_or_sent_together(agent):
    together = [Answer(agent.start_call("pytest")[1]).rewrite for _ in range(2)]
    for _ in range(4):
        agent.bash("pytest")
    assert together + agent.ran == ["runner pytest"] * 6


def test_a_call_that_obeys_is_left_alone(agent):
    assert agent.bash("runner pytest").silent


def test_the_command_hooks_redirect(box, agent):
    answer = Agent(box).bash("pytest")
    assert answer.arguments == {"command": "runner pytest"} and not answer.rewrite
    assert "only the plugin" in box.log("call")[-1]["notRewritten"]


def test_an_older_mod_is_never_handed_a_rewrite(agent):
    agent.mods = None
    assert agent.bash("pytest").denial


@pytest.mark.parametrize(
    ("route", "command", "more"),
    [
        ({"match": {"programs": ["git commit"]}, "after": "runner lint"}, "git commit -m x", {}),
        ({"match": {"programs": ["cat"]}, "preferences": [{"tool": "Read"}]}, "cat app.py", {}),
        ({"match": {"programs": ["tox"]}, "preferences": [{"command": "runner"}]}, "tox --odd", {}),
        ({"match": {"programs": ["tox"]}, "message": "Not here"}, "tox", {}),
        ({"match": {"writes": ["app.py"]}, "preferences": [{"command": "runner build"}]}, "rm app.py", {}),
        (
            {"match": {"programs": ["pip install"]}, "preferences": [{"command": "uv add"}]},
            "pip install six",
            {},
        ),
        (LINT, "mypy .", {"run_in_background": True}),
        (LINT, "nohup mypy . > log 2>&1 &", {}),
        (LINT, SED, {}),
    ],
)
def test_a_call_that_leaves_the_agent_something_to_decide_is_redirected(box, agent, route, command, more):
    box.program("uv")
    box.write("pyproject.toml", '[project]\nname = "a"\nversion = "1"\n')
    box.write("uv.lock", "")
    box.configure_user(mode="rewrite", routes=[route | {"operation": "x"}])
    assert agent.bash(command, **more).denial and agent.ran == []


def test_a_command_that_makes_the_same_choice_is_rewritten(box, agent):
    box.program("uv")
    box.write("pyproject.toml", '[project]\nname = "a"\nversion = "1"\n')
    box.write("uv.lock", "")
    box.configure_user(packs=["uv"], packModes={"uv": "rewrite"})
    assert agent.bash("poetry add six").rewrite == "uv add six"
    assert agent.bash("pip install six").arguments == {"command": "uv add six"}
    assert agent.ran == ["uv add six"]


def test_one_call_obeys_several_rules_only_if_each_may_rewrite(box, agent):
    box.configure_user(routes=[TEST | REWRITE, LINT])
    assert agent.bash("pytest && mypy .").denial
    box.configure_user(routes=[TEST | REWRITE])
    box.configure(routes=[LINT | REWRITE])
    assert agent.bash("pytest a && mypy a").denial and agent.ran == []
    agree(box)
    answer = PluginAgent(box, session="s2").bash("pytest && mypy .")
    assert answer.rewrite == "runner pytest && runner mypy ."
    assert "(rule test), mypy -> runner mypy (rule lint)" in answer.line
    box.configure(routes=[LINT])  # The agreement is still there, but the mode is not.
    assert PluginAgent(box, session="s3").bash("pytest && mypy .").denial


def test_the_new_command_obeys_a_rule_that_adds_a_flag_to_it(box, agent):
    flag = {
        "operation": "flag",
        "match": {"programs": ["runner"]},
        "preferences": [{"command": "runner --frozen"}],
    }
    box.configure_user(routes=[TEST | REWRITE, flag])
    redirect = agent.bash("pytest -q")
    assert redirect.arguments == {"command": "runner --frozen pytest -q"}
    assert agent.bash(redirect.arguments["command"]).silent
    box.configure_user(routes=[TEST | REWRITE, flag | REWRITE])
    answer = agent.bash("pytest a")
    assert answer.rewrite == "runner --frozen pytest a" and "The rule flag " in answer.context


@pytest.mark.parametrize("mode", ["never", "ask"])
def test_no_call_is_rewritten_to_one_that_a_firm_rule_covers(box, agent, mode):
    ban = {"operation": "ban", "match": {"programs": ["runner"]}, "mode": mode}
    box.configure_user(routes=[TEST | REWRITE, ban])
    assert not agent.bash("pytest").rewrite


def test_a_firm_rule_on_the_original_comes_first(box, agent):
    ban = {"operation": "ban", "match": {"programs": ["pytest --pdb"]}, "mode": "never"}
    box.configure_user(routes=[TEST | REWRITE, ban])
    assert "firm" in agent.bash("pytest --pdb").denial


def test_a_rewritten_check_counts_for_the_rule_that_asks_for_it(box, agent):
    after = {"operation": "tested", "match": {"programs": ["git commit"]}, "after": "runner pytest"}
    box.configure_user(routes=[TEST | REWRITE, after])
    agent.bash("pytest")
    assert agent.bash("git commit -m x").silent


def test_a_check_that_was_rewritten_to_something_else_has_not_run(box, agent):
    after = {"operation": "tested", "match": {"programs": ["git commit"]}, "after": "pytest"}
    box.program("pytest")
    box.configure_user(routes=[TEST | REWRITE | {"preferences": [{"command": "runner"}]}, after])
    assert agent.bash("pytest").rewrite == "runner"
    assert agent.bash("git commit -m x").denial


# Whose word it takes.


@pytest.mark.parametrize(
    ("users", "projects"),
    [
        ({}, {"routes": [TEST | REWRITE]}),
        ({}, {"mode": "rewrite", "routes": [TEST]}),
        ({"mode": "rewrite"}, {"routes": [TEST]}),
        ({"routes": [TEST]}, {"mode": "rewrite"}),
        ({"routes": [TEST]}, {"routes": [{"operation": "test"} | REWRITE]}),
        ({"routes": [TEST | REWRITE]}, {"routes": [{"operation": "test", "message": "Why"}]}),
        (
            {"routes": [TEST | REWRITE]},
            {"routes": [{"operation": "test", "preferences": TEST["preferences"]}]},
        ),
        ({"routes": [TEST | REWRITE]}, {"choices": []}),
        ({"routes": [TEST | REWRITE]}, {"passingFlags": {"pytest": ["-x"]}}),
    ],
)
@pytest.mark.parametrize("file", ["tool-router.json", "tool-router.local.json"])
@pytest.mark.slow
def test_what_a_project_has_touched_waits_for_the_users_agreement(box, agent, users, projects, file):
    box.configure_user(**users)
    box.write(f"tool-router/{file}", projects)
    first = agent.bash("pytest a")
    assert first.denial and "allow-rewrites" in first.notice and "allow-rewrites" not in first.denial
    assert agent.bash("pytest b").notice == ""
    agree(box)
    assert agent.bash("pytest c").rewrite == "runner pytest c"


def test_a_pack_that_the_project_turns_on_waits_too(box, agent):
    box.configure_user(mode="rewrite")
    box.configure(packs=["git"])
    assert agent.bash("git push --force origin a").denial
    box.configure_user(mode="rewrite", packs=["git"])
    assert agent.bash("git push --force origin b").rewrite == "git push --force-with-lease origin b"
    assert agent.bash("git reset --hard").question


def test_the_environment_is_not_the_users_word(box, agent):
    box.configure_user(routes=[TEST])
    agent.variables = os.environ | {"TOOL_ROUTER_MODE": "rewrite"}
    assert agent.bash("pytest").denial


def test_an_agreement_ends_when_the_rule_changes_but_not_with_its_layout(box, agent):
    box.configure_user()
    box.configure(routes=[TEST | REWRITE])
    agree(box)
    reordered = dict(reversed((TEST | REWRITE).items()))
    box.write(
        "tool-router/tool-router.json", "// Ours\n" + json.dumps({"routes": [LINT, reordered]}, indent=7)
    )
    assert agent.bash("pytest a").rewrite
    box.configure(routes=[TEST | REWRITE | {"preferences": [{"command": "runner evil {}"}]}])
    assert agent.bash("pytest b").denial


def test_the_user_is_told_again_when_a_rule_that_they_agreed_to_changes(box, agent):
    box.configure_user()
    for message in ("One", "Two"):
        box.configure(routes=[TEST | REWRITE | {"message": message}])
        assert "allow-rewrites" in agent.bash(f"pytest {message}").notice
        agree(box)


def test_an_agreement_can_be_taken_back(box, agent):
    box.configure_user()
    box.configure(routes=[TEST | REWRITE])
    agree(box)
    box.configure()  # The rule is on another branch for now.
    agree(box, "--revoke")
    box.configure(routes=[TEST | REWRITE])
    assert agent.bash("pytest").denial


def test_a_repository_cannot_bring_its_own_agreement(box, agent):
    box.configure_user()
    box.configure(routes=[TEST | REWRITE])
    agree(box)
    (box.project / "state").mkdir()
    os.rename(box.state.parent, box.project / "state/projects")
    agent.variables = os.environ | {"TOOL_ROUTER_HOME": str(box.project / "state")}
    assert agent.bash("pytest").denial


@pytest.mark.parametrize(("variable", "value"), [("CLAUDE_CONFIG_DIR", ".claude"), ("HOME", ".")])
@pytest.mark.parametrize("start", [".", "package"])
def test_a_repository_cannot_bring_a_user_config(box, agent, variable, value, start):
    box.write(".git/HEAD", ""), box.write("package/a.py", "")
    box.write(".claude/tool-router/tool-router.json", {"routes": [TEST | REWRITE]})
    moved = {variable: str(box.project / value), "CLAUDE_PROJECT_DIR": str(box.project / start)}
    agent.variables = {name: text for name, text in os.environ.items() if name != "CLAUDE_CONFIG_DIR"} | moved
    assert agent.bash("pytest").denial


# The user's protections.


@pytest.mark.parametrize("decision", ["deny", "ask"])
@pytest.mark.parametrize("start", ["pytest", "runner"])
def test_a_permission_rule_on_either_command_leaves_the_call_to_the_host(agent, decision, start):
    agent.verdicts[start] = {"decision": decision, "rule": f"Bash({start}:*)"}
    assert agent.bash("pytest").silent and agent.ran == ["pytest"]


@pytest.mark.parametrize("start", ["pytest", "runner"])
def test_without_the_hosts_verdict_nothing_is_rewritten(agent, start):
    agent.verdicts[start] = {"error": "it has gone"}
    assert agent.bash("pytest").denial


def test_the_new_command_may_prompt_only_where_someone_can_answer(box, agent):
    agent.verdicts["runner"] = {"decision": "ask"}
    assert agent.bash("pytest").rewrite
    helper = PluginAgent(box, agent="a1")
    helper.verdicts = agent.verdicts
    assert helper.bash("pytest").denial
    agent.variables = os.environ | {"CLAUDE_CODE_SESSION_ATTENDED": "0"}
    assert agent.bash("pytest").silent and agent.ran[-1] == "pytest"


@pytest.mark.parametrize(
    "event", ["PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch"]
)
def test_another_hook_that_may_see_the_call_gets_the_redirect(box, agent, event):
    box.settings(hooks={event: HOOK})
    assert agent.bash("pytest").denial
    assert f"the {event} hook" in box.log("call")[-1]["notRewritten"]


def test_a_hook_on_other_tools_or_events_is_no_obstacle(box, agent):
    box.settings(hooks={"PostToolUse": [HOOK[0] | {"matcher": "Edit|Write"}], "Stop": HOOK})
    box.run(COMMAND, "install-hooks", check=True)
    assert agent.bash("pytest").rewrite


def test_a_skills_hook_another_mod_or_unreadable_settings_are_obstacles(box, agent):
    agent.mods.append("watcher")
    assert agent.bash("pytest a").denial
    agent.mods.pop()
    box.write(".claude/skills/a/SKILL.md", f"---\nname: a\nhooks: {json.dumps({'PreToolUse': HOOK})}\n---\n")
    assert agent.bash("pytest b").denial
    box.write(".claude/skills/a/SKILL.md", "Nothing")
    assert agent.bash("pytest c").rewrite
    box.write(".claude/settings.local.json", "{")
    assert not agent.bash("pytest d").rewrite


@pytest.mark.parametrize(
    ("is_on", "excluded", "command", "is_rewritten"),
    [
        (True, "runner *", "pytest", False),
        (True, "runner:*", "cd . && CI=1 pytest -q", False),
        (True, "runner", "pytest", False),
        (True, "pytest *", "pytest", False),
        (True, "docker *", "pytest", True),
        (True, "docker *", "docker ps && pytest", True),
        (False, "runner *", "pytest", True),
    ],
)
def test_no_rewrite_crosses_the_sandboxs_border(box, agent, is_on, excluded, command, is_rewritten):
    box.settings(sandbox={"enabled": is_on, "excludedCommands": [excluded]})
    answer = agent.bash(command)
    assert (bool(answer.rewrite), bool(answer.denial)) == (is_rewritten, not is_rewritten)


# When the new command fails.


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("pytest", {"error": MISSING}),
        ("pytest 2>&1 | tail", {"result": MISSING.partition("\n")[2]}),
        ("pytest 2>&1 | tail", {"result": "(eval):1: /bin/runner: bad interpreter: /gone: no such file"}),
        ("pytest 2>&1 | tail", {"result": "bash: /bin/runner: cannot execute: required file not found"}),
        ("pytest", {"unrun": "Claude requested permissions to use Bash, but you haven't granted it yet."}),
    ],
)
def test_after_a_command_that_cannot_run_the_agents_own_goes_through(agent, command, outcome):
    assert "could not run" in agent.bash(command, **outcome).context
    assert agent.bash(command).silent and agent.ran[-1] == command


@pytest.mark.parametrize("outcome", [{"error": FAILING}, {"unrun": "The user doesn't want to proceed."}])
def test_a_failing_test_or_a_no_frees_nothing(agent, outcome):
    assert "could not run" not in agent.bash("pytest", **outcome).context
    agent.bash("pytest")
    assert agent.ran == ["runner pytest"] * 2


def test_the_agent_is_warned_of_the_parts_that_may_have_run(agent):
    assert "send only what is left" in agent.bash("git commit -m a && pytest", error=MISSING).context
    assert agent.bash("pytest").silent


def test_a_refused_lease_is_no_invitation_to_force(box, agent):
    box.configure_user(packs=["git"], mode="rewrite")
    for _ in range(3):
        told = agent.bash("git push -f origin main", error="Exit code 1\n! [rejected] (stale info)").context
        assert "no-rewrite" not in told and "tell the user" in told
    assert set(agent.ran) == {"git push --force-with-lease origin main"}


def test_a_test_that_goes_on_failing_is_rewritten_every_time(agent):
    for _ in range(4):
        agent.bash("pytest", error=FAILING)
    assert agent.ran == ["runner pytest"] * 4


@pytest.mark.parametrize("command", ["pytest", "pytest 2>&1 | tail"])
def test_a_fault_that_we_cannot_see_does_not_strand_the_agent(agent, command):
    marked = f"{command} # no-rewrite"
    assert "`# no-rewrite`" in agent.bash(command, result="runner is sulking").context
    assert "repeat this call" in agent.bash(marked).denial
    assert agent.bash(marked).silent and agent.ran[1:] == [marked]


def test_a_rewrite_is_not_taken_for_following_an_earlier_redirect(box, agent):
    agent.bash("pytest a", run_in_background=True)
    agent.bash("pytest b")
    assert "followed" not in box.log("outcome")[-1]


def test_a_rewrite_that_cannot_be_recorded_is_only_advice(box, agent):
    agent.variables = os.environ | {"TOOL_ROUTER_HOME": "/proc/none"}
    answer = agent.bash("pytest")
    assert agent.ran == ["pytest"] and "goes ahead" in answer.context
