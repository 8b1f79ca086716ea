import json
import re
from pathlib import Path

import pytest

from router.assist.distiller import distill
from tests.support.agent import Agent

LIST = "mcp__n8n__n8n_list_workflows"
STAMP = "2025-01-02T03:04:05.000Z"
ROWS = [
    {
        "id": f"w{n}",
        "name": f"Flow {n}",
        "active": n == 1,
        "runs": n,
        "createdAt": STAMP,
        "versionId": "v" * 36,
        "tags": [],
        "owner": "ann",
    }
    for n in range(12)
]
REPLY = json.dumps(
    {"data": ROWS, "nextCursor": "abc=", "errors": [{"message": "w9 is locked", "timestamp": STAMP}]},
    indent=2,
)


@pytest.fixture
def agent(box):
    box.configure(distill={"tools": ["mcp__n8n__*"]})
    return Agent(box, "n8n")


def test_noise_goes_and_what_a_next_call_needs_stays():
    text = distill(REPLY)
    assert (
        "|id|name|active|runs|" in text and "|w0|Flow 0|false|0|" in text and "all 12: {owner: ann}" in text
    )
    assert "- nextCursor: abc=" in text and f"message: w9 is locked, timestamp: {STAMP}" in text
    assert text.count(STAMP) == 1 and "vvvv" not in text
    assert text.endswith("left out: timestamps (12), internal ids (12), empty values (12).")


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ({"dueDate": STAMP}, STAMP),
        ({"id": 12345678901234567890123}, "12345678901234567890123"),
        ({"versions": [{"versionId": "v1"}]}, "v1"),
        ({"n": ["sticky-note"] * 3 + ["code", "code"]}, "[sticky-note (x3), code, code]"),
        ({"n": [{"a": 1, "b": 2}, {"a": 3}]}, "a/b[1, 2; 3, -]"),
        ({"results": []}, "results: []"),
        ([{"a": "x|y"}, {"a": "one\ntwo"}], '|"x\\|y"|\n|"one\\ntwo"|'),
        ({"outputs": [[], [{"node": "B"}]]}, "[[], [{node: B}]]"),
        ({"items": [{"body": "word " * 200}]}, "word " * 200),
        ([{"a": 1}, {"a": True}], "|1|\n|true|"),
    ],
)
def test_content_is_kept(value, kept):
    assert kept in distill(json.dumps(value))


def test_the_result_is_replaced_and_the_original_kept(agent, cli):
    (block,) = agent.use(LIST, {}, result=REPLY).output
    assert Path(re.search(r"Original: (.+)$", block["text"])[1]).read_text() == REPLY
    assert cli("show-stats", "--json").json()["charactersSaved"] == len(REPLY) - len(block["text"])


@pytest.mark.parametrize(
    "result",
    [
        "plain text " * 100,
        '{"id": "w1"}',
        '{"cut": ' + "1" * 500,
        "[" * 50_000,
        json.dumps({"success": False, "data": ROWS}, indent=2),
    ],
    ids=range(5),
)
def test_other_output_is_left_as_it_is(agent, result):
    assert agent.use(LIST, {}, result=result).output is None


def test_only_the_tools_that_opted_in(box, agent):
    assert agent.use("mcp__other__list", {}, result=REPLY).output is None
    box.configure(distill={"tools": ["mcp__n8n__*"], "enabled": False})
    assert agent.use(LIST, {}, result=REPLY).output is None


def test_a_cloud_objects_saved_copy_is_whole(agent):
    answer = agent.use("mcp__n8n__n8n_get_workflow", {"id": "1"}, result=REPLY)
    assert answer.output and Path(re.search(r" to (.+\.json)\.", answer.context)[1]).read_text() == REPLY
