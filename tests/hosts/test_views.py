"""What we read from the flags, settings and transcripts of Codex, Gemini and Copilot, with no real host."""

import json
import os
import subprocess
import sys

import pytest

from router.front.calls import ToolCall
from router.front.hosts import load_host
from router.front.memory import empty_listing
from router.front.request import Caller, Request
from router.hosts.common import settings
from tests.support.agent import SED
from tests.support.engine import clock_at, environment_of
from tests.support.fake_facts import DEFAULT_CONFIG

NPM_POLICY = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "npm test"\ndecision = "allow"\n'
NPM_RULE = 'prefix_rule(pattern=["npm", "test"], decision="allow")\n'
GEMINI_TRUST = {"security": {"folderTrust": {"enabled": False}}}


@pytest.fixture
def set_up(box, monkeypatch):
    """Return a function that gives the host a command line, and writes files into the home folder."""

    def set_up(flags="", files=None):
        monkeypatch.setattr(settings, "_command_line", lambda process_id: flags.split())
        for name, content in (files or {}).items():
            box.write(box.home / name, content)

    return set_up


def as_lines(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def view_of(box, name, records=()):
    """Return the host's view of a session whose transcript holds these records."""
    host = load_host(name)
    environment = environment_of(os.environ)
    caller = Caller()
    caller.transcript = box.write(box.temp / "transcript.jsonl", as_lines(records))
    request = Request(caller, host.folders(str(box.project), environment), environment, clock_at(0))
    return host.view(request, DEFAULT_CONFIG)


def codex_turn(sandbox, approvals="never", **more):
    turn = {"sandbox_policy": {"type": sandbox}, "approval_policy": approvals, **more}
    return [{"type": "turn_context", "payload": turn}]


@pytest.fixture
def decide(cli):
    return lambda host, command: cli("explain-call", command, "--host", host, "--json").json()


def test_flags_are_read_from_the_hosts_process():
    command = [sys.executable, "-c", "print(flush=True); input()", "--deny-tool=shell(a,b),write", "-p"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        flags = settings.Flags(lambda name: str(host.pid))
        host.communicate(b"\n")
    assert flags.has("-p") and flags.values("--deny-tool") == ["shell(a,b)", "write"]
    assert not settings.Flags(lambda name: str(host.pid)).is_known


@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_nothing_is_redirected_when_the_flags_are_hidden(decide, monkeypatch, host):
    monkeypatch.setattr(settings, "_command_line", lambda process_id: None)
    assert decide(host, SED)["action"] == "pass"


@pytest.mark.parametrize(
    ("host", "flags", "files", "action"),
    [
        ("copilot", "--deny-tool shell(se*)", {}, "pass"),
        ("copilot", "--deny-tool shell(rm) --deny-url a.test", {}, "redirect"),
        ("copilot", "--available-tools bash", {}, "pass"),
        ("copilot", "-p go", {}, "pass"),
        ("copilot", "-p go --allow-tool write", {}, "redirect"),
        ("gemini", "-p go", {}, "pass"),
        ("gemini", "-p go --approval-mode auto_edit", {}, "redirect"),
        ("gemini", "", {".gemini/settings.json": {"tools": {"core": ["ShellTool"]}}}, "pass"),
        ("gemini", "", {".gemini/settings.json": {"tools": {"core": ["ShellTool(ls)", "EditTool"]}}}, "pass"),
    ],
)
def test_an_edit_is_sent_only_to_an_editor_that_may_run(set_up, decide, host, flags, files, action):
    set_up(flags, files)
    assert decide(host, SED)["action"] == action


@pytest.mark.parametrize(
    ("host", "flags", "files", "action"),
    [
        ("copilot", "-p go --allow-tool shell(npm:*)", {}, "pass"),
        ("copilot", "-p go --allow-tool shell(npm:*),shell(just:*)", {}, "redirect"),
        ("copilot", "-p go --allow-all-tools", {}, "redirect"),
        ("copilot", "--deny-tool shell(just)", {}, "pass"),
        ("gemini", "-p go --allowed-tools run_shell_command(npm)", {}, "pass"),
        ("gemini", "-p go", {".gemini/policies/a.toml": NPM_POLICY}, "pass"),
        ("gemini", "-p go --yolo", {".gemini/policies/a.toml": NPM_POLICY}, "redirect"),
        ("codex", "", {".codex/rules/a.rules": NPM_RULE}, "pass"),
        ("codex", "", {".codex/rules/a.rules": NPM_RULE + 'prefix_rule(pattern=["just"])'}, "redirect"),
    ],
)
def test_an_allowed_command_is_swapped_only_for_one_that_may_run(
    box, set_up, decide, host, flags, files, action
):
    box.program("just")
    box.write("justfile", "test:\n  npm test\n")
    rule = {"operation": "a", "match": {"programs": ["npm test"]}, "preferences": [{"command": "just test"}]}
    box.configure(routes=[rule])
    set_up(flags, files)
    assert decide(host, "npm test")["action"] == action


@pytest.mark.parametrize(
    ("host", "flags", "files", "spelling"),
    [
        ("codex", "", {".codex/rules/a.rules": NPM_RULE}, 'prefix_rule(pattern=["pnpm", "test"]'),
        ("gemini", "", {".gemini/policies/a.toml": NPM_POLICY}, 'commandPrefix = "pnpm test"'),
        ("gemini", "--allowed-tools ShellTool(npm)", {}, "run_shell_command(pnpm test)"),
        ("copilot", "--allow-tool shell(npm:*)", {}, "shell(pnpm test:*)"),
    ],
)
def test_a_missing_rule_is_spelled_in_the_hosts_way(box, set_up, host, flags, files, spelling):
    set_up(flags, files)
    (rule,) = view_of(box, host).protections.command_rules()
    assert "".join(spelling.split()) in "".join(rule.spell("pnpm test *").split())


@pytest.mark.parametrize(
    ("host", "flags", "files"),
    [
        ("gemini", "", {".gemini/policies/a.toml": '[[rule]]\nmcpName = "*"\ndecision = "deny"'}),
        ("gemini", "", {".gemini/policies/a.toml": '[[rule]]\nmcpName = "morph"\ndecision = "deny"'}),
        ("gemini", "--policy ~/a.toml", {"a.toml": '[[rule]]\ntoolName = "mcp_morph_*"\ndecision = "deny"'}),
        ("copilot", "--deny-tool morph", {".copilot/mcp-config.json": {"mcpServers": {"morph": {}}}}),
    ],
)
def test_a_rule_on_a_server_covers_its_tools(box, set_up, host, flags, files):
    set_up(flags, files)
    protections = view_of(box, host).protections
    assert protections.rule_against_tool("mcp__morph__edit_file", "")
    assert not protections.rule_against_counterparts(["Bash", "Edit"], [])


@pytest.mark.parametrize(
    ("host", "flags", "files"),
    [
        ("codex", "-c hooks.PreToolUse=[]", {".codex/config.toml": '[mcp_servers.a]\ncommand = "a"'}),
        ("copilot", "", {".copilot/extensions/a/extension.mjs": ""}),
        ("copilot", "", {".copilot/agents/a.md": "---\nhooks:\n---"}),
    ],
)
def test_a_hook_outside_the_settings_keeps_mcp_tools_out(box, set_up, host, flags, files):
    assert not view_of(box, host).protections.guard_missing(["Bash"], "mcp__a__run", "Bash", [])
    set_up(flags, files)
    assert view_of(box, host).protections.guard_missing(["Bash"], "mcp__a__run", "Bash", [])


@pytest.mark.parametrize(
    ("host", "flags", "records", "is_confined"),
    [
        ("codex", "", codex_turn("workspace-write"), True),
        ("codex", "", codex_turn("danger-full-access", "untrusted"), True),
        ("codex", "", codex_turn("danger-full-access"), False),
        ("gemini", "--sandbox", [], True),
        ("gemini", "", [], False),
        ("copilot", "--deny-url a.test", [], True),
    ],
)
def test_a_confined_shell_is_known(box, set_up, host, flags, records, is_confined):
    set_up(flags)
    protections = view_of(box, host, records).protections
    assert bool(protections.confinement_of(ToolCall("Bash", {"command": "ls"}))) == is_confined
    assert not protections.confinement_of(ToolCall("mcp__a__run", {}))


def test_codexs_read_only_sandbox_and_denied_reads_are_rules(box):
    profile = {"file_system": {"entries": [{"access": "none"}]}}
    protections = view_of(box, "codex", codex_turn("read-only", permission_profile=profile)).protections
    assert "read-only" in protections.rule_against_counterparts(["Edit"], [])
    assert protections.has_rules() and protections.rule_hiding_files()
    assert protections.rule_against_reading(box.path("app.py"))


def test_codex_lists_the_enabled_tools_of_a_server_and_knows_that_they_prompt(box, set_up):
    set_up(files={".codex/config.toml": '[mcp_servers.desktop-commander]\nenabled_tools = ["edit_block"]'})
    state = {"tools": {"mcp__desktop_commander": "", "mcp__unknown": ""}}
    view = view_of(box, "codex", [{"type": "world_state", "payload": {"full": True, "state": state}}])
    listing, _ = view.read_listing({"offset": 0, "mark": "", "listing": empty_listing()})
    assert listing["deferred"] == ["mcp__desktop_commander__edit_block"] and "Edit" in listing["loaded"]
    assert view.protections.would_add_prompt(None, None, listing["deferred"][0])


@pytest.mark.parametrize(
    ("host", "files", "state"),
    [
        ("codex", {".codex/config.toml": '[mcp_servers.a]\nurl = "u"\nenabled = false'}, "disabled"),
        (
            "gemini",
            {".gemini/settings.json": {"mcpServers": {"a": {"httpUrl": "u"}}, "mcp": {"excluded": ["a"]}}},
            "forbidden",
        ),
        (
            "gemini",
            {
                ".gemini/settings.json": {"mcpServers": {"a": {"command": "a"}}, **GEMINI_TRUST},
                ".gemini/mcp-server-enablement.json": {"a": {"enabled": False}},
            },
            "disabled",
        ),
        (
            "copilot",
            {
                ".copilot/mcp-config.json": {"mcpServers": {"a": {"type": "local"}}},
                ".copilot/settings.json": {"disabledMcpServers": ["a"]},
            },
            "disabled",
        ),
    ],
)
def test_a_server_that_the_host_would_not_start_is_known(box, set_up, host, files, state):
    set_up(files=files)
    assert [server.state for server in view_of(box, host).servers] == [state]


@pytest.mark.parametrize(
    ("host", "name", "before", "after"),
    [
        ("codex", "a.py", "a", "b"),
        ("codex", "a.py", "a\n", "*** b\n"),
        ("codex", "a.py", "a\r\n", "b\r\n"),
        ("codex", "a.ipynb", "a\n", "b\n"),
        ("gemini", "a.py", "a\n", "b"),
        ("gemini", "a.py", "a\n", "...\n"),
        ("copilot", "a.py", "", "b\n"),
        ("copilot", "missing/a.py", None, "b\n"),
    ],
)
def test_an_editor_is_not_trusted_with_what_it_would_alter(box, host, name, before, after):
    view = view_of(box, host)
    assert view.editor_limit(before, after, box.path(name))
    assert not view.editor_limit("a\n", "b\n", box.path("a.py"))


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "expected"),
    [
        ("codex", "Write", {"content": "a\n"}, "*** Add File"),
        ("gemini", "Write", {"content": "a\n"}, '"content": "a\\n"'),
        ("copilot", "Write", {"content": "a\n"}, '"file_text": "a\\n"'),
        ("gemini", "Read", {"offset": 2, "limit": 3}, '"start_line": 2, "end_line": 4'),
        ("gemini", "Read", {"offset": 2}, '"start_line": 2}'),
        ("copilot", "Read", {"offset": 2, "limit": 3}, '"view_range": [2, 4]'),
        ("copilot", "Read", {"offset": 2}, '"view_range": [2, -1]'),
    ],
)
def test_arguments_are_given_in_the_hosts_form(box, host, tool, arguments, expected):
    given = {"file_path": box.path("new.py"), **arguments}
    _, own, _ = view_of(box, host).suggest(tool, given, ToolCall("Bash", {}))
    assert expected in json.dumps(own)


CODEX_SESSION = [
    {"type": "turn_context", "payload": {}},
    {"type": "world_state", "payload": {"full": True, "state": {"tools": {}}}},
    {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage"}}},
    {
        "type": "event_msg",
        "payload": {
            "type": "item_completed",
            "item": {"type": "CommandExecution", "id": "c", "command": ["bash", "-lc", SED], "exit_code": 0},
        },
    },
]
GEMINI_SESSION = [
    {"type": "user", "content": [{"text": "Go"}]},
    {
        "type": "gemini",
        "id": "m",
        "toolCalls": [
            {"id": "c", "name": "run_shell_command", "args": {"command": SED}, "status": "success"}
        ],
    },
]
COPILOT_SESSION = [
    {"type": "user.message", "data": {"content": "Go"}},
    {
        "type": "assistant.message",
        "data": {"toolRequests": [{"toolCallId": "c", "name": "bash", "arguments": {"command": SED}}]},
    },
    {"type": "tool.execution_complete", "data": {"toolCallId": "c", "success": True}},
]


@pytest.mark.parametrize(
    ("host", "records"), [("codex", CODEX_SESSION), ("gemini", GEMINI_SESSION), ("copilot", COPILOT_SESSION)]
)
def test_a_past_session_is_replayed(box, cli, host, records):
    path = box.write(box.temp / "past.jsonl", as_lines(records))
    report = cli("replay-transcripts", path, "--host", host, "--json").json()
    assert (report["calls"], report["redirects"], report["faults"]) == (1, 1, 0)
