"""Whether calls that are redirected at the same moment, on two CPUs, all get their answer in time.

Usage: python -m bench.at_once [--calls N] [--rounds N]
Each round is a new project with every pack on, whose session has just started.
"""

import argparse
import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from bench.speed import SOURCE, prepared_box
from router.transports.process import DEADLINE_SECONDS
from tests.support import network
from tests.support.agent import Agent
from tests.support.sandbox import Sandbox

COMMANDS = {"sed -i": "sed -i s/3/5/ file{}.py", "grep": "grep -rn retries{} ."}


def send_together(box: Sandbox, command: str, count: int) -> list[tuple[bool, float]]:
    """Return for each call whether it was redirected, and how many seconds its hook took."""
    agent = Agent(box)
    payloads = []
    for number in range(count):
        box.write(f"file{number}.py", SOURCE)
        payloads.append(agent.payload("PreToolUse", **agent.call("Bash", command=command.format(number))))

    def send(payload: object) -> tuple[bool, float]:
        started = time.perf_counter()
        output = box.run_hook("PreToolUse", json.dumps(payload).encode()).stdout
        return b'"deny"' in output, time.perf_counter() - started

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(send, payloads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    network.isolate()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for name, command in COMMANDS.items():
        results = []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as root:
                box = prepared_box(root, has_packs=True)
                box.run_hook("SessionStart", Agent(box, session="first").payload("SessionStart"))
                results += send_together(box, command, options.calls)
        answered = sum(is_redirected for is_redirected, _ in results)
        slowest = max(seconds for _, seconds in results) / DEADLINE_SECONDS
        print(
            f"{name:7} {answered} of {len(results)} answered; the slowest took {slowest:.2f} of the deadline"
        )


if __name__ == "__main__":
    main()
