"""What 300 more catalogued servers cost a call that uses none of them.

Usage: python -m bench.catalogue [--commands FILE.jsonl] [--rounds N]
Two copies of the package are installed, which differ only in their catalogue, and their hooks take turns.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench.speed import SERVERS, Case, build_cases, load_commands, timed
from tests.support.agent import Agent
from tests.support.catalogue import more_servers
from tests.support.sandbox import ROOT, Sandbox

CLOUD_CALL = "curl -X PUT https://a.n8n.cloud/api/v1/workflows/1 -d @w.json"
MAIN = "import sys; sys.path.insert(0, sys.argv.pop(1)); from router.cli.app import main; sys.exit(main())"


def installed_copy(root: Path, extra_servers: int) -> Sandbox:
    box, package = Sandbox(root), root / "package"
    for part in ("router", "hooks", "tool-router"):
        shutil.copytree(ROOT / part, package / part)
    for section, entries in more_servers(extra_servers).items():
        path = package / "tool-router" / "catalogue" / f"{section}.json"
        data = json.loads(path.read_text())
        path.write_text(json.dumps(data | {section: data[section] | entries}, separators=(",", ":")))
    box.run(sys.executable, "-c", MAIN, str(package), "install-hooks", check=True)
    box.settings(permissions={"allow": ["mcp__morph", "mcp__n8n"]})
    return box


def cases_in(box: Sandbox, commands: list[str]) -> list[Case]:
    def cloud(number: int) -> dict[str, object]:
        agent = Agent(box, *SERVERS, session=f"cloud-{number}")
        return dict(agent.payload("PreToolUse", **agent.call("Bash", command=CLOUD_CALL)))

    cases = [case for case in build_cases(box, commands) if case.target]
    return [*cases, Case("PreToolUse, curl that is redirected", None, cases[0].command, cloud)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path)
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    commands = load_commands(options.commands)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as root:
        boxes = installed_copy(Path(root, "usual"), 0), installed_copy(Path(root, "large"), 300)
        for pair in zip(*(cases_in(box, commands) for box in boxes), strict=True):
            ratios = []
            for number in range(-3, options.rounds):
                usual, large = (
                    timed(case.command, json.dumps(case.payload(number)).encode(), box)
                    for case, box in zip(pair, boxes, strict=True)
                )
                ratios.append(large / usual)
            print(f"{pair[0].name:40} {statistics.median(ratios[3:]):5.3f}  (target: under 1.05)")
        assert not any(box.faults() for box in boxes), "a hook that faults is fast for the wrong reason"
        sizes = [(box.state / "config.cache").stat().st_size // 1000 for box in boxes]
        print(f"The compiled config: {sizes[0]} KB and {sizes[1]} KB")


if __name__ == "__main__":
    main()
