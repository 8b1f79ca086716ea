"""Routes with a match that can never redirect a call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from router.config.compiled import Config
from router.config.rule_text import better_rungs
from router.model.config import Match, Route
from router.model.finding import WARNING, Finding


def dead_rules(config: Config) -> Iterator[Finding]:
    routes = [config.routes[name] for name, *_ in config.triggers]
    earlier: dict[str, str] = {}  # a program -> the route that takes every call of it
    for route in routes:
        match = route["match"]
        if match is None or config.mode_of(route) == "off":
            continue
        # To override a pack's rule with one's own is no fault.
        if not route["pack"] and (reason := _why_dead(route, match, config) or _why_shadowed(match, earlier)):
            yield Finding(
                WARNING,
                f"routes[{route['operation']}]: it can never fire: {reason}",
                "change it, or remove it",
            )
        if _takes_every_call(route, match):
            earlier = dict.fromkeys(match["programs"], route["operation"]) | earlier


def _why_dead(route: Route, match: Match, config: Config) -> str:
    shells = [name for name, entry in config.all_tools().items() if entry["role"] == "shell"]
    needs_shell = match["programs"] or match["arguments"] or match["operands"] == "some"
    if needs_shell and match["tools"] and not any(config.covers(match["tools"], name) for name in shells):
        return "it asks for a command, and none of its tools runs one"
    if any(mark in words for words in match["programs"] for mark in "|;&<>*"):
        return "a program is plain words, with no wildcard and no operator"
    if any(_covers(exception, match) for exception in match["except"]):
        return "its except exempts all that it matches"
    rungs = better_rungs(route)
    # A route on an edit tool whose first rung is that tool keeps the built-in route away, which is a use.
    if (
        route["preferences"]
        and match["programs"]
        and (not rungs or [rungs[0]["command"]] == match["programs"])
    ):
        return "the matched call is itself the first preference"
    return ""


def _covers(wider: Match, match: Match) -> bool:
    if _is_narrowed(wider) or wider["operands"] not in ("any", match["operands"]):
        return False
    has_tools = not wider["tools"] or (bool(match["tools"]) and set(match["tools"]) <= set(wider["tools"]))
    has_programs = bool(match["programs"]) and all(
        _starts_with_any(words, wider["programs"]) for words in match["programs"]
    )
    return has_tools and (has_programs or not wider["programs"])


def _is_narrowed(match: Match) -> bool:
    tests = (
        match["arguments"],
        match["input"],
        match["paths"],
        match["writes"],
        match["hosts"],
        match["except"],
    )
    return any(tests) or match["flags"] is not None


def _starts_with_any(words: str, programs: Iterable[str]) -> str:
    return next((other for other in programs if f"{words} ".startswith(f"{other} ")), "")


def _takes_every_call(route: Route, match: Match) -> bool:
    rungs = better_rungs(route)
    is_sure = not route["preferences"] or any(
        rung["command"] and not any(rung["conditions"].values()) for rung in rungs
    )
    return is_sure and not _is_narrowed(match) and not match["tools"] and match["operands"] == "any"


def _why_shadowed(match: Match, earlier: dict[str, str]) -> str:
    takers = [earlier.get(_starts_with_any(words, earlier), "") for words in match["programs"]]
    return f"the route {takers[0]} comes first, and takes all its calls" if takers and all(takers) else ""
