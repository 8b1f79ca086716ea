"""The compiled form of the checks that rules ask for with `after`. `config.checks` makes these records."""

from typing import TypedDict

from router.model.config import CheckProgram


class CheckPart(TypedDict):
    """One simple command of a check, such as `mypy` in `ruff check . && mypy`."""

    argv: list[str]
    words: str  # The same for the matcher. It is empty if only those very words will do.
    assigned: list[str]  # The variables that it sets for itself.
    folder: str  # Where the check's own `cd` has led by then. It may be relative.
    worksIn: str  # That folder, or another one if a flag such as `-C` says so.
    program: CheckProgram  # What the catalogue knows of its program.


class Check(TypedDict):
    command: str  # The text to put before `&&`. Its success proves that of every part.
    parts: list[CheckPart]


class Checks(TypedDict):
    by_text: dict[str, Check]  # The key is a rule's `after`.
    programs: list[str]  # A command that has none of these words runs no check.
    changes: dict[str, bool]  # Whether a command changes a work tree. The last entry that fits decides.
    changing_words: list[list[str]]  # What the word test looks for, for each of those that do.
    changing_tools: list[str]
