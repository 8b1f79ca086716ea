"""Run past sessions through the live decision path, with no state read or written.

The agent of a transcript never saw our redirects, so each call is judged as a first attempt.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import orjson

from router.base.codec import Json, as_text, read_object
from router.base.credentials import may_hold_credential
from router.classify.call import ToolCall, shell_command
from router.classify.systems import tool_operation
from router.classify.work import CLOUD
from router.config.compiled import Config
from router.dry_run import DryWorld
from router.health.cache import empty_listing
from router.host import transcript
from router.host.payload import Session
from router.pipeline import judge
from router.policy.decision import ADVISE, REDIRECT, Decision
from router.policy.downloads import note_read
from router.state.folders import Folders
from router.state.store import Store, add_bounded

_MAX_LINE = 32 << 20
_MAX_RULES, _SHOWN_RULES = 1000, 10
_EXAMPLES_PER_RULE = 3
_EXAMPLE_LENGTH = 120
_MAX_REMEMBERED = 1000


class _PastWorld(DryWorld):
    """One transcript's world: its own tool list as it stood at each call, and an empty memory."""

    def __init__(self, config: Config, cwd: str, listing: Json, healthy: list[str] | None) -> None:
        super().__init__(config, Session({"cwd": cwd}, cwd), Folders(cwd), time.time(), healthy)
        self.store = Store("", dry=True)
        self.remembers = self.sees_files = False
        self._listing = listing

    def listing(self) -> Json:
        return self._listing

    def mode(self, route: Json | None) -> str:
        mode = super().mode(route)
        return "enforce" if mode == "shadow" else mode


class Replay:
    def __init__(self, config: Config, project: str, healthy: list[str] | None) -> None:
        self._config, self._project, self._healthy = config, project, healthy
        self._totals: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._rules: dict[tuple[str, str, str], Json] = {}

    def add_file(self, path: Path, advance: Callable[[int], None]) -> None:
        self._totals["files"] += 1
        listing, world = empty_listing(), None
        with path.open("rb") as file:
            for record in self._records(file, advance):
                if transcript.fold(listing, record) and world:
                    world.forget_roster()
                for payload in transcript.calls_in(record):
                    cwd = as_text(payload["cwd"]) or self._project
                    world = world or _PastWorld(self._config, cwd, listing, self._healthy)
                    world.caller.cwd = world.place.cwd = cwd
                    self._add_call(ToolCall(payload["tool_name"], payload["tool_input"]), world)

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

    def _add_call(self, call: ToolCall, world: _PastWorld) -> None:
        self._totals["calls"] += 1
        try:
            decision = judge(call, world)
        except Exception:
            self._totals["faults"] += 1  # as in a hook, the call would have gone through
            return
        self._classes.update(decision.classes or ["none"])
        if decision.advice:
            add_bounded(world.session["advised"], decision.advice, _MAX_REMEMBERED)
        if call.server and (system := self._config.system_of(call.server)):
            operation = tool_operation(call, system)
            if operation.verb == "read" and operation.stored is not None:
                note_read(world.session, call, operation)
        self._totals["advised"] += decision.action == ADVISE
        if decision.action == REDIRECT:
            self._add_redirect(call, decision)

    def _add_redirect(self, call: ToolCall, decision: Decision) -> None:
        self._totals["redirects"] += 1
        key = (decision.route, decision.program if len(self._rules) < _MAX_RULES else "others", decision.tool)
        rule = self._rules.setdefault(
            key, {"route": key[0], "from": key[1], "to": key[2], "count": 0, "examples": []}
        )
        rule["count"] += 1
        if len(rule["examples"]) < _EXAMPLES_PER_RULE:
            add_bounded(rule["examples"], self._example(call, decision), _EXAMPLES_PER_RULE)

    def _example(self, call: ToolCall, decision: Decision) -> str:
        """A command's first line, unless it may hold a credential or a secret file's content."""
        line = shell_command(call, self._config).strip().partition("\n")[0]
        if not line or decision.is_private or CLOUD in decision.classes or may_hold_credential(line):
            line = f"{decision.program} ... {decision.subject}"
        return line[:_EXAMPLE_LENGTH]

    def report(self) -> Json:
        totals = {
            key: self._totals[key]
            for key in ("files", "calls", "redirects", "advised", "brokenLines", "faults")
        }
        rules = sorted(self._rules.values(), key=lambda rule: -rule["count"])[:_SHOWN_RULES]
        return {**totals, "classes": dict(self._classes.most_common()), "rules": rules}


def _parse(line: bytes) -> object:
    try:
        return orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        # JavaScript writes half of a cut emoji as a lone surrogate, which orjson refuses.
        return read_object(line) or None if b"\\ud" in line.lower() else None
