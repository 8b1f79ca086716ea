"""Show the user what `import-rules` has proved and dropped, and let them choose what to keep."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import typer

from router.cli.output import say
from router.config.packs import shipped_packs
from router.config.rule_text import rule_in_words
from router.front.codec import Json, as_object, as_text
from router.front.config import Config
from router.importing.drafts import Draft
from router.importing.proving import Verdict
from router.reports.examples import shown_call

_INDENT = "     "


@dataclass
class Review:
    verdicts: list[Verdict]
    draft: Draft
    config: Config  # As it would be with all that is proved.
    past_stops: Counter[str] | None  # By route. It is None if the project has no past sessions.

    def _with_outcome(self, outcome: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.outcome == outcome]

    def as_json(self, written: list[Verdict], dry_run: bool) -> Json:
        return {
            "accepted": list(map(self._accepted_entry, self._with_outcome("accepted"))),
            "rejected": list(map(_dropped_entry, self._with_outcome("rejected"))),
            "skipped": list(map(_dropped_entry, self._with_outcome("skipped"))),
            "unenforceable": self.draft.unenforceable,
            "ignoredKeys": self.draft.ignored,
            "written": bool(written),
            "dryRun": dry_run,
        }

    def _accepted_entry(self, verdict: Verdict) -> Json:
        entry: Json = {"operation": verdict.name, "kind": verdict.kind}
        if verdict.kind == "pack":
            routes = [route for route in self.config.routes.values() if route["pack"] == verdict.name]
            entry["rule"] = f"{shipped_packs()[verdict.name].summary}."
        else:
            routes = [self.config.routes[verdict.name]]
            entry["rule"] = rule_in_words(routes[0])
            entry["mode"] = self.config.mode_of(routes[0])
            entry["message"] = routes[0]["message"]
            entry["source"] = verdict.route["source"]
            entry["suggests"] = verdict.suggests
        names = [route["operation"] for route in routes if route["mode"] != "off"]
        examples = [each for name in names for each in self.config.examples[name] if not each["passes"]]
        entry["stops"] = next(map(shown_call, examples), "")
        entry["pastCalls"] = None
        if self.past_stops is not None:
            entry["pastCalls"] = sum(self.past_stops[name] for name in names)
        entry["turnsOff"] = [{"operation": name, "reason": why} for name, why in verdict.turns_off.items()]
        return entry

    def show(self) -> None:
        """Print the proved rules with their numbers, and then all that is left out."""
        proved = self._with_outcome("accepted")
        say(f"Proved: {len(proved)} of {len(self.verdicts)} drafted.", "bold")
        for number, verdict in enumerate(proved, 1):
            self._show_proved(number, verdict)
        for outcome, title in (("skipped", "Already decided"), ("rejected", "Rejected")):
            if dropped := self._with_outcome(outcome):
                say(f"\n{title}", "bold")
            for verdict in dropped:
                _line(f"  {_label(verdict)}: {verdict.reason}")
                if outcome == "rejected":
                    _show_source(_source_of(verdict))
        if self._with_outcome("rejected"):
            say("  If a rejected rule is right all the same, write it with `tool-router add-route`.", "dim")
        if self.draft.unenforceable:
            say("\nStated, but no rule can enforce it", "bold")
        for entry in self.draft.unenforceable:
            _line(f'  {entry["source"]["file"]}: "{entry["source"]["quote"]}"')
            _line(f"{_INDENT}{entry['reason']}", "dim")

    def _show_proved(self, number: int, verdict: Verdict) -> None:
        entry = self._accepted_entry(verdict)
        say()
        _line(f"{number:>3}. {_label(verdict)}: {entry['rule']}", "bold")
        if verdict.kind == "rule":
            _show_source(entry["source"])
            # The agent will read these words, so the user must see them first.
            route = self.config.routes[verdict.name]
            for words in filter(None, [route["message"], *(rung["how"] for rung in route["preferences"])]):
                _line(f"{_INDENT}Tells the agent: {words}")
            if route["mode"] == "strict":
                say(f"{_INDENT}Repeating the call won't lift it, as long as the agent has the replacement.")
        _line(f"{_INDENT}Stops: {entry['stops']}")
        if verdict.suggests:
            _line(f"{_INDENT}Suggests: {verdict.suggests}")
        if entry["pastCalls"] is not None:
            say(f"{_INDENT}Calls that it would have stopped in past sessions: {entry['pastCalls']}")
        for reason in verdict.turns_off.values():
            _line(f"{_INDENT}Turns off a pack's rule: {reason}", "yellow")
        if verdict.was_removed:
            say(f"{_INDENT}You removed this after an earlier import.", "yellow")

    def choose(self) -> list[Verdict]:
        """Ask which of the proved rules to keep, until the answer is clear."""
        proved = self._with_outcome("accepted")
        say()
        while True:
            answer = typer.prompt("Keep which? all, none, or numbers such as 1 3-5", default="none", err=True)
            numbers = _numbers_in(answer, len(proved))
            if numbers is not None:
                return [verdict for number, verdict in enumerate(proved, 1) if number in numbers]
            typer.echo(f"Answer all, none, or numbers from 1 to {len(proved)}.", err=True)

    def show_result(self, written: list[Verdict], is_decided: bool) -> None:
        if written:
            say(f"Imported: {', '.join(map(_label, written))}.")
            say("`tool-router list-routes` shows your rules, and `remove-route NAME` takes one away.")
        elif is_decided or not self._with_outcome("accepted"):
            say("\nNothing was changed.")
        else:
            say("\nNothing was changed. Choose in a terminal, or pass --yes to accept all that is proved.")


def _numbers_in(answer: str, count: int) -> set[int] | None:
    """Return the numbers that an answer chooses, or None if it makes no sense."""
    answer = answer.strip().lower()
    if answer in ("all", "a", "yes", "y"):
        return set(range(1, count + 1))
    if answer in ("none", "no", "n"):
        return set()
    numbers: set[int] = set()
    for word in answer.replace(",", " ").split():
        span = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", word)
        if not span:
            return None
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= count:
            return None
        numbers.update(range(first, last + 1))
    return numbers or None


def _label(verdict: Verdict) -> str:
    if verdict.kind == "pack":
        return f"the pack {verdict.name}"
    return verdict.name


def _source_of(verdict: Verdict) -> Json:
    source = as_object(verdict.drafted.get("source"))
    return {"file": as_text(source.get("file")), "quote": as_text(source.get("quote"))}


def _dropped_entry(verdict: Verdict) -> Json:
    entry: Json = {"operation": verdict.name, "kind": verdict.kind, "reason": verdict.reason}
    if verdict.kind == "rule":
        entry["source"] = _source_of(verdict)
    return entry


def _show_source(source: Json) -> None:
    if source["quote"]:
        _line(f'{_INDENT}{source["file"]}: "{source["quote"]}"')


def _line(text: str, style: str = "") -> None:
    """Print untrusted text on one line, so that it can't pose as a further line of ours."""
    say(re.sub(r"\s*[\r\n\u2028\u2029]\s*", " ", text), style)
