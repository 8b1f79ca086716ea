"""Replay one transcript's session.

The live engine builds up its memory from the results in the transcript.
"""

from __future__ import annotations

from datetime import datetime

from router.engine.judging import judge
from router.engine.progress import note_advice
from router.engine.proposals import remember
from router.engine.starts import begin_turn
from router.facts.dry import DryFacts
from router.facts.host_view import HostView
from router.front.calls import ToolCall
from router.front.checks import note_end, note_start
from router.front.config import Config
from router.front.events import OUR_OPENING, Failure, Finished, Reply
from router.front.failures import failure_of
from router.front.outcomes import close_batch, count_outcome
from router.front.request import Request
from router.front.store import Store
from router.model.config import Route
from router.model.memory import HealthRecord, Listing
from router.model.sets import Mode
from router.policy.decide import Decision

_MOST_OPEN_CALLS = 256


class PastFacts(DryFacts):
    """The facts of a past session: its tool list as it stood at each call, and a memory that starts empty."""

    sees_files = False

    def __init__(
        self, request: Request, config: Config, host: HostView, healthy: list[str] | None, listing: Listing
    ) -> None:
        super().__init__(request, config, host, healthy, store=Store("", dry=True))
        self.trusts_last_session = False
        self._listing = listing

    def mode(self, route: Route | None) -> Mode:
        mode = super().mode(route)
        if mode == "shadow":
            return "enforce"  # A replay is asked what routing would have done.
        return mode

    def _health_of_pretended_servers(self) -> HealthRecord:
        return self.memory.health

    def move_to(self, cwd: str) -> None:
        self.request.caller.cwd = cwd

    def forget_roster(self) -> None:
        self._roster = None


class PastSession:
    def __init__(self, facts: PastFacts) -> None:
        self.facts = facts
        self._open: dict[str, tuple[ToolCall, Decision]] = {}
        self._batch = ""
        self._has_results = False
        # What the open batch has been counted for already, since all its redirects cost one turn.
        self.counted: set[tuple[str, str]] = set()

    def move_to(self, cwd: str, time: str, batch: str) -> None:
        """Move on to the next calls. Without a `batch`, calls count as sent together until a result comes."""
        self.facts.move_to(cwd)
        try:
            self.facts.request.clock.now = datetime.fromisoformat(time).timestamp()
        except (ValueError, OverflowError):
            pass
        if (batch and batch != self._batch) or (not batch and self._has_results):
            close_batch(self.facts.context)
            self.counted.clear()
            self.facts.forget_roster()
        self._batch = batch
        self._has_results = False

    def start_turn(self, prompt: str) -> None:
        begin_turn(prompt, self.facts.memory)

    def propose(self, call: ToolCall) -> Decision:
        decision = judge(call, self.facts)
        if decision.advice:
            note_advice(self.facts.memory.session, decision.advice)
        if checks := self.facts.config.checks:
            note_start(call, checks, self.facts.context)  # Whatever we would have said, it may have run.
        self._open[call.id] = call, decision
        if len(self._open) > _MOST_OPEN_CALLS:
            del self._open[next(iter(self._open))]
        return decision

    def finish(self, call_id: str, text: str, is_error: bool) -> None:
        """Take in a call's result. A redirect is remembered only if the agent really got it at the time."""
        self._has_results = True
        if call_id not in self._open:
            return
        call, decision = self._open.pop(call_id)
        memory = self.facts.memory
        context = self.facts.context
        was_redirected = is_error and OUR_OPENING in text[:200]
        if decision.route and (was_redirected or decision.action not in ("redirect", "rewrite")):
            remember(call, decision, context)
        checks = self.facts.config.checks
        if checks and was_redirected:
            note_end(call, text, Failure("refused", "we redirected it"), checks, context)
        is_ordinary = not (is_error or checks or call.server or memory.agent["jobs"] or memory.agent["off"])
        if not was_redirected and not is_ordinary:
            count_outcome(call, text, failure_of(Finished(call, text, is_error=is_error), context), context)
            self.facts.forget_roster()
        # Nobody reads a replay's replies or its log, so they must not pile up.
        context.reply = Reply()
        context.records.clear()
