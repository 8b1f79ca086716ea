"""Whether the mode lets us say anything."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Route
    from router.policy.facts import Facts


def is_quiet(route: Route | None, facts: Facts) -> bool:
    return facts.mode(route) in ("off", "shadow")


def may_speak(facts: Facts, operation: str = "") -> bool:
    """About that route; without one, whether the top-level mode allows it."""
    route = facts.config.routes.get(operation) if operation else None
    return not is_quiet(route, facts) and not (operation and facts.memory.session["turnOff"])
