"""The model turns that real commands would lose to redirects, under "enforce" and under "rewrite".

Usage: python -m bench.turns FILE.jsonl [--packs A,B] [--show]
The commands are only decided, never run. Each is judged alone, so each redirect costs one turn.
The plugin is installed and there is no MCP server. Every program counts as installed, and every file that a
condition asks for as there.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from bench.packs import Judge
from bench.speed import load_commands
from router.config.layers import read_layers
from router.config.packs import shipped_packs
from router.front.hosts import DEFAULT_HOST
from tests.support.sandbox import Sandbox


def judge_in(mode: str, packs: list[str], box: Sandbox) -> Judge:
    path = str(box.configure_user(mode=mode, packs=packs))
    return Judge(read_layers([path], trusted=path), box.env, DEFAULT_HOST, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--packs", default=",".join(shipped_packs()), help="the default is every pack")
    parser.add_argument("--show", action="store_true", help="print each command that still loses a turn")
    options = parser.parse_args()
    commands = load_commands(options.file)
    lost: dict[str, Counter[str]] = {"enforce": Counter(), "rewrite": Counter()}
    reasons: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        box.transport = "plugin"
        box.install()
        for mode, by_rule in lost.items():
            judge = judge_in(mode, options.packs.split(","), box)
            for command in commands:
                decision = judge.decide(command)
                if decision.action != "redirect":
                    continue
                by_rule[decision.route] += 1
                if mode == "rewrite":
                    reasons[decision.not_rewritten or "the route names another tool, or none"] += 1
                    if options.show:
                        print(
                            decision.route,
                            decision.message.partition("yourself")[2][:70],
                            repr(command[:120]),
                        )

    print(f"Turns lost in {len(commands)} commands")
    print(f"{'':28}enforce  rewrite")
    for rule, count in lost["enforce"].most_common():
        print(f"{rule:28}{count:7}  {lost['rewrite'][rule]:7}")
    enforced, rewritten = (by_rule.total() * 1000 / len(commands) for by_rule in lost.values())
    print(f"{'per 1,000 commands':28}{enforced:7.1f}  {rewritten:7.1f}")
    print(f"Rewriting leaves {rewritten / max(enforced, 1e-9):.0%} of the turns, because:")
    for reason, count in reasons.most_common():
        print(f"{count:7}  {reason}")


if __name__ == "__main__":
    main()
