"""Find the commands of a call that run a rule's check, and those that change the project's files.

The front uses this to keep the session's record, and the policy to see what a call does before its matched
command.
"""

from __future__ import annotations

from router.front.checkouts import ANY_CHECKOUT, checkout_key, checkout_of
from router.front.classify.bash import analyse
from router.front.classify.command_line import folder_of, grammars_of, read_line
from router.front.classify.file_effects import file_effects
from router.front.codec import digest, encode
from router.front.disk import BasicDisk
from router.front.paths import absolute, is_inside, lineage
from router.front.shell.reader import never_succeeds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Analysis
    from router.front.calls import ToolCall
    from router.front.context import Context
    from router.front.shell.command import Command
    from router.model.checks import CheckPart, Checks
    from router.model.facts import Facts
    from router.model.memory import StartedCall

# These wrappers may run their command with other words, or not at all, or may not hand on its status.
_LOOSE_WRAPPERS = frozenset(("xargs", "parallel", "find", "watch", "setsid"))
_ENDING_EARLY = ("exit", "return", "exec", "trap")


class CheckSteps:
    """What each command of one parsed call means for the rules' checks."""

    __slots__ = ("changes", "may_exit_with_1", "runs")

    def __init__(self, analysis: Analysis, checks: Checks, facts: Facts | Context) -> None:
        parts = [part for check in checks["by_text"].values() for part in check["parts"]]
        # For each command that runs some checks' parts, their `run_key`s.
        self.runs: dict[Command, list[str]] = {}
        self.may_exit_with_1 = False  # Whether one of those commands may fail with this exit code.
        for command in analysis.commands:
            for part in parts:
                if folder := _folder_of_run(command, part, facts):
                    self.runs.setdefault(command, []).append(run_key(part, folder, facts))
                    self.may_exit_with_1 |= not part["program"]["failsWith2"]
        # For each command that changes project files, their `checkout_key`s.
        self.changes: dict[Command, list[str]] = {}
        for command, path in _changed_paths(analysis, checks, facts):
            if not self._is_checks_own(command) and (checkout := _checkout_of(path, facts)):
                self.changes.setdefault(command, []).append(checkout)

    def _is_checks_own(self, command: Command) -> bool:
        """Return whether the command is a check, or only keeps a check's output, as `| tee lint.log` does."""
        while command not in self.runs:
            if command.stdin is None or not command.stdin.is_pipe or not command.stdin.writers:
                return False
            if command.program == "xargs" or "xargs" in command.within:
                return False
            command = command.stdin.writers[0]
        return True


def add_steps(
    started: StartedCall,
    clock: int,
    call: ToolCall,
    analysis: Analysis | None,
    checks: Checks,
    context: Context,
) -> int:
    """Put a command's steps in `started`, each with a time after `clock`. Return the last time given out."""
    place = context.place.of(call)
    knows_folder = context.request.caller.knows_folder
    if not knows_folder:
        analysis = analyse(call.command, place.at(""))  # Only what the command itself spells out is known.
    elif analysis is None or not analysis.commands:
        analysis = analyse(call.command, place)
    steps = CheckSteps(analysis, checks, context)
    # An MCP shell reports that it has started a command, and not how that has ended.
    may_prove = not call.in_background and not call.server
    for command in analysis.commands:
        clock += 1
        started["changes"].update(dict.fromkeys(steps.changes.get(command, ()), clock))
        if may_prove and command in analysis.proven:
            started["runs"].update(dict.fromkeys(steps.runs.get(command, ()), clock))
        if _may_end_call_early(command):
            may_prove = False
    check = checks["by_text"].get(call.command.strip())
    if check and may_prove and knows_folder and not started["runs"]:
        # The call is the rule's very text, so its status is the check's, whatever its shape.
        clock += 1
        steps.may_exit_with_1 = True
        for part in check["parts"]:
            started["runs"][run_key(part, absolute(part["worksIn"], place.cwd), context)] = clock
    if analysis.commands:
        last = analysis.commands[-1]
        is_excused = context.host.excuses_exit_code_1(last.program, last.words)
        started["showsStatus"] = not is_excused or not steps.may_exit_with_1
    return clock


def _may_end_call_early(command: Command) -> bool:
    """Return whether the call may succeed at this command, without running the rest of its text."""
    return bool(command.argv) and command.argv[0] in _ENDING_EARLY and not never_succeeds(command)


def run_key(part: CheckPart, folder: str, facts: Facts | Context) -> str:
    """Return a digest that is the same for all the runs of a part that check the same thing."""
    program = part["program"]
    if program["worksAnywhere"]:
        return digest(encode(part["argv"]))
    folder = facts.disk.real_path(folder)
    if program["foundBy"]:
        top = checkout_of(folder, facts.disk) or facts.disk.real_path(facts.place.project)
        for above in reversed(lineage(folder)):
            if is_inside(above, top) and any(
                facts.disk.exists(f"{above}/{name}") for name in program["foundBy"]
            ):
                folder = above
                break
    return digest(encode([*part["argv"], *part["assigned"], folder]))


def _folder_of_run(command: Command, part: CheckPart, facts: Facts | Context) -> str:
    """Return the folder in which a command runs this part of a check in full, or "" if it doesn't."""
    if not command.cwd or not command.argv or not _has_same_variables(command, part):
        return ""
    wanted = part["argv"]
    if command.argv != wanted:
        if not _LOOSE_WRAPPERS.isdisjoint(command.within):
            return ""
        is_just_wrapped = [command.name, *command.words] == wanted
        if not is_just_wrapped and not _is_other_spelling(command, part, facts):
            return ""
    folder = folder_of(command, facts.config.flags)
    if folder.unknown:
        return ""
    return str(folder)


def _has_same_variables(command: Command, part: CheckPart) -> bool:
    added = set(command.assigned).difference(part["assigned"])
    return set(part["assigned"]) <= set(command.assigned) and added.isdisjoint(part["program"]["variables"])


def _is_other_spelling(command: Command, part: CheckPart, facts: Facts | Context) -> bool:
    """Return whether the command has the part's words, and no further word that may make it check less."""
    if not part["words"]:
        return False
    program = part["program"]
    catalogue = facts.config.flags
    line = read_line(command, part["words"], program["valued"], catalogue=catalogue, is_strict=True)
    if line is None or any(word.unknown for word in line.arguments):
        return False
    allowed = {
        *program["harmless"],
        *grammars_of(command.program, catalogue).get("", {}).get("folderFlags", ()),
    }
    for setting in line.usage.settings:
        is_added = any(flag in line.flags for flag in setting.flags)
        if is_added and allowed.isdisjoint(setting.spellings):
            return False
    if program["takesManyTasks"] and line.rule_operands:
        return not any("=" in operand for operand in line.operands)
    return not line.operands


def _changed_paths(analysis: Analysis, checks: Checks, facts: Facts | Context) -> list[tuple[Command, str]]:
    """Return each file or folder that the call visibly changes, with the command that changes it."""
    effects = file_effects(analysis, BasicDisk(""))
    changed = [(each.command, each.path) for each in effects if each.command and each.verb != "read"]
    for command in analysis.commands:
        if _changes_work_tree(command, checks, facts):
            changed.append((command, folder_of(command, facts.config.flags)))
    return changed


def _changes_work_tree(command: Command, checks: Checks, facts: Facts | Context) -> bool:
    for words, does_change in reversed(checks["changes"].items()):
        is_its_program = words.startswith(f"{command.program} ")
        if is_its_program and read_line(command, words, (), catalogue=facts.config.flags):
            return does_change
    return False


def _checkout_of(path: str, facts: Facts | Context) -> str:
    if not path.startswith("/"):
        return ANY_CHECKOUT
    if facts.place.is_scratch(path):
        return ""
    return checkout_key(path, facts)
