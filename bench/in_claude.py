"""The time that each transport adds to one tool call inside the real Claude Code.

Usage: python -m bench.in_claude [--rounds N]    (after scripts/setup)
Live sessions take turns in a shuffled order, and each figure is the median difference from one with no hooks.
The last release runs beside this checkout, over both transports. A rewritten call is compared with a session
that has no hooks and sends the new command itself.
"""

from __future__ import annotations

import argparse
import queue
import random
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.speed import PEER
from tests.support import network
from tests.support.claude import PROMPT, claude_binary, environment_for
from tests.support.released import RELEASE_0_2, Released
from tests.support.sandbox import Sandbox
from tests.support.scripted_api import Api, call

COMMANDS = ("ls -la", "git status --short 2>&1 | head -5", "grep -n text file0.txt", "wc -l file0.txt && pwd")
TRANSPORTS = ("hooks", "plugin")
REWRITING = "plugin, rewrite"
# Each command that the agent sends, with the one that it is rewritten to.
REWRITES = {
    "pytest -q": "uv run pytest -q",
    "ruff check . 2>&1 | tail -5": "uv run ruff check . 2>&1 | tail -5",
    "make test": "true test",
}
_WARM_UP = 5
_THINKING = 0.15  # a model's, in which the last session ends what it had put off


class Session:
    """A host that waits for the model's next reply until it is given one."""

    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self._turns: queue.Queue[Any] = queue.Queue()
        self._api = Api({PROMPT: self._script()})
        self._asked: queue.Queue[float] = queue.Queue()
        command = [
            claude_binary(),
            "-p",
            PROMPT,
            "--permission-mode",
            "default",
            "--allowedTools",
            "Bash,Read",
        ]
        environment = environment_for(box, self._api.url)
        streams = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
        self._host = subprocess.Popen(command, cwd=box.project, env=environment, **streams)  # type: ignore[call-overload]
        self._asked.get(timeout=60)

    def _script(self) -> Iterator[Any]:
        def turn(body: object) -> object:
            self._asked.put(self._api.requests.pop()["at"])
            return self._turns.get()

        while True:
            yield turn

    def seconds_for(self, turn: object) -> float:
        time.sleep(_THINKING)
        sent = time.perf_counter()
        self._turns.put(turn)
        return self._asked.get(timeout=60) - sent

    def end(self) -> None:
        self._turns.put(None)
        self._host.wait(60)


def prepare(root: Path) -> dict[str, Sandbox]:
    node = shutil.which("node")
    boxes = {"none": Sandbox(root / "none")}
    for transport in TRANSPORTS:
        released = boxes[f"{RELEASE_0_2} {transport}"] = Sandbox(root / f"released {transport}")
        Released(released, RELEASE_0_2).run(f"install-{transport}")
        current = boxes[transport] = Sandbox(root / transport)
        current.transport = transport
        current.install()
    rewriting = boxes[REWRITING] = Sandbox(root / "rewriting")
    rewriting.transport = "plugin"
    rule = {
        "operation": "own",
        "match": {"programs": ["make test"]},
        "preferences": [{"command": "true test"}],
    }
    rewriting.configure_user(mode="rewrite", packs=["uv"], routes=[rule])
    rewriting.install()
    for box in (rewriting, boxes["none"]):
        box.program("uv")
        box.write(
            "pyproject.toml", '[project]\nname = "a"\nversion = "1"\ndependencies = ["pytest", "ruff"]\n'
        )
        box.write("uv.lock", "")
    if node and PEER.exists():
        peer = boxes["cc-safety-net"] = Sandbox(root / "peer")
        hook = {"type": "command", "command": shlex.join([str(node), str(PEER.resolve()), "hook", "-cc"])}
        peer.settings(hooks={"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]})
    return boxes


def measure(sessions: dict[str, Session], rounds: int) -> dict[str, dict[str, float]]:
    """Tool -> transport -> seconds added."""
    order, shuffler = list(sessions), random.Random(0)
    added: dict[str, dict[str, list[float]]] = {
        tool: {name: [] for name in order} for tool in ("Bash", "Read")
    }
    for number in range(_WARM_UP + rounds):
        for tool, by_name in added.items():
            shuffler.shuffle(order)
            took = {}
            for name in order:
                path = sessions[name].box.write(f"file{number}.txt", "text\n")
                given = (
                    {"command": COMMANDS[number % len(COMMANDS)]} if tool == "Bash" else {"file_path": path}
                )
                took[name] = sessions[name].seconds_for(call(tool, **given))
            for name in order:
                by_name[name].append(took[name] - took["none"])
    return {
        tool: {name: statistics.median(each[_WARM_UP:]) for name, each in by_name.items()}
        for tool, by_name in added.items()
    }


def measure_rewrites(sessions: dict[str, Session], rounds: int) -> dict[str, float]:
    """Return the seconds that are added to each of the rewritten commands."""
    shuffler = random.Random(0)
    added: dict[str, list[float]] = {sent: [] for sent in REWRITES}
    for _ in range(_WARM_UP + rounds):
        for sent, rewritten in REWRITES.items():
            turns = [("none", rewritten), (REWRITING, sent)]
            shuffler.shuffle(turns)
            took = {name: sessions[name].seconds_for(call("Bash", command=text)) for name, text in turns}
            added[sent].append(took[REWRITING] - took["none"])
    return {sent: statistics.median(each[_WARM_UP:]) for sent, each in added.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    network.isolate()
    with tempfile.TemporaryDirectory() as root:
        sessions = {name: Session(box) for name, box in prepare(Path(root)).items()}
        try:
            added = measure(sessions, rounds)
            by_rewriting = measure_rewrites(sessions, rounds)
        finally:
            for session in sessions.values():
                session.end()
        for name in TRANSPORTS:
            box = sessions[name].box
            assert len(box.log("outcome")) == 2 * (_WARM_UP + rounds) and not box.faults(), name
        actions = [record["action"] for record in sessions[REWRITING].box.log("call")]
        assert actions.count("rewrite") == len(REWRITES) * (_WARM_UP + rounds), (
            "some calls were not rewritten"
        )
    for tool, by_name in added.items():
        for name, seconds in list(by_name.items())[1:]:
            print(f"{tool:5}{name:18}{seconds * 1000:6.1f} ms")
    for sent, seconds in by_rewriting.items():
        print(f"Rewritten: {sent:30}{seconds * 1000:6.1f} ms")


if __name__ == "__main__":
    main()
