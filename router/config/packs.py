"""The shipped packs. Each is a file of routes, with the signs that show when it fits a project.

The layers take in the packs that a config turns on, and the commands list and suggest them.
"""

import json
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, GetPydanticSchema

from router.config.schema import STRICT, written_type
from router.front.codec import Json
from router.front.config_cache import pack_files
from router.front.errors import UserError
from router.model.config import Route
from router.model.wording import did_you_mean

_LONGEST_PROBLEM = 300
# A route as it is validated: with its defaults, but without the keys that the compiler adds.
_WrittenRoute = Annotated[Route, GetPydanticSchema(lambda _, build: build(written_type(Route)))]


class Signs(BaseModel):
    """What in a project shows that a pack fits it. Any one of these is enough."""

    model_config = STRICT

    files: list[str] = []
    manager: str = ""  # A package manager that the project's lockfile or manifest shows.
    servers: list[str] = []


class Pack(BaseModel):
    """A pack's file. One instance is shared by all callers, so they must not change its routes."""

    model_config = STRICT

    summary: str
    signs: Signs = Signs()
    routes: list[_WrittenRoute]


def shipped_packs() -> dict[str, Pack]:
    """Return the packs by name. A broken one is left out, so that it harms only those who turn it on."""
    parsed = {name: _pack_or_problem(path.read_bytes()) for name, path in _pack_paths().items()}
    return {name: pack for name, pack in parsed.items() if isinstance(pack, Pack)}


def check_pack(name: str, where: str = "") -> str:
    """Return a pack's name in its normal form. Raises UserError if the pack is unknown or broken.

    `where` starts the message about an unknown pack.
    """
    name = name.strip().lower()
    paths = _pack_paths()
    if name not in paths:
        raise UserError(
            f'{where}unknown pack "{name}"{did_you_mean(name, paths)}', f"choose from {', '.join(paths)}"
        )
    problem = _pack_or_problem(paths[name].read_bytes())
    if isinstance(problem, str):
        raise UserError(f"{paths[name]}: {problem}", "correct that file, or install tool-router again")
    return name


def pack_layer(name: str) -> Json:
    """Return a pack that has passed `check_pack` as a layer. It has only the keys that the file writes."""
    routes = json.loads(_pack_paths()[name].read_bytes())["routes"]
    return {"routes": {route["operation"].strip().lower(): route for route in routes}}


def packs_by_route(names: list[str]) -> dict[str, str]:
    """Return the pack of each route in these packs. If two of them have a route, the first one counts."""
    packs = shipped_packs()
    return {route["operation"]: name for name in reversed(names) for route in packs[name].routes}


def _pack_paths() -> dict[str, Path]:
    return {path.stem: path for path in map(Path, pack_files())}


@cache
def _pack_or_problem(data: bytes) -> Pack | str:
    try:
        return Pack.model_validate(json.loads(data))
    except ValueError as error:
        return " ".join(str(error).split())[:_LONGEST_PROBLEM]
