"""A cheap word test that spares most commands the parser. It may say yes wrongly, but never no.

It runs on every call, so it loads no parser. A program that is added to `model.programs` is parsed from then
on; the hints here only spare some of them the parser.
"""

from __future__ import annotations

from router.model.programs import (
    END_AT_DASHES,
    FAMILIES,
    LANGUAGES,
    ONLY_MOVE_FILES,
    SCRIPT_SUFFIXES,
    TAKE_AN_OPERAND,
    WRAPPERS,
    unversioned,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from router.model.config import VerbTable

# Programs that do nothing of ours without one of these short options, or a long one that starts so.
NEED_AN_OPTION = {
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "yq"), ("iI", ("--in",))),
    "sort": ("o", ("--output",)),
    "curl": ("XdFT", ("--request", "--data", "--json", "--form", "--upload")),
    "wget": ("", ("--method", "--post")),
}
_HIDE_COMMANDS = ("eval", "case", "function")
_LEAD_TO_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")

_TWO_WORD_WRAPPERS = [key.split() for key in WRAPPERS if " " in key]
_RUNNERS = {words[0] for words in _TWO_WORD_WRAPPERS}.difference(END_AT_DASHES)
_RUNNER_VERBS = {words[1] for words in _TWO_WORD_WRAPPERS}
_TAKE_OPERANDS = (*TAKE_AN_OPERAND, *END_AT_DASHES)
_ACTIONS = frozenset(("-exec", "-execdir", "-ok", "-okdir"))
_LONGEST = 20_000
_MOST_WORDS = 100

_SPECIAL = str.maketrans(dict.fromkeys("'\"\\#`$<>&;|()", "$"))  # all to one, which `find` can look for
_INERT = str.maketrans(dict.fromkeys(" \t\n;&|()<>", "_"))
_MESSAGE = '"$(cat <<'


def may_have_class(command: str, programs: Mapping[str, VerbTable]) -> bool:
    text = _flatten(command) if len(command) <= _LONGEST else None
    if text is None:
        return True
    lines = [line.split(" ") for line in text.replace("\t", " ").split("\n")]
    return any(_may_matter([word for word in line if word], programs) for line in lines)


def _flatten(text: str) -> str | None:
    """A simple command to a line, with quoted text as one word and harmless redirects dropped.

    None when that takes a parser, or when output goes to a file.
    """
    parts: list[str] = []
    marked, plain = text.translate(_SPECIAL), 0
    while (at := marked.find("$", plain)) >= 0:
        part, end = _special(text, at)
        if end <= at:
            return None
        before = text[plain:at]
        if text[at] in "<>" and before[-2:] in (" 0", " 1", " 2"):
            before = before[:-1]
        parts += (before, part)
        plain = end
    return "".join(parts) + text[plain:]


def _special(text: str, at: int) -> tuple[str, int]:
    """What stands for the syntax that starts at `at`, and where that ends; 0 to give up."""
    char, after = text[at], text[at + 1 : at + 2]
    if char == "'":
        end = text.find("'", at + 1)
        return text[at + 1 : end].translate(_INERT).replace("$", "_"), end + 1
    if char == '"':
        return _message(text, at) if text.startswith(_MESSAGE, at) else _double_quoted(text, at)
    if char == "\\":
        return "" if after == "\n" else after.translate(_INERT), at + 2
    if char == "#":
        if at and text[at - 1] not in " \t\n":
            return "#", 0 if text[at - 1] in ";&|()" else at + 1
        return "\n", 0 if text[at - 2 : at - 1] == "\\" else text.find("\n", at) + 1 or len(text)
    if char == "$":
        if after == "{" and text[at + 2 : text.find("}", at)].isidentifier():
            return "$", at + 1
        return "$", 0 if after in ("(", "'", "{") else at + 1
    if text.startswith(("<<'", "<< '"), at) and "/dev/stdin" not in text:
        return "\n", _quoted_heredoc(text, at)
    if char == ">" or (char == "&" and after == ">"):
        return " ", _harmless_redirect(text, at)
    if char in "`<" or (char == "(" and text[at - 1 : at] not in " \t\n;&|("):
        return "", 0
    return "\n", at + 1


def _double_quoted(text: str, start: int) -> tuple[str, int]:
    at = start + 1
    while True:
        quote = text.find('"', at)
        run = text[at : quote if quote >= 0 else None].partition("\\")[0]
        at += len(run)
        if "`" in run or "$(" in run or text.startswith("\\\n", at):
            return "", 0
        if not text.startswith("\\", at):
            break
        at += 2
    inside = text[start + 1 : at]
    if not all(rest.partition("}")[0].isidentifier() and "}" in rest for rest in inside.split("${")[1:]):
        return "", 0
    return inside.translate(_INERT), at + 1


def _message(text: str, at: int) -> tuple[str, int]:
    """A quoted substitution of nothing but `cat` and a quoted heredoc: the usual commit message."""
    end = _quoted_heredoc(text, at + len(_MESSAGE) - 2)
    closer = text[end:].lstrip(" \n")
    return "$_", len(text) - len(closer) + 2 if end and closer.startswith(')"') else 0


def _quoted_heredoc(text: str, at: int) -> int:
    """The end of a heredoc whose `<<'WORD'` ends its line; 0 for any other."""
    body = text.find("\n", at)
    quoted = text[at + 2 : body].strip(" ")
    if body < 0 or not quoted[1:-1].isidentifier() or quoted[0] + quoted[-1] != "''":
        return 0
    start = text.find(f"\n{quoted[1:-1]}", body)
    end = start + len(quoted) - 1
    return end if start >= 0 and text[end : end + 1] in "\n" else 0


def _harmless_redirect(text: str, at: int) -> int:
    for form in (">&1", ">&2", ">/dev/null", "> /dev/null", "&>/dev/null", "&> /dev/null"):
        end = at + len(form)
        if text.startswith(form, at) and text[end : end + 1] in " \t\n;&|)":
            return 0 if text[at - 1 : at] in tuple("3456789") else end
    return 0


def _may_matter(words: list[str], programs: Mapping[str, VerbTable]) -> bool:
    """Try the word that is the program; past a wrapper's options, any word may be."""
    any_word = False
    for index, word in enumerate(words):
        if "=" in word and word.partition("=")[0].rstrip("+").partition("[")[0].isidentifier():
            continue
        name, rest = word.rpartition("/")[2], words[index + 1 :]
        is_script = name.rpartition(".")[2] in SCRIPT_SUFFIXES and "." in name and (index > 0 or "/" in word)
        if is_script or "$" in word or word == "-" or index > _MOST_WORDS:
            return True
        if _is_candidate(name.partition("@")[0], rest, programs):
            return True
        if name in _RUNNERS and any(inner in _RUNNER_VERBS or inner in LANGUAGES for inner in rest):
            any_word = any_word or "--" in rest
        elif word[0] == "-" or name in _TAKE_OPERANDS or (name == "find" and not _ACTIONS.isdisjoint(rest)):
            any_word = True
        elif not (any_word or _is_passed_over(name, word)):
            return False
    return False


def _is_passed_over(name: str, word: str) -> bool:
    return name in WRAPPERS or name in _LEAD_TO_A_COMMAND or word in _RUNNER_VERBS or word.isdigit()


def _is_candidate(name: str, rest: list[str], programs: Mapping[str, VerbTable]) -> bool:
    if name in programs and ("$" in "".join(rest) or _has_verb(programs[name], rest)):
        return True
    name = unversioned(name)
    if name not in FAMILIES or name in ONLY_MOVE_FILES:
        return name in _HIDE_COMMANDS
    if name == "git":
        return _may_apply(rest)
    if name in ("source", "."):
        return any(word.endswith(".sh") or "$" in word for word in rest[:2])
    if name in NEED_AN_OPTION:
        return "$" in "".join(rest) or _has_option(rest, *NEED_AN_OPTION[name])
    return LANGUAGES.get(name) not in ("python", "javascript") or _may_run_code(name, rest)


def _may_apply(words: list[str]) -> bool:
    verb = "".join(words[2:3] if words[:1] == ["-C"] and "$" not in "".join(words[1:2]) else words[:1])
    return "apply" in words or (not verb[:1].isalpha() and "$" in "".join(words)) or "$" in verb


def _may_run_code(name: str, rest: list[str]) -> bool:
    if rest[:1] == ["--version"] or (rest[:1] == ["-m"] and "python" in name):
        return False
    if name not in ("bun", "deno"):
        return True
    task = "".join(rest[1:2] if rest[:1] == ["run"] else rest[:1])
    return task in ("eval", "watch") or not task[:1].isalpha() or any(char in task for char in "./$")


def _has_option(words: list[str], letters: str, long_options: tuple[str, ...]) -> bool:
    short = "".join(word for word in words if word[0] == "-" and word[1:2] != "-")
    return any(letter in short for letter in letters) or any(word.startswith(long_options) for word in words)


def _has_verb(table: VerbTable, words: list[str]) -> bool:
    """Whether every word of some mutating entry is there, in any order. Conditions count as met."""
    for key, effect in (*table["commands"].items(), *table["verbs"].items()):
        if effect is not False and all(_has_word(pattern, words) for pattern in key.split()):
            long_options = ("--method", "--field", "--raw-field", "--form", "--input", "--body")
            if effect != "api" or _has_option(words, "XfFmb", long_options):
                return True
    return table["otherwise"] is not False


def _has_word(pattern: str, words: list[str]) -> bool:
    if "*" not in pattern:
        return pattern in words
    start, end = pattern.partition("*")[0], pattern.rpartition("*")[2]
    return any(word.startswith(start) and word.endswith(end) for word in words)
