from __future__ import annotations

from router.cli.context import AsJson, HostOption, dry_facts
from router.cli.output import say, show_json, show_table
from router.engine.registry import describe_fix
from router.hosts import DEFAULT_HOST


def show_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Show what is remembered about each tool.

    Use to see success rates, usual next tools and fixes. Not for redirects: use show-stats.

    Example: tool-router show-registry --json
    """
    facts = dry_facts()
    tools, patterns = facts.memory.registry, facts.config.registry["patterns"]
    if as_json:
        show_json({"tools": tools, "patterns": patterns})
        return
    rows = (
        [
            tool,
            entry["calls"],
            f"{entry['successes'] / max(entry['calls'], 1):.0%}",
            max(entry["next"], key=entry["next"].__getitem__, default=""),
            "; ".join(map(describe_fix, entry["fixes"].values())),
        ]
        for tool, entry in sorted(tools.items())
    )
    show_table(["Tool", "Calls", "Success", "Usually next", "Fixes"], rows)
    if not tools:
        say("Nothing has been learned in this project yet.")
    show_table(
        ["Name", "Error", "Fix"],
        ([name, pattern["error"], pattern["fix"]] for name, pattern in patterns.items()),
        "Patterns from the config",
    )
