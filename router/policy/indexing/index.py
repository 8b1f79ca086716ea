"""Which paths a server indexes, by the catalogue's `sourceFiles` and the project's own settings."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from router.base.paths import absolute, is_inside, matches_any
from router.policy.indexing.tree import compiled

if TYPE_CHECKING:
    from router.policy.indexing.project_file import ProjectSettings
    from router.policy.indexing.tree import Tree

_EVERY_LANGUAGE = "*"


def ending_of(path: str) -> str:
    """Such as `.py`; empty for a name with no dot."""
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot and dot + ending


class Language:
    """One entry of `sourceFiles`: endings such as `.py`, and folders that are left out, such as `!venv/`."""

    def __init__(self, entries: list[str]) -> None:
        self.endings = {entry for entry in entries if not entry.startswith("!")}
        self._left_out = [entry[1:].rstrip("/") for entry in entries if entry.startswith("!")]

    def enters(self, path: str) -> bool:
        """Whether the server looks into every folder on this path."""
        return not any(matches_any(self._left_out, name) for name in path.split("/")[:-1])


def languages_of(source_files: dict[str, list[str]]) -> dict[str, Language]:
    shared = source_files.get(_EVERY_LANGUAGE, [])
    return {
        name: Language([*entries, *shared])
        for name, entries in source_files.items()
        if name != _EVERY_LANGUAGE
    }


def likely_language(known: dict[str, Language], source_files: dict[str, list[str]], tree: Tree) -> Language:
    """What the server sets up for a project that says nothing: only the language with the most files."""
    endings = Counter(map(ending_of, tree.files_in("")))
    counts = {name: sum(endings[ending] for ending in each.endings) for name, each in known.items()}
    leaders = [name for name in known if counts[name] == max(counts.values())]
    # It may take any of those that tie, so only what holds for all of them is sure.
    sure = Language([entry for name in [*leaders, _EVERY_LANGUAGE] for entry in source_files.get(name, [])])
    for name in leaders:
        sure.endings &= known[name].endings
    return sure


class Index:
    """Paths are as `Tree` gives them. What git ignores is for the tree to say."""

    def __init__(self, languages: list[Language], settings: ProjectSettings | None = None) -> None:
        self._languages = languages
        self._ignored = compiled(settings.ignored_paths if settings else [])
        self._folders = [absolute(folder, "/") for folder in (settings.folders if settings else ["."])]

    def has_ending(self, ending: str) -> bool:
        return any(ending in language.endings for language in self._languages)

    def holds(self, path: str) -> bool:
        """Whether this file is indexed, or the server would search this folder."""
        if not path:
            return True
        languages = self._languages
        if path.endswith("/"):
            # A folder is given to the server of every language, and one refusal fails the call.
            fits = bool(languages) and all(language.enters(path) for language in languages)
        else:
            fits = any(ending_of(path) in each.endings and each.enters(path) for each in languages)
        is_in_workspace = any(is_inside(f"/{path}", folder) for folder in self._folders)
        return fits and is_in_workspace and not self._ignored.match_file(path)
