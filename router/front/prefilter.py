"""The word test for classes: a cheap look at a command that spares most commands the parser.

It may wrongly say that a call matters, but never that it doesn't. A program that is added to `programs` is
parsed from then on. The hints here only spare some of its commands.
"""

from __future__ import annotations

from router.front.programs import (
    CHANGE_FILES,
    END_AT_DASHES,
    FAMILIES,
    LANGUAGES,
    ONLY_MOVE_FILES,
    TAKE_AN_OPERAND,
    WRAPPERS,
    is_script_path,
    unversioned,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from router.model.config import VerbTable

    # Takes a program's name and its arguments, and says whether that command may matter.
    ProgramTest = Callable[[str, list[str]], bool]


# These programs have a class only with one of the short options, or a long option that starts like these.
NEED_AN_OPTION = {
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "yq"), ("iI", ("--in",))),
    "sort": ("o", ("--output",)),
    "curl": ("XdFT", ("--request", "--data", "--json", "--form", "--upload")),
    "wget": ("", ("--method", "--post")),
}
# The same, for a cloud CLI's raw API command, such as `gh api`.
_API_WRITE_OPTIONS = ("XfFmb", ("--method", "--field", "--raw-field", "--form", "--input", "--body"))
_HIDE_COMMANDS = ("eval", "case", "function")
_LEAD_TO_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
_FIND_ACTIONS = frozenset(("-exec", "-execdir", "-ok", "-okdir"))
_HARMLESS_REDIRECTS = (">&1", ">&2", ">/dev/null", "> /dev/null", "&>/dev/null", "&> /dev/null")

# A runner is the first word of a wrapper such as `uv run`, and its verb is the second.
_TWO_WORD_WRAPPERS = [key.split() for key in WRAPPERS if " " in key]
_RUNNERS = {words[0] for words in _TWO_WORD_WRAPPERS}.difference(END_AT_DASHES)
_RUNNER_VERBS = {words[1] for words in _TWO_WORD_WRAPPERS}
_TAKE_OPERANDS = (*TAKE_AN_OPERAND, *END_AT_DASHES)
_LONGEST_COMMAND = 20_000
_MOST_WORDS = 100

# Turns all shell syntax into one character, so that a single `find` locates the next piece of it.
_MARK_SYNTAX = str.maketrans(dict.fromkeys("'\"\\#`$<>&;|()", "$"))
# Keeps quoted text together as one word.
_JOIN_QUOTED = str.maketrans(dict.fromkeys(" \t\n;&|()<>", "_"))
_COMMIT_MESSAGE = '"$(cat <<'


class _NeedsParser(Exception):
    """The command has syntax that the word test doesn't follow, or it sends output to a file."""


def may_have_class(command: str, programs: Mapping[str, VerbTable]) -> bool:
    """Return whether a command may change files, change something in the cloud, or run ad-hoc code."""
    return _any_part_matters(command, lambda name, rest: _program_may_matter(name, rest, programs))


def may_change_files(command: str) -> bool:
    """Return whether a command may change a file in any visible way, also by copying or removing it."""
    return _any_part_matters(command, _program_may_change_files)


def sole_command(text: str) -> str:
    """Return a call's words if it may be one command, apart from any `cd` and `head`, and else nothing."""
    try:
        flattened = _flatten(text[:_LONGEST_COMMAND])
    except _NeedsParser:
        return text
    programs = [words[0] for words in map(str.split, flattened.split("\n")) if words]
    if sum(program.rpartition("/")[2] not in ("cd", "head") for program in programs) > 1:
        return ""
    return flattened


def _any_part_matters(command: str, program_matters: ProgramTest) -> bool:
    if len(command) > _LONGEST_COMMAND:
        return True
    try:
        text = _flatten(command)
    except _NeedsParser:
        return True
    lines = [line.split(" ") for line in text.replace("\t", " ").split("\n")]
    return any(_may_matter([word for word in line if word], program_matters) for line in lines)


def _flatten(text: str) -> str:
    """Put each simple command on its own line, with quoted text as one word, and drop harmless redirects."""
    parts: list[str] = []
    marked = text.translate(_MARK_SYNTAX)
    done = 0
    while (at := marked.find("$", done)) >= 0:
        before = text[done:at]
        if text[at] in "<>" and before[-2:] in (" 0", " 1", " 2"):
            before = before[:-1]  # The number belongs to the redirect.
        replacement, done = _read_syntax(text, at)
        parts += (before, replacement)
    return "".join(parts) + text[done:]


def _read_syntax(text: str, at: int) -> tuple[str, int]:
    """Return the text that stands for the syntax at `at`, and the position after that syntax."""
    char = text[at]
    following = text[at + 1 : at + 2]
    if char == "'":
        end = text.find("'", at + 1)
        if end < 0:
            raise _NeedsParser
        return text[at + 1 : end].translate(_JOIN_QUOTED).replace("$", "_"), end + 1
    if text.startswith(_COMMIT_MESSAGE, at):
        return "$_", _end_of_commit_message(text, at)
    if char == '"':
        return _read_double_quoted(text, at)
    if char == "\\":
        return following.replace("\n", "").translate(_JOIN_QUOTED), at + 2
    if char == "#":
        return _read_hash(text, at)
    if char == "$":
        is_variable = following == "{" and text[at + 2 : text.find("}", at)].isidentifier()
        if following in ("(", "'", "{") and not is_variable:
            raise _NeedsParser
        return "$", at + 1
    if text.startswith(("<<'", "<< '"), at) and "/dev/stdin" not in text:
        return "\n", _end_of_quoted_heredoc(text, at)
    if text.startswith((">", "&>"), at):
        return " ", _end_of_harmless_redirect(text, at)
    if char in "`<" or (char == "(" and text[at - 1 : at] not in " \t\n;&|("):
        raise _NeedsParser
    return "\n", at + 1


def _read_hash(text: str, at: int) -> tuple[str, int]:
    """A `#` starts a comment only at the start of a word."""
    if at and text[at - 1] not in " \t\n":
        if text[at - 1] in ";&|()":
            raise _NeedsParser
        return "#", at + 1
    if text[at - 2 : at - 1] == "\\":
        raise _NeedsParser
    return "\n", text.find("\n", at) + 1 or len(text)


def _read_double_quoted(text: str, start: int) -> tuple[str, int]:
    at = start + 1
    while True:
        # Read up to the closing quote or the next backslash, whichever comes first.
        quote = text.find('"', at)
        if quote < 0:
            quote = len(text)
        stretch = text[at:quote].partition("\\")[0]
        at += len(stretch)
        if "`" in stretch or "$(" in stretch or text.startswith("\\\n", at):
            raise _NeedsParser
        if not text.startswith("\\", at):
            break
        at += 2
    inside = text[start + 1 : at]
    for expansion in inside.split("${")[1:]:
        if "}" not in expansion or not expansion.partition("}")[0].isidentifier():
            raise _NeedsParser
    return inside.translate(_JOIN_QUOTED), at + 1


def _end_of_commit_message(text: str, at: int) -> int:
    """Skip `"$(cat <<'EOF' ... EOF)"`, which is how agents usually write a commit message."""
    end = _end_of_quoted_heredoc(text, at + len(_COMMIT_MESSAGE) - len("<<"))
    rest = text[end:].lstrip(" \n")
    if not rest.startswith(')"'):
        raise _NeedsParser
    return len(text) - len(rest) + len(')"')


def _end_of_quoted_heredoc(text: str, at: int) -> int:
    """Skip a heredoc whose `<<'WORD'` is the last thing on its line."""
    body = text.find("\n", at)
    quoted = text[at + 2 : body].strip(" ")
    word = quoted[1:-1]
    if body < 0 or not word.isidentifier() or quoted != f"'{word}'":
        raise _NeedsParser
    last_line = text.find(f"\n{word}", body)
    end = last_line + 1 + len(word)
    if last_line < 0 or text[end : end + 1] not in ("\n", ""):
        raise _NeedsParser
    return end


def _end_of_harmless_redirect(text: str, at: int) -> int:
    if not text.endswith(tuple("3456789"), 0, at):
        for redirect in _HARMLESS_REDIRECTS:
            end = at + len(redirect)
            if text.startswith(redirect, at) and text[end : end + 1] in " \t\n;&|)":
                return end
    raise _NeedsParser


def _may_matter(words: list[str], program_matters: ProgramTest) -> bool:
    """Return whether one simple command may matter, going by the word that names its program."""
    # After a wrapper's options we can't tell which word is the program, so from there on we try them all.
    tries_every_word = False
    for index, word in enumerate(words):
        if "=" in word and word.partition("=")[0].rstrip("+").partition("[")[0].isidentifier():
            continue  # It sets a variable.
        name = word.rpartition("/")[2]
        rest = words[index + 1 :]
        is_script = is_script_path(name) and (index > 0 or "/" in word)
        if is_script or "$" in word or word == "-" or index > _MOST_WORDS:
            return True
        if program_matters(name.partition("@")[0], rest):
            return True
        if name in _RUNNERS and any(later in _RUNNER_VERBS or later in LANGUAGES for later in rest):
            tries_every_word = tries_every_word or "--" in rest
        elif (
            word[0] == "-" or name in _TAKE_OPERANDS or (name == "find" and _FIND_ACTIONS.intersection(rest))
        ):
            tries_every_word = True
        elif not tries_every_word and not _comes_before_a_program(name, word):
            return False
    return False


def _comes_before_a_program(name: str, word: str) -> bool:
    return name in WRAPPERS or name in _LEAD_TO_A_COMMAND or word in _RUNNER_VERBS or word.isdigit()


def _program_may_matter(name: str, arguments: list[str], programs: Mapping[str, VerbTable]) -> bool:
    has_variable = "$" in "".join(arguments)
    if name in programs and (has_variable or _has_changing_verb(programs[name], arguments)):
        return True
    name = unversioned(name)
    if name not in FAMILIES or name in ONLY_MOVE_FILES:
        return name in _HIDE_COMMANDS
    if name == "git":
        return _may_be_git_apply(arguments)
    if name in ("source", "."):
        return any(word.endswith(".sh") or "$" in word for word in arguments[:2])
    if name in NEED_AN_OPTION:
        return has_variable or _has_option(arguments, *NEED_AN_OPTION[name])
    if LANGUAGES.get(name) in ("python", "javascript"):
        return _may_run_code(name, arguments)
    return True


def _program_may_change_files(name: str, arguments: list[str]) -> bool:
    needed = CHANGE_FILES.get(name)
    if needed is not None and (not needed or any(word in arguments for word in needed)):
        return True
    return _program_may_matter(name, arguments, {})


def _may_be_git_apply(arguments: list[str]) -> bool:
    """A variable may stand for `apply`, unless the verb is written out before it."""
    verb = "".join(arguments[:1])
    if verb == "-C" and "$" not in "".join(arguments[1:2]):
        verb = "".join(arguments[2:3])
    if "apply" in arguments or "$" in verb:
        return True
    return not verb[:1].isalpha() and "$" in "".join(arguments)


def _may_run_code(name: str, arguments: list[str]) -> bool:
    first = "".join(arguments[:1])
    if first == "--version" or (first == "-m" and "python" in name):
        return False
    if name not in ("bun", "deno"):
        return True
    # These two also run a project's tasks, whose names are plain words.
    task = first
    if first == "run":
        task = "".join(arguments[1:2])
    return task in ("eval", "watch") or not task[:1].isalpha() or any(char in task for char in "./$")


def _has_option(words: list[str], letters: str, long_options: tuple[str, ...]) -> bool:
    short = "".join(word for word in words if word[0] == "-" and word[1:2] != "-")
    return any(letter in short for letter in letters) or any(word.startswith(long_options) for word in words)


def _has_changing_verb(table: VerbTable, words: list[str]) -> bool:
    """Return whether all words of an entry that changes something are there. Its conditions count as met."""
    for entry, effect in (*table["commands"].items(), *table["verbs"].items()):
        is_there = effect is not False and all(_has_word(pattern, words) for pattern in entry.split())
        if is_there and (effect != "api" or _has_option(words, *_API_WRITE_OPTIONS)):
            return True
    return table["otherwise"] is not False


def _has_word(pattern: str, words: list[str]) -> bool:
    if "*" not in pattern:
        return pattern in words
    start = pattern.partition("*")[0]
    end = pattern.rpartition("*")[2]
    return any(word.startswith(start) and word.endswith(end) for word in words)
