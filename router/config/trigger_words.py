"""Works out what a command's text must hold before it can match an entry of a rule's `programs`.

The result is a list of needs. Each lists, between blanks, the signs of which the text must show one:

- `push` is that whole word;
- `*--force` is that text, anywhere;
- `-f` is that letter, in a word that starts with one dash;
- `/.` is that text at the end of a word, or before its last slashes.

`front.rule_filter` tests them, and `config.host_filters` restates them for the plugin's mod. They must hold
for every command that `front.classify.command_line` would match.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from router.front.classify.command_line import grammars_of, read_rule
from router.front.classify.rule_words import (
    is_script,
    plain_path,
    runs_scripts,
    split_assignments,
    stages_of,
    variable_in,
)
from router.front.classify.usage import Setting, Usage, full_name
from router.front.paths import basename
from router.front.programs import plain_program
from router.front.shell.command import Word
from router.model.flags import ProgramFlags

_ANY_TEXT = "*"


def needs_of(words: str, catalogue: Mapping[str, ProgramFlags]) -> list[str]:
    needs: list[str] = []
    for index, stage in enumerate(stages_of(words)):
        if stage:
            needs += _needs_of_stage(stage, catalogue, follows_pipe=index > 0)
    return [str(need) for need in dict.fromkeys(needs) if _ANY_TEXT not in need.split()]


def _needs_of_stage(
    stage: list[Word], catalogue: Mapping[str, ProgramFlags], follows_pipe: bool
) -> Iterator[str]:
    assignments, (program, *rest) = split_assignments(stage)
    if rest and runs_scripts(program) and is_script(rest[0]):
        program, *rest = rest
    name = plain_program(basename(program))
    alike = grammars_of(program, catalogue).get("", {}).get("alikeAfterPipe")
    if follows_pipe and alike:
        yield " ".join(dict.fromkeys([name, *alike]))
    elif _is_whole_word(name) and not is_script(program):
        yield name
    else:
        yield _part_of(name)
    yield from (_part_of(assignment.partition("=")[0]) for assignment in assignments)
    if "*" in name:
        return  # Any program's aliases and spellings may apply.

    grammars = grammars_of(program, catalogue)
    rule = read_rule(rest, grammars)
    yield from _needs_of_terms(rule, grammars)
    shorthands = rule.grammar.get("shorthands", {})
    for setting in rule.settings:
        if setting.name not in shorthands:
            yield " ".join(dict.fromkeys(_signs_of_flag(setting, rule)))


def _needs_of_terms(rule: Usage, grammars: ProgramFlags) -> Iterator[str]:
    aliases = [pair for grammar in grammars.values() for pair in grammar.get("aliases", {}).items()]
    has_forms = any("operandForms" in grammar for grammar in grammars.values())
    has_own_forms = "operandForms" in rule.grammar or rule.grammar.get("hasSubcommands")
    for index, term in enumerate(rule.terms):
        is_verb = index < rule.verb_count
        # `git stash` may stand for `git stash push`, but `git` never stands for `git push`.
        above = grammars.get(" ".join(each.name for each in rule.terms[:index] if not each.may_be_value), {})
        is_implied = term.name in (above.get("default"), above.get("scriptsBy"))
        if (is_verb and is_implied) or ("*" in term.name and aliases and index <= 1):
            continue
        stand_ins = [name for name, grammar in grammars.items() if grammar.get("withOperands") == term.name]
        names = {term.name, *stand_ins}
        signs = [*stand_ins, *(alias for alias, meaning in aliases if not names.isdisjoint(meaning.split()))]
        if is_verb or (_is_whole_word(term.name) and not has_forms and not term.may_be_value):
            signs.append(term.name)
        elif term.name in (".", "./") and not has_own_forms and not term.may_be_value:
            signs.append("/.")  # Nearly every command has a dot somewhere.
        else:
            signs.append(_part_of(variable_in(term.name) or plain_path(term.name)))
        yield " ".join(signs)


def _signs_of_flag(setting: Setting, rule: Usage) -> Iterator[str]:
    is_for_any_subcommand = rule.grammar.get("hasSubcommands") and not setting.is_handed_on
    if "*" in setting.name or setting.name.startswith(("-NUM", "--no-no-")) or is_for_any_subcommand:
        yield _ANY_TEXT
    if setting.name.startswith("--no-"):
        yield "*false"  # `--save=false` is `--no-save`.
    for spelling in setting.spellings:
        yield _sign_of_spelling(spelling, rule)
    for shorthand, meaning in rule.grammar.get("shorthands", {}).items():
        if setting.name in meaning.split():
            yield _sign_of_spelling(shorthand, rule)


def _sign_of_spelling(spelling: str, rule: Usage) -> str:
    if re.fullmatch(r"-[A-Za-z0-9]", spelling):
        return spelling
    if rule.trait("abbreviates") and spelling.startswith("--"):
        starts = (spelling[:end] for end in range(3, len(spelling) + 1))
        spelling = next(start for start in starts if full_name(start, rule.known) == spelling)
    return _part_of(spelling)


def _is_whole_word(word: str) -> bool:
    return re.fullmatch(r"\w[\w:+-]*", word) is not None


def _part_of(word: str) -> str:
    """Return a sign for the longest stretch of a rule's word that the command must spell in the same way."""
    stretches = re.split(r"""[*\s;&|()`<>='"\\~/]|\$\{?\w*\}?""", word)
    longest = max(stretches, key=len)
    if longest == "HOME":
        return _ANY_TEXT
    return f"*{longest}"
