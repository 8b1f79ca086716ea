"""Split a command's words, knowing every flag. Unlike `shell.options`, this guesses at nothing."""

from __future__ import annotations

from router.policy.carry import cannot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Switch
    from router.shell.command import Word


def split_flags(
    words: list[Word], table: dict[str, str | Switch]
) -> tuple[list[tuple[str | Switch, Word]], list[Word]]:
    """(the meaning and value of each flag, the operands). A flag whose meaning is a text takes a value."""
    meanings = {name: meaning for names, meaning in table.items() for name in names.split()}
    flags: list[tuple[str | Switch, Word]] = []
    operands, rest = [], words[::-1]
    while rest:
        word = rest.pop()
        if not word.startswith("-"):
            operands.append(word)
            continue
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        meaning, tail = meanings.get(name), word[len(name) :]
        if meaning is None:
            raise cannot(
                f"{name if name.lstrip('-').replace('-', '').isalpha() else 'a flag'} doesn't carry over"
            )
        if isinstance(meaning, str) and (tail or rest):
            flags.append((meaning, word.like(tail.removeprefix("=")) if tail else rest.pop()))
        elif isinstance(meaning, str) or tail.startswith(("=", "-")):
            raise cannot(f"{name} is not used in the usual way")
        else:
            flags.append((meaning, word.like("")))
            rest += [word.like(f"-{tail}")] if tail else []
    return flags, operands


def literal(word: Word) -> str:
    if word.unknown or word.glob:
        raise cannot("only the shell knows some of its values")
    return str(word)
