"""Tells whether a call gives one of its commands the variables that a rule asks for."""

from __future__ import annotations

from router.front.classify.rule_words import split_assignments, stages_of
from router.front.paths import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.classify.command_line import CommandLine
    from router.front.shell.command import Command, Word

# These take NAME=VALUE among their tasks, and put it in the environment.
_TAKE_VARIABLES = ("make", "gmake", "rake", "rails")


def split_variables(words: str) -> tuple[list[Word], str]:
    """Return the assignments that a rule's words start with, and the rest of those words."""
    assignments, _ = split_assignments(stages_of(words)[0])
    return assignments, words.split(maxsplit=len(assignments))[-1]


def sets_variables(line: CommandLine, wanted: list[Word], commands: list[Command]) -> bool:
    """Return whether a matched command gets each of a rule's variables, in any way. A value may hold `*`."""
    for assignment in wanted:
        given = [assignment_for(line.command, assignment.partition("=")[0], commands)]
        if line.command.program in _TAKE_VARIABLES:
            given += line.operands
        if not any(matches(assignment, each) for each in given):
            return False
    return True


def has_variables(command: Command, assignments: list[Word], commands: list[Command]) -> bool:
    """Return whether the command runs with each NAME=VALUE. `commands` are its whole call's."""
    for wanted in assignments:
        given = assignment_for(command, wanted.partition("=")[0], commands)
        # A value with a variable or a `~` in it depends on where it is read, so any value has to do.
        is_open = wanted.varies or "~" in wanted
        if not given or (given != wanted and not is_open):
            return False
    return True


def assignment_for(command: Command, name: str, commands: list[Command]) -> str:
    """Return the NAME=VALUE that the call puts in the command's environment, or an empty string."""
    exported = ""
    for earlier in commands[: commands.index(command)]:
        # What happens in a pipeline, a branch or another shell may not reach this command.
        if earlier.within != command.within[: len(earlier.within)] or "pipeline" in earlier.within:
            continue
        if earlier.program == "export":
            exported = _last_of(name, earlier.words) or exported
        elif earlier.program == "unset" and name in earlier.words:
            exported = ""
        elif (exported and not earlier.program) or (earlier.delegates and earlier.program in command.within):
            exported = _last_of(name, earlier.assignments) or exported
    return _last_of(name, command.assignments) or exported


def _last_of(name: str, words: list[Word]) -> str:
    return next((word for word in reversed(words) if word.startswith(f"{name}=")), "")
