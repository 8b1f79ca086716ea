"""The mean cost of the hook before a command, as a ratio to the last release's in the same run.

Usage: python -m bench.mean [--commands FILE.jsonl] [--count N] [--packs]
The commands are only sent to the hooks, never run. The two releases take turns on one CPU.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

from bench.speed import CALLS_PER_SESSION, load_commands, timed, turn_on_packs
from tests.support import network
from tests.support.agent import Agent
from tests.support.released import RELEASE_0_2, Released
from tests.support.sandbox import Sandbox

_WARM_UP = 3


def measure(boxes: dict[str, Sandbox], commands: list[str]) -> dict[str, list[float]]:
    """Return the seconds that each box's hook took for each command."""
    seconds: dict[str, list[float]] = {name: [] for name in boxes}
    for number, command in enumerate(commands):
        if number % CALLS_PER_SESSION == 0:
            agents = {name: Agent(box, session=f"s{number}") for name, box in boxes.items()}
        for name, box in boxes.items():
            payload = agents[name].payload("PreToolUse", **agents[name].call("Bash", command=command))
            hook = ["/bin/sh", "-c", box.hook_command("PreToolUse")]
            seconds[name].append(timed(hook, json.dumps(payload).encode(), box))
    return {name: times[_WARM_UP:] for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--packs", action="store_true", help="turn every pack on")
    options = parser.parse_args()
    pool = load_commands(options.commands)
    commands = [pool[number % len(pool)] for number in range(options.count + _WARM_UP)]
    network.isolate()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as root:
        boxes = {name: Sandbox(Path(root, name)) for name in (RELEASE_0_2, "now")}
        release = Released(boxes[RELEASE_0_2], RELEASE_0_2)
        if options.packs:
            for box in boxes.values():
                turn_on_packs(box, [path.stem for path in (release.package / "tool-router/packs").iterdir()])
        release.run("install-hooks")
        boxes["now"].install()
        means = {name: statistics.mean(times) for name, times in measure(boxes, commands).items()}
        assert not any(box.faults() for box in boxes.values()), (
            "a hook that faults is fast for the wrong reason"
        )
    for name, mean in means.items():
        print(f"{name:8} {mean * 1000:5.1f} ms")
    print(f"ratio    {means['now'] / means[RELEASE_0_2]:5.2f}    (budget with no pack: 1.3)")


if __name__ == "__main__":
    main()
