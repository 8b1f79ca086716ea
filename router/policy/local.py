"""Changing files."""

from __future__ import annotations

from router.base.paths import absolute, is_inside, parent
from router.classify.call import read_input, shell_command
from router.classify.work import Unsure
from router.model.tools import BASH, split_tool
from router.policy.decision import Offer, Skip
from router.policy.job import MAX_TARGETS, Job
from router.state.memory import file_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Analysis, Premises
    from router.model.config import Route, Rung
    from router.model.tools import Arguments, ToolCall
    from router.policy.edits import FileEdit
    from router.policy.facts import Facts

_TASKS = ("append-file", "edit-file", "create-file", "edit-notebook", "create-notebook")


class LocalJob(Job):
    why = "it is the preferred way to change files here"

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.program = analysis.local[0].program
        self.paths = list(dict.fromkeys(path for work in analysis.local for path in work.paths))
        self.subject = self.paths[0] if self.paths else ""
        self.files = self.paths[:MAX_TARGETS]
        self.targets = [file_target(path) for path in self.files] or [f"files:{self.program}:{self.cwd}"]
        self._edits: list[FileEdit] = []

    def manual_steps(self) -> str:
        return f"to make the change to {self.subject or 'the files'} by hand, and show them the change"

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) == "shell":
            runtime = rung["conditions"]["runtime"]
            if runtime and not self.is_written_for(runtime):
                raise Skip(f"the call would have to be rewritten for {runtime}")
            return self.shell_offer(rung)
        self.check_editable()
        is_notebook = self.subject.endswith(".ipynb")
        action = self.analysis.local[0].action
        tasks = _TASKS[3:] if is_notebook else _TASKS[:3]
        first = {"write": "create", "change": "edit"}.get(action, action)
        offers = [
            Offer(tool, task, "editor")
            for task in sorted(tasks, key=lambda task: not task.startswith(first))
            for tool in self.tools_on(rung)
            if self._can(tool, task)
        ]
        if not offers:
            raise Skip("can't do the job: it has no tool for this kind of file or change")
        return offers

    def check_editable(self) -> None:
        if reason := next((work.needs_shell for work in self.analysis.local if work.needs_shell), ""):
            raise Skip(f"can't do the job: {reason}")

    def _can(self, tool: str, task: str) -> bool:
        # The user put an uncatalogued tool on this route, so it is taken to edit files.
        is_known = self.config.is_catalogued(tool)
        is_named = any(self.config.canonical(tool) in rung["tools"] for rung in self.route["preferences"])
        is_server_known = self.config.server_key(split_tool(tool)[0]) in self.config.tools_by_server
        return task in self.config.tool(tool)["capabilities"] if is_known else is_named or not is_server_known

    def prepare(self, offer: Offer) -> None:
        if offer.acts_as == "shell":
            super().prepare(offer)
            if offer.tool != BASH and any(self.facts.disk.view_file(path).is_raw for path in self.files):
                raise Skip("can't do the job: the file is not UTF-8, and this shell's locale may differ")
            return
        try:
            offer.values = self._values(offer)
        except Unsure as doubt:
            raise Skip(f"can't do the job: {doubt}") from None

    def values(self, offer: Offer) -> Arguments:
        if offer.acts_as == "shell":
            return self.shell_values(shell_command(self.call, self.config))
        return offer.values

    def _values(self, offer: Offer) -> Arguments:
        """Every value when this one call does it all; otherwise the agent writes the calls itself."""
        from router.policy.messages import can_show

        first, *others = self._file_edits()
        tool = self.config.tool(offer.tool)
        if offer.task not in first.tasks():
            raise Unsure("it has no tool for this kind of file or change")
        for edit in () if split_tool(offer.tool)[0] else (first, *others):
            if limit := self.facts.host.editor_limit(edit.before, edit.after, edit.path):
                raise Unsure(limit)
        values = first.values(tool, offer.task)
        if not first.view and not self.facts.host.knows_folder:
            first.check_unaided(tool)
            return {}
        is_source_shell = bool(self.analysis.commands)
        if is_source_shell and first.action != "change" and not self._has_folder(first):
            offer.how = "The file's folder is not there, so check the path first."
            first.check_unaided(tool)
            return {}
        if first.is_idle or (first.action == "change" and first.view and first.before is None):
            offer.how = (
                f"The {'text to replace' if first.is_idle else 'file'} is not there, so check that first."
            )
        if (
            values
            and not others
            and self._is_whole(first)
            and all(can_show(v, self) for v in values.values())
        ):
            return {"path": first.path, **values}
        first.check_unaided(tool)
        for edit in others:
            self._check_other(edit, offer.tool)
        return {"path": first.path}

    def _check_other(self, edit: FileEdit, named: str) -> None:
        """The named tool, or another of its group, must do for each further file."""
        tools = self.config.groups.get(self.config.group_of(named)) or [named]
        task, name = next(((t, name) for t in edit.tasks() for name in tools if self._can(name, t)), ("", ""))
        if not task or (edit.action != "change" and not self._has_folder(edit)):
            raise Unsure("it has no tool for one of the other files")
        edit.values(self.config.tool(name), task)
        edit.check_unaided(self.config.tool(name))

    def _file_edits(self) -> list[FileEdit]:
        if not self._edits:
            from router.policy.edits import FileEdit

            facts, works = self.facts, self.analysis.local
            command = shell_command(self.call, self.config)
            is_placed = facts.host.knows_folder or all(path in command for path in self.paths)
            sees_files = facts.sees_files and is_placed
            if sees_files and self.analysis.premises:
                self._check_premises(self.analysis.premises)
            if facts.sees_files and self.call.tool == BASH:
                self._check_programs()
            views = {path: facts.disk.view_file(path) if sees_files else None for path in self.paths}
            edits = [
                FileEdit(path, [work for work in works if path in work.paths], view)
                for path, view in views.items()
            ]
            if self.config.tool(self.call.tool)["role"] == "editor":
                self._check_source(edits[0])
            self._edits = edits
        return self._edits

    def _check_programs(self) -> None:
        """Up to its last edit, the command must run the usual programs, and not the user's own versions."""
        commands = self.analysis.commands
        editors = {work.program for work in self.analysis.local}
        ends = [at for at, command in enumerate(commands, 1) if command.program in editors]
        hosts_own = self.config.tool(BASH)["replacedPrograms"]
        setup = self.facts.host.shell_setup()
        for command in commands[: max(ends, default=len(commands))]:
            if command.name and command.name not in hosts_own and setup.changes_results_of(command.name):
                raise Unsure(f"the user's shell changes what {command.program} does")

    def _check_source(self, edit: FileEdit) -> None:
        tool, task = self.config.tool(self.call.tool), read_input(self.call, self.config)[0]
        fixed = [
            key for key, slot in tool["arguments"].get(task, {}).items() if not str(slot).startswith("$")
        ]
        if edit.before is not None and not all(key in self.call.input for key in fixed):
            raise Unsure("the call doesn't say how to treat the file that is there")
        try:
            edit.check_source(tool, task)
        except Unsure as doubt:
            raise Unsure(f"what {self.call.tool} itself would write is not certain ({doubt})") from None

    def _check_premises(self, premises: Premises) -> None:
        facts = self.facts
        for folder in [*premises.entered, *map(parent, premises.detours)]:
            if not facts.disk.is_folder(folder) and not any(
                is_inside(made, folder) for made in premises.made
            ):
                raise Unsure("a folder that it goes through is not there")
        if any(
            facts.disk.view_file(f"{folder}/.").obstacle
            for folder in premises.made
            if not facts.disk.is_folder(folder)
        ):
            raise Unsure("a folder that it makes can't be made")
        if any(
            facts.disk.real_path(path) != facts.disk.real_path(absolute(path, "/"))
            for path in premises.detours
        ):
            raise Unsure("its path goes up from a linked folder")

    def _has_folder(self, edit: FileEdit) -> bool:
        made = self.analysis.premises.made if self.analysis.premises else []
        return not edit.view or edit.view.has_folder or any(is_inside(f, parent(edit.path)) for f in made)

    def _is_whole(self, edit: FileEdit) -> bool:
        """Whether the edit is all that the command visibly does to files."""
        premises = self.analysis.premises
        programs = {work.program for work in self.analysis.local} - {"echo", "printf"}
        return premises is None or (
            not premises.does_more
            and all(map(self.facts.disk.has_program, programs))
            and all(
                is_inside(edit.path, folder) or self.facts.disk.is_folder(folder) for folder in premises.made
            )
        )
