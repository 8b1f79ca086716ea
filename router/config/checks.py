"""Compile the checks that rules ask for with `after`, so that a hook never has to parse a rule's own text."""

import shlex
from collections.abc import Mapping
from itertools import pairwise
from posixpath import basename, relpath

from router.config.schema import validated
from router.config.trigger_words import needs_of
from router.front.classify.command_line import folder_of
from router.front.codec import Json
from router.front.programs import plain_program
from router.front.shell.command import Command, Unparsed, Word
from router.front.shell.reader import ShellReader
from router.front.tool_effects import FILE_TOOLS
from router.model.checks import Check, CheckPart, Checks
from router.model.config import CheckProgram, Route
from router.model.flags import ProgramFlags

# A check is read as if it ran here. The path is deep, so that a `cd ..` can be told from a `cd /`.
_START = "/check/starts/in/this/folder"
_TOOLS_THAT_CHANGE_FILES = [name for name, verbs in FILE_TOOLS.items() if "read" not in verbs.values()]


def compile_checks(routes: list[Route], catalogue: Json, flags: Mapping[str, ProgramFlags]) -> Checks | None:
    """Return the routes' checks, or None if there are none. `catalogue` is the config's `checks`."""
    texts = [route["after"] for route in routes if route["after"] and route["mode"] != "off"]
    if not texts:
        return None
    by_text = {text: _check(text, catalogue["programs"], flags) for text in texts}
    names = [part["argv"][0].rpartition("/")[2] for check in by_text.values() for part in check["parts"]]
    changes = catalogue["changes"]
    return {
        "by_text": by_text,
        "programs": list(dict.fromkeys(map(plain_program, names))),
        "changes": changes,
        "changing_words": [needs_of(words, flags) for words in changes if changes[words]],
        "changing_tools": [*catalogue["changingTools"], *_TOOLS_THAT_CHANGE_FILES],
    }


def _check(text: str, programs: Json, flags: Mapping[str, ProgramFlags]) -> Check:
    command = text.strip()
    chain = _chain_in(command)
    if not chain:
        # No single command shows how a text such as `a | b` has ended, so we give it a shell that does.
        argv = [Word("bash"), Word("-c"), Word(command)]
        command = shlex.join(argv)
        chain = [Command(command, argv, Word(_START), ())]
    parts = [_part(link, programs, flags) for link in chain if link.program != "cd"]
    if len(parts) < len(chain):
        command = f"({command})"  # The rest of the agent's call must stay in its own folder.
    return {"command": command, "parts": parts}


def _chain_in(text: str) -> list[Command]:
    """Return the commands of a text that only joins simple commands by `&&`, and otherwise an empty list."""
    reader = ShellReader("~", "/tmp")
    try:
        commands = reader.read(text, Word(_START))
        # A comment, a `;` or a heredoc at the text's end would cut off what follows it.
        *_, follower = ShellReader("~", "/tmp").read(f"{text} && true", Word(_START))
    except (Unparsed, ValueError):
        return []
    own = [command for command in commands if command.pipeline and not _is_nested(command, commands)]
    is_chain = all(command in reader.proven and command.argv and command.cwd for command in own)
    if not is_chain or len(follower.proven) != len(reader.proven):
        return []
    if all(command.program == "cd" for command in own):
        return []
    return own


def _is_nested(command: Command, commands: list[Command]) -> bool:
    """Return whether the command runs inside a word of another, as in `$(...)` or `bash -c`."""
    shells = {other.program for other in commands if other.delegates}
    return "substitution" in command.within or not shells.isdisjoint(command.within)


def _part(command: Command, programs: Json, flags: Mapping[str, ProgramFlags]) -> CheckPart:
    argv = [str(word) for word in command.argv]
    words = shlex.join(argv)
    if any(mark in words for mark in "*|$`"):
        words = ""  # The matcher would take such a mark for a pattern or a pipe.
    return {
        "argv": argv,
        "words": words,
        "assigned": command.assigned,
        "folder": _from_start(command.cwd),
        "worksIn": _from_start(folder_of(command, flags)),
        "program": _program_of(argv, programs),
    }


def _from_start(folder: str) -> str:
    if not folder.startswith("/check/"):
        return str(folder)
    return relpath(folder, _START)


def _program_of(argv: list[str], programs: Json) -> CheckProgram:
    """Return the entry of the first known program or subcommand, such as pytest in `uv run pytest`."""
    unknown: CheckProgram = validated(CheckProgram, {})
    names = []
    for word, following in pairwise([*argv, ""]):
        names += [f"{basename(word)} {following}", basename(word)]
    known = [programs[name] for name in names if name in programs and name != "*"]
    program, *_ = known or [unknown]
    with_common: CheckProgram = program | {
        "harmless": programs.get("*", unknown)["harmless"] + program["harmless"]
    }
    return with_common
