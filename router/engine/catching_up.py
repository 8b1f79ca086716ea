"""Count what a host has reported by no event: calls that failed, and the end of a batch."""

from __future__ import annotations

from router.base.codec import digest
from router.engine.batch import end_batch
from router.model.events import Finished, Proposed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Context
    from router.model.events import Event


def catch_up(event: Event, context: Context) -> None:
    memory, batch = context.memory.agent, context.facts.request.caller.batch
    for failed in context.facts.host.unreported_failures():
        if digest(failed.call.id) not in memory["counted"]:
            from router.engine.finished import on_finished

            on_finished(failed, context)
    if isinstance(event, Proposed) and batch and batch != memory["batchName"]:
        end_batch(memory)
        memory["batchName"] = batch
    if isinstance(event, Proposed | Finished) and not event.call.id and memory["batchName"]:
        event.call.id = digest(event.call.fingerprint() + memory["batchName"])
