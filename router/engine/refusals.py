"""Count the calls that the user has refused at a prompt, for which no event comes."""

from __future__ import annotations

from router.model.kinds import REFUSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context


def count_refusals(context: Context) -> bool:
    """Whether there were any new ones."""
    calls = context.facts.host.refused_calls()
    if not calls:
        return False
    from router.engine.counting import count_outcome
    from router.model.failure import Failure

    counted = [count_outcome(call, "", Failure(REFUSED, "the user said no"), context) for call in calls]
    return any(counted)
