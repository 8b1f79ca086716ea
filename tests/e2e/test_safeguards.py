"""No weakened safeguard, in the real Claude Code."""

import pytest

from tests.support.agent import EDIT_BLOCK
from tests.support.claude import run_claude
from tests.support.sandbox import stand_in
from tests.support.turns import allow, bash, edit, named_in


@pytest.fixture(autouse=True)
def desktop_commander(box):
    box.servers({"desktop-commander": stand_in("desktop-commander")})


@pytest.mark.parametrize("rule", ["Bash(sed:*)", "Edit(app.py)", "Read(./app.py)"])
def test_a_deny_rule_is_left_to_act(box, rule):
    allow(box, "desktop-commander", permissions={"deny": [rule]})
    (result,) = run_claude(box, [bash()]).results
    assert "denied" in result and "tool-router" not in result
    assert box.read("app.py") == "retries = 3\n"


def test_nothing_is_led_around_another_guard_hook(box):
    guard = {"type": "command", "command": "grep -q forbidden && { echo guarded >&2; exit 2; }; exit 0"}
    allow(box, "desktop-commander", hooks={"PreToolUse": [{"matcher": "Bash|Edit", "hooks": [guard]}]})
    run = run_claude(box, [bash("node -e 'forbidden()'"), bash("node -e 'console.log(6 * 7)'"), edit(box)])
    assert list(map(named_in, run.results)) == [None] * 3
    assert "guarded" in run.results[0] and "42" in run.results[1]
    assert "desktop-commander__start_process for this" not in run.seen


def test_accept_edits_gains_no_prompt_and_the_user_is_told_the_rule(box):
    run = run_claude(box, [edit(box), edit(box, "5", "7")], "--permission-mode", "acceptEdits")
    assert box.read("app.py") == "retries = 7\n"
    assert len([event for event in run.stream if f"not steering to {EDIT_BLOCK}" in str(event)]) == 1


def test_plan_mode_names_no_mcp_tool(box):
    allow(box, "desktop-commander")
    (result,) = run_claude(box, [bash()], "--permission-mode", "plan").results
    assert named_in(result) == "Edit"
