"""Download first: only a whole copy is promised, and each tool gets its own id argument."""

import json

import jsonschema
import pytest

from router.front.hosts import load_host
from tests.support.agent import Agent
from tests.support.sandbox import tool_list

WORKFLOW = "https://acme.app.n8n.cloud/api/v1/workflows/17"
PUT = f"curl -X PUT {WORKFLOW} -d @flow.json"
READ, UPDATE = "mcp__n8n__n8n_get_workflow", "mcp__n8n__n8n_update_full_workflow"
OWN = [f"mcp__n8n__{verb}" for verb in ("get_workflow_details", "update_workflow", "unpublish_workflow")]


@pytest.mark.parametrize("mode", ["minimal", "structure", "active", "filtered", "new"])
def test_a_partial_read_is_no_download(box, mode):
    agent = Agent(box, "n8n")
    assert "undo" not in agent.use(READ, {"id": "17", "mode": mode}).context
    assert agent.bash(PUT).named == READ
    assert "Use it to undo" in agent.use(READ, {"id": "17", "mode": "details"}).context
    assert agent.bash(PUT).named == UPDATE


def test_an_agent_that_only_reads_parts_is_not_sent_round_for_ever(box):
    box.configure(mode="strict")
    agent = Agent(box, "n8n")
    for _ in range(2):
        assert agent.bash(PUT).named == READ
        agent.use(READ, {"id": "17", "mode": "minimal"})
    assert agent.bash(PUT).named == UPDATE


@pytest.mark.parametrize(
    "reply",
    [
        "Error: result (90,000 characters) exceeds maximum allowed tokens. Output has been saved to /x.txt",
        '{"nodes": [\n\n[OUTPUT TRUNCATED - exceeded 25000 token limit]',
    ],
)
def test_the_hosts_notice_is_no_copy_and_is_not_asked_for_again(box, reply):
    box.configure(mode="strict")
    agent = Agent(box, "n8n")
    assert "no copy was saved" in agent.use(READ, {"id": "17"}, result=reply).context
    assert agent.bash(PUT).named == UPDATE


def test_a_summary_is_not_promised_as_a_copy(box):
    box.configure(mode="strict")
    agent, patch = (
        Agent(box, "elevenlabs"),
        "curl -X PATCH https://api.elevenlabs.io/v1/convai/agents/a1 -d x",
    )
    answer = agent.bash(patch)
    said = answer.denial + agent.use(answer.named, answer.arguments).context
    assert "undo" not in said and said.count("one-line summary") == 2
    assert agent.bash(patch).silent


@pytest.mark.parametrize(("mode", "redirects"), [("minimal", 1), ("full", 0)])
def test_replay_agrees(box, cli, mode, redirects):
    calls = [(READ, {"id": "17", "mode": mode}), (UPDATE, {"id": "17"})]
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
    path = box.write("a.jsonl", json.dumps({"type": "assistant", "message": {"content": blocks}}))
    assert cli("replay-transcripts", path, "--healthy", "n8n", "--json").json()["redirects"] == redirects


def test_n8ns_own_server_reads_first_by_its_own_id_argument(box):
    agent, update = Agent(box, extra=OWN), {"workflowId": "17", "code": "x"}
    answer = agent.use(OWN[1], update)
    assert (answer.named, answer.arguments) == (OWN[0], {"workflowId": "17"})
    assert "leaves out the nodes' credentials" in agent.use(answer.named, answer.arguments).context
    assert agent.use(OWN[1], update).silent
    answer = agent.bash(PUT)
    assert answer.arguments == {"workflowId": "17"} and "Add code" in answer.denial
    assert Agent(box, session="s2", extra=OWN).bash(f"curl -X POST {WORKFLOW}/unpublish").named == OWN[2]


def test_another_servers_id_argument_is_not_guessed(box):
    answer = Agent(box, extra=[OWN[1]]).bash(PUT)
    assert answer.named == OWN[1] and "Arguments" not in answer.denial


@pytest.mark.parametrize(("path", "kind"), [("publish", "activate"), ("unpublish", "deactivate")])
def test_publishing_gets_a_ready_call(box, path, kind):
    answer = Agent(box, "n8n").bash(f"curl -sX POST {WORKFLOW}/{path}")
    assert answer.arguments == {"id": "17", "operations": [{"type": f"{kind}Workflow"}]}
    (tool,) = (tool for tool in tool_list("n8n-mcp") if answer.named.endswith(f"__{tool['name']}"))
    jsonschema.validate(answer.arguments, tool["inputSchema"])


def test_an_id_alone_does_not_look_like_a_whole_update(box):
    agent = Agent(box, "n8n")
    agent.use(READ, {"id": "17"})
    assert "Add name, nodes, connections" in agent.bash(PUT).denial


@pytest.mark.parametrize(("tool", "is_label"), [("Bash", True), ("mcp__github__create_repository", False)])
def test_a_description_tells_calls_apart_unless_it_is_a_label(tool, is_label):
    one, other = (load_host().make_call(tool, {"description": text}).fingerprint() for text in "ab")
    assert (one == other) == is_label
