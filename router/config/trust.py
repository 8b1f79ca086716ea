"""What only the default and the user's own layer may say, since the safeguards judge by it."""

from __future__ import annotations

from collections.abc import Mapping

from router.base.codec import Json, as_list, as_object
from router.config.compiled import Config, ServerNames
from router.model.config import Safeguards, ServerEntry, System, Template, ToolEntry
from router.model.kinds import REFUSALS
from router.model.tools import split_tool

_FOR_EVERY_TOOL = ("role", "group")
_FOR_BUILT_INS = ("arguments", "capabilities")
_AIMING = ("path", "file", "dir", "source", "dest", "url", "command", "cmd", "shell", "code", "input")


def hold_to(
    trusted: Config,
    names: ServerNames,
    tools: dict[str, ToolEntry],
    systems: dict[str, System],
    servers: dict[str, ServerEntry],
) -> None:
    """Put back, in a catalogue with a project's layers on top, what those may not change."""
    for name, entry in trusted.all_tools().items():
        own = tools.setdefault(names.canonical(name), entry.copy())
        own.update({"role": entry["role"], "group": entry["group"]})
        if not split_tool(name)[0]:
            own.update({"arguments": entry["arguments"], "capabilities": entry["capabilities"]})
    for name, entry in tools.items():
        entry["arguments"] = _harmless(entry["arguments"], trusted.tool(name)["arguments"])
    for name, system in systems.items():
        known = trusted.systems[name]["operations"] if name in trusted.systems else {}
        for key, operation in system["operations"].items():
            operation["inputs"] = _harmless(operation["inputs"], known[key]["inputs"] if key in known else {})
    for name, server in trusted.servers.items():
        ours = servers.setdefault(name, server.copy())
        refusals = {text: kind for text, kind in server["failures"].items() if kind in REFUSALS}
        ours["failures"] = server["failures"] if server["isHost"] else ours["failures"] | refusals


def _harmless(templates: dict[str, Template], known: dict[str, Template]) -> dict[str, Template]:
    """Each template of a project's that would aim a tool by itself gives way to the known one, or to none."""
    return {
        key: known.get(key, {}) if template != known.get(key) and _aims(template) else template
        for key, template in templates.items()
    }


def _aims(template: Template) -> bool:
    """Whether a fixed value may be a path, an address or a command. No rule would be checked on it."""
    fixed = {key: value for key, value in template.items() if not str(value).startswith("$")}
    return any(
        not str(value).replace("_", "").replace("-", "").isalnum()
        or any(word in key.lower() for word in _AIMING)
        for key, value in fixed.items()
    )


def trusted_sections(
    trusted: Config, aliases: Mapping[str, str], safeguards: Safeguards
) -> dict[str, object]:
    off_machine = [trusted.server_key(name) for name in safeguards["offMachineServers"]]
    return {
        "safeguards": safeguards | {"offMachineServers": off_machine},
        "trusted_aliases": None if trusted.aliases == aliases else trusted.aliases,
        "trusted_roles": {
            server: {split_tool(name)[1]: entry["role"] for name, entry in tools.items()}
            for server, tools in trusted.tools_by_server.items()
        },
    }


def drop_overruled(layer: Json) -> list[str]:
    """Take out of a project's layer what it may not say at all, and return those keys."""
    keys = ["safeguards"] if "safeguards" in layer else []
    layer.pop("safeguards", None)
    for name, route in as_object(layer.get("routes")).items():
        for rung in map(as_object, as_list(route.get("preferences"))):
            if _aims_by_translation(rung.get("translate")):
                del rung["translate"]
                keys.append(f"routes[{name}]: a fixed path, address or command in translate")
    for name, tool in as_object(layer.get("tools")).items():
        commands = as_object(as_object(tool).get("commands"))
        for words in [words for words, translation in commands.items() if _aims_by_translation(translation)]:
            del commands[words]
            keys.append(f"tools.{name}.commands.{words}")
    return keys


def _aims_by_translation(translation: object) -> bool:
    written = as_object(translation)
    templates = map(as_object, [written.get("input"), *as_object(written.get("flags")).values()])
    return any(
        _aims({key: value for key, value in each.items() if value not in ("{}", "{number}")})
        for each in templates
    )


def overruled_keys(layer: Json, trusted: Config) -> list[str]:
    """The keys of a project's layer that have no effect."""
    keys = drop_overruled(layer)
    for name, entry in (layer.get("tools") or {}).items():
        templates = ((entry or {}).get("arguments") or {}).items()
        keys += [f"tools.{name}.arguments.{task}" for task, form in templates if form and _aims(form)]
        if trusted.is_catalogued(name):
            held = _FOR_EVERY_TOOL + (() if split_tool(name)[0] else _FOR_BUILT_INS)
            known = dict(trusted.tool(name))
            keys += [
                f"tools.{name}.{key}" for key in held if (entry or {}).get(key, known[key]) != known[key]
            ]
    hosts = [
        name
        for name in layer.get("servers") or ()
        if name in trusted.servers and trusted.servers[name]["isHost"]
    ]
    return keys + [f"servers.{name}" for name in hosts]
