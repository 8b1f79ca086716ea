"""The scout behind `scan-tools`: it reports what the probed servers' tools do, and proposes config for them.

The proposal is for the user's own config file, because the safeguards don't trust a project's.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypedDict

from router.assist.definitions import accepts_calls_of, side_effects_of
from router.assist.inference import infer, recognise
from router.config.layers import read_config, read_layer, read_user_config
from router.config.packs import shipped_packs
from router.config.textfile import parse_object, read_text
from router.front.calls import as_in_tool_names, slots_in, split_tool
from router.front.codec import Json, as_list, as_object, as_text, as_texts
from router.front.config import LOCAL_ROUTE, Config
from router.front.config_cache import default_files, project_files
from router.front.paths import basename
from router.front.request import Folders
from router.health.probe import Probe
from router.health.track_record import tool_digests
from router.model.sets import SideEffects

# A server that is started through one of these programs has a disk of its own.
_RELAYS = {"docker", "podman", "nerdctl", "kubectl", "ssh", "wsl", "mcp-remote", "mcp-proxy"}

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
    proposed: list[str]  # These are the packs and the routes that are proposed for it.
    tools: list[ScannedTool]
    removed: list[str]


class ScanReport(TypedDict):
    servers: list[ScannedServer]
    proposedConfig: Json
    configFile: str
    mergedConfig: Json  # This is that whole file with the proposal in it.
    notes: list[str]


def scan(probes: list[Probe], folders: Folders, last: Mapping[str, dict[str, str]]) -> ScanReport:
    """Return the report on these servers. `last` has the digests of each server's tools at the last scan."""
    proposal = _ConfigProposal(probes, folders)
    return {
        "servers": [_scan_server(probe, proposal, last.get(probe.key)) for probe in probes],
        "proposedConfig": proposal.additions,
        "configFile": folders.user_config,
        "mergedConfig": proposal.merged(),
        "notes": proposal.notes,
    }


def _scan_server(probe: Probe, proposal: _ConfigProposal, before: dict[str, str] | None) -> ScannedServer:
    old_digests = before or {}
    # Nothing is known to have changed in a server that is down.
    digests = old_digests
    if probe.state == "healthy":
        digests = tool_digests(probe.tools)
    tools = []
    for tool in probe.tools:
        change = _novelty(old_digests.get(tool["name"]), digests.get(tool["name"]))
        tools.append(_scan_tool(tool, probe, proposal, change))
    return {
        "name": probe.name,
        "state": probe.state,
        "reason": probe.reason,
        "change": _novelty(before, digests),
        "recognisedAs": proposal.recognised.get(probe.name, ""),
        "proposed": proposal.uses.get(probe.name, []),
        "tools": tools,
        "removed": [name for name in old_digests if name not in digests],
    }


def _scan_tool(tool: Json, probe: Probe, proposal: _ConfigProposal, change: Novelty) -> ScannedTool:
    config = proposal.config
    name = config.canonical(f"mcp__{probe.key}__{as_in_tool_names(tool['name'])}")
    scanned: ScannedTool = {
        "name": tool["name"],
        "change": change,
        "capabilities": config.tool(name)["capabilities"],
        "sideEffects": side_effects_of(tool),
        "source": "none",
    }
    if config.is_catalogued(name):
        scanned["sideEffects"] = config.tool(name)["sideEffects"]
        scanned["source"] = "catalogue"
    if name in proposal.additions.get("tools", {}):
        scanned["source"] = "inferred"
    return scanned


def _novelty(before: object, now: object) -> Novelty:
    if before is None:
        return "new"
    if before == now:
        return "unchanged"
    return "changed"


class _ConfigProposal:
    """The config that would put the probed servers to use.

    `additions` is what to add to the user's file, and `config` is what would be in force with that.
    `recognised` gives the catalogue's key for a server's name, and `uses` the packs and routes for it.
    """

    def __init__(self, probes: list[Probe], folders: Folders) -> None:
        self.additions: Json = {}
        self.recognised: dict[str, str] = {}
        self.uses: dict[str, list[str]] = {}
        self.notes: list[str] = []
        self._probes = probes
        self._folders = folders
        path = Path(folders.user_config)
        self._user_file = parse_object(read_text(path).text, path, comments=True)
        self._user_config = read_user_config(folders)
        self.config = read_config(folders)
        self._project_layers = {file: read_layer(Path(file)) for file in project_files(folders)}
        # Each step builds on the config that the step before it has proposed.
        for step in (self._add_alias, self._add_tools, self._add_routes):
            for probe in probes:
                step(probe)
            self.config = read_config(folders, drafts={folders.user_config: json.dumps(self.merged())})

    def merged(self) -> Json:
        """Return the user's whole file with the additions in it."""
        merged = _deeply_merged(self._user_file, self.additions)
        if "packs" in self.additions:
            merged["packs"] = [*as_list(self._user_file.get("packs")), *self.additions["packs"]]
        if "routes" in self.additions:
            routes = {
                route["operation"].strip().lower(): route for route in self._user_file.get("routes", [])
            }
            for route in self.additions["routes"]:
                routes[route["operation"]] = routes.get(route["operation"], {}) | route
            merged["routes"] = list(routes.values())
        return merged

    def _add_alias(self, probe: Probe) -> None:
        """Propose an alias if the catalogue knows this server under another name."""
        config = self.config
        if _is_known(config.server_key(probe.key), config):
            return
        key = recognise(probe.tools, _launch_command(probe))
        if not key:
            return
        if not all(
            accepts_calls_of(tool, config.tool(f"mcp__{key}__{tool['name']}")) for tool in probe.tools
        ):
            return
        keys_in_use = {config.server_key(other.key) for other in self._probes}
        if key in keys_in_use or key in self.recognised.values():
            # With two servers under one key, a call for one's files or database could go to the other.
            self.notes.append(f"{probe.name} looks like a second {key} server, so it gets no alias.")
        elif path := self._project_file_that_sets("servers", key, "aliases"):
            self.notes.append(
                f'{probe.name} is the {key} server: add "{probe.key}" to its aliases in {path}.'
            )
        else:
            self.recognised[probe.name] = key
            # A list replaces the one in the layers below, so it must repeat their aliases.
            aliases = []
            if key in self._user_config.servers:
                aliases = self._user_config.servers[key]["aliases"]
            self._server_settings(key)["aliases"] = [*aliases, probe.key]

    def _add_tools(self, probe: Probe) -> None:
        """Propose an entry for each of the server's tools that the config doesn't describe."""
        config = self.config
        key = config.server_key(probe.key)
        entries = {
            name: infer(tool, _runs_here(probe))
            for name, tool in self._tools_of(probe).items()
            if not config.is_catalogued(name) and not _is_taken_on_trust(name, config)
        }
        if not entries:
            return
        self.additions.setdefault("tools", {}).update(entries)
        if key in config.tools_by_server:
            return
        if any("$relativePath" in slots_in(entry.get("arguments")) for entry in entries.values()):
            self._server_settings(key)["oneCheckout"] = True
        # Describing a tool in this layer would otherwise vouch that secret files may go to it.
        off_machine = self._user_config.safeguards["offMachineServers"]
        if key not in off_machine:
            safeguards = self.additions.setdefault("safeguards", {"offMachineServers": list(off_machine)})
            safeguards["offMachineServers"].append(key)

    def _add_routes(self, probe: Probe) -> None:
        """Propose packs that lead to the server, or else routes, unless some route leads to it already."""
        config = self.config
        key = config.server_key(probe.key)
        already_proposed = {config.server_key(as_in_tool_names(name)) for name in self.uses}
        if _is_routed_to(key, config) or key in already_proposed:
            return
        tools = self._tools_of(probe)
        if packs := _packs_that_lead_to(tools, config):
            self.additions.setdefault("packs", []).extend(packs)
            self.uses[probe.name] = [f"pack {name}" for name in packs]
        elif _runs_here(probe):
            command_route = _command_route(key, tools, config, self._routed_programs())
            edit_route = _edit_route(tools, config, self._edit_ladder())
            for route in (command_route, edit_route):
                if route:
                    self.additions.setdefault("routes", []).append(route)
                    self.uses.setdefault(probe.name, []).append(f"route {route['operation']}")

    def _tools_of(self, probe: Probe) -> dict[str, Json]:
        """Return the tools by their full names, without any whose name would not split back to its server."""
        key = self.config.server_key(probe.key)
        tools = {
            f"mcp__{key}__{as_in_tool_names(tool['name'])}": tool for tool in probe.tools if tool["name"]
        }
        return {name: tool for name, tool in tools.items() if key and split_tool(name)[0] == key}

    def _routed_programs(self) -> list[str]:
        """Return the commands that some route matches, be it in force or proposed."""
        routes = [*self.config.routes.values(), *self.additions.get("routes", [])]
        return [words for route in routes for words in as_texts(_value_at(route, "match", "programs"))]

    def _edit_ladder(self) -> list[Json]:
        """Return the preferences of the route for edits as they are written, if we may propose a change.

        We may not if a change is proposed already, or if a project's own list would replace ours.
        """
        keys = ("routes", LOCAL_ROUTE, "preferences")
        is_proposed = any(route["operation"] == LOCAL_ROUTE for route in self.additions.get("routes", []))
        if is_proposed or self._project_file_that_sets(*keys):
            return []
        for path in (self._folders.user_config, *default_files()):
            if ladder := _value_at(read_layer(Path(path)), *keys):
                return as_list(ladder)
        return []

    def _project_file_that_sets(self, *keys: str) -> str:
        """Return the strongest of the project's files that has this setting, or an empty string."""
        for path, layer in reversed(self._project_layers.items()):
            if path != self._folders.user_config and _value_at(layer, *keys) is not None:
                return path
        return ""

    def _server_settings(self, key: str) -> Json:
        settings: Json = self.additions.setdefault("servers", {}).setdefault(key, {})
        return settings


def _launch_command(probe: Probe) -> str:
    return " ".join([as_text(probe.spec.get("command")), *as_texts(probe.spec.get("args"))])


def _runs_here(probe: Probe) -> bool:
    """Return whether the server is a local process that sees this machine's files."""
    words = _launch_command(probe).split()
    has_url = any(word.startswith(("http://", "https://")) for word in words)
    programs = {basename(word).partition("@")[0] for word in words}
    return bool(probe.spec.get("command")) and not has_url and programs.isdisjoint(_RELAYS)


def _is_known(key: str, config: Config) -> bool:
    return key in config.servers or key in config.tools_by_server or key in config.system_of_server


def _is_taken_on_trust(name: str, config: Config) -> bool:
    """Return whether a route relies on this tool without a description of it.

    A route assumes that such a tool fits its job. An inferred entry with fewer capabilities would end that.
    """
    is_server_described = split_tool(name)[0] in config.tools_by_server
    return any(
        name in rung["tools"] or (not is_server_described and config.covers(rung["tools"], name))
        for route in config.routes.values()
        for rung in route["preferences"]
    )


def _is_routed_to(server: str, config: Config) -> bool:
    """Return whether any route names the server. One that is off counts, because someone has chosen that."""
    rungs = [rung for route in config.routes.values() for rung in route["preferences"]]
    return any(split_tool(tool)[0] == server for rung in rungs for tool in rung["tools"])


def _packs_that_lead_to(tools: dict[str, Json], config: Config) -> list[str]:
    return [
        name
        for name, pack in shipped_packs().items()
        if name not in config.packs
        and any(rung["tool"] in tools for route in pack.routes for rung in route["preferences"])
    ]


def _command_route(server: str, tools: dict[str, Json], config: Config, routed: list[str]) -> Json | None:
    """Return a route for the commands that the server's read-only tools replace, except `routed` ones."""
    operation = f"{server}-commands"
    entries = {name: config.tool(name) for name in tools if config.tool(name)["commands"]}
    if operation in config.routes:
        return None
    if not all(accepts_calls_of(tools[name], entry) for name, entry in entries.items()):
        return None
    readers = [entry for entry in entries.values() if entry["sideEffects"] == "none"]
    commands = dict.fromkeys(words for entry in readers for words in entry["commands"])
    programs = []
    for words in commands:
        is_routed = any(_starts_with(words, other) or _starts_with(other, words) for other in routed)
        has_shorter_form = any(other != words and _starts_with(words, other) for other in commands)
        if not is_routed and not has_shorter_form:
            programs.append(words)
    if not programs:
        return None
    preferences = [{"tool": f"mcp__{server}__*"}]
    return {"operation": operation, "match": {"programs": programs}, "preferences": preferences}


def _starts_with(words: str, start: str) -> bool:
    return f"{words} ".startswith(f"{start} ")


def _edit_route(tools: dict[str, Json], config: Config, ladder: list[Json]) -> Json | None:
    """Return the route for edits, with the server's editor added beside the last MCP editor on the ladder."""
    editors = {name: config.tool(name) for name in tools if config.tool(name)["role"] == "editor"}
    # Only an editor that the catalogue has tested will do, because no schema tells which bytes it writes.
    tested = [
        name for name, entry in editors.items() if entry["handles"] and "edit-file" in entry["arguments"]
    ]
    peers = [
        index
        for index, rung in enumerate(ladder)
        if split_tool(rung.get("tool", ""))[0] and config.tool(rung["tool"])["role"] == "editor"
    ]
    if not tested or not peers:
        return None
    if not all(accepts_calls_of(tools[name], entry) for name, entry in editors.items()):
        return None
    rungs = [dict(rung) for rung in ladder]
    for place, rung in enumerate(rungs, 1):
        # A rung without a priority has that of its place, which the new rung would shift.
        if rung.get("priority") is None:
            rung["priority"] = place
    rungs.insert(peers[-1] + 1, {"tool": tested[0], "priority": rungs[peers[-1]]["priority"]})
    return {"operation": LOCAL_ROUTE, "preferences": rungs}


def _value_at(layer: object, *keys: str) -> object:
    for key in keys:
        layer = as_object(layer).get(key)
    return layer


def _deeply_merged(base: Json, layer: Json) -> Json:
    merged = base | layer
    for key, value in layer.items():
        if isinstance(value, dict):
            merged[key] = _deeply_merged(as_object(base.get(key)), value)
    return merged
