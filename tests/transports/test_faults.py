"""Whatever goes wrong, the installed hook exits 0 and lets the call through."""

import json
import os
import resource
import shutil
import subprocess

import pytest

from router.front import system
from router.front.store import Lock
from router.hosts.claude_code.setup import SCRIPTS
from tests.support.agent import MORPH, SED, Agent, Answer


@pytest.fixture
def agent(box, cli):
    assert cli("install-hooks").code == 0
    return Agent(box)


def answer_to(agent, payload=None, event="PreToolUse", **options):
    payload = agent.payload(event, **agent.call("Bash", command=SED)) if payload is None else payload
    done = agent.box.run_hook(event, payload, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return Answer(done.stdout)


def cap(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


BAD_PAYLOADS = {
    "empty": b"",
    "binary": bytes(range(256)) * 10,
    "cut": b'{"tool_name": "Bash", "tool_input": {"command": "sed -i',
    "list": b"[]",
    "deep": b"[" * 200_000,
    "no input": b'{"tool_name": "Bash", "tool_input": "sed -i s/a/b/ f"}',
}


@pytest.mark.parametrize("name", BAD_PAYLOADS)
@pytest.mark.faults
@pytest.mark.slow
def test_a_bad_payload_is_logged(agent, name):
    for event in SCRIPTS:
        answer = answer_to(agent, BAD_PAYLOADS[name], event)
        assert answer.silent or event.endswith("Start")
    assert agent.box.log("error")[0]["hook"] == "PreToolUse"


@pytest.mark.parametrize("megabytes", [20, 50])
@pytest.mark.parametrize("tool", ["Bash", "Write"])
@pytest.mark.faults
@pytest.mark.slow
def test_a_huge_payload_under_a_memory_cap(agent, megabytes, tool):
    text = "echo x > f; " * (megabytes * 90_000)
    payload = agent.payload(
        "PreToolUse",
        **agent.call(tool, command=text) if tool == "Bash" else agent.call(tool, file_path="f", content=text),
    )
    assert answer_to(agent, payload, preexec_fn=cap(resource.RLIMIT_AS, 1 << 30)).silent
    assert "no answer" not in agent.box.log()[-1]["reason"]


def test_a_command_past_the_limits_passes_and_the_log_says_why(agent):
    assert agent.bash("(" * 500 + SED + ")" * 500).silent
    assert agent.box.log("call")[-1]["reason"].startswith("not parsed: ")


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"\x00\xff garbage",
        b"[]\n",
        b'{"version": 1, "jobs": {"a": 5}, "servers": {"morph": []}, "offset": -5, "tools": {"Bash": 1}}\n',
        None,
    ],
)
def test_corrupt_or_truncated_state_counts_as_empty(box, damage):
    agent = Agent(box, "morph")
    agent.bash(SED)
    agent.edit(MORPH)
    for path in box.state.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] if damage is None else damage)
    assert [agent.edit(name="other.py").named for _ in range(2)] == [MORPH, None]
    assert b'"error"' not in (box.state / "log.jsonl").read_bytes()


def test_a_state_folder_that_cannot_be_made_gives_advice_until_it_can(agent):
    shutil.rmtree(agent.box.root / "state")
    agent.box.write(agent.box.root / "state", "a file in the way")
    answer = answer_to(agent)
    assert not answer.denial and "use Edit" in answer.context
    (agent.box.root / "state").unlink()
    assert answer_to(agent).named == "Edit"


def test_a_read_only_state_folder_gives_advice(agent, monkeypatch):
    def refuse(*_):
        raise PermissionError

    agent.bash("ls")
    with monkeypatch.context() as patch:
        patch.setattr(system, "open_private", refuse)  # root ignores permission bits
        assert "use Edit" in agent.bash(SED).context
    assert agent.bash(SED).named == "Edit"


def test_a_full_disk_gives_advice_until_there_is_room(agent):
    agent.bash("ls")
    assert "use Edit" in answer_to(agent, preexec_fn=cap(resource.RLIMIT_FSIZE, 10)).context
    assert answer_to(agent).named == "Edit"


@pytest.mark.slow
def test_a_lock_that_is_never_released_gives_advice(agent):
    agent.bash("ls")
    held = Lock(str(agent.box.state / "lock"), 1)
    assert not answer_to(agent).denial
    held.release()
    assert answer_to(agent).named == "Edit"


def test_no_home(agent):
    names = ("HOME", "TOOL_ROUTER_HOME")
    env = {name: value for name, value in agent.box.env.items() if name not in names}
    assert "use Edit" in answer_to(agent, env=env).context
    assert answer_to(agent, env={}).silent
    assert sorted(os.listdir(agent.box.project)) == [".claude", "CLAUDE.md", "app.py"]


def test_a_deleted_working_directory(agent):
    gone = agent.box.project / "gone"
    gone.mkdir()
    agent.base["cwd"] = str(gone)
    payload = agent.payload("PreToolUse", **agent.call("Bash", command="ls"))
    done = agent.box.run_hook("PreToolUse", payload, cwd=gone, preexec_fn=lambda: os.rmdir(gone))
    assert (done.returncode, done.stdout) == (0, b"")
    assert agent.box.log()[-1]["action"] == "pass"


@pytest.mark.parametrize("jump", [-1e9, -7200, 7200, 1e11])
def test_a_clock_that_jumps(agent, jump, cli):
    agent.bash(SED)
    agent.now += jump
    assert [agent.bash(SED).named, agent.bash(SED).named] == ["Edit", None]
    assert cli("show-log").code == 0


@pytest.mark.slow
def test_input_that_never_ends_is_given_up(agent):
    command = ["/bin/sh", "-c", agent.box.hook_command("PreToolUse")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=agent.box.env) as hook:
        assert (hook.wait(30), hook.stdout.read()) == (0, b"")


@pytest.mark.faults
def test_a_named_pipe_in_place_of_a_file(agent):
    for name in ("tool-router/tool-router.json", ".claude/settings.local.json"):
        agent.box.write(name, "")
        os.remove(agent.box.path(name))
        os.mkfifo(agent.box.path(name))
    assert "not a regular file" in answer_to(agent).notice


@pytest.mark.faults
def test_an_exception_is_logged_without_its_text(agent, monkeypatch):
    def explode(job):
        raise RuntimeError("PRIVATE")

    with monkeypatch.context() as patch:
        patch.setattr("router.engine.judging.decide", explode)
        assert agent.bash(SED).silent
    assert agent.box.log("error")[0]["reason"].startswith("RuntimeError in ")
    assert "PRIVATE" not in agent.box.stored_text()
    assert agent.bash(SED).named == "Edit"


@pytest.mark.parametrize("part", ["bin/python", "pre_tool_use.py", "."])
def test_a_missing_install_is_silent(agent, part):
    path = agent.box.claude / "tool-router/env" / part
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert answer_to(agent).silent


@pytest.mark.parametrize("keep", [0, 0.001, 0.5])
def test_a_damaged_bundle_only_costs_time(agent, keep):
    bundle = agent.box.claude / "tool-router/env/modules.bundle"
    bundle.write_bytes(bundle.read_bytes()[: int(bundle.stat().st_size * keep)])
    assert answer_to(agent).named == "Edit"


def test_text_that_is_not_unicode(agent):
    payload = json.dumps(agent.payload("PreToolUse", **agent.call("Bash", command="echo 'é\ud83d' > é.txt")))
    assert answer_to(agent, payload.encode()).named in ("Write", None)
    assert agent.box.log("error") == []
