"""What the engine works with while it handles one event."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from router.engine.facts import LiveFacts
    from router.model.events import Finished, Reply
    from router.model.health import Cursor
    from router.model.log import LogRecord
    from router.model.memory import TurnRoute
    from router.model.tools import ToolCall
    from router.state.memory import Memory

    class Assistant(Protocol):
        """Help beyond routing. It reads the facts and gives text; the engine does the remembering."""

        def briefing(self, facts: LiveFacts) -> str: ...
        def route_prompt(self, prompt: str, facts: LiveFacts) -> tuple[str, list[TurnRoute]]: ...
        def fields_at_fault(self, call: ToolCall, error: str, facts: LiveFacts) -> str: ...
        def distill(self, event: Finished, facts: LiveFacts) -> tuple[object, list[LogRecord]]: ...


class Context:
    """`facts` and `memory` show the same documents. Only through `memory` may they be changed."""

    __slots__ = ("assistant", "config", "facts", "memory", "now", "records", "reply")

    def __init__(self, facts: LiveFacts, memory: Memory, assistant: Assistant, reply: Reply) -> None:
        self.facts = facts
        self.memory = memory
        self.assistant = assistant
        self.reply = reply
        self.config = facts.config
        self.now = facts.request.clock.now
        self.records: list[LogRecord] = []

    def log(self, record: LogRecord) -> None:
        caller = self.facts.request.caller
        common: LogRecord = {
            "t": round(self.now, 3),
            "event": record["event"],
            "session": caller.session,
            "agent": caller.agent,
        }
        self.records.append(common | record)

    def commit(self) -> bool:
        """Keep what has changed. False when that fails. An answer that comes too late must leave no trace."""
        self.facts.request.clock.check()
        if moved := self.facts.moved_cursor:
            self.facts.moved_cursor = None
            self._keep_listing(moved)
        return self.memory.store.commit()

    def _keep_listing(self, moved: Cursor) -> None:
        """The main agent's tool list is also kept for dry runs and the next briefing."""
        from router.health.evidence import is_known

        cursor, caller, listing = self.memory.cursor, self.facts.request.caller, self.facts.listing()
        if not caller.agent and cursor["offset"] != moved["offset"] and is_known(listing):
            last = self.memory.health["lastSession"]
            if (last["id"], last["listing"]) != (caller.session, listing):
                configured = [server.key for server in self.facts.host.servers]
                last.update(
                    {"id": caller.session, "at": self.now, "listing": listing, "configured": configured}
                )
        cursor.update(moved)
