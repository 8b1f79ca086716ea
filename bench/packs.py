"""What the packs make of real commands. The commands are only decided, never run.

Usage: python -m bench.packs FILE.jsonl [--show]
Every program counts as installed, and every file that a condition asks for as there.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from bench.redirect_rate import PROJECT
from bench.speed import load_commands
from router.classify.analyse import analyse_call
from router.config.compiled import Config
from router.config.layers import read_layers
from router.engine.dry_run import DryFacts
from router.engine.judging import judge
from router.model.kinds import REDIRECT
from router.policy.decision import Decision
from router.reports.examples import PretendDisk
from router.shell.command import Command
from tests.support.engine import HOST, request_for
from tests.support.sandbox import Sandbox

PACKS = ["uv", "pnpm", "rg", "fd", "generated-files", "gh-first"]
OBEYING = ("uv", "uvx", "pnpm", "rg", "fd", "gh")


class Judge:
    def __init__(self, config: Config, environment: dict[str, str]) -> None:
        self._config, self._environment = config, environment

    def facts(self, command: str) -> DryFacts:
        found = PROJECT.search(command)
        request = request_for(found[0] if found else "/home/user/project", self._environment)
        facts = DryFacts(request, self._config, HOST.view(request, self._config), [], PretendDisk(None))
        facts.sees_files = False
        return facts

    def decide(self, command: str) -> Decision:
        return judge(HOST.make_call("Bash", {"command": command}), self.facts(command))

    def commands(self, command: str) -> list[Command]:
        call = HOST.make_call("Bash", {"command": command})
        return analyse_call(call, self._config, self.facts(command).place, always_parse=True).commands


def searches(commands: list[Command]) -> Counter[str]:
    """The finds, and the greps that search files, wherever they stand."""
    is_filter = {
        each for each in commands if each.program == "grep" and each.stdin and "xargs" not in each.within
    }
    return Counter(
        each.program for each in commands if each.program in ("grep", "find") and each not in is_filter
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="print each search that gets no ready command")
    options = parser.parse_args()
    asked: Counter[str] = Counter()
    ready: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as root:
        asker = Judge(read_layers([], packs=PACKS), Sandbox(root).env)
        for command in load_commands(options.file):
            parts, decision = asker.commands(command), asker.decide(command)
            is_swap = decision.action == REDIRECT and decision.tool == "Bash"
            suggested = decision.arguments.get("command") if is_swap else None
            asked += searches(parts)
            counts.update(commands=1, redirected=is_swap, ready=bool(suggested))
            if suggested:
                ready += searches(parts) - searches(asker.commands(suggested))
                if asker.decide(suggested).action == REDIRECT:
                    counts["again"] += 1
                    print("redirected in turn:", repr(suggested))
            elif options.show and searches(parts):
                print(decision.message.partition("yourself")[2][:50] or decision.reason, repr(command[:150]))
            if parts and all(
                each.argv and each.argv[0] in (*OBEYING, "cd", "echo", "tail") for each in parts
            ):
                counts.update(obeying=1, obeying_redirected=is_swap)
    for program, floor in (("grep", 80), ("find", 60)):
        share = ready[program] / max(asked[program], 1)
        print(f"{program}: {ready[program]} of {asked[program]} are ready ({share:.0%}; floor {floor}%)")
    print(f"{counts['redirected']} of {counts['commands']} are swapped, {counts['ready']} of them ready")
    print(f"suggestions that are redirected in turn: {counts['again']}")
    print(
        f"commands that obey already and are swapped: {counts['obeying_redirected']} of {counts['obeying']}"
    )


if __name__ == "__main__":
    main()
