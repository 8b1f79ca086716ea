"""Which packs fit a project."""

from __future__ import annotations

from router.config.packs import Pack, shipped_packs
from router.engine.facts import LiveFacts
from router.model.tools import split_tool
from router.policy.fit import node_project, python_project
from router.policy.fit.site import Folders


def why_it_fits(pack: Pack, facts: LiveFacts) -> str:
    """The project's sign for a pack. Empty when it has none. That a program is installed is no sign."""
    signs, project = pack.signs, facts.place.project
    folders = Folders(facts.disk, project, project)
    servers = {facts.config.server_key(server.name) for server in facts.host.servers}
    servers |= {facts.config.server_key(split_tool(tool)[0]) for tool in facts.roster.mcp_tools()}
    reasons = [f"the {name} server is set up" for name in signs.servers if name in servers]
    reasons += [f"the project has {name}" for name in signs.files if folders.nearest(name)]
    for folder in folders.upward:
        shown = node_project.managers_shown(folders, folder) | python_project.managers_shown(folders, folder)
        if signs.manager in shown:
            reasons.append(f"the project has {shown[signs.manager]}")
    return next(iter(reasons), "")


def fitting_packs(facts: LiveFacts) -> dict[str, str]:
    """Those that are not on yet, each with why it fits."""
    reasons = {
        name: why_it_fits(pack, facts)
        for name, pack in shipped_packs().items()
        if name not in facts.config.packs
    }
    return {name: reason for name, reason in reasons.items() if reason}
