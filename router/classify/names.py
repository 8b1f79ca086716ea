"""Which family a program belongs to. The prefilter and the classifier share this one list."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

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
    | {"fmt", "expand", "unexpand", "column", "iconv", "tee"}
)

# A family is a module of this package with a function `inspect(command, survey)`.
_FAMILIES = {
    **dict.fromkeys(("sed", "gsed", "awk", "gawk", "yq", "sd", "ed", "ex", "vi", "vim", "nvim"), "editors"),
    **dict.fromkeys(("patch", "git", "sort"), "editors"),
    **dict.fromkeys(("tee", "sponge", "dd", "cp", "mv", "install", "touch", "ln", "rsync"), "copies"),
    **dict.fromkeys(("curl", "wget", "http", "https", "xh", "xhs"), "http"),
    **dict.fromkeys(LANGUAGES, "interpreters"),
}


def unversioned(program: str) -> str:
    """`python3.12` -> `python`."""
    bare = program.rstrip("0123456789.")
    return bare if bare in LANGUAGES else program


def family_of(program: str) -> str:
    return _FAMILIES.get(unversioned(program), "")


def is_script_path(path: str) -> bool:
    return "." in path and path.rpartition(".")[2] in SCRIPT_SUFFIXES


def table_of(program: str, programs: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """A cloud CLI's verb table. One that is the `sameAs` another adds its own entries to that one's."""
    table: Mapping[str, Any] | None = programs.get(program)
    if not table or not table.get("sameAs"):
        return table
    base = programs.get(table["sameAs"]) or {}
    keys = ("commands", "verbs", "flags")
    return {key: {**(base.get(key) or {}), **(table.get(key) or {})} for key in keys}
