"""Tells whether a file is committed, by reading its checkout's HEAD. No program is run for that."""

from __future__ import annotations

import os

from router.front.checkouts import checkout_of
from router.front.disk import BasicDisk


def committed_among(paths: list[str], disk: BasicDisk) -> list[str]:
    """Return the files and folders that are in HEAD of their own checkout.

    Outside a repository, or where HEAD can't be read, a file counts as committed if it exists.
    """
    by_checkout: dict[str, dict[str, list[str]]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        # Git may track a link, or only the file that it leads to.
        spellings = [os.path.join(disk.real_path(folder), name), disk.real_path(path)]
        for spelling in dict.fromkeys(spellings):
            checkout = checkout_of(os.path.dirname(spelling), disk)
            by_checkout.setdefault(checkout, {}).setdefault(spelling, []).append(path)

    committed: set[str] = set()
    for checkout, files in by_checkout.items():
        found = _in_head(checkout, list(files))
        if found is None:
            found = [file for file in files if disk.exists(file)]
        committed.update(path for file in found for path in files[file])
    return [path for path in paths if path in committed]


def _in_head(checkout: str, files: list[str]) -> list[str] | None:
    """Return those of a checkout's files that its HEAD holds, or None if that can't be told."""
    if not checkout:
        return None
    # dulwich is slow to import, and only a rule on committed files needs it.
    from dulwich.objects import Commit, Tree
    from dulwich.repo import Repo

    try:
        with Repo(checkout) as repository:
            try:
                head = repository.head()
            except KeyError:
                return []  # The branch has no commit yet.
            commit = repository[head]
            if not isinstance(commit, Commit):
                return None
            found = []
            for file in files:
                entry = commit.tree
                for name in os.path.relpath(file, checkout).split("/"):
                    tree = repository[entry]
                    if not isinstance(tree, Tree) or os.fsencode(name) not in tree:
                        break
                    _, entry = tree[os.fsencode(name)]
                else:
                    found.append(file)
            return found
    except Exception:  # A damaged repository can raise nearly anything, and must not switch the rule off.
        return None
