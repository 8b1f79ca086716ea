"""Whether regenerating a lockfile can stand in for an edit of it, and how to go about that."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from router.base.paths import basename, parent
from router.classify.call import shell_command
from router.classify.work import Unsure
from router.policy.checkouts import git_folder_of
from router.policy.fit.site import Folders, cannot
from router.policy.job import shell_quoted

if TYPE_CHECKING:
    from router.classify.work import LocalWork
    from router.model.config import Lockfile
    from router.policy.facts import Disk
    from router.policy.job import Job

_MOST_BYTES = 16 << 20
# Lockfiles in these folders are data for tests or templates, or belong to someone else's package.
_NOT_THE_PROJECTS_OWN = re.compile(
    r"(.*[_.-])?(fixtures?|snapshots?|templates?|mocks?|golden)_*|_*(tests?|specs?)_*|test[_-]?(data|cases)"
    r"|node_modules|vendor|third[_-]party|\.venv",
    re.IGNORECASE,
)
# Regenerating keeps these parts of an entry as they are: its address, its checksum and any comment.
_KEPT_PARTS = re.compile(
    r"""[\w+]+://[^\s"',]*|\b(?:sha\d+[-:]|h1:)[\w+/=]+|\b[0-9a-f]{32,}\b|^\s*\#.*"""
    r"|\b(?:resolved|integrity|checksum|hash|tarball|registry|url)\b",
    re.MULTILINE,
)
_EDITS_KEPT_PARTS = re.compile(
    r":\\?/\\?/|\\r|\b(resolved|integrity|checksum|tarball|registry|https?)\b|\w\\?\.(com|org|net|io|dev)\b"
)
# One of these lies in the git folder while a merge, a rebase or the like waits for its conflicts.
_MERGING = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def read_lockfile(disk: Disk, path: str) -> str:
    return (disk.read_start(path, _MOST_BYTES) or b"").decode(errors="replace")


def has_conflict(text: str) -> bool:
    return text.startswith("<<<<<<< ") or "\n<<<<<<< " in text


def advice_on_lockfile(lockfile: Lockfile, command: str, job: Job) -> str:
    """What to do about conflict markers. Empty when the rule's usual advice holds. Raises Skip."""
    facts, advice = job.facts, ""
    for path in job.paths:
        folders = Folders(facts.disk, parent(path), facts.place.project)
        if not folders.is_in_project:
            raise cannot("the lockfile lies outside this project's repository")
        below_root = folders.folder.removeprefix(folders.upward[-1])
        if any(map(_NOT_THE_PROJECTS_OWN.fullmatch, below_root.split("/"))):
            raise cannot("the lockfile is a fixture, or belongs to another package")
        if facts.sees_files and not folders.first_in(folders.folder, lockfile["manifest"]):
            raise cannot(f"there is no {lockfile['manifest']} to make the lockfile from")
        text = read_lockfile(facts.disk, path)
        if has_conflict(text):
            advice = _advice_on_conflict(lockfile, command, path, folders)
        elif all(
            _is_kept_by_regenerating(work, text, job) for work in job.analysis.local if path in work.paths
        ):
            raise cannot("regenerating the lockfile would not make this change")
    return advice


def _advice_on_conflict(lockfile: Lockfile, command: str, path: str, folders: Folders) -> str:
    first = f"It has conflict markers. Resolve any in {lockfile['manifest']} first"
    if lockfile["mergesConflicts"]:
        return f"{first}, then run `{command}` in that folder, which merges both sides."
    if not folders.checkout or not folders.first_in(git_folder_of(folders.checkout, folders.disk), *_MERGING):
        raise cannot(f"`{command}` fails on conflict markers, and git may have no clean side to take")
    lost = "An upgrade that the other side made in the lockfile alone must then be made again."
    take_one_side = f"git checkout --ours -- {shell_quoted(basename(path))}"
    return f"{first}, then run `{take_one_side} && {command}` in that folder. {lost}"


def _is_kept_by_regenerating(work: LocalWork, text: str, job: Job) -> bool:
    """Whether the edit changes only what no manifest says, such as addresses, checksums or line ends."""
    if work.action == "write" and work.content is not None:
        return not work.content.strip() or _substance(work.content) == _substance(text)
    try:
        after = work.change.apply(text) if work.change else None
    except Unsure:
        after = None
    if after is not None and after != text:
        return _substance(after) == _substance(text)
    # The result can't be worked out, so go by what the command mentions.
    return bool(_EDITS_KEPT_PARTS.search(shell_command(job.call, job.config)))


def _substance(text: str) -> Counter[str]:
    """The names and versions in a piece of a lockfile."""
    return Counter(re.findall(r"[\w@^~<>][\w@/.^~<>=-]*", _KEPT_PARTS.sub(" ", text)))
