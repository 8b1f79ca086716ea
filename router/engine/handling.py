"""The engine's entry: one event in, one reply out."""

from __future__ import annotations

from router.config.cache import load_config
from router.engine.context import Context
from router.engine.facts import LiveFacts
from router.model.events import (
    AgentStarted,
    BatchEnded,
    Finished,
    Idle,
    NotRun,
    Passed,
    Proposed,
    Reply,
    TurnStarted,
)
from router.model.kinds import PASS
from router.state.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.engine.context import Assistant
    from router.engine.ports import ViewHost
    from router.model.events import Event
    from router.model.request import Request
    from router.state.store import Store


def handle(event: Event, request: Request, view_host: ViewHost, store: Store, assistant: Assistant) -> Reply:
    """What is to be logged is left in `store.records`. After an exception, abandon the store."""
    reply = Reply()
    has_time = isinstance(event, AgentStarted) and event.is_session
    config, problem = load_config(request.folders, store, has_time)
    if problem:
        in_force = "The last good config stays in force" if config else "Nothing is routed until it is mended"
        reply.notices.append(f"tool-router: {problem}. {in_force}; run `tool-router validate-config`.")
        store.records.append(
            {"t": request.clock.now, "event": "error", "hook": request.hook, "reason": problem}
        )
    if config is None or isinstance(event, Idle) or (problem and request.clock.time_left() <= 0):
        return reply
    memory = Memory(store, request.caller, request.clock.now)
    context = Context(
        LiveFacts(request, config, view_host(request, config), memory), memory, assistant, reply
    )
    _share_caller(event, request, memory)
    if not context.facts.host.abilities.reports_every_end:
        from router.engine.catching_up import catch_up

        catch_up(event, context)
    _dispatch(event, context)
    if not isinstance(event, Proposed):  # which commits by itself, as its answer depends on that
        context.commit()
    store.records += context.records
    return reply


def _share_caller(event: Event, request: Request, memory: Memory) -> None:
    """A resident process is not told the agent's type or mode with a call, so other events leave them."""
    caller = request.caller
    if isinstance(event, BatchEnded | TurnStarted | AgentStarted):
        memory.agent["type"] = caller.agent_type or memory.agent["type"]
        memory.agent["permissionMode"] = caller.permission_mode or memory.agent["permissionMode"]
    if request.ask_host and not isinstance(event, Passed):
        caller.agent_type, caller.permission_mode = memory.agent["type"], memory.agent["permissionMode"]


def _dispatch(event: Event, context: Context) -> None:
    """An event loads only its own handler."""
    if isinstance(event, Proposed):
        from router.engine.proposed import on_proposed

        on_proposed(event.call, context)
    elif isinstance(event, Finished):
        from router.engine.finished import on_finished

        on_finished(event, context)
    elif isinstance(event, Passed):
        context.log({"event": "call", "id": event.call.id, "tool": event.call.tool, "action": PASS})
    elif isinstance(event, NotRun):
        from router.engine.batch import on_not_run

        on_not_run(event, context)
    elif isinstance(event, BatchEnded):
        from router.engine.batch import on_batch_ended

        on_batch_ended(event.calls, context)
    elif isinstance(event, TurnStarted):
        from router.engine.starts import on_turn_started

        on_turn_started(event.prompt, context)
    elif isinstance(event, AgentStarted):
        from router.engine.starts import on_agent_started

        on_agent_started(event.is_session, context)
