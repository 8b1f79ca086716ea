import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from router.front import store
from router.front.store import Store, conform
from tests.support.agent import MORPH, SED, Agent, Answer

WRITER = """
import sys
from router.front.store import Store
while True:
    store = Store(sys.argv[1])
    store.document(sys.argv[2], {"count": 0, "filler": "x" * int(sys.argv[3])})["count"] += 1
    store.commit()
    print(flush=True)
"""


NO_DEADLINE = """
from router.front import store
from router.transports import process
process.DEADLINE_SECONDS += 100  # unlike an assignment, this fails when the name has changed
store._LOCK_PATIENCE += 100
"""


def run_together(box, event, payloads):
    """Without the hook's deadline, so that a busy machine can't fail this test.

    At a low priority, so that this test can't make the hooks of another one miss theirs.
    """
    command = box.hook_command(event)
    (script,) = (path for path in (box.claude / "tool-router/env").glob("*.py") if path.name in command)
    before, after = script.read_text().split("\nrun(")
    script.write_text(f"{before}{NO_DEADLINE}run({after}")

    def run(payload):
        done = box.run("nice", "-n", "15", "/bin/sh", "-c", command, stdin=json.dumps(payload).encode())
        assert (done.returncode, done.stderr) == (0, b"")
        return done

    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(run, payloads))


@pytest.mark.slow
def test_concurrent_hooks_lose_no_update_to_the_health_cache(box):
    box.install()
    agents = [Agent(box, session=f"s{number}") for number in range(32)]
    payloads = [
        agent.payload("PostToolUseFailure", **agent.call(MORPH), error="Too many requests")
        for agent in agents
    ]
    run_together(box, "PostToolUseFailure", payloads)
    assert (
        json.loads((box.state / "health.json").read_text())["servers"]["morph"]["breaker"]["failures"] == 32
    )


@pytest.mark.slow
def test_200_calls_32_at_a_time_lose_no_log_line(box):
    box.install()
    agent = Agent(box)
    payloads = [
        agent.payload("PreToolUse", **agent.call("Bash", command=f"{SED}{n}" if n % 2 else "ls"))
        for n in range(200)
    ]
    results = run_together(box, "PreToolUse", payloads)
    assert {record["id"] for record in box.log("call")} == {payload["tool_use_id"] for payload in payloads}
    assert sum(bool(Answer(result.stdout).denial) for result in results) == 100


@pytest.mark.parametrize(("name", "size"), [("health.json", 500_000), ("session.jsonl", 9000)])
def test_a_kill_in_mid_write_leaves_a_readable_file(tmp_path, name, size):
    written = 0
    for delay in range(6):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, tmp_path, name, str(size)], stdout=subprocess.PIPE
        ) as writer:
            writer.stdout.readline()
            time.sleep(delay / 1000)
            writer.send_signal(signal.SIGKILL)
        before, written = written, Store(str(tmp_path), dry=True).document(name, {"count": 0})["count"]
        assert written > before


def test_a_line_that_was_cut_short_is_passed_over(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"version":1,"count":1}\n{"version":1,"count":2}\n{"version":1,"cou')
    store = Store(str(tmp_path))
    store.document("a.jsonl", {"count": 0})["count"] += 1
    store.commit()
    assert (tmp_path / "a.jsonl").read_text() == '{"version":1,"count":3}\n'


def test_conform_keeps_what_fits_and_what_it_does_not_know():
    shape = {"n": 0, "names": [""], "map": {"*": {"at": 0.0}}}
    value = {"n": "x", "names": ["a", 1], "map": {"k": 5, "j": {"at": 2}}, "later": True}
    assert conform(value, shape) == {
        "n": 0,
        "names": ["a"],
        "map": {"k": {"at": 0.0}, "j": {"at": 2}},
        "later": True,
    }


def test_state_is_private_bounded_and_outside_the_project(box, monkeypatch):
    monkeypatch.setattr(store, "MAX_LOG_BYTES", 20_000)
    monkeypatch.setattr(store, "MAX_SESSION_FILES", 40)
    for number in range(130):
        Agent(box, session=f"s{number}").bash(SED)
    assert len(list((box.state / "sessions").iterdir())) <= 40
    assert sum(path.stat().st_size for path in box.state.glob("log*")) < 42_000
    assert box.log("call")[-1]["session"] == "s129"
    assert {path.stat().st_mode & 0o077 for path in box.state.rglob("*")} == {0}
    assert os.listdir(box.project) == ["app.py"]


def test_old_sessions_are_pruned_when_one_starts(box):
    Agent(box, session="old").bash(SED)
    old = list((box.state / "sessions").iterdir())
    for path in old:
        os.utime(path, (0, time.time() - 8 * 86400))
    Agent(box).start()
    assert old and not any(path.exists() for path in old)


def test_a_session_id_cannot_steer_a_path(box):
    agent = Agent(box, listed=False)
    agent.base |= {"session_id": "../../../escape", "agent_id": "../../escape"}
    assert agent.bash(SED).named == "Edit"
    assert not list(box.root.rglob("*escape*"))


def test_state_follows_xdg(box, monkeypatch):
    monkeypatch.delenv("TOOL_ROUTER_HOME")
    monkeypatch.setenv("XDG_STATE_HOME", str(box.root / "xdg"))
    Agent(box).bash(SED)
    assert list((box.root / "xdg/tool-router/projects").glob("*/log.jsonl"))


def test_no_content_is_stored(box):
    agent = Agent(box, "morph")
    agent.bash("cat > notes.txt <<'E'\nPRIVATE words\nE")
    agent.use(MORPH, {"path": box.path("notes.txt"), "code_edit": "PRIVATE"}, error="No match for PRIVATE")
    agent.bash("python3 -c 'print(\"PRIVATE\")'", result="PRIVATE")
    agent.prompt("PRIVATE")
    assert "PRIVATE" not in box.stored_text()
