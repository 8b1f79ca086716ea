"""Say whether the rules in the mode "rewrite" really rewrite calls here, or act as "enforce", and why."""

from __future__ import annotations

from collections.abc import Iterator

from router.engine.rewriting import needs_agreement, wants_rewrite
from router.facts.live import LiveFacts
from router.front.calls import BASH
from router.model.config import Route
from router.model.setup import NEEDS_PLUGIN, OK, WARNING, Finding
from router.model.wording import listed

_MOST_NAMES = 6


def has_ready_commands(route: Route) -> bool:
    """Return whether a rule puts one command in place of another, which is all that can be rewritten."""
    if not route["match"] or not route["match"]["programs"]:
        return False
    return any(rung["command"] and rung["tool"] == BASH for rung in route["preferences"])


def rules_in_rewrite_mode(facts: LiveFacts) -> list[Route]:
    """Return the rules whose mode is "rewrite", and that have a command to rewrite to."""
    routes = facts.config.routes.values()
    return [route for route in routes if wants_rewrite(route, facts) and has_ready_commands(route)]


def waiting_rules(facts: LiveFacts) -> list[Route]:
    """Return those of the `rules_in_rewrite_mode` that the user has yet to agree to."""
    return [route for route in rules_in_rewrite_mode(facts) if needs_agreement(route, facts)]


def check_rewriting(facts: LiveFacts, is_plugin_live: bool) -> Iterator[Finding]:
    """Report which rules rewrite, and which act as "enforce". Without that mode, report nothing."""
    rules = rules_in_rewrite_mode(facts)
    # A rule that only takes the mode from its pack or from the top of the config has not asked for it.
    own = [route for route in facts.config.routes.values() if not route["pack"]]
    if idle := [route for route in own if route["mode"] == "rewrite" and not has_ready_commands(route)]:
        yield Finding(OK, f"rewrite acts as enforce for {_names(idle)}: there is no command to run instead")
    if not rules:
        return
    obstacle = facts.host.obstacle_to_rewriting()
    if not facts.context.host.abilities.has_plugin:
        yield Finding(OK, f"rewrite acts as enforce on this host: {obstacle}")
        return
    if not is_plugin_live:
        problem = "rewrite acts as enforce: the command hooks can't rewrite a call"
        yield Finding(
            WARNING,
            problem,
            "run `tool-router install-plugin`, and follow any other advice here on the plugin",
        )
    if obstacle and obstacle != NEEDS_PLUGIN:
        yield Finding(
            WARNING,
            f"rewrite acts as enforce: {obstacle}",
            "calls are redirected instead, for as long as that is so",
        )
    waiting = waiting_rules(facts)
    if waiting:
        yield Finding(
            WARNING,
            f"rewrite acts as enforce until you agree, for {_names(waiting)}",
            "run `tool-router allow-rewrites` in your own terminal",
        )
    ready = [route for route in rules if route not in waiting]
    if ready and is_plugin_live and not obstacle:
        yield Finding(
            OK,
            f"the plugin rewrites calls for {_names(ready)}. A call with no complete command, or with a "
            "choice such as `uv add`, is still redirected",
        )


def _names(routes: list[Route]) -> str:
    names = [route["operation"] for route in routes]
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES} more"
    return listed(names)
