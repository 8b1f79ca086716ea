"""Run past sessions through the live decision path, with no state read or written.

The agent of a transcript never saw our redirects, so each call is judged as a first attempt.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Protocol, TypedDict

import orjson

from router.base.codec import Json, read_object
from router.base.credentials import may_hold_credential
from router.classify.call import shell_command
from router.classify.systems import tool_operation
from router.config.compiled import Config
from router.engine.dry_run import DryFacts
from router.engine.judging import judge
from router.engine.ports import HostView, ViewHost
from router.engine.progress import note_advice
from router.engine.reads import note_read
from router.model.config import Route
from router.model.health import Listing
from router.model.kinds import ADVISE, CLOUD, REDIRECT
from router.model.request import Request
from router.model.sets import Mode
from router.model.tools import ToolCall
from router.policy.decision import Decision
from router.state.health import empty_listing
from router.state.memory import Memory
from router.state.store import Store

_MAX_LINE = 32 << 20
_MAX_RULES, _SHOWN_RULES = 1000, 10
_EXAMPLES_PER_RULE = 3
_EXAMPLE_LENGTH = 120


class TranscriptFormat(Protocol):
    """How to read one record of a host's transcript."""

    def fold(self, listing: Listing, record: Json) -> bool:
        """Apply it to the tool list, and say whether it was about that."""

    def calls_in(self, record: Json) -> Iterator[ToolCall]: ...
    def cwd_in(self, record: Json) -> str: ...


# `from` is a keyword, so this one can't be a class.
Tally = TypedDict("Tally", {"route": str, "from": str, "to": str, "count": int, "examples": list[str]})


class Report(TypedDict):
    files: int
    calls: int
    redirects: int
    advised: int
    brokenLines: int
    faults: int
    classes: dict[str, int]
    rules: list[Tally]


class _PastFacts(DryFacts):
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

    def move_to(self, cwd: str) -> None:
        self.request.caller.cwd, self._place = cwd, None

    def forget_roster(self) -> None:
        self._roster = None


class Replay:
    """`request_in` makes the request of a session that started in the given folder, which may be empty."""

    def __init__(
        self,
        config: Config,
        transcripts: TranscriptFormat,
        request_in: Callable[[str], Request],
        view_host: ViewHost,
        healthy: list[str] | None,
    ) -> None:
        self._config, self._format, self._healthy = config, transcripts, healthy
        self._request_in, self._view_host = request_in, view_host
        self._totals: Counter[str] = Counter()
        self.by_route: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._rules: dict[tuple[str, str, str], Tally] = {}

    def add_file(self, path: Path, advance: Callable[[int], None]) -> None:
        self._totals["files"] += 1
        listing, facts = empty_listing(), None
        with path.open("rb") as file:
            for record in self._records(file, advance):
                if self._format.fold(listing, record) and facts:
                    facts.forget_roster()
                for call in self._format.calls_in(record):
                    cwd = self._format.cwd_in(record)
                    facts = facts or self._facts_in(cwd, listing)
                    facts.move_to(cwd)
                    self._add_call(call, facts)

    def _facts_in(self, cwd: str, listing: Listing) -> _PastFacts:
        request = self._request_in(cwd)
        return _PastFacts(
            request, self._config, self._view_host(request, self._config), self._healthy, listing
        )

    def _records(self, file: BinaryIO, advance: Callable[[int], None]) -> Iterator[Json]:
        is_overlong = False
        while line := file.readline(_MAX_LINE):
            advance(len(line))
            was_overlong, is_overlong = is_overlong, len(line) == _MAX_LINE
            if was_overlong or not line.strip():
                continue
            if isinstance(record := _parse(line), dict):
                yield record
            else:
                self._totals["brokenLines"] += 1

    def _add_call(self, call: ToolCall, facts: _PastFacts) -> None:
        self._totals["calls"] += 1
        try:
            decision = judge(call, facts)
        except Exception:
            self._totals["faults"] += 1  # as in a hook, the call would have gone through
            return
        self._classes.update(list(map(str, decision.classes)) or ["none"])
        if decision.advice:
            note_advice(facts.own_memory.session, decision.advice)
        if call.server and (system := self._config.system_of(call.server)):
            operation = tool_operation(call, system)
            if operation.verb == "read" and operation.stored is not None:
                note_read(facts.own_memory.session, call, operation)
        self._totals["advised"] += decision.action == ADVISE
        if decision.action == REDIRECT:
            self._add_redirect(call, decision)

    def _add_redirect(self, call: ToolCall, decision: Decision) -> None:
        self._totals["redirects"] += 1
        self.by_route[decision.route] += 1
        key = (decision.route, decision.program if len(self._rules) < _MAX_RULES else "others", decision.tool)
        rule = self._rules.setdefault(
            key, {"route": key[0], "from": key[1], "to": key[2], "count": 0, "examples": []}
        )
        rule["count"] += 1
        examples = rule["examples"]
        if len(examples) < _EXAMPLES_PER_RULE and (example := self._example(call, decision)) not in examples:
            examples.append(example)

    def _example(self, call: ToolCall, decision: Decision) -> str:
        """A command's first line, unless it may hold a credential or a secret file's content."""
        line = shell_command(call, self._config).strip().partition("\n")[0]
        if not line or decision.is_private or CLOUD in decision.classes or may_hold_credential(line):
            line = f"{decision.program} ... {decision.subject}"
        return line[:_EXAMPLE_LENGTH]

    def report(self) -> Report:
        totals = self._totals
        return {
            "files": totals["files"],
            "calls": totals["calls"],
            "redirects": totals["redirects"],
            "advised": totals["advised"],
            "brokenLines": totals["brokenLines"],
            "faults": totals["faults"],
            "classes": dict(self._classes.most_common()),
            "rules": sorted(self._rules.values(), key=lambda rule: -rule["count"])[:_SHOWN_RULES],
        }


def _parse(line: bytes) -> object:
    try:
        return orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        # JavaScript writes half of a cut emoji as a lone surrogate, which orjson refuses.
        return read_object(line) or None if b"\\ud" in line.lower() else None
