"""Advice that follows a call, or opens a session."""

from tests.support.agent import Agent

BROKEN = """python3 -c 'print("it's")'"""
ERROR = "Exit code 2\nbash: unexpected EOF while looking for matching `\"'"


def test_code_that_fails_on_its_quoting_is_advised_once(box):
    agent = Agent(box)
    first, second = (agent.bash(BROKEN, error=ERROR).context for _ in range(2))
    assert first.endswith("then delete it. Write can create the file.") and not second


def test_no_quoting_advice_without_a_tool_to_write_with_or_in_a_quiet_mode(box):
    assert Agent(box, loaded=["Bash"]).bash(BROKEN, error=ERROR).silent
    box.configure(mode="shadow")
    assert Agent(box, session="s2").bash(BROKEN, error=ERROR).silent


def test_the_briefing_names_no_system_that_a_rule_forbids(box):
    assert "Change GitHub: mcp__github__*" in Agent(box, "github").start().context
    box.settings(permissions={"deny": ["mcp__github"]})
    assert "GitHub" not in Agent(box, "github", session="s2").start().context
