"""Tells whether a call leaves a rule's protected files as the command that regenerates them makes them."""

from __future__ import annotations

from router.front.classify.command_line import read_own_line
from router.front.config import Config
from router.front.shell.command import Command
from router.rules.replacements import runs_part_of, runs_replacement

_DRY_RUN = "--dry-run"
_MAY_NOT_RUN = ("branch", "function")


def regenerates(
    commands: list[Command], changing: list[Command], reading: list[Command], words: str, config: Config
) -> bool:
    """Return whether the generator in `words` really runs after each command that changes the files.

    A later run undoes a change, but not a read.
    """
    real = [command for command in commands if not _only_pretends(command, words, config)]
    own = [command for command in real if runs_part_of(command, words, config)]
    if any(command not in own for command in reading):
        return False
    by_hand = [each for each in commands if each in changing and each not in own and not _saves(each, own)]
    if not by_hand:
        return runs_replacement(real, words, config)
    last = by_hand[-1]
    later = commands[commands.index(last) + 1 :]
    return runs_replacement([each for each in later if each in real and _follows(each, last)], words, config)


def _only_pretends(command: Command, words: str, config: Config) -> bool:
    line = read_own_line(command, (), config.flags)
    if line is None:
        return False
    flags = [_DRY_RUN, *line.usage.listed("dryRunFlags")]
    return line.asks_for_help(surely=False) or line.usage.has(*set(flags).difference(words.split()))


def _saves(command: Command, generators: list[Command]) -> bool:
    """Return whether the command only puts a generator's output into files, as a redirect would."""
    writers = command.stdin.writers if command.stdin else []
    return command.program in ("tee", "sponge") and bool(writers) and set(writers) <= set(generators)


def _follows(command: Command, change: Command) -> bool:
    """Return whether a later command stands under no more conditions than the change does."""
    return all(command.within.count(kind) <= change.within.count(kind) for kind in _MAY_NOT_RUN)
