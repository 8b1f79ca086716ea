"""The job of changing files, such as with `sed -i`, a heredoc or an edit tool.

`LocalJob` offers the editors of a rung, and checks what the call takes for granted about its folders and
programs. Whether an editor would leave each file with the same bytes is worked out in `edits.py`.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from router.front.analysis import Analysis
from router.front.calls import BASH, Arguments, ToolCall, split_tool
from router.front.memory import file_target
from router.front.paths import absolute, is_inside, parent
from router.front.work import Premises, Unsure
from router.model.facts import Facts
from router.policy.edits import FileEdit
from router.policy.job import MAX_TARGETS, Job, Offer, Skip, cannot
from router.policy.messages import can_show

if TYPE_CHECKING:
    from router.model.config import Route, Rung

# The catalogue's tasks for each action on a file, the closest first.
_TEXT_TASKS = {
    "append": ("append-file", "edit-file", "create-file"),
    "change": ("edit-file", "append-file", "create-file"),
    "write": ("create-file", "append-file", "edit-file"),
}
_NOTEBOOK_TASKS = {
    "append": ("edit-notebook", "create-notebook"),
    "change": ("edit-notebook", "create-notebook"),
    "write": ("create-notebook", "edit-notebook"),
}
_NO_TOOL = "it has no tool for this kind of file or change"


class LocalJob(Job):
    why = "it is the preferred way to change files here"

    def __init__(self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts) -> None:
        super().__init__(route, call, analysis, facts)
        self.program = analysis.local[0].program
        self.paths = list(dict.fromkeys(path for work in analysis.local for path in work.paths))
        self.files = self.paths[:MAX_TARGETS]
        if self.paths:
            self.subject = self.paths[0]
            self.targets = [file_target(path) for path in self.files]
        else:
            self.targets = [f"files:{self.program}:{self.cwd}"]

    def manual_steps(self) -> str:
        return f"to make the change to {self.subject or 'the files'} by hand, and show them the change"

    def offers(self, rung: Rung) -> list[Offer]:
        if self.role_of(rung) == "shell":
            runtime = rung["conditions"]["runtime"]
            if runtime and not self.is_written_for(runtime):
                raise Skip(f"the call would have to be rewritten for {runtime}")
            return self.shell_offer(rung)

        self.check_editable()
        action = self.analysis.local[0].action
        tasks: tuple[str, ...] = _TEXT_TASKS[action]
        if self.subject.endswith(".ipynb"):
            tasks = _NOTEBOOK_TASKS[action]
        tools = self.tools_on(rung)
        offers = [Offer(tool, task, "editor") for task in tasks for tool in tools if self._can_do(tool, task)]
        if not offers:
            raise cannot(_NO_TOOL)
        return offers

    def check_editable(self) -> None:
        """Raise Skip if some part of the change can be made only by a shell."""
        for work in self.analysis.local:
            if work.needs_shell:
                raise cannot(work.needs_shell)

    def _can_do(self, tool: str, task: str) -> bool:
        config = self.config
        if config.is_catalogued(tool):
            return task in config.tool(tool)["capabilities"]
        # The user put an uncatalogued tool on this route, so it is taken to edit files.
        is_named = any(config.canonical(tool) in rung["tools"] for rung in self.route["preferences"])
        is_server_catalogued = config.server_key(split_tool(tool)[0]) in config.tools_by_server
        return is_named or not is_server_catalogued

    def prepare(self, offer: Offer) -> None:
        if offer.acts_as == "shell":
            super().prepare(offer)
            if offer.tool != BASH and any(self.facts.disk.view_file(path).is_raw for path in self.files):
                raise cannot("the file is not UTF-8, and this shell's locale may differ")
            return
        try:
            offer.values = self._editor_values(offer)
        except Unsure as doubt:
            raise cannot(str(doubt)) from None

    def values(self, offer: Offer) -> Arguments:
        if offer.acts_as == "shell":
            return self.shell_values(self.call.command)
        return offer.values

    def _editor_values(self, offer: Offer) -> Arguments:
        """Return the values to suggest for an editor. Raise Unsure if it may give another result.

        They are complete only if one call of the editor does the whole job. Otherwise they hold the path at
        most, and the agent writes the calls itself.
        """
        first, *others = self._edits
        tool = self.config.tool(offer.tool)
        if offer.task not in first.tasks():
            raise Unsure(_NO_TOOL)
        if not split_tool(offer.tool)[0]:
            self._check_hosts_editor()
        values = first.values(tool, offer.task)

        if not first.view and not self.facts.host.knows_folder:
            first.check_unaided(tool)
            return {}
        if self.analysis.commands and self._lacks_folder(first):
            offer.how = "The file's folder is not there, so check the path first."
            first.check_unaided(tool)
            return {}
        if first.is_idle:
            offer.how = "The text to replace is not there, so check that first."
        elif first.action == "change" and first.view and first.before is None:
            offer.how = "The file is not there, so check that first."

        is_one_call = values and not others and self._is_whole_job(first)
        if is_one_call and all(can_show(value, self) for value in values.values()):
            return {"path": first.path, **values}
        first.check_unaided(tool)
        for edit in others:
            self._check_further_file(edit, offer.tool)
        return {"path": first.path}

    def _check_hosts_editor(self) -> None:
        for edit in self._edits:
            if limit := self.facts.host.editor_limit(edit.before, edit.after, edit.path):
                raise Unsure(limit)

    def _check_further_file(self, edit: FileEdit, named_tool: str) -> None:
        """Raise Unsure unless the named tool, or another of its group, can change this file too."""
        group = self.config.groups.get(self.config.group_of(named_tool)) or [named_tool]
        ways = [(tool, task) for task in edit.tasks() for tool in group if self._can_do(tool, task)]
        if not ways or self._lacks_folder(edit):
            raise Unsure("it has no tool for one of the other files")
        tool, task = ways[0]
        edit.values(self.config.tool(tool), task)  # Only its checks matter here.
        edit.check_unaided(self.config.tool(tool))

    @cached_property
    def _edits(self) -> list[FileEdit]:
        """What the call does to each of its files. Raises Unsure if that can't be worked out."""
        facts = self.facts
        command = self.call.command
        are_paths_sure = facts.host.knows_folder or all(path in command for path in self.paths)
        sees_files = facts.sees_files and are_paths_sure
        if sees_files and self.analysis.premises:
            self._check_premises(self.analysis.premises)
        if facts.sees_files and self.call.tool == BASH:
            self._check_usual_programs()

        edits = []
        for path in self.paths:
            view = None
            if sees_files:
                view = facts.disk.view_file(path)
            edits.append(FileEdit(path, [work for work in self.analysis.local if path in work.paths], view))
        if self.config.tool(self.call.tool)["role"] == "editor":
            self._check_proposed_editor(edits[0])
        return edits

    def _check_usual_programs(self) -> None:
        """Up to its last edit, the command must run the usual programs, and not the user's own versions."""
        commands = self.analysis.commands
        editors = {work.program for work in self.analysis.local}
        edit_positions = [at for at, command in enumerate(commands) if command.program in editors]
        if edit_positions:
            commands = commands[: edit_positions[-1] + 1]
        replaced_by_host = self.config.tool(BASH)["replacedPrograms"]
        setup = self.facts.host.shell_setup()
        for command in commands:
            if (
                command.name
                and command.name not in replaced_by_host
                and setup.changes_results_of(command.name)
            ):
                raise Unsure(f"the user's shell changes what {command.program} does")

    def _check_proposed_editor(self, edit: FileEdit) -> None:
        """When the proposed call is an editor's, raise Unsure unless we know what that would write."""
        tool = self.config.tool(self.call.tool)
        task = self.call.task
        template = tool["arguments"].get(task, {})
        # A constant of the template, such as a mode, says whether the tool overwrites or appends.
        constant_keys = [key for key, slot in template.items() if not str(slot).startswith("$")]
        if edit.before is not None and not all(key in self.call.input for key in constant_keys):
            raise Unsure("the call doesn't say how to treat the file that is there")
        try:
            edit.check_writes_as_given(tool, task)
        except Unsure as doubt:
            raise Unsure(f"what {self.call.tool} itself would write is not certain ({doubt})") from None

    def _check_premises(self, premises: Premises) -> None:
        """Raise Unsure unless the folders that the command uses or makes are as it expects."""
        disk = self.facts.disk
        for folder in [*premises.entered, *map(parent, premises.detours)]:
            if not disk.is_folder(folder) and not self._is_made_by_call(folder):
                raise Unsure("a folder that the command goes through is not there")
        for folder in premises.made:
            if not disk.is_folder(folder) and disk.view_file(f"{folder}/.").obstacle:
                raise Unsure("the command would fail to make one of its folders")
        for path in premises.detours:
            if disk.real_path(path) != disk.real_path(absolute(path, "/")):
                raise Unsure("a path of the command has `..` after a linked folder")

    def _is_made_by_call(self, folder: str) -> bool:
        premises = self.analysis.premises
        return premises is not None and any(is_inside(made, folder) for made in premises.made)

    def _lacks_folder(self, edit: FileEdit) -> bool:
        """Return whether the call would create a file in a missing folder that it doesn't make."""
        if edit.action == "change" or not edit.view or edit.view.has_folder:
            return False
        return not self._is_made_by_call(parent(edit.path))

    def _is_whole_job(self, edit: FileEdit) -> bool:
        """Return whether this edit is all that the command visibly does to files."""
        premises = self.analysis.premises
        if premises is None:
            return True
        disk = self.facts.disk
        programs = {work.program for work in self.analysis.local} - {"echo", "printf"}
        if premises.does_more or not all(disk.has_program(program) for program in programs):
            return False
        return all(is_inside(edit.path, folder) or disk.is_folder(folder) for folder in premises.made)
