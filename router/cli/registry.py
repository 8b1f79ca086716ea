"""The commands that show and clear what the hooks have learned about tools in a project."""

from __future__ import annotations

from router.cli.context import AsJson, HostOption, commit_or_fail, find_workspace
from router.cli.output import say, show_json, show_table
from router.engine.probes import clear_tools
from router.front.hosts import DEFAULT_HOST
from router.front.store import Store
from router.health.track_record import describe_fix


def show_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Show what was learned about each tool in this project.

    This shows how often a tool succeeds, which tool usually comes next, and what has fixed its errors.
    For redirects, use show-stats.

    Example: tool-router show-registry --json
    """
    facts = find_workspace(host).facts()
    tools = facts.memory.registry
    patterns = facts.config.registry["patterns"]
    if as_json:
        show_json({"tools": tools, "patterns": patterns})
        return
    rows = []
    for tool, entry in sorted(tools.items()):
        success_rate = entry["successes"] / max(entry["calls"], 1)
        usually_next = max(entry["next"], key=entry["next"].__getitem__, default="")
        fixes = "; ".join(map(describe_fix, entry["fixes"].values()))
        rows.append([tool, entry["calls"], f"{success_rate:.0%}", usually_next, fixes])
    show_table(["Tool", "Calls", "Success", "Usually next", "Fixes"], rows)
    if not tools:
        say("Nothing has been learned in this project yet.")
    pattern_rows = [[name, pattern["error"], pattern["fix"]] for name, pattern in patterns.items()]
    show_table(["Name", "Error", "Fix"], pattern_rows, "Patterns from the config")


def clear_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Forget what was learned about tools in this project.

    Use this after a server has changed. It forgets the fixes for errors, the tools that are passed over for
    failing, and the folders that a server has refused. The servers' health and the log stay.

    Example: tool-router clear-registry
    """
    store = Store(find_workspace(host).folders.state)
    count = clear_tools(store)
    commit_or_fail(store)
    if as_json:
        show_json({"cleared": count})
    else:
        say(f"Tools forgotten: {count}.")
