"""Listing rules, removing them, and turning the team's rules off for one user."""

import os
import pty
import subprocess

import pytest

from tests.support.agent import Agent
from tests.support.sandbox import COMMAND

CONFIG = "tool-router/tool-router.json"
LOCAL = "tool-router/tool-router.local.json"
NO_STASH = {"operation": "no-stash", "mode": "never", "match": {"programs": ["git stash"]}}
NO_MAKE = {"operation": "no-make", "match": {"programs": ["make"]}, "message": "it is slow"}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(box):
    git(box.project, "init", "-q")
    git(box.project, "add", "-A")
    git(box.project, "commit", "-qm", "Start")


def listed(cli):
    return {
        entry["name"]: (entry["layer"], *entry["changedBy"], entry["mode"])
        for entry in cli("list-routes", "--json").json()
    }


def test_each_rule_is_listed_with_its_layer_and_mode(box, cli):
    box.configure_user(routes=[NO_STASH])
    box.configure(packs=["fd"], routes=[NO_MAKE])
    cli("remove-route", "no-make", "--scope", "local")
    routes = listed(cli)
    assert routes["no-stash"] == ("user", "never")
    assert routes["no-make"] == ("project", "local", "off")
    assert routes["local-object-modify"] == ("default", "enforce")
    assert ("pack fd", "enforce") in routes.values()
    lines = [" ".join(line.split()) for line in cli("list-routes").out.splitlines()]
    assert len(lines) == len(routes) + 1 and "no-stash user never Never run `git stash`." in lines


def test_a_monorepos_upper_rule_is_listed_by_its_file_and_can_be_turned_off_below(box, cli, monkeypatch):
    box.write(".git/HEAD", "")
    box.configure(routes=[NO_MAKE])
    box.write(f"web/{CONFIG}", "{}")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(box.path("web")))
    assert cli("remove-route", "no-make").code == 0
    assert listed(cli)["no-make"] == (f"../{CONFIG}", "project", "off")


@pytest.mark.slow
def test_removing_a_rule_restores_every_file_and_takes_its_local_override(box, cli):
    box.write(CONFIG, '{\n  // ours\n  "routes": [\n    // none yet\n  ]\n}\n')
    cli("install-hooks")
    names = (CONFIG, "CLAUDE.md", ".claude/settings.json")
    before = list(map(box.read, names))
    cli("add-route", "WebSearch", "--message", "ask me")
    box.write(LOCAL, '{"routes": [{"operation": "websearch", "mode": "advise"}]}')
    assert 'did you mean "websearch"' in cli("remove-route", "websaerch").err
    assert cli("remove-route", "WebSearch").code == 0
    assert list(map(box.read, names)) == before and "websearch" not in box.read(LOCAL)


@pytest.mark.parametrize("scope", ["project", "local", "user"])
@pytest.mark.slow
def test_a_shipped_route_is_turned_off_and_on_again(box, cli, scope):
    box.configure(packs=["fd"])
    before = listed(cli)
    for name in (next(iter(before)), "adhoc-code-execute"):
        assert cli("remove-route", name, "--scope", scope).code == 0
        assert listed(cli)[name][1:] == (scope, "off")
        assert cli("add-route", "--name", name, "--scope", scope).code == 0
    assert listed(cli) == before


@pytest.mark.slow
def test_the_teams_rule_is_turned_off_for_one_user_unseen_by_git(box, cli):
    cli("install-hooks")
    cli("add-route", "git stash", "--never")
    commit_all(box)
    assert cli("remove-route", "no-git-stash", "--scope", "local", "--yes").code == 0
    assert git(box.project, "status", "--porcelain") == ""
    agent = Agent(box)
    assert "no-git-stash, on `git stash`, is off for this user" in agent.start().context
    assert agent.bash("git stash").silent

    assert cli("add-route", "git stash", "--never", "--scope", "local").code == 0
    assert "is off" not in agent.start().context and not agent.bash("git stash").silent


def test_the_teams_pack_is_turned_off_for_one_user(box, cli):
    box.configure(packs=["fd"])
    commit_all(box)
    before = listed(cli)
    assert cli("remove-pack", "fd", "--scope", "local").err == ""
    assert git(box.project, "status", "--porcelain") == ""
    assert ("pack fd", "local", "off") in listed(cli).values()
    assert "`find`, is off for this user" in Agent(box).start().context
    assert not any(pack["on"] for pack in cli("list-packs", "--json").json())
    assert cli("add-pack", "fd", "--scope", "local").code == 0 and listed(cli) == before


def test_a_local_override_outlives_the_rule_that_a_teammate_removes(box, cli):
    box.configure(packs=["fd"], routes=[NO_MAKE])
    cli("remove-route", "no-make", "--scope", "local")
    cli("remove-pack", "fd", "--scope", "local")
    box.configure()
    assert cli("validate-config", "--strict").code == 0


def test_a_local_rule_is_unseen_by_git_in_a_worktree(box, cli, monkeypatch, tmp_path):
    box.write("a.txt", "")
    commit_all(box)
    git(box.project, "worktree", "add", "-q", str(tmp_path / "other"))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "other"))
    assert cli("add-route", "make", "--never", "--scope", "local").code == 0
    assert (tmp_path / "other" / LOCAL).exists() and git(tmp_path / "other", "status", "--porcelain") == ""


@pytest.mark.parametrize("scope", ["project", "local"])
def test_the_users_own_firm_rule_needs_the_users_scope(box, cli, scope):
    box.configure_user(routes=[NO_STASH])
    assert "--scope user" in cli("remove-route", "no-stash", "--scope", scope, "--yes").err
    assert cli("remove-route", "no-stash", "--scope", "user").code == 1
    assert cli("remove-route", "no-stash", "--scope", "user", "--yes").code == 0


@pytest.mark.parametrize(
    "command",
    [
        "remove-route no-stash",
        "remove-route no-stash --scope local",
        "remove-pack git",
        "remove-pack git --scope local",
        "init-config --force",
    ],
)
@pytest.mark.slow
def test_only_the_user_takes_a_firm_rule_away(box, cli, command):
    box.configure(packs=["git"], routes=[NO_STASH])
    before = listed(cli)
    result = cli(*command.split())
    assert result.code == 1 and "only the user" in result.err and "yes" not in result.err
    assert listed(cli) == before
    assert cli(*command.split(), "--yes").code == 0 and listed(cli) != before


def test_a_rule_that_is_off_locally_or_in_a_broken_file_is_guarded_too(box, cli):
    box.configure(routes=[NO_STASH])
    cli("remove-route", "no-stash", "--scope", "local", "--yes")
    assert "only the user" in cli("remove-route", "no-stash").err
    box.write(CONFIG, box.read(CONFIG) + "}")
    assert "only the user" in cli("init-config", "--force").err


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "is_removed"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked(box, answer, is_removed):
    box.configure(routes=[NO_STASH])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [COMMAND, "remove-route", "no-stash"]
    result = subprocess.run(command, stdin=terminal, env=box.env, capture_output=True, text=True, check=False)
    os.close(keyboard), os.close(terminal)
    assert "Never run `git stash`." in result.stderr
    assert ("no-stash" not in box.read(CONFIG)) == is_removed
