"""Programs that only run another program."""

from __future__ import annotations

from router.model.programs import END_AT_DASHES, NPX_OPTIONS, TAKE_AN_OPERAND, UV_OPTIONS, WRAPPERS
from router.shell.command import Word, locate, unknown_word
from router.shell.options import Options
from router.shell.words import assigned_name

_FOLDER_OPTIONS = {
    "env": ("-C", "--chdir"),
    "sudo": ("-D", "--chdir"),
    "uv": ("--directory",),
    "pnpm": ("-C", "--dir"),
}
_MOST_WRAPPERS = 16


def unwrap(argv: list[Word], folder: Word) -> tuple[list[Word], Word, tuple[str, ...]]:
    """Strip the wrappers. Returns the inner command, its folder and the wrappers' names."""
    names: tuple[str, ...] = ()
    while len(argv) > 1 and len(names) < _MOST_WRAPPERS:
        name = argv[0].rpartition("/")[2]
        key, words = _wrapper(name, argv[1:])
        if key not in WRAPPERS:
            break
        options = Options(words, WRAPPERS[key], "-i" if name == "xargs" else "", stop_after="")
        at_dashes = name in END_AT_DASHES and "--" in words
        inner = words[words.index(Word("--")) + 1 :] if at_dashes else _inner(name, options)
        if not inner:
            break
        if target := options.last(*_FOLDER_OPTIONS.get(name, ())):
            folder = locate(target, folder)
        argv, names = inner, (*names, name)
    return argv, folder, names


def _wrapper(name: str, words: list[Word]) -> tuple[str, list[Word]]:
    """The key that the wrapper would have in the table, and its other words."""
    verb = 0
    if name in ("uv", "pnpm", "npm"):  # their options may come before the verb
        verb = len(words) - len(
            Options(words, UV_OPTIONS if name == "uv" else NPX_OPTIONS, stop_after="").operands
        )
    if name in ("pnpm", "yarn") and words[0] in ("node", "tsx", "ts-node"):
        return f"{name} exec", words
    if verb < len(words) and f"{name} {words[verb]}" in WRAPPERS:
        return f"{name} {words[verb]}", words[:verb] + words[verb + 1 :]
    return name, words


def _inner(name: str, options: Options) -> list[Word]:
    inner = options.operands[1:] if name in TAKE_AN_OPERAND else options.operands
    if name == "command" and options.has("-v", "-V"):
        return []
    if name == "uv" and inner and (inner[0] == "-" or inner[0].endswith(".py")):
        return [Word("python"), *inner]
    if name == "uv" and options.has("-m", "--module"):
        return [Word("python"), Word("-m"), *inner]
    if name in ("xargs", "parallel") and inner:
        marker = options.last("-I", "-J", "-i", "--replace")
        if marker is None and not (name == "parallel" and any("{}" in word for word in inner)):
            return [*inner, unknown_word("{}")]
        return _with_placeholder(inner, marker or "{}")
    if name in ("npx", "bunx", "pnpx") and inner and inner[0].rfind("@") > 0:
        return [inner[0].like(inner[0].rpartition("@")[0]), *inner[1:]]
    start = 0
    while start < len(inner) and (assigned_name(inner[start]) or inner[start] == "-"):
        start += 1
    return inner[start:]


def _with_placeholder(words: list[Word], marker: str) -> list[Word]:
    return [unknown_word(word) if marker in word else word for word in words]


def find_actions(words: list[Word]) -> list[list[Word]]:
    """The commands of find's `-exec` and its kin, with `{}` placed under the folder searched."""
    actions: list[list[Word]] = []
    action: list[Word] | None = None
    found = unknown_word(f"{words[0]}/{{}}" if words and words[0].startswith("/") else "{}")
    for word in words:
        if action is None:
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                action = []
                actions.append(action)
        elif word == ";" or (word == "+" and action[-1:] == [found]):
            action = None
        else:
            action.append(found if word == "{}" else word)
    return [_with_placeholder(action, "{}") for action in actions if action]
