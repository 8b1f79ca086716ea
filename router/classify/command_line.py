"""Read a simple command as a rule names it: its words in any spelling, then its flags and operands."""

from __future__ import annotations

from router.model.programs import LEADING_OPTIONS, WRAPPERS, plain_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from router.shell.command import Command, Word

NUMBER_FLAG = "-NUM"  # stands for the likes of head's -20
# These run a program as it is. Any other wrapper, such as npx or sudo, decides which one runs or how.
TRANSPARENT = ("env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf", "command", "exec", "ionice")
_WRAPPER_NAMES = frozenset(key.partition(" ")[0] for key in WRAPPERS)


class Flag:
    __slots__ = ("name", "value", "word")

    def __init__(self, name: str, value: Word | None, word: Word) -> None:
        self.name = name
        self.value = value
        self.word = word  # the one that holds it, which may hold other flags too


class CommandLine:
    __slots__ = ("arguments", "argv", "command", "flags", "operands", "words", "wrappers")

    def __init__(self, command: Command, words: str, argv: list[Word], arguments: list[Word]) -> None:
        self.command = command
        self.words = words  # as the rule has them, such as "pip install"
        self.argv = argv  # from the program's name on, as written
        self.arguments = arguments  # all of those that are not the rule's words
        self.flags: list[Flag] = []
        self.operands: list[Word] = []
        before = command.argv[: len(command.argv) - len(argv)]
        self.wrappers = [
            name for name in command.within if name in _WRAPPER_NAMES and name not in TRANSPARENT
        ]
        if not before:
            self.wrappers = [name for name in self.wrappers if name not in argv]

    def has(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)


def read_line(
    command: Command, words: str, valued: Collection[str], stops: bool = False
) -> CommandLine | None:
    """None unless the command is one of `words`. With `stops`, flags end at the first operand."""
    program, *verbs = words.split()
    for argv, rest in _readings(command, plain_program(program)):
        arguments = _without(verbs, rest, [*valued, *LEADING_OPTIONS.get(program, "").split()])
        if arguments is not None:
            line = CommandLine(command, words, argv, arguments)
            _split(line, valued, stops)
            return line
    return None


def _readings(command: Command, program: str) -> list[tuple[list[Word], list[Word]]]:
    """(the words from the program's name on, those after it), for each place where it is run."""
    outer, inner = command.argv, [command.name, *command.words]
    starts = [at for at, word in enumerate(outer[: len(outer) - len(inner)]) if word in command.within]
    found = []
    for argv in (*(outer[at:] for at in starts), inner):
        name = plain_program(argv[0].rpartition("/")[2])
        if name == program or argv[0] == program:
            found.append((argv, argv[1:]))
        elif name == "python" and argv[1:3] == ["-m", program]:
            found.append((argv, argv[3:]))
    return found


def _without(verbs: list[str], words: list[Word], valued: Collection[str]) -> list[Word] | None:
    """The words less the verbs, before each of which flags may stand. None when a verb is missing."""
    kept: list[Word] = []
    at = 0
    for verb in verbs:
        while at < len(words) and words[at] != verb and words[at].startswith("-") and words[at] != "--":
            step = 2 if words[at] in valued else 1
            kept += words[at : at + step]
            at += step
        if words[at : at + 1] != [verb]:
            return None
        at += 1
    return kept + words[at:]


def _split(line: CommandLine, valued: Collection[str], stops: bool) -> None:
    rest = line.arguments[::-1]
    while rest:
        word = rest.pop()
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if word == "-" or not word.startswith("-"):
            line.operands.append(word)
            if stops:
                break
        elif word[1:].isdigit():
            line.flags.append(Flag(NUMBER_FLAG, word.like(word[1:]), word))
        elif word.startswith("--") or name in valued:
            follows = name in valued and not equals and rest
            if equals and not word.startswith("--") and len(name) == 2:
                value = f"={value}"
            line.flags.append(
                Flag(name, rest.pop() if follows else word.like(value) if equals else None, word)
            )
        else:
            _split_cluster(word, rest, valued, line.flags)
    line.operands += rest[::-1]


def _split_cluster(word: Word, rest: list[Word], valued: Collection[str], flags: list[Flag]) -> None:
    for at, letter in enumerate(word[1:], 2):
        if f"-{letter}" in valued:
            flags.append(
                Flag(f"-{letter}", word.like(word[at:]) if word[at:] or not rest else rest.pop(), word)
            )
            return
        flags.append(Flag(f"-{letter}", None, word))
