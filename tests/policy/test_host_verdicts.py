"""The plugin can ask Claude Code what its permissions say of a call, and no redirect goes around that."""

import json
import os

import pytest

from router.transports.answer import answer
from tests.support.agent import MORPH, SED, Agent
from tests.support.engine import HOST, clock_at, environment_of

ALLOW, ASK, DENY = ({"decision": decision} for decision in ("allow", "ask", "deny"))
BY_RULE = {"decision": "deny", "rule": "a rule from a flag"}
NO_SUCH_TOOL = {"error": "no tool named so"}


class PluginAgent(Agent):
    """An agent whose host answers each question with the verdict for that tool, or else allows the call."""

    def __init__(self, box, *servers, proposal=ALLOW, variables=(), **verdicts):
        super().__init__(box, *servers)
        self.base |= {"verdict": proposal, "can_prompt": True}
        self.verdicts = verdicts
        self.variables = {**os.environ, **dict(variables)}

    def fire(self, event, **fields):
        return answer(
            HOST,
            event,
            json.dumps(self.payload(event, **fields)).encode(),
            environment_of(self.variables),
            clock_at(self.now),
            lambda tool, tool_input: self.verdicts.get(tool, ALLOW),
        )


UNATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}


@pytest.fixture(autouse=True)
def project(box):
    box.write("app.py", "x = 3\n")


@pytest.fixture
def swap(box):
    box.program("just")
    box.write("justfile", "test:\n\ttrue\n")
    rule = {"operation": "mine", "match": {"programs": ["pytest"]}, "preferences": [{"command": "just test"}]}
    box.configure(routes=[rule])


@pytest.mark.parametrize(
    ("verdicts", "named"),
    [
        ({}, MORPH),
        ({MORPH: BY_RULE}, "Edit"),
        ({MORPH: NO_SUCH_TOOL}, "Edit"),
        ({MORPH: ASK}, "Edit"),
        ({"Edit": BY_RULE}, None),
        ({"Edit": DENY}, None),
        ({"Read": ASK | {"hook": "guard"}}, None),
        ({"Write": ASK | {"reason": "it is in plan mode"}}, "Edit"),
        ({"proposal": ASK | {"rule": "Bash(sed *)"}}, None),
    ],
)
def test_an_edit_goes_only_to_a_tool_that_the_host_would_let_it_use(box, verdicts, named):
    assert PluginAgent(box, "morph", **verdicts).bash(SED).named == named


def test_a_rule_in_the_settings_flag_counts(box):
    flag = {"TOOL_ROUTER_FLAG_SETTINGS": json.dumps({"permissions": {"deny": ["mcp__morph"]}})}
    assert PluginAgent(box, "morph", variables=flag).bash(SED).named == "Edit"


@pytest.mark.parametrize(
    ("verdict", "variables", "is_swapped"),
    [
        (ALLOW, {}, True),
        (ASK, {}, True),
        (BY_RULE, {}, False),
        (ALLOW, UNATTENDED, True),
        (ASK, UNATTENDED, False),
        ({}, UNATTENDED, True),
    ],
)
def test_an_allowed_command_is_swapped_only_for_one_that_can_run(box, swap, verdict, variables, is_swapped):
    denial = PluginAgent(box, variables=variables, Bash=verdict).bash("pytest").denial
    assert ("just test" in denial) == is_swapped


@pytest.mark.parametrize(("variables", "is_prompted"), [({}, True), (UNATTENDED, False)])
def test_an_asking_rule_uses_the_hosts_prompt_only_where_someone_can_answer(box, variables, is_prompted):
    box.configure(routes=[{"operation": "mine", "mode": "ask", "match": {"programs": ["git push"]}}])
    reply = PluginAgent(box, variables=variables).bash("git push")
    assert (bool(reply.question), bool(reply.denial)) == (is_prompted, not is_prompted)
