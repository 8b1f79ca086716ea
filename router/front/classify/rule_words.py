"""Splits an entry of `match.programs` into words, and compares one such word with a word of a command."""

from __future__ import annotations

import re

from router.front.paths import matches
from router.front.programs import LANGUAGES, is_script_path, plain_program
from router.front.shell.command import Word

_TOKEN = r"""\|&?|(?:"[^"]*"|'[^']*'|[^\s|])+"""
_QUOTED = r""""([^"]*)"|'([^']*)'"""
# `${#NAME}` and `${NAME:+text}` don't give the variable's value.
_VARIABLE = r"\$(\w+)|\$\{(\w+)(?!\w|:?\+)"
_POWERSHELLS = ("pwsh", "powershell")


def stages_of(words: str) -> list[list[Word]]:
    """Return the words of each command in a rule's pipeline, without their quotes. Most have one command."""
    if not any(mark in words for mark in "|'\">"):
        return [[Word(word) for word in words.split()]]
    stages: list[list[Word]] = [[]]
    for token in re.findall(_TOKEN, words):
        if token.startswith("|"):
            stages.append([])
        elif token != "2>&1":
            stages[-1].append(Word(re.sub(_QUOTED, r"\1\2", token)))
    return [stage or [Word("*")] for stage in stages]


def split_assignments(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Return the words such as `CI=1` that stand before the program, and the words from the program on."""
    count = 0
    while count < len(words) - 1 and "=" in words[count] and words[count].partition("=")[0].isidentifier():
        count += 1
    return words[:count], words[count:]


def runs_scripts(program: str) -> bool:
    """Return whether a program is a shell or an interpreter."""
    return plain_program(program) in LANGUAGES or program in _POWERSHELLS


def is_script(word: str) -> bool:
    """Return whether a rule's word names a file that could be run, and not a program on the PATH."""
    return not word.startswith("-") and ("/" in word or is_script_path(word) or word.endswith(".ps1"))


def is_verb(word: str) -> bool:
    """Return whether a rule's word could be a subcommand or a task, unlike a path or a variable."""
    return all(char.isalnum() or char in "-_:*" for char in word)


def plain_path(word: str) -> str:
    """Return a word without the `./` and the last slash that a path may or may not be given."""
    while word.startswith("./") and word != "./":
        word = word[2:]
    return word.rstrip("/") or word


def variable_in(word: str) -> str:
    """Return the name in a rule's word `$NAME` or `${NAME}`, or an empty string for any other word."""
    name = word.removeprefix("$").removeprefix("{").removesuffix("}")
    if word.startswith("$") and name.replace("*", "_").isidentifier():
        return name
    return ""


def word_fits(wanted: str, word: Word) -> bool:
    """Return whether a command's word is the one that a rule names."""
    if name := variable_in(wanted):
        if not word.varies:
            return name == "HOME" and word.source in ("~", "~/")
        used = re.findall(_VARIABLE, f"{word} {word.source}")
        return any(matches(name, bare or braced) for bare, braced in used)
    if matches(wanted, word) or matches(plain_path(wanted), plain_path(word)):
        return True
    # The shell has put a folder in place of a `~`, or a value in place of a variable.
    written = word.source.replace('"', "").replace("${HOME}", "~").replace("$HOME", "~")
    return bool(written) and matches(plain_path(wanted.replace("$HOME", "~")), plain_path(written))
