"""The time that all our hooks add to one tool call inside the real Claude Code.

Usage: python -m bench.in_claude [--calls N] [--rounds N]    (after scripts/setup)
"""

import argparse
import statistics
import tempfile
from itertools import pairwise

from bench.speed import BASELINE, timed
from tests.support import network
from tests.support.claude import run_claude
from tests.support.sandbox import Sandbox
from tests.support.scripted_api import call


def seconds_per_call(box: Sandbox, tool: str, calls: int) -> float:
    """The median gap between the host's requests to the model, each of which holds one call."""
    files = [box.write(f"file{number}.txt", "text\n") for number in range(calls)]
    turns = [
        call("Bash", command=f"echo {n}") if tool == "Bash" else call("Read", file_path=files[n])
        for n in range(calls)
    ]
    times: list[float] = run_claude(box, turns, "--allowedTools", tool).times
    return statistics.median(later - earlier for earlier, later in pairwise(times[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    network.isolate()
    with tempfile.TemporaryDirectory() as root:
        bare, hooked = Sandbox(f"{root}/bare"), Sandbox(f"{root}/hooked")
        hooked.install()
        start = statistics.median(timed(BASELINE, b"", bare) for _ in range(50))
        print(f"python -I -S -c pass: {start * 1000:.1f} ms")
        for tool in ("Bash", "Read"):
            pairs = [
                [seconds_per_call(box, tool, options.calls) for box in (bare, hooked)]
                for _ in range(options.rounds)
            ]
            added = statistics.median(with_hooks - without for without, with_hooks in pairs)
            print(f"{tool}: {added * 1000:.0f} ms added per call, or {added / start:.1f} starts of Python")
        assert hooked.log("outcome") and not hooked.log("error")


if __name__ == "__main__":
    main()
