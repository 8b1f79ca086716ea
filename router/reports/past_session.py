"""One transcript's session, whose memory the live engine builds up from the results that it shows."""

from __future__ import annotations

from datetime import datetime

from router.assist import assistant
from router.config.compiled import Config
from router.engine.batch import end_batch
from router.engine.context import Context
from router.engine.counting import count_outcome
from router.engine.dry_run import DryFacts
from router.engine.finished import failure_of
from router.engine.judging import judge
from router.engine.ports import HostView
from router.engine.progress import note_advice
from router.engine.proposed import remember
from router.engine.starts import begin_turn
from router.model.config import Route
from router.model.events import Finished, Reply
from router.model.health import HealthRecord, Listing
from router.model.kinds import REDIRECT, REDIRECT_OPENING
from router.model.request import Request
from router.model.sets import Mode
from router.model.tools import ToolCall
from router.policy.decision import Decision
from router.state.memory import Memory
from router.state.store import Store

_MOST_OPEN_CALLS = 256


class PastFacts(DryFacts):
    """One transcript's: its own tool list as it stood at each call, and a memory that starts empty."""

    sees_files = False

    def __init__(
        self, request: Request, config: Config, host: HostView, healthy: list[str] | None, listing: Listing
    ) -> None:
        super().__init__(request, config, host, healthy)
        self.memory = self.own_memory = Memory(Store("", dry=True), request.caller, request.clock.now)
        self.trusts_last_session = False
        self._listing = listing

    def mode(self, route: Route | None) -> Mode:
        mode = super().mode(route)
        return "enforce" if mode == "shadow" else mode

    def _learned(self) -> HealthRecord:
        return self.memory.health

    def move_to(self, cwd: str) -> None:
        if cwd != self.request.caller.cwd:
            self.request.caller.cwd, self._place = cwd, None

    def forget_roster(self) -> None:
        self._roster = None


class PastSession:
    def __init__(self, facts: PastFacts) -> None:
        self.facts = facts
        self._open: dict[str, tuple[ToolCall, Decision]] = {}
        self._batch, self._has_results = "", False

    def move_to(self, cwd: str, time: str, batch: str) -> None:
        """Calls with no `batch` to go by count as sent together until a result comes."""
        self.facts.move_to(cwd)
        try:
            self.facts.request.clock.now = datetime.fromisoformat(time).timestamp()
        except (ValueError, OverflowError):
            pass
        if batch != self._batch if batch else self._has_results:
            end_batch(self.facts.own_memory.agent)
            self.facts.forget_roster()
        self._batch, self._has_results = batch, False

    def start_turn(self, prompt: str) -> None:
        begin_turn(prompt, self.facts.own_memory)

    def propose(self, call: ToolCall) -> Decision:
        decision = judge(call, self.facts)
        if decision.advice:
            note_advice(self.facts.own_memory.session, decision.advice)
        self._open[call.id] = call, decision
        if len(self._open) > _MOST_OPEN_CALLS:
            del self._open[next(iter(self._open))]
        return decision

    def finish(self, call_id: str, text: str, is_error: bool) -> None:
        """A redirect is remembered only where the agent really got one, so that its repeat counts as one."""
        self._has_results = True
        if call_id not in self._open:
            return
        (call, decision), memory = self._open.pop(call_id), self.facts.own_memory
        context = Context(self.facts, memory, assistant, Reply())
        was_redirected = is_error and REDIRECT_OPENING in text[:200]
        if decision.route and (was_redirected or decision.action != REDIRECT):
            remember(call, decision, context)
        is_ordinary = not (is_error or call.server or memory.agent["jobs"] or memory.agent["off"])
        if not was_redirected and not is_ordinary:
            count_outcome(call, text, failure_of(Finished(call, text, is_error=is_error), context), context)
            self.facts.forget_roster()
