"""The shipped packs: one file of routes each, with the signs that it fits a project."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from router.base.codec import Json
from router.base.errors import UserError
from router.base.words import did_you_mean
from router.config.fields import Model
from router.config.files import pack_files
from router.config.routes import Route


class Signs(Model):
    """What in a project shows that a pack fits it. Any one of these is enough."""

    files: list[str] = []
    manager: str = ""  # A package manager that the project's lockfile or manifest shows.
    servers: list[str] = []


class Pack(Model):
    summary: str
    signs: Signs = Signs()
    routes: list[Route]


def shipped_packs() -> dict[str, Pack]:
    """A file that is broken is left out, so that it harms only those who turn it on."""
    packs = {Path(path).stem: _parsed(Path(path).read_bytes()) for path in pack_files()}
    return {name: pack for name, pack in packs.items() if isinstance(pack, Pack)}


@cache
def _parsed(data: bytes) -> Pack | str:
    """The pack, or else what is wrong with it."""
    try:
        return Pack.model_validate(json.loads(data))
    except ValueError as error:
        return " ".join(str(error).split())[:300]


def check_pack(name: str, where: str = "") -> str:
    """The name as the packs have it. Raises UserError."""
    name, paths = name.strip().lower(), {Path(path).stem: Path(path) for path in pack_files()}
    if name not in paths:
        raise UserError(
            f'{where}unknown pack "{name}"{did_you_mean(name, paths)}', f"choose from {', '.join(paths)}"
        )
    if isinstance(problem := _parsed(paths[name].read_bytes()), str):
        raise UserError(f"{paths[name]}: {problem}", "correct that file, or install tool-router again")
    return name


def pack_layer(name: str) -> Json:
    routes = shipped_packs()[name].routes
    return {
        "routes": {route.operation: route.model_dump(by_alias=True, exclude_unset=True) for route in routes}
    }


def packs_by_route(names: list[str]) -> dict[str, str]:
    """The name of each rule of these packs -> its pack."""
    packs = shipped_packs()
    return {route.operation: name for name in reversed(names) for route in packs[name].routes}
