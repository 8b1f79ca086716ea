"""Whether a search may be swapped for another program, and what the agent needs to know if it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.policy.decision import Skip

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job
    from router.shell.command import Command

_READERS = (
    "grep",
    "rg",
    "cat",
    "head",
    "tail",
    "wc",
    "ls",
    "stat",
    "file",
    "du",
    "basename",
    "dirname",
    "echo",
)


def check_search(line: CommandLine, translation: Translation, job: Job) -> None:
    """Raises Skip for a search that must stay as it is."""
    if _feeds_a_change(line.command, job.analysis.commands):
        raise Skip("can't do the job: another command acts on what it finds, ignored files included")


def hint_for_search(line: CommandLine, translation: Translation, job: Job) -> str:
    """A sentence for an agent that must write the replacement itself. Raises Skip if it must not try."""
    return ""


def _feeds_a_change(command: Command, commands: list[Command]) -> bool:
    output = command.stdout
    for later in commands:
        if output is not None and later.stdin is output:
            if "loop" in later.within or ("xargs" in later.within and later.program not in _READERS):
                return True
            output = later.stdout
    return False
