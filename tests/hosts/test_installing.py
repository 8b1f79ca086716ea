"""Installing into the other hosts, and their dry runs. None of this needs their programs."""

import json

import pytest

from tests.support.agent import SED
from tests.support.sandbox import stand_in

FILES = {
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/tool-router.json",
}
DOCS = {"codex": "AGENTS.md", "gemini": "GEMINI.md", "copilot": ".github/copilot-instructions.md"}
THEIRS = '{\r\n\t"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]},\r\n\t"version": 1\r\n}'

each_host = pytest.mark.parametrize("host", FILES)


def tree(box):
    return {
        str(path): path.is_file() and path.read_bytes()
        for path in box.project.rglob("*")
        if path.suffix != ".bak"
    }


@each_host
@pytest.mark.parametrize("has_files", [False, True])
def test_an_install_is_path_free_repeatable_and_undone_to_the_byte(box, cli, host, has_files):
    if has_files:
        box.write(FILES[host], THEIRS)
        box.write(DOCS[host], "Mine")
    before = tree(box)
    assert cli("install-hooks", "--host", host).code == 0
    assert f'other_host.py\\" {host}' in box.read(FILES[host]) and str(box.root) not in box.read(FILES[host])
    assert "Dynamic Tool Router" in box.read(DOCS[host]) and "`Edit`" not in box.read(DOCS[host])
    assert cli("install-hooks", "--host", host).out.count("Unchanged") == 2
    assert cli("uninstall-hooks", "--host", host).code == 0 and tree(box) == before


def test_geminis_comments_stay(box, cli):
    text = '// top\n{\n  "ui": {"theme": "x"} /* why */\n  // last\n}\n'
    box.write(FILES["gemini"], text)
    assert cli("install-hooks", "--host", "gemini").code == 0
    assert all(part in box.read(FILES["gemini"]) for part in ("// top", "/* why */", "// last", "BeforeTool"))
    assert cli("uninstall-hooks", "--host", "gemini").code == 0 and box.read(FILES["gemini"]) == text


def test_codexs_entries_never_change_since_its_trust_hangs_on_them(box, cli):
    box.configure(packs=["uv"])
    cli("install-hooks", "--host", "codex")
    command = (
        'd="${CLAUDE_CONFIG_DIR:-$HOME/.claude}/tool-router/env"; [ -x "$d/bin/python" ] && '
        '[ -r "$d/other_host.py" ] && TOOL_ROUTER_HOST_PID=$PPID "$d/bin/python" -I -S "$d/other_host.py" '
        "codex PreToolUse 2>/dev/null; exit 0"
    )
    entries = json.loads(box.read(FILES["codex"]))["hooks"]["PreToolUse"]
    assert entries == [{"hooks": [{"type": "command", "command": command, "timeout": 5}]}]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [(("--host", "gemni"), 2, "gemini"), (("--host", "codex", "--scope", "local"), 1, "no local scope")],
)
def test_bad_input_changes_nothing(box, cli, arguments, code, words):
    before, done = tree(box), cli("install-hooks", *arguments)
    assert (done.code, tree(box)) == (code, before) and words in done.err


@pytest.mark.parametrize(
    ("host", "tool", "key"),
    [("codex", "apply_patch", "input"), ("gemini", "replace", "old_string"), ("copilot", "edit", "old_str")],
)
def test_the_dry_run_speaks_the_hosts_words(explain, host, tool, key):
    answer = explain(SED, "", "--host", host)
    assert answer["tool"] == tool and key in answer["arguments"]
    assert explain(SED)["tool"] == "Edit"


@pytest.mark.parametrize(
    ("host", "path", "text", "is_left"),
    [
        (
            "codex",
            ".codex/rules/a.rules",
            'prefix_rule(pattern=[["awk", "sed"], "-i"], decision="prompt")',
            True,
        ),
        (
            "codex",
            ".codex/rules/a.rules",
            'prefix_rule(pattern=["sed"])\nprefix_rule(pattern=["rm"], decision="forbidden")',
            False,
        ),
        ("codex", ".codex/rules/a.rules", "[prefix_rule(pattern=[p]) for p in X]", True),
        ("gemini", ".gemini/policies/a.toml", '[[rule]]\ncommandRegex = "x"\ndecision = "deny"', True),
        (
            "gemini",
            ".gemini/policies/a.toml",
            '[[rule]]\ntoolName = ["write_file"]\ndecision = "ask_user"',
            True,
        ),
        ("gemini", ".gemini/policies/a.toml", '[[rule]]\ntoolName = "web_fetch"\ndecision = "deny"', False),
        ("gemini", ".gemini/policies/a.toml", "[[broken", True),
        ("gemini", ".gemini/settings.json", '{"tools": {"exclude": ["run_shell_command(sed)"]}}', True),
        ("copilot", ".copilot/settings.json", "{broken", True),
    ],
)
def test_a_call_that_a_rule_may_match_is_left_alone(box, explain, host, path, text, is_left):
    box.write(box.home / path, text)
    assert explain(SED, "", "--host", host)["action"] == ("pass" if is_left else "redirect")


@pytest.mark.parametrize(
    ("host", "path"),
    [("codex", ".codex/config.toml"), ("gemini", ".gemini/settings.json"), ("copilot", ".mcp.json")],
)
def test_an_untrusted_projects_server_is_not_started(box, cli, host, path):
    server = stand_in("morph", "mark", box.path("started"))
    toml = f"[mcp_servers.x]\ncommand = {json.dumps(server['command'])}\nargs = {json.dumps(server['args'])}"
    box.write(path, toml if host == "codex" else {"mcpServers": {"x": server}})
    assert cli("check-health", "--host", host, "--json").json()["servers"]["x"]["state"] == "unknown"
    assert not (box.project / "started").exists()


@each_host
def test_check_setup_says_what_the_host_has_yet_to_trust(cli, host):
    assert "not installed" in cli("check-setup", "--host", host).out
    cli("install-hooks", "--host", host)
    done = cli("check-setup", "--host", host)
    assert done.code == 1 and "doesn't trust this" in done.out and "classify `sed -i`" in done.out


@pytest.mark.parametrize(
    ("host", "command", "tool"),
    [
        ("gemini", "echo new > 'a%20b.md'", None),
        ("gemini", "echo x > .env.sample", None),
        ("gemini", "cat node_modules/a.js", None),
        ("gemini", "cat build/a.js", None),
        ("gemini", "cat a.dat", None),
        ("gemini", "cat app.py", "read_file"),
        ("copilot", "cat big.txt", None),
        ("copilot", "cat app.py", "view"),
        ("codex", "cat app.py", None),
    ],
)
def test_a_tool_is_not_named_for_a_file_that_it_refuses_or_mistakes(box, explain, host, command, tool):
    box.configure(packs=["builtin-reads"])
    box.write(".gitignore", "# made\n/build/\n*.log\n")
    for name in ("node_modules/a.js", "build/a.js", "a.dat"):
        box.write(name, "a\n")
    box.write("big.txt", "a line of text\n" * 1400)
    assert explain(command, "", "--host", host)["tool"] == tool


def test_the_section_names_no_tool_that_the_host_lacks(box, cli):
    box.configure(packs=["builtin-reads", "rg"])
    cli("sync-docs", "--host", "codex")
    assert "Use `rg`" in box.read("AGENTS.md") and "Use `Read`" not in box.read("AGENTS.md")


def test_uninstalling_names_the_hosts_that_keep_their_hooks(cli):
    cli("install-hooks", "--host", "gemini")
    assert "add --host gemini" in cli("uninstall-hooks").out
