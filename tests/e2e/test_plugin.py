"""What only the plugin does, and its faults, in the real Claude Code."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.support.agent import MORPH, SED
from tests.support.claude import (
    claude_binary,
    environment_for,
    results_in,
    run_claude,
    under_managed_settings,
)
from tests.support.processes import processes_of, resident_of, wait_until
from tests.support.released import RELEASE_0_2, Released
from tests.support.sandbox import COMMAND, stand_in
from tests.support.scripted_api import Api, call
from tests.support.turns import allow, bash, edit, morph_edit, named_in, notices_in


@pytest.fixture
def transport():
    return "plugin"


def managed(box, **settings):
    return under_managed_settings(box, **settings) or pytest.skip("this system has no mount namespaces")


def sed(name):
    return bash(SED.replace("app", name))


def then(action, turn):
    def turn_after(body):
        action()
        return turn

    return turn_after


@pytest.fixture
def files(box):
    for name in "abcd":
        box.write(f"{name}.py", "retries = 3\n")
    allow(box)


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("Bash(sed *)", None),
        ("Edit(app.py)", None),
        ("Read(app.py)", None),
        ("Edit", None),
        (MORPH, "Edit"),
        ("Edit(other.py)", MORPH),
    ],
)
def test_a_rule_on_the_command_line_is_seen(box, rule, named):
    box.servers({"morph": stand_in("morph")})
    allow(box, "morph")
    assert named_in(run_claude(box, [bash()], "--disallowedTools", rule).results[0]) == named


def test_a_command_that_a_flag_forbids_is_not_suggested(box):
    allow(box)
    box.program("just")
    box.run(COMMAND, "add-route", "pytest", "--use", "just test", check=True)
    script = [bash("pytest slow"), bash("pytest quick")]
    run = run_claude(box, script, "--disallowedTools", "Bash(just test slow)")
    assert list(map(named_in, run.results)) == [None, "Bash"]


def test_a_tool_that_would_prompt_by_the_flags_is_never_named(box):
    box.servers({"morph": stand_in("morph")})
    assert named_in(run_claude(box, [edit(box)], "--allowedTools", "Edit").results[0]) is None
    assert (
        named_in(run_claude(box, [edit(box, "5", "6")], "--allowedTools", f"Edit,{MORPH}").results[0])
        == MORPH
    )


@pytest.mark.parametrize("event", ["PreToolUse", "PermissionRequest"])
def test_a_hooks_refusal_is_not_routed_around(box, event):
    box.servers({"morph": stand_in("morph")})
    denial = {"behavior": "deny", "message": "Connection closed"}
    reply = {"hookSpecificOutput": {"hookEventName": event, "decision": denial}}
    script = "echo Connection closed >&2; exit 2" if event == "PreToolUse" else f"echo '{json.dumps(reply)}'"
    box.settings(hooks={event: [{"matcher": MORPH, "hooks": [{"type": "command", "command": script}]}]})
    run = run_claude(box, [bash(), morph_edit(box)])
    assert list(map(named_in, run.results)) == [MORPH, None]
    assert "Use Edit" not in run.seen and box.log("outcome")[-1]["failure"] == "refused"


@pytest.mark.parametrize("is_managed", [False, True])
def test_calls_of_one_slow_reply_are_no_repeats(box, files, is_managed):
    wrapper = managed(box, permissions={"deny": ["WebSearch"]}) if is_managed else ()
    one, two, three = (bash(f"sed -i s/3/{number}/ app.py") for number in (5, 6, 7))
    run = run_claude(box, [[one, two], three], wrapper=wrapper, pause=0.4)
    assert list(map(named_in, run.results)) == ["Edit", "Edit", None]


def test_with_the_hooks_too_a_call_is_answered_and_counted_once(box, files):
    box.run(COMMAND, "install-hooks", check=True)
    run = run_claude(box, [bash("ls"), bash(), bash()])
    assert list(map(named_in, run.results)) == [None, "Edit", None]
    assert "hook error" not in run.seen and run.seen.count("tool-router is on") == 1
    assert (len(box.log("call")), len(box.log("outcome"))) == (3, 2)
    assert json.loads(box.run(COMMAND, "check-setup", "--json").stdout)["transport"] == "plugin"


def test_where_mods_are_forbidden_the_user_is_told_once_and_the_hooks_route(box, files):
    guard = {"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": True}}}
    wrapper = managed(box, pluginConfigs=guard)
    first, second = (run_claude(box, [sed(name)], wrapper=wrapper) for name in "ab")
    assert "install-hooks" in notices_in(first) and not notices_in(second)
    assert named_in(first.results[0]) is None
    box.run(COMMAND, "install-hooks", check=True)
    assert named_in(run_claude(box, [sed("c")], wrapper=wrapper).results[0]) == "Edit"
    report = json.loads(box.run(*wrapper, COMMAND, "check-setup", "--json").stdout)
    assert report["transport"] == "hooks"


@pytest.mark.parametrize(("fate", "named"), [(signal.SIGKILL, "Edit"), (signal.SIGSTOP, None)])
def test_a_process_that_is_killed_or_hangs_is_replaced(box, files, fate, named):
    def strike():
        pid = resident_of(box)
        os.kill(pid, fate)
        wait_until(lambda: fate == signal.SIGSTOP or pid not in processes_of(box))

    run = run_claude(box, [sed("a"), then(strike, sed("b")), sed("c")])
    assert list(map(named_in, run.results)) == ["Edit", named, "Edit"]
    assert not notices_in(run)
    wait_until(lambda: not processes_of(box), 10)


@pytest.mark.parametrize("fault", ["exit 1", "sleep 60", "echo nonsense; sleep 60"])
def test_a_process_that_fails_to_start_lets_calls_through(box, files, fault):
    python = box.claude / "tool-router/env/bin/python"
    python.unlink()
    python.write_text(f'#!/bin/sh\n[ "$4" = serve ] || exit 0\n{fault}\n')
    python.chmod(0o755)
    run = run_claude(box, [sed(name) for name in "abcd"])
    assert [box.read(f"{name}.py") for name in "abcd"] == ["retries = 5\n"] * 4
    assert not notices_in(run)
    wait_until(lambda: not processes_of(box), 10)


def test_a_missing_environment_is_told_once(box, files):
    (box.claude / "tool-router/env/bin/python").unlink()
    first, second = (run_claude(box, [sed(name)]) for name in "ab")
    assert notices_in(first).count("Python is gone") == 1 and not notices_in(second)
    assert box.read("a.py") + box.read("b.py") == "retries = 5\n" * 2


def test_a_payload_over_the_limit_goes_through(box, files):
    big = call("Write", file_path=box.path("big.txt"), content="\u20ac" * 1_500_000)
    run = run_claude(box, [big, sed("a")], DISABLE_COMPACT="1")
    assert len(box.read("big.txt")) == 1_500_000 and named_in(run.results[-1]) == "Edit"


def test_a_new_rule_holds_in_mid_session(box, files):
    rule = {"operation": "x", "match": {"programs": ["date"]}, "message": "No dates"}

    def add_rule():
        box.configure(routes=[rule])
        wait_until(lambda: b"No dates" in (box.state / "config.cache").read_bytes())
        time.sleep(0.5)  # no real model answers faster

    run = run_claude(box, [bash("date"), then(add_rule, bash("date -u"))])
    assert ["No dates" in result for result in run.results] == [False, True]


def test_an_upgrade_in_mid_session_is_taken_up(box, files):
    install = Released(box, RELEASE_0_2)
    install.upgrade()
    install.run("install-plugin")

    def upgrade():
        install.upgrade()
        words = install.package / "router/policy/messages.py"
        words.write_text(words.read_text().replace("repeat this call", "send this again"))
        (install.package / "router/__init__.py").touch()

    run = run_claude(box, [sed("a"), then(upgrade, sed("b"))])
    assert "repeat this call" in run.results[0] and "send this again" in run.results[1]


def test_clear_starts_a_new_session_and_a_killed_host_leaves_no_process(box, files):
    api = Api({"First job": [bash()], "Second job": [bash()]})
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    command = [claude_binary(), "-p", "--permission-mode", "default", *streams]
    with subprocess.Popen(command, cwd=box.project, env=environment_for(box, api.url), **pipes) as host:
        for prompt in ("First job", "/clear", "Second job"):
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            host.stdin.write(f"{json.dumps(message)}\n".encode())
            host.stdin.flush()
            next(line for line in host.stdout if json.loads(line)["type"] == "result")
        host.kill()
    api.shutdown()
    api.server_close()
    assert named_in(results_in(api.requests[-1]["body"])[-1]) == "Edit", (
        "no repeat of the last session's call"
    )
    assert len({record["session"] for record in box.log("call")}) == 2
    wait_until(lambda: not processes_of(box), 10)


def test_the_skills_commands_run_in_the_agents_shell(box, files):
    script = [call("Skill", skill="tool-router:tool-router"), bash(f'tool-router explain-call "{SED}"')]
    run = run_claude(box, script, "--allowedTools", "Skill")
    assert "tool-router add-route" in run.seen and "tool-router: use Edit" in run.results[1]


def test_a_guard_that_a_flag_gives_keeps_mcp_tools_out(box):
    box.servers({"morph": stand_in("morph")})
    allow(box, "morph")
    guard = {"PreToolUse": [{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "exit 2"}]}]}
    assert (
        named_in(run_claude(box, [bash()], "--settings", json.dumps({"hooks": guard})).results[0]) == "Edit"
    )


def test_an_editor_that_nobody_can_approve_is_not_named(box):
    run_claude(box, [bash()], "--allowedTools", "Bash")
    assert box.read("app.py") == "retries = 5\n"
