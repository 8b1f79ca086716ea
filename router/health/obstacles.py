"""Tell a replacement command that could not run from one that ran and failed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.base.paths import basename, matches
from router.model.kinds import TRANSPORT
from router.policy.obeying import commands_in

if TYPE_CHECKING:
    from router.config.compiled import Config

# The texts of such errors are in the catalogue, under this name among the servers. The kind `transport` means
# that the program can't work here at all, and `absent` that only this command can't.
_ENTRY = "replacement-commands"
# A command that could not start says little. A long output comes from work that has been done.
_MOST_LINES = 25
_TESTS_RAN = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing)\b|AssertionError|test result:"
    r"|^(?:FAILED\b|FAIL\b|--- FAIL|not ok\b|E {2,}|Ran \d+ test|Traceback )",
    re.MULTILINE,
)
_ERROR_LINE = re.compile(
    r"(?:error|cause|caused by|npm error|err_|usage error|\S*(?:sh|make|\]):)", re.IGNORECASE
)
_SHELLS_ERROR = re.compile(r"sh: .*(not found|bad interpreter)")
# The shell's own exit codes for a program that is missing, or that it may not run.
_NOT_STARTED = ("Exit code 126", "Exit code 127")
# A replacement that ends in one of these is given its task or its program by the call's operands.
_OPEN_VERBS = ("run", "exec", "dlx", "x")


@dataclass(eq=False, repr=False)
class Obstacle:
    reason: str  # A text of the catalogue and never of the output, so it is safe to store.
    resting: str  # The words to stop suggesting. Empty when only this one call could not run.


def obstacle_to(
    replacement: str, call: str, output: str, has_failed: bool, config: Config
) -> Obstacle | None:
    """`call` is the text that has run. Its status may hide a failure, as it does behind `| tail`."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    may_hide_failure = any(mark in call for mark in ";|\n")
    if not (has_failed or may_hide_failure) or len(lines) > _MOST_LINES or _TESTS_RAN.search(output):
        return None
    parts = commands_in(replacement)
    own = {basename(word) for command in parts for word in command.argv}
    others = {command.program for command in commands_in(call)} - own - {"cd"}
    # Behind `uv run` the agent's own program runs, and whatever that fails to find is its own affair.
    wraps_a_program = any(command.argv[0] != command.name for command in parts)
    failures = config.servers[_ENTRY]["failures"] if _ENTRY in config.servers else {}
    for line in lines:
        is_inner_error = wraps_a_program and _SHELLS_ERROR.search(line) and not _names_any(line, own)
        if is_inner_error or _names_any(line, others) or not (has_failed or _ERROR_LINE.match(line)):
            continue
        for text, kind in failures.items():
            if matches(f"*{text.lower()}*", line.lower()):
                resting = _resting_words(replacement, line, is_programs_fault=kind == TRANSPORT)
                return Obstacle(text.replace("*", "...").strip(": "), resting)
    if output.startswith(_NOT_STARTED) and not others and not wraps_a_program:
        return Obstacle("it was not found, or may not be run", _resting_words(replacement, "", False))
    return None


def _names_any(line: str, programs: set[str]) -> bool:
    """Whether a line is an error about one of these programs, as bash or zsh words it."""
    return any(f"{program}:" in line.split() or line.endswith(f": {program}") for program in programs)


def _resting_words(replacement: str, line: str, is_programs_fault: bool) -> str:
    program, *rest = replacement.split()
    if is_programs_fault or f" {line}".endswith((f" {program}: command not found", f"not found: {program}")):
        return program
    verbs = [word for word in rest if not word.startswith("-")]
    if not verbs or verbs[-1] in _OPEN_VERBS:
        return ""
    return replacement
