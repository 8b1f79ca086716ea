"""Hosts that read one file of instructions, by a link or an import."""

import os
from itertools import permutations

import pytest

from router.hosts.registry import SETUPS
from router.install.section import START
from tests.support.editors import tree

EDITORS = {"claude-code": "`Edit`", "codex": "`apply_patch`", "gemini": "`replace`", "copilot": "`edit`"}
MINE = "# Ours\n\nBe kind.\n"


def file_of(box, host):
    return box.project / SETUPS[host].INSTRUCTIONS_FILE


def link(box, kind, target, *hosts):
    for host in hosts:
        path = file_of(box, host)
        path.parent.mkdir(exist_ok=True)
        if kind == "hard":
            os.link(file_of(box, target), path)
        else:
            path.symlink_to(os.path.relpath(file_of(box, target), path.parent))


def run(cli, command, *hosts):
    for host in hosts:
        done = cli(*command.split(), "--host", host)
        assert done.code == 0, (host, done.out, done.err)


def served(box, host):
    return {name for name, editor in EDITORS.items() if editor in file_of(box, host).read_text()}


@pytest.mark.parametrize("kind", ["symbolic", "hard"])
@pytest.mark.parametrize("command", ["install-hooks", "sync-docs"])
@pytest.mark.parametrize(
    ("one", "other"),
    [*permutations(["claude-code", "codex"]), ("gemini", "codex"), ("copilot", "claude-code")],
)
@pytest.mark.slow
def test_two_hosts_keep_one_file(box, cli, kind, command, one, other):
    box.write(file_of(box, other), MINE)
    link(box, kind, other, one)
    run(cli, command, one)
    alone = file_of(box, one).read_text()
    run(cli, "uninstall-hooks", other)
    assert file_of(box, one).read_text() == alone
    run(cli, command, other)
    run(cli, "sync-docs --check", one, other)
    assert served(box, one) == {one, other} and file_of(box, one).read_text().count(START) == 1
    run(cli, "uninstall-hooks", other)
    assert file_of(box, one).read_text() == alone
    run(cli, "sync-docs --check", one)
    run(cli, "uninstall-hooks", one)
    assert file_of(box, one).read_text() == MINE and file_of(box, one).samefile(file_of(box, other))


@pytest.mark.slow
def test_each_tool_is_given_for_the_hosts_that_have_it(box, cli):
    box.write("AGENTS.md", MINE)
    link(box, "symbolic", "codex", "claude-code", "gemini", "copilot")
    run(cli, "install-hooks", *EDITORS)
    assert cli("add-pack", "builtin-reads", "rg").code == 0
    run(cli, "sync-docs --check", *EDITORS)
    text = box.read("AGENTS.md")
    assert "| `Bash` in Claude Code; `exec_command` in Codex; " in text
    assert "- In Claude Code: Use `Read` for" in text and "In Codex" not in text
    assert "\n- Use `rg` for" in text


def test_a_section_that_names_no_host_is_kept_for_each_host_with_hooks(box, cli):
    run(cli, "install-hooks", "claude-code", "codex")
    (box.project / "CLAUDE.md").unlink()
    link(box, "symbolic", "codex", "claude-code")
    run(cli, "uninstall-hooks", "codex")
    assert served(box, "codex") == {"claude-code"}


@pytest.mark.parametrize("hosts", list(permutations(["claude-code", "codex"])))
@pytest.mark.slow
def test_a_file_that_we_made_behind_a_link_goes_with_the_last_host(box, cli, hosts):
    link(box, "symbolic", "codex", "claude-code")
    run(cli, "sync-docs", *hosts)
    run(cli, "sync-docs --check", *hosts)
    run(cli, "uninstall-hooks", *hosts)
    assert (box.project / "CLAUDE.md").is_symlink() and not (box.project / "AGENTS.md").exists()


@pytest.mark.parametrize("name", ["CLAUDE.md", ".cursorrules", ".github/copilot-instructions.md"])
def test_a_link_that_the_user_made_to_a_file_of_ours_is_not_left_dangling(box, cli, name):
    run(cli, "install-hooks", "codex")
    path = box.project / name
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(os.path.relpath(box.project / "AGENTS.md", path.parent))
    run(cli, "uninstall-hooks", "codex")
    assert path.is_symlink() and path.read_text() == ""


def test_a_hard_link_to_a_file_of_ours_keeps_no_section(box, cli):
    run(cli, "sync-docs", "codex")
    link(box, "hard", "codex", "claude-code")
    run(cli, "uninstall-hooks", "codex")
    assert box.read("CLAUDE.md") == box.read("AGENTS.md") == ""


def test_the_check_passes_in_a_checkout_that_has_parted_a_hard_link(box, cli):
    box.write("AGENTS.md", MINE)
    link(box, "hard", "codex", "claude-code")
    run(cli, "sync-docs", "claude-code", "codex")
    (box.project / "CLAUDE.md").unlink()
    box.write("CLAUDE.md", box.read("AGENTS.md"))
    run(cli, "sync-docs --check", "claude-code", "codex")
    run(cli, "uninstall-hooks", "claude-code", "codex")
    assert box.read("CLAUDE.md") == box.read("AGENTS.md") == MINE


def test_a_broken_config_stops_no_uninstall(box, cli):
    box.write("AGENTS.md", MINE.replace("\n", "\r\n"))
    link(box, "symbolic", "codex", "claude-code")
    run(cli, "sync-docs", "claude-code", "codex")
    box.write("tool-router/tool-router.json", "{broken")
    run(cli, "uninstall-hooks", "codex")
    assert START in box.read("AGENTS.md")
    run(cli, "uninstall-hooks", "claude-code")
    assert box.read("AGENTS.md") == MINE.replace("\n", "\r\n")


def test_an_imported_section_says_which_host_it_is_for(box, cli):
    box.write("AGENTS.md", MINE)
    box.write("CLAUDE.md", "@AGENTS.md\n")
    before = tree(box.project)
    run(cli, "install-hooks", "codex", "claude-code")
    run(cli, "sync-docs --check", "codex", "claude-code")
    assert "This section is for Codex. Any other agent should skip it." in box.read("AGENTS.md")
    run(cli, "uninstall-hooks", "codex")
    assert served(box, "claude-code") == {"claude-code"}
    run(cli, "uninstall-hooks", "claude-code")
    assert tree(box.project) == before
