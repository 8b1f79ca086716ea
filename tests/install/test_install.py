import json
import re
import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.support.agent import SED, Agent, Answer
from tests.support.sandbox import ROOT

SETTINGS = ".claude/settings.json"
THEIRS = """{
    "env": {"GREETING": "héllo \\u00e9"},
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{"type": "command", "command": "run tool-router/env-check"}] }
        ],
        "Stop": []
    },
    "permissions": { "allow": ["Read",   "Bash(ls:*)"] }
}
"""
SAVED_AS = {
    "plain": THEIRS.encode(),
    "tabs": THEIRS.replace("    ", "\t").encode(),
    "crlf and bom": THEIRS.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": THEIRS.encode("utf-16"),
    "big-endian utf-16": f"\ufeff{THEIRS}".encode("utf-16-be"),
    "empty hooks": b'{\n  "hooks": {},\n  "model": "opus"\n}',
    "empty event": b'{\n  "hooks": {\n    "PreToolUse": []\n  }\n}',
    "empty event on one line": b'{"hooks": {"SessionStart": []}}',
    "one line": json.dumps(json.loads(THEIRS)).encode(),
    "no hooks": b'{\n  "model": "opus"\n}',
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.slow
def test_install_merges_and_uninstall_restores_every_byte(box, cli, form):
    path = box.project / box.write(SETTINGS, SAVED_AS[form])
    backup = cli("install-hooks", "--json").json()["files"][0]["backup"]
    before, after = json.loads(SAVED_AS[form]), json.loads(path.read_bytes())
    assert after["hooks"]["PreToolUse"][:-1] == before.get("hooks", {}).get("PreToolUse", [])
    assert (box.root / backup).read_bytes() == SAVED_AS[form]
    cli("uninstall-hooks")
    assert path.read_bytes() == SAVED_AS[form]
    assert not (box.project / "CLAUDE.md").exists()


@pytest.mark.slow
def test_an_empty_key_is_kept_through_an_update_and_forgotten_once_the_user_drops_it(box, cli):
    for text in ('{"hooks": {}}', "{}"):
        box.write(SETTINGS, text)
        cli("install-hooks")
        installed = box.read(SETTINGS)
        cli("add-pack", "context7")
        assert box.read(SETTINGS) != installed
        cli("remove-pack", "context7")
        cli("uninstall-hooks")
        assert box.read(SETTINGS) == text


def test_settings_that_are_not_text_are_refused_with_the_line_and_the_cause(box, cli):
    box.write(SETTINGS, b'\xef\xbb\xbf{\n"\xe9": 1}')
    assert "line 2: not UTF-8 text (invalid continuation byte)" in cli("install-hooks").err


def test_new_entries_take_the_files_indentation_and_line_ends(box, cli):
    box.write(SETTINGS, THEIRS.replace("    ", "\t").replace("\n", "\r\n"))
    cli("install-hooks")
    assert '\r\n\t\t"PostToolBatch": [\r\n\t\t\t{\r\n' in box.read(SETTINGS)
    assert "\n" not in box.read(SETTINGS).replace("\r\n", "")


def test_install_is_idempotent(box, cli):
    cli("install-hooks")
    first = box.read(SETTINGS), box.read("CLAUDE.md")
    assert cli("install-hooks").out.count("Unchanged") == 2
    assert (box.read(SETTINGS), box.read("CLAUDE.md")) == first


def test_a_hook_that_shares_our_group_is_kept(box, cli):
    cli("install-hooks")
    settings, theirs = json.loads(box.read(SETTINGS)), {"type": "command", "command": "mine"}
    settings["hooks"]["PostToolUse"][0]["hooks"].append(theirs)
    box.write(SETTINGS, settings)
    cli("uninstall-hooks")
    assert json.loads(box.read(SETTINGS)) == {
        "hooks": {"PostToolUse": [{"matcher": "mcp__.*", "hooks": [theirs]}]}
    }


def test_a_link_and_permissions_are_kept(box, cli):
    target = box.project / box.write(box.root / "dotfiles/settings.json", "{}")
    target.chmod(0o600)
    (box.project / ".claude").mkdir()
    (box.project / SETTINGS).symlink_to(target)
    cli("install-hooks")
    assert (box.project / SETTINGS).is_symlink() and "PreToolUse" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", ["install-hooks", "uninstall-hooks"])
@pytest.mark.parametrize(
    "text",
    ['{"a": ', "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}', "// note\n{}"],
)
def test_unparsable_settings_are_refused_unchanged(box, cli, command, text):
    box.write(SETTINGS, text)
    result = cli(command)
    assert result.code == 1 and re.fullmatch(r"error: .*settings\.json.*\nhint: .*\n", result.err)
    assert box.read(SETTINGS) == text and not (box.project / "CLAUDE.md").exists()


def test_a_dry_run_shows_the_diff_and_writes_nothing(box, cli):
    before = set(box.root.rglob("*"))
    assert '+    "PreToolUse": [' in cli("install-hooks", "--dry-run").out
    assert set(box.root.rglob("*")) == before


@pytest.mark.parametrize(
    ("scope", "path"),
    [("local", ".claude/settings.local.json"), ("user", "../home dir/.claude/settings.json")],
)
def test_other_scopes_leave_committed_files_alone(box, cli, scope, path):
    box.write(path, "{}")
    cli("install-hooks", "--scope", scope)
    assert "PreToolUse" in box.read(path)
    assert {file.name for file in box.project.rglob("*") if file.is_file()} <= {
        "app.py",
        "settings.local.json",
    }


def is_matched(box, tool, settings=SETTINGS):
    return bool(re.search(json.loads(box.read(settings))["hooks"]["PreToolUse"][0]["matcher"], tool))


def test_the_matcher_covers_routed_tools_only(box, cli):
    cli("install-hooks")
    routed = (
        "Bash Monitor Edit Write NotebookEdit mcp__plugin_x_morph-mcp__edit_file "
        "mcp__Desktop_Commander__start_process"
    )
    routed += (
        " mcp__n8n-mcp__n8n_update_full_workflow mcp__ServiceTitan__updateCustomer mcp__github__issue_write"
    )
    others = (
        "Read Grep WebFetch Agent TodoWrite BashOutput mcp__desktop-commander__read_file "
        "mcp__n8n__search_nodes mcp__slack__create_channel"
    )
    assert [tool for tool in routed.split() if not is_matched(box, tool)] == []
    assert [tool for tool in others.split() if is_matched(box, tool)] == []


def test_committed_files_come_from_committed_layers(box, cli):
    route = {"operation": "mine", "match": {"tools": ["WebFetch"]}, "preferences": [{"tool": "WebSearch"}]}
    box.configure_user(routes=[route])
    cli("install-hooks")
    assert not is_matched(box, "WebFetch") and "mine" not in box.read("CLAUDE.md")
    assert "matcher doesn't cover WebFetch" in cli("validate-config").out
    cli("install-hooks", "--scope", "local")
    assert is_matched(box, "WebFetch", ".claude/settings.local.json")
    assert "matcher" not in cli("validate-config").out


@pytest.mark.slow
def test_a_wheel_works_outside_the_checkout_survives_an_upgrade_and_goes_quietly(box):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", box.root / "dist"],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    folder = box.root / "my venv"
    venv.create(folder, symlinks=True)
    python, (wheel,) = folder / "bin/python", (box.root / "dist").iterdir()
    assert (
        box.run(
            sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
        ).returncode
        == 0
    )
    (packages,) = folder.glob("lib/*/site-packages")
    assert sorted(path.name.partition("-")[0] for path in packages.iterdir()) == ["router", "tool_router"]
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    box.install(folder / "bin/tool-router")
    assert str(ROOT) + "'" not in (box.claude / "tool-router/env/pre_tool_use.py").read_text()

    def ask(session):
        agent = Agent(box, session=session)
        done = box.run_hook("PreToolUse", agent.payload("PreToolUse", **agent.call("Bash", command=SED)))
        assert (done.returncode, done.stderr) == (0, b"")
        return Answer(done.stdout)

    assert ask("installed").named == "Edit"
    source = packages / "router/policy/local.py"
    source.write_text(source.read_text().replace("the preferred way", "the upgraded, preferred way"))
    assert "upgraded" in ask("upgraded").denial
    shutil.rmtree(packages / "router")
    assert ask("uninstalled").silent
    shutil.rmtree(folder)
    assert ask("gone").silent


@pytest.mark.slow
def test_an_installed_hook_compiles_a_projects_config_by_itself(box):
    box.install()
    box.configure(mode="advise")
    agent = Agent(box)
    done = box.run_hook("PreToolUse", agent.payload("PreToolUse", **agent.call("Bash", command=SED)))
    assert "next time use Edit" in Answer(done.stdout).context
