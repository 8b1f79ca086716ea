"""The agent has run a replacement that we named. Decide whether its own command may now go through."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.classify.call import shell_command
from router.engine import progress
from router.health.obstacles import obstacle_to
from router.policy.modes import may_speak
from router.state.memory import MAX_ENTRIES, resting_keys
from router.state.store import put_bounded

if TYPE_CHECKING:
    from router.engine.context import Context
    from router.engine.outcome import Outcome


def note_replacement(outcome: Outcome, context: Context) -> str:
    """Moves the call's jobs on. Returns what to tell the agent, which is most often nothing."""
    memory, first = context.memory.agent, next(iter(outcome.jobs.values()))
    command, route = first["named"]["command"], first["route"]
    text = shell_command(outcome.call, context.config)
    obstacle = obstacle_to(command, text, outcome.text, outcome.failure is not None, context.config)
    is_strict = context.facts.mode(context.config.routes.get(route)) == "strict"
    for job in outcome.jobs.values():
        step = progress.note_attempt(memory, job, outcome.group)
        if obstacle or outcome.failure:
            # In strict mode, tests that fail are the replacement's answer, and no reason to go around it.
            progress.note_failed_replacement(job, frees_original=bool(obstacle) or not is_strict)
        else:
            progress.note_success(job, outcome.call, outcome.group, step)
    if obstacle is None:
        return ""
    if obstacle.resting:
        put_bounded(memory["off"], resting_keys(obstacle.resting)[-1], obstacle.reason, MAX_ENTRIES)
    if not may_speak(context.facts, route):
        return ""
    return (
        f"tool-router: `{command}` could not run ({obstacle.reason}). Your own command will now go through."
    )
