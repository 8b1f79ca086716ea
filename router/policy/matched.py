"""The job of a call that fits the `match` of a rule, be that a user's own rule or a pack's.

A rung of such a rule is either another command for the shell, which `swaps` plans, or another tool, which
`tool_choice` picks. When several commands of one call are swapped, the agent gets them in one suggestion.
"""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from router.config.rule_text import reason_for
from router.front.analysis import Analysis
from router.front.calls import BASH, Arguments, ToolCall
from router.front.classify.matches import Matched
from router.front.codec import digest
from router.front.config import FIRM_MODES
from router.front.shell.command import Command
from router.model.facts import Facts, below_project
from router.model.wording import listed
from router.policy.job import Exemption, Job, Offer
from router.policy.ladder import Ladder, check_file_conditions
from router.policy.local import LocalJob
from router.policy.swaps import Swap, located, plan_amendment, plan_swap, swapped_input
from router.policy.tool_choice import tool_offers
from router.rules.amendments import Amendment, amendment_of
from router.rules.generators import regenerates
from router.rules.replacements import (
    Stretch,
    is_found_by_runner,
    obeys,
    replacement_words,
    runs_replacement,
    with_stretches,
)

if TYPE_CHECKING:
    from router.model.config import Route, Rung

_GREPS = ("grep", "egrep", "fgrep", "rg")


class MatchedJob(Job):
    """One match of one rule: a simple command of the call (`line`), or else the call as a whole."""

    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts, matched: Matched
    ) -> None:
        super().__init__(route, call, analysis, facts)
        self.matched = matched
        self.line = line = matched.line
        self.paths = matched.paths
        self.doubt = matched.doubt
        if line is None:
            self.program = call.tool
            about = " ".join([*matched.paths, *matched.urls])
        else:
            self.program = line.words
            about = " ".join([line.words, *line.operands])
            if line.words in _GREPS and not line.has("-e", "--regexp", "-f", "--file"):
                # The first operand is a pattern, even if it reads like a file, as `process.env` does.
                self.paths = self.paths[1:]
        operation = route["operation"]
        self.targets = [f"{operation}:{digest(about) if about else call.fingerprint()}"]
        self.why = reason_for(route, facts.host.spell)
        if matched.problem:
            self.notice = f"tool-router: the rule {operation} lets some calls pass: {matched.problem}."
        self.others: list[MatchedJob] = []  # All the call's matches, whose swaps join this one's message.
        # For the command of each offer, its swap and what its rung's `how` says about it.
        self._swaps: dict[str, tuple[Swap, str]] = {}

    def exemption(self) -> Exemption | None:
        if self.matched.problem:
            return Exemption(f"the rule {self.route['operation']} was given up: {self.matched.problem}")
        if self.spares_committed_files:
            return Exemption("the rule is about committed files, and the call touches none")
        is_swap = self.route["preferences"] and self.route["mode"] not in FIRM_MODES
        if self.line and is_swap and "xargs" not in self.line.wrappers:
            stdin = self.line.command.stdin
            if stdin and stdin.is_pipe and not self.is_requirement():
                return Exemption("it filters another command's output")
        return None

    @cached_property
    def _amendments(self) -> dict[str | None, Amendment]:
        """By its command, the change that a rung makes to the matched command, if it keeps that command."""
        match = self.route["match"]
        # A rule that tests the arguments is about words that we would not know to take out.
        if self.line is None or not match or not match["programs"] or match["arguments"]:
            return {}
        amendments: dict[str | None, Amendment] = {}
        for rung in self.route["preferences"]:
            translation = rung["translations"].get(self.line.words)
            if not translation or translation["flags"] or not translation["takesArguments"]:
                continue  # The rule's author has said which words carry over.
            replacement = replacement_words(rung, self.line.words)
            if amendment := amendment_of(self.line.words, replacement, self.config.flags):
                amendments[rung["command"]] = amendment
        return amendments

    def is_requirement(self) -> bool:
        return super().is_requirement() or bool(self._amendments)

    @cached_property
    def spares_committed_files(self) -> bool:
        """Whether the rule is only about committed files, and none of the files that it matched is one."""
        match = self.route["match"]
        if not match or match["files"] != "existing" or not self.matched.paths:
            return False
        self.paths = self.facts.disk.committed_among(self.matched.paths)
        return not self.paths

    def is_at(self, rung: Rung) -> bool:
        commands = self.analysis.commands
        if not rung["command"] or not commands:
            return super().is_at(rung)
        if self.line and (amendment := self._amendments.get(rung["command"])):
            return amendment.is_made(amendment.line_of(self.line, self.config.flags), commands)
        if self.line and self.route["match"] and self.route["match"]["programs"]:
            return obeys(self.line, rung, commands, self.config)
        if self._protects_files():
            matched = self.matched
            return regenerates(commands, matched.changing, matched.reading, rung["command"], self.config)
        return runs_replacement(commands, rung["command"], self.config)

    def _protects_files(self) -> bool:
        match = self.route["match"]
        return bool(match and match["writes"] and not match["editsOnly"])

    def note_on(self, offer: Offer) -> str:
        return self._swaps[offer.command][1]

    def has_match_for(self, command: Command) -> bool:
        return any(job.line and job.line.command is command for job in self.others)

    def is_apart_from(self, programs: set[str]) -> bool:
        return self.line is not None and self.line.command.program not in programs

    def own_commands(self) -> list[Command]:
        if self.line:
            return [self.line.command]
        return self.analysis.commands

    def arguments(self) -> Sequence[str]:
        if self.line:
            return self.line.arguments
        return []

    def first_operand(self) -> str:
        if self.line and self.line.operands:
            return self.line.operands[0]
        return ""

    def folder(self) -> str:
        if self.line and self.line.command.cwd:
            return self.line.command.cwd
        return self.cwd

    def as_run_by(self, words: str, with_own_words: bool = True) -> ToolCall:
        """Return the call with other words in place of the matched ones, to try rules on.

        Without `with_own_words`, the call ends there. It is empty if the matched words have no place in it.
        """
        text = ""
        if self.line and (first := self.line.argv[0].span) and (last := self.line.argv[-1].span):
            text = self.call.command[: first[0]] + words
            if with_own_words:
                text += f" {shlex.join(self.arguments())}{self.call.command[last[1] :]}"
        return ToolCall(BASH, {"command": text})

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) != "shell":
            return tool_offers(rung, self.matched, self)
        if rung["command"]:
            command, how = self._replacement_on(rung)
        else:
            command, how = "", rung["how"].replace("{}", "")
        if self.config.group_of(rung["tool"]) == self.config.group_of(self.call.tool):
            offer = Offer(self.call.tool, "run-command", "shell", how, command)
            offer.frees_nothing = rung["command"] in self._amendments
            if command in self._swaps:
                offer.swapped_input = swapped_input(self._swaps[command][0].stretches, self)
        else:
            (offer,) = self.shell_offer(rung, how, command)
        if command:
            offer.words = replacement_words(rung, self.program)
        return [offer]

    def _replacement_on(self, rung: Rung) -> tuple[str, str]:
        """Return the rung's command, and the sentences that tell the agent about it. Raises Skip."""
        check_file_conditions(rung["conditions"], self)
        words = replacement_words(rung, self.program)
        if self.line is None:
            command = located(words, self.cwd, self)
            return command, self._how_to_regenerate(rung, command) or f"Run `{command}` instead."
        if amendment := self._amendments.get(rung["command"]):
            command = words  # It runs the agent's own program, so there is nothing to look for.
            swap = plan_amendment(self.line, amendment, self)
            note = rung["how"].replace("{}", command)
            self._swaps[command] = swap, f"{swap.loss} {note}".strip()
        else:
            command = words
            if not is_found_by_runner(self.line, words, self):
                command = located(words, self.line.command.cwd, self)
            if translation := rung["translations"].get(self.line.words):
                swap = plan_swap(self.line, command, translation, self, self._replacement_of)
                command = swap.command
                self._swaps[command] = swap, rung["how"].replace("{}", command)
        how = rung["how"].replace("{}", command)
        return command, f"Run `{command}` in place of `{self.program}`. {how}".strip()

    def _how_to_regenerate(self, rung: Rung, command: str) -> str:
        if lockfile := rung["conditions"]["lockfile"]:
            from router.policy.fit.lockfiles import advice_on_lockfile  # A search must not wait for `fit`.

            if advice := advice_on_lockfile(lockfile, command, self):
                return advice
        match = self.route["match"]
        if not rung["how"] and self.paths and match and match["writes"] and not match["reads"]:
            name = below_project(self.paths[0], self.facts).removeprefix("/")
            return (
                f"`{name}` is generated, so don't change it by hand. Make any change in its source, "
                f"and then run `{command}`."
            )
        return rung["how"].replace("{}", command)

    @cached_property
    def best_offer(self) -> Offer | None:
        """What this job would be redirected to, if it were the call's first."""
        if self.facts.mode(self.route) not in ("enforce", "strict", "never") or self.exemption():
            return None
        return Ladder(self).best

    def _swap_for(self, command: Command) -> tuple[MatchedJob, Offer] | None:
        """Return the first job that swaps this command of the call, with its offer."""
        for job in self.others:
            if job.line and job.line.command is command:
                offer = job.best_offer
                if offer and offer.command in job._swaps:
                    return job, offer
        return None

    def _replacement_of(self, command: Command) -> str:
        """Return the words that a command of the call is swapped for, or an empty string if it stays."""
        if swapped := self._swap_for(command):
            return swapped[1].command
        return ""

    def prepare(self, offer: Offer) -> None:
        super().prepare(offer)
        if offer.acts_as == "editor" and self.analysis.local:
            edit = LocalJob(self.route, self.call, self.analysis, self.facts)
            edit.check_editable()
            edit.prepare(offer)

    def values(self, offer: Offer) -> Arguments:
        if offer.acts_as != "shell":
            return offer.values
        text = self.call.command
        if offer.command:
            text = self._swapped_call(offer)
        if offer.tool != self.call.tool:
            return self.shell_values(text)
        if not text:
            return {}
        return {"input": self.call.input | {"command": text}}

    def _swapped_call(self, offer: Offer) -> str:
        """Return the call's text with every swap made, or an empty string unless all of them are exact.

        This also rewrites the offer's sentences, so that they name every swap.
        """
        if offer.command not in self._swaps or self.line is None:
            return ""
        chosen = [(self, offer)]
        for command in self.analysis.commands:
            if command is not self.line.command:
                swapped = self._swap_for(command)
                if swapped and swapped[1].tool == offer.tool:
                    chosen.append(swapped)
        chosen += self._further_amendments(chosen)
        swaps, notes = zip(*(job._swaps[own.command] for job, own in chosen), strict=True)
        pairs = dict.fromkeys(f"`{own.command}` in place of `{job.program}`" for job, own in chosen)
        sentences = [f"Run {listed(pairs)}.", *notes]
        doubts = [swap.doubt for swap in swaps if swap.doubt]
        if doubts:
            sentences += [f"Write the command yourself: {doubts[0]}.", *(swap.hint for swap in swaps)]
        offer.how = " ".join(sentence for sentence in dict.fromkeys(sentences) if sentence)
        if doubts:
            return ""
        offer.swaps = list(chosen)
        return with_stretches(self.call.command, [stretch for swap in swaps for stretch in swap.stretches])

    def _further_amendments(self, chosen: list[tuple[MatchedJob, Offer]]) -> list[tuple[MatchedJob, Offer]]:
        """Return what other rules change in the commands that are amended,
        so that one call obeys them all.
        """
        amended = [job for job, offer in chosen if job._swaps[offer.command][0].is_amendment]
        commands = [command for job in amended for command in job.own_commands()]
        made: list[Stretch] = [
            each for job, offer in chosen for each in job._swaps[offer.command][0].stretches
        ]
        further = []
        for job in self.others:
            if job in amended or not job._amendments or job.own_commands()[0] not in commands:
                continue
            offer = job.best_offer
            if offer is None or not offer.frees_nothing:
                continue
            stretches = job._swaps[offer.command][0].stretches
            if stretches and not any(new.clashes_with(old) for new in stretches for old in made):
                further.append((job, offer))
                made += stretches
        return further
