"""The files that Gemini's own tools refuse, or take for others."""

from __future__ import annotations

from router.base import system
from router.base.paths import lineage

_TEXT_SUFFIXES = frozenset(
    """c cc cpp cs css go h html java js json jsx kt md php py rb rs sh sql swift toml tsx txt xml yaml
    yml""".split()
)


def path_limit(path: str, project: str) -> str:
    if not path.startswith(f"{project}/"):
        return "Gemini's file tools stay inside the workspace"
    if "%" in path:
        return "Gemini's file tools decode a % in a path"
    names = path[len(project) + 1 :].lower().split("/")
    is_closed = any(name.startswith(".") or name == "node_modules" for name in names)
    return "Gemini's file tools refuse some hidden files, and node_modules" if is_closed else ""


def reader_limit(path: str, project: str) -> str:
    if limit := path_limit(path, project):
        return limit
    if path.rpartition(".")[2] not in _TEXT_SUFFIXES:
        return "Gemini's list of binary files"
    lists = (f"{folder}/{name}" for folder in lineage(path)[:-1] for name in (".gitignore", ".geminiignore"))
    lines = (
        line.strip()
        for each in lists
        for line in (system.read_file(each) or b"").decode(errors="replace").split("\n")
    )
    return "an ignore file" if any(_may_ignore(line, path[len(project) :]) for line in lines) else ""


def _may_ignore(pattern: str, path: str) -> bool:
    """Whether the path has all of the pattern's plain parts before any brackets."""
    parts = pattern.partition("[")[0].replace("?", "*").replace("/", "*").replace("\\", "").split("*")
    return pattern[:1] not in ("", "#", "!") and all(part in path for part in parts)
