"""Reads a simple command the way a rule names it, as in "pip install" or "git commit --no-verify".

The program may be spelled in any way (`pip3.12`, `python -m pip`), and so may its subcommands and flags. The
rule matcher and the translator both work on the `CommandLine` that results.
"""

from __future__ import annotations

from itertools import pairwise

from router.front.classify.rule_words import (
    is_script,
    is_verb,
    plain_path,
    runs_scripts,
    split_assignments,
    stages_of,
    word_fits,
)
from router.front.classify.usage import Usage
from router.front.paths import basename, matches
from router.front.programs import WRAPPERS, plain_program
from router.front.shell.command import Word, locate
from router.front.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from router.front.classify.usage import Setting, Term
    from router.front.shell.command import Command
    from router.front.shell.options import Flag
    from router.model.config import Translation
    from router.model.flags import CommandFlags, ProgramFlags

    Catalogue = Mapping[str, ProgramFlags]
    # One place where a command runs a program: its name, the words from where it is started, and those
    # after its name.
    Run = tuple[str, list[Word], list[Word]]

# These wrappers run a program as it is. Any other one, such as npx or sudo, decides which copy runs, or how.
_TRANSPARENT = ("env", "time", "timeout", "gtimeout", "nice", "nohup", "stdbuf", "command", "exec", "ionice")
_DECIDING_WRAPPERS = frozenset(words.partition(" ")[0] for words in WRAPPERS).difference(_TRANSPARENT)


class CommandLine:
    """A simple command that has a rule's words, with its other words split into flags and operands.

    These say which of the command's words satisfied the rule. A `Word`'s `span` is in the call's text.

    - `rule_flags` holds every use of the rule's flags, as the command spells it. A flag's `word` may hold
      other flags too, as `-fu` does. Those are in `flags`, with the very same `word`.
    - `rule_operands` holds the subcommands and operands. One that is only implied, such as the `run` of
      `pnpm dev`, has no word and is left out.
    - `implied_by` holds the words that stand for one of the rule's flags without being it, as `+main` and
      `--mirror` do for `git push --force`. They mean more than that flag, so they stay among the arguments.

    `is_loose` says that the rule's words followed by `arguments` would not be the same command. That is so
    after a wildcard, a shorthand, a pipe, or an operand that stands before one of the rule's.
    """

    __slots__ = (
        "arguments",
        "argv",
        "command",
        "flags",
        "implied_by",
        "is_loose",
        "operands",
        "rule_flags",
        "rule_operands",
        "usage",
        "words",
        "wrappers",
    )

    def __init__(self, command: Command, words: str, argv: list[Word], usage: Usage) -> None:
        self.command = command
        self.words = words  # As the rule spells them.
        self.argv = argv  # As the command spells them, from the program's name on.
        self.usage = usage  # All of the command, by its meaning.
        self.rule_flags: list[Flag] = []
        self.rule_operands: list[Word] = []
        self.implied_by: list[Word] = []
        self.is_loose = False
        self.arguments: list[Word] = []  # All of `argv` that is not one of the rule's words.
        self.flags: list[Flag] = []  # The flags among the arguments.
        self.operands: list[Word] = []  # The operands among the arguments.
        self.wrappers = [name for name in command.within if name in _DECIDING_WRAPPERS]
        if len(argv) == len(command.argv):
            # The rule is about the outermost program, so a wrapper among its words is not around it.
            self.wrappers = [name for name in self.wrappers if name not in argv]

    def has(self, *names: str) -> bool:
        return any(flag.name in names for flag in self.flags)

    def asks_for_help(self, surely: bool) -> bool:
        """Return whether the command only prints its help or its version, and the rule is not about that.

        With `surely`, a word that may be a flag's value, an operand or another program's doesn't count.
        """
        if self.usage.trait("hasHelp") is False:
            return False
        # In `git commit help` and `make deploy help`, the word is a file or a task.
        is_operand = self.usage.grammar.get("operands") == "list" and (surely or bool(self.rule_operands))
        if self.arguments[:1] == ["help"] and not is_operand:
            return True
        return any(self._is_help(setting, surely) for setting in self.usage.settings)

    def backs_out(self) -> bool:
        """Return whether the command only gives up the rule's subcommand, as `git merge --abort` does."""
        names = self.usage.listed("wayOutFlags")
        ways_out = [setting for setting in self.usage.settings if setting.name in names]
        is_named = any(flag in self.rule_flags for setting in ways_out for flag in setting.flags)
        return bool(ways_out and self.rule_operands) and not is_named

    def _is_help(self, setting: Setting, surely: bool) -> bool:
        usage = self.usage
        if setting.name not in ("--help", "--version") or setting.value is not None:
            return False
        if any(flag in self.rule_flags for flag in setting.flags):
            return False
        following = usage.word_after(setting.word)
        if setting.name == "--version" and not setting.kind and following and not following.startswith("-"):
            return False  # It picks a version, as in `helm install --version 2`.
        if not surely:
            return True
        names_inner_command = usage.has("-m") or any(
            word in self.rule_operands for word in usage.operands[:1]
        )
        if setting.is_handed_on and not names_inner_command:
            return False  # `sudo ls --help` is still a use of sudo.
        return not usage.follows_unknown_flag(setting.word)


def read_line(
    command: Command,
    words: str,
    valued: Collection[str],
    stops: bool = False,
    catalogue: Catalogue | None = None,
    is_strict: bool = False,
    switches: Collection[str] = (),
) -> CommandLine | None:
    """Return the command as a use of `words`, or None if it is some other command.

    `valued` are flags that take a value. With `stops`, the flags end at the first operand. `catalogue` is
    the config's `flags`, without which `git -C folder push` is not seen to be `git push`. With `is_strict`,
    a shorthand counts only if the words have all that it stands for. Of a pipeline in `words`, only the
    first command is looked at. `switches` take no value unless they are `valued`, whatever the catalogue
    says.
    """
    stages = stages_of(words)
    line = read_stage(command, stages[0], valued, catalogue or {}, is_strict, switches)
    if line is None:
        return None
    line.words = words
    line.is_loose = line.is_loose or len(stages) > 1
    if stops:
        options = Options(line.arguments, " ".join(valued), stop_after="", reads_numbers=True)
        line.flags, line.operands = options.flags, options.operands
    return line


def read_for(
    translation: Translation, command: Command, words: str, catalogue: Catalogue
) -> CommandLine | None:
    """Read a command for a translation, which has the last word on the flags that it maps."""
    stops = translation["stopsAtOperand"]
    return read_line(command, words, translation["valued"], stops, catalogue, switches=translation["flags"])


def read_own_line(command: Command, valued: Collection[str], catalogue: Catalogue) -> CommandLine | None:
    """Return a command as a use of its own program, for a rule that names none."""
    return read_stage(command, [Word(command.program)], valued, catalogue)


def reaches(command: Command, words: str, commands: list[Command], catalogue: Catalogue) -> bool:
    """Return whether a command's output goes to each later command of the pipeline in `words`, in turn."""
    sources = [command]
    for stage in stages_of(words)[1:]:
        readers = _downstream(sources, commands)
        forms = pipe_targets(stage, catalogue)
        sources = [each for each in readers if any(read_stage(each, form, (), catalogue) for form in forms)]
    return bool(sources)


def pipe_targets(stage: list[Word], catalogue: Catalogue) -> list[list[Word]]:
    """Return a rule's command after a pipe, and the same with each program that counts as its own there."""
    assignments, (program, *rest) = split_assignments(stage)
    names = grammars_of(program, catalogue).get("", {}).get("alikeAfterPipe", [])
    return [stage, *([*assignments, Word(name), *rest] for name in names if name != program)]


def _downstream(sources: list[Command], commands: list[Command]) -> list[Command]:
    """Return the commands that get the output of the sources, through any number of pipes."""
    pipes = {source.stdout for source in sources if source.stdout}
    readers = []
    for command in commands:
        if command.stdin in pipes and command.name:
            readers.append(command)
            if command.stdout:
                pipes.add(command.stdout)
    return readers


def usage_of(command: Command, catalogue: Catalogue) -> Usage:
    return Usage(command.words, grammars_of(command.program, catalogue))


def folder_of(command: Command, catalogue: Catalogue) -> Word:
    """Return the folder that a command works in, after any flag such as git's -C."""
    grammars = grammars_of(command.program, catalogue)
    names = grammars.get("", {}).get("folderFlags")
    folder = command.folder
    if names:
        for setting in Usage(command.words, grammars).settings:
            # After the subcommand, git's -C is another flag.
            is_own = setting.kind in ("leading", "global") and not setting.is_handed_on
            if is_own and setting.value and any(name in setting.spellings for name in names):
                folder = locate(setting.value, folder)
    return folder


def has_words(command: Command, words: str, catalogue: Catalogue) -> bool:
    """Return whether a command has all these words, in any spelling, as one that obeys a rule must.

    `git commit -sm x` has the words `git commit --signoff`, and `CI=1 pnpm run lint` has `CI=1 pnpm lint`.
    """
    return read_line(command, words, (), catalogue=catalogue, is_strict=True) is not None


def known_flags(words: str, catalogue: Catalogue) -> CommandFlags:
    """Return the flags of a command such as "git diff": those of its program, then of its subcommand."""
    _, (program, *rest) = split_assignments(stages_of(words)[0])
    return read_rule(rest, grammars_of(program, catalogue)).known


def grammars_of(program: str, catalogue: Catalogue) -> ProgramFlags:
    return catalogue.get(plain_program(basename(program)), {})


def read_rule(words: list[Word], grammars: ProgramFlags, valued: Collection[str] = ()) -> Usage:
    """Read a rule's words after its program. A rule on `git stash` is about more than the default, `push`."""
    rule = Usage(words, grammars, valued, keeps="".join(words[:1]))
    while rule.terms and rule.terms[-1].word is None:
        rule.terms.pop()
        rule.verb_count -= 1
    return rule


def read_stage(
    command: Command,
    stage: list[Word],
    valued: Collection[str],
    catalogue: Catalogue,
    is_strict: bool = False,
    switches: Collection[str] = (),
) -> CommandLine | None:
    """Return the command as a use of one command of a rule, or None if it is some other command."""
    if not stage:
        return None
    assignments, (program, *wanted) = split_assignments(stage)
    if not all(any(matches(each, given) for given in command.assignments) for each in assignments):
        return None
    runs = [(*run, wanted) for run in _runs_of(program, command, catalogue)]
    if wanted and runs_scripts(program) and is_script(wanted[0]):
        # The rule is about the script, however that is started.
        runs += [(*run, wanted[1:]) for run in _runs_of(wanted[0], command, catalogue)]
    by_manager = []
    if wanted:
        # A name alone may as well be that of a script, as in `pnpm coverage`.
        by_manager = [(*run, wanted) for run in _runs_by_manager(program, command, catalogue)]
    for name, argv, rest, rule_words in runs or by_manager:
        grammars = grammars_of(name, catalogue)
        is_wrapper = len(rest) > len(command.words)
        if is_wrapper and not rule_words and grammars.get("", {}).get("onlyAlone"):
            continue
        for guessed in _guesses_at_valued(rule_words, grammars):
            rule = read_rule(rule_words, grammars, [*valued, *guessed])
            usage = Usage(rest, grammars, [*valued, *guessed], "".join(rule_words[:1]), switches)
            line = CommandLine(command, " ".join(stage), argv, usage)
            if _find_terms(rule, line) and _find_settings(rule, line, is_strict):
                line.is_loose = line.is_loose or any("*" in word for word in stage)
                if not runs:
                    line.wrappers.append(command.program)
                _split_the_rest(line, rest, rule)
                return line
            # With `--engine other`, a `codex` elsewhere in the command is not the rule's `--engine codex`.
            long_flags = [name for name in guessed if name.startswith("--")]
            if rule.terms and usage.values(*long_flags) and not rule_words[0].startswith("-"):
                break
    return None


def _runs_by_manager(program: str, command: Command, catalogue: Catalogue) -> list[Run]:
    """Find a program that a package manager runs by its name, as in `pnpm prisma migrate`."""
    if program not in command.words or "scriptsBy" not in grammars_of(command.program, catalogue).get("", {}):
        return []
    usage = usage_of(command, catalogue)
    if usage.grammar.get("operands") != "command" or usage.operands[:1] != [program]:
        return []
    argv = [command.name, *command.words]
    return [(program, argv, _words_after(usage.operands[0], argv))]


def _words_after(word: Word, words: list[Word]) -> list[Word]:
    return next((words[end:] for end, other in enumerate(words, 1) if other is word), [])


def _runs_of(program: str, command: Command, catalogue: Catalogue) -> list[Run]:
    """Find where the command runs a program, be it as a wrapper or as the innermost program."""
    innermost = [command.name, *command.words]
    wrapper_words = command.argv[: len(command.argv) - len(innermost)]
    starts = [start for start, word in enumerate(wrapper_words) if basename(word) in command.within]
    runs: list[Run] = []
    for argv in (*(command.argv[start:] for start in starts), innermost):
        name = plain_program(basename(argv[0]))
        if _is_program(program, argv[0], command, is_on_path="/" not in argv[0]):
            runs.append((name, argv, argv[1:]))
        elif name == "python" and argv[1:3] == ["-m", program]:
            runs.append((program, argv, argv[3:]))
        elif runs_scripts(name) and (name == "python" or is_script(program)):
            runs += _runs_by_interpreter(program, argv, command, catalogue)
    return runs


def _runs_by_interpreter(program: str, argv: list[Word], command: Command, catalogue: Catalogue) -> list[Run]:
    """Find a script that an interpreter runs, or a module after python's own flags."""
    if not is_script(program) and program not in argv:
        return []
    usage = Usage(argv[1:], grammars_of(argv[0], catalogue))
    if usage.ends_at_flag:
        last_words = [module for module in usage.values("-m") if module == program]
    elif is_script(program) and not usage.values("-c") and not _only_checks_syntax(usage):
        last_words = [word for word in usage.operands[:1] if _is_program(program, word, command, False)]
    else:
        return []
    return [(program, argv, _words_after(word, argv)) for word in last_words]


def _only_checks_syntax(usage: Usage) -> bool:
    return any(each.name in ("-n", "--check") and not each.is_handed_on for each in usage.settings)


def _is_program(program: str, word: Word, command: Command, is_on_path: bool) -> bool:
    """Return whether a command's word names a rule's program. A rule may give the end of a script's path."""
    if "/" not in program:
        name = basename(word)
        return matches(plain_program(program), plain_program(name)) or matches(program, name)
    if is_on_path:
        return False
    path = plain_path(program)
    return matches(program, word) or matches(f"*/{path}", command.locate(word)) or word_fits(program, word)


def _guesses_at_valued(words: list[Word], grammars: ProgramFlags) -> list[list[str]]:
    """Return the ways to read a rule's flags that we don't know, each as the flags that take a value.

    In `--engine codex` the word is the flag's value. In `-rf build` it may as well be an operand.
    """
    pairs = pairwise(words)
    before_word = [flag for flag, word in pairs if flag.startswith("-") and not word.startswith("-")]
    if not before_word:
        return [[]]
    rule = read_rule(words, grammars)
    unknown = [each.word for each in rule.settings if not each.kind and each.value is None]
    guessed = [str(flag) for flag in before_word if flag in unknown]
    if not guessed:
        return [[]]
    return [guessed, []]


def _find_terms(rule: Usage, line: CommandLine) -> bool:
    """Return whether the command has the rule's subcommands and operands, and note their words."""
    usage = line.usage
    if rule.terms and (usage.ends_at_flag != rule.ends_at_flag or len(rule.terms) < usage.fewest_terms):
        return False
    names_operands = bool(rule.operands) and not any("*" in word for word in rule.operands)
    if rule.has_dashes and not usage.has_dashes and not names_operands:
        return False
    at = 0
    for index, wanted in enumerate(rule.terms):
        if wanted.word is None and "*" in rule.terms[-1].name and usage.subcommand != rule.subcommand:
            continue  # `pnpm de*` covers `pnpm deploy` as well as the scripts.
        while at < len(usage.terms) and not _term_fits(wanted, usage.terms[at], line):
            is_operand = index >= rule.verb_count and at >= usage.verb_count
            if not usage.terms[at].may_be_value and not (is_operand and _may_pass_over(wanted, at, usage)):
                return False
            line.is_loose = True
            at += 1
        if at == len(usage.terms):
            return False
        word = usage.terms[at].word
        if word is not None:
            line.rule_operands.append(word)
        at += 1
    return True


def _may_pass_over(wanted: Term, at: int, usage: Usage) -> bool:
    """Return whether a rule's operand may stand later in the command than the operand at `at`."""
    kind = usage.grammar.get("operands")
    if kind == "command" and at == usage.verb_count:
        return False
    return kind == "list" or not is_verb(wanted.name)


def _term_fits(wanted: Term, term: Term, line: CommandLine) -> bool:
    if wanted.name == term.name and not wanted.name.startswith("$"):
        return True
    if term.word is None:
        return False
    usage = line.usage
    if term.name == usage.subcommand and usage.operands and usage.grammar.get("withOperands") == wanted.name:
        return True  # `pnpm install lodash` is `pnpm add lodash`.
    if "*" in wanted.name and matches(wanted.name, term.name):
        return True
    is_alias = term.name != term.word
    if (not is_alias or "*" in wanted.name) and word_fits(wanted.name, term.word):
        return True
    forms = line.usage.grammar.get("operandForms", ())
    if any(matches(form.replace("{}", wanted.name), term.name) for form in forms):
        line.is_loose = True
        return True
    return False


def _find_settings(rule: Usage, line: CommandLine, is_strict: bool) -> bool:
    """Return whether the command has the rule's flags, and note the words that give them."""
    names = {wanted.name for wanted in rule.settings}
    given = line.usage.settings
    if is_strict:
        given = [setting for setting in given if names.issuperset(setting.stands_with)]
    shorthands = rule.grammar.get("shorthands", {})
    for wanted in rule.settings:
        found = [setting for setting in given if _setting_fits(wanted, setting)]
        # A shorthand in the rule is also met by the flags that it stands for, which are wanted too.
        if not found and wanted.name in shorthands.get(wanted.name, wanted.name).split():
            return False
        for setting in found:
            line.rule_flags += [flag for flag in setting.flags if flag not in line.rule_flags]
            if setting.stands_with and not wanted.stands_with:
                line.implied_by.append(setting.word)
                line.is_loose = True
    return True


def _setting_fits(wanted: Setting, setting: Setting) -> bool:
    if not any(matches(wanted.name, spelling) for spelling in setting.spellings):
        return False
    if setting.is_handed_on and not wanted.is_handed_on:
        return False
    if wanted.kind == "leading" and setting.kind != "leading":
        return False
    if wanted.value is None:
        is_turned_off = not setting.kind and setting.word.endswith("=false")  # As in `-DskipTests=false`.
        return not is_turned_off
    return setting.value is not None and word_fits(wanted.value, setting.value)


def _split_the_rest(line: CommandLine, words: list[Word], rule: Usage) -> None:
    """Fill in the arguments, flags and operands that are not the rule's own words."""
    taken = {id(word) for word in line.rule_operands}
    taken.update(id(flag.value) for flag in line.rule_flags)
    shared = {id(flag.word) for flag in line.rule_flags}
    line.flags = [flag for flag in line.usage.flags if flag not in line.rule_flags]
    operands = [term.word for term in line.usage.terms if term.word is not None]
    line.operands = [word for word in operands if id(word) not in taken]
    for word in words:
        if id(word) in shared:
            line.arguments += _rest_of_cluster(word, line.flags, words)
        elif id(word) not in taken and not (word == "--" and rule.has_dashes):
            line.arguments.append(word)
    # A rule on `git commit -m` doesn't account for the message.
    open_ended = [wanted for wanted in rule.settings if wanted.value is None]
    for setting in line.usage.settings:
        if setting.value is not None and any(_setting_fits(wanted, setting) for wanted in open_ended):
            _keep_value(setting.value, line, words)


def _keep_value(value: Word, line: CommandLine, words: list[Word]) -> None:
    """Count the value of a rule's flag as an operand, as the code of `python -c CODE` is."""
    places = {id(word): at for at, word in enumerate(words)}
    if id(value) not in places:
        line.is_loose = True
        return
    for kept in (line.arguments, line.operands):
        kept.insert(sum(places.get(id(word), 0) < places[id(value)] for word in kept), value)


def _rest_of_cluster(word: Word, flags: list[Flag], words: list[Word]) -> list[Word]:
    """Return a word such as `-fu` without the rule's flags, or nothing if it has no others."""
    others = [flag for flag in flags if flag.word is word]
    if not others:
        return []
    text = "-" + "".join(flag.name[1:] for flag in others)
    value = others[-1].value
    if value is not None and not any(value is other for other in words):
        text += value
    return [word.like(text)]
