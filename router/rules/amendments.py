"""An amendment is a replacement that changes the same command, as `git commit -s` does `git commit`.

It adds or removes flags, changes an operand, or sets a variable. This module finds the difference between a
rule's words and its replacement, and tells whether a call has it already. `amended_text` makes the change.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from router.front.classify.command_line import CommandLine, grammars_of, read_line, read_rule
from router.front.classify.rule_words import is_verb, stages_of
from router.front.classify.usage import Setting, Term, Usage
from router.front.classify.variables import has_variables
from router.front.paths import matches
from router.front.shell.command import Command, Word
from router.model.flags import ProgramFlags
from router.rules.carried_words import WHOLE_FOLDER
from router.rules.replacements import commands_in


@dataclass(eq=False, repr=False)
class Amendment:
    """The difference between a rule's words and its replacement."""

    text: str  # The replacement. The spans of the words below lie in this text.
    prefix: str  # What stands before the program, such as `CI=true `.
    assignments: list[Word]
    wanted: Usage  # The replacement's subcommands, operands and flags.
    valued: list[str]  # Its flags that the catalogue doesn't know, and that seem to take a value.
    removed: list[Setting]
    old_operands: list[Term]
    new_operands: list[Term]
    tail: list[Word]  # The words after a `--`, which the program hands on.

    def line_of(self, matched: CommandLine, catalogue: Mapping[str, ProgramFlags]) -> CommandLine:
        """Read a matched command again, with what the replacement shows of its flags."""
        if not self.valued:
            return matched
        return read_line(matched.command, matched.words, self.valued, catalogue=catalogue) or matched

    def missing_from(self, settings: list[Setting]) -> list[Setting]:
        """Return the replacement's flags that are not among these."""
        written = [wanted for wanted in self.wanted.settings if not wanted.stands_with]
        if self._only_resumes(settings):
            # `git merge --abort` takes no other flag, though git itself still takes its own.
            written = [wanted for wanted in written if wanted.kind == "leading"]
        return [wanted for wanted in written if not any(gives(setting, wanted) for setting in settings)]

    def _only_resumes(self, settings: list[Setting]) -> bool:
        """Return whether a command continues or ends an operation, where the rule is about starting one."""
        resuming = self.wanted.grammar.get("resumingFlags", [])
        if self.wanted.has(*resuming):
            return False
        return any(name in setting.spellings for setting in settings for name in resuming)

    def lacks_tail(self, line: CommandLine) -> bool:
        handed_on = []
        if "--" in line.argv:
            handed_on = line.argv[line.argv.index(Word("--")) + 1 :]
        return not set(self.tail) <= set(handed_on)

    def is_made(self, line: CommandLine, commands: list[Command]) -> bool:
        """Return whether a matched command needs no change. `commands` are its whole call's."""
        if self.removed or self.old_operands:
            return False  # The rule has matched the very words that must go.
        if self.missing_from(line.usage.settings) or self.lacks_tail(line):
            return False
        return has_variables(line.command, self.assignments, commands)


def is_same_flag(setting: Setting, wanted: Setting) -> bool:
    if setting.is_handed_on and not wanted.is_handed_on:
        return False
    if wanted.kind == "leading" and setting.kind != "leading":
        return False
    return any(matches(wanted.name, spelling) for spelling in setting.spellings)


def gives(setting: Setting, wanted: Setting) -> bool:
    """Return whether a command's flag is the wanted one, with the wanted value if there is one."""
    if not is_same_flag(setting, wanted):
        return False
    return wanted.value is None or (setting.value is not None and matches(wanted.value, setting.value))


def amendment_of(words: str, replacement: str, catalogue: Mapping[str, ProgramFlags]) -> Amendment | None:
    """Return how the replacement changes the command that a rule's words name, or None if it is another."""
    (program, *old_words), *later_stages = stages_of(words)
    if later_stages or program not in replacement.split():
        return None
    parts = commands_in(replacement)
    if len(parts) != 1 or parts[0].stdin or parts[0].stdout or program not in parts[0].argv:
        return None
    command = parts[0]
    at = command.argv.index(program)
    span = command.argv[at].span
    if span is None or any(word != "env" and word not in command.assignments for word in command.argv[:at]):
        return None

    new_words, tail = command.argv[at + 1 :], []
    if "--" in new_words and "--" not in old_words:
        dashes_at = new_words.index(Word("--"))
        new_words, tail = new_words[:dashes_at], new_words[dashes_at + 1 :]
    grammars = grammars_of(program, catalogue)
    valued = _seemingly_valued(new_words, old_words, grammars)
    old, new = read_rule(old_words, grammars, valued), read_rule(new_words, grammars, valued)
    if old.subcommand != new.subcommand or old.ends_at_flag != new.ends_at_flag:
        return None
    if old.ends_at_flag and old.flags[-1].value != new.flags[-1].value:
        return None  # As with python's -m, the flag's value is the program that runs.

    shared = _count_shared(old.terms, new.terms)
    amendment = Amendment(
        text=replacement,
        prefix=replacement[: span[0]],
        assignments=command.assignments,
        wanted=new,
        valued=valued,
        removed=[each for each in old.settings if not any(gives(kept, each) for kept in new.settings)],
        old_operands=old.terms[shared:],
        new_operands=new.terms[shared:],
        tail=tail,
    )
    if not _changes_only_operands(amendment):
        return None
    has_news = amendment.assignments or amendment.tail or amendment.missing_from(old.settings)
    if has_news or amendment.removed or amendment.old_operands:
        return amendment
    return None


def _seemingly_valued(new_words: list[Word], old_words: list[Word], grammars: ProgramFlags) -> list[str]:
    """Return the unknown flags that a new word follows, as `-n` is followed in `pytest -n auto`."""
    settings = read_rule(new_words, grammars).settings
    unknown = [setting.word for setting in settings if not setting.kind and setting.value is None]
    return [
        str(flag)
        for flag, word in pairwise(new_words)
        if flag in unknown and not word.startswith("-") and word not in (*old_words, *WHOLE_FOLDER)
    ]


def _count_shared(old: list[Term], new: list[Term]) -> int:
    count = 0
    while count < min(len(old), len(new)) and old[count].name == new[count].name:
        count += 1
    return count


def _changes_only_operands(amendment: Amendment) -> bool:
    """Return False if a word that differs may be a subcommand or a task, which has flags of its own."""
    if amendment.new_operands and not amendment.old_operands and not amendment.removed:
        return False  # The call's own operands would be joined by another.
    usage = amendment.wanted
    is_last_subcommand = usage.subcommand and not usage.grammar.get("hasSubcommands")
    if is_last_subcommand and not usage.subcommand.endswith("run"):
        return True
    return not any(is_verb(term.name) for term in (*amendment.old_operands, *amendment.new_operands))
