"""Hosts that run Claude Code's hooks by themselves hear nothing from us."""

import json

import pytest

from router.hosts.claude_code.setup import SCRIPTS
from tests.support.agent import SED, Agent
from tests.support.engine import respond

CALL = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": SED}}


@pytest.mark.parametrize(
    ("fields", "environment"),
    [
        ({"timestamp": "2026-01-01T00:00:00Z"}, {}),
        ({}, {"COPILOT_CLI": "1"}),
        ({"cursor_version": "2", "transcript_path": "/t"}, {}),
        ({"transcript_path": "/t"}, {"CURSOR_VERSION": "2"}),
        ({"timestamp": 1}, {"CLAUDE_CODE_SESSION_ID": "the one that started it"}),
    ],
)
def test_another_host_gets_no_output_and_leaves_no_state(box, monkeypatch, fields, environment):
    box.configure(mode="broken")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    payload = json.dumps(CALL | fields | {"cwd": str(box.project)}).encode()
    assert {respond(event, payload, 0) for event in SCRIPTS} == {""}
    assert not (box.root / "state").exists()


def test_claude_code_started_from_another_host_is_still_routed(box, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert Agent(box).bash(SED).named == "Edit"
    monkeypatch.setenv("CURSOR_VERSION", "2")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s2")
    assert Agent(box, session="s2").bash(SED).named == "Edit"
