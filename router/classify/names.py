"""Which family a program belongs to."""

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

# A family is a module of this package with a function `inspect(command, survey)`.
FAMILIES = {
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "yq", "sd", "ed", "ex", "vi", "vim", "nvim"), "editors"),
    **dict.fromkeys(("patch", "git", "sort"), "editors"),
    **dict.fromkeys(("tee", "sponge", "dd", "cp", "mv", "install", "touch", "ln", "rsync"), "copies"),
    **dict.fromkeys(("tar", "unzip"), "copies"),
    **dict.fromkeys(("curl", "wget", "http", "https", "xh", "xhs"), "http"),
    **dict.fromkeys(LANGUAGES, "interpreters"),
}


def unversioned(program: str) -> str:
    """`python3.12` -> `python`."""
    bare = program.rstrip("0123456789.")
    return bare if bare in LANGUAGES else program


def family_of(program: str) -> str:
    return FAMILIES.get(unversioned(program), "")


def is_script_path(path: str) -> bool:
    return "." in path and path.rpartition(".")[2] in SCRIPT_SUFFIXES
