"""Programs that only run another program."""

from __future__ import annotations

from router.shell.command import Word, locate, unknown_word
from router.shell.options import Options
from router.shell.words import assigned_name

_UV = (
    "--with -w --with-requirements --with-editable --python -p --project --directory --package --extra "
    "--group --only-group --env-file --index --index-url --from --config-file --cache-dir"
)
_NPX = "-p --package --filter -F -C --dir -w --workspace"

# The wrapper's words -> its options that take a value. The prefilter lists their first words too.
WRAPPERS = {
    "builtin": "",
    "bun x": _NPX,
    "bundle exec": "",
    "bunx": _NPX,
    "busybox": "",
    "caffeinate": "-t -w",
    "command": "",
    "conda run": "-n --name -p --prefix",
    "doas": "-u -C",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "flock": "-w --timeout -E",
    "gtimeout": "-s --signal -k --kill-after",
    "hatch run": "",
    "ionice": "-c -n",
    "mise exec": "",
    "mise x": "",
    "nice": "-n --adjustment",
    "nohup": "",
    "npm exec": _NPX,
    "npx": _NPX,
    "parallel": "-j --jobs -I -n -N",
    "pdm run": "",
    "pipenv run": "",
    "pnpm dlx": _NPX,
    "pnpm exec": _NPX,
    "pnpx": _NPX,
    "poetry run": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D --chdir -r -t -T -U",
    "time": "-f --format -o --output",
    "timeout": "-s --signal -k --kill-after",
    "uv run": _UV,
    "uvx": _UV,
    "watch": "-n --interval",
    "xargs": "-I -J -L -n -P -s -d -E -a --max-args --max-procs --delimiter --arg-file",
    "yarn dlx": _NPX,
    "yarn exec": _NPX,
}
_TAKE_AN_OPERAND = ("timeout", "gtimeout", "flock")
_FOLDER_OPTIONS = {"env": ("-C", "--chdir"), "sudo": ("-D", "--chdir"), "uv": ("--directory",)}
_MOST_WRAPPERS = 16


def unwrap(argv: list[Word], folder: Word) -> tuple[list[Word], Word, tuple[str, ...]]:
    """Strip the wrappers. Returns the inner command, its folder and the wrappers' names."""
    names: tuple[str, ...] = ()
    while len(argv) > 1 and len(names) < _MOST_WRAPPERS:
        name = argv[0].rpartition("/")[2]
        key = name if name in WRAPPERS else f"{name} {argv[1]}"
        if key not in WRAPPERS:
            break
        options = Options(argv[1 + key.count(" ") :], WRAPPERS[key], "-i" if name == "xargs" else "", "")
        inner = _inner(name, options)
        if not inner:
            break
        if target := options.last(*_FOLDER_OPTIONS.get(name, ())):
            folder = locate(target, folder)
        argv, names = inner, (*names, name)
    return argv, folder, names


def _inner(name: str, options: Options) -> list[Word]:
    inner = options.operands[1:] if name in _TAKE_AN_OPERAND else options.operands
    if name == "command" and options.has("-v", "-V"):
        return []
    if name == "mise" and "--" in inner:
        return inner[inner.index(Word("--")) + 1 :]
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
