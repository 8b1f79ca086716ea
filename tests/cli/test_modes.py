"""Setting modes from the shell, and agreeing that a project's rules may rewrite calls."""

import itertools
import json
import os
import pty
import subprocess

import pytest

from tests.support.mod import PluginAgent
from tests.support.sandbox import COMMAND

CONFIG = "tool-router/tool-router.json"
LOCAL = "tool-router/tool-router.local.json"
RULE = {"operation": "test", "match": {"programs": ["pytest"]}, "preferences": [{"command": "runner {}"}]}
BAN = {"operation": "ban", "mode": "never", "match": {"programs": ["git stash"]}}
SESSIONS = itertools.count()
FORCE = "git push --force origin a"


@pytest.fixture(autouse=True)
def plugin(box, cli):
    box.program("runner")
    cli("install-plugin")


def is_rewritten(box, command="pytest"):
    return bool(PluginAgent(box, session=str(next(SESSIONS))).bash(command).rewrite)


def modes(cli):
    return {entry["name"]: entry["mode"] for entry in cli("list-routes", "--json").json()}


def in_a_terminal(box, answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run([COMMAND, *arguments], stdin=terminal, env=box.env, capture_output=True, text=True)
    os.close(keyboard), os.close(terminal)
    return done.stdout + done.stderr


SETTING_IT = {
    "add-route": (["add-route", "pytest", "--use", "runner {}", "--mode", "rewrite"], "pytest"),
    "add-pack": (["add-pack", "git", "--mode", "rewrite"], FORCE),
    "set-mode for a rule": (["set-mode", "rewrite", "test"], "pytest"),
    "set-mode for all": (["set-mode", "rewrite"], "pytest"),
}


@pytest.mark.parametrize("name", SETTING_IT)
@pytest.mark.parametrize("way", ["no terminal", "--yes", "y", "n"])
@pytest.mark.slow
def test_setting_the_mode_in_a_project_takes_a_terminal_or_yes(box, cli, name, way):
    arguments, command = SETTING_IT[name]
    if name.startswith("set-mode"):
        box.configure(routes=[RULE])
    if way == "no terminal":
        done = cli(*arguments)
        assert done.code == 0 and "until the user agrees" in done.err and "--yes" not in done.out + done.err
    elif way == "--yes":
        assert cli(*arguments, "--yes").err == ""
    else:
        assert "in place of your agent's?" in in_a_terminal(box, f"{way}\n".encode(), *arguments)
    assert is_rewritten(box, command) == (way in ("--yes", "y"))
    assert "rewrites.json" not in os.listdir(box.project / "tool-router")


def test_the_users_own_layer_needs_no_agreement(box, cli):
    assert cli("add-pack", "git", "--mode", "rewrite", "--scope", "user").err == ""
    assert is_rewritten(box, FORCE)


def test_a_mode_for_all_projects_agrees_to_no_projects_rules(box, cli):
    box.configure(routes=[RULE])
    cli("set-mode", "rewrite", "--scope", "user", "--yes")
    assert modes(cli)["test"] == "rewrite" and not is_rewritten(box)


def test_yes_for_a_pack_does_not_cover_what_the_project_made_of_it(box, cli):
    box.configure(
        packs=["git"], routes=[{"operation": "git-force-push", "preferences": [{"command": "runner"}]}]
    )
    assert "until the user agrees" in cli("add-pack", "git", "--mode", "rewrite", "--yes").err
    assert not is_rewritten(box, "git push --force") and is_rewritten(box, "git commit --no-verify")
    assert "git-force-push (pack git, changed by the project)" in cli("allow-rewrites", "--dry-run").out


def test_agreeing_shows_all_that_the_project_wrote_and_needs_the_user(box, cli):
    rung = {"command": "runner {}", "translate": {"flags": {"-q": "--hidden\x1b[2K"}}}
    box.configure(mode="rewrite", passingFlags={"a": ["-b"]}, routes=[RULE | {"preferences": [rung]}])
    refused = cli("allow-rewrites")
    assert refused.code == 1 and "--yes" not in refused.out + refused.err
    assert "--hidden" in refused.out and "\x1b" not in refused.out and "passingFlags" in refused.out
    assert cli("allow-rewrites", "--yes", "--dry-run").code == 0 and not is_rewritten(box)
    assert cli("allow-rewrites", "TEST", "--yes", "--json").json()["agreed"] == ["test"]
    assert is_rewritten(box) and "No rule is waiting" in cli("allow-rewrites").out


@pytest.mark.parametrize(("name", "problem"), [("tst", 'did you mean "test"'), ("ban", "not a rule with")])
def test_agreeing_to_the_wrong_rule_is_an_error(box, cli, name, problem):
    box.configure(mode="rewrite", routes=[RULE, BAN])
    assert problem in cli("allow-rewrites", name, "--yes").err


def test_an_agreement_is_not_stored_inside_the_repository(box, cli, monkeypatch):
    box.configure(mode="rewrite", routes=[RULE])
    monkeypatch.setenv("TOOL_ROUTER_HOME", str(box.project / "state"))
    assert "inside the repository" in cli("allow-rewrites", "--yes").err


@pytest.mark.slow
def test_a_packs_mode_leaves_its_asking_rules_and_goes_with_the_pack(box, cli):
    assert "It keeps the mode ask" in cli("add-pack", "git", "--mode", "Advise").out
    assert (modes(cli)["git-force-push"], modes(cli)["git-reset-hard"]) == ("advise", "ask")
    cli("set-mode", "strict", "git-force-push")
    assert modes(cli)["git-force-push"] == "strict"
    assert cli("remove-pack", "git", "--yes").code == 0
    assert "packModes" not in box.read(CONFIG) and "git-force-push" not in modes(cli)


@pytest.mark.parametrize("written", [{"uvv": "rewrite"}, {"uv": "never"}, ["uv"]])
def test_a_wrong_mode_for_a_pack_names_the_key(box, cli, written):
    box.configure(packModes=written)
    done = cli("validate-config")
    assert done.code == 1 and "packModes" in done.out + done.err


@pytest.mark.slow
def test_a_mode_is_set_in_the_layer_that_has_the_rule(box, cli):
    user = box.configure_user(routes=[RULE])
    box.write(CONFIG, '// Ours\n{"packs": ["git"]}\n')
    box.write(LOCAL, {"routes": [{"operation": "git-add-all", "mode": "strict"}]})
    assert cli("set-mode", "advise", "test", "git-add-all", "git-force-push", "local-object-modify").err == ""
    assert json.loads(box.read(user))["routes"] == [RULE | {"mode": "advise"}]
    assert box.read(CONFIG).startswith("// Ours") and "git-add-all" not in box.read(CONFIG)
    assert list(modes(cli).values()).count("advise") == 4


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["rewrit", "test"], 'did you mean "rewrite"'),
        (["never"], "only a rule"),
        (["never", "local-object-modify"], "only for a rule"),
        (["advise", "git"], "add-pack git --mode advise"),
        (["advise", "test", "--scope", "user"], "in the layer project"),
        (["advise", "ban"], "no replacement and no message"),
        (["ask", "ban"], "only the user"),
    ],
)
@pytest.mark.slow
def test_a_mode_that_cannot_be_set_changes_nothing(box, cli, arguments, problem):
    box.configure(packs=["git"], routes=[RULE, BAN])
    before = box.read(CONFIG)
    done = cli("set-mode", *arguments)
    assert done.code == 1 and problem in done.err and box.read(CONFIG) == before


def test_a_local_mode_for_a_rule_that_the_team_has_removed_breaks_nothing(box, cli):
    box.configure(routes=[RULE])
    cli("set-mode", "advise", "test", "--scope", "local")
    box.configure(routes=[])
    assert "test" not in modes(cli)


@pytest.mark.slow
def test_the_setup_check_and_the_dry_run_say_which_applies(box, cli, explain):
    def report():
        return cli("check-setup").out

    box.configure(routes=[RULE | {"mode": "rewrite"}])
    assert "until you agree, for test" in report() and "not agreed" in explain("pytest")["notRewritten"]
    cli("allow-rewrites", "--yes")
    assert "the plugin rewrites calls for test" in report() and explain("pytest")["action"] == "rewrite"
    box.settings(hooks={"PreToolUse": [{"hooks": [{"type": "command", "command": "guard"}]}]})
    assert "acts as enforce: the PreToolUse hook in" in report()
    box.settings()
    cli("uninstall-plugin"), cli("install-hooks")
    assert "the command hooks can't rewrite" in report() and explain("pytest")["action"] == "redirect"


def test_a_rules_examples_hold_in_that_mode_too(box, cli):
    cli("add-pack", "git", "uv", "--mode", "rewrite", "--scope", "user")
    assert cli("test-routes").code == 0 and cli("validate-config", "--strict").code == 0


@pytest.mark.parametrize("words", [("set-mode", "off"), ("remove-route",), ("allow-rewrites",)])
def test_a_name_that_no_route_has_gets_a_hint(cli, words):
    result = cli(*words, "nosuch")
    assert 'no route is named "nosuch"' in result.err
    assert "`tool-router list-routes` shows them all" in result.err
