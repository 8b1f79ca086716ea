"""Find what is new among the servers' tools, infer what each does, and propose config for it."""

from __future__ import annotations

import json

from router.base.codec import Json, as_object, digest
from router.base.words import words_of
from router.config.compiled import Config
from router.health.cache import MAX_SERVERS
from router.health.probe import Probe
from router.policy.decision import HEALTHY
from router.state.store import Store, put_bounded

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
_ROLES = {"edit-file": "editor", "create-file": "editor", "run-command": "shell"}


def scan(probes: list[Probe], config: Config, store: Store) -> Json:
    """Compare with the last scan, and keep this one. A server that is down keeps its last."""
    seen = store.document("scan.json", {"servers": {"*": {"*": ""}}})["servers"]
    servers, proposed = [], {}
    for probe in probes:
        before, tools = seen.get(probe.key), []
        digests = {tool["name"]: digest(json.dumps(tool, sort_keys=True)) for tool in probe.tools}
        for tool in probe.tools:
            name, entry = f"mcp__{probe.key}__{tool['name']}", infer(tool)
            known = (before or {}).get(tool["name"])
            change = "new" if known is None else "unchanged" if known == digests[tool["name"]] else "changed"
            tools.append(
                {
                    "name": tool["name"],
                    "change": change,
                    "capabilities": entry["capabilities"],
                    "sideEffects": entry["sideEffects"],
                }
            )
            if entry["capabilities"] and not config.is_catalogued(name):
                proposed[name] = entry
        removed = []
        if probe.state == HEALTHY:
            removed = [name for name in before or () if name not in digests]
            put_bounded(seen, probe.key, digests, MAX_SERVERS)
        change = (
            "new"
            if before is None
            else "changed"
            if probe.state == HEALTHY and before != digests
            else "unchanged"
        )
        servers.append(
            {
                "name": probe.name,
                "state": probe.state,
                "reason": probe.reason,
                "change": change,
                "tools": tools,
                "removed": removed,
            }
        )
    return {"servers": servers, "proposedConfig": {"tools": proposed} if proposed else {}}


def infer(tool: Json) -> Json:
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
    entry = {
        "capabilities": capabilities,
        "sideEffects": "none" if is_read_only else "local" if is_local else "remote",
        "reversible": bool(is_read_only) or hints.get("destructiveHint") is False,
        "arguments": {task: {name: f"${slot}" for slot, name in slots.items()} for task in capabilities},
    }
    role = next((_ROLES[task] for task in capabilities if task in _ROLES), None)
    return entry | {"role": role} if role else entry
