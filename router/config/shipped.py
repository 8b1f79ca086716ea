"""The files that come with the package."""

from __future__ import annotations

from router.base import system
from router.base.paths import parent

_CATALOGUE = ("servers", "tools", "systems", "programs", "assist")


def shipped(name: str) -> str:
    """The `hooks` or `tool-router` folder: inside the package in a wheel, beside it in a checkout."""
    package = parent(parent(__file__))
    inside = f"{package}/_shipped/{name}"
    return inside if system.status(inside) else f"{parent(package)}/{name}"


def default_files() -> list[str]:
    folder = shipped("tool-router")
    return [f"{folder}/tool-router.json", *(f"{folder}/catalogue/{name}.json" for name in _CATALOGUE)]
