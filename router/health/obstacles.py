"""Tell a replacement command that could not run from one that ran and failed.

When `pnpm test` reports failing tests, the redirect to pnpm was right. When pnpm can't start, the agent must
get its own command back. The engine calls `obstacle_to` with the output of each command that we suggested.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from router.front.config import REPLACEMENT_ERRORS, Config
from router.front.paths import basename, matches
from router.rules.replacements import commands_in

# A command that could not start says little. A long output comes from work that has been done.
_MAX_LINES = 25
_TESTS_RAN = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing)\b|AssertionError|test result:"
    r"|^(?:FAILED\b|FAIL\b|--- FAIL|not ok\b|E {2,}|Ran \d+ test|Traceback )",
    re.MULTILINE,
)
# Claude Code runs a command through `eval`, and zsh then starts its errors with that word.
_ERROR_LINE = re.compile(
    r"(?:error|cause|caused by|npm error|err_|usage error|\S*(?:sh|make|\]|\(eval\)):)", re.IGNORECASE
)
_SHELLS_ERROR = re.compile(r"(?:sh|\(eval\)):.*(?:not found|bad interpreter)")
# The shell's own exit codes for a program that is missing, or that it may not run.
_NOT_STARTED = ("Exit code 126", "Exit code 127")
# A replacement that ends in one of these is given its task or its program by the call's operands.
_OPEN_VERBS = ("run", "exec", "dlx", "x")


@dataclass(eq=False, repr=False)
class Obstacle:
    """Why a replacement could not run."""

    reason: str  # This is a text of the catalogue and never of the output, so it is safe to store.
    resting: str  # The words to stop suggesting. It is empty when only this one call could not run.


def obstacle_to(
    replacement: str, call: str, output: str, has_failed: bool, config: Config
) -> Obstacle | None:
    """Return what kept the replacement from running, or None if it ran. `call` is the whole command."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    # The exit status of a call with several parts may hide a failure, as it does behind `| tail`.
    may_have_failed = has_failed or any(mark in call for mark in ";|\n")
    if not may_have_failed or len(lines) > _MAX_LINES or _TESTS_RAN.search(output):
        return None
    parts = commands_in(replacement)
    own_programs = {basename(word) for command in parts for word in command.argv}
    other_programs = {command.program for command in commands_in(call)} - own_programs - {"cd"}
    # Behind `uv run` the agent's own program runs, and whatever that fails to find is its own affair.
    wraps_a_program = any(command.argv[0] != command.name for command in parts)

    for line in lines:
        if not has_failed and not _ERROR_LINE.match(line):
            continue
        if _is_about_any(line, other_programs):
            continue
        if wraps_a_program and _SHELLS_ERROR.search(line) and not _is_about_any(line, own_programs):
            continue
        if obstacle := _catalogued_obstacle(line, replacement, config):
            return obstacle
    if output.startswith(_NOT_STARTED) and not other_programs and not wraps_a_program:
        return Obstacle("it was not found, or may not be run", _words_if_complete(replacement))
    return None


def _is_about_any(line: str, programs: set[str]) -> bool:
    """Return whether a line is an error about one of these programs, as bash or zsh words it."""
    names = [basename(word) for word in line.split()]
    return any(f"{program}:" in names or line.endswith(f": {program}") for program in programs)


def _catalogued_obstacle(line: str, replacement: str, config: Config) -> Obstacle | None:
    """Return the obstacle that this line of output shows, if the catalogue has its text.

    The kind `transport` means that the program can't work here at all, and `absent` that only this command
    can't.
    """
    if REPLACEMENT_ERRORS not in config.servers:
        return None
    for text, kind in config.servers[REPLACEMENT_ERRORS]["failures"].items():
        if not matches(f"*{text.lower()}*", line.lower()):
            continue
        reason = text.replace("*", "...").strip(": ")
        program = replacement.split()[0]
        is_missing = f" {line}".endswith((f" {program}: command not found", f"not found: {program}"))
        if kind == "transport" or is_missing:
            return Obstacle(reason, program)
        return Obstacle(reason, _words_if_complete(replacement))
    return None


def _words_if_complete(replacement: str) -> str:
    """Return the replacement, unless the call's operands decide what it runs. Then it may work next time."""
    verbs = [word for word in replacement.split()[1:] if not word.startswith("-")]
    if not verbs or verbs[-1] in _OPEN_VERBS:
        return ""
    return replacement
