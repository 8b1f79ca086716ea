import pytest

from tests.support.agent import BUILT_IN, EDIT_BLOCK, MORPH, SED, START_PROCESS, Agent, Answer

NO_MATCH = "<tool_use_error>String to replace not found in file.</tool_use_error>"
USER_SAID_NO = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture
def agent(box):
    return Agent(box, "morph", "desktop-commander")


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("Connection closed", "(Connection closed). Use"),
        ("Morph Edit Failed: Rate limited", "Wait before"),
        ("Morph Edit Failed: Authentication failed", "sign in to it again"),
        ('MCP server "morph" tool "edit_file" timed out after 2s', "read it back before any retry"),
    ],
)
def test_a_failure_names_its_remedy_and_the_next_rung_which_passes(agent, error, remedy):
    agent.bash(SED)
    context = agent.edit(MORPH, error=error).context
    assert remedy in context and f"Use {EDIT_BLOCK}" in context
    assert agent.edit(EDIT_BLOCK).silent


def test_after_a_failure_the_original_call_is_sent_to_the_next_rung(agent):
    agent.bash(SED)
    agent.edit(MORPH, error="Connection closed")
    assert [agent.bash(SED).named, agent.bash(SED).named] == [EDIT_BLOCK, None]


def test_a_mistake_at_an_mcp_tool_gets_one_retry(agent):
    agent.bash(SED)
    assert "Fix the arguments" in agent.edit(MORPH, error="ENOENT").context
    assert agent.bash(SED).named == MORPH
    assert f"Use {EDIT_BLOCK}" in agent.edit(MORPH, error="ENOENT").context


def test_three_failed_rungs_end_in_a_report_and_the_job_passes(box, agent):
    box.configure(mode="strict")
    agent.bash(SED)
    agent.edit(MORPH, error="Authentication failed")
    agent.edit(EDIT_BLOCK, error="Connection closed")
    report = agent.edit(unrun=NO_MATCH).context
    assert (
        f"Tried: {MORPH} (Authentication failed); {EDIT_BLOCK} (Connection closed); "
        f"Edit (String to replace not found)"
    ) in report
    assert f"Needed: a new sign-in, key or quota for {MORPH}" in report
    assert agent.bash(SED).silent


def test_a_dead_server_is_not_named_for_the_job_under_another_tool(box):
    agent = Agent(box, "desktop-commander")
    agent.bash(SED)
    agent.edit(EDIT_BLOCK, error="Connection closed")
    context = agent.edit(unrun=NO_MATCH).context
    assert "use Bash" in context and START_PROCESS not in context


def test_when_the_shell_fails_too_the_user_is_asked(box):
    agent = Agent(box, loaded=[*BUILT_IN, "AskUserQuestion"])
    agent.bash(SED)
    agent.edit(unrun=NO_MATCH)
    assert "Use AskUserQuestion" in agent.bash(SED, error="Exit code 4").context


def test_failing_tests_after_an_edit_in_the_shell_are_not_a_failed_edit(box):
    agent = Agent(box)
    agent.bash(SED)
    agent.edit(unrun=NO_MATCH)
    assert agent.bash(f"{SED} && make test", error="Exit code 2").silent


def test_an_agents_own_slip_at_edit_is_ordinary_work(box):
    agent = Agent(box)
    assert agent.edit(unrun=NO_MATCH).silent
    assert agent.edit(unrun=NO_MATCH).silent
    assert agent.bash(SED, error="Exit code 1").silent
    assert agent.bash("make test", error="Exit code 2").silent


@pytest.mark.parametrize("refusal", [USER_SAID_NO, "PreToolUse:mcp__morph__edit_file hook error: not here"])
def test_a_refusal_is_never_routed_around(box, agent, refusal):
    box.configure(mode="strict")
    agent.bash(SED)
    assert agent.edit(MORPH, unrun=refusal).silent
    assert agent.bash(SED).silent
    assert agent.bash("sed -i s/a/b/ other.py").named == EDIT_BLOCK


def test_an_interrupt_is_a_refusal(agent):
    call = agent.call(MORPH, **agent.edit_input(MORPH))
    assert Answer(
        agent.fire("PostToolUseFailure", **call, error="Connection closed", is_interrupt=True)
    ).silent
    assert agent.bash(SED).silent


def test_a_refused_command_is_not_sent_to_another_shell(box):
    agent = Agent(box, "desktop-commander")
    code = "node -e 'wipe()'"
    agent.bash(code)
    agent.bash(code, unrun=USER_SAID_NO)
    assert agent.bash(code).silent


def test_a_refused_edit_is_off_for_that_path_only(box):
    agent = Agent(box)
    agent.edit(unrun=USER_SAID_NO)
    assert agent.bash(SED).silent and agent.bash(SED).silent
    assert agent.bash("sed -i s/a/b/ other.py").named == "Edit"


def test_an_edit_that_is_not_permitted_is_not_taken_to_an_mcp_shell(box):
    agent = Agent(box, extra=[START_PROCESS])
    agent.bash(SED)
    context = agent.edit(
        unrun="Claude requested permissions to write to app.py, but you haven't granted it yet."
    ).context
    assert "will not be redirected again" in context and START_PROCESS not in context
    assert agent.bash(SED).silent


def test_a_tool_that_turns_out_absent_is_off_for_this_agent_alone(box, agent):
    agent.bash(SED)
    assert (
        f"Use {EDIT_BLOCK}"
        in agent.edit(MORPH, unrun=f"<tool_use_error>Error: No such tool available: {MORPH}").context
    )
    assert agent.edit(name="other.py").named == EDIT_BLOCK
    assert Agent(box, "morph", agent="a1").edit().named == MORPH


def test_the_rest_of_a_batch_follows_the_fallback(box):
    agent = Agent(box, "morph")
    agent.edit()
    agent.edit(MORPH, error="Connection closed")
    for word in ("one", "two"):
        call = agent.call("Edit", file_path=box.path("app.py"), old_string=word, new_string="x")
        assert agent.fire("PreToolUse", **call) == ""
        agent.fire("PostToolUse", **call, tool_response={})


UNREAD = "<tool_use_error>File has not been read yet. Read it first before writing to it.</tool_use_error>"


def test_an_unread_file_is_to_be_read_and_then_edited(box):
    agent = Agent(box)
    agent.bash(SED)
    context = agent.edit(unrun=UNREAD).context
    assert "Read it, then Edit again" in context and "Bash" not in context
    answer = agent.bash(SED)
    assert answer.named == "Edit" and "Read the file first" in answer.denial
    assert agent.bash(SED).silent


def test_the_shell_is_no_way_around_reading_the_file(box):
    agent = Agent(box)
    calls = [agent.call("Edit", **agent.edit_input("Edit")) | {"tool_response": UNREAD} for _ in range(3)]
    assert Answer(agent.fire("PostToolBatch", tool_calls=calls)).silent
    assert "Read the file first" in agent.bash(SED).denial


@pytest.mark.parametrize("errors", [["Refusing to write it: a reason that is new"], [UNREAD, UNREAD]])
def test_strict_mode_gives_way_to_an_editor_that_keeps_refusing(box, errors):
    box.configure(mode="strict")
    agent = Agent(box)
    for error in errors:
        assert agent.bash(SED).named == "Edit"
        assert "tool-router" in agent.edit(unrun=error).context
    assert agent.bash(SED).silent


def test_an_unknown_reason_for_not_running_leads_to_no_other_tool(agent):
    agent.bash(SED)
    assert agent.edit(MORPH, unrun="A policy that is new says no").silent
    assert agent.bash(SED).silent


@pytest.mark.parametrize("prompts", [[], ["Try again"]])
def test_a_plain_no_is_seen_in_the_transcript(box, agent, prompts):
    box.configure(mode="strict")
    assert agent.bash(SED).named == MORPH
    call = agent.call(MORPH, **agent.edit_input(MORPH))
    agent.fire("PreToolUse", **call)
    use = {"type": "tool_use", "id": call["tool_use_id"], "name": MORPH, "input": call["tool_input"]}
    result = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": USER_SAID_NO}
    agent.append(
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}, "toolDenialKind": "user-rejected"},
    )
    for prompt in prompts:
        agent.prompt(prompt)
    assert agent.bash(SED).silent
    assert agent.bash("sed -i s/a/b/ other.py").named == EDIT_BLOCK
