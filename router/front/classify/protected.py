"""Finds the files of a rule on paths (`match.writes`) that a call touches.

The matcher asks this module. Whether a file is committed takes the repository, so the policy checks that.
"""

from __future__ import annotations

from router.front.checkouts import project_around
from router.front.file_programs import FOREIGN_FOLDERS
from router.front.paths import absolute, basename, is_inside, matches_glob, matches_name, parent
from router.front.tool_effects import tool_effects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.front.analysis import Analysis, Place
    from router.front.calls import ToolCall
    from router.front.config import Config
    from router.front.disk import BasicDisk
    from router.front.work import FileEffect
    from router.model.config import Match

_MOST_VISITS = 5000  # No more files than this are looked at inside the folders of one call.
_MOST_FILES = 500
_LONGEST_PATH = 1024


def effects_of(
    call: ToolCall, analysis: Analysis, config: Config, place: Place, disk: BasicDisk
) -> list[FileEffect]:
    """Return what any call does to files, be it a shell's or another tool's."""
    if not call.command:
        return tool_effects(call, config, place, disk)
    if not analysis.commands:
        return []
    from router.front.classify.file_effects import file_effects  # An edit must not wait for `re`.

    return file_effects(analysis, disk)


class ProtectedFiles:
    """The files that one match is about."""

    __slots__ = ("_disk", "_globs", "_match", "_place", "_roots", "_visits")

    def __init__(self, match: Match, place: Place, disk: BasicDisk) -> None:
        self._match = match
        self._place = place
        self._disk = disk
        self._globs = [_plain_glob(glob, place.home) for glob in match["writes"]]
        self._roots: dict[str, list[str]] = {}
        self._visits = 0

    def touched_by(self, effects: list[FileEffect]) -> list[tuple[str, FileEffect]]:
        """Return each of the match's files that these effects touch, with the effect that does."""
        touched: list[tuple[str, FileEffect]] = []
        for effect in effects:
            if len(touched) < _MOST_FILES and self._is_covered(effect):
                touched += [(path, effect) for path in self._files_of(effect)]
        if self._match["files"] == "new":
            return [pair for pair in touched if pair[1].verb == "read" or not self._disk.exists(pair[0])]
        return touched

    def _is_covered(self, effect: FileEffect) -> bool:
        if not effect.path.startswith("/") or len(effect.path) > _LONGEST_PATH:
            return False
        if effect.spares_committed and self._match["files"] == "existing":
            return False
        if effect.verb == "read":
            return self._match["reads"] and not effect.is_in_passing
        return effect.verb == "write" or self._match["files"] != "new"

    def _files_of(self, effect: FileEffect) -> list[str]:
        """Return the files by the path as it is spelled, or else by where its links lead."""
        real = absolute(basename(effect.path), self._disk.real_path(parent(effect.path)))
        if effect.follows_link:
            real = self._disk.real_path(real)
        for path in dict.fromkeys((str(effect.path), real)):
            if files := self._files_at(path, effect):
                return files
        return []

    def _files_at(self, path: str, effect: FileEffect) -> list[str]:
        roots = self._roots_of(path)
        # We don't follow a read into a folder: a search from the project's root must stay possible.
        reaches_inside = effect.verb != "read" and (effect.is_deep or effect.search or effect.source)
        is_link = self._disk.is_link(effect.source or path)
        if not reaches_inside or is_link or not self._disk.is_folder(effect.source or path):
            return [path] if self._fits(path, roots) else []
        if effect.is_partial and effect.search is None:
            return [path] if self._fits(path, roots) else []
        takes_it_whole = not effect.source and not effect.search
        if (takes_it_whole or self._match["files"] == "any") and self._fits(path, roots):
            return [path]
        if not roots and is_inside(self._place.project, path):
            roots = [self._place.project]
        return list(self._walk(path, "", True, effect, roots, is_taken=effect.search is None))

    def _walk(
        self, top: str, below: str, is_folder: bool, effect: FileEffect, roots: list[str], is_taken: bool
    ) -> Iterator[str]:
        """Yield the match's files at and under `top + below`. With `is_taken`, the effect covers them all."""
        self._visits += 1
        path = top + below
        is_found = goes_deeper = True
        if effect.search and not is_taken:
            is_found, goes_deeper = effect.search.visit(below, is_folder)
            is_taken = is_found and effect.is_deep
        if not is_folder:
            if is_found and self._fits(path, roots):
                yield path
        elif (is_taken or goes_deeper) and self._may_hold_some(path, roots):
            for name, holds_more in self._disk.entries((effect.source or top) + below):
                if self._visits < _MOST_VISITS:
                    yield from self._walk(top, f"{below}/{name}", holds_more, effect, roots, is_taken)

    def _roots_of(self, path: str) -> list[str]:
        """Return the project's folder, in each checkout that holds the path. A glob starts from there."""
        if path not in self._roots:
            project = self._place.project
            roots = [project, self._disk.real_path(project), project_around(path, project, self._disk)]
            self._roots[path] = [root for root in dict.fromkeys(roots) if is_inside(path, root)]
        return self._roots[path]

    def _fits(self, path: str, roots: list[str]) -> bool:
        for glob in self._globs:
            if glob.startswith(("/", "../")) and matches_glob(glob, path, self._place.project):
                return True
            is_in_project = any(
                matches_glob(glob, path.removeprefix(root.rstrip("/")), "/")
                for root in roots
                if is_inside(path, root)
            )
            if is_in_project and not glob.startswith("../") and not self._place.is_host_scratch(path):
                return True
        return False

    def _may_hold_some(self, folder: str, roots: list[str]) -> bool:
        """Return whether a file in this folder could fit, so that the walk passes over the other folders."""
        for glob in self._globs:
            if glob.startswith(("/", "../")) and _leads_into(absolute(glob, self._place.project), folder):
                return True
            anchored = absolute(glob, "/") if "/" in glob else f"/**/{glob}"
            for root in roots:
                if is_inside(root, folder):
                    return True
                if is_inside(folder, root) and _leads_into(anchored, folder.removeprefix(root.rstrip("/"))):
                    return True
        return False


def _plain_glob(glob: str, home: str) -> str:
    """Return the glob with `dist/*` or `dist/**` turned into the folder, which covers all that it holds."""
    if glob.startswith("~/"):
        glob = home + glob.removeprefix("~")
    glob = glob.rstrip("/") or "/"
    while glob.endswith(("/*", "/**")) and parent(glob).strip("/.*"):
        glob = parent(glob)
        if "/" not in glob:
            glob = f"./{glob}"  # It still starts at the project's folder.
    return glob


def _leads_into(glob: str, folder: str) -> bool:
    """Return whether a glob that starts with a slash may fit something inside a folder."""
    names = folder.split("/")
    for index, (wanted, name) in enumerate(zip(glob.split("/"), names, strict=False)):
        if wanted == "**":
            return all(name not in FOREIGN_FOLDERS or name in glob for name in names[index:])
        if not matches_name(wanted, name):
            return False
    return True
