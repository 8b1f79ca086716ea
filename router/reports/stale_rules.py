"""Warn of each rule whose sentence the project has since changed or deleted."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from router.config.origins import Layer, own_layers
from router.config.sources import source_problem
from router.front.config import Config
from router.front.request import Folders
from router.model.setup import WARNING, Finding
from router.policy.quotes import citation


def check_sources(config: Config, folders: Folders) -> Iterator[Finding]:
    """Check the source of each rule that is on."""
    layers = own_layers(folders)
    for name, route in config.routes.items():
        source = route["source"]
        if not source or route["mode"] == "off":
            continue
        writers = [layer for layer in layers if layer.routes.get(name, {}).get("source")]
        layer = writers[-1] if writers else None
        root = _root_of(layer, folders)
        if problem := source_problem(root, source):
            yield Finding(
                WARNING,
                f"the rule {name} may be out of date: {problem}. {citation(route)}",
                f"{_removal(name, layer, root, folders)}; if the rule still holds, correct its source",
            )


def _root_of(layer: Layer | None, folders: Folders) -> Path:
    """Return the folder from which a layer names files. A config higher up in a monorepo has its own."""
    if layer is None or layer.name == "user":
        return Path(folders.project)
    return Path(layer.path).parent.parent


def _removal(name: str, layer: Layer | None, root: Path, folders: Folders) -> str:
    """Say how to remove a rule. The command still asks the user before it takes a firm rule away."""
    words = ["tool-router", "remove-route", name]
    if layer and layer.name == "user":
        words += ["--scope", "user"]
    elif layer and Path(layer.path).name == Path(folders.local_config).name:
        words += ["--scope", "local"]
    if name.startswith("-"):
        words = [*words[:2], *words[3:], "--", name]  # The name must not be read as an option.
    advice = f"run `{shlex.join(words)}`"
    if root != Path(folders.project):
        advice += f" in {root}"
    return advice
