"""The resident process, with this test in the mod's place."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.agent import SED, Agent


class Mod:
    def __init__(self, box):
        command = ["/bin/sh", box.claude / "skills/tool-router/run", "serve"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=box.env)
        self.agent, self.terms, self.notices = Agent(box), [], []

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def ask(self, event, payload, verdict=None):
        self.send(f"7 {event} {json.dumps(payload)}".encode())
        while True:
            message = json.loads(self.process.stdout.readline())
            self.terms += [message["terms"]] if "terms" in message else []
            self.notices += filter(None, [message.get("reply", {}).get("systemMessage")])
            if "question" in message:
                self.send(f"0 Sync {{}}\n?{message['question']} {json.dumps(verdict or {})}".encode())
            if message.get("id") == 7:
                return message["reply"].get("hookSpecificOutput", {})

    def denies(self, command, verdict=None):
        payload = self.agent.payload("", **self.agent.call("Bash", command=command))
        return "permissionDecision" in self.ask("PreToolUse", payload, verdict)

    def has_compiler(self):
        return "pydantic" in Path(f"/proc/{self.process.pid}/maps").read_text()


@pytest.fixture
def mod(box, cli):
    assert cli("install-plugin").code == 0
    mod = Mod(box)
    with mod.process:
        yield mod
    assert mod.process.returncode == 0


@pytest.mark.parametrize(
    ("verdict", "denies"),
    [
        ({"decision": "ask"}, True),
        ({"decision": "deny"}, False),
        ({"decision": "ask", "rule": "Edit"}, False),
    ],
)
def test_the_hosts_verdict_counts_though_other_lines_come_before_it(mod, verdict, denies):
    assert mod.denies(SED, verdict) == denies


@pytest.mark.faults
def test_bad_lines_get_empty_answers(mod):
    for line in (b"", b"nonsense", b"?9 {}", b"0 PreToolUse {", b"0 \xff []"):
        mod.send(line)
    assert mod.ask("PreToolUse", []) == {} and mod.denies(SED)


def test_a_changed_config_brings_new_terms_and_leaves_no_compiler_loaded(box, mod):
    mod.ask("Sync", {})
    box.configure(routes=[{"operation": "x", "match": {"programs": ["date"]}, "message": "No"}])
    mod.ask("Sync", {})
    assert ["date" in terms["commands"]["Bash"] for terms in mod.terms[:2]] == [False, True]
    assert any(not mod.ask("Sync", {}) and not mod.has_compiler() for _ in range(20))


@pytest.mark.faults
def test_a_broken_config_is_told_once_and_the_last_good_one_routes(box, mod):
    mod.ask("Sync", {})
    box.write("tool-router/tool-router.json", "{")
    assert not mod.ask("Sync", {}) and mod.denies(SED)
    assert ["last good config" in notice for notice in mod.notices] == [True, False]


def test_with_no_state_folder_it_still_answers(box):
    box.transport = "plugin"
    box.install()
    box.configure(mode="advise")
    box.env["TOOL_ROUTER_HOME"] = box.write("a file", "")
    mod = Mod(box)
    with mod.process:
        assert not mod.denies(SED) and not mod.denies(SED)
    assert len(mod.terms) <= 2
