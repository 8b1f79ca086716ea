"""The config's files: those that come with the package, and those of a project."""

from __future__ import annotations

from router.base import system
from router.base.paths import is_inside, lineage, parent
from router.model.folders import Folders

_CATALOGUE = ("servers", "tools", "systems", "programs", "assist", "more-servers", "search")


def shipped(name: str) -> str:
    """`hooks`, `plugin` or `tool-router`: inside the package in a wheel, beside it in a checkout."""
    package = parent(parent(__file__))
    inside = f"{package}/_shipped/{name}"
    return inside if system.status(inside) else f"{parent(package)}/{name}"


def default_files() -> list[str]:
    folder = shipped("tool-router")
    return [f"{folder}/tool-router.json", *(f"{folder}/catalogue/{name}.json" for name in _CATALOGUE)]


def pack_files() -> list[str]:
    folder = f"{shipped('tool-router')}/packs"
    return [f"{folder}/{name}" for name in system.list_folder(folder) if name.endswith(".json")]


def project_files(folders: Folders, with_local: bool = True) -> list[str]:
    """Weakest first. In a monorepo, those from the repository's root down to the project's own folder."""
    above, places = lineage(folders.project), [folders.project]
    for at in range(len(above) - 1, 0, -1):
        if is_inside(folders.home, above[at]):
            break  # a repository of dotfiles is no monorepo
        if system.status(f"{above[at]}/.git"):
            places = above[at:]
            break
    names = ("tool-router.json", "tool-router.local.json")[: 1 + with_local]
    return [f"{place}/tool-router/{name}" for place in places for name in names]
