from __future__ import annotations

from router.cli.context import AsJson, HostOption, commit_or_fail, project_folders
from router.cli.output import say, show_json
from router.engine.registry import clear_tools
from router.hosts import DEFAULT_HOST
from router.state.store import Store


def clear_registry(host: HostOption = DEFAULT_HOST, as_json: AsJson = False) -> None:
    """Forget what was learned about tools in this project.

    Use when a server has changed, so that old fixes, rests or refused folders mislead. Breakers, probes and
    the log stay.

    Example: tool-router clear-registry
    """
    store = Store(project_folders().state)
    count = clear_tools(store)
    commit_or_fail(store)
    if as_json:
        show_json({"cleared": count})
    else:
        say(f"Tools forgotten: {count}.")
