"""Whether a rule is worth the turns that it costs, and which mode would suit it better.

`show-stats` asks this of the log, and `replay-transcripts` of past sessions.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import TypedDict

from router.engine.rewriting import needs_agreement, wants_rewrite
from router.facts.live import LiveFacts
from router.front.config import FIRM_MODES
from router.model.config import Route
from router.model.setup import NEEDS_PLUGIN

_FEWEST_CASES = 3
# A rule costs many turns if it reaches both of these.
_MANY_TURNS = 5
_MANY_TURNS_IN_1000_CALLS = 2


class Cost(TypedDict):
    """What one rule has cost."""

    redirects: int
    rewrites: int
    repeated: int
    failed: int  # How often the tool or the command that we chose has failed.
    turns: int  # The model's turns that were lost. Calls that were sent together lose one between them.
    turnsWithRewrite: int  # How many of those would be left if every rewritable call were rewritten.


class ModeAdvice(TypedDict):
    route: str
    why: str
    command: str


def advice_on_modes(costs: Mapping[str, Cost], calls: int, facts: LiveFacts) -> Iterator[ModeAdvice]:
    """Yield a command for each rule whose redirects are mostly ignored, or that costs many turns."""
    for name, cost in costs.items():
        route = facts.config.routes.get(name)
        # A firm rule is there to stop calls, and a rule in a quieter mode has stopped costing turns.
        if route is None or facts.mode(route) in (*FIRM_MODES, "advise", "shadow", "off"):
            continue
        if advice := _advice_on(route, cost, calls, facts):
            why, command = advice
            yield {"route": name, "why": why, "command": f"tool-router {command}"}


def _advice_on(route: Route, cost: Cost, calls: int, facts: LiveFacts) -> tuple[str, str] | None:
    """Return the reason to change a rule's mode, and the command's words."""
    name = shlex.quote(route["operation"])
    advise = f"set-mode advise {name}"
    tries = cost["redirects"] + cost["rewrites"]
    if cost["failed"] >= _FEWEST_CASES and 2 * cost["failed"] > tries:
        why = f"What it names has failed {cost['failed']} of {tries} times."
        return f"{why} Mend what `tool-router show-log` shows, or turn the rule off:", f"set-mode off {name}"
    if cost["repeated"] >= _FEWEST_CASES and 2 * cost["repeated"] > cost["redirects"]:
        why = f"The agent repeated its call after {cost['repeated']} of {cost['redirects']} redirects."
        return f"{why} To give only advice:", advise
    turns = cost["turns"]
    if turns < _MANY_TURNS or turns * 1000 < _MANY_TURNS_IN_1000_CALLS * calls:
        return None

    why = f"It costs {turns} turns in {calls} calls."
    saved = turns - cost["turnsWithRewrite"]
    obstacle = facts.host.obstacle_to_rewriting()
    is_wanted = wants_rewrite(route, facts)
    lacks_only_plugin = obstacle == NEEDS_PLUGIN
    if 2 * saved < turns or (obstacle and not lacks_only_plugin):
        return f"{why} If the rule is not worth them, give only advice:", advise
    if is_wanted and lacks_only_plugin:
        return f"{why} Only the plugin can rewrite, which would save {saved} of them:", "install-plugin"
    if is_wanted and needs_agreement(route, facts):
        return f"{why} Once you agree to its rewrites, it saves {saved} of them:", f"allow-rewrites {name}"
    if is_wanted:
        return None  # It rewrites by now, so those turns are from before.
    rewrite = f"set-mode rewrite {name}"
    if lacks_only_plugin:
        return f"{why} After `tool-router install-plugin`, rewriting would save {saved} of them:", rewrite
    return f"{why} Rewriting would save {saved} of them:", rewrite
