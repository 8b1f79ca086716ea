"""What the engine works with while it handles one event."""

from __future__ import annotations

from router.state.memory import MAX_ENTRIES
from router.state.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from router.engine.facts import LiveFacts
    from router.model.events import Finished, Reply
    from router.model.health import Cursor, Listing
    from router.model.log import LogRecord
    from router.model.memory import TurnRoute
    from router.model.tools import ToolCall
    from router.state.memory import Memory

    class Assistant(Protocol):
        """Help beyond routing. It reads the facts and gives text; the engine does the remembering."""

        def briefing(self, facts: LiveFacts) -> str: ...
        def route_prompt(self, prompt: str, facts: LiveFacts) -> tuple[str, list[TurnRoute]]: ...
        def plan_prompt(self, prompt: str, facts: LiveFacts) -> dict[str, str]:
            """Each piece of advice, by the name under which it is given once a session."""

        def pack_notices(self, listing: Listing, facts: LiveFacts) -> list[str]: ...
        def fields_at_fault(self, call: ToolCall, error: str, facts: LiveFacts) -> str: ...
        def distill(self, event: Finished, facts: LiveFacts) -> tuple[object, list[LogRecord]]: ...


class Context:
    """`facts` and `memory` show the same documents. Only through `memory` may they be changed."""

    __slots__ = ("_notices", "assistant", "config", "facts", "memory", "now", "records", "reply")

    def __init__(self, facts: LiveFacts, memory: Memory, assistant: Assistant, reply: Reply) -> None:
        self.facts = facts
        self.memory = memory
        self.assistant = assistant
        self.reply = reply
        self.config = facts.config
        self.now = facts.request.clock.now
        self.records: list[LogRecord] = []
        self._notices: list[str] = []

    def log(self, record: LogRecord) -> None:
        caller = self.facts.request.caller
        common: LogRecord = {
            "t": round(self.now, 3),
            "event": record["event"],
            "session": caller.session,
            "agent": caller.agent,
        }
        self.records.append(common | record)

    def tell_once(self, notice: str) -> None:
        """To the user, and only if the commit keeps that it was told: otherwise it would nag."""
        from router.policy.modes import may_speak

        if may_speak(self.facts) and add_bounded(self.memory.health["notices"], notice, MAX_ENTRIES):
            self._notices.append(notice)

    def commit(self) -> bool:
        """Keep what has changed. False when that fails. An answer that comes too late must leave no trace."""
        self.facts.request.clock.check()
        if moved := self.facts.moved_cursor:
            self.facts.moved_cursor = None
            self._keep_listing(moved)
        is_kept = self.memory.store.commit()
        self.reply.notices += self._notices if is_kept else []
        return is_kept

    def _keep_listing(self, moved: Cursor) -> None:
        """The main agent's tool list is also kept for dry runs and the next briefing."""
        from router.health.evidence import is_known

        cursor, caller, listing = self.memory.cursor, self.facts.request.caller, self.facts.listing()
        if not caller.agent and cursor["offset"] != moved["offset"] and is_known(listing):
            last = self.memory.health["lastSession"]
            if (last["id"], last["listing"]) != (caller.session, listing):
                last.update({"id": caller.session, "at": self.now})
            if last["listing"] != listing:
                last.update(
                    {"listing": listing, "configured": [each.key for each in self.facts.host.servers]}
                )
                for notice in self.assistant.pack_notices(listing, self.facts):
                    self.tell_once(notice)
        cursor.update(moved)
