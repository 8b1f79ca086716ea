"""What only the default and the user's own layer may say, since the safeguards judge by it."""

from __future__ import annotations

from router.base.codec import Json
from router.config.compiled import HOST, Config, split_tool

_FOR_EVERY_TOOL = ("role", "rung")
_FOR_BUILT_INS = ("arguments", "capabilities")
_AIMING = ("path", "file", "dir", "source", "dest", "url", "command", "cmd", "shell", "code", "input")


def hold_to(trusted: Config, data: Json) -> None:
    """Put back in `data`, a config with a project's layers on top, what those may not change."""
    names = Config({"aliases": data["aliases"]})
    for name, entry in trusted["tools"].items():
        own = data["tools"].setdefault(names.canonical(name), dict(entry))
        own.update(
            {key: entry[key] for key in _FOR_EVERY_TOOL + (() if split_tool(name)[0] else _FOR_BUILT_INS)}
        )
    for name, entry in data["tools"].items():
        known = trusted.tool(name)["arguments"]
        entry["arguments"] = _harmless(entry["arguments"], known)
    for name, system in data["systems"].items():
        operations = trusted["systems"].get(name, {}).get("operations", {})
        for key, operation in system["operations"].items():
            operation["inputs"] = _harmless(operation["inputs"], operations.get(key, {}).get("inputs", {}))
    for name, server in trusted["servers"].items():
        own = data["servers"].setdefault(name, dict(server))
        refusals = {text: kind for text, kind in server["failures"].items() if kind == "refused"}
        own["failures"] = server["failures"] if name == HOST else own["failures"] | refusals


def _harmless(templates: Json, known: Json) -> Json:
    """Each template of a project's that would aim a tool by itself gives way to the known one, or to none."""
    return {
        key: known.get(key, {}) if template != known.get(key) and _aims(template) else template
        for key, template in templates.items()
    }


def _aims(template: Json) -> bool:
    """Whether a fixed value may be a path, an address or a command. No rule would be checked on it."""
    fixed = {key: value for key, value in template.items() if not str(value).startswith("$")}
    return any(
        not str(value).replace("_", "").replace("-", "").isalnum()
        or any(word in key.lower() for word in _AIMING)
        for key, value in fixed.items()
    )


def trusted_view(trusted: Config) -> Json:
    return {
        "aliases": trusted["aliases"],
        "roles": {name: entry["role"] for name, entry in trusted["tools"].items()},
    }


def overruled_keys(layer: Json, trusted: Config) -> list[str]:
    """The keys of a project's layer that have no effect."""
    keys = ["safeguards"] if "safeguards" in layer else []
    for name, entry in (layer.get("tools") or {}).items():
        templates = ((entry or {}).get("arguments") or {}).items()
        keys += [f"tools.{name}.arguments.{task}" for task, form in templates if form and _aims(form)]
        if trusted.is_catalogued(name):
            held = _FOR_EVERY_TOOL + (() if split_tool(name)[0] else _FOR_BUILT_INS)
            known = trusted.tool(name)
            keys += [
                f"tools.{name}.{key}" for key in held if (entry or {}).get(key, known[key]) != known[key]
            ]
    return keys + ([f"servers.{HOST}"] if HOST in (layer.get("servers") or {}) else [])
