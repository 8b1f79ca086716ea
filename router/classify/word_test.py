"""The prefilter and the routes' triggers as two patterns, for a host that can test a command itself.

They are coarser, and just as sound: a command that doesn't match has no class and fits no route. Both
mean the same in Python and in JavaScript.
"""

from __future__ import annotations

from router.classify.prefilter import NEED_AN_OPTION
from router.config.compiled import Config
from router.model.programs import FAMILIES, ONLY_MOVE_FILES, SCRIPT_SUFFIXES, WRAPPERS

# Taken out first: harmless redirects, and the quoting that could split a word.
IGNORED = r"(?:>&[12]|> ?/dev/null)(?=[ \t\n;&|)]|$)|\\\n|(?<!\$)'|[\"\\]"
_ANYTHING = r"[\s\S]*"
_BEFORE_A_COMMAND = (
    "if",
    "then",
    "elif",
    "else",
    "while",
    "until",
    "do",
    "exec",
    "execdir",
    "ok",
    "okdir",
    "eval",
)


def word_test(config: Config, shell: str) -> str:
    """What a command of that tool must hold, once `IGNORED` is out, to be worth judging."""
    programs = [name for name in FAMILIES if name not in ("git", ".", *ONLY_MOVE_FILES, *NEED_AN_OPTION)]
    # A variable that the command sets may spell a program's name in parts.
    tests = [">", r"\$'", rf"={_ANYTHING}\$", _any_word([*programs, *config.programs])]
    tests += [_all_words(["git", "apply"]), *_option_tests(), *_script_tests()]
    tests += [_escaped(word) for pair in config.prompt_routing["keywords"].items() for word in pair]
    for _, tools, word_lists, kind in config.triggers:
        if kind != "edit" and (not tools or config.covers(tools, shell)):
            tests += map(_all_words, word_lists) if word_lists else ["://" if kind == "url" else "^"]
    return "|".join(dict.fromkeys(tests))


def _option_tests() -> list[str]:
    tests = []
    for name, (letters, long_options) in NEED_AN_OPTION.items():
        options = [r"[$`]", *long_options, *([rf"\s-[^\s-]*[{letters}]"] if letters else [])]
        tests.append(f"{_any_word([name])}{_ANYTHING}(?:{'|'.join(options)})")
    return tests


def _script_tests() -> list[str]:
    """A script's path where a program may stand, and a file that is sourced."""
    script = rf"\.(?:{'|'.join(SCRIPT_SUFFIXES)})(?![A-Za-z0-9_])"
    leaders = _any_word([*_BEFORE_A_COMMAND, *(words.split()[0] for words in WRAPPERS)])
    start = r"(?:^|[;&|(){!`\n])[ \t]*"
    return [
        rf"{start}[^\s;&|]*{script}",
        rf"{start}(?:[^\s;&|]*[=<]|[0-9]+ |\.[ \t]){_ANYTHING}{script}",
        rf"(?:{leaders}|-exec|-ok){_ANYTHING}{script}",
    ]


def _any_word(words: list[str]) -> str:
    return rf"(?<![A-Za-z0-9_])(?:{'|'.join(map(_escaped, dict.fromkeys(words)))})(?![A-Za-z_])"


def _all_words(words: list[str]) -> str:
    return "^" + "".join(f"(?={_ANYTHING}{_any_word([word])})" for word in words)


def _escaped(text: str) -> str:
    plain = (letter for letter in text if letter not in "'\"\\")
    return "".join(f"\\{letter}" if letter in "^$.*+?()[]{}|" else letter for letter in plain)
