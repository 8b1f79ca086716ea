"""The programs that we know, in one place for the parser, the classifier and the prefilter."""

from __future__ import annotations

LANGUAGES = {
    **dict.fromkeys(("python", "pypy", "ipython"), "python"),
    **dict.fromkeys(("node", "nodejs", "deno", "bun", "tsx", "ts-node"), "javascript"),
    **dict.fromkeys(("bash", "sh", "zsh", "dash", "ksh", "ash", "source", "."), "shell"),
    "ruby": "ruby",
    "perl": "perl",
    "php": "php",
}
SCRIPT_SUFFIXES = {
    **dict.fromkeys(("js", "mjs", "cjs", "ts", "mts", "cts", "tsx", "jsx"), "javascript"),
    **dict.fromkeys(("sh", "bash", "zsh"), "shell"),
    "py": "python",
    "rb": "ruby",
    "pl": "perl",
    "php": "php",
}

# Programs whose output is text that they were given, or a rearrangement of it.
AUTHORS = frozenset(("echo", "printf"))
FILTERS = frozenset(
    {"cat", "tac", "sed", "gsed", "awk", "gawk", "mawk", "nawk", "grep", "egrep", "fgrep", "head", "tail"}
    | {"sort", "uniq", "cut", "tr", "paste", "join", "comm", "jq", "yq", "envsubst", "rev", "nl", "fold"}
    | {"fmt", "expand", "unexpand", "column", "iconv", "base64", "tee"}
)

# A family is a module of `classify` with a function `inspect(command, survey)`.
FAMILIES = {
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "yq", "sd", "ed", "ex", "vi", "vim", "nvim"), "editors"),
    **dict.fromkeys(("patch", "git", "sort"), "editors"),
    **dict.fromkeys(("tee", "sponge", "dd", "cp", "mv", "install", "touch", "ln", "rsync"), "copies"),
    **dict.fromkeys(("tar", "unzip"), "copies"),
    **dict.fromkeys(("curl", "wget", "http", "https", "xh", "xhs"), "http"),
    **dict.fromkeys(LANGUAGES, "interpreters"),
}

# The shell runs these itself, so they are on no PATH.
SHELLS_OWN = ("cd", "pushd", "popd", "export", "source", ".", "set", "unset", "eval", "exit", ":")

# These matter only beside a command that has a class, or that writes a temp file.
ONLY_MOVE_FILES = ("cp", "mv", "install", "touch", "ln", "rsync", "tar", "unzip")

UV_OPTIONS = (
    "--with -w --with-requirements --with-editable --python -p --project --directory --package --extra "
    "--group --only-group --env-file --index --index-url --from --config-file --cache-dir"
)
NPX_OPTIONS = "-p --package --filter -F -C --dir -w --workspace"

# Programs that only run another: the wrapper's words -> its options that take a value.
WRAPPERS = {
    "aws-vault exec": "",
    "builtin": "",
    "bun x": NPX_OPTIONS,
    "bundle exec": "",
    "bunx": NPX_OPTIONS,
    "busybox": "",
    "caffeinate": "-t -w",
    "command": "",
    "conda run": "-n --name -p --prefix",
    "doas": "-u -C",
    "doppler run": "",
    "dotenvx run": "",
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
    "npm exec": NPX_OPTIONS,
    "npx": NPX_OPTIONS,
    "op run": "",
    "parallel": "-j --jobs -I -n -N",
    "pdm run": "",
    "pipenv run": "",
    "pnpm dlx": NPX_OPTIONS,
    "pnpm exec": NPX_OPTIONS,
    "pnpx": NPX_OPTIONS,
    "poetry run": "",
    "rtk": "",
    "rtk proxy": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -h --host -p --prompt -C -D --chdir -r -t -T -U",
    "time": "-f --format -o --output",
    "timeout": "-s --signal -k --kill-after",
    "uv run": UV_OPTIONS,
    "uvx": UV_OPTIONS,
    "watch": "-n --interval",
    "xargs": "-I -J -L -n -P -s -d -E -a --max-args --max-procs --delimiter --arg-file",
    "yarn dlx": NPX_OPTIONS,
    "yarn exec": NPX_OPTIONS,
}
TAKE_AN_OPERAND = ("timeout", "gtimeout", "flock")
END_AT_DASHES = ("aws-vault", "doppler", "dotenvx", "mise", "op")
# Flags that take a value, and may stand between a program and its verb.
LEADING_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "docker": "-H --host -c --context --config -f --file -p --project-name",
    "kubectl": "-n --namespace --context --cluster --kubeconfig",
    "gh": "-R --repo",
    "go": "-C",
    "make": "-C --directory -f --file",
}


def unversioned(program: str) -> str:
    """`python3.12` -> `python`."""
    bare = program.rstrip("0123456789.")
    return bare if bare in LANGUAGES else program


def family_of(program: str) -> str:
    return FAMILIES.get(unversioned(program), "")


def is_script_path(path: str) -> bool:
    return "." in path and path.rpartition(".")[2] in SCRIPT_SUFFIXES


def plain_program(program: str) -> str:
    """The name that a rule knows a program by: `pip` for `pip3.12`."""
    bare = program.rstrip("0123456789.")
    return bare if bare == "pip" else unversioned(program)
