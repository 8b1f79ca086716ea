import json

import pytest

from router.front.hosts import transcript as reader
from router.front.hosts.claude_code_tools import read_tools
from router.front.memory import CURSOR
from router.front.store import conform
from tests.support.agent import BUILT_IN, MORPH, SED, Agent, delta_record, shape_record
from tests.support.engine import clock_at


def names_morph(agent, name):
    return agent.edit(name=name).named == MORPH


def test_changes_are_folded_in_order(box):
    agent = Agent(box)
    assert not names_morph(agent, "a")
    agent.append(delta_record([MORPH]))
    assert names_morph(agent, "b")
    agent.append(shape_record([*BUILT_IN, MORPH]))
    assert "ToolSearch" not in agent.edit(name="c").denial
    agent.append(delta_record(removed=[MORPH]))
    assert not names_morph(agent, "d")


@pytest.mark.parametrize(
    "trouble",
    [
        {"pendingMcpServers": ["morph"]},
        {"needsAuthMcpServers": ["morph"]},
        {"failedMcpServers": [{"name": "morph"}]},
    ],
)
def test_a_listed_tool_of_a_server_in_trouble_is_not_named(box, trouble):
    agent = Agent(box, "morph")
    agent.append(delta_record(**trouble))
    assert not names_morph(agent, "a")
    agent.append(delta_record(**dict.fromkeys(trouble, ())))
    assert names_morph(agent, "b")


def test_text_that_only_quotes_a_record_is_ignored(box):
    agent = Agent(box)
    agent.append(
        {"type": "user", "text": json.dumps(delta_record([MORPH])), "toolUseResult": delta_record([MORPH])}
    )
    assert not names_morph(agent, "a")


def test_a_half_written_line_waits_for_its_end(box):
    agent, line = Agent(box), json.dumps(delta_record([MORPH])) + "\n"
    with agent.transcript.open("a", buffering=1) as file:
        print(line[:70], end="", file=file, flush=True)
        assert not names_morph(agent, "a")
        file.write(line[70:])
    assert names_morph(agent, "b")


def test_a_replaced_file_is_read_afresh(box):
    agent = Agent(box, "morph")
    assert names_morph(agent, "a")
    agent.transcript.unlink()
    assert not names_morph(agent, "b")
    assert not names_morph(Agent(box, "n8n", "desktop-commander"), "c")


def test_edit_counts_as_present_unless_there_is_evidence_against(box):
    assert Agent(box, listed=False).bash(SED).named == "Edit"
    assert Agent(box, session="s2", loaded=["Bash"]).bash(SED).silent


def test_a_tool_that_has_worked_is_healthy_without_a_list(box):
    agent = Agent(box, listed=False)
    agent.edit(MORPH)
    assert names_morph(agent, "other.py")


def test_only_what_is_new_is_read(box, monkeypatch):
    agent, cursor = Agent(box, "morph"), conform({}, CURSOR)
    agent.append(*[{"type": "user", "text": "x" * 60_000}] * 60, delta_record(["Late"]))
    listing, cursor = read_tools(str(agent.transcript), cursor, clock_at(0))
    assert {MORPH, "Late"} <= set(listing["deferred"])
    scanned, scan = [], reader.lines_with
    monkeypatch.setattr(
        reader, "lines_with", lambda marks, lines: scanned.append(lines) or scan(marks, lines)
    )
    agent.append({"type": "user"})
    assert MORPH in read_tools(str(agent.transcript), cursor, clock_at(0))[0]["deferred"]
    assert scanned == [b'{"type": "user"}\n']


def test_a_list_that_is_not_caught_up_is_not_trusted(box, monkeypatch):
    monkeypatch.setattr(reader, "_BUDGET_SECONDS", 0)
    assert not names_morph(Agent(box, "morph"), "a")
