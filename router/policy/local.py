"""Changing files (T2)."""

from __future__ import annotations

from router.classify.call import shell_command
from router.policy.decision import Offer, Skip
from router.policy.job import MAX_TARGETS, Job
from router.state.memory import file_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.work import Analysis, LocalWork
    from router.policy.facts import Facts

_UNCHANGED = "// ... existing code ..."


class LocalJob(Job):
    why = "it is the preferred way to change files here"

    def __init__(self, route: Json, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.work = analysis.local[0]
        self.program = self.work.program
        self.paths = list(dict.fromkeys(path for work in analysis.local for path in work.paths))
        self.subject = self.paths[0] if self.paths else ""
        self.files = self.paths[:MAX_TARGETS]
        self.targets = [file_target(path) for path in self.files] or [
            f"files:{self.program}:{facts.place.cwd}"
        ]

    def manual_steps(self) -> str:
        return f"to make the change to {self.subject or 'the files'} by hand, and show them the change"

    def offers(self, rung: Json) -> list[Offer]:
        if self.role_of(rung) == "shell":
            runtime = rung["conditions"]["runtime"]
            if runtime and not self.is_written_for(runtime):
                raise Skip(f"the call would have to be rewritten for {runtime}")
            return self.shell_offer(rung)
        if reason := next((work.needs_shell for work in self.analysis.local if work.needs_shell), ""):
            raise Skip(f"can't do the job: {reason}")
        offers = self._editors(rung, self.work)
        if not all(self._editors(rung, work) for work in self.analysis.local[1:]) or not offers:
            raise Skip("can't do the job: it has no tool for this kind of file or change")
        return offers

    def _editors(self, rung: Json, work: LocalWork) -> list[Offer]:
        # The user put an uncatalogued tool on this route, so it is taken to edit files.
        return [
            Offer(tool, task, "editor")
            for task in self._tasks(work)
            for tool in self.tools_on(rung)
            if task in self.config.tool(tool)["capabilities"] or not self.config.is_catalogued(tool)
        ]

    def _tasks(self, work: LocalWork) -> list[str]:
        path = work.paths[0]
        if path.endswith(".ipynb"):
            return ["create-notebook" if work.action == "write" else "edit-notebook"]
        if work.action == "append":
            return ["append-file", "edit-file"] if self.facts.exists(path) else ["create-file"]
        return ["create-file" if work.action == "write" else "edit-file"]

    def values(self, offer: Offer) -> Json:
        if offer.acts_as == "shell":
            return self.shell_values(shell_command(self.call, self.config))
        work = self.work
        values: Json = {"path": work.paths[0]}
        if any(work.paths[0] in other.paths for other in self.analysis.local[1:]):
            return values  # the first of several changes to a file would pass for all of them
        if offer.task != "edit-file":
            values["instruction"] = "Write the file with this content"
            if work.content is not None:
                values["content"] = work.content
        elif work.replacement:
            values |= self._replacement(work.paths[0], *work.replacement)
        return values

    def _replacement(self, path: str, old: str, new: str, everywhere: bool) -> Json:
        from_editor = not self.analysis.commands
        count = 1
        if everywhere or not from_editor:
            text = self.facts.read_text(path) or ""
            count = text.count(old)
            # sed without g changes the first on every line, which is all of them unless a line has two.
            if not everywhere and any(line.count(old) > 1 for line in text.split("\n")):
                return {}
        values: Json = {"old": old, "new": new}
        if everywhere or count > 1:
            values["all"] = True
        if count > 1:
            values["count"] = count
        if len(old) + len(new) <= 120 and "\n" not in old + new:
            values["instruction"] = f"Replace {'every ' if 'all' in values else ''}`{old}` with `{new}`"
        if from_editor and new and "all" not in values:
            values["sketch"] = f"{_UNCHANGED}\n{new}\n{_UNCHANGED}"
        return values
