"""Reads the words after a program's name as that program would, going by the catalogue's grammar for it.

A command and a rule's words are both read this way, so that `npm i -D` and `npm install --save-dev` come out
the same. `command_line` then compares the two.
"""

from __future__ import annotations

from itertools import pairwise

from router.front.paths import matches
from router.front.shell.options import NUMBER_FLAG, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from router.front.shell.command import Word
    from router.front.shell.options import Flag
    from router.model.flags import CommandFlags, Grammar, ProgramFlags

TAKE_A_VALUE = ("value", "leading", "global")
_ALWAYS_A_CLUSTER = 3  # Up to this many letters after one dash are not taken for the name of one flag.


class Term:
    """A subcommand or an operand, under its usual name. It has no `word` if the command only implies it."""

    __slots__ = ("may_be_value", "name", "word")

    def __init__(self, name: str, word: Word | None, may_be_value: bool = False) -> None:
        self.name = name
        self.word = word
        self.may_be_value = may_be_value  # It follows a flag that we don't know.


class Setting:
    """What one flag means to the program, whichever way it is spelled."""

    __slots__ = ("flags", "is_handed_on", "kind", "name", "spellings", "stands_with", "value", "word")

    def __init__(self, name: str, value: Word | None, word: Word, flags: list[Flag]) -> None:
        self.name = name  # The usual spelling, once the catalogue has been asked.
        self.spellings = [name]
        self.kind = ""  # It is empty for a flag that the catalogue doesn't know.
        self.value = value
        self.word = word
        self.flags = flags  # As `Options` has split it. There are several for a flag such as `-race`.
        self.is_handed_on = False  # It is for the program or script that this one runs.
        self.stands_with: list[str] = []  # If it comes from a shorthand, all the flags that this stands for.


class Usage:
    """One use of a program: its subcommands and operands (`terms`), and its flags.

    `flags` are as they are written, and `settings` are those that are in force, by their meaning. `valued`
    and `switches` overrule the catalogue on which flags take a value.
    `keeps` is a word that must not be passed over as a leading one.
    """

    __slots__ = (
        "_after_unknown",
        "_next_words",
        "_program",
        "_switches",
        "_valued",
        "ends_at_flag",
        "fewest_terms",
        "flags",
        "grammar",
        "has_dashes",
        "known",
        "leading_words",
        "settings",
        "subcommand",
        "terms",
        "verb_count",
    )

    def __init__(
        self,
        words: list[Word],
        program: ProgramFlags,
        valued: Collection[str] = (),
        keeps: str = "",
        switches: Collection[str] = (),
    ) -> None:
        self._program = program
        # Equal words may stand in several places, so these two go by a word's identity.
        self._next_words = {id(word): following for word, following in pairwise(words)}
        self._after_unknown: set[int] = set()
        self._valued = valued
        self._switches = switches
        self.subcommand = ""  # The subcommands that the catalogue knows, as in "pr create".
        self.grammar: Grammar = program.get("", {})
        self.known: CommandFlags = self.grammar.get("flags", {})
        self.terms: list[Term] = []
        self.leading_words: list[Word] = []  # Those that stand before the subcommand and are no flags.
        self.verb_count = 0  # How many of the terms are those subcommands.
        self.fewest_terms = 0  # `npm t` is `npm run test`, but a rule on just `npm run` is not about it.
        self.flags: list[Flag] = []
        self.settings: list[Setting] = []
        self.has_dashes = False
        self.ends_at_flag = False  # A flag such as python's -m has named the command to run.

        unread = self._read_subcommands(words, keeps)
        self._read_operands(unread)
        self._settle()

    def follows_unknown_flag(self, word: Word) -> bool:
        """Return whether a word may be the value of the flag before it, which the catalogue doesn't know."""
        return id(word) in self._after_unknown

    def word_after(self, word: Word) -> Word | None:
        return self._next_words.get(id(word))

    def trait(self, key: str) -> object:
        """Return what the subcommand's grammar says of something, or else what the program's does."""
        return self.grammar.get(key, self._program.get("", {}).get(key))

    def listed(self, key: str) -> list[str]:
        """Return a trait that is a list of names. It is empty if the grammar doesn't have the trait."""
        names = self.trait(key)
        if isinstance(names, list):
            return names
        return []

    def values(self, *names: str) -> list[Word]:
        """Return the values of the program's own flags that have one of these spellings."""
        own = [setting for setting in self.settings if not setting.is_handed_on]
        return [each.value for each in own if each.value and any(name in each.spellings for name in names)]

    def has(self, *names: str) -> bool:
        return any(name in setting.spellings for setting in self.settings for name in names)

    @property
    def operands(self) -> list[Word]:
        """The words after the subcommands that are neither flags nor their values."""
        return [term.word for term in self.terms[self.verb_count :] if term.word is not None]

    def _read_subcommands(self, words: list[Word], keeps: str) -> list[Word]:
        """Read up to the first operand, and return the words from there on."""
        while len(self.terms) == self.verb_count:
            last_flags = self.grammar.get("lastFlags", [])
            words = self._read_flags(words, self.known, " ".join(last_flags))
            self.ends_at_flag = bool(self.flags) and self.flags[-1].name in last_flags
            if not words or self.has_dashes or not self.grammar.get("hasSubcommands"):
                break
            if count := self._leading_words(words, keeps):
                self.leading_words = words[:count]
                self.terms += [Term(word, word, may_be_value=True) for word in self.leading_words]
                self.verb_count = len(self.terms)
                words = words[count:]
            elif names := self._subcommand_named(words[0]):
                self._enter(names, words[0])
                words = words[1:]
            elif self._is_unknown_value(words):
                self.flags[-1].value = self.settings[-1].value = words[0]
                words = words[1:]
            elif runner := self.grammar.get("scriptsBy"):
                self._enter([runner], None)
            else:
                break
        default = self.grammar.get("default")
        if default and (self.has_dashes or not words):
            self._enter([default], None)
        return words

    def _leading_words(self, words: list[Word], keeps: str) -> int:
        """Return how many words stand before the subcommand without being flags, as in `cargo +nightly`."""
        for leading in self.grammar.get("leadingWords", ()):
            patterns = leading.split()
            if len(words) > len(patterns) and all(map(matches, patterns, words)) and words[0] != keeps:
                return len(patterns)
        return 0

    def _subcommand_named(self, word: str) -> list[str]:
        """Return the usual words for a subcommand, or an empty list if the word names none."""
        if words := self.grammar.get("aliases", {}).get(word):
            return words.split()
        if word.split() == [word] and f"{self.subcommand} {word}".lstrip() in self._program:
            return [str(word)]
        return []

    def _is_unknown_value(self, words: list[Word]) -> bool:
        """Return whether the next word stands between a flag that we don't know and a subcommand."""
        return (
            self.follows_unknown_flag(words[0]) and len(words) > 1 and bool(self._subcommand_named(words[1]))
        )

    def _enter(self, names: list[str], word: Word | None) -> None:
        """Go on with a subcommand. An alias may stand for an operand too, as `npm t` does."""
        *implied, last = names
        self.terms += [Term(name, None) for name in implied]
        self.terms.append(Term(last, word))
        self.verb_count += 1
        if implied:
            self.fewest_terms = len(self.terms)
        self.subcommand = f"{self.subcommand} {names[0]}".lstrip()
        self.grammar = self._program.get(self.subcommand, {})
        self.known = _without_leading(self.known) | self.grammar.get("flags", {})

    def _read_operands(self, words: list[Word]) -> None:
        operands = words
        if not self.has_dashes and self.grammar.get("operands") == "command":
            own_count = len(self.settings)
            operands = self._read_flags(words, {})
            for setting in self.settings[own_count:]:
                setting.is_handed_on = True
        elif not self.has_dashes:
            operands = self._read_flags(words, _without_leading(self.known))
        self.terms += [Term(word, word, self.follows_unknown_flag(word)) for word in operands]

    def _read_flags(
        self, words: list[Word], known: CommandFlags, stop_after: str | None = None
    ) -> list[Word]:
        """Add the flags among the words, and return the other words."""
        if not any(word.startswith("-") for word in words):
            return words
        abbreviates = bool(self.trait("abbreviates"))
        valued = [name for name, (kind, _) in known.items() if kind in TAKE_A_VALUE]
        valued = [name for name in valued if name not in self._switches or known[name][0] == "leading"]
        if abbreviates:
            short = [word for word in words if word.startswith("--") and word not in known]
            valued += [word for word in short if full_name(word, known) in valued]
        optional = [name for name, (kind, _) in known.items() if kind == "optional"]
        options = Options(
            words, " ".join([*valued, *self._valued]), " ".join(optional), stop_after, reads_numbers=True
        )
        self.flags += options.flags
        self.has_dashes = options.has_dashes

        by_word: dict[int, list[Flag]] = {}
        for flag in options.flags:
            if flag.name in optional and flag.value == "":
                flag.value = None
            by_word.setdefault(id(flag.word), []).append(flag)
        for flags in by_word.values():
            for setting in self._settings_in(flags, known):
                _look_up(setting, known, abbreviates)
                self.settings.append(setting)
            last = self.settings[-1]
            if not last.kind and last.value is None:
                self._after_unknown.add(id(self.word_after(last.word)))
        return options.operands

    def _settings_in(self, flags: list[Flag], known: CommandFlags) -> list[Setting]:
        """Return the settings of one word, which `Options` has split into these flags."""
        word = flags[0].word
        name, equals, text = word.partition("=")
        if flags[0].name in (name, NUMBER_FLAG) and len(flags) == 1:
            return [Setting(flags[0].name, flags[0].value, word, flags)]
        letters = [flag for flag in flags[: len(name) - 1] if len(flag.name) == 2]
        if name in known or not self._is_cluster(letters, known):
            settings = [Setting(name, None, word, flags)]
        else:
            settings = [Setting(flag.name, flag.value, word, [flag]) for flag in letters]
        if equals and settings[-1].value in (None, f"={text}"):
            settings[-1].value = word.like(text)
        return settings

    def _is_cluster(self, flags: list[Flag], known: CommandFlags) -> bool:
        """Return whether letters after one dash are flags, as in `-rf`, and not a name, as in `-delete`."""
        clusters = self.trait("clusters")
        if not flags or clusters is not None:
            return bool(flags and clusters)
        if all(flag.name in known or flag.name in self._valued for flag in flags):
            return True
        letters = "".join(flag.name[1] for flag in flags)
        vowel_count = sum(letter in "aeiou" for letter in letters)
        return letters.isalnum() and (len(letters) <= _ALWAYS_A_CLUSTER or vowel_count < 2)

    def _settle(self) -> None:
        """Drop the settings that a later one undoes, and spell out what each shorthand stands for."""
        in_force: dict[str, list[Setting]] = {}
        for setting in self.settings:
            if not setting.kind and not setting.is_handed_on:
                # Some programs take a subcommand's flags before that subcommand too.
                _look_up(setting, self.known, abbreviates=False)
            if setting.kind == "switch" and setting.value == "false" and setting.name.startswith("--"):
                setting.name = opposite(setting.name)
                setting.spellings = [setting.name]
                setting.value = None
            if setting.value is None:
                in_force.pop(opposite(setting.name), None)
            in_force.setdefault(setting.name, []).append(setting)
        kept = {id(setting) for settings in in_force.values() for setting in settings}
        self.settings = [setting for setting in self.settings if id(setting) in kept]

        for shorthand, meaning in self.grammar.get("shorthands", {}).items():
            if shorthand.startswith("-"):
                words = [setting.word for setting in self.settings if shorthand in setting.spellings]
            else:
                words = [word for word in self.operands if matches(shorthand, word)]
            for word in words:
                self._imply(meaning.split(), word, shorthand)

    def _imply(self, names: list[str], word: Word, shorthand: str) -> None:
        for name in names:
            if name != shorthand:
                setting = Setting(name, None, word, [])
                setting.stands_with = names
                _look_up(setting, self.known, abbreviates=False)
                self.settings.append(setting)


def _without_leading(known: CommandFlags) -> CommandFlags:
    """A leading flag may mean something else after the subcommand, as git's -C does."""
    return {name: flag for name, flag in known.items() if flag[0] != "leading"}


def _look_up(setting: Setting, known: CommandFlags, abbreviates: bool) -> None:
    """Give a setting its kind, its spellings and its usual name, if the flag is known."""
    name = setting.name
    if abbreviates:
        name = full_name(name, known)
    if name in known:
        setting.kind, setting.spellings = known[name]
    elif opposite(name) in known:
        setting.kind = "switch"
        setting.spellings = [opposite(other) for other in known[opposite(name)][1] if opposite(other)]
    else:
        return
    long_names = [spelling for spelling in setting.spellings if spelling.startswith("--")]
    setting.name = (long_names or setting.spellings)[0]


def opposite(name: str) -> str:
    """Return the flag that undoes a long flag, or an empty string for a short one."""
    if name.startswith("--no-"):
        return "--" + name.removeprefix("--no-")
    if name.startswith("--"):
        return "--no-" + name.removeprefix("--")
    return ""


def full_name(name: str, known: CommandFlags) -> str:
    """Return the one long flag that starts with `name`. If there is none or several, return `name`."""
    if not name.startswith("--") or name == "--" or name in known or opposite(name) in known:
        return name
    fitting = [full for other in known for full in (other, opposite(other)) if full.startswith(name)]
    if len(set(fitting)) == 1:
        return fitting[0]
    return name
