"""Works out the files that a word of a command stands for: its braces, its globs and a loop's values."""

from __future__ import annotations

import re

from router.front.paths import absolute, matches_name
from router.front.shell.command import Word, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.disk import BasicDisk
    from router.front.shell.command import Command

_MOST_NAMES = 2000
_LONGEST_WORD = 1024
_INNERMOST_BRACES = r"(?<!\$)\{([^{}]*,[^{}]*|\d{1,4}\.\.\d{1,4})\}"


def spelled_out(word: Word, command: Command, disk: BasicDisk) -> list[Word]:
    """Return the words that the shell makes of one. A glob that fits no file stays, as it does in bash."""
    if len(word) > _LONGEST_WORD:
        return []
    words = []
    for value in _with_loop_values(word, command):
        if not value.glob:
            words.append(value)
            continue
        for pattern in _without_braces(value):
            for text in _fitting_names(pattern, command.folder, disk) or [pattern]:
                words.append(value.like(text))
                words[-1].glob = False
    return words[:_MOST_NAMES]


def path_of(word: Word, folder: Word, disk: BasicDisk) -> Word:
    """Return the absolute path of a word. If only the shell knows where it starts, return it as it is."""
    if word.unknown and word.startswith(("$", "`", "~", "<(", ">(", "{}")):
        return word
    if not word.startswith("/"):
        word = joined([folder, word], "/")
    if not word.startswith("/"):
        return word
    # A `..` leads to the folder above a link's target, and not to the one above the link.
    before, dots, after = f"{word}/".rpartition("/../")
    if dots:
        return word.like(absolute(f"./{after}", disk.real_path(before + dots)))
    return word.like(absolute(word, "/"))


def _with_loop_values(word: Word, command: Command) -> list[Word]:
    """Return the word once for each value of each `for` loop whose variable it uses."""
    words = [word]
    for name, values in command.loops:
        variable = rf"\$(?:{re.escape(name)}\b|\{{{re.escape(name)}\}})"
        if not word.unknown or not values or not re.search(variable, word):
            continue
        words = [_filled(variable, each, value) for each in words for value in values][:_MOST_NAMES]
    return words


def _filled(variable: str, word: Word, value: Word) -> Word:
    text = str(value)
    folder, _, name = value.rpartition("/")
    if folder.startswith("/") and f"{folder}/$" in word:
        text = name  # The reader has already put the values' common folder before the variable.
    filled = Word(re.sub(variable, lambda _: text, word))
    filled.unknown = value.unknown or "$" in filled or "`" in filled
    filled.glob = word.glob or value.glob
    return filled


def _without_braces(word: str) -> list[str]:
    done: list[str] = []
    pending = [word]
    for _ in range(_MOST_NAMES):
        if not pending:
            break
        text = pending.pop()
        braces = re.search(_INNERMOST_BRACES, text) if "{" in text else None
        if braces is None:
            done.append(text)
            continue
        start, end = braces.span()
        pending += [text[:start] + choice + text[end:] for choice in reversed(_choices(braces[1]))]
    return list(dict.fromkeys(done))


def _choices(inside: str) -> list[str]:
    """Return what `a,b` or `01..03` stands for between braces."""
    if "," in inside:
        return inside.split(",")
    first, _, last = inside.partition("..")
    width = len(first) if first.startswith("0") else 0
    low, high = sorted((int(first), int(last)))
    return [str(number).zfill(width) for number in range(low, high + 1)]


def _fitting_names(pattern: str, folder: str, disk: BasicDisk) -> list[str]:
    """Return the files that a glob fits, spelled as the shell would spell them."""
    start = ""
    if not pattern.startswith("/"):
        start = f"{folder}/"
    if not (start + pattern).startswith("/"):
        return []
    found = [start]
    for index, wanted in enumerate(pattern.split("/")):
        if index:
            found = [f"{path}/" for path in found]
        if not any(sign in wanted for sign in "*?["):
            found = [path + wanted for path in found]
            continue
        wanted = wanted.replace("[^", "[!")
        found = [
            path + name
            for path in found
            for name in disk.list_folder(path)
            if matches_name(wanted, name) and (wanted.startswith(".") or not name.startswith("."))
        ][:_MOST_NAMES]
    return [path.removeprefix(start) for path in found if disk.exists(path)]
