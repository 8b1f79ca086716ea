"""Find the git checkout that a path lies in.

A project's rules on paths hold in every worktree of its repository, and not only in the session's own.
"""

from __future__ import annotations

from router.front.codec import digest
from router.front.disk import BasicDisk, is_checkout
from router.front.paths import absolute, is_inside, lineage, matches_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.context import Context
    from router.model.facts import Disk, Facts

ANY_CHECKOUT = "*"  # This stands for the checkout of a file that only the shell can name.


def fits_globs(globs: list[str], path: str, facts: Facts | Context) -> bool:
    """Return whether a path fits any of a rule's globs, in the project or in another worktree of it."""
    project = facts.place.project
    # As in .gitignore, a leading slash means the project's folder. It may also start an absolute path.
    globs = [*globs, *(f".{pattern}" for pattern in globs if pattern.startswith("/"))]
    if any(matches_glob(pattern, path, project) for pattern in globs):
        return True
    # A glob with no slash fits at any depth, so it has had its chance in every worktree.
    anchored = [pattern for pattern in globs if "/" in pattern.rstrip("/")]
    if not anchored:
        return False
    path = facts.disk.real_path(path)
    start = project_around(path, project, facts.disk)
    return bool(start) and any(matches_glob(pattern, path, start) for pattern in anchored)


def is_in_project(path: str, project: str, disk: Disk | BasicDisk) -> bool:
    """Return whether a path with no link in it lies in the project, in any of its worktrees."""
    return is_inside(path, project_around(path, project, disk))


def project_around(path: str, project: str, disk: Disk | BasicDisk) -> str:
    """Return the project's folder in the worktree that holds a path, or "" if the path lies elsewhere.

    The path must have no link in it.
    """
    project = disk.real_path(project)
    own = checkout_of(project, disk)
    other = checkout_of(path, disk)
    if not own and not other and is_inside(path, project):
        return project
    if not own or not other:
        return ""
    if own != other and _repository_of(own, disk) != _repository_of(other, disk):
        return ""
    return other + project.removeprefix(own)


def checkout_key(path: str, facts: Facts | Context) -> str:
    """Return a digest of the project's folder in the worktree that holds a path, or "" for any other path."""
    path = facts.disk.real_path(path)
    root = root_around(path, facts)
    if not is_inside(path, root) or ".git" in path[len(root) :].split("/"):
        return ""
    return digest(root)


def root_around(real_path: str, facts: Facts | Context) -> str:
    """Return the project's folder in the worktree that holds a path. A submodule belongs to the project."""
    project = facts.disk.real_path(facts.place.project)
    root = project_around(real_path, project, facts.disk)
    if not root and is_inside(real_path, project):
        return project
    return root


def checkout_of(path: str, disk: Disk | BasicDisk) -> str:
    """Return the closest folder at or above a path that is a checkout's root, or "" outside a repository."""
    for folder in reversed(lineage(path)):
        if is_checkout(folder, disk):
            return folder
    return ""


def git_folder_of(checkout: str, disk: Disk | BasicDisk) -> str:
    """Return where git keeps a checkout's state. In a worktree, `.git` is a file that points there."""
    pointer = (disk.read_text(f"{checkout}/.git") or "").partition("gitdir:")[2].strip()
    return absolute(pointer or ".git", checkout)


def _repository_of(checkout: str, disk: Disk | BasicDisk) -> str:
    """Return the git folder that a checkout shares with its worktrees."""
    own = git_folder_of(checkout, disk)
    return disk.real_path(absolute((disk.read_text(f"{own}/commondir") or "").strip(), own))
