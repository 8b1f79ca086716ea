"""Tables of the programs that we know. The word test, the shell reader and the classifier share them."""

from __future__ import annotations

# The language of each interpreter, and of each suffix that a script may have.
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

# These print the text that they are given as arguments.
AUTHORS = frozenset(("echo", "printf"))

# The programs that the classifier looks at. classify/bash.py has a function for each family.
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

# These matter only beside a command that has a class or that writes a temp file, so alone they need no parse.
ONLY_MOVE_FILES = ("cp", "mv", "install", "touch", "ln", "rsync", "tar", "unzip")

# These programs can change a file in a way that has no class. Some need one of the listed words for that.
CHANGE_FILES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred", "trash", "trash-put", "rimraf", "truncate"), ()),
    **dict.fromkeys(("scp", "gzip", "gunzip", "bzip2", "xz", "curl", "wget", "apply_patch"), ()),
    **dict.fromkeys(("prettier", "eslint", "gofmt", "black", "ruff", *ONLY_MOVE_FILES), ()),
    "find": ("-delete",),
    "git": ("checkout", "restore", "clean", "rm", "mv"),
}

# The options of uv, and of npx and the like, that take a value.
UV_OPTIONS = (
    "--with -w --with-requirements --with-editable --python -p --project --directory --package --extra "
    "--group --only-group --env-file --index --index-url --from --config-file --cache-dir"
)
NPX_OPTIONS = "-p --package --filter -F -C --dir -w --workspace"
PNPM_OPTIONS = "--package --filter -F -C --dir --reporter"

# A wrapper is a program that only runs another. Each is listed with its options that take a value.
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
    "cross-env": "",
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
    "pnpm dlx": PNPM_OPTIONS,
    "pnpm exec": PNPM_OPTIONS,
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
    "xvfb-run": "-e --error-file -f --auth-file -n --server-num -p -s --server-args -w --wait",
    "yarn dlx": NPX_OPTIONS,
    "yarn exec": NPX_OPTIONS,
}
# These wrappers take one operand, such as a duration, before their command.
TAKE_AN_OPERAND = ("timeout", "gtimeout", "flock")
# These wrappers take any number of operands, and their command starts after `--`.
END_AT_DASHES = ("aws-vault", "doppler", "dotenvx", "mise", "op")


def unversioned(program: str) -> str:
    """Return an interpreter's name without its version: `python` for `python3.12`. Other names stay."""
    bare = program.rstrip("0123456789.")
    if bare in LANGUAGES:
        return bare
    return program


def plain_program(program: str) -> str:
    """Return the name that a rule knows a program by. Both pip and the interpreters lose their version."""
    if program.rstrip("0123456789.") == "pip":
        return "pip"
    return unversioned(program)


def is_script_path(path: str) -> bool:
    return "." in path and path.rpartition(".")[2] in SCRIPT_SUFFIXES
