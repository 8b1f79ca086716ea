import json
import re

import pytest

from router import __version__
from router.cli.app import COMMANDS
from tests.support.agent import EDIT_BLOCK, MORPH, SED, Agent
from tests.support.sandbox import COMMAND


def test_explain_call_shows_each_rung_and_changes_nothing(box, cli):
    before = set(box.root.rglob("*"))
    out = cli("explain-call", SED, "--healthy", "desktop-commander").out
    assert re.search(rf"1 +{MORPH} +skipped +unhealthy: not among the --healthy servers", out)
    assert re.search(rf"2 +{EDIT_BLOCK} +chosen +healthy", out) and f"tool-router: use {EDIT_BLOCK}" in out
    assert set(box.root.rglob("*")) == before


def test_explain_call_says_what_the_hook_says(box, cli):
    agent = Agent(box, "morph")
    payload = agent.payload("PreToolUse", **agent.call("Bash", command=SED))
    decision = cli("explain-call", "--json", stdin=json.dumps(payload).encode()).json()
    assert (decision["classes"], decision["action"], decision["tool"]) == (
        ["local-modify"],
        "redirect",
        MORPH,
    )
    assert decision["message"] == agent.bash(SED).denial


def test_explain_call_takes_any_tool(cli):
    flags = (
        "--tool",
        "Write",
        "--input",
        '{"file_path": "a.py", "content": ""}',
        "--healthy",
        "morph",
        "--json",
    )
    assert cli("explain-call", *flags).json()["tool"] == MORPH


def test_the_project_is_found_from_a_subfolder(box, cli, monkeypatch):
    box.configure(mode="off")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    monkeypatch.chdir(box.project / "tool-router")
    assert cli("explain-call", SED, "--json").json()["reason"] == "the mode is off"


def test_classify_commands_goes_on_after_a_bad_row(cli):
    rows = b'\xef\xbb\xbf{"command": "sed -i s/a/b/ f", "id": 1}\r\n'
    rows += b'nonsense\n\n[1]\n{"command": 5}\n\xff\n{"command": "ls"}'
    first, *bad, last = map(json.loads, cli("classify-commands", stdin=rows).out.splitlines())
    assert first == {"command": "sed -i s/a/b/ f", "id": 1, "classes": ["local-modify"]}
    assert [bool(row["error"]) for row in bad] == [True] * 4
    assert last == {"command": "ls", "classes": []}


@pytest.mark.parametrize(
    "arguments",
    [
        ["explain-call"],
        ["explain-call", "--tool", "Edit", "--input", "{"],
        ["explain-call", "--tool", "Edit", "--input", "[]"],
        ["explain-call", "ls", "--input", "{}"],
        ["explain-cal"],
        ["install-hooks", "--scope", "global"],
        ["init-config", "--preset", "fastest"],
        ["classify-commands", "missing.jsonl"],
        ["replay-transcripts"],
        ["replay-transcripts", "missing.jsonl"],
        ["replay-transcripts", ".", "--config", "missing.json"],
        ["validate-config", "missing.json"],
        ["check-health", "--timeout", "soon"],
        ["show-log", "--limit", "0"],
        ["plan-task", " "],
    ],
)
def test_bad_input_gets_one_line_and_a_hint(cli, arguments):
    result = cli(*arguments)
    assert result.code and not result.out and re.fullmatch(r"error: .+\nhint: .+\n", result.err)


def test_a_wrong_mode_in_the_environment_is_reported(cli, monkeypatch):
    monkeypatch.setenv("TOOL_ROUTER_MODE", "of")
    assert 'did you mean "off"?' in cli("explain-call", "ls").err


@pytest.mark.parametrize(
    "name",
    [
        "check-health",
        "show-health",
        "show-stats",
        "show-log",
        "show-registry",
        "clear-registry",
        "scan-tools",
        "lint-tools",
        "validate-config",
        "sync-docs",
        "install-hooks",
        "uninstall-hooks",
        "init-config",
    ],
)
@pytest.mark.slow
def test_every_report_works_in_a_new_project_as_text_and_as_json(cli, name):
    text = cli(name)
    assert text.code == 0 and text.out.strip()
    assert isinstance(cli(name, "--json").json(), dict | list)


def test_version_and_completion(box):
    assert box.run(COMMAND, "--version").stdout.decode() == f"tool-router {__version__}\n"
    asking = {"_TOOL_ROUTER_COMPLETE": "complete_bash", "COMP_WORDS": "tool-router show-s", "COMP_CWORD": "1"}
    assert box.run(COMMAND, env=box.env | asking).stdout.split() == [b"show-stats"]


def test_help_groups_the_commands_with_the_everyday_ones_first(cli):
    sections = re.findall(r"^(\w[\w ]*):\n((?: .*\n)+)", cli("--help").out, re.MULTILINE)
    groups = {
        heading: re.findall(r"^  ([a-z][a-z-]+)  +\S", rows, re.MULTILINE) for heading, rows in sections
    }
    del groups["Options"]
    assert next(iter(groups)) == "Everyday commands"
    everyday = ["check-setup", "add-route", "add-pack", "explain-call", "show-log"]
    assert groups["Everyday commands"][:5] == everyday
    assert "install-hooks" in groups["Installing"] and "check-health" in groups["MCP servers"]
    assert sorted(name for names in groups.values() for name in names) == sorted([*COMMANDS, "doctor"])


def test_an_unknown_host_is_refused_with_a_suggestion(cli):
    result = cli("show-log", "--host", "codx")
    assert result.code == 2 and 'did you mean "codex"?' in result.err
