"""The jobs of routes that have a match: users' own, and those of packs."""

from __future__ import annotations

from router.base.codec import digest
from router.base.words import listed
from router.classify.call import shell_command
from router.policy.decision import Offer
from router.policy.job import Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.matches import Matched
    from router.classify.work import Analysis
    from router.model.config import Route, Rung
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import Facts
    from router.policy.swaps import Swap
    from router.shell.command import Command

_SEARCHES = ("grep", "egrep", "fgrep", "rg")


class MatchedJob(Job):
    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts, found: Matched
    ) -> None:
        super().__init__(route, call, analysis, facts)
        self.found, self.line = found, found.line
        self.program = self.line.words if self.line else call.tool
        self.paths = found.paths
        if self.line and self.line.words in _SEARCHES and not self.line.has("-e", "--regexp", "-f", "--file"):
            self.paths = self.paths[
                1:
            ]  # The first operand is a pattern, even if it reads like `process.env`.
        self.why = route["message"].rstrip(". ") or f"this project prefers it for {route['operation']}"
        about = " ".join([self.line.words, *self.line.operands] if self.line else [*found.paths, *found.urls])
        self.targets = [f"{route['operation']}:{digest(about) if about else call.fingerprint()}"]
        if found.problem:
            self.notice = f"tool-router: the rule {route['operation']} lets some calls pass: {found.problem}."
        self.others: list[MatchedJob] = []  # the call's other matches, whose swaps join this one's message
        self._swaps: dict[str, tuple[Swap, str]] = {}  # by the offer's command, each with its rung's `how`
        self._best: list[Offer | None] = []  # the ladder's answer, once it has been asked

    def exemption(self) -> tuple[str, tuple[str, str] | None] | None:
        if self.found.problem:
            return f"the rule {self.route['operation']} was given up: {self.found.problem}", None
        source = self.line.command.stdin if self.line else None
        if (
            source
            and source.is_pipe
            and self.route["preferences"]
            and not (self.line and "xargs" in self.line.wrappers)
        ):
            return "it filters another command's output", None
        return None

    def is_at(self, rung: Rung) -> bool:
        if not rung["command"] or not self.analysis.commands:
            return super().is_at(rung)
        from router.policy.obeying import obeys, runs_replacement

        if self.line is None or not (self.route["match"] and self.route["match"]["programs"]):
            return runs_replacement(self.analysis.commands, rung["command"])
        return obeys(self.line, rung, self.analysis.commands)

    def has_match_for(self, command: Command) -> bool:
        return any(job.line and job.line.command is command for job in self.others)

    def is_apart_from(self, programs: set[str]) -> bool:
        return self.line is not None and self.line.command.program not in programs

    def own_commands(self) -> list[Command]:
        return [self.line.command] if self.line else self.analysis.commands

    def first_operand(self) -> str:
        return self.line.operands[0] if self.line and self.line.operands else ""

    def folder(self) -> str:
        return (self.line.command.cwd if self.line else "") or self.cwd

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) != "shell":
            from router.policy.tool_choice import tool_offers

            return tool_offers(rung, self.found, self)
        command, how = self._command_on(rung) if rung["command"] else ("", rung["how"].replace("{}", ""))
        if self.config.group_of(rung["tool"]) == self.config.group_of(self.call.tool):
            return [Offer(self.call.tool, "run-command", "shell", how, command)]
        return self.shell_offer(rung, how, command)

    def _command_on(self, rung: Rung) -> tuple[str, str]:
        """The replacement's words, and the sentences that tell the agent about it. Raises Skip."""
        from router.policy.ladder import check_file_conditions
        from router.policy.obeying import replacement_words
        from router.policy.swaps import located, plan_swap

        line = self.line
        check_file_conditions(rung["conditions"], self)
        command = located(replacement_words(rung, self.program), line.command.cwd if line else self.cwd, self)
        if line is None:
            return command, self._how_to_regenerate(rung, command) or f"Run `{command}` instead."
        if translation := rung["translations"].get(line.words):
            swap = plan_swap(line, command, translation, self, self._replacement_of)
            command = swap.command
            self._swaps[command] = swap, rung["how"].replace("{}", command)
        return (
            command,
            f"Run `{command}` in place of `{self.program}`. {rung['how'].replace('{}', command)}".strip(),
        )

    def _how_to_regenerate(self, rung: Rung, command: str) -> str:
        if lockfile := rung["conditions"]["lockfile"]:
            from router.policy.fit.lockfiles import advice_on_lockfile

            if advice := advice_on_lockfile(lockfile, command, self):
                return advice
        return rung["how"].replace("{}", command)

    def _best_offer(self) -> Offer | None:
        """What this job would be redirected to, if it came first."""
        if not self._best:
            from router.policy.ladder import Ladder

            is_open = self.facts.mode(self.route) in ("enforce", "strict") and not self.exemption()
            self._best.append(Ladder(self).best if is_open else None)
        return self._best[0]

    def _swap_for(self, command: Command) -> tuple[MatchedJob, Offer] | None:
        """The first job that swaps another command of this call, with its offer."""
        for job in self.others:
            offer = job._best_offer() if job.line and job.line.command is command else None
            if offer and offer.command in job._swaps:
                return job, offer
        return None

    def _replacement_of(self, command: Command) -> str:
        found = self._swap_for(command)
        return found[1].command if found else ""

    def prepare(self, offer: Offer) -> None:
        super().prepare(offer)
        if offer.acts_as == "editor" and self.analysis.local:
            from router.policy.local import LocalJob

            edit = LocalJob(self.route, self.call, self.analysis, self.facts)
            edit.check_editable()
            edit.prepare(offer)

    def values(self, offer: Offer) -> Arguments:
        if offer.acts_as != "shell":
            return offer.values
        text = self._swapped(offer) if offer.command else shell_command(self.call, self.config)
        if offer.tool != self.call.tool:
            return self.shell_values(text)
        return {"input": self.call.input | {"command": text}} if text else {}

    def _swapped(self, offer: Offer) -> str:
        """The call with every swap made; empty unless all are exact. The offer's text then names them all."""
        if offer.command not in self._swaps or self.line is None:
            return ""
        from router.policy.translate.to_command import with_stretches

        chosen = [(self, offer)]
        for command in self.analysis.commands:
            found = None if command is self.line.command else self._swap_for(command)
            if found and found[1].tool == offer.tool:
                chosen.append(found)
        swaps, notes = zip(*(job._swaps[each.command] for job, each in chosen), strict=True)
        pairs = dict.fromkeys(f"`{each.command}` in place of `{job.program}`" for job, each in chosen)
        sentences = [f"Run {listed(pairs)}.", *notes]
        if doubt := next((swap.doubt for swap in swaps if swap.doubt), ""):
            sentences += [f"Write the command yourself: {doubt}.", *(swap.hint for swap in swaps)]
        offer.how = " ".join(dict.fromkeys(filter(None, sentences)))
        if doubt:
            return ""
        return with_stretches(
            shell_command(self.call, self.config), [swap.stretch for swap in swaps if swap.stretch]
        )
