"""Makes an amendment in a call's text. Only the words that must change are touched."""

from __future__ import annotations

import re

from router.front.classify.command_line import CommandLine
from router.front.classify.rule_words import plain_path
from router.front.classify.usage import Setting, opposite
from router.front.classify.variables import has_variables
from router.front.paths import basename, matches
from router.front.programs import plain_program
from router.front.shell.command import Command, Word
from router.rules.amendments import Amendment, gives, is_same_flag
from router.rules.replacements import Stretch, is_plain_word, start_of
from router.rules.translator import ONLY_SHELL_KNOWS, Untranslatable

_LEASE = "--force-with-lease"
# With one of these, a push sends refs that it doesn't name.
_PUSHING_MORE = ("--tags", "--follow-tags", "--all")


def amending_stretches(
    amendment: Amendment, line: CommandLine, text: str, commands: list[Command]
) -> tuple[list[Stretch], list[str]]:
    """Return the changes to `text`, which is the whole call, and what they drop. Raises Untranslatable."""
    editor = _Editor(amendment, line, text)
    editor.add_tail()  # Of two texts at one place, the later one ends up in front.
    editor.change_flags()
    editor.change_operands()
    editor.set_variables(commands)
    return editor.stretches, editor.dropped


class _Editor:
    """Collects the changes to one command."""

    def __init__(self, amendment: Amendment, line: CommandLine, text: str) -> None:
        self.amendment = amendment
        self.line = line
        self.text = text
        self.stretches: list[Stretch] = []
        # What the agent wrote and the change removes, for a message. That is stored, so it names no value.
        self.dropped: list[str] = []

    def change_flags(self) -> None:
        settings = self.line.usage.settings
        going = [setting for setting in settings if self._must_go(setting)]
        written = [setting for setting in going if not setting.stands_with]
        # What a shorthand such as -D stands for goes away with it.
        gone_words = {id(setting.word) for setting in written}
        staying = [
            setting
            for setting in settings
            if setting not in going and not (setting.stands_with and id(setting.word) in gone_words)
        ]
        missing = self.amendment.missing_from(staying)
        if any(is_same_flag(setting, wanted) for setting in staying for wanted in missing):
            raise Untranslatable("it gives that flag another value")
        if missing and any(self._has_own_value(setting) for setting in written):
            raise Untranslatable("the value of its flag may not suit the new one")
        for wanted in missing:
            self._check_no_conflict(wanted, staying)
        self.dropped += [f"`{_name_as_written(setting)}`" for setting in written]

        refspecs = [each.word for each in going if each.stands_with and id(each.word) not in gone_words]
        for refspec in refspecs:
            self._drop_plus(refspec)
        for wanted in {id(setting.word): setting for setting in missing}.values():
            new = self._spelling_of(wanted)
            if new == _LEASE and refspecs and not written:
                new = self._lease_for(refspecs)
            if not self._put_in_place_of(written, wanted, new):
                self._insert_after(self._word_before(wanted), new)
        for word in {id(setting.word): setting.word for setting in written}.values():
            self._remove_flags(word, [setting for setting in written if setting.word is word])

    def _check_no_conflict(self, wanted: Setting, staying: list[Setting]) -> None:
        """Raise Untranslatable if the program won't take a new flag together with the command's own words."""
        own = {name for setting in staying if not setting.is_handed_on for name in setting.spellings}
        for flag, others in self.line.usage.grammar.get("conflicts", {}).items():
            clashing = []
            if flag in wanted.spellings:
                if "*" in others and self.line.operands:
                    raise Untranslatable(f"{wanted.name} can't be used with an operand")
                clashing = [other for other in others if other in own]
            elif flag in own and any(other in wanted.spellings for other in others):
                clashing = [flag]
            if clashing:
                raise Untranslatable(f"{wanted.name} can't be used with your {clashing[0]}")

    def _must_go(self, setting: Setting) -> bool:
        if any(gives(setting, removed) for removed in self.amendment.removed):
            return True
        return any(setting.name == opposite(wanted.name) for wanted in self.amendment.wanted.settings)

    def _has_own_value(self, setting: Setting) -> bool:
        """Return whether a flag has a value that the rule's words don't spell out."""
        spelled = [removed for removed in self.amendment.removed if removed.value is not None]
        return setting.value is not None and not any(gives(setting, removed) for removed in spelled)

    def _spelling_of(self, wanted: Setting) -> str:
        """Return a flag of the replacement as it is written there, with its value."""
        start, end = _span(wanted.word)
        for setting in self.amendment.wanted.settings:
            if setting.word is wanted.word and setting.value is not None and setting.value.span:
                end = setting.value.span[1]
        return self.amendment.text[start:end]

    def _put_in_place_of(self, going: list[Setting], wanted: Setting, new: str) -> bool:
        """Write the new flag where one of those in `going` stands alone, and take that one off the list."""
        for setting in going:
            is_alone = len(self._letters_of(setting.word)) == len(setting.flags) and setting.value is None
            if is_alone and "leading" not in (setting.kind, wanted.kind):
                self.stretches.append(Stretch(*_literal_span(setting.word), new))
                going.remove(setting)
                return True
        return False

    def _letters_of(self, word: Word) -> list[object]:
        """Return the flags that one word of the command holds."""
        return [flag for flag in self.line.usage.flags if flag.word is word]

    def _remove_flags(self, word: Word, settings: list[Setting]) -> None:
        flags = self._letters_of(word)
        places = [flags.index(flag) for setting in settings for flag in setting.flags]
        values = [setting.value for setting in settings if setting.value is not None]
        for value in values:
            if value.span:
                self._remove(value)
        if len(places) == len(flags):
            _literal_span(word)
            self._remove(word)
            return
        start, end = _span(word)
        letters = word[: len(flags) + 1]
        if not self.text.startswith(letters, start):
            raise Untranslatable(ONLY_SHELL_KNOWS)
        kept = "".join(letter for place, letter in enumerate(letters[1:]) if place not in places)
        if not values:
            end = start + len(letters)  # The rest of the word is the value of a flag that stays.
        self.stretches.append(Stretch(start, end, f"-{kept}"))

    def _drop_plus(self, refspec: Word) -> None:
        """A `+` before a ref forces its push.

        Any other word that implies a flag means more than that flag.
        """
        start, end = _span(refspec)
        plus = re.match(r"""["']?\+""", self.text[start:end])
        if not plus:
            raise Untranslatable("one of its words implies that flag")
        self.stretches.append(Stretch(start + plus.end() - 1, start + plus.end(), ""))
        self.dropped.append("`+`")

    def _lease_for(self, forced: list[Word]) -> str:
        """Return the lease for just these refs. A bare one would also force the others that are pushed."""
        usage = self.line.usage
        _, *refspecs = usage.operands
        if len(refspecs) == len(forced) and not usage.has(*_PUSHING_MORE):
            return _LEASE
        targets = [refspec.removeprefix("+").rpartition(":")[2] for refspec in forced]
        if any(target in ("HEAD", "@") or not is_plain_word(target) for target in targets):
            raise Untranslatable(f"only the forced ref may get the lease, as in {_LEASE}=BRANCH")
        return " ".join(f"{_LEASE}={target}" for target in targets)

    def _word_before(self, wanted: Setting) -> Word:
        """Return the command's word after which a new flag goes: the one
        that it follows in the replacement.
        """
        usage, new = self.line.usage, self.amendment.wanted
        kept = [term for term in new.terms if term not in self.amendment.new_operands]
        before = [term.name for term in kept if term.word and _span(term.word) < _span(wanted.word)]
        for name in before[-1:]:
            for term in usage.terms:
                if term.word is not None and matches(plain_path(name), plain_path(term.name)):
                    return term.word
            raise Untranslatable("it spells the command in another way")
        program = plain_program(basename(self.line.words.split()[0]))
        names = [word for word in self.line.argv if plain_program(basename(word)) == program]
        if new.ends_at_flag and wanted.is_handed_on:
            names = usage.values("-m")
        return (names or self.line.argv)[0]

    def change_operands(self) -> None:
        old, new = self.amendment.old_operands, self.amendment.new_operands
        if not old and not new:
            return
        if self.line.operands:
            raise Untranslatable("it has operands of its own")
        new_text = " ".join(self.amendment.text[slice(*_span(term.word))] for term in new if term.word)
        if not old:
            self._insert_after(self.line.argv[-1], new_text)
            return
        words = self.line.rule_operands[-len(old) :]
        if [plain_path(word) for word in words] != [plain_path(term.name) for term in old]:
            raise Untranslatable("its operand says more than the rule's")
        self.dropped += [f"`{term.name}`" for term in old]
        if new_text:
            self.stretches.append(Stretch(*_span(words.pop(0)), new_text))
        for word in words:
            self._remove(word)

    def add_tail(self) -> None:
        if not self.amendment.lacks_tail(self.line):
            return
        tail = self.amendment.tail
        new = self.amendment.text[_span(tail[0])[0] : _span(tail[-1])[1]]
        dashes = [word for word in self.line.argv if word == "--"]
        if dashes:
            self._insert_after(dashes[0], new)
        else:
            self._insert_after(self.line.argv[-1], f"-- {new}")

    def set_variables(self, commands: list[Command]) -> None:
        command = self.line.command
        wanted = self.amendment.assignments
        if has_variables(command, wanted, commands):
            return
        before = command.argv[: len(command.argv) - len(self.line.argv)]
        has_own_environment = "env" in before and any(word.startswith("-") for word in before)
        if has_own_environment or "sudo" in before or "doas" in before:
            raise Untranslatable("it runs in an environment of its own")
        # After an assignment, `time` would no longer be the shell's keyword.
        first = command.argv[0]
        if first == "time":
            first = next(word for word in command.argv[1:] if not word.startswith("-"))
        start = _span(first)[0]
        self.stretches.append(Stretch(start, start, self.amendment.prefix))
        for name in {word.partition("=")[0] for word in wanted}.intersection(command.assigned):
            self._remove_assignment(name)

    def _remove_assignment(self, name: str) -> None:
        start, end = start_of(self.line.command, self.text), _span(self.line.argv[0])[0]
        pattern = re.compile(rf"""(?<![^\s;&|(]){name}=(?:[\w/.:,-]*|'[^']*'|"[^"\\`$]*") +""")
        found = list(pattern.finditer(self.text, start, end))
        if len(found) != self.line.command.assigned.count(name):
            raise Untranslatable("it gives that variable another value")
        self.stretches += [Stretch(*match.span(), "") for match in found]
        if not all(match[0].strip() in self.amendment.assignments for match in found):
            self.dropped.append(f"value for `{name}`")

    def _insert_after(self, word: Word, new: str) -> None:
        end = _span(word)[1]
        self.stretches.append(Stretch(end, end, f" {new}"))

    def _remove(self, word: Word) -> None:
        """Take a word out, with the blanks and continued lines before it."""
        start, end = _span(word)
        before = self.text[:start].rstrip(" \t")
        if before.endswith("\\\n"):
            before = before.removesuffix("\\\n").rstrip(" \t")
        self.stretches.append(Stretch(len(before), end, ""))


def _name_as_written(setting: Setting) -> str:
    if len(setting.flags) == 1:
        return setting.flags[0].name
    return setting.name


def _span(word: Word) -> tuple[int, int]:
    if word.span is None:
        raise Untranslatable("it is run through another command, or some of its words come from a variable")
    return word.span


def _literal_span(word: Word) -> tuple[int, int]:
    """Return the span of a word that is to go. One that comes from a variable may hold something else."""
    if word.varies:
        raise Untranslatable(ONLY_SHELL_KNOWS)
    return _span(word)
