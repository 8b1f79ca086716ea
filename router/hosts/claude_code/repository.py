"""Where the host takes a project's repository to be."""

from __future__ import annotations

from router.base import system
from router.base.paths import absolute, lineage, parent


def checkout_roots(folder: str) -> list[str]:
    """The root of the checkout that holds `folder`, then, for a worktree, that of its main checkout."""
    root = next((above for above in reversed(lineage(folder)) if system.status(f"{above}/.git")), "")
    if not root:
        return []
    if not (pointer := _text(f"{root}/.git").partition("gitdir:")[2].strip()):
        return [root]
    own = absolute(pointer, root)
    common = _text(f"{own}/commondir").strip()
    return [root, parent(absolute(common, own))] if common else [root]


def _text(path: str) -> str:
    return (system.read_file(path, 1 << 16) or b"").decode(errors="surrogateescape")
