"""A project's globs hold in every worktree of its repository, and not only in the session's own."""

from __future__ import annotations

from router.base.paths import absolute, is_inside, lineage, matches_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.policy.facts import Disk, Facts


def fits_globs(globs: list[str], path: str, facts: Facts) -> bool:
    project = facts.place.project
    # As in .gitignore, a leading slash means the project's folder. It may also start an absolute path.
    globs = [*globs, *(f".{pattern}" for pattern in globs if pattern.startswith("/"))]
    if any(matches_glob(pattern, path, project) for pattern in globs):
        return True
    # A glob with no slash fits at any depth, so it doesn't start from any folder.
    anchored = [pattern for pattern in globs if "/" in pattern.rstrip("/")]
    if not anchored:
        return False
    path = facts.disk.real_path(path)
    start = project_around(path, project, facts.disk)
    return bool(start) and any(matches_glob(pattern, path, start) for pattern in anchored)


def project_around(path: str, project: str, disk: Disk) -> str:
    """The project's folder in the checkout that holds a path, which must have no link in it.

    A project that is in no repository has only its own folder. Empty when the path lies elsewhere.
    """
    project = disk.real_path(project)
    own, other = checkout_of(project, disk), checkout_of(path, disk)
    if not own or not other:
        return project if own == other and is_inside(path, project) else ""
    if own != other and _repository_of(own, disk) != _repository_of(other, disk):
        return ""
    return other + project.removeprefix(own)


def checkout_of(path: str, disk: Disk) -> str:
    """The closest folder that has a `.git`. Empty outside a repository."""
    return next((folder for folder in reversed(lineage(path)) if disk.exists(f"{folder}/.git")), "")


def git_folder_of(checkout: str, disk: Disk) -> str:
    """Where git keeps the state of a checkout. In a worktree, `.git` is a file that points there."""
    pointer = (disk.read_text(f"{checkout}/.git") or "").partition("gitdir:")[2].strip()
    return absolute(pointer or ".git", checkout)


def _repository_of(checkout: str, disk: Disk) -> str:
    """The git folder that a checkout shares with its worktrees."""
    own = git_folder_of(checkout, disk)
    return disk.real_path(absolute((disk.read_text(f"{own}/commondir") or "").strip(), own))
