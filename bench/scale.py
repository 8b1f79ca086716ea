"""Whether anything grows with a long transcript, a long history, a long command or a long replay.

Usage: python -m bench.scale [--commands FILE.jsonl] [--calls N]
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.speed import BASELINE, SERVERS, load_commands, peak_megabytes, prepared_box, timed
from tests.support.agent import MORPH, SED, Agent
from tests.support.sandbox import COMMAND, Sandbox

FILLER = {"type": "user", "message": "x" * 60_000}
CALLS_PER_SESSION = 250
Timer = Callable[[int], float]


def hook_timer(agent: Agent, event: str, tool: str, tool_input: dict[str, Any]) -> Timer:
    command = ["/bin/sh", "-c", agent.box.hook_command(event)]

    def seconds(_: int) -> float:
        agent.append({"type": "user", "message": "x" * 2000})
        return timed(
            command, json.dumps(agent.payload(event, **agent.call(tool, **tool_input))).encode(), agent.box
        )

    return seconds


def paired_ratio(one: Timer, other: Timer, *, rounds: int = 60) -> float:
    return statistics.median(one(number) / other(number) for number in range(rounds))


def edit_timer(agent: Agent) -> Timer:
    return hook_timer(agent, "PreToolUse", "Edit", agent.edit_input("Edit"))


def long_transcript(box: Sandbox) -> None:
    small, large = Agent(box, session="small"), Agent(box, session="large")
    large.append(*[FILLER] * 3500)
    edit_timer(small)(0)
    print(f"200 MB transcript: first call {edit_timer(large)(0):.2f} s, ", end="")
    print(f"then {paired_ratio(edit_timer(large), edit_timer(small)):.2f} x a small one")


def long_history(worn: Sandbox, fresh: Sandbox, commands: list[str], calls: int) -> None:
    """The history is made in this process, through the same code as a hook runs."""
    os.environ.clear()
    os.environ.update(worn.env)
    for start in range(0, calls, CALLS_PER_SESSION):
        agent = Agent(worn, *SERVERS, session=f"s{start}")
        for number in range(start, start + CALLS_PER_SESSION):
            agent.now = time.time()
            if number % 10 == 0:
                agent.edit(MORPH if number % 20 else "Edit", f"file{number}")
            elif number % 10 == 1:
                agent.use(f"mcp__other__tool{number % 397}", {})
            else:
                agent.bash(commands[number % len(commands)])
    pair = Agent(worn, session="last"), Agent(fresh, session="last")
    pre = paired_ratio(*map(edit_timer, pair))
    post = paired_ratio(*(hook_timer(agent, "PostToolUse", "Bash", {"command": "ls"}) for agent in pair))
    size = sum(path.stat().st_size for path in worn.state.rglob("*")) / 1e6
    print(
        f"after {calls} calls: PreToolUse {pre:.2f} x, "
        f"PostToolUse {post:.2f} x a fresh install; state {size:.1f} MB"
    )


def long_command(box: Sandbox) -> None:
    agent = Agent(box, session="long")
    for count in (100, 200, 400, 800):
        command = "\n".join(f"{SED}{number}" for number in range(count))
        timer = hook_timer(agent, "PreToolUse", "Bash", {"command": command})
        print(
            f"{count} commands in one call: "
            f"{paired_ratio(timer, lambda _: timed(BASELINE, b'', box), rounds=9):.1f} starts of Python"
        )


def long_replay(box: Sandbox, commands: list[str], calls: int) -> None:
    for count in (calls // 10, calls):
        path = box.root / "replay.jsonl"
        with path.open("w") as file:
            for number in range(count):
                block = {
                    "type": "tool_use",
                    "name": "Bash",
                    "input": {"command": commands[number % len(commands)]},
                }
                file.write(
                    json.dumps(
                        {"type": "assistant", "cwd": str(box.project), "message": {"content": [block]}}
                    )
                    + "\n"
                )
                file.write(json.dumps({"type": "user", "message": "x" * 1000}) + "\n")
        command = [COMMAND, "replay-transcripts", str(path), "--healthy", ",".join(SERVERS)]
        print(
            f"replay of {count} calls: {count / timed(command, b'', box):.0f} a second, "
            f"peak {peak_megabytes(command, b'', box):.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    commands = load_commands(options.commands)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as root:
        fresh = prepared_box(f"{root}/fresh")
        long_transcript(fresh)
        long_command(fresh)
        long_replay(fresh, commands, options.calls)
        long_history(prepared_box(f"{root}/worn"), fresh, commands, options.calls)


if __name__ == "__main__":
    main()
