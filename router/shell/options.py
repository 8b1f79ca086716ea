"""Splits a program's words into options and operands, as getopt does."""

from __future__ import annotations

from router.shell.command import Word


class Options:
    """`valued` lists, between blanks, the options that take a value, such as "-e --expression".

    Those in `attached` take only the rest of their own word, as sed's `-i.bak` does. With `stop_after`,
    options end at the first operand or after one of the options named, as an interpreter's do.
    """

    __slots__ = ("given", "operands")

    def __init__(
        self, words: list[Word], valued: str = "", attached: str = "", stop_after: str | None = None
    ) -> None:
        self.given: list[tuple[str, Word]] = []
        self.operands: list[Word] = []
        takes_value, takes_rest = valued.split(), attached.split()
        last_options = (stop_after or "").split()
        rest = words[::-1]
        while rest:
            word = rest.pop()
            if word == "--":
                break
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                follows = name in takes_value and not equals and rest
                self.given.append((name, rest.pop() if follows else word.like(value)))
            elif word in takes_value:
                self.given.append((str(word), rest.pop() if rest else Word()))
            elif word.startswith("-") and word != "-":
                self._cluster(word, rest, takes_value, takes_rest)
            else:
                self.operands.append(word)
                if stop_after is not None:
                    break
            if self.given and self.given[-1][0] in last_options:
                break
        self.operands += rest[::-1]

    def _cluster(self, word: Word, rest: list[Word], takes_value: list[str], takes_rest: list[str]) -> None:
        for index in range(1, min(len(word), 32)):
            name = "-" + word[index]
            if name in takes_value or name in takes_rest:
                follows = index + 1 == len(word) and name in takes_value and rest
                self.given.append((name, rest.pop() if follows else word.like(word[index + 1 :])))
                return
            self.given.append((name, Word()))
        if len(word) > 32:
            self.given.append((str(word), Word()))

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.given if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def has_only(self, switches: str, valued: str = "") -> bool:
        """Whether every option is among these, spelled in full, with no value on a switch."""
        bare, others = switches.split(), valued.split()
        return all(name in others or (name in bare and not value) for name, value in self.given)

    def last(self, *names: str) -> Word | None:
        values = self.values(*names)
        return values[-1] if values else None
