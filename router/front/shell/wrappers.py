"""Finds, for the shell reader, the commands inside programs that run others: sudo, xargs, find, bash -c."""

from __future__ import annotations

from router.front.paths import basename
from router.front.programs import (
    END_AT_DASHES,
    NPX_OPTIONS,
    PNPM_OPTIONS,
    TAKE_AN_OPERAND,
    UV_OPTIONS,
    WRAPPERS,
)
from router.front.shell.command import Command, Word, joined, locate, unknown_word
from router.front.shell.options import Options
from router.front.shell.words import assigned_name, text_of

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh", "ash")
# The options that make a wrapper run its command in another folder.
_FOLDER_OPTIONS = {
    "env": ("-C", "--chdir"),
    "sudo": ("-D", "--chdir"),
    "uv": ("--directory",),
    "pnpm": ("-C", "--dir"),
}
# These wrappers' options may come before their verb, as in `uv --directory app run`.
_OPTIONS_BEFORE_VERB = {"uv": UV_OPTIONS, "pnpm": PNPM_OPTIONS, "npm": NPX_OPTIONS}
_ATTACHED_OPTIONS = {"xargs": "-i"}
# These wrappers may be given their program with a version, as in `npx prisma@latest`.
_TAKE_A_VERSION = ("npx", "bunx", "pnpx", "uvx", "npm", "pnpm", "yarn", "bun")
_MOST_WRAPPERS = 16


def unwrap(argv: list[Word], folder: Word) -> tuple[list[Word], Word, tuple[str, ...]]:
    """Strip the wrappers from a command. Return the inner command, its folder and the wrappers' names."""
    names: list[str] = []
    while len(argv) > 1 and len(names) < _MOST_WRAPPERS:
        name = basename(argv[0])
        key, words = _split_verb(name, argv[1:])
        if key not in WRAPPERS:
            break
        options = Options(words, WRAPPERS[key], _ATTACHED_OPTIONS.get(name, ""), stop_after="")
        if name in END_AT_DASHES and "--" in words:
            inner = words[words.index(Word("--")) + 1 :]
        else:
            inner = _inner_command(name, options)
        if not inner:
            break
        if target := options.last(*_FOLDER_OPTIONS.get(name, ())):
            folder = locate(target, folder)
        argv = inner
        names.append(name)
    return argv, folder, tuple(names)


def _split_verb(name: str, words: list[Word]) -> tuple[str, list[Word]]:
    """Return the key that a program would have in WRAPPERS, such as "uv run", and its other words."""
    if name in ("pnpm", "yarn") and words[0] in ("node", "tsx", "ts-node"):
        return f"{name} exec", words
    verb_at = 0
    if name in _OPTIONS_BEFORE_VERB:
        verb_at = len(words) - len(Options(words, _OPTIONS_BEFORE_VERB[name], stop_after="").operands)
    if verb_at < len(words) and f"{name} {words[verb_at]}" in WRAPPERS:
        return f"{name} {words[verb_at]}", words[:verb_at] + words[verb_at + 1 :]
    return name, words


def _inner_command(name: str, options: Options) -> list[Word]:
    """Return the words of the command that a wrapper runs. The list is empty if it runs none."""
    inner = options.operands
    if name in TAKE_AN_OPERAND:
        inner = inner[1:]
    if name == "command" and options.has("-v", "-V"):
        return []
    if name == "uv" and inner and (inner[0] == "-" or inner[0].endswith(".py")):
        return [Word("python"), *inner]
    if name == "uv" and options.has("-m", "--module"):
        return [Word("python"), Word("-m"), *inner]
    if name in ("xargs", "parallel") and inner:
        placeholder = options.last("-I", "-J", "-i", "--replace")
        uses_braces = name == "parallel" and any("{}" in word for word in inner)
        if placeholder is None and not uses_braces:
            return [*inner, unknown_word("{}")]
        return _mark_unknown(inner, placeholder or "{}")
    if name in _TAKE_A_VERSION and inner and inner[0].rfind("@") > max(0, inner[0].rfind("/")):
        without_version = inner[0].like(inner[0].rpartition("@")[0])
        return [without_version, *inner[1:]]
    for index, word in enumerate(inner):
        if not assigned_name(word) and word != "-":
            return inner[index:]
    return []


def _mark_unknown(words: list[Word], placeholder: str) -> list[Word]:
    """Return the words, with those that hold the placeholder marked as unknown."""
    return [unknown_word(word) if placeholder in word else word for word in words]


def find_actions(words: list[Word]) -> list[list[Word]]:
    """Return the commands that find runs by `-exec` and the like, with `{}` put under the folder searched."""
    match = unknown_word("{}")
    if words and words[0].startswith("/"):
        match = unknown_word(words[0] + "/{}")
    actions: list[list[Word]] = []
    action: list[Word] | None = None
    for word in words:
        if action is None:
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                action = []
                actions.append(action)
        elif word == ";" or (word == "+" and action[-1:] == [match]):
            action = None
        elif word == "{}":
            action.append(match)
        else:
            action.append(word)
    return [_mark_unknown(action, "{}") for action in actions if action]


def script_of(command: Command) -> Word | None:
    """Return the text that a shell or `eval` is given to run, or None if the command shows no such text."""
    if command.program == "eval":
        return joined(command.words, " ")
    if command.program not in _SHELLS:
        return None
    options = Options(command.words, "-o -O --rcfile --init-file", stop_after="")
    if options.has("-n"):
        return None
    if options.has("-c"):
        return next(iter(options.operands), None)
    if options.has("-s") or options.operands[:1] in ([], ["-"], ["/dev/stdin"]):
        return text_of(command.stdin)
    return None
