"""A rule with a source is told only to agents that don't read its
sentence, and is checked against its file.
"""

import os
import shlex

import pytest

from tests.support.agent import Agent

SENTENCE = "Never run `git stash`, please."
TEXT = "# Rules\n\nNever run\n`git stash`, please.\n"
SECTIONS = {
    "claude-code": ["CLAUDE.md", ".claude/rules/tool-router.md"],
    "codex": ["AGENTS.md"],
    "gemini": ["GEMINI.md"],
    "copilot": [".github/copilot-instructions.md"],
}


def rule(file, **more):
    source = {"file": file, "quote": SENTENCE}
    return {"operation": "r", "mode": "never", "match": {"programs": ["git stash"]}, "source": source} | more


def section(box, cli, host="claude-code"):
    assert cli("sync-docs", "--host", host).code == 0
    assert cli("sync-docs", "--check", "--host", host).code == 0
    text = "".join(box.read(name) for name in SECTIONS[host] if os.path.exists(box.path(name)))
    return text.partition("<!-- tool-router:start -->")[2]


@pytest.mark.parametrize(
    ("file", "others", "is_told"),
    [
        ("CLAUDE.md", {}, False),
        ("AGENTS.md", {}, False),
        ("AGENTS.md", {"CLAUDE.md": "Hello\n"}, True),
        ("AGENTS.md", {"CLAUDE.md": "@AGENTS.md\n"}, False),
        ("AGENTS.md", {"CLAUDE.md": "`see @AGENTS.md `\n```\n@AGENTS.md\n```\n<!-- @AGENTS.md -->\n"}, True),
        ("docs/b.md", {"CLAUDE.md": "@docs/a.md\n", "docs/a.md": "@./b.md @../CLAUDE.md"}, False),
        ("web/CLAUDE.md", {}, True),
        ("GEMINI.md", {}, True),
        (".claude/rules/git.md", {}, False),
        (".claude/rules/git.md", {".claude/rules/git.md": f"---\npaths: [src/**]\n---\n{TEXT}"}, True),
        ("CLAUDE.md", {"CLAUDE.md": "The sentence is gone.\n"}, True),
    ],
)
@pytest.mark.slow
def test_claude_code_is_told_only_what_it_does_not_load(box, cli, file, others, is_told):
    for name, text in ({file: TEXT} | others).items():
        box.write(name, text)
    box.configure(routes=[rule(file)])
    assert ("git stash" in section(box, cli)) == is_told
    assert ("git stash" in Agent(box).start().context) == is_told
    assert "git stash" in Agent(box, agent="a1").start().context


@pytest.mark.parametrize(("host", "is_told"), [("codex", False), ("copilot", False), ("gemini", True)])
def test_other_hosts_load_other_files(box, cli, host, is_told):
    box.write("AGENTS.md", TEXT)
    box.configure(routes=[rule("AGENTS.md", mode="enforce", preferences=[{"command": "git commit"}])])
    assert ("git stash" in section(box, cli, host)) == is_told


def test_codex_is_told_what_lies_beyond_its_limit(box, cli):
    box.write("AGENTS.md", "word " * 7000 + TEXT)
    box.configure(routes=[rule("AGENTS.md")])
    assert "git stash" in section(box, cli, "codex")


def test_a_linked_file_counts(box, cli):
    os.symlink(box.write("AGENTS.md", TEXT), box.path("CLAUDE.md"))
    box.configure(routes=[rule("AGENTS.md")])
    assert "git stash" not in section(box, cli)


def test_a_personal_file_changes_the_briefing_but_not_the_section(box, cli):
    box.write("AGENTS.md", TEXT)
    box.write("CLAUDE.md", "Hello\n")
    box.configure(routes=[rule("AGENTS.md")])
    assert "git stash" in section(box, cli)
    box.write("CLAUDE.local.md", "@AGENTS.md\n")
    assert cli("sync-docs", "--check").code == 0
    assert "git stash" not in Agent(box).start().context


def stale(cli, command="validate-config"):
    return [each for each in cli(command, "--json").json()["findings"] if "out of date" in each["problem"]]


@pytest.mark.parametrize("scope", ["project", "local", "user"])
@pytest.mark.slow
def test_a_changed_sentence_gets_a_warning_whose_command_removes_the_rule(box, cli, scope):
    folder = box.claude if scope == "user" else box.project
    name = "tool-router.local.json" if scope == "local" else "tool-router.json"
    route = rule("CLAUDE.md", operation="no stash", mode="enforce", message="no")
    box.write(folder / "tool-router" / name, {"routes": [route]})
    box.write("CLAUDE.md", TEXT)
    assert stale(cli) == []
    box.write("CLAUDE.md", TEXT.replace("Never", "Do"))
    (finding,) = stale(cli)
    assert stale(cli, "check-setup") == [finding] and finding["level"] == "warning"
    assert "--yes" not in finding["fix"]
    assert cli(*shlex.split(finding["fix"].split("`")[1])[1:]).code == 0
    assert "no stash" not in cli("list-routes").out


@pytest.mark.parametrize("file", ["../outside.md", "link.md", "{root}/outside.md", "a\0b", "gone.md", "."])
@pytest.mark.slow
def test_no_file_outside_the_project_counts(box, cli, file):
    os.symlink(box.write(box.root / "outside.md", TEXT), box.path("link.md"))
    box.write("CLAUDE.md", "@link.md @../outside.md\n")
    box.configure(routes=[rule(file.format(root=box.root))])
    assert len(stale(cli)) == 1 and "git stash" in section(box, cli)


def test_a_monorepos_upper_rule_is_checked_against_its_own_root(box, cli, monkeypatch):
    box.write(".git/HEAD", "")
    box.write("CLAUDE.md", TEXT)
    box.configure(routes=[rule("CLAUDE.md")])
    box.write("web/tool-router/tool-router.json", "{}")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", box.path("web"))
    assert stale(cli) == []
    box.write("CLAUDE.md", "")
    assert f"` in {box.project};" in stale(cli)[0]["fix"]


def test_the_agent_is_not_told_of_a_packs_rule_that_a_ban_overrules(box, cli):
    banned = ["git reset --hard", "git push --force-with-lease"]
    box.configure(packs=["git"], routes=[{"operation": "no", "mode": "never", "match": {"programs": banned}}])
    briefing = Agent(box).start().context
    cli("sync-docs")
    for text in (briefing, box.read("CLAUDE.md")):
        assert text.count("git reset --hard") == text.count("--force-with-lease") == 1
        assert "git clean --force" in text
