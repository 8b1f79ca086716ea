"""The calls that were sent together have ended."""

from __future__ import annotations

from router.base.codec import digest
from router.model.events import NotRun
from router.model.kinds import ABSENT, REDIRECT, REDIRECT_OPENING, REFUSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.events import Finished
    from router.model.memory import AgentRecord

_JOB_BATCHES = 30


def on_batch_ended(calls: list[Finished], context: Context) -> None:
    count_ended(calls, context)
    end_batch(context.memory.agent)


def count_ended(calls: list[Finished], context: Context) -> None:
    """A built-in's success has no event of its own, which would cost a process for each call."""
    memory = context.memory.agent
    for ended in [each for each in calls if digest(each.call.id) not in memory["counted"]]:
        pending = memory["pending"].get(ended.call.id)
        # A very large batch pushes its first calls out of `pending`, but their results show our redirect.
        if pending["action"] == REDIRECT if pending else _shows_redirect(ended, context):
            continue
        if context.facts.host.has_succeeded(ended.call, ended.text):
            from router.engine.finished import on_finished

            on_finished(ended, context)
        else:
            on_not_run(NotRun(ended.call, ended.text), context)


def _shows_redirect(ended: Finished, context: Context) -> bool:
    return REDIRECT_OPENING in ended.text[:200] and bool(context.facts.host.own_failure(ended.text))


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


def on_not_run(event: NotRun, context: Context) -> None:
    from router.engine.counting import count_outcome
    from router.model.failure import Failure

    call, jobs = event.call, context.memory.agent["jobs"].values()
    failure, group = context.facts.host.own_failure(event.text), context.config.group_of(call.tool)
    if event.is_refusal and not (failure and failure.kind == REFUSED):
        failure = Failure(REFUSED, "a rule or a hook refused it")
    if not failure and any(job["named"]["group"] == group and job["state"] != "done" for job in jobs):
        # It may be a protection at work, so the attempt counts, and no other tool is named.
        failure = Failure(REFUSED if call.server else ABSENT, "the host did not run it")
    if failure and (counted := count_outcome(call, event.text, failure, context)):
        context.reply.context += counted[1]
