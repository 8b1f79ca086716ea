"""The classifier's entry: parses a command, and hands each simple command to its family's inspector."""

from __future__ import annotations

from router.front.analysis import Analysis
from router.front.classify.certainty import check_certainty
from router.front.classify.cloud import inspect_cli, inspect_http_client
from router.front.classify.editors import inspect_editor
from router.front.classify.interpreters import inspect_interpreter
from router.front.classify.survey import Survey
from router.front.classify.writes import inspect_copy, inspect_redirect
from router.front.programs import FAMILIES, is_script_path, unversioned
from router.front.shell.command import Unparsed, Word
from router.front.shell.reader import ShellReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Place
    from router.front.shell.command import Command

# The function that looks at the programs of each family in FAMILIES.
_INSPECTORS = {
    "copies": inspect_copy,
    "editors": inspect_editor,
    "http": inspect_http_client,
    "interpreters": inspect_interpreter,
}


def analyse(command: str, place: Place) -> Analysis:
    """Parse and classify a command. This never raises: what can't be read comes back with `unparsed` set."""
    try:
        return analyse_or_raise(command, place)
    except Unparsed as limit:
        reason = str(limit)
    except Exception as fault:
        reason = f"the classifier failed with {type(fault).__name__}"
    analysis = Analysis()
    analysis.unparsed = reason
    return analysis


def analyse_or_raise(text: str, place: Place, reader: ShellReader | None = None) -> Analysis:
    temp_folder, *_ = place.temp_dirs or ["/tmp"]
    reader = reader or ShellReader(place.home, temp_folder)
    commands = reader.read(text, Word(place.cwd))
    survey = Survey(place, reader)
    analysis = survey.analysis
    analysis.commands = reader.commands
    analysis.proven = reader.proven
    analysis.compound = _is_compound(commands)
    pending = commands[::-1]
    while pending:
        count_before = len(reader.commands)
        _inspect(pending.pop(), survey)
        # If that command ran a script which the call wrote, the script's commands come next.
        pending += reversed(reader.commands[count_before:])
    if analysis.local and not any(work.needs_shell for work in analysis.local):
        check_certainty(survey)
    return analysis


def _is_compound(commands: list[Command]) -> bool:
    """Whether there is more than one command, apart from a leading `cd`."""
    programs = [command.program for command in commands if not command.delegates]
    if programs[:1] == ["cd"]:
        del programs[0]
    return len(programs) > 1


def _inspect(command: Command, survey: Survey) -> None:
    if command.delegates:
        return
    if command.program in survey.place.programs:
        inspect_cli(command, survey)
    if family := FAMILIES.get(unversioned(command.program)):
        _INSPECTORS[family](command, survey)
    elif _runs_script_by_path(command, survey):
        inspect_interpreter(command, survey)
    inspect_redirect(command, survey)


def _runs_script_by_path(command: Command, survey: Survey) -> bool:
    if "/" not in command.name:
        return False
    return is_script_path(command.name) or command.locate(command.name) in survey.drafts
