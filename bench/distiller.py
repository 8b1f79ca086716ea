"""How much the distiller saves on real n8n-mcp replies, inside the real Claude Code.

Usage: python -m bench.distiller    (after scripts/setup)
"""

import tempfile
from typing import Any

from tests.support import network
from tests.support.claude import real_server, run_claude
from tests.support.sandbox import Sandbox
from tests.support.scripted_api import call

NODES = ("httpRequest", "slack", "webhook", "postgres")
CALLS: list[tuple[str, dict[str, Any]]] = [
    *(("search_nodes", {"query": query}) for query in ("slack", "database", "email", "webhook")),
    *(("get_node", {"nodeType": f"nodes-base.{node}"}) for node in NODES),
    *(("get_node", {"nodeType": f"nodes-base.{node}", "detail": "full"}) for node in ("webhook", "set")),
    *(("validate_node", {"nodeType": f"nodes-base.{node}", "config": {}}) for node in NODES[:2]),
    *(("search_templates", {"query": query, "limit": 5}) for query in ("slack", "invoice")),
]


def main() -> None:
    network.isolate()
    with tempfile.TemporaryDirectory() as root:
        box = Sandbox(root)
        box.servers({"n8n": real_server("n8n")})
        box.configure(distill={"tools": ["mcp__n8n__*"]})
        box.install()
        turns = [call(f"mcp__n8n__{tool}", **arguments) for tool, arguments in CALLS]
        results: list[str] = run_claude(box, turns, "--allowedTools", "mcp__n8n").results
        ids = [record["id"] for record in box.log("outcome")]
        distilled = {record["id"]: (record["before"], record["after"]) for record in box.log("distill")}
    sizes = [
        distilled.get(call_id, (len(text), len(text))) for call_id, text in zip(ids, results, strict=True)
    ]
    print(f"{len(distilled)} of {len(CALLS)} replies distilled; the sizes count the closing note")
    for tool in [*dict(CALLS), "all"]:
        chosen = [size for size, (name, _) in zip(sizes, CALLS, strict=True) if tool in (name, "all")]
        before, after = map(sum, zip(*chosen, strict=True))
        print(f"{tool:18} {before:7} -> {after:6} characters, {1 - after / before:.0%} fewer")


if __name__ == "__main__":
    main()
