"""How many commands would be redirected, with no server and with every catalogued one healthy.

Usage: python -m bench.redirect_rate FILE.jsonl [--show]
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from bench.speed import load_commands
from router.config.layers import read_layers
from router.engine.judging import judge
from router.facts.dry import DryFacts
from tests.support.engine import HOST, request_for
from tests.support.sandbox import Sandbox

ALL = ["morph", "desktop-commander", "n8n", "elevenlabs", "github", "scrapling"]
# The commands don't say where they ran. The first folder below a home that one names stands for its project.
PROJECT = re.compile(r"/(?:Users|home)/\w+/[\w.-]+")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", action="store_true", help="print each command that is redirected")
    options = parser.parse_args()
    commands, config = load_commands(options.file), read_layers([])
    with tempfile.TemporaryDirectory() as root:
        environment = Sandbox(root).env
        for healthy in ([], ALL):
            named: Counter[str] = Counter()
            edits: Counter[bool] = Counter()
            for command in commands:
                project = found[0] if (found := PROJECT.search(command)) else "/home/user/project"
                request = request_for(project, environment)
                facts = DryFacts(request, config, HOST.view(request, config), healthy)
                facts.sees_files = False  # as in a replay
                decision = judge(HOST.make_call("Bash", {"command": command}), facts)
                edits[decision.action == "redirect"] += "local-modify" in decision.classes
                if decision.action == "redirect":
                    named[decision.tool] += 1
                    if options.show:
                        print(decision.tool, repr(command))
            print(
                f"{len(healthy)} servers: {named.total()} of {len(commands)} "
                f"({named.total() / len(commands):.1%})"
            )
            share = edits[True] / max(edits.total(), 1)
            print(
                f"  local-modify commands: {edits[True]} of {edits.total()} ({share:.0%}; the floor is 55%)"
            )
            for tool, count in named.most_common():
                print(f"{count:7}  {tool}")


if __name__ == "__main__":
    main()
