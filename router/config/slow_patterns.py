"""Find the regular expressions in a config that some text would keep busy."""

from __future__ import annotations

import re
from collections.abc import Iterator

from router.base.errors import SlowPattern
from router.base.patterns import searches
from router.config.compiled import Config
from router.model.config import Match
from router.model.finding import ERROR, Finding

_MOST_LETTERS = 8


def slow_patterns(config: Config) -> Iterator[Finding]:
    for name, route in config.routes.items():
        try:
            for pattern in _patterns_in(route["match"]) if route["match"] and not route["pack"] else ():
                _try_out(pattern)
        except SlowPattern as slow:
            fix = "take out any repeat inside a repeat, as in (a|aa)+, or use a wildcard"
            yield Finding(ERROR, f"routes[{name}]: on some text, {slow}", fix)


def _patterns_in(match: Match) -> Iterator[str]:
    tests = [*match["arguments"], *(test for each in match["input"].values() for test in each)]
    yield from (test.removeprefix("re:") for test in tests if test.startswith("re:"))
    for exception in match["except"]:
        yield from _patterns_in(exception)


def _try_out(pattern: str) -> None:
    """A pattern that backtracks shows it on a long run of one of its own letters that then fails to match."""
    letters = dict.fromkeys(["a", "0", " ", *re.findall(r"(?<!\\)[\w/-]", pattern)])
    for letter in list(letters)[:_MOST_LETTERS]:
        searches(pattern, letter * 100 + "\0")
