"""The hooks' cost inside the real Codex, Gemini and Copilot, as paired ratios to `python -I -S -c pass`.

Usage: python -m bench.other_hosts [--rounds N]
A stopwatch takes the place of the launcher's Python, so each hook has its host's payload and transcript.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.speed import SOURCE
from tests.other_hosts.drivers import DRIVERS, obey
from tests.support import network
from tests.support.sandbox import Sandbox

TARGETS = {"before an ordinary command": 1.5, "before a redirected sed -i": 8.3, "after a call": 1.5}
STOPWATCH = """#!{python} -IS
import json, os, subprocess, sys, time

def timed(command, data):
    started = time.perf_counter()
    output = subprocess.run(command, input=data, capture_output=True).stdout
    return time.perf_counter() - started, output

data = sys.stdin.buffer.read()
time.sleep(0.05)  # the host is still busy with starting us
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
baseline, _ = timed([{python!r}, "-I", "-S", "-c", "pass"], b"")
seconds, output = timed(["/bin/sh", "-c", '"$0" "$@"; exit 0', {python!r}, *sys.argv[1:]], data)
with open({record!r}, "a") as file:
    print(json.dumps([sys.argv[-1], b"echo" in data, b'"deny"' in output, seconds / baseline]), file=file)
sys.stdout.buffer.write(output)
"""


def case_of(event: str, is_ordinary: bool, is_denied: bool) -> str:
    ordinary, redirected, after = TARGETS
    if event.lower() in ("posttooluse", "aftertool"):
        return after
    if event.lower() not in ("pretooluse", "beforetool"):
        return ""
    return redirected if is_denied else ordinary if is_ordinary else ""


def measure(name: str, root: Path, rounds: int) -> dict[str, list[float]]:
    box = Sandbox(root)
    host, record = DRIVERS[name](box, root / "cache"), root / "ratios.jsonl"
    host.install()
    launcher = box.claude / "tool-router/env/bin/python"
    python = str(launcher.resolve())
    launcher.unlink()
    launcher.write_text(STOPWATCH.format(python=python, record=str(record)))
    launcher.chmod(0o755)
    turns = []
    for number in range(rounds):
        box.write(f"file{number}.py", SOURCE)
        turns += [host.shell(f"echo {number}"), host.shell(f"sed -i s/3/5/ file{number}.py"), obey]
    host.run(*turns)
    assert not box.faults(), "a hook that faults is fast for the wrong reason"
    ratios = defaultdict(list)
    for event, is_ordinary, is_denied, ratio in map(json.loads, record.read_text().splitlines()):
        ratios[case_of(event, is_ordinary, is_denied)].append(ratio)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    rounds = parser.parse_args().rounds
    network.isolate()
    print(f"Python {sys.version.split()[0]}\n{'':38} ratio  target  calls")
    for name in DRIVERS:
        with tempfile.TemporaryDirectory() as root:
            ratios = measure(name, Path(root), rounds)
        for case, target in TARGETS.items():
            print(
                f"{name:9} {case:28} {statistics.median(ratios[case]):5.2f} {target:7} {len(ratios[case]):6}"
            )


if __name__ == "__main__":
    main()
