"""What is peculiar to one of the real hosts."""

import json
import sys

import pytest

from tests.other_hosts.drivers import obey, toml
from tests.support.agent import SED
from tests.support.sandbox import stand_in

codex, gemini, copilot = (pytest.mark.parametrize("name", [each]) for each in ("codex", "gemini", "copilot"))


@codex
@pytest.mark.parametrize("model", [None, "gpt-5.5"])
def test_codex_edits_the_file_in_the_commands_own_folder(box, host, model):
    host.model = model
    box.write("sub/app.py", "retries = 3\n")
    assert host.run(host.shell(SED, workdir="sub"), obey).named == ["apply_patch", None]
    assert box.read("app.py") + box.read("sub/app.py") == "retries = 3\nretries = 5\n"


@codex
def test_codex_with_no_transcript_gets_no_guessed_path(box, host):
    host.flags.append("--ephemeral")
    run = host.run(host.shell(SED), host.shell(f"sed -i s/3/6/ '{box.write('b.py', '3' + chr(10))}'"), obey)
    assert (
        run.named[:2] == ["apply_patch"] * 2
        and "Arguments" not in run.results[0]
        and box.read("b.py") == "6\n"
    )


@codex
def test_codex_in_its_sandbox_is_sent_to_no_mcp_tool(box, host):
    host.sandbox, host.servers["morph"] = "workspace-write", stand_in("morph")
    assert host.run(host.shell(SED)).named == ["apply_patch"]


@codex
def test_codexs_sandbox_is_kept_out_of_the_temp_folder_that_all_tests_share(box, host):
    host.sandbox = "workspace-write"
    run = host.run(host.shell("for folder in . /tmp; do test -w $folder && echo may write $folder; done"))
    assert "may write ." in run.results[0] and "may write /tmp" not in run.results[0]


@codex
def test_codex_in_strict_mode_is_let_through_once_its_patch_has_failed(box, host):
    box.configure(mode="strict")
    wrong = ("apply_patch", {"input": "*** Begin Patch\n*** Update File: app.py\n@@\n-x\n+y\n*** End Patch"})
    run = host.run(host.shell(SED), host.shell(SED), wrong, host.shell(SED))
    assert run.named == ["apply_patch", "apply_patch", None, None] and box.read("app.py") == "retries = 5\n"


@codex
def test_codex_runs_the_hooks_only_once_the_user_trusts_them(box, host):
    host.trusts = False
    before = box.read(box.home / ".codex/config.toml")
    assert (
        b"trust" in host.command("install-hooks").stdout
        and box.read(box.home / ".codex/config.toml") == before
    )
    done = host.command("check-setup")
    assert done.returncode == 1 and b"doesn't trust the hooks" in done.stdout

    script = "from router.hosts.codex.setup import *; from router.hosts.codex import setup; import os;"
    script += "print(json.dumps(setup._hooks_as_codex_sees_them(Folders(os.getcwd(), '', os.getenv))))"
    hooks = json.loads(box.run(sys.executable, "-c", script.replace("os.getenv", "lambda _: ''")).stdout)
    state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
    box.write(box.home / ".codex/config.toml", f"{before}hooks = {toml({'state': state})}\n")
    assert host.command("check-setup").returncode == 0


@gemini
def test_gemini_keeps_a_commands_folder_and_stays_short_of_its_loop_detector(box, host):
    box.configure(mode="strict")
    box.write("sub/app.py", "retries = 3\n")
    run = host.run(*[host.shell(SED, dir_path="sub")] * 2)
    assert run.named == ["replace", None] and "sub/app.py" in run.results[0]


@gemini
def test_gemini_is_not_led_out_of_its_workspace_limit(box, host):
    host.servers["morph"] = stand_in("morph")
    working = (host.morph, {"path": box.path("app.py"), "code_edit": "x", "instruction": "x"})
    edit = {"file_path": box.path("app.py"), "old_string": "3", "new_string": "5", "instruction": "x"}
    assert host.run(working, ("replace", edit)).named == [None, None]


@gemini
def test_geminis_subagent_does_not_inherit_its_parents_evidence(box, host):
    host.servers["morph"] = stand_in("morph")
    working = (host.morph, {"path": box.path("app.py"), "code_edit": "x", "instruction": "x"})
    host.run(working, ("invoke_agent", {"agent_name": "generalist", "prompt": "Sub job"}), host.shell(SED))
    (record,) = (each for each in host.log() if each.get("action") == "redirect")
    assert record["named"] == "Edit" and record["agent"]


@pytest.mark.parametrize("name", ["gemini", "copilot"])
def test_an_editor_that_nobody_can_approve_is_not_named(box, host):
    host.mode, host.allowed = "default", ("--allow-tool", "shell")
    host.flags += ["--allowed-tools", "run_shell_command"] * (host.name == "gemini")
    assert host.run(host.shell(SED)).named == [None] and box.read("app.py") == "retries = 5\n"


@copilot
def test_copilot_answers_once_beside_the_default_hosts_hooks_and_allows_for_a_patch(box, host):
    box.install()
    host.model = "gpt-5.4"
    (result,) = host.run(host.shell(SED)).results
    assert result.count("tool-router: use") == 1 and "If your editor is apply_patch" in result


@codex
@pytest.mark.parametrize("model", [None, "gpt-5.5"])
def test_codex_keeps_a_command_for_another_shell(box, host, model):
    host.model = model
    run = host.run(host.shell("echo a > s.txt", shell="/bin/sh"), host.shell(SED, shell="/bin/bash"))
    assert run.named == [None, "apply_patch"]


@codex
def test_codex_is_told_that_a_scripts_earlier_steps_have_run(box, host):
    script = f"await tools.exec_command({{cmd: 'ls'}}); await tools.exec_command({{cmd: {json.dumps(SED)}}})"
    assert "its earlier steps have run" in host.run(("exec", script)).results[0]


@pytest.mark.parametrize("name", ["gemini", "copilot"])
def test_the_reader_gets_the_same_lines(box, host):
    box.configure(packs=["builtin-reads"])
    box.write("a.txt", "one\ntwo\nthree\nfour\n")
    text = host.run(host.shell("sed -n 2,3p a.txt"), obey).results[1]
    assert [
        word in text.partition("FILE CONTENT")[2] or word in text[-40:]
        for word in ("one", "two", "three", "four")
    ] == [False, True, True, False]
