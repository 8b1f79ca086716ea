"""A rule's replacement is another command for the same shell, such as `uv add` for `pip install`.

This module tells whether a call already runs the replacement, and writes the text that takes the place of
the matched command when it doesn't.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from router.front.classify.command_line import CommandLine, read_line
from router.front.classify.variables import has_variables
from router.front.config import Config
from router.front.programs import LANGUAGES, WRAPPERS, plain_program
from router.front.shell.command import Command, Unparsed, Word
from router.rules.carried_words import check_operands_follow
from router.rules.syntaxes import parts_of
from router.rules.translator import ONLY_SHELL_KNOWS, JobView, Untranslatable, flag_value, mapped_flags

if TYPE_CHECKING:
    from router.model.config import Rung, Translation

# The operands of these programs are code in a language of their own.
_SCRIPTED = ("awk", "gawk", "sed", "gsed", "jq", "yq")
# These join their arguments into one text, which another shell then reads.
_READING_AGAIN = ("ssh", "eval", "watch", "parallel")
# These change the shell that runs them, so what follows in the call would be affected.
_CHANGING_SHELL = ("cd", "pushd", "export", "source", ".")
_PACKAGE_RUNNERS = [[name] for name in ("npx", "npm", "pnpm", "yarn", "bunx", "bun")]


def replacement_words(rung: Rung, matched: str) -> str:
    """Return the rung's command, with the matched words in place of any `{}`."""
    return (rung["command"] or "").replace("{}", matched)


def commands_in(text: str, folder: str = "/") -> list[Command]:
    """Return the simple commands of a replacement, or an empty list if it is not valid bash."""
    from router.front.shell.reader import ShellReader  # It loads the parser, which an edit doesn't need.

    home, temp_folder = "~", "/tmp"  # Only the words matter here, and not where they lead.
    try:
        commands = ShellReader(home, temp_folder).read(text, Word(folder))
    except Unparsed:
        return []
    return [command for command in commands if command.argv]


def only_renames(words: str, matched: str) -> bool:
    """Return whether the replacement is the same program under another name, as `python3` is for `python`."""
    new, *new_rest = words.split()
    old, *old_rest = matched.split()
    return new != old and plain_program(new) == plain_program(old) and new_rest == old_rest


def obeys(line: CommandLine, rung: Rung, commands: list[Command], config: Config) -> bool:
    """Return whether a matched command already does what the rung asks. `commands` are its whole call's."""
    words = replacement_words(rung, line.words)
    if only_renames(words, line.words):
        # Any other spelling, such as `python3.12` or `uv run python`, has picked its program on purpose.
        # `wrappers` holds no harmless one such as `timeout`, and xargs picks no program either.
        return line.argv[0] != line.words.split()[0] or bool(set(line.wrappers) - {"xargs"})
    if words.endswith((f"&& {line.words}", f"; {line.words}")):
        return _is_prepared(
            line.command, commands_in(words.removesuffix(line.words) + ":")[:-1], commands, config
        )
    if any(mark in words for mark in ";&|\n"):
        return runs_replacement(commands, words, config)
    if words == line.words or _is_under_its_runner(line, words):
        return True
    # A swap of `npm` for `npm run` is obeyed by `npm run`, but the reverse swap is not.
    if f"{line.words} ".startswith(f"{words} "):
        return False
    return _runs(line.command, words, config)


def _is_under_its_runner(line: CommandLine, words: str) -> bool:
    """Return whether a replacement only puts a runner in front, and the command already has that runner.

    `uv run --frozen pytest` obeys a swap of `pytest` for `uv run pytest`, but not one for `uv run tox`.
    """
    runner, *rest = words.split()
    # We count `uvx` as uv, and `bunx` as bun.
    if not any(wrapper in (runner, f"{runner}x") for wrapper in line.wrappers):
        return False
    names = _names_among(rest)
    is_only_runner = not names or (len(names) == 1 and f"{runner} {names[0]}" in WRAPPERS)
    return is_only_runner or _names_among(line.words.split())[-1] in names


def _names_among(words: list[str]) -> list[str]:
    return [plain_program(word) for word in words if not word.startswith("-")]


def _is_prepared(command: Command, steps: list[Command], commands: list[Command], config: Config) -> bool:
    """Return whether the call takes each step, such as `fnm use 24`, before it runs the command."""
    earlier = commands[: commands.index(command)]
    for step in steps:
        if step.program == "export":
            is_taken = has_variables(command, step.words, commands)
        else:
            is_taken = any(_runs(other, " ".join(step.argv), config) for other in earlier)
        if not is_taken and "substitution" not in step.within:
            return False
    return True


def runs_replacement(commands: list[Command], words: str, config: Config) -> bool:
    """Return whether the commands hold every part of a replacement, such as `make db && pytest`."""
    return all(any(_runs(command, part, config) for command in commands) for part in _parts_of(words))


def runs_part_of(command: Command, words: str, config: Config) -> bool:
    return any(_runs(command, part, config) for part in _parts_of(words))


def _parts_of(words: str) -> list[str]:
    parts = [words]
    if any(mark in words for mark in ";&|'\"\n"):
        parts = [" ".join(command.argv) for command in commands_in(words)] or parts
    return [part for part in parts if part.strip()]


def _runs(command: Command, words: str, config: Config) -> bool:
    """Return whether the command, or one of its wrappers, starts with these words."""
    line = read_line(command, words, (), catalogue=config.flags)
    if line is None:
        return False
    program = words.split()[0]
    # A rule on `python` covers `python3`, but a call of `python` doesn't run `python3`.
    return program == plain_program(program) or line.argv[0].endswith(program)


@dataclass(eq=False, repr=False)
class Stretch:
    """A part of the call's text, and the text that replaces it."""

    start: int
    end: int
    text: str

    def clashes_with(self, other: Stretch) -> bool:
        """Return whether the two change the same characters, or add the same text."""
        is_same = (self.start, self.text) == (other.start, other.text)
        return is_same or (self.start < other.end and other.start < self.end)


def with_stretches(text: str, stretches: list[Stretch]) -> str:
    """Return the call's text with every stretch replaced."""
    for stretch in sorted(stretches, key=lambda stretch: (stretch.start, stretch.end), reverse=True):
        text = text[: stretch.start] + stretch.text + text[stretch.end :]
    return text


def swapped_text(
    line: CommandLine, command: str, translation: Translation, text: str, job: JobView
) -> Stretch:
    """Return what replaces the matched command in `text`, which is the whole call. Raises Refusal.

    `command` is the replacement's own words.
    """
    start, end = _span_of(line.argv, text)
    old = text[start:end]
    has_own_path = "/" in line.argv[0] and "/" not in line.words
    if has_own_path or (line.wrappers and not is_found_by_runner(line, command, job)):
        raise Untranslatable("the command picks its own copy of the program")
    parts = commands_in(command)
    _check_takes_arguments(line, command, parts)
    if only_renames(command, line.words):
        new = command.split()[0] + old.removeprefix(_source(line.argv[0], text))
    elif translation["passesArguments"] and not command.endswith(f" {line.words}"):
        _check_arguments_follow(line)
        new = " ".join([command, *(_source(word, text) for word in line.arguments)])
    elif not translation["wraps"] and not translation["passesArguments"]:
        new = _translated(line, command, translation, text, job)
    elif command.removesuffix(line.words).endswith(" -m "):
        # After `python -m` comes a module's name, whichever way the call has spelled the program.
        new = " ".join([command, *(_source(word, text) for word in line.arguments)])
    else:
        new = command.removesuffix(line.words) + old
    if _needs_subshell(parts, is_whole_call=old == text.strip()):
        if translation["wraps"] and command.endswith((f"&& {line.words}", f"; {line.words}")):
            # The command's own variables and wrappers stay with it, behind the steps that prepare for it.
            start = start_of(line.command, text)
            new = command.removesuffix(line.words) + text[start:end]
        elif not text.startswith(line.command.text, start):
            raise Untranslatable(
                "what stands before the command would hold only for the replacement's first part"
            )
        new = f"( {new} )"
    return Stretch(start, end, new)


def is_found_by_runner(line: CommandLine, replacement: str, job: JobView) -> bool:
    """Return whether the command's runner, such as npx, finds the replacement in `node_modules/.bin`."""
    if (
        line.wrappers not in _PACKAGE_RUNNERS
        or line.argv[0] in line.wrappers
        or "/" in replacement.split()[0]
    ):
        return False
    program = f"node_modules/.bin/{replacement.split()[0]}"
    return len(commands_in(replacement)) == 1 and bool(job.facts.disk.nearest(program, line.command.folder))


def start_of(command: Command, text: str) -> int:
    """Return where a command starts in the call's text, with its assignments. Raises Untranslatable."""
    first_word = command.argv[0].span
    if first_word is None:
        raise Untranslatable("it is run through another command")
    return text.rindex(command.text, 0, first_word[0] + len(command.text))


def _check_arguments_follow(line: CommandLine) -> None:
    """A flag before the rule's last word, as in `git -C app test`, is not one of that command's arguments."""
    last = max((word.span for word in line.rule_operands if word.span), default=(0, 0))
    if line.is_loose or any(word.span and word.span < last for word in line.arguments):
        raise Untranslatable("it says more than the rule's own words")


def _span_of(argv: list[Word], text: str) -> tuple[int, int]:
    """Return where the words start and end in the call's text, if only blanks stand between them."""
    spans = [word.span for word in argv if word.span]
    gaps = "".join(text[before[1] : after[0]] for before, after in pairwise(spans))
    if len(spans) < len(argv) or argv[0].varies or gaps.replace("\\\n", "").strip():
        raise Untranslatable("it is run through another command, or has a redirect among its words")
    return spans[0][0], spans[-1][1]


def _check_takes_arguments(line: CommandLine, command: str, parts: list[Command]) -> None:
    """The arguments are put at the end of the replacement, so check that this is where they belong."""
    if not parts:
        raise Untranslatable("the replacement is not valid bash")
    if not line.arguments:
        return
    is_nested = any(part.delegates or "pipeline" in part.within for part in parts)
    if is_nested or command.endswith((")", "}", ";")):
        raise Untranslatable("the replacement has no place for the arguments")
    is_read_again = any(word in _READING_AGAIN for part in parts for word in part.argv)
    if is_read_again and not all(is_plain_word(word) for word in line.arguments):
        raise Untranslatable("the replacement hands its arguments to a shell, which would expand them again")


def _needs_subshell(parts: list[Command], is_whole_call: bool) -> bool:
    """A replacement with several parts must stay one command to the operators and redirects around it."""
    parts = [part for part in parts if "substitution" not in part.within]
    if sum(not part.delegates for part in parts) < 2 or parts[0].delegates:
        return False
    return not is_whole_call or any(part.program in _CHANGING_SHELL for part in parts)


def _translated(line: CommandLine, command: str, translation: Translation, text: str, job: JobView) -> str:
    """Return the replacement, followed by the mapped flags and then the operands."""
    if line.is_loose:
        raise Untranslatable("it says more than the rule's own words")
    if line.arguments and not translation["takesArguments"]:
        raise Untranslatable("the replacement takes no arguments")
    if translation["isAssumed"] and _has_inline_code(line, job):
        raise Untranslatable("inline code doesn't carry over")
    if translation["isAssumed"]:
        check_operands_follow(line, commands_in(command)[-1], job)
    parts = parts_of(line, translation, job.call.tool, job)
    words = [command]
    redirects = []
    for mapping, value in mapped_flags(parts.flags, translation):
        if not isinstance(mapping, str):
            raise Untranslatable("the rule maps a flag to a tool's argument")
        if mapping.count("{}") > 1 and value is not None and value.varies:
            raise Untranslatable("the shell would work out one of its values twice")
        for template in mapping.split():
            if template.startswith("<"):
                redirects.append(template)
            elif "{}" in template:
                words.append(_filled(template, flag_value(value), text))
            else:
                words.append(template)
    if translation["passesDashes"]:
        if "--" in parts.operands:
            raise Untranslatable("the replacement may drop a `--`")
    elif _needs_dashes(parts.operands, "--" in line.arguments or bool(translation["syntax"])):
        words.append("--")
    return " ".join([*words, *(_source(word, text) for word in parts.operands), *redirects])


def _needs_dashes(operands: list[Word], guards_expansions: bool) -> bool:
    """Return whether an operand may be taken for a flag. A glob may match a file that is named `--pre=sh`."""
    if any(word.startswith("-") and word != "-" for word in operands):
        return True
    return guards_expansions and any(word.glob or word.unknown for word in operands)


def _has_inline_code(line: CommandLine, job: JobView) -> bool:
    program = plain_program(line.command.program)
    is_inline = program in LANGUAGES and any(not work.script for work in job.analysis.adhoc)
    is_interpreter = program in LANGUAGES and not line.usage.subcommand
    has_code_flag = is_interpreter and " -" in line.words and " -m " not in line.words
    return is_inline or has_code_flag or program in _SCRIPTED or line.command.stdin is not None


def _source(word: Word, text: str) -> str:
    """Return a word as the call spells it, so that the shell expands it in the same way."""
    if word.span:
        return text[word.span[0] : word.span[1]]
    if word.unknown:
        raise Untranslatable(ONLY_SHELL_KNOWS)
    return shell_quoted(word) or "''"


def _filled(template: str, value: Word, text: str) -> str:
    """Return one word of a flag's mapping, with the flag's value in place of `{}`."""
    if template == "{}" and not value.glob:
        return _source(value, text)
    if value.unknown or (value.glob and value.span):
        raise Untranslatable(ONLY_SHELL_KNOWS)
    return shell_quoted(template.replace("{}", value))


def is_plain_word(text: str) -> bool:
    """Return whether a shell reads the text as this one word, however often it reads it."""
    return bool(re.fullmatch(r"[\w/.+:@=,-]+", text))


def shell_quoted(text: str) -> str:
    """Quote the text if it needs that. Unlike `shlex.quote`, this leaves letters past ASCII bare."""
    if re.fullmatch(r"[\w/.+:@-]*", text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"
