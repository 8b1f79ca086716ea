"""Find what is new among the servers' tools, infer what each does, and propose config for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from router.base.codec import Json, as_object
from router.base.words import words_of
from router.config.compiled import Config
from router.engine.probes import tool_digests
from router.health.probe import Probe
from router.model.kinds import HEALTHY
from router.model.sets import Role, SideEffects

_READING = {
    "get",
    "read",
    "list",
    "search",
    "find",
    "fetch",
    "show",
    "query",
    "grep",
    "view",
    "check",
    "validate",
}
_SLOTS = {
    "path": {"path", "file_path", "filepath", "filename", "file", "relative_path"},
    "content": {"content", "contents"},
    "old": {"old_string", "old_text", "old_str", "oldtext"},
    "new": {"new_string", "new_text", "new_str", "newtext"},
    "command": {"command", "cmd"},
    "url": {"url"},
    "pattern": {"pattern", "regex", "query", "search_string"},
}
# capability: (verbs of its name, slots that its input must have)
_CAPABILITIES = {
    "edit-file": ({"edit", "replace", "patch", "modify"}, {"path"}),
    "create-file": ({"write", "create", "save"}, {"path", "content"}),
    "read-file": ({"read", "view", "cat"}, {"path"}),
    "search-text": ({"search", "grep"}, {"pattern", "path"}),
    "run-command": ({"run", "execute", "exec", "start", "shell", "bash"}, {"command"}),
    "fetch-page": ({"fetch", "scrape", "crawl", "request", "browse"}, {"url"}),
    "search-web": ({"web"}, {"pattern"}),
}
_ROLES: dict[str, Role] = {"edit-file": "editor", "create-file": "editor", "run-command": "shell"}


Novelty = Literal["new", "changed", "unchanged"]


class ScannedTool(TypedDict):
    name: str
    change: Novelty
    capabilities: list[str]
    sideEffects: SideEffects


class ScannedServer(TypedDict):
    name: str
    state: str
    reason: str
    change: Novelty
    tools: list[ScannedTool]
    removed: list[str]


class ProposedTool(TypedDict):
    capabilities: list[str]
    sideEffects: SideEffects
    reversible: bool
    arguments: dict[str, dict[str, str]]
    role: NotRequired[Role]


class Scan(TypedDict):
    servers: list[ScannedServer]
    proposedConfig: dict[str, dict[str, ProposedTool]]


def scan(probes: list[Probe], config: Config, last: Mapping[str, dict[str, str]]) -> Scan:
    """`last` has the digests of each server's tools at the last scan."""
    servers: list[ScannedServer] = []
    proposed = {}
    for probe in probes:
        before, digests, is_up = last.get(probe.key), tool_digests(probe), probe.state == HEALTHY
        tools: list[ScannedTool] = []
        for tool in probe.tools:
            name, entry = tool["name"], infer(tool)
            change = _change((before or {}).get(name), digests[name])
            tools.append(
                {
                    "name": name,
                    "change": change,
                    "capabilities": entry["capabilities"],
                    "sideEffects": entry["sideEffects"],
                }
            )
            if entry["capabilities"] and not config.is_catalogued(full_name := f"mcp__{probe.key}__{name}"):
                proposed[full_name] = entry
        servers.append(
            {
                "name": probe.name,
                "state": probe.state,
                "reason": probe.reason,
                "change": _change(before, digests if is_up else before),
                "tools": tools,
                "removed": [name for name in before or () if is_up and name not in digests],
            }
        )
    return {"servers": servers, "proposedConfig": {"tools": proposed} if proposed else {}}


def _change(before: object, now: object) -> Novelty:
    return "new" if before is None else "unchanged" if before == now else "changed"


def infer(tool: Json) -> ProposedTool:
    """A catalogue entry, from a tool's name, input schema and annotations."""
    words, hints = set(words_of(tool["name"])), as_object(tool.get("annotations"))
    properties = as_object(as_object(tool.get("inputSchema")).get("properties"))
    slots = {
        slot: name for name in reversed(properties) for slot, names in _SLOTS.items() if name.lower() in names
    }
    is_read_only = hints.get("readOnlyHint", bool(words & _READING))
    capabilities = [
        task
        for task, (verbs, needs) in _CAPABILITIES.items()
        if words & verbs and needs <= set(slots) and not (is_read_only and task in _ROLES)
    ]
    # A path beside an owner or a bucket names something remote.
    if {"owner", "repo", "bucket"} & set(properties):
        capabilities = []
    is_local = hints.get("openWorldHint") is False or any(task in _ROLES for task in capabilities)
    entry: ProposedTool = {
        "capabilities": capabilities,
        "sideEffects": "none" if is_read_only else "local" if is_local else "remote",
        "reversible": bool(is_read_only) or hints.get("destructiveHint") is False,
        "arguments": {task: {name: f"${slot}" for slot, name in slots.items()} for task in capabilities},
    }
    role = next((_ROLES[task] for task in capabilities if task in _ROLES), None)
    return entry | {"role": role} if role else entry
