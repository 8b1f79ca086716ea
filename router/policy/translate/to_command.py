"""The text that takes the place of one simple command."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from router.model.programs import LANGUAGES, plain_program
from router.policy.job import is_plain_word, shell_quoted
from router.policy.obeying import commands_in, only_renames
from router.policy.translate import Untranslatable, mapping_of, parts_of

if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job
    from router.shell.command import Word

# Their operands are code in a language of their own.
_SCRIPTED = ("awk", "gawk", "sed", "gsed", "jq", "yq")
# These join their arguments into one text, which another shell then reads.
_READING_AGAIN = ("ssh", "eval", "watch", "parallel")


@dataclass(eq=False, repr=False)
class Stretch:
    """A part of the call's text, and the text that replaces it."""

    start: int
    end: int
    text: str


def swapped_text(line: CommandLine, command: str, translation: Translation, text: str, job: Job) -> Stretch:
    """`command` is the replacement's own words, and `text` is the whole call. Raises Untranslatable."""
    start, end = _place_of(line.argv, text)
    if line.wrappers or ("/" in line.argv[0] and "/" not in line.words):
        raise Untranslatable("the command picks its own copy of the program")
    _check_takes_arguments(line, command)
    if only_renames(command, line.words):
        new = command.split()[0] + text[start:end].removeprefix(_source(line.argv[0], text))
    elif translation["wraps"]:
        new = _wrapped(line, command, text[start:end], text)
    else:
        new = _translated(line, command, translation, text, job)
    return Stretch(start, end, _grouped(new, command, line, text[start:end] == text.strip(), text[start:]))


def with_stretches(text: str, stretches: list[Stretch]) -> str:
    for stretch in sorted(stretches, key=lambda each: -each.start):
        text = text[: stretch.start] + stretch.text + text[stretch.end :]
    return text


def _place_of(argv: list[Word], text: str) -> tuple[int, int]:
    spans = [word.span for word in argv if word.span]
    gaps = "".join(text[spans[at][1] : span[0]] for at, span in enumerate(spans[1:]))
    if len(spans) < len(argv) or argv[0].varies or gaps.replace("\\\n", "").strip():
        raise Untranslatable("it is run through another command, or has a redirect among its words")
    return spans[0][0], spans[-1][1]


def _check_takes_arguments(line: CommandLine, command: str) -> None:
    """The arguments are put at the end of the replacement, so that must be where they belong."""
    parts = commands_in(command)
    if not parts:
        raise Untranslatable("the replacement is not valid bash")
    if not line.arguments:
        return
    if any(part.delegates or "pipeline" in part.within for part in parts) or command.endswith(
        (")", "}", ";")
    ):
        raise Untranslatable("the replacement has no place for the arguments")
    is_read_again = any(word in _READING_AGAIN for part in parts for word in part.argv)
    if is_read_again and not all(map(is_plain_word, line.arguments)):
        raise Untranslatable("the replacement hands its arguments to a shell, which would expand them again")


def _wrapped(line: CommandLine, command: str, own_text: str, text: str) -> str:
    wrapper = command.removesuffix(line.words)
    if wrapper.endswith(" -m "):
        # After `python -m` comes a module's name, whichever way the call has spelled the program.
        return " ".join([command, *(_source(word, text) for word in line.arguments)])
    return wrapper + own_text


def _translated(line: CommandLine, command: str, translation: Translation, text: str, job: Job) -> str:
    if line.arguments and not translation["takesArguments"]:
        raise Untranslatable("the replacement takes no arguments")
    if translation["isAssumed"] and _has_inline_code(line, job):
        raise Untranslatable("inline code doesn't carry over")
    parts = parts_of(line, translation, job, job.call.tool)
    words, redirects = [command], []
    for name, value in parts.flags:
        mapping = mapping_of(name, value, translation)
        if not isinstance(mapping, str):
            raise Untranslatable("the rule maps a flag to a tool's argument")
        if mapping.count("{}") > 1 and value is not None and value.varies:
            raise Untranslatable("the shell would work out one of its values twice")
        for template in mapping.split():
            if template.startswith("<"):
                redirects.append(template)
            else:
                words.append(_filled(template, value, text))
    if translation["passesDashes"]:
        if "--" in parts.operands:
            raise Untranslatable("the replacement may drop a `--`")
    elif _needs_dashes(parts.operands, "--" in line.arguments or bool(translation["syntax"])):
        words.append("--")
    return " ".join([*words, *(_source(word, text) for word in parts.operands), *redirects])


def _needs_dashes(operands: list[Word], guards_expansions: bool) -> bool:
    """Whether an operand may be taken for a flag. A glob may match a file that is named `--pre=sh`."""
    if any(word.startswith("-") and word != "-" for word in operands):
        return True
    return guards_expansions and any(word.glob or word.unknown for word in operands)


def _grouped(new: str, command: str, line: CommandLine, is_whole_call: bool, from_start: str) -> str:
    """A replacement with several parts must stay one command to the operators and redirects around it."""
    parts = [part for part in commands_in(command) if "substitution" not in part.within]
    if sum(not part.delegates for part in parts) < 2 or parts[0].delegates:
        return new
    if is_whole_call and not any(part.program in ("cd", "pushd", "export", "source", ".") for part in parts):
        return new
    if not from_start.startswith(line.command.text):
        raise Untranslatable(
            "what stands before the command would hold only for the replacement's first part"
        )
    return f"( {new} )"


def _has_inline_code(line: CommandLine, job: Job) -> bool:
    program = plain_program(line.command.program)
    is_inline = program in LANGUAGES and any(not work.script for work in job.analysis.adhoc)
    has_flag = " -" in line.words and " -m " not in line.words
    return is_inline or has_flag or program in _SCRIPTED or line.command.stdin is not None


def _source(word: Word, text: str) -> str:
    """As the call spells it, so that the shell expands it in the same way."""
    if word.span:
        return text[word.span[0] : word.span[1]]
    if word.unknown:
        raise Untranslatable("only the shell knows some of its values")
    return shell_quoted(word) or "''"


def _filled(template: str, value: Word | None, text: str) -> str:
    if "{}" not in template or value is None:
        return template
    if template == "{}" and not value.glob:
        return _source(value, text)
    if value.unknown or (value.glob and value.span):
        raise Untranslatable("only the shell knows some of its values")
    return shell_quoted(template.replace("{}", value))
