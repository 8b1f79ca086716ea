"""The engine is handed its environment, clock and deadline, so one process can serve many projects."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from router.front.request import Clock
from router.front.store import Lock
from router.transports.answer import answer
from tests.support.agent import MORPH, SED, Agent, Answer
from tests.support.engine import HOST, environment_of
from tests.support.sandbox import Sandbox


def agent_in(root, *servers, **variables):
    box = Sandbox(root)
    box.write("app.py", "retries = 3\n")
    agent = Agent(box, *servers)
    agent.variables = box.env | variables
    return agent


def propose(agent, clock):
    payload = json.dumps(agent.payload("PreToolUse", **agent.call("Bash", command=SED))).encode()
    return Answer(answer(HOST, "PreToolUse", payload, environment_of(agent.variables), clock))


def test_threads_answer_for_projects_with_their_own_config_environment_and_memory(box, tmp_path):
    os.environ["TOOL_ROUTER_MODE"] = "off"  # the process's own, which no request may see
    agents = {
        "plain": agent_in(tmp_path / "a"),
        "morph": agent_in(tmp_path / "b", "morph"),
        "config": agent_in(tmp_path / "c"),
        "variable": agent_in(tmp_path / "d", TOOL_ROUTER_MODE="strict"),
    }
    agents["config"].box.configure(mode="advise")
    with ThreadPoolExecutor(4) as pool:
        names = pool.map(lambda agent: [agent.bash(SED).named for _ in range(2)], agents.values())
    assert dict(zip(agents, names, strict=True)) == {
        "plain": ["Edit", None],
        "morph": [MORPH, None],
        "config": [None, None],
        "variable": ["Edit", "Edit"],
    }
    assert [len(agent.box.log("call")) for agent in agents.values()] == [2] * 4
    assert not (box.root / "state").exists()


def test_threads_in_one_project_lose_no_update(box, monkeypatch):
    monkeypatch.setattr("router.front.store._LOCK_PATIENCE", 60)
    agents = [Agent(box, session=f"s{number}") for number in range(24)]

    def fail(agent):
        agent.fire("PostToolUseFailure", **agent.call(MORPH), error="Too many requests")

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(fail, agents))
    assert (
        json.loads((box.state / "health.json").read_text())["servers"]["morph"]["breaker"]["failures"] == 24
    )


def test_latency_and_times_come_from_the_requests_clock(box):
    assert propose(Agent(box), Clock(1234.5, lambda: 100.25, 100.0)).named == "Edit"
    assert [(record["t"], record["ms"]) for record in box.log("call")] == [(1234.5, 250.0)]


@pytest.mark.faults
def test_an_answer_past_the_deadline_is_dropped_and_not_remembered(box):
    agent = Agent(box)
    assert propose(agent, Clock(agent.now, lambda: 102.0, 100.0, limit=1.7)).silent
    assert [record["reason"] for record in box.log()] == ["no answer within the deadline"]
    agent.end_batch()
    assert agent.bash(SED).named == "Edit"


def test_a_thread_waits_for_another_process_and_giving_up_leaves_the_lock_free(box):
    path = str(box.root / "lock")
    hold = "import sys; from router.front.store import Lock; Lock(sys.argv[1], 9); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(1) as pool:
            assert isinstance(pool.submit(Lock, path, 0.05).exception(), TimeoutError)
            waiting = pool.submit(Lock, path, 60)
            assert not waiting.done()
            other.communicate(b"\n")
            waiting.result().release()
    assert (
        subprocess.run([sys.executable, "-c", hold, path], input=b"\n", capture_output=True).returncode == 0
    )
