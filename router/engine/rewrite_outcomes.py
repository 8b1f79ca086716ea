"""A rewritten call has ended. If its command could not run, give the agent its own call back.

Otherwise a rewrite leaves no record of a job, because the agent has nothing to follow or to repeat. So the
next such call is rewritten too, also after a test that fails.
"""

from __future__ import annotations

from router.engine import progress
from router.front.context import Context
from router.front.outcomes import Outcome
from router.health.obstacles import Obstacle, obstacle_to
from router.model.memory import Pending


def after_rewrite(outcome: Outcome, rewrite: Pending, context: Context) -> str:
    """Remember what the outcome shows about the replacement. Return what to tell the agent, if anything."""
    agent = context.memory.agent
    del agent["pending"][outcome.call.id]  # The plugin reports no end of this batch, which would remove it.
    obstacle = _obstacle_in(outcome, rewrite, context)
    if obstacle is None:
        return ""
    outcome.obstacle = obstacle.reason
    progress.let_through(agent, rewrite["targets"], rewrite["route"], context.now)
    if obstacle.resting:
        progress.rest_replacement(agent, obstacle.resting, obstacle.reason)
    if rewrite["compound"]:
        return (
            f"tool-router: the rule's command could not run ({obstacle.reason}). Your own will now go "
            "through as you wrote it. Other parts of your call may have run, so send only what is left to do."
        )
    return (
        f"tool-router: that command could not run ({obstacle.reason}). "
        "Send your own call again as it was, and it will go through."
    )


def _obstacle_in(outcome: Outcome, rewrite: Pending, context: Context) -> Obstacle | None:
    failure = outcome.failure
    if failure and failure.kind == "absent":
        return Obstacle("the host did not permit it", resting="")
    if failure and not outcome.is_exit_code:
        return None  # Someone has said no, and that holds for the agent's own command too.
    command = outcome.call.command
    for replacement in rewrite["replacements"]:
        if obstacle := obstacle_to(replacement, command, outcome.text, bool(failure), context.config):
            return obstacle
    return None
