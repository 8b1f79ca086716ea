"""A route in one line, for the briefing and the generated section."""

from __future__ import annotations

from router.base.words import listed
from router.model.tools import ASK, BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Match, Route, Rung


def rule_line(route: Route, match: Match, rungs: list[Rung]) -> str:
    """`rungs` are those to name. With none, the line gives the route's message."""
    if not rungs:
        return f"{describe_match(match)}: {route['message'].rstrip('. ')}."
    if all(rung["conditions"]["paths"] for rung in rungs) and match["writes"]:
        pairs = ", ".join(f"{_code(rung['conditions']['paths'])} ({_target(rung)})" for rung in rungs)
        return f"Don't edit, but regenerate: {pairs}."
    why = (
        f": {route['message'].rstrip('. ')}"
        if route["message"] and (match["input"] or match["arguments"])
        else ""
    )
    return f"Use {listed(dict.fromkeys(map(_target, rungs)), 'or')} for {describe_match(match)}{why}."


def describe_match(match: Match) -> str:
    parts = {
        "calls to ": match["tools"],
        "": match["programs"],
        "files like ": match["paths"],
        "changes to ": match["writes"],
        "URLs on ": match["hosts"],
    }
    text = ", ".join(label + _code(items) for label, items in parts.items() if items)
    text += " with no operand" if match["operands"] == "none" else ""
    return f"some {text}" if match["input"] or match["arguments"] else text


def _target(rung: Rung) -> str:
    return f"`{(rung['command'] or rung['tool']).replace('{}', '...')}`"


def _code(items: list[str]) -> str:
    return listed((f"`{item}`" for item in items), "or")


def better_rungs(route: Route) -> list[Rung]:
    """Those that a matched call may be sent to: all before the shell itself, or the tool that it matches."""
    own = [BASH, ASK, *(route["match"]["tools"] if route["match"] else ())]
    rungs = route["preferences"]
    return rungs[
        : next((at for at, rung in enumerate(rungs) if rung["tool"] in own and not rung["command"]), None)
    ]
