"""The shipped packs: one file of routes each, with the signs that it fits a project."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from router.base.codec import Json
from router.base.errors import UserError
from router.base.words import did_you_mean
from router.config.fields import Model
from router.config.files import shipped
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


@cache
def shipped_packs() -> dict[str, Pack]:
    paths = sorted(Path(shipped("tool-router"), "packs").glob("*.json"))
    return {path.stem: Pack.model_validate(json.loads(path.read_bytes())) for path in paths}


def check_pack(name: str, where: str = "") -> str:
    """The name as the packs have it. Raises UserError."""
    name, packs = name.strip().lower(), shipped_packs()
    if name not in packs:
        raise UserError(
            f'{where}unknown pack "{name}"{did_you_mean(name, packs)}', f"choose from {', '.join(packs)}"
        )
    return name


def pack_layer(name: str) -> Json:
    routes = shipped_packs()[name].routes
    return {
        "routes": {route.operation: route.model_dump(by_alias=True, exclude_unset=True) for route in routes}
    }


def pack_of(operation: str, names: list[str]) -> str:
    return next(
        (
            name
            for name in names
            if any(route.operation == operation for route in shipped_packs()[name].routes)
        ),
        "",
    )
