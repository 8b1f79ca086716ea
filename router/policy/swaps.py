"""A rung that runs another program in the same shell, such as `uv add` for `pip install`."""

from __future__ import annotations

from router.classify.call import shell_command
from router.policy.decision import Skip
from router.policy.job import shell_quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Rung, Translation
    from router.policy.job import Job
    from router.policy.translate.to_command import Swap
    from router.shell.command import Command

_AS_ANOTHER_USER = ("sudo", "doas")
_ENVIRONMENT_VARIABLES = frozenset(("PATH", "VIRTUAL_ENV", "CONDA_PREFIX"))


def runs(command: Command, words: str) -> bool:
    """Whether the command, or one of its wrappers, starts with these words."""
    from router.classify.command_line import read_line

    return read_line(command, words, ()) is not None


def obeys(line: CommandLine, rung: Rung) -> bool:
    """Whether the command is run with the rung's program already, as `uv run pytest` and `uvx ruff` are."""
    words = replacement_words(rung, line.words)
    program = words.partition(" ")[0]
    if any(wrapper in (program, f"{program}x") for wrapper in line.wrappers):
        return True
    # `npm` -> `npm run` is obeyed by `npm run`, but `npm run` -> `npm` is not.
    return (not f"{line.words} ".startswith(f"{words} ") and runs(line.command, words)) or words == line.words


def replacement_words(rung: Rung, matched: str) -> str:
    return (rung["command"] or "").replace("{}", matched)


def check_swappable(line: CommandLine, translation: Translation, job: Job) -> None:
    """Raises Skip for a command that stays as it is."""
    given = {flag.name for flag in line.flags}.union(word.partition("=")[0] for word in line.arguments)
    own = {flag.name for flag in line.flags} if translation["stopsAtOperand"] else given
    if exempt := own.intersection(translation["passes"]):
        raise Skip(f"the rule leaves a command with {min(exempt)} alone")
    if any(name in _AS_ANOTHER_USER for name in line.wrappers):
        raise Skip("can't do the job: the command runs as another user")
    commands = job.analysis.commands
    if translation["syntax"]:
        from router.policy.searches import check_search

        check_search(line, translation, job)
    if not translation["syntax"] and any(
        map(_picks_environment, commands[: commands.index(line.command) + 1])
    ):
        raise Skip("can't do the job: the command picks its own environment")


def _picks_environment(command: Command) -> bool:
    """The project's own `.venv` is the one that a runner would pick too."""
    exported = [word.partition("=")[0] for word in command.words] if command.program == "export" else []
    if not _ENVIRONMENT_VARIABLES.isdisjoint([*command.assigned, *exported]):
        return True
    if command.program in ("source", "."):
        return any(
            "activate" in word and not word.removeprefix("./").startswith(".venv/") for word in command.words
        )
    return command.args[:1] == ["activate"]


def located(words: str, folder: str, job: Job) -> str:
    """The words, with a project's own script named so that it is found from `folder`. Raises Skip."""
    program, space, rest = words.partition(" ")
    disk = job.facts.disk
    if "/" not in program or program.startswith("/"):
        if disk.has_program(program):
            return words
        raise Skip(f"{program} is not installed")
    home = disk.nearest(program, folder or job.facts.place.project) or job.facts.place.project
    if not disk.has_program(f"{home}/{program}"):
        raise Skip(f"{program} is not in the project, or can't be run")
    return words if home == folder else shell_quoted(f"{home}/{program.removeprefix('./')}") + space + rest


def swap_of(line: CommandLine, command: str, translation: Translation, job: Job) -> tuple[Swap | None, str]:
    """The swap; or else none, and why."""
    from router.policy.translate import Untranslatable
    from router.policy.translate.to_command import swap_for

    try:
        return swap_for(line, command, translation, shell_command(job.call, job.config), job), ""
    except Untranslatable as doubt:
        return None, str(doubt)
