"""A built-in's success is counted as its batch ends, or at the next prompt if that never comes."""

import pytest

from tests.support.agent import SED, Agent


@pytest.mark.parametrize(
    ("text", "is_counted"),
    [
        ("ok", True),
        ("", True),
        ("README.md: tool-router: use Edit", True),
        ("This command requires approval", False),
        ("cat in '/a' was blocked. For security, it may not", False),
    ],
)
def test_only_a_command_that_ran_is_a_success(box, text, is_counted):
    agent = Agent(box)
    agent.bash("make", result=text)
    assert [record.get("failure") for record in box.log("outcome")] == [None] * is_counted


def test_an_editor_that_the_host_did_not_run_finishes_no_job(box):
    agent = Agent(box)
    agent.bash(SED)
    agent.edit(unrun="Not on Fridays")
    assert [(record["failure"], "finished" in record) for record in box.log("outcome")] == [("absent", False)]


def test_with_entries_from_an_earlier_release_a_success_is_counted_once(box):
    agent = Agent(box)
    call = agent.call("Bash", command="ls")
    agent.fire("PostToolUse", **call, tool_response={"stdout": "a"})
    agent.fire("PostToolBatch", tool_calls=[call | {"tool_response": "a"}])
    assert len(box.log("outcome")) == 1


def test_a_batch_that_was_cut_off_is_counted_at_the_next_prompt(box):
    agent = Agent(box)
    for batch, call_id, is_error in (("m1", "old", False), ("m2", "ran", False), ("m2", "cut", True)):
        use = {"type": "tool_use", "id": call_id, "name": "Read", "input": {}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": "a", "is_error": is_error}
        agent.append(
            {"type": "assistant", "message": {"id": batch, "content": [use]}},
            {"type": "user", "message": {"content": [result]}},
        )
    agent.prompt("Go on")
    agent.prompt("And on")
    assert [record["id"] for record in box.log("outcome")] == ["ran"]
