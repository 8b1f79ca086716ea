"""Report what is new among the servers' tools, what each does, and the config proposed for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypedDict

from router.assist.effects import side_effects_of
from router.assist.proposal import Proposal
from router.base.codec import Json
from router.engine.probes import tool_digests
from router.health.probe import Probe
from router.model.folders import Folders
from router.model.kinds import HEALTHY
from router.model.sets import SideEffects
from router.model.tools import as_in_tool_names

Novelty = Literal["new", "changed", "unchanged"]
Source = Literal["catalogue", "inferred", "none"]


class ScannedTool(TypedDict):
    name: str
    change: Novelty
    capabilities: list[str]
    sideEffects: SideEffects
    source: Source


class ScannedServer(TypedDict):
    name: str
    state: str
    reason: str
    change: Novelty
    recognisedAs: str
    proposed: list[str]  # its packs and routes
    tools: list[ScannedTool]
    removed: list[str]


class Scan(TypedDict):
    servers: list[ScannedServer]
    proposedConfig: Json
    configFile: str
    mergedConfig: Json  # that whole file, with the proposal
    notes: list[str]


def scan(probes: list[Probe], folders: Folders, last: Mapping[str, dict[str, str]]) -> Scan:
    """`last` has the digests of each server's tools at the last scan."""
    proposal = Proposal(probes, folders)
    return {
        "servers": [_server(probe, proposal, last.get(probe.key)) for probe in probes],
        "proposedConfig": proposal.additions,
        "configFile": folders.user_config,
        "mergedConfig": proposal.merged(),
        "notes": proposal.notes,
    }


def _server(probe: Probe, proposal: Proposal, before: dict[str, str] | None) -> ScannedServer:
    digests, is_up = tool_digests(probe), probe.state == HEALTHY
    return {
        "name": probe.name,
        "state": probe.state,
        "reason": probe.reason,
        "change": _change(before, digests if is_up else before),
        "recognisedAs": proposal.recognised.get(probe.name, ""),
        "proposed": proposal.uses.get(probe.name, []),
        "tools": [
            _tool(tool, probe, proposal, _change((before or {}).get(tool["name"]), digests[tool["name"]]))
            for tool in probe.tools
        ],
        "removed": [name for name in before or () if is_up and name not in digests],
    }


def _tool(tool: Json, probe: Probe, proposal: Proposal, change: Novelty) -> ScannedTool:
    config = proposal.config
    name = config.canonical(f"mcp__{probe.key}__{as_in_tool_names(tool['name'])}")
    is_described, is_inferred = config.is_catalogued(name), name in proposal.additions.get("tools", {})
    return {
        "name": tool["name"],
        "change": change,
        "capabilities": config.tool(name)["capabilities"],
        "sideEffects": config.tool(name)["sideEffects"] if is_described else side_effects_of(tool),
        "source": "inferred" if is_inferred else "catalogue" if is_described else "none",
    }


def _change(before: object, now: object) -> Novelty:
    return "new" if before is None else "unchanged" if before == now else "changed"
