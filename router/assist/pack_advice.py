"""Which packs fit a project."""

from __future__ import annotations

from router.config.packs import Pack, shipped_packs
from router.engine.facts import LiveFacts
from router.model.tools import split_tool


def why_it_fits(pack: Pack, facts: LiveFacts) -> str:
    """Empty when it doesn't, or has no signs to go by."""
    signs, disk, project = pack.signs, facts.disk, facts.place.project
    servers = {facts.config.server_key(server.name) for server in facts.host.servers}
    servers |= {facts.config.server_key(split_tool(tool)[0]) for tool in facts.roster.mcp_tools()}
    kinds = (
        (signs.files, [f"the project has {name}" for name in signs.files if disk.nearest(name, project)]),
        (signs.programs, [f"{name} is installed" for name in signs.programs if disk.has_program(name)]),
        (signs.servers, [f"the {name} server is set up" for name in signs.servers if name in servers]),
    )
    hits = ["".join(found[:1]) for asked, found in kinds if asked]
    return ", and ".join(hits) if all(hits) else ""


def fitting_packs(facts: LiveFacts) -> dict[str, str]:
    """Those that are not on yet, each with why it fits."""
    reasons = {
        name: why_it_fits(pack, facts)
        for name, pack in shipped_packs().items()
        if name not in facts.config.packs
    }
    return {name: reason for name, reason in reasons.items() if reason}
