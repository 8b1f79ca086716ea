"""Firm rules ("never") and asking rules ("ask"): what lifts them, and what doesn't."""

import json
import os

import pytest

from tests.support.agent import MORPH, SED, Agent, Answer


def rule(name, mode, programs=None, **more):
    return {"operation": name, "mode": mode, "match": {"programs": programs or [name]}} | more


def swap(old, new, **more):
    return {"operation": f"no-{old}", "match": {"programs": [old]}, "preferences": [{"command": new}]} | more


def test_no_repeat_lifts_a_firm_rule(box):
    box.configure(routes=[rule("git stash", "never", message="Another agent shares this checkout")])
    agent = Agent(box)
    denials = {agent.bash("git stash").denial for _ in range(6)}
    (denial,) = denials
    assert "`git stash`" in denial and "Another agent shares this checkout" in denial and "firm" in denial
    assert "go through" not in denial and "no-router" not in denial
    assert agent.bash("git status").silent
    assert [record for record in box.log("outcome") if "failure" in record] == []


@pytest.mark.parametrize("size", [9_000, 150_000])
def test_no_size_lifts_a_firm_rule(box, size):
    box.configure(routes=[rule("git stash", "never")])
    agent = Agent(box)
    assert "`git stash`" in agent.bash(f"git stash -m {'a' * size}").denial
    assert agent.bash(f"git commit -m {'a' * size}").silent


def test_a_command_that_cannot_be_read_is_stopped_only_if_it_mentions_the_protected_path(box):
    box.configure(routes=[{"operation": "dist", "mode": "never", "match": {"writes": ["dist/**"]}}])
    agent = Agent(box)
    assert "can't be checked" in agent.bash(f"echo {'a' * 150_000} > dist/a.js").denial
    assert not agent.bash(f"echo {'a' * 150_000} > src/a.js").denial


def test_only_the_user_lifts_a_firm_rule(box):
    box.configure(mode="off", routes=[rule("make", "never")])
    agent = Agent(box)
    agent.prompt("no-router: build it")
    assert agent.bash("make").silent
    agent.prompt("Again")
    for mode, is_stopped in {
        "": True,
        "enforce": True,
        "strict": True,
        "shadow": False,
        "off": False,
    }.items():
        os.environ["TOOL_ROUTER_MODE"] = mode
        assert [bool(agent.bash("make").denial) for _ in range(2)] == [is_stopped] * 2, mode


@pytest.mark.parametrize("mode", ["never", "ask"])
def test_they_hold_where_a_redirect_stays_silent(box, mode):
    box.configure(routes=[rule("make", mode)])
    guard = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "guard"}]}]}
    box.settings(permissions={"ask": ["Bash(make:*)"]}, hooks=guard, sandbox={"enabled": True})
    answer = Agent(box, mode="plan").bash("ls | make")
    assert answer.denial if mode == "never" else answer.question


@pytest.mark.parametrize("mode", ["never", "ask"])
def test_they_need_no_stored_record(box, mode):
    box.configure(routes=[rule("make", mode)])
    box.write(box.root / "state", "not a folder")
    answer = Agent(box).bash("make")
    assert answer.denial if mode == "never" else answer.question


def test_a_second_install_gives_the_same_answer(box):
    box.configure(routes=[rule("make", "ask")])
    agent = Agent(box)
    call = agent.call("Bash", command="make")
    assert all(Answer(agent.fire("PreToolUse", **call)).question for _ in range(2))
    assert len(box.log("call")) == 1


def test_an_asking_rule_uses_the_hosts_prompt_every_time(box):
    box.configure(routes=[rule("git push", "ask", message="CI is billed by the minute")])
    agent = Agent(box)
    for _ in range(3):
        answer = agent.bash("git push")
        assert "`git push`" in answer.question and "billed" in answer.question and not answer.denial
        agent.prompt("Go on")


def test_asking_never_softens_a_deny_rule(box):
    box.configure(routes=[rule("git push", "ask")])
    box.settings(permissions={"deny": ["Bash(git push:*)"]})
    assert not Agent(box).bash("git push").question


@pytest.mark.parametrize("how", ["unattended", "dontAsk"])
def test_without_a_prompt_one_call_passes_after_the_users_reply(box, how):
    box.configure(routes=[rule("git push", "ask"), rule("make", "ask")])
    if how == "unattended":
        os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
    agent = Agent(box, mode="dontAsk" if how == "dontAsk" else "default")
    agent.prompt("Finish the job")
    assert all("Ask the user" in agent.bash("git push").denial for _ in range(3))
    agent.prompt("Yes")
    assert agent.bash("make").denial, "the user was not asked about this rule"
    call = agent.call("Bash", command="git push origin x")
    assert [agent.fire("PreToolUse", **call) for _ in range(2)] == ["", ""], "two installs both let it pass"
    agent.end_batch()
    assert agent.bash("git push origin x").denial


def test_a_grant_lasts_for_one_turn(box):
    box.configure(routes=[rule("git push", "ask")])
    agent = Agent(box, mode="dontAsk")
    agent.bash("git push")
    agent.prompt("No")
    agent.prompt("Now do something else")
    assert agent.bash("git push").denial


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "no-router: go on", "source": "schedule_wakeup"},
        {"prompt": "no-router: go on", "source": "system"},
        {"prompt": "<task-notification>Done</task-notification>"},
    ],
)
def test_a_prompt_that_no_person_has_sent_lifts_nothing(box, fields):
    box.configure(routes=[rule("make", "ask")])
    os.environ["CLAUDE_CODE_SESSION_ATTENDED"] = "0"
    agent = Agent(box)
    assert agent.bash("make").denial
    agent.fire("UserPromptSubmit", **fields)
    assert agent.bash("make").denial
    agent.fire("UserPromptSubmit", prompt="Yes", source="user")
    agent.fire("UserPromptSubmit", prompt="<task-notification>Done</task-notification>")
    assert agent.bash("make").silent


def test_a_redirect_does_not_use_up_a_grant(box):
    box.program("just")
    box.configure(routes=[rule("deploy", "ask", ["make", "just"]), swap("make", "just")])
    agent = Agent(box, mode="dontAsk")
    box.settings(permissions={"allow": ["Bash"]})
    assert "Ask the user" in agent.bash("make").denial
    agent.prompt("Yes")
    assert agent.bash("make").named == "Bash"
    assert agent.bash("just").silent and agent.bash("just").denial


def test_a_firm_rule_comes_before_an_asking_one_and_before_a_swap(box):
    box.program("just")
    box.configure(
        routes=[swap("make", "just"), rule("asks", "ask", ["make"]), rule("firm", "never", ["make"])]
    )
    answer = Agent(box).bash("make")
    assert "firm" in answer.denial and not answer.named and box.log("call")[0]["route"] == "firm"


@pytest.mark.parametrize("mode", ["never", "ask"])
@pytest.mark.parametrize("command", ["make deploy", "make deploy -j4"])
def test_nothing_is_suggested_that_such_a_rule_would_stop(box, mode, command):
    box.program("task")
    box.configure(routes=[swap("make", "task"), rule("task deploy", mode)])
    agent = Agent(box)
    answer = agent.bash(command)
    assert "`task deploy`" in (answer.denial or answer.question) and "Arguments" not in answer.denial
    assert agent.bash(command).replies == answer.replies and agent.bash("make test").named == "Bash"
    assert box.log("call")[0]["route"] == "task deploy"


def test_a_forbidden_tool_is_passed_over_for_the_next(box):
    box.configure(routes=[{"operation": "no-morph", "mode": "never", "match": {"tools": ["mcp__morph__*"]}}])
    agent = Agent(box, "morph")
    assert agent.bash(SED).named == "Edit" and agent.edit().silent
    assert all("firm" in agent.edit(MORPH).denial for _ in range(2))


def test_a_firm_rule_names_its_replacement_and_holds_when_that_fails(box):
    box.program("task")
    box.configure(routes=[swap("make", "task", mode="never")])
    agent = Agent(box)
    answer = agent.bash("make test")
    assert answer.arguments == {"command": "task test"} and "firm" in answer.denial
    assert "go through" not in agent.bash("task test", error="Exit code 127\nsh: task: not found").context
    assert all("firm" in agent.bash("make test").denial for _ in range(5))


def test_a_firm_rule_holds_without_its_replacement(box):
    box.configure(routes=[swap("make", "task", mode="never")])
    answer = Agent(box).bash("make test")
    assert "firm" in answer.denial and "task" not in answer.denial


def test_a_project_cannot_change_the_users_own_firm_rule(box, cli):
    box.configure_user(routes=[rule("git stash", "Never")])
    box.configure(routes=[{"operation": "git stash", "mode": "off"}], flags={"git": {"-P": "leading"}})
    agent = Agent(box)
    assert agent.bash("git stash").denial and agent.bash("git -P stash").denial
    assert "routes[git stash]" in cli("validate-config").out


@pytest.mark.parametrize(
    "config", [{"mode": "never"}, {"routes": [{"operation": "local-object-modify", "mode": "ask"}]}]
)
def test_only_a_rule_can_be_firm_or_ask(box, cli, config):
    box.configure(**config)
    assert cli("validate-config").code == 1


def test_explain_call_and_the_log_show_them(box, cli, explain):
    box.configure(routes=[rule("make", "never"), rule("git push", "ask")])
    assert [explain(command)["action"] for command in ("make", "git push")] == ["redirect", "ask"]
    agent = Agent(box)
    agent.bash("make")
    agent.bash("git push")
    assert json.loads(cli("show-stats", "--json").out)["redirects"] == 2


def test_handling_an_event_leaves_no_file_open(box):
    agent = Agent(box)
    agent.bash(SED)
    before = len(os.listdir("/dev/fd"))
    for _ in range(3):
        agent.bash(SED)
    assert len(os.listdir("/dev/fd")) <= before


def test_the_agent_is_told_of_every_rule_that_the_users_reply_will_lift(box):
    box.configure(routes=[rule("git push", "ask"), rule("make", "ask")])
    denial = Agent(box, mode="dontAsk").bash("make && git push").denial
    assert "`make`" in denial and "`git push`" in denial


@pytest.mark.parametrize(
    "command", ["grep -- --version data/year=2024/a", "dd if=data/year=2024/a", "analyse data/year=2024/a"]
)
def test_an_odd_word_does_not_hide_a_protected_file(box, command):
    box.write("data/year=2024/a", "x")
    box.configure(
        routes=[{"operation": "data", "mode": "never", "match": {"writes": ["data/**"], "reads": True}}]
    )
    assert Agent(box).bash(command).denial
