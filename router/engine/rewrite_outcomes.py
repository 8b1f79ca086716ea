"""A rewritten call has ended. If its command could not run, give the agent its own call back.

A rewrite opens no job, because the agent has nothing to follow or to repeat. So the next such call is
rewritten too, also after a test that fails.
"""

from __future__ import annotations

from router.engine import progress
from router.engine.rewriting import MOST_FAILURES
from router.front.context import Context
from router.front.memory import MAX_ENTRIES, resting_keys
from router.front.outcomes import Outcome
from router.front.store import put_bounded
from router.health.obstacles import Obstacle, obstacle_to
from router.model.memory import Pending


def after_rewrite(outcome: Outcome, rewrite: Pending, context: Context) -> str:
    """Remember what the outcome shows about the replacement. Return what to tell the agent, if anything."""
    agent = context.memory.agent
    failure = outcome.failure
    del agent["pending"][outcome.call.id]  # The mod tells us of no batch's end after a rewrite.
    if obstacle := _obstacle_in(outcome, rewrite, context):
        outcome.obstacle = obstacle.reason
        progress.let_through(agent, rewrite["targets"], rewrite["route"], context.now)
        if obstacle.resting:
            put_bounded(agent["off"], resting_keys(obstacle.resting)[-1], obstacle.reason, MAX_ENTRIES)
        return (
            f"tool-router: that command could not run ({obstacle.reason}). "
            "Send your own call again, and it will go through as you wrote it."
        )

    counts = agent["failedRewrites"]
    for target in rewrite["targets"]:
        count = counts.pop(target, 0) + 1
        if failure:
            put_bounded(counts, target, count, MAX_ENTRIES)
    # The replacement may be at fault in a way that we don't know, so the agent must have a way out.
    if outcome.is_exit_code and any(counts[target] >= MOST_FAILURES for target in rewrite["targets"]):
        return "tool-router: if the rewrite is why this fails, send your call again, and you can choose."
    return ""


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
