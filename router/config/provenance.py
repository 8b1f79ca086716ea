"""Note in each compiled route where it comes from, and whether a project has changed it.

A rule in the mode "rewrite" has a command run that the agent didn't write. A repository must not get a
command run in that way, so a rule that a project has touched needs the user's agreement first.
"""

import hashlib
import json
from dataclasses import dataclass

from router.front.codec import Json, as_object, as_text
from router.front.config import Config
from router.model.config import Route

# These keys of a layer have a say in which command any rule makes of a call.
TRANSLATING_KEYS = ("flags", "grammars", "passingFlags", "choices")
# These keys of a route say nothing of which command it makes.
_INCIDENTAL_KEYS = ("operation", "mode", "examples")


@dataclass
class WrittenLayer:
    """One of the user's or the project's files, as `layers` has merged it."""

    name: str  # It is "user", "project" or "local".
    keys: Json
    packs: list[str]


def note_provenance(config: Config, layers: list[WrittenLayer]) -> None:
    """Give each route its `layer`, its `digest` and its `needsNoAgreement`."""
    users = [layer for layer in layers if layer.name == "user"]
    projects = [layer for layer in layers if layer.name != "user"]
    for route in config.routes.values():
        route["layer"] = _layer_of(route, layers)
        settings = [part for layer in layers if (part := _part_in(route, layer))]
        text = json.dumps([route["operation"], route["pack"], settings], sort_keys=True)
        route["digest"] = hashlib.sha256(text.encode()).hexdigest()
        is_touched = any(_part_in(route, layer) for layer in projects)
        route["needsNoAgreement"] = not is_touched and any(_lets_rewrite(route, layer) for layer in users)


def _written(route: Route, layer: WrittenLayer) -> Json:
    return as_object(as_object(layer.keys.get("routes")).get(route["operation"]))


def _layer_of(route: Route, layers: list[WrittenLayer]) -> str:
    if route["pack"]:
        return f"pack {route['pack']}"
    return next((layer.name for layer in layers if "match" in _written(route, layer)), "default")


def _part_in(route: Route, layer: WrittenLayer) -> Json:
    """Return all that a layer says which bears on the command that a route makes."""
    part = {key: value for key, value in _written(route, layer).items() if key not in _INCIDENTAL_KEYS}
    return part | {key: layer.keys[key] for key in TRANSLATING_KEYS if key in layer.keys}


def _lets_rewrite(route: Route, layer: WrittenLayer) -> bool:
    """Return whether this layer alone would turn the route on, and give it the mode "rewrite"."""
    if route["pack"] and route["pack"] not in layer.packs:
        return False
    pack_mode = as_object(layer.keys.get("packModes")).get(route["pack"])
    mode = _written(route, layer).get("mode") or pack_mode or layer.keys.get("mode")
    return as_text(mode).strip().lower() == "rewrite"
