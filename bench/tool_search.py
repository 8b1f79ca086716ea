"""Top-3 accuracy of the tool search over model-labelled intents, with the real servers' tools.

python -m bench.tool_search [--half tuning] [--names-only] [--misses]
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from pathlib import Path

from router.assist.search import ToolSearch
from router.cli.context import find_workspace
from tests.support import network
from tests.support.sandbox import COMMAND, Sandbox, stand_in
from tests.support.servers import SCOUTED, server_entry

_WITHOUT_DESCRIPTIONS = {"github": "github", "n8n": "n8n-mcp"}


def _search_over_real_servers(box: Sandbox, names_only: bool) -> ToolSearch:
    servers = {name: server_entry(name, box.project) for name in (*SCOUTED, "desktop-commander")}
    box.servers(servers | {name: stand_in(file) for name, file in _WITHOUT_DESCRIPTIONS.items()})
    report = json.loads(box.run(COMMAND, "check-health", "--json", "--timeout", "90").stdout)
    if down := [name for name, server in report["servers"].items() if server["state"] != "healthy"]:
        raise SystemExit(f"{', '.join(down)} didn't start; run scripts/setup --all")
    if names_only:
        (box.state / "schemas.json").unlink()
    os.environ.clear()
    os.environ.update(box.env)
    return ToolSearch(find_workspace().facts())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--names-only", action="store_true", help="as if check-health had never run")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    network.isolate()
    lines = (Path(__file__).parent / "intents" / f"{options.half}.jsonl").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        search = _search_over_real_servers(Sandbox(folder), options.names_only)
    report(search, [json.loads(line) for line in lines], options.misses)


def report(search: ToolSearch, rows: list[dict[str, str]], shows_misses: bool) -> None:
    results: dict[str, list[bool]] = {}
    for row in rows:
        found = [each.tool for each in search.find(row["intent"])]
        marks = {f"top {n}": bool(set(found[:n]) & set(row["tools"])) for n in (3, 1)}
        marks = marks if row["tools"] else {"no fit, rightly": not found}
        for name, is_right in marks.items():
            results.setdefault(name, []).append(is_right)
        if shows_misses and not next(iter(marks.values())):
            print(f"{row['intent']}: {found[:3]}, not {row['tools']}")
    for name, each in results.items():
        print(f"{name}: {sum(each)} of {len(each)} ({sum(each) / len(each):.0%})")


if __name__ == "__main__":
    main()
