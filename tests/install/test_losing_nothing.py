import json
import os
import sys

import pytest

from router.install.section import END, START
from tests.support.agent import SED, Agent, Answer
from tests.support.editors import tree

SETTINGS, RULES = ".claude/settings.json", ".claude/rules/tool-router.md"


def findings(cli):
    return " ".join(finding["problem"] for finding in cli("check-setup", "--json").json()["findings"])


@pytest.mark.parametrize("path", ["AGENTS.md", ".claude/AGENTS.md", "web/AGENTS.md", "../AGENTS.md"])
@pytest.mark.slow
def test_a_project_with_agents_md_gets_no_claude_md(box, cli, path):
    box.write(path, "Rules\n")
    before = tree(box.project)
    cli("install-hooks")
    assert START in box.read(RULES) and not (box.project / "CLAUDE.md").exists()
    assert cli("sync-docs", "--check").code == 0 and "tool-router.md matches" in findings(cli)
    cli("uninstall-hooks")
    assert tree(box.project) == before


@pytest.mark.parametrize("hosts", [("claude-code", "codex"), ("codex", "claude-code")])
@pytest.mark.slow
def test_installing_a_second_host_makes_no_drift_for_the_first(box, cli, hosts):
    for host in hosts:
        cli("install-hooks", "--host", host)
    assert [cli("sync-docs", "--check", "--host", host).code for host in hosts] == [0, 0]
    assert "keeps AGENTS.md" not in findings(cli)


def test_a_claude_md_of_ours_that_hides_agents_md_is_found_and_mended(box, cli):
    cli("install-hooks")
    box.write("AGENTS.md", "Rules\n")
    assert "keeps AGENTS.md from the model" in findings(cli)
    cli("sync-docs")
    assert not (box.project / "CLAUDE.md").exists() and "keeps AGENTS.md" not in findings(cli)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "@AGENTS.md\n",
        f"It writes between {START} and {END}.\n",
        f"Keep `{START}`\n\nMine\n\nand `{END}`\n",
        f"```\n{START}\nMine\n{END}\n```\n",
        f"~~~~md\n~~~\n{START}\nMine\n{END}\n~~~~\n",
        f"    {START}\n    Mine\n    {END}\n",
        "```\nnever closed\n",
    ],
)
@pytest.mark.slow
def test_a_users_text_outlives_installing_twice_and_uninstalling(box, cli, text):
    box.write("AGENTS.md", "Rules\n")
    box.write("CLAUDE.md", text)
    cli("install-hooks")
    cli("install-hooks")
    assert box.read("CLAUDE.md").startswith(text) and box.read("CLAUDE.md").count("## Dynamic Tool") == 1
    cli("uninstall-hooks")
    assert box.read("CLAUDE.md") == text


@pytest.mark.parametrize("text", ["", "{}"])
def test_a_settings_file_that_was_there_is_never_deleted(box, cli, text):
    box.write(SETTINGS, text)
    cli("install-hooks")
    cli("uninstall-hooks")
    assert json.loads(box.read(SETTINGS)) == {}


def test_a_users_own_backups_are_kept(box, cli):
    for name in (SETTINGS, "tool-router/tool-router.json"):
        box.write(name, "{}")
        box.write(f"{name}.bak", "mine")
    for command in (["install-hooks"], ["uninstall-hooks"], ["init-config", "--force"]):
        backup = cli(*command, "--json").json()["files"][0]["backup"]
        assert box.read(backup).startswith("{")
    assert {path.read_text() for path in box.project.rglob("*.bak")} == {"mine"}


@pytest.mark.parametrize(
    ("link", "command"),
    [
        ("CLAUDE.md", ["install-hooks"]),
        ("CLAUDE.md", ["sync-docs"]),
        (SETTINGS, ["install-hooks"]),
        (".claude/settings.local.json", ["install-hooks", "--scope", "local"]),
        ("tool-router/tool-router.schema.json", ["init-config"]),
        ("tool-router/tool-router.json", ["init-config", "--force"]),
        ("tool-router", ["init-config"]),
        (".claude", ["install-hooks"]),
    ],
)
@pytest.mark.parametrize("target", ["../victim/file", "../victim/missing", "../victim", ".git/config"])
@pytest.mark.slow
def test_nothing_is_written_through_a_link_that_leaves_the_project(box, cli, link, command, target):
    files = [box.write(name, "{}") for name in ("../victim/file", ".git/config")]
    (box.project / link).parent.mkdir(exist_ok=True)
    (box.project / link).symlink_to(box.project / target)
    assert cli(*command).err
    assert [box.read(file) for file in files] == ["{}", "{}"] and os.listdir(box.root / "victim") == ["file"]


@pytest.mark.parametrize(("is_tracked", "code"), [(True, 1), (False, 0)])
def test_git_tells_a_users_linked_settings_from_a_repositorys(box, cli, is_tracked, code):
    target = box.write("../dotfiles/settings.json", "{}")
    (box.project / ".claude").mkdir()
    (box.project / SETTINGS).symlink_to(target)
    box.run("git", "init", check=True)
    box.run("git", "add", SETTINGS if is_tracked else "app.py", check=True)
    assert cli("install-hooks").code == code and (box.read(target) == "{}") == is_tracked


@pytest.mark.parametrize("scope", ["user", "local"])
@pytest.mark.slow
def test_a_personal_install_hears_nothing_of_the_section(box, cli, scope):
    cli("install-hooks", "--scope", scope)
    assert "CLAUDE.md" not in findings(cli)


def test_all_that_we_store_is_private_and_documented(box, cli, request):
    box.write(".claude/settings.local.json", {"env": {"KEY": "hush"}})
    cli("install-hooks", "--scope", "local")
    cli("install-hooks")
    old = box.project / box.write(box.state / "settings.local.json.bak", "{}")
    agent = Agent(box, "n8n")
    agent.start()
    agent.bash(SED)
    agent.use("mcp__n8n__n8n_get_workflow", {"id": "1"})
    roots = (box.root / "state", box.claude / "tool-router/env", *box.temp.iterdir())
    stored = [path for root in roots for path in (root, *root.rglob("*")) if not path.is_symlink()]
    assert old in stored and [path for path in stored if path.stat().st_mode & 0o077] == []
    page = (request.config.rootpath / "docs/reference/storage.md").read_text()
    names = {path.name for root in (box.state, roots[1]) for path in root.iterdir() if path.suffix != ".py"}
    assert [name for name in names if f"`{name}" not in page] == []


def start_session(box):
    agent = Agent(box)
    done = box.run_hook("SessionStart", agent.payload("SessionStart"))
    assert (done.returncode, done.stderr) == (0, b"")
    return Answer(done.stdout)


def test_the_user_is_told_once_when_the_environments_python_is_gone(box):
    box.install()
    link = box.claude / "tool-router/env/bin/python"
    link.unlink()
    link.symlink_to("/gone/python")
    assert "its Python has changed" in start_session(box).notice
    assert start_session(box).silent


@pytest.mark.parametrize("is_reinstalled", [True, False])
@pytest.mark.slow
def test_under_another_python_routing_goes_on_or_the_user_is_told_once(box, is_reinstalled):
    box.install()
    script = box.claude / "tool-router/env/session_start.py"
    text = script.read_text().replace(f"== {sys.version_info[:2]}", "== (3, 0)")
    script.write_text(text if is_reinstalled else text.replace('site-packages" %', 'empty" %'))
    answers = start_session(box), start_session(box)
    if is_reinstalled:
        assert all(
            "tool-router is on" in answer.context or "preferred" in answer.context for answer in answers
        )
    else:
        assert "its Python has changed" in answers[0].notice and answers[1].silent


def test_a_hard_link_and_an_edited_schema_are_kept(box, cli):
    os.link(box.write("AGENTS.md", "Rules\n"), box.path("CLAUDE.md"))
    cli("install-hooks")
    assert box.read("AGENTS.md") == box.read("CLAUDE.md")
    box.write("tool-router/tool-router.schema.json", "mine")
    assert box.read(cli("init-config", "--json").json()["files"][1]["backup"]) == "mine"
