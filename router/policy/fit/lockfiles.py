"""Check that regenerating a lockfile can stand in for an edit of it, and tell the agent how to do that.

The rules that protect lockfiles use this, through the `lockfile` condition of their rungs.
"""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from router.front.checkouts import git_folder_of
from router.front.paths import basename, parent
from router.front.work import LocalWork, Unsure
from router.model.facts import Disk
from router.policy.fit.site import ProjectFiles
from router.policy.job import Job, cannot
from router.rules.replacements import shell_quoted

if TYPE_CHECKING:
    from router.model.config import Lockfile

_MAX_BYTES = 16 << 20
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
# A command that mentions one of these is probably editing such a part, or the line ends.
_EDITS_KEPT_PARTS = re.compile(
    r":\\?/\\?/|\\r|\b(resolved|integrity|checksum|tarball|registry|https?)\b|\w\\?\.(com|org|net|io|dev)\b"
)
# One of these lies in the git folder while a merge, a rebase or the like waits for its conflicts.
_SIGNS_OF_MERGE = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def read_lockfile(disk: Disk, path: str) -> str:
    return (disk.read_start(path, _MAX_BYTES) or b"").decode(errors="replace")


def has_conflict(text: str) -> bool:
    return text.startswith("<<<<<<< ") or "\n<<<<<<< " in text


def advice_on_lockfile(lockfile: Lockfile, command: str, job: Job) -> str:
    """Return what to do about conflict markers, or an empty string when the rule's usual advice holds.

    Raise Skip if running `command` to regenerate the lockfile would not do the job.
    """
    facts = job.facts
    advice = ""
    for path in job.paths:
        files = ProjectFiles(facts.disk, parent(path), facts.place.project)
        if not files.is_in_project:
            raise cannot("the lockfile lies outside this project's repository")
        below_root = files.folder.removeprefix(files.upward[-1])
        if any(map(_NOT_THE_PROJECTS_OWN.fullmatch, below_root.split("/"))):
            raise cannot("the lockfile is a fixture, or belongs to another package")
        if facts.sees_files and not files.first_in(files.folder, lockfile["manifest"]):
            raise cannot(f"there is no {lockfile['manifest']} to make the lockfile from")
        text = read_lockfile(facts.disk, path)
        if has_conflict(text):
            advice = _advice_on_conflict(lockfile, command, path, files)
            continue
        works = [work for work in job.analysis.local if path in work.paths]
        if all(_changes_only_kept_parts(work, text, job) for work in works):
            raise cannot("regenerating the lockfile would not make this change")
    return advice


def _advice_on_conflict(lockfile: Lockfile, command: str, path: str, files: ProjectFiles) -> str:
    first = f"It has conflict markers. Resolve any in {lockfile['manifest']} first"
    if lockfile["mergesConflicts"]:
        return f"{first}, then run `{command}` in that folder, which merges both sides."
    if not files.checkout or not files.first_in(git_folder_of(files.checkout, files.disk), *_SIGNS_OF_MERGE):
        raise cannot(f"`{command}` fails on conflict markers, and git may have no clean side to take")
    lost = "An upgrade that the other side made in the lockfile alone must then be made again."
    take_one_side = f"git checkout --ours -- {shell_quoted(basename(path))}"
    return f"{first}, then run `{take_one_side} && {command}` in that folder. {lost}"


def _changes_only_kept_parts(work: LocalWork, text: str, job: Job) -> bool:
    """Return whether the edit changes only what no manifest says, such as checksums or line ends."""
    if work.action == "write" and work.content is not None:
        return not work.content.strip() or _names_and_versions(work.content) == _names_and_versions(text)
    after = None
    if work.change:
        with suppress(Unsure):
            after = work.change.apply(text)
    if after is not None and after != text:
        return _names_and_versions(after) == _names_and_versions(text)
    # The result can't be worked out, so go by what the command mentions.
    return bool(_EDITS_KEPT_PARTS.search(job.call.command))


def _names_and_versions(text: str) -> Counter[str]:
    """Return the names and versions in a piece of a lockfile."""
    return Counter(re.findall(r"[\w@^~<>][\w@/.^~<>=-]*", _KEPT_PARTS.sub(" ", text)))
