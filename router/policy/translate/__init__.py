"""A command's words -> those of another program, or a tool's arguments, by a `Translation` of the config.

A *syntax* is a module here that reads what flags alone can't express, such as grep's patterns.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Template, Translation
    from router.policy.job import Job
    from router.shell.command import Word


class Untranslatable(Exception):
    """The exact call can't be given. The text says why, as a clause, and quotes no value."""


class Parts:
    """What is left to map. A syntax may add *marks*: flags named `:WORD` for what a command implies."""

    __slots__ = ("flags", "operands")

    def __init__(self, flags: list[tuple[str, Word | None]], operands: list[Word]) -> None:
        self.flags = flags
        self.operands = operands

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.flags if name in names and value is not None]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.flags)


def parts_of(line: CommandLine, translation: Translation, job: Job, tool: str) -> Parts:
    """Raises Untranslatable."""
    parts = Parts([(flag.name, flag.value) for flag in line.flags], list(line.operands))
    if translation["syntax"]:
        syntax = __import__(f"router.policy.translate.{translation['syntax']}", fromlist=["read"])
        syntax.read(parts, line, job, tool)
    return parts


def mapping_of(name: str, value: Word | None, translation: Translation) -> str | Template:
    """A key such as `-type=f` maps the flag with just that value."""
    for key in (f"{name}={value}", name):
        if key in translation["flags"]:
            if value is not None and key == name and name not in translation["valued"]:
                break
            return translation["flags"][key]
    if name.startswith(":"):
        raise Untranslatable("the replacement would not cover the same files or lines")
    is_plain = name.lstrip("-").replace("-", "").isalpha()
    raise Untranslatable(f"the rule doesn't know {name if is_plain else 'one of its flags'}")


def literal(word: Word) -> str:
    if word.unknown or word.glob:
        raise Untranslatable("only the shell knows some of its values")
    return str(word)


def spelled_out(word: Word) -> str:
    """For a word that is rewritten. What a variable holds may depend on which branch of the call runs."""
    if word.varies:
        raise Untranslatable("only the shell knows some of its values")
    return literal(word)
