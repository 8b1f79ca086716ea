"""In a linked git worktree, Codex takes its trust and its hooks from the main checkout."""

from __future__ import annotations

from router.base import system
from router.base.paths import absolute, basename, parent

TYPE_CHECKING = False


def main_checkout(project: str) -> str:
    """Empty unless the project is a linked worktree."""
    pointer = (system.read_file(f"{project}/.git") or b"").decode(errors="replace").strip()
    if not pointer.startswith("gitdir:"):
        return ""
    worktrees = parent(absolute(pointer.removeprefix("gitdir:").strip(), project))
    return parent(parent(worktrees)) if basename(worktrees) == "worktrees" else ""
