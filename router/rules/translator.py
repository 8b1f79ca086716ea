"""The engine that carries a command's flags and operands over to another command or to a tool.

A `Translation` of the config is a table with an entry for each flag and operand that is known to carry over.
The engine looks each one up, and refuses a command that has anything else: a wrong suggestion is far worse
than none. `replacements`, `tool_inputs` and `cloud_commands` build their results on it.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

from router.front.analysis import Analysis
from router.front.calls import Arguments, ToolCall
from router.front.config import Config
from router.front.shell.command import Word
from router.front.shell.options import Flag
from router.model.facts import Facts

if TYPE_CHECKING:
    from router.model.config import Template, Translation

ONLY_SHELL_KNOWS = "only the shell knows some of its values"

# The name and the value of each flag, in the command's order.
Flags = list[tuple[str, Word | None]]


class Refusal(Exception):
    """A command is not carried over. The text is a clause that says why. It is logged, so quotes no value."""


class Untranslatable(Refusal):
    """We can't give the exact call. The agent may still be able to write it."""


class ResultsMayDiffer(Refusal):
    """The replacement could give other results whoever writes it, so the command must stay as it is."""


class JobView(Protocol):
    """What this package needs of one of the policy's jobs."""

    call: ToolCall
    analysis: Analysis
    facts: Facts
    config: Config
    paths: list[str]  # The files that the job is about. The safeguards are checked for each of them.


class Parts:
    """The flags and operands that are to be translated.

    A syntax (see `syntaxes`) may rewrite them first. It may also add marks, which are flags named `:WORD`
    that stand for something the command implies. The table maps a mark as it does any other flag.
    """

    def __init__(self, flags: list[Flag], operands: list[Word]) -> None:
        self.flags: Flags = [(flag.name, flag.value) for flag in flags]
        self.operands = list(operands)

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.flags)

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.flags if name in names and value is not None]

    def add(self, name: str, value: Word | None = None) -> None:
        self.flags.append((name, value))


def mapped_flags(flags: Flags, translation: Translation) -> Iterator[tuple[str | Template, Word | None]]:
    """Yield the table's entry and the value for each flag. Raises Untranslatable if one has no entry."""
    table = translation["flags"]
    for name, value in flags:
        if f"{name}={value}" in table:  # A key such as `-type=f` is for the flag with just that value.
            yield table[f"{name}={value}"], value
        elif name in table and (value is None or name in translation["valued"]):
            yield table[name], value
        elif name.startswith(":"):
            raise Untranslatable("the replacement would not cover the same files or lines")
        elif name.replace("-", "").isalpha():
            raise Untranslatable(f"the rule doesn't know {name}")
        else:
            raise Untranslatable("the rule doesn't know one of its flags")


class NamedValues(ABC):
    """Collects the named values that a command's flags and operands give. Methods raise Untranslatable.

    The table gives each flag a template, whose slots are constants, texts with `{}` for the flag's value,
    or `{KIND}`. A subclass says which kinds there are, and how a word becomes a value of each.
    """

    flag_kinds: tuple[str, ...]

    def __init__(self, translation: Translation) -> None:
        self.translation = translation
        self.given: Arguments = {}

    @abstractmethod
    def convert(self, name: str, kind: str, text: str) -> object:
        """Return the value for which a word of the command stands."""

    @abstractmethod
    def put(self, name: str, value: object) -> None:
        """Add a value to `given`, unless it conflicts with one that is there."""

    def take_flags(self, flags: Flags) -> None:
        for mapping, word in mapped_flags(flags, self.translation):
            if isinstance(mapping, dict):
                for name, slot in mapping.items():
                    self.put(name, self._filled(name, slot, word))
            elif mapping:
                raise Untranslatable("the rule maps a flag to another program's flag")

    def _filled(self, name: str, slot: object, word: Word | None) -> object:
        if not isinstance(slot, str):
            return slot
        for kind in self.flag_kinds:
            if slot == "{" + kind + "}":
                return self.convert(name, kind, literal(flag_value(word)))
        if "{}" not in slot and word is None:
            return slot
        return self.convert(name, "", slot.replace("{}", literal(flag_value(word))))

    def operand_values(self, words: list[Word]) -> Arguments:
        """Return the values that the operands give.

        The table describes each as NAME or NAME:KIND, followed by `?` if it may be missing, or by `+` if it
        is a list of all the remaining operands.
        """
        values: Arguments = {}
        unread = list(words)
        for spec in self.translation["operands"]:
            name, _, kind = spec.rstrip("?+").partition(":")
            if unread and spec.endswith("+"):
                values[name] = [self.convert(name, kind, literal(word)) for word in unread]
                unread = []
            elif unread:
                values[name] = self.convert(name, kind, literal(unread.pop(0)))
            elif not spec.endswith("?"):
                raise Untranslatable("it has too few operands")
            elif kind in ("path", "folder", "relative"):
                # A program that is given no path works in the command's folder, which a tool doesn't know.
                values[name] = self.convert(name, kind, ".")
        if unread:
            raise Untranslatable("it has more operands than the tool takes")
        return values

    def check_needs(self, values: Arguments) -> None:
        """Check that all which the table `needs` is among the values. A need such as "a|b" takes either."""
        for need in self.translation["needs"]:
            names = need.split("|")
            if not any(name in values for name in names):
                raise Untranslatable(f"it gives no {' or '.join(names)}")


def fill_input(template: Template, values: Arguments) -> tuple[Arguments, list[str]]:
    """Return a tool's input, and the names of the arguments that it still lacks.

    In the template, `$NAME` is a required value and `$NAME?` an optional one. A value of None is one that
    the command gives but that we can't see, so it is lacking either way.
    """
    arguments, missing = {}, []
    for key, slot in template.items():
        name = _name_in(slot)
        if not name:
            arguments[key] = slot
        elif values.get(name) is not None:
            arguments[key] = values[name]
        elif name in values or not slot.endswith("?"):
            missing.append(key)
    return arguments, missing


def has_slots_for(template: Template, values: Arguments) -> bool:
    """Return whether the template takes every one of the values, so that none would be lost."""
    return set(values) <= {_name_in(slot) for slot in template.values()}


def _name_in(slot: object) -> str:
    if isinstance(slot, str) and slot.startswith("$"):
        return slot[1:].removesuffix("?")
    return ""


def flag_value(word: Word | None) -> Word:
    """Return the value of a flag that must have one."""
    if word is None:
        raise Untranslatable("one of its flags has no value")
    return word


def literal(word: Word) -> str:
    """Return the text of a word, unless the shell would still expand it."""
    if word.unknown or word.glob:
        raise Untranslatable(ONLY_SHELL_KNOWS)
    return str(word)


def spelled_out(word: Word) -> str:
    """Return the text of a word that is to be rewritten, unless any of it comes from a variable.

    Even a variable that the call sets may hold something else, if another branch of the call runs.
    """
    if word.varies:
        raise Untranslatable(ONLY_SHELL_KNOWS)
    return literal(word)


def is_number(text: str, most_digits: int) -> bool:
    return len(text) <= most_digits and re.fullmatch("[0-9]+", text) is not None
