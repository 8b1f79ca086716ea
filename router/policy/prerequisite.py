"""The job of a call that fits a rule with `after`: some check must have succeeded before the call runs.

Its ladder has one rung, which runs the check first. A call stands on that rung if the check has passed since
the session last changed a project file, or if the call itself runs the check first, behind `&&`.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal

from router.front.analysis import Analysis
from router.front.calls import BASH, Arguments, ToolCall
from router.front.checkouts import ANY_CHECKOUT, root_around
from router.front.classify.bash import analyse
from router.front.classify.check_steps import CheckSteps, run_key
from router.front.classify.command_line import folder_of
from router.front.classify.matches import Matched
from router.front.codec import digest
from router.front.config import FIRM_MODES
from router.front.memory import resting_keys
from router.front.paths import absolute, is_inside, lineage, matches_glob
from router.front.shell.command import Command, Pipeline
from router.model.facts import Facts
from router.model.wording import listed
from router.policy.decide import goes_through
from router.policy.fit.site import ProjectFiles
from router.policy.fit.task_runners import lacks_task
from router.policy.job import Exemption, Offer, Skip
from router.policy.ladder import Ladder
from router.policy.matched import MatchedJob
from router.policy.messages import can_show
from router.policy.swaps import located
from router.rules.replacements import Stretch, commands_in, shell_quoted, with_stretches

if TYPE_CHECKING:
    from router.model.checks import Checks
    from router.model.config import Route, Rung

# How a part of a check stands when the matched command starts.
State = Literal["met", "hidden", "failed", "outdated", "not run"]

_CLOSING = "; }"
_UNCOUNTED = (
    "A run doesn't count before a pipe or a `;`, in another folder, or with a flag that may narrow it."
)
_EXPLANATIONS: dict[State, str] = {
    "hidden": "Your call would go on even if `{}` failed, as it does after a pipe, a `;` or a `||`.",
    "failed": "The last call that ran `{}` failed. If that was the part which failed, mend what it reported.",
    "outdated": f"Files have changed since `{{}}` last passed. {_UNCOUNTED}",
    "not run": f"`{{}}` has not been seen to pass here yet. {_UNCOUNTED}",
}


class PrerequisiteJob(MatchedJob):
    """One match of a rule with `after`.

    If the rule has preferences too, they are a `MatchedJob` of their own.
    """

    def __init__(
        self, route: Route, call: ToolCall, analysis: Analysis, facts: Facts, matched: Matched, checks: Checks
    ) -> None:
        super().__init__(route, call, analysis, facts, matched)
        self._checks = checks
        self._check = checks["by_text"][route["after"]]
        self.route = route | {"preferences": self.config.blank_route["preferences"]}  # The shell alone.
        # Each run of the check starts a new job, so a call after it is no repeat of one that came before.
        runs = facts.memory.session["checks"]
        last_run = max((runs[key]["at"] for key in self._keys if key in runs), default=0)
        self.targets = [f"{self.targets[0]}:after:{last_run}"]
        if self._state == "hidden":
            self.targets[0] += (
                ":hidden"  # An attempt with a hidden status must not count as a repeat, which would pass.
            )

    @cached_property
    def _folder(self) -> str:
        """The folder that the matched call works in, as far as we can tell."""
        folder = self.cwd
        if self.line and not (own := folder_of(self.line.command, self.config.flags)).unknown:
            folder = str(own)
        elif isinstance(repository := self.call.input.get("repo_path"), str):
            folder = absolute(repository, self.cwd)
        return self.facts.disk.real_path(folder)

    @cached_property
    def _root(self) -> str:
        """The project's folder in the worktree that the call works in. It is empty in any other project."""
        return root_around(self._folder, self.facts)

    @cached_property
    def _check_folder(self) -> str:
        """The folder in which the check must run.

        That is the rule's own folder, or else the root. If the check can run in neither, it is the first
        folder from the root down to the call's in which it can. A check that names its folder starts from the
        root, and one such as `terraform plan` runs where the matched command does.
        """
        first = self._check["parts"][0]
        if first["worksIn"] != "." or not self._root:
            return self._root
        if first["program"]["checksOneFolder"] and self.program.split()[0] == first["argv"][0]:
            return self._folder
        match = self.route["match"]
        globs = []
        if match:
            globs = [f"./{folder}" for folder in match["folders"]]
        way_down = [folder for folder in lineage(self._folder) if is_inside(folder, self._root)]
        if len(way_down) < 2:
            return self._root
        rules_own = [each for each in way_down if any(matches_glob(glob, each, self._root) for glob in globs)]
        return next(
            (folder for folder in [*rules_own, *way_down] if not self._obstacle_in(folder)), self._root
        )

    @cached_property
    def _steps(self) -> CheckSteps:
        return CheckSteps(self.analysis, self._checks, self.facts)

    @cached_property
    def _earlier(self) -> list[Command]:
        """The call's commands that come before the matched one."""
        if self.line is None:
            return []
        return self.analysis.commands[: self.analysis.commands.index(self.line.command)]

    @cached_property
    def _keys(self) -> list[str]:
        """The keys under which the runs of the check's parts are known."""
        home = self._check_folder or "/"
        return [run_key(part, absolute(part["worksIn"], home), self.facts) for part in self._check["parts"]]

    def _changes_files(self, command: Command) -> bool:
        return not {digest(self._root), ANY_CHECKOUT}.isdisjoint(self._steps.changes.get(command, ()))

    @cached_property
    def _state(self) -> State:
        states = [self._state_of(key) for key in self._keys]
        return next((state for state in _EXPLANATIONS if state in states), "met")

    def _state_of(self, key: str) -> State:
        state = self._remembered_state(key)
        for command in self._earlier:
            is_run = key in self._steps.runs.get(command, ())
            if is_run and self.line and command in self.line.command.proven:
                state = "met"
            elif is_run and state != "met":
                state = "hidden"
            elif state == "met" and self._changes_files(command):
                state = "outdated"
        return state

    def _remembered_state(self, key: str) -> State:
        session = self.facts.memory.session
        run = session["checks"].get(key)
        if run is None:
            return "not run"
        if not run["hasPassed"]:
            return "failed"
        # A change that was sent together with this call has happened by now, though it has not been reported.
        under_way = [started["changes"] for started in session["started"].values() if started["isUnderWay"]]
        for changes in (session["changed"], *under_way):
            if max(changes.get(digest(self._root), 0), changes.get(ANY_CHECKOUT, 0)) > run["at"]:
                return "outdated"
        return "met"

    def exemption(self) -> Exemption | None:
        if self.matched.problem or self.spares_committed_files:
            return super().exemption()
        if not self._root:
            return Exemption("it runs outside this project, of which the check says nothing")
        if self.line and not set(self._keys).isdisjoint(self._steps.runs.get(self.line.command, ())):
            return Exemption("it is a part of the rule's own check")
        if self._state == "met":
            return Exemption(f"`{self.route['after']}` has passed since the last change, or runs first")
        if self.route["mode"] not in FIRM_MODES and all(map(self._is_run_once_swapped, self._keys)):
            return Exemption("the check runs first once another rule's swap is made")
        return None

    def _is_run_once_swapped(self, key: str) -> bool:
        """Return whether a swap turns an earlier command into the part of the check with this key."""
        for command in reversed(self._earlier):
            if self._changes_files(command):
                return False
            swapped = self._swap_for(command)
            if not swapped or not self.line or command not in self.line.command.proven:
                continue
            job, offer = swapped
            swap, _ = job._swaps[offer.command]
            # After a repeat or a failure, the agent's own command runs, and that is not the check.
            if swap.stretches and not swap.is_amendment and not goes_through(job):
                new = analyse(swap.stretches[0].text, self.facts.place.at(command.cwd))
                if any(key in keys for keys in CheckSteps(new, self._checks, self.facts).runs.values()):
                    return True
        return False

    def is_at(self, rung: Rung) -> bool:
        return self._state == "met"

    def own_commands(self) -> list[Command]:
        return []  # That another rule has named this command says nothing about the check.

    def offers(self, rung: Rung) -> list[Offer]:
        if obstacle := self._obstacle_in(self._check_folder):
            raise Skip(obstacle)
        check = self.route["after"]
        if reason := self.facts.memory.agent["off"].get(resting_keys(check)[-1]):
            raise Skip(f"it could not run earlier in this session ({reason})")
        proposed = commands_in(self.call.command)
        if reason := self.facts.host.protections.approval_lost(proposed, commands_in(self._check["command"])):
            raise Skip(f"safeguard: {reason}", f"allow `{check}` too")
        order = f"Run `{self._check_from(self.cwd)}` first, and make your call only once that has passed."
        how = f"{self._explanation()} {order}"
        tool = BASH
        if self.line:
            tool = self.call.tool
        return [Offer(tool, "run-command", "shell", how, check, f"{check} first", frees_nothing=True)]

    def prepare(self, offer: Offer) -> None:
        """The call stays with its own tool, so there is nothing more to check."""

    def _explanation(self) -> str:
        return _EXPLANATIONS[self._state].replace("{}", self.route["after"])

    def _obstacle_in(self, home: str) -> str:
        """Return why the check can't run in this folder, or an empty string."""
        for part in self._check["parts"]:
            folder = absolute(part["folder"], home)
            try:
                program = shell_quoted(part["argv"][0])
                if located(program, folder, self) != program:
                    return f"{program} is not in {folder}"
            except Skip as missing:
                return missing.reason
            files = ProjectFiles(self.facts.disk, folder, self.facts.place.project)
            if self.facts.sees_files and lacks_task(files, part["argv"]):
                return f"the project has no task for `{' '.join(part['argv'])}`"
        return ""

    def _check_from(self, folder: str) -> str:
        """Return the text that runs the check from a shell in this folder, and leaves the shell there."""
        is_at_home = folder.startswith("/") and self.facts.disk.real_path(folder) == self._check_folder
        works_anywhere = all(part["program"]["worksAnywhere"] for part in self._check["parts"])
        if works_anywhere or (is_at_home and self.facts.host.knows_folder):
            return self._check["command"]
        return f"(cd {shell_quoted(self._check_folder)} && {self._check['command']})"

    def values(self, offer: Offer) -> Arguments:
        if self.line is None:
            return {"input": {"command": self._check_from(self.cwd)}}
        due = [job for job in self.others if isinstance(job, PrerequisiteJob) and job._is_due(self)]
        insertions = _insertions_for(due)
        if not insertions:
            return {}
        swaps, notes = self._swaps_to_join()
        # Of two texts at one place, the later in the list ends up in front. Ours must enclose a swap's.
        closing = [stretch for stretch in insertions if stretch.text == _CLOSING]
        opening = [stretch for stretch in insertions if stretch.text != _CLOSING]
        text = with_stretches(self.call.command, [*closing, *swaps, *opening])
        if not commands_in(text) or not can_show(text, self):
            return {}
        checks = listed(dict.fromkeys(f"`{job.route['after']}`" for job in due))
        order = f"The call below runs {checks} first, and `{self.program}` runs only if that passes."
        offer.how = " ".join([self._explanation(), order, *notes])
        return {"input": self.call.input | {"command": text}}

    def _is_due(self, speaker: PrerequisiteJob) -> bool:
        """Return whether this job's check belongs in the call that another job suggests."""
        if self is speaker:
            return True
        is_enforced = self.facts.mode(self.route) in ("enforce", "strict", "never")
        return is_enforced and not self.exemption() and Ladder(self).best is not None

    def _swaps_to_join(self) -> tuple[list[Stretch], list[str]]:
        """Return the exact swaps that other rules make in this call, and the sentences that tell of them."""
        swapped = filter(None, map(self._swap_for, self.analysis.commands))
        chosen = [(job, offer) for job, offer in swapped if offer.tool == self.call.tool]
        stretches = []
        notes = []
        for job, offer in chosen + self._further_amendments(chosen):
            swap, note = job._swaps[offer.command]
            if swap.stretches and not swap.doubt:
                stretches += swap.stretches
                notes.append(f"It also has `{offer.command}` in place of `{job.program}`. {note}".strip())
        return stretches, list(dict.fromkeys(notes))

    def _place_for_check(self) -> Pipeline | None:
        """Return the pipeline before which the check must go, or None if it would prove nothing there."""
        pipeline = self.line.command.pipeline if self.line else None
        if pipeline is None or any(map(self._changes_files, self._earlier[pipeline.first :])):
            return None
        return pipeline

    def _is_served_by(self, other: PrerequisiteJob) -> bool:
        """Return whether the check that goes before another job's command also holds for this job's."""
        if (
            not self.line
            or not other.line
            or (self._check, self._check_folder) != (other._check, other._check_folder)
        ):
            return False
        command = other.line.command
        if command is self.line.command:
            return True
        return command in self.line.command.proven and not any(
            map(self._changes_files, self._earlier[len(other._earlier) :])
        )


def _insertions_for(jobs: list[PrerequisiteJob]) -> list[Stretch]:
    """Return the texts that put each job's check before its command, or none unless all have a place."""
    served: list[PrerequisiteJob] = []
    checks_before: dict[Pipeline, list[str]] = {}
    for job in sorted(jobs, key=lambda job: len(job._earlier)):
        if any(map(job._is_served_by, served)):
            continue
        pipeline = job._place_for_check()
        if pipeline is None:
            return []
        served.append(job)
        folder = "" if pipeline.folder.unknown else pipeline.folder
        checks_before.setdefault(pipeline, []).append(job._check_from(folder))

    insertions = []
    for pipeline, checks in checks_before.items():
        text = "".join(f"{check} && " for check in checks)
        if pipeline.follows_or:
            # Without braces, `a || check && b` would run b when a has succeeded too.
            text = "{ " + text
            insertions.append(Stretch(pipeline.end, pipeline.end, _CLOSING))
        insertions.append(Stretch(pipeline.start, pipeline.start, text))
    return insertions
