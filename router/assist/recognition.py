"""Tell a catalogued server by its tools, whatever name it is registered under."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

from router.assist.tool_inputs import inputs_of, required_of
from router.base.codec import Json
from router.config.files import shipped

_SHARE_OF_ITS_TOOLS = 0.8  # a newer release may have added some
_ENOUGH_TOOLS = 10  # a large server may run with few of its tools switched on
_FEW_TOOLS = 3


class Signature(TypedDict):
    server: str
    tools: dict[str, str]  # name -> its required inputs; a small server's optional ones too, as `NAME?`
    launch: NotRequired[str]  # where its tools say too little: a word in the command that starts it


@cache
def signatures() -> list[Signature]:
    path = Path(shipped("tool-router"), "catalogue", "signatures.json")
    found: list[Signature] = json.loads(path.read_bytes())["signatures"]
    return found


def recognise(tools: list[Json], launch: str) -> str:
    """The catalogue's key for the one server that has these tools; empty when in doubt."""
    keys = {each["server"] for each in signatures() if _is_signed(each, tools, launch)}
    return keys.pop() if len(keys) == 1 else ""


def _is_signed(signature: Signature, tools: list[Json], launch: str) -> bool:
    known = signature["tools"]
    agreeing = {
        tool["name"] for tool in tools if tool["name"] in known and _agrees(tool, known[tool["name"]].split())
    }
    if signature.get("launch", "") not in launch.lower():
        return False
    if len(known) < _FEW_TOOLS:
        return len(agreeing) == len(known) == len(tools)
    is_enough = len(agreeing) >= min(_ENOUGH_TOOLS, len(known) * 2 / 3)
    return is_enough and len(agreeing) >= _SHARE_OF_ITS_TOOLS * len(tools)


def _agrees(tool: Json, inputs: list[str]) -> bool:
    schema = tool.get("inputSchema")
    required = {name for name in inputs if not name.endswith("?")}
    return required == required_of(schema) and all(name.rstrip("?") in inputs_of(schema) for name in inputs)
