"""The jobs of users' own routes."""

from __future__ import annotations

from router.base.codec import digest
from router.base.paths import absolute
from router.base.words import words_of
from router.classify.call import read_input, shell_command
from router.model.tools import split_tool
from router.policy.decision import Offer, Skip
from router.policy.job import Job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.matches import Matched
    from router.classify.work import Analysis
    from router.model.config import Route, Rung
    from router.model.tools import Arguments, ToolCall
    from router.policy.facts import Facts

# These mean one thing to grep and another to the host's search tool.
_DIALECT_LETTERS = frozenset("\\(){}+?|")


class MatchedJob(Job):
    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts, found: Matched
    ) -> None:
        super().__init__(route, call, analysis, facts)
        self.found = found
        self.program = " ".join(found.words) or call.tool
        self.paths = found.paths
        self.why = route["message"].rstrip(". ") or f"this project prefers it for {route['operation']}"
        about = " ".join([*found.words, *found.operands] if found.command else [*found.paths, *found.urls])
        self.targets = [f"{route['operation']}:{digest(about) if about else call.fingerprint()}"]

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) == "shell":
            command = self.command_on(rung)
            how = f"Run `{command}` in place of `{self.program}`." if command else ""
            if self.config.group_of(rung["tool"]) == self.config.group_of(self.call.tool):
                return [Offer(self.call.tool, "run-command", "shell", how, command)]
            return self.shell_offer(rung, how, command)
        matched = self.found.command
        if matched and (self.analysis.compound or not matched.plain):
            raise Skip("can't do the job: the command is part of a longer one, or needs the shell")
        offers = [offer for tool in self._closest_first(self.tools_on(rung)) if (offer := self._offer(tool))]
        if not offers:
            raise Skip("can't do the job: it doesn't take these operands, or make this kind of change")
        return offers

    def _closest_first(self, tools: list[str]) -> list[str]:
        asked = set(words_of(" ".join(self.found.operands[:2])))
        return sorted(tools, key=lambda tool: -len(asked.intersection(words_of(split_tool(tool)[1]))))

    def _offer(self, tool: str) -> Offer | None:
        entry = self.config.tool(tool)
        task = next(iter(entry["arguments"]), "")
        if entry["sideEffects"] == "none" and (self.analysis.cloud or self.analysis.local):
            return None
        if entry["role"] == "editor":
            proposed = read_input(self.call, self.config)[0]
            if self.analysis.local and not self.found.command and proposed not in entry["capabilities"]:
                return None
            if self.analysis.local and self.found.command:
                proposed = "create-file" if self.analysis.local[0].action == "write" else "edit-file"
            task = proposed if proposed in entry["arguments"] or self.analysis.local else task
        slots = list(entry["arguments"].get(task, {}).values())
        if self.found.command and "$path" in slots:
            most = 2 if "$pattern" in slots else 1
            if not 1 <= len(self.found.operands) <= most:
                return None
        return Offer(tool, task, entry["role"])

    def prepare(self, offer: Offer) -> None:
        super().prepare(offer)
        if offer.acts_as == "editor" and self.analysis.local:
            from router.policy.local import LocalJob

            edit = LocalJob(self.route, self.call, self.analysis, self.facts)
            edit.check_editable()
            edit.prepare(offer)

    def values(self, offer: Offer) -> Arguments:
        found, command = self.found, self.found.command
        if offer.acts_as == "editor" and self.analysis.local:
            return offer.values
        if offer.acts_as == "shell":
            return self._shell_values(offer)
        if command is None:
            return (
                read_input(self.call, self.config)[1]
                | self._first("path", found.paths)
                | self._first("url", found.urls)
            )
        operands, letters = found.operands, "".join(found.flags)
        values = self._first("url", found.urls)
        if "$pattern" in self.config.tool(offer.tool)["arguments"].get(offer.task, {}).values():
            pattern, *operands = operands
            operands = operands or ["."]
            values |= {"output": "content"} | ({"ignoreCase": True} if "i" in letters else {})
            if "E" in letters or not _DIALECT_LETTERS.intersection(pattern):
                values["pattern"] = pattern
        return values | self._first("path", [absolute(word, command.cwd or self.cwd) for word in operands])

    def _shell_values(self, offer: Offer) -> Arguments:
        text, command = shell_command(self.call, self.config), self.found.command
        if offer.command:
            is_spelled_out = (
                command and command.text.startswith(self.program) and text.count(self.program) == 1
            )
            text = text.replace(self.program, offer.command) if is_spelled_out else ""
        if offer.tool != self.call.tool:
            return self.shell_values(text)
        return {"input": self.call.input | {"command": text}} if text else {}

    @staticmethod
    def _first(name: str, items: list[str]) -> Arguments:
        return {name: items[0]} if items else {}
