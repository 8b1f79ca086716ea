"""The commands that write, check and suggest rules."""

import json
import os
import pty
import subprocess

import pytest

from router.config.packs import shipped_packs
from router.config.textfile import blanked
from router.install.json_edit import with_item, without_items
from tests.support.agent import SED, Agent
from tests.support.sandbox import COMMAND

CONFIG = "tool-router/tool-router.json"


def rule(operation, words, command, **more):
    return {
        "operation": operation,
        "match": {"programs": [words]},
        "preferences": [{"command": command}],
        **more,
    }


def test_every_rule_of_every_pack_has_examples_and_meets_them(box, cli):
    box.configure(packs=list(shipped_packs()))
    report = cli("test-routes", "--json").json()
    assert [each for each in report["examples"] if not each["ok"]] == []
    assert {each["route"] for each in report["examples"]} == {
        route["operation"] for pack in shipped_packs().values() for route in pack.routes
    }
    assert cli("validate-config", "--strict").code == 0


def test_a_missed_example_fails_and_says_what_came(box, cli):
    examples = [{"call": "make a", "suggests": "just a"}, {"call": "make b", "passes": True}]
    box.configure(mode="shadow", routes=[rule("make", "make", "just", examples=examples)])
    result = cli("test-routes")
    assert (result.code, result.out) == (
        1,
        "make: make b\n  expected: passes\n  got:      just b\nExamples: 2. Missed: 1.\n",
    )


@pytest.mark.parametrize(
    ("config", "words", "is_error"),
    [
        ({"routes": [rule("a", "grep", "rg -n"), rule("b", "rg", "grep")]}, "form a cycle", True),
        ({"packs": ["pnpm"], "routes": [rule("a", "pnpm", "npm ci")]}, "form a cycle", True),
        (
            {"routes": [rule("a", "npm", "bun"), rule("b", "npm test", "just")]},
            "the route a comes first",
            False,
        ),
        ({"routes": [rule("a", "make", "make")]}, "can never fire", False),
        (
            {"routes": [rule("a", "make", "just") | {"match": {"programs": ["make"], "tools": ["Read"]}}]},
            "none of its tools",
            False,
        ),
        (
            {
                "routes": [
                    rule("a", "x", "just")
                    | {"match": {"programs": ["make a"], "except": [{"programs": ["make"]}]}}
                ]
            },
            "exempts all",
            False,
        ),
        (
            {"routes": [rule("a", "x", "just") | {"match": {"programs": ["a"], "arguments": ["re:("]}}]},
            "not a regular expression",
            True,
        ),
        ({"routes": [rule("a", "x", "just", examples=[{"call": "x"}])]}, '"suggests" or "passes"', True),
        ({"packs": ["uv"], "routes": [rule("a", "make", "pytest")]}, "another rule replaces `pytest`", False),
        ({"packs": ["ripgrep"]}, 'unknown pack "ripgrep"', True),
        ({"routedServers": ["githib"]}, 'did you mean "github"', True),
        ({"tools": {"Edit": {"rung": "a", "group": "b"}}}, "both are given", True),
    ],
)
@pytest.mark.slow
def test_validate_config_finds(box, cli, config, words, is_error):
    box.configure(**config)
    result = cli("validate-config")
    assert words in result.out + result.err
    assert (result.code, cli("validate-config", "--strict").code) == (is_error, 1)


def test_validate_config_knows_the_hosts_other_tools(box, cli):
    box.configure(
        routes=[
            {"operation": "todo", "match": {"tools": ["TodoWrite"]}, "preferences": [{"tool": "TaskCreate"}]}
        ]
    )
    assert cli("validate-config", "--strict").code == 0


LAYOUTS = [
    "",
    "// only a comment",
    "{}",
    '{"mode": "advise"}',
    '{\n\t"mode": "advise" // why\n}\n',
    '{\r\n  // ours\r\n  "packs": [\r\n    "fd", // files\r\n  ],\r\n}\r\n',
    '/* a */ {"packs": ["fd" /* ] */], "x": "\\"packs\\": ["}',
    '{\n  "packs": [\n    "fd" // files\n  ]\n}',
    '{"packs": [], "y": {"packs": 1}}',
    '{"packs": null}',
    '{\n  "packs": [ // none yet\n  ]\n}',
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_editing_a_list_keeps_every_comment_and_other_value(text):
    line_end = "\r\n" if "\r" in text else "\n"
    before = json.loads(blanked(text).strip() or '{"version": 1}')
    added = with_item(with_item(text, "packs", "uv", line_end), "packs", "rg", line_end)
    assert json.loads(blanked(added)) == before | {"packs": [*(before.get("packs") or []), "uv", "rg"]}
    letters = iter(added)
    assert all(letter in letters for letter in text.replace("null", ""))
    removed = without_items(added, "packs", ["uv", "rg"].__contains__)
    assert (
        removed == text
        if isinstance(before.get("packs"), list)
        else json.loads(blanked(removed))["packs"] == []
    )


def test_add_route_writes_the_rule_and_shows_its_effect(box, cli):
    box.program("just")
    box.write(CONFIG, '{\n  // the team\'s\n  "mode": "enforce"\n}\n')
    cli("install-hooks")
    assert '{"command": "just test"}' in cli("add-route", "pytest", "--use", "just test").out
    assert box.read(CONFIG).startswith(
        '{\n  // the team\'s\n  "mode": "enforce",\n  "routes": [\n    {"operation": "pytest"'
    )
    assert Agent(box).bash("pytest").arguments == {"command": "just test"} and "just test" in box.read(
        "CLAUDE.md"
    )
    text = box.read(CONFIG)
    assert (
        cli("add-route", "pytest", "--use", "tox").code
        == cli("add-route", "just", "--use", "pytest").code
        == 1
    )
    assert box.read(CONFIG) == text


def test_packs_are_added_and_removed_with_all_that_is_made_from_them(box, cli):
    assert cli("add-pack", "rg").code == 0 and not (box.project / "CLAUDE.md").exists()
    cli("install-hooks")
    before = [box.read(name) for name in (CONFIG, "CLAUDE.md", ".claude/settings.json")]
    assert cli("add-pack", "context7", "UV", "rg").code == 0
    assert "WebSearch" in box.read(".claude/settings.json") and "`uv add` for `pip install`" in box.read(
        "CLAUDE.md"
    )
    assert [pack["name"] for pack in cli("list-packs", "--json").json() if pack["on"]] == [
        "context7",
        "rg",
        "uv",
    ]
    assert cli("add-pack", "fd", "nosuch").code == 1
    assert cli("remove-pack", "uv", "context7").code == 0
    assert [box.read(name) for name in (CONFIG, "CLAUDE.md", ".claude/settings.json")] == before


def test_fitting_packs_are_named_with_their_past_calls_and_none_is_turned_on(box, cli):
    for name in ("uv", "pnpm"):
        box.program(name)
    for name in ("uv.lock", "pyproject.toml"):
        box.write(name, "")
    box.servers({"context7": {"command": "x"}})
    calls = [
        {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": each}}
        for each in ("pytest", "pip install x", "ls")
    ]
    folder = "".join(letter if letter.isalnum() else "-" for letter in str(box.project))
    box.write(
        box.claude / "projects" / folder / "s.jsonl",
        json.dumps({"type": "assistant", "message": {"content": calls}}),
    )
    found = {pack["name"]: pack["calls"] for pack in cli("suggest-packs", "--json").json()}
    assert found == {"uv": 2, "context7": 0, "generated-files": 0}
    assert (
        cli("install-hooks").out.splitlines()[-1].startswith("To turn them on: tool-router add-pack context7")
    )
    assert Agent(box).bash("pytest").silent


def test_the_minimal_preset(box, cli):
    cli("init-config", "--preset", "minimal")
    cli("install-hooks")
    agent = Agent(box, "morph")
    assert agent.bash(SED).named == "Edit" and agent.bash("python3 -c 'print(1)'").silent
    assert len(box.read("CLAUDE.md").splitlines()) < 10 and "JavaScript" not in agent.start().context
    assert "mcp__" not in box.read(".claude/settings.json").replace('"mcp__.*"', "")


@pytest.mark.parametrize("has_own_config", [False, True])
def test_check_setup_says_where_the_host_loads_no_hooks(box, cli, monkeypatch, has_own_config):
    box.write(".git/HEAD", "")
    cli("install-hooks")
    box.write("web/tool-router/tool-router.json" if has_own_config else "web/a", "{}")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    monkeypatch.chdir(box.path("web"))
    result = cli("check-setup")
    assert result.code == 1 and "won't load the hooks of" in result.out and "Routing works" not in result.out


@pytest.mark.parametrize("arguments", [("explain-call", SED), ("select-tool", "edit-file")])
def test_a_table_breaks_no_tools_name_at_80_columns(box, arguments):
    reader, terminal = pty.openpty()
    command = [COMMAND, *arguments, "--healthy", "desktop-commander,morph"]
    subprocess.run(command, stdout=terminal, env=box.env | {"COLUMNS": "80"}, check=True)
    text = os.read(reader, 1 << 16).decode()
    os.close(reader), os.close(terminal)
    names = {word.strip(":,.") for word in text.split() if word.startswith("mcp__")}
    assert "mcp__desktop-commander__edit_block" in names
    assert all(name.endswith(("edit_file", "edit_block", "start_process", "write_file")) for name in names)


def test_add_route_says_why_the_new_rule_passes_beside_a_packs(cli):
    cli("add-pack", "uv")
    assert "no-such-runner is not installed" in cli("add-route", "pytest", "--use", "no-such-runner test").out
