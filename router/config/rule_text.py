"""A route in one line, for the briefing and the generated section."""

from __future__ import annotations

from router.base.words import listed
from router.model.tools import ASK, BASH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from router.model.config import Match, Route, Rung

    # Gives a host's own name for one tool of the config.
    Spell = Callable[[str], str]


def rule_line(route: Route, match: Match, rungs: list[Rung], spell: Spell = str) -> str:
    """`rungs` are those to name. With none, the line gives the route's message."""
    calls, message = _describe_match(match, spell), route["message"].rstrip(". ")
    if not rungs:
        return f"{calls}: {message}."
    if all(rung["conditions"]["paths"] for rung in rungs) and match["writes"]:
        pairs = ", ".join(f"{any_of(rung['conditions']['paths'])} ({_target(rung, spell)})" for rung in rungs)
        return f"Don't edit, but regenerate: {pairs}."
    why = f": {message}" if message and (match["input"] or match["arguments"]) else ""
    targets = dict.fromkeys(_target(rung, spell) for rung in rungs)
    return f"Use {listed(targets, 'or')} for {calls}{why}."


def _describe_match(match: Match, spell: Spell) -> str:
    parts = {
        "calls to ": list(map(spell, match["tools"])),
        "": match["programs"],
        "files like ": match["paths"],
        "changes to ": match["writes"],
        "URLs on ": match["hosts"],
    }
    text = ", ".join(label + any_of(items) for label, items in parts.items() if items)
    text += " with no operand" if match["operands"] == "none" else ""
    return f"some {text}" if match["input"] or match["arguments"] else text


def _target(rung: Rung, spell: Spell) -> str:
    if rung["command"]:
        return code(rung["command"].replace("{}", "..."))
    return code(spell(rung["tool"]))


def code(text: str) -> str:
    """A code span that no backtick in the text can end."""
    if "`" not in text:
        return f"`{text}`"
    longest = max(map(len, "".join(letter if letter == "`" else " " for letter in text).split()))
    fence = "`" * (longest + 1)
    return f"{fence} {text} {fence}"


def any_of(items: Iterable[str]) -> str:
    """Each item once, as code. Several of the config's tools may be one tool on a host."""
    return listed(map(code, dict.fromkeys(items)), "or")


def better_rungs(route: Route) -> list[Rung]:
    """Those that a matched call may be sent to: all before the shell itself, or the tool that it matches."""
    own = [BASH, ASK, *(route["match"]["tools"] if route["match"] else ())]
    rungs = route["preferences"]
    return rungs[
        : next((at for at, rung in enumerate(rungs) if rung["tool"] in own and not rung["command"]), None)
    ]


def changes_the_tool(route: Route, rung: Rung, spell: Spell) -> bool:
    """False where a host has one tool for both what the rule matches and what this rung prefers."""
    matched = route["match"]["tools"] if route["match"] else []
    return bool(rung["command"]) or spell(rung["tool"]) not in map(spell, matched)
