"""The resident process's memory over a long session, and how often the mod would wait for it.

Usage: python -m bench.resident [--commands FILE.jsonl] [--calls N]
The commands are only judged, never run. Memory is read from /proc, so this needs Linux.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.speed import SERVERS, load_commands
from tests.support.agent import Agent
from tests.support.sandbox import Sandbox

_CALLS_PER_SESSION = 1000


class Resident:
    """Plays the mod and the host, which allows everything."""

    def __init__(self, box: Sandbox) -> None:
        command = ["/bin/sh", str(box.claude / "skills/tool-router/run"), "serve"]
        pipe = subprocess.PIPE
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=box.env, cwd=box.project)
        self.terms: Any = None

    def ask(self, event: str, payload: object) -> None:
        self._send(f"1 {event} {json.dumps(payload)}")
        while (message := json.loads(self.process.stdout.readline())).get("id") != 1:
            self.terms = message.get("terms", self.terms)
            if "question" in message:
                self._send(f'?{message["question"]} {{"decision": "allow"}}')

    def _send(self, line: str) -> None:
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    commands = load_commands(options.commands)
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        box.transport = "plugin"
        box.install()
        resident = Resident(box)
        for number in range(options.calls):
            if number % _CALLS_PER_SESSION == 0:
                agent = Agent(box, *SERVERS, session=f"s{number}")
            call = agent.payload("", **agent.call("Bash", command=commands[number % len(commands)]))
            for event in ("PreToolUse", "PostToolUse", "PostToolBatch"):
                resident.ask(event, call)
            if (number + 1) % (options.calls // 10) == 0:
                print(f"after {number + 1} calls: {resident.megabytes():.1f} MB (target: under 40, and flat)")
        resident.process.communicate()
        assert not box.faults()
    words, ignored = resident.terms["commands"]["Bash"], resident.terms["ignored"]
    waited = sum(len(each) > 2000 or bool(re.search(words, re.sub(ignored, "", each))) for each in commands)
    print(f"The mod waits for {waited} of {len(commands)} commands ({waited / len(commands):.0%}).")


if __name__ == "__main__":
    main()
