"""The mode "rewrite", and the line that the user sees, in the real Claude Code."""

import json
import tempfile

import pytest

from tests.support.claude import run_claude, under_managed_settings
from tests.support.programs import link_programs
from tests.support.sandbox import COMMAND
from tests.support.scripted_api import call
from tests.support.terminal import claude_in_terminal
from tests.support.turns import allow, bash, lines_in, named_in

RULE = {"operation": "new", "match": {"programs": ["old"]}, "preferences": [{"command": "new"}]}
LINE = "tool-router: old -> new (rule new)"
GUARD = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "cat >> seen.json"}]}]}
plugin_only = pytest.mark.parametrize("transport", ["plugin"])


@pytest.fixture(autouse=True)
def programs(box):
    for name in ("old", "new"):
        write_program(box, name, f'echo {name} "$@" >> ran.txt; echo "{name} is done"')
    box.write("ran.txt", "")
    box.configure_user(routes=[RULE | {"mode": "rewrite"}])


def write_program(box, name, body):
    box.write(box.bin / name, f"#!/bin/sh\n{body}\n")
    (box.bin / name).chmod(0o755)


def ran(box):
    return box.read("ran.txt").splitlines()


def plugin_in(box, name, **hooks):
    folder = box.root / name
    box.write(folder / ".claude-plugin/plugin.json", {"name": name, "version": "1.0.0"})
    box.write(folder / "hooks/hooks.json", {"hooks": {}} | hooks)
    box.write(
        folder / "hooks/mod.js", "export function register(on) { on('tool.call', ($, e, next) => next(e)) }"
    )
    return str(folder)


def test_only_the_plugin_rewrites_and_both_transports_tell_the_user(box, transport):
    allow(box)
    run = run_claude(box, [bash("old secret"), bash("ls")])
    if transport == "plugin":
        assert ran(box) == ["new secret"] and run.results[0].startswith("new is done")
        assert "result is that of: `new secret`" in run.seen and "The rule new " in run.seen
        assert lines_in(run) == [f"{LINE}, rewritten"]
    else:
        assert ran(box) == [] and named_in(run.results[0]) == "Bash"
        assert lines_in(run) == [LINE]
    assert "(rule new)" not in run.seen


def test_the_line_can_be_turned_off(box):
    allow(box)
    box.configure_user(routes=[RULE], showRedirects=False)
    run = run_claude(box, [bash("old")])
    assert named_in(run.results[0]) == "Bash" and lines_in(run) == []


@plugin_only
def test_calls_sent_together_and_a_subagents_are_rewritten(box):
    allow(box, permissions={"allow": ["Bash", "Agent"]})
    helper = call("Agent", description="Help", prompt="Be a helper", subagent_type="general-purpose")
    script = [[bash("old a"), bash("old a")], helper]
    run_claude(
        box, script, subagents={"Be a helper": [bash("old b")]}, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS="1"
    )
    assert ran(box) == ["new a", "new a", "new b"]


@plugin_only
@pytest.mark.parametrize("command", ["old a", "cd . && X=1 timeout 9 old a | cat"])
@pytest.mark.parametrize(
    "flags",
    [
        ["--disallowedTools", "Bash(old *)"],
        ["--settings", json.dumps({"permissions": {"ask": ["Bash(old *)"]}})],
    ],
)
def test_a_rule_on_the_original_still_holds(box, flags, command):
    allow(box)
    run_claude(box, [bash(command)], *flags)
    assert ran(box) == []


@plugin_only
def test_a_rule_on_the_new_command_still_holds(box):
    allow(box)
    run_claude(box, [bash("old a")], "--disallowedTools", "Bash(new *)")
    assert ran(box) == ["old a"]


@plugin_only
def test_no_prompt_is_added_that_nobody_can_answer(box):
    run_claude(box, [bash("old a")], "--allowedTools", "Bash(old *)")
    assert ran(box) == ["old a"]


@plugin_only
def test_a_rewrite_approves_nothing(box):
    run_claude(box, [bash("old a")])
    assert ran(box) == []


@plugin_only
@pytest.mark.parametrize("where", ["file", "flag", "plugin", "skill", "folder", "mod"])
def test_another_hook_or_mod_turns_the_rewrite_into_a_redirect(box, where):
    allow(box)
    flags = []
    if where == "file":
        allow(box, hooks=GUARD)
    elif where == "flag":
        flags = ["--settings", json.dumps({"hooks": GUARD})]
    elif where == "plugin":
        flags = ["--plugin-dir", plugin_in(box, "guard", hooks=GUARD)]
    elif where in ("skill", "folder"):
        skill = f"---\nname: a\ndescription: A\nhooks: {json.dumps(GUARD)}\n---\n"
        box.write(box.root / "more/skills/a/SKILL.md", skill)
        box.write(box.root / "more/.claude/skills/a/SKILL.md", skill)
        flags = [{"skill": "--plugin-dir", "folder": "--add-dir"}[where], plugin_in(box, "more")]
    else:
        flags = ["--plugin-dir", plugin_in(box, "watcher", modules=["./mod.js"])]
    run = run_claude(box, [bash("old a")], *flags)
    assert ran(box) == [] and named_in(run.results[0]) == "Bash"


@plugin_only
def test_a_skills_hook_counts_in_a_folder_that_the_user_adds_during_the_session(box):
    allow(box)
    folder = box.root / "more files"
    box.write(folder / ".claude/skills/a/SKILL.md", f"---\nname: a\nhooks: {json.dumps(GUARD)}\n---\n")
    with claude_in_terminal(box, [None, call("Skill", skill="a"), bash("old a")]) as terminal:
        terminal.answer("done", f"/add-dir {folder}".encode())
        terminal.answer("", b"\r")
        terminal.answer("Yes, add it", b"\x1b[B")
        terminal.answer("", b"\r")
        terminal.answer("Yes, for this session", b"\r")
        terminal.answer("as a working directory", b"go on")
        terminal.answer("", b"\r")
        terminal.answer("Skill", b"\r")
        terminal.wait_until(lambda: len(terminal.results) == 2)
    assert ran(box) == [] and named_in(terminal.results[1]) == "Bash"


@plugin_only
def test_a_plugin_with_no_hook_and_our_own_hooks_are_no_obstacle(box):
    allow(box)
    box.run(COMMAND, "install-hooks", check=True)
    run = run_claude(box, [bash("old a")], "--plugin-dir", plugin_in(box, "quiet"))
    assert ran(box) == ["new a"] and len(lines_in(run)) == 1


@plugin_only
@pytest.mark.parametrize("is_managed", [False, True])
@pytest.mark.parametrize("command", ["old a", "old a 2>&1 | tail -1"])
def test_after_a_command_that_cannot_run_the_agents_own_goes_through(box, command, is_managed):
    allow(box)
    wrapper = ()
    if is_managed:
        wrapper = under_managed_settings(box, permissions={"deny": ["WebSearch"]})
        wrapper = wrapper or pytest.skip("this system has no mount namespaces")
    box.write(box.bin / "new", "#!/gone/python\n")
    run = run_claude(box, [bash(command), bash(command)], wrapper=wrapper)
    assert "could not run" in run.seen and ran(box) == ["old a"]


@plugin_only
@pytest.mark.parametrize("excluded", ["", "old", "new"])
def test_a_rewrite_moves_no_command_into_the_sandbox_or_out_of_it(box, excluded):
    link_programs(box, "bwrap", "socat", "rg")
    sandbox = {"enabled": True, "failIfUnavailable": True, "enableWeakerNestedSandbox": True}
    allow(box, sandbox=sandbox | {"excludedCommands": [f"{excluded} *"] * bool(excluded)})
    outside = box.root / "outside.txt"
    for name in ("old", "new"):
        write_program(box, name, f"echo {name} >> ran.txt; touch '{outside}'")
    # The sandbox makes its sockets in the temp folder, and a socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:
        run = run_claude(box, [bash("old a")], TMPDIR=short)
    if excluded:
        assert ran(box) == [] and named_in(run.results[0]) == "Bash"
    else:
        assert "Read-only file system" in run.results[0] and ran(box) == ["new"]
    assert not outside.exists()


@plugin_only
def test_a_command_that_runs_and_fails_is_rewritten_again(box):
    allow(box)
    write_program(box, "new", "echo new >> ran.txt; echo 1 failed; exit 1")
    run = run_claude(box, [bash("old"), bash("old")])
    assert ran(box) == ["new", "new"] and run.seen.count("your call was rewritten") == 2


@plugin_only
def test_the_users_prompt_shows_the_new_command_and_their_no_is_no_failure(box):
    with claude_in_terminal(box, [bash("old first"), bash("old second")]) as terminal:
        terminal.wait_until(lambda: terminal.shows("new first") and terminal.shows(f"{LINE}, rewritten"))
        assert not terminal.shows("tool-router: tool-router:")
        terminal.answer("Do you want to proceed", b"\r")
        terminal.answer("Do you want to proceed", b"\x1b")
        terminal.wait_until(lambda: len(box.log("outcome")) == 2)
    assert ran(box) == ["new first"]
    stats = json.loads(box.run(COMMAND, "show-stats", "--json").stdout)
    assert (stats["rewrites"], stats["failed"], stats["turns"]) == (2, 0, 0)
