"""Run past sessions through the live decision path, with no state read or written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Protocol, TypedDict

import orjson

from router.base.codec import Json, read_object
from router.classify.call import shell_command
from router.classify.systems import tool_operation
from router.config.compiled import Config
from router.engine.ports import ViewHost
from router.engine.reads import note_read
from router.model.health import Listing
from router.model.kinds import ADVISE, REDIRECT
from router.model.request import Request
from router.model.tools import ToolCall
from router.policy.decision import Decision
from router.reports.call_outline import outline
from router.reports.past_session import PastFacts, PastSession
from router.state.health import empty_listing

_MAX_LINE = 32 << 20
_MAX_RULES, _SHOWN_RULES = 1000, 10
_EXAMPLES_PER_RULE = 3


class TranscriptFormat(Protocol):
    """How to read one record of a host's transcript."""

    def fold(self, listing: Listing, record: Json) -> bool:
        """Apply it to the tool list, and say whether it was about that."""

    def calls_in(self, record: Json) -> Iterator[ToolCall]: ...
    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        """Each one's call id and text, and whether it is an error."""

    def prompt_in(self, record: Json) -> str | None: ...
    def cwd_in(self, record: Json) -> str: ...
    def batch_in(self, record: Json) -> str:
        """The same for calls that were sent together; empty when the record doesn't say."""

    def time_in(self, record: Json) -> str:
        """In ISO 8601."""

    def permission_mode_in(self, record: Json) -> str: ...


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


class Replay:
    """`request_in` makes the request of a session that started in the given folder, which may be empty."""

    def __init__(
        self,
        config: Config,
        transcripts: TranscriptFormat,
        request_in: Callable[[str], Request],
        view_host: ViewHost,
        healthy: list[str] | None,
        shows_commands: bool = False,
    ) -> None:
        self._shows_commands = shows_commands
        self._config, self._format, self._healthy = config, transcripts, healthy
        self._request_in, self._view_host = request_in, view_host
        self._totals: Counter[str] = Counter()
        self.by_route: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._rules: dict[tuple[str, str, str], Tally] = {}

    def add_file(self, path: Path, advance: Callable[[int], None]) -> None:
        self._totals["files"] += 1
        listing, session, prompt, mode = empty_listing(), None, None, ""
        cwd = last_batch = ""
        seen: set[str] = set()
        with path.open("rb") as file:
            for record in self._records(file, advance):
                if self._format.fold(listing, record) and session:
                    session.facts.forget_roster()
                mode = self._format.permission_mode_in(record) or mode
                prompt = new if (new := self._format.prompt_in(record)) is not None else prompt
                cwd = self._format.cwd_in(record) or cwd
                calls = list(self._format.calls_in(record))
                # A host may write a message again each time that it changes.
                batch = self._format.batch_in(record)
                seen = seen if batch and batch == last_batch else set()
                calls, last_batch = [call for call in calls if call.id not in seen], batch or last_batch
                if calls:
                    seen.update(call.id for call in calls if call.id)
                    session = session or self._session_in(cwd, listing)
                    session.move_to(cwd, self._format.time_in(record), batch)
                    session.facts.request.caller.permission_mode = mode
                    if prompt is not None:
                        session.start_turn(prompt)
                        prompt = None
                    for call in calls:
                        self._add_call(call, session)
                for result in self._format.results_in(record):
                    self._add_result(result, session)

    def _session_in(self, cwd: str, listing: Listing) -> PastSession:
        request = self._request_in(cwd)
        view = self._view_host(request, self._config)
        return PastSession(PastFacts(request, self._config, view, self._healthy, listing))

    def _add_result(self, result: tuple[str, str, bool], session: PastSession | None) -> None:
        try:
            if session:
                session.finish(*result)
        except Exception:
            self._totals["faults"] += 1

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

    def _add_call(self, call: ToolCall, session: PastSession) -> None:
        self._totals["calls"] += 1
        try:
            decision = session.propose(call)
        except Exception:
            self._totals["faults"] += 1  # as in a hook, the call would have gone through
            return
        for name in list(map(str, decision.classes)) or ["none"]:
            self._classes[name] += 1
        if call.server and (system := self._config.system_of(call.server)):
            operation = tool_operation(call, system)
            if operation.verb == "read" and operation.stored is not None:
                note_read(session.facts.own_memory.session, call, operation)
        self._totals["advised"] += decision.action == ADVISE
        if decision.action == REDIRECT:
            self._add_redirect(call, decision, session)

    def _add_redirect(self, call: ToolCall, decision: Decision, session: PastSession) -> None:
        self._totals["redirects"] += 1
        self.by_route[decision.route] += 1
        key = (
            decision.route,
            decision.program if len(self._rules) < _MAX_RULES else "others",
            decision.shown_tool,
        )
        rule = self._rules.setdefault(
            key, {"route": key[0], "from": key[1], "to": key[2], "count": 0, "examples": []}
        )
        rule["count"] += 1
        examples = rule["examples"]
        if len(examples) < _EXAMPLES_PER_RULE:
            example = self._example(call, decision, session)
            if example not in examples:
                examples.append(example)

    def _example(self, call: ToolCall, decision: Decision, session: PastSession) -> str:
        if self._shows_commands and (command := shell_command(call, self._config).strip()):
            return command
        return outline(call, decision, session.facts)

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
