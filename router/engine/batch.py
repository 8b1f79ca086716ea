"""The calls that were sent together have ended."""

from __future__ import annotations

from router.base.codec import digest
from router.model.kinds import ABSENT, REDIRECT, REDIRECT_OPENING, REFUSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.events import Finished
    from router.model.memory import AgentRecord
    from router.model.tools import ToolCall

_JOB_BATCHES = 30


def on_batch_ended(calls: list[Finished], context: Context) -> None:
    for ended in calls:
        if digest(ended.call.id) not in context.memory.agent["counted"]:
            _count_unrun(ended.call, ended.text, context)
    end_batch(context.memory.agent)


def end_batch(memory: AgentRecord) -> None:
    """Finished jobs are kept until now, so that the rest of their batch isn't redirected halfway."""
    stale = memory["batch"] - _JOB_BATCHES
    memory["jobs"] = {
        key: job for key, job in memory["jobs"].items() if job["state"] != "done" and job["batch"] > stale
    }
    memory["evicted"] = {key: batch for key, batch in memory["evicted"].items() if batch > stale}
    memory["pending"] = {}
    if memory["jobs"] or memory["evicted"]:
        memory["batch"] += 1


def _count_unrun(call: ToolCall, text: str, context: Context) -> None:
    from router.engine.counting import count_outcome
    from router.model.failure import Failure

    memory = context.memory.agent
    pending = memory["pending"].get(call.id)
    # A very large batch pushes its first calls out of `pending`, but their results still show our redirect.
    if (pending and pending["action"] == REDIRECT) or REDIRECT_OPENING in text[:200]:
        return
    failure, group = context.facts.host.own_failure(text), context.config.group_of(call.tool)
    if not failure and any(
        job["named"]["group"] == group and job["state"] != "done" for job in memory["jobs"].values()
    ):
        # It may be a protection at work, so the attempt counts, and no other tool is named.
        failure = Failure(REFUSED if call.server else ABSENT, "the host did not run it")
    if failure and (counted := count_outcome(call, text, failure, context)):
        context.reply.context += counted[1]
