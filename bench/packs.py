"""What the packs make of real commands. The commands are only decided, never run.

Usage: python -m bench.packs FILE.jsonl [--show] [--inside FOLDER]
Every program counts as installed, and every file that a condition asks for as there.
No file is looked at, unless --inside names a folder in which to judge the commands.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from bench.redirect_rate import PROJECT
from bench.speed import load_commands
from router.config.layers import read_layers
from router.engine.judging import judge
from router.facts.dry import DryFacts
from router.front.config import Config
from router.front.hosts import load_host
from router.front.proposals import analyse_call
from router.front.shell.command import Command
from router.policy.decide import Decision
from router.reports.examples import PretendDisk
from tests.support.engine import HOST, request_for
from tests.support.sandbox import Sandbox

PACKS = ["uv", "pnpm", "rg", "fd", "generated-files", "gh-first"]
OBEYING = ("uv", "uvx", "pnpm", "rg", "fd", "gh")
RECURSIVE = re.compile(r"-[a-zA-Z]*[rR]|--(dereference-)?recursive")
# The host, as it is named in the report -> its name in the registry.
HOSTS = {"Claude Code's own grep and find": "claude-code", "the system's grep and find": "gemini"}


class Judge:
    def __init__(self, config: Config, environment: dict[str, str], host: str, folder: Path | None) -> None:
        self._config = config
        self._environment = environment
        self._host = load_host(host)
        self._folder = folder

    def facts(self, command: str) -> DryFacts:
        found = PROJECT.search(command)
        project = self._folder or (found[0] if found else "/home/user/project")
        request = request_for(project, self._environment)
        facts = DryFacts(request, self._config, self._host.view(request, self._config), [], PretendDisk(None))
        facts.sees_files = self._folder is not None
        return facts

    def decide(self, command: str) -> Decision:
        return judge(HOST.make_call("Bash", {"command": command}), self.facts(command))

    def commands(self, command: str) -> list[Command]:
        call = HOST.make_call("Bash", {"command": command}).read(self._config, "/")
        return analyse_call(call, self._config, self.facts(command).place, always_parse=True).commands


def searches(commands: list[Command]) -> Counter[str]:
    """The finds, and the greps that search files, wherever they stand."""
    counts: Counter[str] = Counter()
    for command in commands:
        is_filter = command.stdin is not None and "xargs" not in command.within
        if command.program == "find":
            counts["finds"] += 1
        elif command.program == "grep" and not is_filter:
            counts["greps"] += 1
            counts["recursive greps"] += any(map(RECURSIVE.match, command.words))
    return counts


def report(asker: Judge, commands: list[str], shows_misses: bool) -> None:
    asked: Counter[str] = Counter()
    ready: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for command in commands:
        parts, decision = asker.commands(command), asker.decide(command)
        is_swap = decision.action == "redirect" and bool(decision.options and decision.options[0]["command"])
        suggested = decision.arguments.get("command") if is_swap else None
        asked += searches(parts)
        counts.update(commands=1, redirected=is_swap, ready=bool(suggested))
        if suggested:
            ready += searches(parts) - searches(asker.commands(suggested))
            if asker.decide(suggested).action == "redirect":
                counts["again"] += 1
                print("redirected in turn:", repr(suggested))
        elif shows_misses and searches(parts):
            reasons = [step["reason"] for step in decision.trace] or [decision.reason]
            print(decision.message.partition("yourself")[2][:50] or reasons[0], repr(command[:150]))
        if parts and all(each.argv and each.argv[0] in (*OBEYING, "cd", "echo", "tail") for each in parts):
            counts.update(obeying=1, obeying_redirected=is_swap)
    for kind in ("recursive greps", "greps", "finds"):
        print(f"{kind}: {ready[kind]} of {asked[kind]} are ready ({ready[kind] / max(asked[kind], 1):.0%})")
    print(f"{counts['redirected']} of {counts['commands']} are swapped, {counts['ready']} of them ready")
    print(f"suggestions that are redirected in turn: {counts['again']}")
    print(
        f"commands that obey already and are swapped: {counts['obeying_redirected']} of {counts['obeying']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="print each search that gets no ready command")
    parser.add_argument(
        "--inside", type=Path, help="judge each command in this folder, and look at the files"
    )
    options = parser.parse_args()
    commands = list(load_commands(options.file))
    folder = options.inside and options.inside.resolve()
    with tempfile.TemporaryDirectory() as root:
        for title, host in HOSTS.items():
            print(f"With {title}:")
            report(
                Judge(read_layers([], packs=PACKS), Sandbox(root).env, host, folder), commands, options.show
            )


if __name__ == "__main__":
    main()
