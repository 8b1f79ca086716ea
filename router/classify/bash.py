"""A shell command -> the work that it visibly does."""

from __future__ import annotations

from router.classify.survey import Survey
from router.classify.work import Analysis
from router.model.programs import family_of, is_script_path
from router.shell.command import Unparsed, Word
from router.shell.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.work import Place
    from router.shell.command import Command


def analyse(command: str, place: Place) -> Analysis:
    """Parse and classify. Never raises: what can't be read comes back with `unparsed` set."""
    try:
        return analyse_or_raise(command, place)
    except Unparsed as limit:
        reason = str(limit)
    except Exception as fault:
        reason = f"the classifier failed with {type(fault).__name__}"
    analysis = Analysis()
    analysis.unparsed = reason
    return analysis


def analyse_or_raise(text: str, place: Place) -> Analysis:
    reader = Reader(place.home, place.temp_dirs[0] if place.temp_dirs else "/tmp")
    commands = reader.read(text, Word(place.cwd))
    survey = Survey(place, reader)
    analysis = survey.analysis
    analysis.commands = reader.commands
    analysis.compound = _is_compound(commands)
    pending = commands[::-1]
    while pending:
        known = len(reader.commands)
        _inspect(pending.pop(), survey)
        pending += reversed(reader.commands[known:])  # those of a script that it wrote and then ran
    if analysis.local and not any(work.needs_shell for work in analysis.local):
        from router.classify.certainty import check_certainty

        check_certainty(survey)
    return analysis


def _is_compound(commands: list[Command]) -> bool:
    programs = [command.program for command in commands if not command.delegates]
    return len(programs) - (programs[:1] == ["cd"]) > 1


def _inspect(command: Command, survey: Survey) -> None:
    if command.delegates:
        return
    if command.program in survey.place.programs:
        _module_inspect("clis", command, survey)
    family = family_of(command.program)
    if not family and "/" in command.name and _is_script(command, survey):
        family = "interpreters"
    if family:
        _module_inspect(family, command, survey)
    output = command.stdout
    is_last_writer = output is not None and output.writers[-1:] == [command]
    if output and is_last_writer and output.path and not output.path.startswith("/dev/"):
        _module_inspect("redirects", command, survey)


def _is_script(command: Command, survey: Survey) -> bool:
    return is_script_path(command.name) or command.locate(command.name) in survey.drafts


def _module_inspect(family: str, command: Command, survey: Survey) -> None:
    """A family's module is imported only when one of its programs appears."""
    __import__(f"router.classify.{family}", fromlist=["inspect"]).inspect(command, survey)
