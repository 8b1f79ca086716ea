"""Whether a command already runs the replacement that a rule asks for."""

from __future__ import annotations

from router.classify.command_line import read_line
from router.model.programs import plain_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Rung
    from router.shell.command import Command


def replacement_words(rung: Rung, matched: str) -> str:
    return (rung["command"] or "").replace("{}", matched)


def commands_in(text: str, folder: str = "/") -> list[Command]:
    """The simple commands of a replacement. Empty when it is not valid bash."""
    from router.shell.command import Unparsed, Word
    from router.shell.reader import Reader

    home, temp_folder = "~", "/tmp"  # Only the words matter here, and not where they lead.
    try:
        return [command for command in Reader(home, temp_folder).read(text, Word(folder)) if command.argv]
    except Unparsed:
        return []


def only_renames(words: str, matched: str) -> bool:
    """Whether the replacement is the same program under another name, as `python3` is for `python`."""
    (new, *new_rest), (old, *old_rest) = words.split(), matched.split()
    return new != old and plain_program(new) == plain_program(old) and new_rest == old_rest


def runs(command: Command, words: str) -> bool:
    """Whether the command, or one of its wrappers, starts with these words."""
    line = read_line(command, words, ())
    program = words.split()[0]
    # A rule on `python` covers `python3`, but a call of `python` doesn't run `python3`.
    return line is not None and (program == plain_program(program) or line.argv[0].endswith(program))


def runs_replacement(commands: list[Command], words: str) -> bool:
    """Whether the commands hold the replacement. It may have several parts, as `make db && pytest` has."""
    parts = [words]
    if any(mark in words for mark in ";&|'\"\n"):
        parts = [" ".join(command.argv) for command in commands_in(words)] or parts
    return all(any(runs(command, part) for command in commands) for part in parts if part.strip())


def obeys(line: CommandLine, rung: Rung, commands: list[Command]) -> bool:
    """`commands` are all those of the call that `line` is in."""
    words = replacement_words(rung, line.words)
    if only_renames(words, line.words):
        # Any other spelling, such as `python3.12` or `uv run python`, has picked its program on purpose.
        # `wrappers` holds no harmless one such as `timeout`, and xargs picks no program either.
        return line.argv[0] != line.words.split()[0] or bool(set(line.wrappers) - {"xargs"})
    if any(mark in words for mark in ";&|\n"):
        return runs_replacement(commands, words)
    program = words.partition(" ")[0]
    # A manager's runner has its name and an x, as `uvx` and `bunx` do.
    if words == line.words or any(wrapper in (program, f"{program}x") for wrapper in line.wrappers):
        return True
    # `npm` -> `npm run` is obeyed by `npm run`, but `npm run` -> `npm` is not.
    return not f"{line.words} ".startswith(f"{words} ") and runs(line.command, words)
