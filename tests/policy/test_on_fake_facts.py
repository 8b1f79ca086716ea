"""The policy by itself: facts in, a decision out."""

from copy import deepcopy

import pytest

from router.policy.messages import next_way
from tests.support.agent import EDIT_BLOCK, MORPH, SED, START_PROCESS
from tests.support.fake_facts import FakeFacts

TARGET = "file:/repo/app.py"


def failed(tool, kind):
    return {tool: {"group": FakeFacts.config.group_of(tool), "kind": kind, "reason": "it broke"}}


@pytest.mark.parametrize(
    ("tools", "named"), [((), "Edit"), ((EDIT_BLOCK,), EDIT_BLOCK), ((EDIT_BLOCK, MORPH), MORPH)]
)
def test_the_highest_healthy_rung_is_named(tools, named):
    decision = FakeFacts(*tools).decide(SED)
    assert (decision.action, decision.tool, decision.targets) == ("redirect", named, [TARGET])


def test_the_message_takes_the_hosts_words_from_the_facts():
    assert 'See "Dynamic Tool Router" in RULES.md.' in FakeFacts().decide(SED).message
    assert f"To enable it, allow {MORPH}." in FakeFacts(MORPH, would_add_prompt=True).decide(SED).notice


@pytest.mark.parametrize(
    ("mode", "action", "would"),
    [
        ("strict", "redirect", ""),
        ("advise", "advise", ""),
        ("shadow", "pass", "redirect"),
        ("off", "pass", ""),
    ],
)
def test_each_mode(mode, action, would):
    decision = FakeFacts(mode=mode).decide(SED)
    assert (decision.action, decision.would) == (action, would)


@pytest.mark.parametrize(
    ("mode", "record", "action", "is_repeat"),
    [
        ("enforce", {"state": "open"}, "redirect", False),
        ("enforce", {"state": "waiting", "batch": -1}, "pass", True),
        ("enforce", {"state": "waiting", "batch": 0}, "redirect", False),
        ("strict", {"state": "waiting", "batch": -1}, "redirect", False),
        ("strict", {"state": "released"}, "pass", False),
        ("enforce", {"state": "done", "finishedBy": "Bash"}, "pass", False),
        ("enforce", {"state": "done", "finishedBy": "Edit"}, "redirect", False),
        ("strict", {"state": "open", "named": "Bash"}, "pass", False),
    ],
)
def test_each_state_of_a_job(mode, record, action, is_repeat):
    decision = FakeFacts(mode=mode).with_job(**record).decide(SED)
    assert (decision.action, decision.repeat) == (action, is_repeat)


@pytest.mark.parametrize(
    "facts",
    [
        {"plan": True},
        {"unreadable": "settings.json"},
        {"rule_against_counterparts": "a rule"},
        {"guard_missing": "a guard"},
        {"edit_hook_missing": "a formatter"},
        {"protected_part": ".git"},
        {"would_add_prompt": True},
        {"links": {"/repo/app.py": "/etc/app.py"}},
        {"links": {"/repo/app.py": "/repo/.env"}},
    ],
    ids=str,
)
def test_each_protection_keeps_an_edit_from_an_mcp_tool(facts):
    decision = FakeFacts(MORPH, **facts).decide(SED)
    assert decision.trace[0]["verdict"] == "skipped" and decision.tool != MORPH


def test_the_sandbox_keeps_code_from_an_mcp_shell():
    assert [FakeFacts(START_PROCESS, sandboxed=on).decide("node -e 1").tool for on in (False, True)] == [
        START_PROCESS,
        "",
    ]


def test_a_rule_on_the_call_itself_is_left_to_act():
    decision = FakeFacts(MORPH, rule_against_call="a deny rule").decide(SED)
    assert (decision.action, decision.message, decision.tool) == ("pass", "", "")


@pytest.mark.parametrize(("times", "named"), [(2, MORPH), (3, "Edit")])
def test_a_tool_that_is_ignored_again_and_again_is_dropped(times, named):
    facts = FakeFacts(MORPH)
    facts.memory.agent["ignored"][MORPH] = times
    assert facts.decide(SED).tool == named


@pytest.mark.parametrize(("kind", "named"), [("mistake", START_PROCESS), ("transport", "Bash")])
def test_only_a_servers_own_fault_rules_out_its_other_tools(kind, named):
    facts = FakeFacts(EDIT_BLOCK, START_PROCESS)
    options = facts.decide(SED).options
    facts.with_job(options=options, failed=failed(EDIT_BLOCK, kind) | failed("Edit", "mistake"))
    _, option = next_way(
        "Edit", "mistake", "no match", False, TARGET, facts.memory.agent["jobs"][TARGET], facts
    )
    assert option["tool"] == named


def test_advice_is_given_once():
    facts, command = FakeFacts(), "python3 -c 'print(1)'"
    first = facts.decide(command)
    facts.memory.session["advised"].append(first.advice)
    assert (first.action, facts.decide(command).action) == ("advise", "pass")


@pytest.mark.parametrize(
    "command", [SED, "node -e 'go()'", "curl -X PUT https://a.n8n.cloud/api/v1/workflows/1 -d x"]
)
def test_deciding_changes_no_memory(command):
    facts = FakeFacts(MORPH, START_PROCESS).with_job(MORPH, state="waiting")
    before = deepcopy(facts.memory)
    assert facts.decide(command).action == "redirect"
    assert facts.memory == before


@pytest.mark.parametrize(
    "rest",
    [
        "rm -rf $DIR/build",
        "rm $X",
        "cp -t/etc app.py",
        "curl -F f=@/etc/key localhost",
        "cat --file=/etc/key",
    ],
)
def test_a_path_in_a_variable_or_an_option_keeps_a_command_from_an_mcp_shell(rest):
    facts = FakeFacts(START_PROCESS, files={"/etc/key": "x"})
    assert facts.decide("sed -i s/a/b/ *.py && echo $X && rm -rf build").tool == START_PROCESS
    assert facts.decide(f"sed -i s/a/b/ *.py && {rest}").action == "pass"
