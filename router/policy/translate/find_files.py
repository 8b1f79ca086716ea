"""What a find would list, as far as that decides whether another program lists the same."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from router.policy.translate.search_setting import would_differ

if TYPE_CHECKING:
    from router.policy.translate.find_tests import Query
    from router.policy.translate.tree import Entry, Tree

_KINDS = {"f": "file", "d": "folder", "l": "link"}


def is_listed(entry: Entry, query: Query) -> bool:
    if entry.depth < query.least_depth:
        return False
    if query.kinds and entry.kind not in [_KINDS[kind] for kind in query.kinds]:
        return False
    if not all(fnmatchcase(entry.path, glob) for glob in query.paths):
        return False
    if query.ignores_case:
        return any(fnmatchcase(entry.name.lower(), glob.lower()) for glob in query.names)
    return not query.names or any(fnmatchcase(entry.name, glob) for glob in query.names)


def listed_below(folder: Entry, query: Query, tree: Tree) -> list[Entry]:
    """Raises Skip where fd would list something else, and Unseen."""
    if query.most_depth and folder.depth >= query.most_depth:
        return []
    listed = []
    for entry in tree.children(folder):
        if entry.name in query.pruned:
            continue
        if any(fnmatchcase(entry.name, glob) for glob in query.unwanted_names):
            if entry.kind == "folder":
                raise would_differ("fd would not enter a folder whose name it leaves out")
            continue
        if not entry.name.isascii() and query.counts_letters:
            raise would_differ("programs match a letter past ASCII differently")
        if is_listed(entry, query):
            if not entry.path.isprintable():
                raise would_differ("programs print an odd name differently")
            listed.append(entry)
        if entry.kind == "folder" and entry.name not in query.skipped_folders:
            listed += listed_below(entry, query, tree)
    return listed
