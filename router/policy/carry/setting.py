"""How a command is run: it must be sure to run, on its own, with no variable that changes it."""

from __future__ import annotations

from router.base.paths import matches_any
from router.policy.carry import cannot
from router.shell.words import assigned_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.facts import Facts
    from router.shell.command import Command

_WRAPPERS = ("env", "command")
_PRINTERS = ("cat", "echo", "printf")
_TRIMMERS = ("head", "tail", "cat")


def sole_command(commands: list[Command], program: str, facts: Facts) -> Command:
    """The one command that does the work. The rest may only prepare its words or trim what it shows."""
    own = [command for command in commands if command.name == program]
    if len(own) != 1:
        raise cannot(f"it is not one plain {program} command")
    command, at = own[0], commands.index(own[0])
    if command.odd_streams or not {*_WRAPPERS, "pipeline"}.issuperset(command.within):
        raise cannot("it may not run, or not in the usual way")
    if not all(_prepares(earlier, facts) for earlier in commands[:at]):
        raise cannot("it may depend on an earlier part of the command")
    output, files = command.stdout, command.files
    for later in commands[at + 1 :]:
        if output is None or later.stdin is not output or not _trims(later):
            raise cannot("the command does more than this")
        output, files = later.stdout, files + later.files
    source = command.stdin.path if command.stdin else None
    if output is not None or any(path not in (source, "/dev/null") for path in files):
        raise cannot("its output is captured")
    return command


def _prepares(command: Command, facts: Facts) -> bool:
    if command.files or command.odd_streams or any(word.unknown or word.glob for word in command.words):
        return False
    if "substitution" in command.within:
        return command.name in _PRINTERS
    if command.within:
        return False
    if command.name == "cd" and len(command.words) == 1 and not command.args[0].startswith("-"):
        return not facts.sees_files or facts.disk.exists(command.locate(command.words[0]) + "/.")
    return not command.name or (command.name == "export" and all(map(assigned_name, command.words)))


def _trims(command: Command) -> bool:
    counts = all(word == "-n" or word.lstrip("-n").isdigit() for word in command.words)
    return command.name in _TRIMMERS and counts and not command.odd_streams


def variables_set(commands: list[Command], command: Command, allowed: list[str]) -> dict[str, str | None]:
    """The variables that the call sets, each with the value that the program gets, if that is sure."""
    found: dict[str, str | None] = {}
    for other in commands:
        found.update(dict.fromkeys(other.assigned))
        if other.name == "export":  # it may stand in a subshell, so its values aren't sure
            found.update(dict.fromkeys(map(assigned_name, other.words)))
    # The parser keeps neither these values nor a wrapper's options, such as that of `env -i`.
    for source in command.text.split():
        if source == command.name:
            break
        if name := assigned_name(source):
            found[name] = source[len(name) + 1 :].strip("'\"")
        elif source not in _WRAPPERS:
            raise cannot("it is not run in the usual way")
    if not all(matches_any(allowed, name) for name in found):
        raise cannot("it sets a variable that the tool would not see")
    return found
