"""Propose config for the probed servers. It is for the user's layer, by which the safeguards judge."""

from __future__ import annotations

import json
from pathlib import Path

from router.assist import route_advice
from router.assist.inference import infer
from router.assist.recognition import recognise
from router.assist.tool_inputs import suits
from router.base.codec import Json, as_list, as_object, as_text, as_texts
from router.base.paths import basename
from router.config.compiled import LOCAL_ROUTE, Config
from router.config.files import default_files, project_files
from router.config.layers import read_config, read_layer, read_user_config
from router.config.textfile import parse_object, read_text
from router.health.probe import Probe
from router.model.folders import Folders
from router.model.tools import as_in_tool_names, slots_in, split_tool

# A server behind one of these has its own disk.
_OTHER_MACHINES = {"docker", "podman", "nerdctl", "kubectl", "ssh", "wsl", "mcp-remote", "mcp-proxy"}


def runs_here(probe: Probe) -> bool:
    words = _launch(probe).split()
    is_relayed = any(word.startswith(("http://", "https://")) for word in words)
    programs = {basename(word).partition("@")[0] for word in words}
    return bool(probe.spec.get("command")) and not is_relayed and programs.isdisjoint(_OTHER_MACHINES)


def _launch(probe: Probe) -> str:
    return " ".join([as_text(probe.spec.get("command")), *as_texts(probe.spec.get("args"))])


class Proposal:
    """`additions` is a layer. `config` is what would be in force with it."""

    def __init__(self, probes: list[Probe], folders: Folders) -> None:
        self.additions: Json = {}
        self.recognised: dict[str, str] = {}  # a server's name -> the catalogue's
        self.uses: dict[str, list[str]] = {}  # a server's name -> the packs and routes proposed for it
        self.notes: list[str] = []
        self._folders = folders
        path = Path(folders.user_config)
        self.existing = parse_object(read_text(path).text, path, comments=True)
        self._user_config, self.config = read_user_config(folders), read_config(folders)
        self._projects = {each: read_layer(Path(each)) for each in project_files(folders)}
        for step in (self._add_alias, self._add_tools, self._add_routes):
            for probe in probes:
                step(probe, probes)
            self.config = read_config(folders, drafts={folders.user_config: json.dumps(self.merged())})

    def merged(self) -> Json:
        """The user's whole file, with the additions."""
        merged = _deeply_merged(self.existing, self.additions)
        if "packs" in self.additions:
            merged["packs"] = [*as_list(self.existing.get("packs")), *self.additions["packs"]]
        if "routes" in self.additions:
            routes = {route["operation"].strip().lower(): route for route in self.existing.get("routes", [])}
            for route in self.additions["routes"]:
                routes[route["operation"]] = routes.get(route["operation"], {}) | route
            merged["routes"] = list(routes.values())
        return merged

    def _add_alias(self, probe: Probe, probes: list[Probe]) -> None:
        config = self.config
        if _is_known(config.server_key(probe.key), config):
            return
        key = recognise(probe.tools, _launch(probe))
        entries = [(config.tool(f"mcp__{key}__{tool['name']}"), tool) for tool in probe.tools if key]
        if not key or not all(suits(entry, tool.get("inputSchema")) for entry, tool in entries):
            return
        # Under one key, a call for one server's files or database could go to the other's.
        if key in self.recognised.values() or any(config.server_key(each.key) == key for each in probes):
            self.notes.append(f"{probe.name} looks like a second {key} server, so it gets no alias.")
        elif path := self._project_that_sets("servers", key, "aliases"):
            self.notes.append(
                f'{probe.name} is the {key} server: add "{probe.key}" to its aliases in {path}.'
            )
        else:
            self.recognised[probe.name] = key
            # A list replaces the one below it.
            before = self._user_config.servers[key]["aliases"] if key in self._user_config.servers else []
            self._server(key)["aliases"] = [*before, probe.key]

    def _add_tools(self, probe: Probe, _: list[Probe]) -> None:
        config, key = self.config, self.config.server_key(probe.key)
        entries = {
            name: infer(tool, runs_here(probe))
            for name, tool in self.tools_of(probe).items()
            if not config.is_catalogued(name) and not _is_taken_on_trust(name, config)
        }
        if not entries:
            return
        self.additions.setdefault("tools", {}).update(entries)
        if key in config.tools_by_server:
            return
        if any("$relativePath" in slots_in(entry.get("arguments")) for entry in entries.values()):
            self._server(key)["oneCheckout"] = True
        # Describing a tool in this layer would otherwise vouch that secret files may go to it.
        listed = self._user_config.safeguards["offMachineServers"]
        if key not in listed:
            safeguards = self.additions.setdefault("safeguards", {"offMachineServers": list(listed)})
            safeguards["offMachineServers"].append(key)

    def _add_routes(self, probe: Probe, _: list[Probe]) -> None:
        config, key, tools = self.config, self.config.server_key(probe.key), self.tools_of(probe)
        if route_advice.is_routed_to(key, config) or any(
            config.server_key(as_in_tool_names(name)) == key for name in self.uses
        ):
            return
        if packs := route_advice.packs_for(tools, config):
            self.additions.setdefault("packs", []).extend(packs)
            self.uses[probe.name] = [f"pack {name}" for name in packs]
        elif runs_here(probe):
            proposed = {route["operation"]: route for route in self.additions.get("routes", [])}
            matches = [route.get("match") for route in (*config.routes.values(), *proposed.values())]
            taken = [words for match in matches for words in as_texts(as_object(match).get("programs"))]
            ladder = [] if LOCAL_ROUTE in proposed else self._edit_ladder()
            for route in (
                route_advice.command_route(key, tools, config, taken),
                route_advice.edit_route(tools, config, ladder),
            ):
                if route:
                    self.additions.setdefault("routes", []).append(route)
                    self.uses.setdefault(probe.name, []).append(f"route {route['operation']}")

    def tools_of(self, probe: Probe) -> dict[str, Json]:
        """By the catalogue's names. One that can't be told from its server's name is left out."""
        key = self.config.server_key(probe.key)
        named = {
            f"mcp__{key}__{as_in_tool_names(tool['name'])}": tool for tool in probe.tools if tool["name"]
        }
        return {name: tool for name, tool in named.items() if key and split_tool(name)[0] == key}

    def _edit_ladder(self) -> list[Json]:
        """As written; empty when a project's ladder would replace what is proposed."""
        if self._project_that_sets("routes", LOCAL_ROUTE, "preferences"):
            return []
        layers = (read_layer(Path(path)) for path in (self._folders.user_config, *default_files()))
        ladders = (_value_at(layer, "routes", LOCAL_ROUTE, "preferences") for layer in layers)
        return as_list(next(filter(None, ladders), None))

    def _project_that_sets(self, *keys: str) -> str:
        paths = [path for path, layer in self._projects.items() if _value_at(layer, *keys) is not None]
        return "".join([path for path in paths if path != self._folders.user_config][-1:])

    def _server(self, key: str) -> Json:
        server: Json = self.additions.setdefault("servers", {}).setdefault(key, {})
        return server


def _is_known(key: str, config: Config) -> bool:
    return key in config.servers or key in config.tools_by_server or key in config.system_of_server


def _is_taken_on_trust(name: str, config: Config) -> bool:
    """A route takes an undescribed tool to fit the job. An entry with fewer capabilities would end that."""
    is_described = split_tool(name)[0] in config.tools_by_server
    return any(
        name in rung["tools"] or (not is_described and config.covers(rung["tools"], name))
        for route in config.routes.values()
        for rung in route["preferences"]
    )


def _value_at(layer: object, *keys: str) -> object:
    for key in keys:
        layer = as_object(layer).get(key)
    return layer


def _deeply_merged(base: Json, layer: Json) -> Json:
    return base | {
        key: _deeply_merged(as_object(base.get(key)), value) if isinstance(value, dict) else value
        for key, value in layer.items()
    }
