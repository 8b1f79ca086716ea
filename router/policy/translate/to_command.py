"""The text that takes the place of one simple command."""

from __future__ import annotations

from router.model.programs import LANGUAGES, plain_program
from router.policy.job import shell_quoted
from router.policy.translate import Untranslatable, mapping_of, parts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.model.config import Translation
    from router.policy.job import Job
    from router.shell.command import Word

    Swap = tuple[int, int, str]  # a stretch of the call's text, and what replaces it

# Their operands are code in a language of their own.
_SCRIPTED = ("awk", "gawk", "sed", "gsed", "jq", "yq")


def swap_for(line: CommandLine, command: str, translation: Translation, text: str, job: Job) -> Swap:
    """`command` is the replacement's own words, and `text` the whole call. Raises Untranslatable."""
    start, end = _stretch(line.argv, text)
    if line.wrappers or ("/" in line.argv[0] and "/" not in line.words):
        raise Untranslatable("the command picks its own copy of the program")
    if translation["wraps"]:
        return start, end, f"{command.removesuffix(line.words)}{text[start:end]}"
    if line.arguments and not translation["takesArguments"]:
        raise Untranslatable("the replacement takes no arguments")
    if translation["isAssumed"] and _has_inline_code(line, job):
        raise Untranslatable("inline code doesn't carry over")
    parts, words = parts_of(line, translation, job, job.call.tool), [command]
    for name, value in parts.flags:
        mapping = mapping_of(name, value, translation)
        if not isinstance(mapping, str):
            raise Untranslatable("the rule maps a flag to a tool's argument")
        words += [_filled(word, value, text) for word in mapping.split()]
    if translation["passesDashes"] and "--" in parts.operands:
        raise Untranslatable("the replacement may drop a `--`")
    if not translation["passesDashes"] and any(
        word.startswith("-") and word != "-" for word in parts.operands
    ):
        words.append("--")
    redirects = [word for word in words if word.startswith("<")]
    words = [word for word in words if word not in redirects] + [
        _source(word, text) for word in parts.operands
    ]
    return start, end, " ".join(words + redirects)


def with_swaps(text: str, swaps: list[Swap]) -> str:
    for start, end, new in sorted(swaps, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _stretch(argv: list[Word], text: str) -> tuple[int, int]:
    spans = [word.span for word in argv if word.span]
    gaps = "".join(text[spans[at][1] : span[0]] for at, span in enumerate(spans[1:]))
    if len(spans) < len(argv) or argv[0].varies or gaps.replace("\\\n", "").strip():
        raise Untranslatable("it is run through another command, or has a redirect among its words")
    return spans[0][0], spans[-1][1]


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
    if value.unknown:
        raise Untranslatable("only the shell knows some of its values")
    return shell_quoted(template.replace("{}", value))
