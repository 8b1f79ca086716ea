"""Run the calls in past transcripts through the live decision path, with no state read or written.

The commands `replay-transcripts` and `suggest-packs` use `Replay`. Each host supplies a `TranscriptFormat`.
"""

from __future__ import annotations

import os
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Protocol, TypedDict

import orjson

from router.engine.outcomes import note_read
from router.facts.host_view import ViewHost
from router.facts.live import LiveFacts
from router.front.calls import ToolCall
from router.front.codec import Json, read_object
from router.front.config import Config
from router.front.memory import empty_listing
from router.front.request import Request
from router.front.systems import tool_operation
from router.model.memory import Listing
from router.policy.decide import Decision
from router.policy.matched import MatchedJob
from router.reports.past_session import PastFacts, PastSession
from router.reports.worth import Cost

_MAX_LINE = 32 << 20
_MAX_RULES = 1000
_SHOWN_RULES = 10
_EXAMPLES_PER_RULE = 3

# A path with any other character in it may be a script or an option that was taken for a file.
_PLAIN_PATH = re.compile(r"[\w /.@+~()\[\]-]+")
# A URL with an `@` anywhere may start with a user and a password, so we show no host for it.
_HOST = re.compile(r"https?://([A-Za-z0-9.-]+)(?::\d+)?(?:[/?#][^@]*)?")
_FETCHERS = ("curl", "wget")
_LONGEST_TARGET = 200


class TranscriptFormat(Protocol):
    """How to read one record of a host's transcript."""

    def fold(self, listing: Listing, record: Json) -> bool:
        """Apply the record to the agent's tool list, and return whether it was about that list."""

    def calls_in(self, record: Json) -> Iterator[ToolCall]:
        """Yield the tool calls that the agent made."""

    def results_in(self, record: Json) -> Iterator[tuple[str, str, bool]]:
        """Yield each result's call id, its text, and whether it is an error."""

    def prompt_in(self, record: Json) -> str | None:
        """Return the user's prompt, or None if the record is not one."""

    def cwd_in(self, record: Json) -> str:
        """Return the agent's working folder, or an empty string."""

    def batch_in(self, record: Json) -> str:
        """Return an id that calls share if they were sent together, or an empty string."""

    def time_in(self, record: Json) -> str:
        """Return the record's time in ISO 8601, or an empty string."""

    def permission_mode_in(self, record: Json) -> str:
        """Return the session's permission mode, or an empty string."""


# This counts the redirects from one program to one tool. It can't be a class, because `from` is a keyword.
Tally = TypedDict(
    "Tally", {"route": str, "from": str, "to": str, "replacement": str, "count": int, "examples": list[str]}
)


class ReplayReport(TypedDict):
    """The answer of `replay-transcripts --json`."""

    files: int
    calls: int
    redirects: int
    rewrites: int
    turns: int
    turnsWithRewrite: int
    advised: int
    brokenLines: int
    faults: int
    classes: dict[str, int]
    routes: dict[str, Cost]
    rules: list[Tally]


class Replay:
    """Replays transcripts one by one, and adds up what the hooks would have done.

    `request_in` makes the request for a session that started in the given folder, which may be unknown
    and then is empty. `healthy` pretends that just these servers were there.
    """

    def __init__(
        self,
        config: Config,
        transcripts: TranscriptFormat,
        request_in: Callable[[str], Request],
        view_host: ViewHost,
        healthy: list[str] | None,
        shows_commands: bool = False,
    ) -> None:
        self._config = config
        self._format = transcripts
        self._request_in = request_in
        self._view_host = view_host
        self._healthy = healthy
        self._shows_commands = shows_commands
        self._totals: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._rules: dict[tuple[str, str, str], Tally] = {}
        self._cost = _no_cost()
        self._costs: dict[str, Cost] = defaultdict(_no_cost)

    @property
    def by_route(self) -> Counter[str]:
        """How many calls each route has redirected, rewritten or asked about."""
        return Counter({name: cost["redirects"] + cost["rewrites"] for name, cost in self._costs.items()})

    def add_file(self, path: Path, advance: Callable[[int], None]) -> None:
        """Replay one transcript. `advance` is given the size of each line, for a progress bar."""
        self._totals["files"] += 1
        listing = empty_listing()
        session = None
        new_prompt = None
        mode = cwd = last_batch = ""
        seen_in_batch: set[str] = set()
        for record in self._records(path, advance):
            if self._format.fold(listing, record) and session:
                session.facts.forget_roster()
            mode = self._format.permission_mode_in(record) or mode
            cwd = self._format.cwd_in(record) or cwd
            if (prompt := self._format.prompt_in(record)) is not None:
                new_prompt = prompt

            # A host may write a message again each time that it changes, with the same calls in it.
            batch = self._format.batch_in(record)
            if not batch or batch != last_batch:
                seen_in_batch.clear()
            last_batch = batch or last_batch
            calls = [call for call in self._format.calls_in(record) if call.id not in seen_in_batch]
            seen_in_batch.update(call.id for call in calls if call.id)

            if calls:
                session = session or self._start_session(cwd, listing)
                session.move_to(cwd, self._format.time_in(record), batch)
                session.facts.request.caller.permission_mode = mode
                if new_prompt is not None:
                    session.start_turn(new_prompt)
                    new_prompt = None
                for call in calls:
                    self._add_call(call, session)
            for result in self._format.results_in(record):
                if session:
                    self._add_result(result, session)

    def report(self) -> ReplayReport:
        totals = self._totals
        return {
            "files": totals["files"],
            "calls": totals["calls"],
            "redirects": self._cost["redirects"],
            "rewrites": self._cost["rewrites"],
            "turns": self._cost["turns"],
            "turnsWithRewrite": self._cost["turnsWithRewrite"],
            "advised": totals["advised"],
            "brokenLines": totals["brokenLines"],
            "faults": totals["faults"],
            "classes": dict(self._classes.most_common()),
            "routes": dict(sorted(self._costs.items(), key=lambda pair: -pair[1]["turns"])),
            "rules": sorted(self._rules.values(), key=lambda rule: -rule["count"])[:_SHOWN_RULES],
        }

    def _records(self, path: Path, advance: Callable[[int], None]) -> Iterator[Json]:
        """Yield the records of a transcript. A line that is too long counts as one broken line."""
        was_cut = False
        with path.open("rb") as file:
            while line := file.readline(_MAX_LINE):
                advance(len(line))
                is_rest_of_a_line = was_cut
                was_cut = len(line) == _MAX_LINE
                if is_rest_of_a_line or not line.strip():
                    continue
                record = _parse(line)
                if isinstance(record, dict):
                    yield record
                else:
                    self._totals["brokenLines"] += 1

    def _start_session(self, cwd: str, listing: Listing) -> PastSession:
        request = self._request_in(cwd)
        view = self._view_host(request, self._config)
        return PastSession(PastFacts(request, self._config, view, self._healthy, listing))

    def _add_result(self, result: tuple[str, str, bool], session: PastSession) -> None:
        try:
            session.finish(*result)
        except Exception:
            self._totals["faults"] += 1

    def _add_call(self, call: ToolCall, session: PastSession) -> None:
        self._totals["calls"] += 1
        try:
            decision = session.propose(call)
        except Exception:
            self._totals["faults"] += 1  # A hook would have let this call through too.
            return
        self._classes.update(decision.classes)
        if not decision.classes:
            self._classes["none"] += 1
        if call.server and (system := self._config.system_of(call.server)):
            operation = tool_operation(call, system)
            if operation.verb == "read" and operation.stored is not None:
                note_read(session.facts.memory.session, call, operation)
        if decision.action == "advise":
            self._totals["advised"] += 1
        elif decision.action in ("redirect", "rewrite", "ask"):
            self._add_cost(decision, session)
            self._add_redirect(call, decision, session)

    def _add_cost(self, decision: Decision, session: PastSession) -> None:
        """Count a redirect, a rewrite or a question, both for its rule and for the whole replay."""
        for name, cost in (("", self._cost), (decision.route, self._costs[decision.route])):
            if decision.action == "rewrite":
                cost["rewrites"] += 1
                continue
            cost["redirects"] += 1
            if decision.action == "ask":
                continue  # The host asks the user, and the agent loses no turn.
            cost["turns"] += (name, "turn") not in session.counted
            session.counted.add((name, "turn"))
            if not decision.is_rewritable:
                cost["turnsWithRewrite"] += (name, "unspared") not in session.counted
                session.counted.add((name, "unspared"))

    def _add_redirect(self, call: ToolCall, decision: Decision, session: PastSession) -> None:
        program = decision.program
        if len(self._rules) >= _MAX_RULES:
            program = "others"
        better = decision.shown_tool
        rule = self._rules.setdefault(
            (decision.route, program, decision.replacement or better),
            {
                "route": decision.route,
                "from": program,
                "to": better,
                "replacement": decision.replacement,
                "count": 0,
                "examples": [],
            },
        )
        rule["count"] += 1
        if len(rule["examples"]) < _EXAMPLES_PER_RULE:
            example = self._example(call, decision, session)
            if example not in rule["examples"]:
                rule["examples"].append(example)

    def _example(self, call: ToolCall, decision: Decision, session: PastSession) -> str:
        if self._shows_commands and (command := call.command.strip()):
            return command
        return _outline(call, decision, session.facts)


def _no_cost() -> Cost:
    return Cost(redirects=0, rewrites=0, repeated=0, failed=0, turns=0, turnsWithRewrite=0)


def _parse(line: bytes) -> object:
    try:
        return orjson.loads(line.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError:
        # JavaScript writes half of a cut emoji as a lone surrogate, which orjson refuses.
        if b"\\ud" in line.lower():
            return read_object(line) or None
        return None


def _outline(call: ToolCall, decision: Decision, facts: LiveFacts) -> str:
    """Return the call's program and its target, such as `sed ... /project/app.py`.

    No pattern can recognise every password, so we don't look for one. We show only those parts of a call
    that are known to hold no content and no value.
    """
    target = decision.subject or _matched_target(call, decision, facts)
    if target.startswith("/") and not (_PLAIN_PATH.fullmatch(target) or os.path.lexists(target)):
        target = ""
    return f"{decision.program} ... {target[:_LONGEST_TARGET]}".rstrip()


def _matched_target(call: ToolCall, decision: Decision, facts: LiveFacts) -> str:
    """Return the file or the host in a call that a rule matched. Its other operands could be anything."""
    analysis, jobs = facts.find_jobs(call)
    job = next((job for job in jobs if job.route["operation"] == decision.route), None)
    if not isinstance(job, MatchedJob):
        return ""
    known_files = [path for work in analysis.local for path in work.paths]
    for path in job.paths:
        # Without a command line, the path comes from the argument in which a tool takes its file.
        if job.line is None or path in known_files or os.path.lexists(path):
            return path
    for url in job.matched.urls:
        if not _may_be_a_value(url, job) and (host := _HOST.fullmatch(url)):
            return host[1]
    return ""


def _may_be_a_value(url: str, job: MatchedJob) -> bool:
    """Return whether the URL follows an option, in a program whose job is not to fetch URLs."""
    if job.line is None or job.line.command.program in _FETCHERS:
        return False
    return any(word == url and before.startswith("-") for before, word in pairwise(job.line.command.words))
