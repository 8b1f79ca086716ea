"""The hooks' cost, exactly as installed, as paired ratios to `python -I -S -c pass` on one CPU.

Usage: python -m bench.speed [--commands FILE.jsonl] [--rounds N] [--packs] [--rules]
FILE has a `command` in each row. The commands are only sent to the hooks, never run.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from router.config.layers import read_layers
from router.config.packs import shipped_packs
from router.front.codec import Json
from router.front.prefilter import may_have_class
from tests.support import network
from tests.support.agent import SED, Agent
from tests.support.sandbox import Sandbox

PEER = Path(__file__).parent / "node" / "node_modules" / ".bin" / "cc-safety-net"
BASELINE = [sys.executable, "-I", "-S", "-c", "pass"]
SERVERS = ("morph", "desktop-commander", "n8n")
CALLS_PER_SESSION = 10
SOURCE = (
    "".join(f"def {'f' * (1 + n % 40)}(value):\n    return value\n\n" for n in range(100))
    + "# Settings\nretries = 3\n"
)
SAMPLE_COMMANDS = [
    *("git status --short", "ls -la src", "go test ./... 2>&1 | tail -20", "grep -rn TODO src | head"),
    *("npm run build", "git log --oneline -5", "cat README.md", "gh pr view 12", "make lint"),
    *(SED, "python3 -c 'import json; print(json.dumps([1]))'"),
]


@dataclass
class Case:
    name: str
    target: float | None
    command: list[str]
    payload: Callable[[int], Json]
    ratios: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


def load_commands(path: Path | None) -> list[str]:
    rows = map(json.loads, path.read_bytes().splitlines()) if path else ()
    commands = [row["command"] for row in rows] or list(SAMPLE_COMMANDS)
    random.Random(1).shuffle(commands)
    return commands


def timed(command: list[str], data: bytes, box: Sandbox) -> float:
    started = time.perf_counter()
    subprocess.run(command, input=data, env=box.env, cwd=box.project, capture_output=True, check=True)
    return time.perf_counter() - started


def peak_megabytes(command: list[str], data: bytes, box: Sandbox) -> float:
    """Started from a bare interpreter: a child's peak is never below its parent's size at the fork."""
    spawn = (
        "import posix, sys; print(posix.wait4(posix.posix_spawn(sys.argv[1], "
        "sys.argv[1:], posix.environ), 0)[2][2])"
    )
    done = subprocess.run(
        [*BASELINE[:-1], spawn, *command], input=data, env=box.env, capture_output=True, check=True
    )
    return int(done.stdout.split()[-1]) / 1024


def build_cases(box: Sandbox, commands: list[str]) -> list[Case]:
    programs = read_layers([]).programs
    parsed = [command for command in commands if may_have_class(command, programs)]
    agents: Json = {}

    def agent_for(n: int, *servers: str) -> Any:
        """Sessions take turns, since one that never followed a redirect would pile up open jobs."""
        session = f"{len(servers)}-{n // CALLS_PER_SESSION}"
        if session not in agents:
            agents[session] = Agent(box, *servers, session=session)
        return agents[session]

    def hook(event: str) -> list[str]:
        return ["/bin/sh", "-c", box.hook_command(event)]

    def event(
        name: str, n: int, servers: tuple[str, ...], tool: str, tool_input: Json, **fields: object
    ) -> Json:
        agent = agent_for(n, *servers)
        return dict(agent.payload(name, **agent.call(tool, **tool_input), **fields))

    def bash(pool: list[str]) -> Callable[[int], Json]:
        return lambda n: event("PreToolUse", n, (), "Bash", {"command": pool[n % len(pool)]})

    def edit(*servers: str) -> Callable[[int], Json]:
        return lambda n: event(
            "PreToolUse", n, servers, "Edit", agent_for(n).edit_input("Edit", source_file(n))
        )

    def source_file(n: int) -> str:
        box.write(f"file{n}.py", SOURCE)
        return f"file{n}.py"

    def post(name: str, tool: str, **fields: object) -> Callable[[int], Json]:
        return lambda n: event(name, n, SERVERS, tool, {"command": commands[n % len(commands)]}, **fields)

    def batch(n: int) -> Json:
        call = post("PostToolUse", "Bash", tool_response="output")(n)
        return call | {"hook_event_name": "PostToolBatch", "tool_calls": [call]}

    pre, after, blocks = hook("PreToolUse"), hook("PostToolUse"), [{"type": "text", "text": "output"}]
    cases = [
        Case("PreToolUse, median command", 1.5, pre, bash(commands)),
        Case("PreToolUse, Edit", 1.8, pre, edit()),
        Case("PreToolUse, Edit that is redirected", None, pre, edit(*SERVERS)),
        Case("PreToolUse, parsed command", None, pre, bash(parsed)),
        Case(
            "PreToolUse, sed -i that is redirected",
            None,
            pre,
            lambda n: bash([f"sed -i s/3/5/ {source_file(n)}"])(n),
        ),
        Case(
            "PreToolUse, grep",
            None,
            pre,
            lambda n: bash([f"grep -rn 'retries\\|limit{n}' . --include='*.py' | head"])(n),
        ),
        Case(
            "PostToolUse, MCP tool",
            1.5,
            after,
            post("PostToolUse", "mcp__desktop-commander__read_file", tool_response=blocks),
        ),
        Case(
            "PostToolUseFailure, Bash",
            1.5,
            hook("PostToolUseFailure"),
            post("PostToolUseFailure", "Bash", error="Exit code 1"),
        ),
        Case("PostToolBatch", 1.5, hook("PostToolBatch"), batch),
    ]
    if PEER.exists() and (node := shutil.which("node")):
        cases.append(
            Case("cc-safety-net, median command", None, [node, str(PEER), "hook", "-cc"], bash(commands))
        )
    return cases


def measure(cases: list[Case], box: Sandbox, rounds: int) -> float:
    """Interleaved, so that drift touches every case alike. Returns the baseline's median."""
    baselines = []
    for number in range(-3, rounds):
        for case in cases:
            data = json.dumps(case.payload(number)).encode()
            baseline, seconds = timed(BASELINE, b"", box), timed(case.command, data, box)
            if number >= 0:
                baselines.append(baseline)
                case.ratios.append(seconds / baseline)
                case.seconds.append(seconds)
    return statistics.median(baselines)


def turn_on_packs(box: Sandbox, packs: list[str]) -> None:
    box.configure(packs=packs)
    box.write("pyproject.toml", "")
    for program in ("uv", "pnpm", "bun", "yarn", "rg", "fd", "gh"):
        box.program(program)


def fifty_rules() -> list[Json]:
    """Return rules of every shape that `add-route` writes, of the kinds that projects really state."""
    banned = """git commit --no-verify, git push --force, git stash, git reset --hard, git clean -f,
        git add -A, git rebase, git restore, git worktree add, gh pr merge, gh release create, npm publish,
        pnpm dev, docker compose down, supabase db push, terraform apply, kubectl delete,
        make deploy*, printenv, osascript, bun test | tail, pip install git+*, cargo publish, expo run:*,
        script/tag-release"""
    protected = """dist/** migrations/** vendor/** docs/ja/** .env Dockerfile CHANGELOG.md *.snap
        .github/workflows/** prompts/** kubernetes/** models/** components/ui/** gradle.properties"""
    swaps = {
        "git commit": "git commit -s",
        "pnpm lint": "CI=true pnpm lint",
        "npm test": "xvfb-run -a {}",
        "gradle": "./gradlew",
        "jest": "bun test",
        "ruff format": "black",
    }
    rules: list[Json] = [
        *({"match": {"programs": [words.strip()]}, "mode": "never"} for words in banned.split(",")),
        *({"match": {"writes": [glob]}, "mode": "ask"} for glob in protected.split()),
        *({"match": {"programs": [old]}, "preferences": [{"command": new}]} for old, new in swaps.items()),
        {"match": {"programs": ["git push"], "branches": ["main"]}, "mode": "never"},
        {"match": {"programs": ["git commit"]}, "after": "make lint"},
        {"match": {"writes": ["secrets/**"], "reads": True}, "mode": "never"},
        {"match": {"writes": ["*.md"], "files": "new"}, "mode": "ask"},
        {"match": {"tools": ["WebSearch"]}, "mode": "never"},
    ]
    return [rule | {"operation": f"rule-{number}"} for number, rule in enumerate(rules)]


def prepared_box(root: str, has_packs: bool = False, has_rules: bool = False) -> Sandbox:
    box = Sandbox(root)
    if has_packs:
        turn_on_packs(box, list(shipped_packs()))
    if has_rules:
        box.configure_user(routes=fifty_rules())
    box.install()
    box.settings(permissions={"allow": ["Bash(git status:*)", "mcp__morph"], "deny": ["Read(.env)"]})
    return box


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--packs", action="store_true", help="turn every pack on")
    parser.add_argument("--rules", action="store_true", help="add 50 rules of a user's own")
    options = parser.parse_args()
    commands = load_commands(options.commands)
    network.isolate()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as root:
        box = prepared_box(root, options.packs, options.rules)
        cases = build_cases(box, commands)
        print(
            f"Python {sys.version.split()[0]}, baseline {measure(cases, box, options.rounds) * 1000:.1f} ms"
        )
        print(f"{'':40} ratio  target     ms  peak MB")
        for case in cases:
            peak = max(
                peak_megabytes(case.command, json.dumps(case.payload(-n)).encode(), box) for n in range(4, 24)
            )
            ratio, seconds = statistics.median(case.ratios), statistics.median(case.seconds)
            print(f"{case.name:40} {ratio:5.2f}  {case.target or '':>6} {seconds * 1000:6.1f}  {peak:7.1f}")
        assert not box.faults(), "a hook that faults is fast for the wrong reason"
    if cases[-1].name.startswith("cc-safety-net"):
        lead = statistics.median(
            theirs / ours for theirs, ours in zip(cases[-1].seconds, cases[0].seconds, strict=True)
        )
        print(f"{lead:.1f} times as fast as cc-safety-net on the median command")
    else:
        print("To compare with cc-safety-net: npm ci --prefix bench/node --ignore-scripts")


if __name__ == "__main__":
    main()
