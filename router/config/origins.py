"""Say which layers write each route, for the commands that list, add and remove routes."""

import os
from dataclasses import dataclass
from pathlib import Path

from router.config.layers import read_layer
from router.front.codec import Json, as_texts
from router.front.config_cache import project_files
from router.front.request import Folders


@dataclass
class Layer:
    """One of the config files that users write."""

    name: str  # It is "user", "project" or "local", or the path of a file higher up in a monorepo.
    path: str
    routes: dict[str, Json]  # As the file writes them, by their names.
    packs: list[str]
    packs_off: list[str]


def own_layers(folders: Folders) -> list[Layer]:
    """Return the user's layer and the project's layers, weakest first. A missing file is an empty layer."""
    names = {folders.project_config: "project", folders.local_config: "local", folders.user_config: "user"}
    layers = []
    for path in dict.fromkeys([folders.user_config, *project_files(folders)]):
        if not path:
            continue
        written = read_layer(Path(path))
        name = names.get(path) or os.path.relpath(path, folders.project)
        packs, packs_off = (
            [pack.strip().lower() for pack in as_texts(written.get(key))] for key in ("packs", "packsOff")
        )
        layers.append(Layer(name, path, written.get("routes", {}), packs, packs_off))
    return layers
