import time

import pytest

from tests.support.agent import EDIT_BLOCK, MORPH, START_PROCESS, Agent
from tests.support.sandbox import stand_in


def session(box, *servers, **options):
    agent = Agent(box, *servers, **options)
    agent.now = time.time()
    return agent


def briefing(box, **options):
    return session(box, session="new", listed=False, **options).start().context


def test_with_no_evidence_no_tool_is_called_the_best(box):
    box.servers({"morph": stand_in("morph")})
    text = briefing(box)
    assert text.startswith("tool-router") and not any(name in text for name in ("mcp__", "Edit", "prefer"))


def test_it_names_the_best_tool_of_each_class_from_the_last_session(box):
    session(box, "morph", "desktop-commander", "n8n").prompt("Hello")
    text = briefing(box)
    assert (
        f"Change files: {MORPH}." in text
        and f"Ad-hoc code: {START_PROCESS}" in text
        and "Change n8n: mcp__n8n__*" in text
    )


@pytest.mark.parametrize("fate", ["rate limited", "locked out", "removed", "probed down", "denied"])
def test_it_never_names_a_server_that_is_down_or_absent(box, cli, fate):
    box.servers({"morph": stand_in("morph")})
    last = session(box, "morph", "desktop-commander")
    last.prompt("Hello")
    if fate in ("rate limited", "locked out"):
        last.edit(MORPH, error="Rate limited" if fate == "rate limited" else "Unauthorized")
    elif fate == "denied":
        box.settings(permissions={"deny": ["mcp__morph"]})
    else:
        box.servers({} if fate == "removed" else {"morph": stand_in("morph", "crash")})
        if fate == "probed down":
            cli("check-health")
    assert "morph" not in briefing(box) and EDIT_BLOCK in briefing(box)


def test_a_probed_server_that_was_removed_is_not_named(box, cli):
    box.servers({"morph": stand_in("morph")})
    cli("check-health")
    assert MORPH in briefing(box)
    box.servers({})
    assert "morph" not in briefing(box)


def test_after_compaction_it_goes_by_the_sessions_own_list(box):
    session(box, "morph", session="other").prompt("Hello")
    assert "Change files: Edit or Write." in session(box).start("compact").context


def test_a_restricted_subagent_is_told_of_no_mcp_tool(box):
    session(box, "morph").prompt("Hello")
    assert "mcp__" not in briefing(box, agent="a1")


def test_it_stays_within_its_limit(box):
    routes = [
        {
            "operation": f"route-{'x' * 60}-{n}",
            "match": {"tools": [f"T{n}"]},
            "preferences": [{"tool": MORPH}],
        }
        for n in range(200)
    ]
    box.configure(routes=routes)
    text = session(box, "morph", "desktop-commander").start().context
    assert 5900 < len(text) <= 6100 and text.endswith("use the tool that is named.")


@pytest.mark.parametrize(
    "config", [{"briefing": False}, {"briefing": {"enabled": False}}, {"mode": "shadow"}]
)
def test_it_can_be_turned_off(box, config):
    box.configure(**config)
    assert session(box, "morph").start().silent
