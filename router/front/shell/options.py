"""The one splitter of a program's words into flags and operands.

The parser, the classifier, the rule matcher and the translator all use it. It reads words as getopt does.
"""

from __future__ import annotations

from router.front.shell.command import Word

NUMBER_FLAG = "-NUM"  # The name given to a flag that is only a number, such as head's -20.
# A longer word is most likely text that starts with a dash. Past this length, only new letters count.
_LONGEST_CLUSTER = 32


class Flag:
    """One flag of a command. Its value is None if the command gives it none."""

    __slots__ = ("name", "value", "word")

    def __init__(self, name: str, value: Word | None, word: Word) -> None:
        self.name = name
        self.value = value
        self.word = word  # The word that holds the flag. It may hold other flags too, as `-rn` does.


class Options:
    """A program's words, split into `flags` and `operands`.

    Each of these parameters lists flags between blanks, as in "-e --expression":

    - `valued` flags take a value, from the rest of their own word or else from the next word.
    - `attached` flags take only the rest of their own word, as sed's `-i.bak` does.
    - `stop_after` flags are the last ones, as python's `-c` is. If this parameter is given at all, even
      empty, then the first operand ends the flags too.

    With `reads_numbers`, a word such as `-20` is the flag `-NUM` with a value, not the flags `-2` and `-0`.
    """

    __slots__ = ("_attached", "_unread", "_valued", "flags", "has_dashes", "operands")

    def __init__(
        self,
        words: list[Word],
        valued: str = "",
        attached: str = "",
        stop_after: str | None = None,
        reads_numbers: bool = False,
    ) -> None:
        self.flags: list[Flag] = []
        self.operands: list[Word] = []
        self.has_dashes = False  # Whether a `--` ended the flags.
        self._valued = valued.split()
        self._attached = attached.split()
        self._unread = words[::-1]
        last_flags = (stop_after or "").split()
        while self._unread:
            word = self._unread.pop()
            if word == "--":
                self.has_dashes = True
                break
            if word == "-" or not word.startswith("-"):
                self.operands.append(word)
                if stop_after is not None:
                    break
            elif reads_numbers and word[1:].isdigit():
                self.flags.append(Flag(NUMBER_FLAG, word.like(word[1:]), word))
            else:
                self._read_flags(word)
                if self.flags[-1].name in last_flags:
                    break
        self.operands += self._unread[::-1]

    def _read_flags(self, word: Word) -> None:
        name, equals, value = word.partition("=")
        is_long = word.startswith("--") or (len(name) > 2 and name in self._valued)
        if is_long and equals:
            self.flags.append(Flag(name, word.like(value), word))
        elif word in self._valued:
            self.flags.append(Flag(name, self._next_word(), word))
        elif is_long:
            self.flags.append(Flag(name, None, word))
        else:
            self._read_cluster(word)

    def _read_cluster(self, word: Word) -> None:
        """Read one-letter flags that share a dash. The first one that takes a value ends the cluster."""
        seen = set()
        for end, letter in enumerate(word[1:], 2):
            if end > _LONGEST_CLUSTER and not (letter.isascii() and letter.isalnum()):
                break
            if end > _LONGEST_CLUSTER and letter in seen:
                continue
            seen.add(letter)
            name = f"-{letter}"
            if name in self._valued and end == len(word):
                self.flags.append(Flag(name, self._next_word(), word))
                return
            if name in self._valued or name in self._attached:
                self.flags.append(Flag(name, word.like(word[end:]), word))
                return
            self.flags.append(Flag(name, None, word))
        if len(word) > _LONGEST_CLUSTER:
            self.flags.append(Flag(str(word), None, word))

    def _next_word(self) -> Word | None:
        if not self._unread:
            return None
        return self._unread.pop()

    @property
    def given(self) -> list[tuple[str, Word]]:
        """The name and value of each flag, with an empty word for a flag that has no value."""
        return [(flag.name, _value_or_empty(flag)) for flag in self.flags]

    def values(self, *names: str) -> list[Word]:
        """Return the value of each use of these flags, with an empty word for a use that has none."""
        return [_value_or_empty(flag) for flag in self.flags if flag.name in names]

    def last(self, *names: str) -> Word | None:
        """Return the value of the last use of these flags, or None if none of them is given."""
        values = self.values(*names)
        if not values:
            return None
        return values[-1]

    def has(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)

    def has_only(self, switches: str, valued: str = "") -> bool:
        """Return whether every flag is among these, spelled in full, and no switch is given a value."""
        bare, others = switches.split(), valued.split()
        return all(flag.name in others or (flag.name in bare and not flag.value) for flag in self.flags)


def _value_or_empty(flag: Flag) -> Word:
    if flag.value is None:
        return Word()
    return flag.value
