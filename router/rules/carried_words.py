"""Checks that a call's operands may follow a replacement whose rule doesn't say what carries over."""

from __future__ import annotations

from fnmatch import fnmatchcase

from router.front.classify.command_line import CommandLine, grammars_of, read_rule
from router.front.classify.rule_words import is_script, is_verb, stages_of
from router.front.classify.usage import TAKE_A_VALUE, Term, Usage
from router.front.programs import plain_program
from router.front.shell.command import Command, Word
from router.rules.translator import JobView, ResultsMayDiffer, Untranslatable

# After a flag that we don't know, these are still operands, and not its value.
WHOLE_FOLDER = (".", "./...")
# The operands of such a subcommand name what it runs, and the call's own operands are for that.
_RUNNING = ("run", "exec")


def check_operands_follow(line: CommandLine, replacement: Command, job: JobView) -> None:
    """Raise Untranslatable unless the call's operands mean the same at the end of the replacement."""
    catalogue = job.config.flags
    (program, *words), *_ = stages_of(line.words)
    old = read_rule(words, grammars_of(program, catalogue))
    new = read_rule(replacement.words, grammars_of(replacement.program, catalogue))
    if " -" in line.words and " -m " not in line.words:
        _check_flag_for_flag(line, old, new, replacement)
    if not line.operands:
        return
    if new.grammar.get("takesNoOperands") and _sure_operands(line.usage)[len(old.operands) :]:
        raise ResultsMayDiffer("the replacement takes no operands")
    operands = _sure_operands(new)
    ends_in_file = bool(operands) and job.facts.disk.exists(line.command.locate(Word(operands[-1].name)))
    is_same_program = plain_program(program) == plain_program(replacement.program)
    if not is_same_program and not old.terms and not new.terms:
        _check_subcommand_follows(line, replacement, job)
    if _has_own_operand(new, ends_in_file) or (is_same_program and _adds_operand(old, new, ends_in_file)):
        raise Untranslatable("both it and the replacement have operands")


def _check_subcommand_follows(line: CommandLine, replacement: Command, job: JobView) -> None:
    """A rule from `npm` to `yarn` hands on the call's subcommand, but there is no `yarn ci`."""
    grammars = grammars_of(replacement.program, job.config.flags)
    program = grammars.get("", {})
    if not line.usage.subcommand or not program.get("hasSubcommands"):
        return
    old = line.usage.subcommand.partition(" ")[0]
    new = read_rule([*replacement.words, *line.operands], grammars).subcommand.partition(" ")[0]
    # `npm test` runs the project's script, and `bun test` runs a test runner of its own.
    is_other_kind = not new or (old == "run") != (new == "run")
    if is_other_kind or any(fnmatchcase(" ".join(line.operands), each) for each in program.get("unlike", [])):
        raise Untranslatable("the replacement has other subcommands")


def _check_flag_for_flag(line: CommandLine, old: Usage, new: Usage, replacement: Command) -> None:
    """A rule's closing flag hands its value on to the replacement's, as in `git checkout -b NAME`."""
    last_words = [line.words.split()[-1], replacement.argv[-1]]
    if not old.settings or not new.settings or not all(word.startswith("-") for word in last_words):
        raise Untranslatable("the rule doesn't say what its flag becomes")
    kinds = [old.settings[-1].kind, new.settings[-1].kind]
    if all(kinds) and (kinds[0] in TAKE_A_VALUE) != (kinds[1] in TAKE_A_VALUE):
        raise Untranslatable("only one of the two flags takes a value")
    if "--" in line.arguments or any(word.startswith("-") and word != "-" for word in line.operands):
        raise Untranslatable("one of its operands may be taken for a flag")
    if kinds[0] == "switch" or not line.operands:
        return
    # The first operand will be the new flag's value, so it must be the old flag's.
    uses = [flag for flag in line.rule_flags if flag.name in old.settings[-1].spellings]
    if len(uses) != 1 or line.usage.word_after(uses[0].word) is not line.operands[0]:
        raise Untranslatable("its words are in another order than the replacement needs")


def _sure_operands(usage: Usage) -> list[Term]:
    terms = usage.terms[usage.verb_count :]
    return [term for term in terms if not term.may_be_value or term.name in WHOLE_FOLDER]


def _has_own_operand(new: Usage, ends_in_file: bool) -> bool:
    """Return whether a replacement names what to work on. The `test` of `just test` names a task instead."""
    operands = _sure_operands(new)
    kind = new.grammar.get("operands")
    if not operands or kind in ("command", "ordered") or any(term.name in _RUNNING for term in new.terms):
        return False
    if new.subcommand and kind == "list":
        return True
    if ends_in_file and len(operands) > 1:
        return True
    last = operands[-1].name
    return last in WHOLE_FOLDER or ("/" in last and not is_script(last))


def _adds_operand(old: Usage, new: Usage, ends_in_file: bool) -> bool:
    """Return whether a replacement runs the rule's own program with one more operand."""
    shared = len(old.terms)
    if [term.name for term in new.terms[:shared]] != [term.name for term in old.terms]:
        # We don't know these subcommands, so `head` may be an operand in `alembic upgrade head`.
        return not new.subcommand and len(_sure_operands(new)) > len(_sure_operands(old))
    added = [term for term in _sure_operands(new) if term in new.terms[shared:]]
    # Where a subcommand or a script is due, the first new word is that.
    is_name_due = new.grammar.get("hasSubcommands") or new.grammar.get("operands") == "command"
    if added and not old.terms and is_verb(added[0].name) and not ends_in_file:
        is_name_due = True  # It is a subcommand that we don't know, as in `vitest run`.
    if is_name_due and not old.operands and not new.ends_at_flag:
        added = added[1:]
    return bool(added)
