"""Handle one event: open the config and our memory, and pass the event to the code for its kind.

Each kind of event imports only its own code, since loading the rest would slow every hook down.
"""

from __future__ import annotations

from router.front.config_cache import load_config
from router.front.context import Context
from router.front.events import AgentStarted, BatchEnded, Idle, Passed, Proposed, Reply, TurnStarted
from router.front.memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.events import Event
    from router.front.hosts.base import Host
    from router.front.request import Request
    from router.front.store import Store


def handle(event: Event, request: Request, host: Host, store: Store) -> Reply:
    """Return the reply to an event, and leave the records for the log in `store.records`.

    After an exception, the caller must call `store.abandon`, so that no half-made change is stored.
    """
    # No tool call waits at the start of a session, so that hook may take long over compiling the config.
    has_time = isinstance(event, AgentStarted) and event.is_session
    config, problem = load_config(request.folders, store, has_time)
    reply = Reply()
    if problem:
        consequence = "Nothing is routed until it is mended"
        if config:
            consequence = "The last good config stays in force"
        reply.notices.append(f"tool-router: {problem}. {consequence}; run `tool-router validate-config`.")
        store.records.append(
            {"t": request.clock.now, "event": "error", "hook": request.hook, "reason": problem}
        )
    if config is None or isinstance(event, Idle) or (problem and request.clock.time_left() <= 0):
        return reply

    context = Context(request, config, host, Memory(store, request.caller, request.clock.now), reply)
    try:
        _share_caller(event, context)
        _dispatch(event, context)
    finally:
        config.close()  # The resident process would run out of descriptors before its garbage is collected.
    store.records += context.records
    return reply


def _dispatch(event: Event, context: Context) -> None:
    if not context.host.abilities.reports_every_end:
        from router.front.outcomes import catch_up

        catch_up(event, context)

    if isinstance(event, Proposed):
        from router.front.proposals import on_proposed

        on_proposed(event.call, context)
        return  # It has committed by itself, because its answer depends on whether that works.

    if isinstance(event, Passed):
        context.log({"event": "call", "id": event.call.id, "tool": event.call.tool, "action": "pass"})
    elif isinstance(event, TurnStarted | AgentStarted):
        from router.engine.starts import on_started

        on_started(event, context)
    else:
        from router.front.outcomes import on_ended

        on_ended(event, context)
    context.commit()


def _share_caller(event: Event, context: Context) -> None:
    """The plugin is not told the agent's type or permission mode with a call, so other events store them."""
    caller = context.request.caller
    if isinstance(event, BatchEnded | TurnStarted | AgentStarted):
        agent = context.memory.agent
        agent["type"] = caller.agent_type or agent["type"]
        agent["permissionMode"] = caller.permission_mode or agent["permissionMode"]
    is_plugin = context.request.ask_host is not None
    if is_plugin and not isinstance(event, Passed):
        caller.agent_type = context.memory.agent["type"]
        caller.permission_mode = context.memory.agent["permissionMode"]
