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
    from router.policy.translate.to_command import Swap
    from router.shell.command import Command


class MatchedJob(Job):
    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts, found: Matched
    ) -> None:
        super().__init__(route, call, analysis, facts)
        self.found, self.line = found, found.line
        self.program = self.line.words if self.line else call.tool
        self.paths = found.paths
        self.why = route["message"].rstrip(". ") or f"this project prefers it for {route['operation']}"
        about = " ".join([self.line.words, *self.line.operands] if self.line else [*found.paths, *found.urls])
        self.targets = [f"{route['operation']}:{digest(about) if about else call.fingerprint()}"]
        self.others: list[MatchedJob] = []  # the call's other matches, whose swaps join this one's message
        self._swaps: dict[str, tuple[Swap | None, str]] = {}  # by the offer's command

    def exemption(self) -> tuple[str, tuple[str, str] | None] | None:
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
        from router.policy.swaps import obeys, runs

        if self.line is None or not (self.route["match"] and self.route["match"]["programs"]):
            return any(runs(command, rung["command"]) for command in self.analysis.commands)
        return obeys(self.line, rung)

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
        command = self._command_on(rung) if rung["command"] else ""
        if self.config.group_of(rung["tool"]) == self.config.group_of(self.call.tool):
            return [Offer(self.call.tool, "run-command", "shell", self._how(command, rung), command)]
        return self.shell_offer(rung, self._how(command, rung), command)

    def _command_on(self, rung: Rung) -> str:
        from router.policy.swaps import check_swappable, located, replacement_words, swap_of

        line = self.line
        command = located(replacement_words(rung, self.program), line.command.cwd if line else self.cwd, self)
        if line and (translation := rung["translations"].get(line.words)):
            from router.classify.command_line import read_line

            line = (
                read_line(line.command, line.words, translation["valued"], translation["stopsAtOperand"])
                or line
            )
            check_swappable(line, translation, self)
            self._swaps[command] = swap_of(line, command, translation, self)
        return command

    def _how(self, command: str, rung: Rung) -> str:
        if not command or (rung["how"] and not self.line):
            return rung["how"].replace("{}", command)
        run = f"Run `{command}` in place of `{self.program}`." if self.line else f"Run `{command}` instead."
        return f"{run} {rung['how'].replace('{}', command)}".strip()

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
        from router.policy.ladder import Ladder
        from router.policy.translate.to_command import with_swaps

        chosen = {self.line.command: (self, offer.command)}
        for job in self.others:
            is_open = (
                job.line
                and job.line.command not in chosen
                and self.facts.mode(job.route) in ("enforce", "strict")
            )
            best = Ladder(job).best if is_open and not job.exemption() else None
            if job.line and best and best.tool == offer.tool and best.command in job._swaps:
                chosen[job.line.command] = job, best.command
        pairs = dict.fromkeys(f"`{command}` in place of `{job.program}`" for job, command in chosen.values())
        if len(pairs) > 1:
            offer.how = f"Run {listed(pairs)}."
        swaps = [job._swaps[command] for job, command in chosen.values()]
        if doubt := next((doubt for swap, doubt in swaps if swap is None), ""):
            offer.how += f" Write the command yourself: {doubt}."
            return ""
        return with_swaps(shell_command(self.call, self.config), [swap for swap, _ in swaps if swap])
