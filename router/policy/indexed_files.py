"""Whether a server that indexes source code knows the files that a job is about."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.base.paths import is_inside
from router.policy.decision import Skip
from router.policy.indexing.index import Index, Language, ending_of, languages_of, likely_language
from router.policy.indexing.project_file import read_settings
from router.policy.indexing.search import Search, search_of
from router.policy.indexing.tree import Tree, compiled

if TYPE_CHECKING:
    from collections.abc import Callable

    from router.model.config import ServerEntry
    from router.policy.job import Job

_NOT_INDEXED = "can't do the job: the server doesn't index these files"
_SPECIAL_IN_PATTERNS = re.compile(r"[\\.*+?^$|(){}\[\]\n]")
# Only a few words such as `export default` or `pub(crate)` stand before a definition on its line.
_BEFORE_DEFINITION = r"^\ufeff?[ \t]*(?:[a-z()]+ ){0,4}?"


def check_indexed(server: ServerEntry, job: Job) -> None:
    """Raises Skip unless the server has indexed every file that the job is about."""
    search = search_of(job)
    if search and _SPECIAL_IN_PATTERNS.search(search.text):
        raise Skip("can't do the job: it searches for a pattern, and not for a name")
    paths = [_in_project(path, job) for path in (search.paths if search else job.paths)]
    if not paths:
        return
    known = languages_of(server["sourceFiles"])
    if not job.facts.sees_files:
        _check_names(paths, search, known)
        return
    tree = Tree(job.facts.disk, job.facts.place.project)
    index = _index_of(server, known, tree, job)
    for path in paths:
        found = tree.find(path)
        if found is None or not index.holds(found) or tree.has_link(found) or tree.is_git_ignored(found):
            raise Skip(_NOT_INDEXED)
        if search:
            _check_search(search, found, known, index, tree)


def _in_project(path: str, job: Job) -> str:
    project = job.facts.place.project
    if not is_inside(path, project):
        raise Skip("can't do the job: the server indexes only the project")
    return path[len(project) :].lstrip("/")


def _index_of(server: ServerEntry, known: dict[str, Language], tree: Tree, job: Job) -> Index:
    name = server["projectFile"]
    if settings := read_settings(name, tree):
        return Index([known[each] for each in settings.languages if each in known], settings)
    if name and job.facts.disk.nearest(name, job.facts.place.project):
        raise Skip("can't do the job: the server's paths start from a folder above this project")
    if name:
        return Index([likely_language(known, server["sourceFiles"], tree)])
    return Index(list(known.values()))


def _check_names(paths: list[str], search: Search | None, known: dict[str, Language]) -> None:
    """With no files to see, any language may be set up, and a name with no ending is taken for a folder."""
    indexes = [Index([language]) for language in known.values()]
    if search:
        _filter_of(search, known, Index(list(known.values())))
    for path in paths:
        spelled = f"{path}/" if path and not ending_of(path) else path
        if not any(index.holds(spelled) for index in indexes):
            raise Skip(_NOT_INDEXED)


def _filter_of(search: Search, known: dict[str, Language], index: Index) -> Callable[[str], bool]:
    """A test for the files that the search reads. Raises Skip if it asks for a kind that isn't indexed."""
    endings: set[str] = set()
    if search.file_type in known:
        endings = known[search.file_type].endings
    elif search.file_type:
        endings = {f".{search.file_type}"}
    asked = [*endings, *(ending_of(glob) for glob in search.globs if not glob.endswith("*"))]
    if not all(map(index.has_ending, asked)):
        raise Skip(_NOT_INDEXED)
    globs = compiled(search.globs)

    def is_read(path: str) -> bool:
        return (not endings or ending_of(path) in endings) and (not search.globs or globs.match_file(path))

    return is_read


def _check_search(search: Search, path: str, known: dict[str, Language], index: Index, tree: Tree) -> None:
    """A folder holds files of all kinds, so what counts is where the text stands."""

    def is_own_folder(folder: str) -> bool:
        """Whether some language is indexed there, which is not so among dependencies."""
        return any(language.enters(folder) for language in known.values())

    is_folder = not path or path.endswith("/")
    if is_folder and not search.enters_folders:
        raise Skip("can't do the job: it doesn't search a folder")
    is_read = _filter_of(search, known, index)
    files = list(filter(is_read, tree.files_in(path, is_own_folder) if is_folder else [path]))
    source_endings = {ending for language in known.values() for ending in language.endings}
    sources = [file for file in files if ending_of(file) in source_endings]
    indexed = set(filter(index.holds, sources))
    if not indexed:
        raise Skip(_NOT_INDEXED)
    if any(search.text in (tree.read(file) or "") for file in sources if file not in indexed):
        raise Skip("can't do the job: the text is in a source file that the server doesn't index")

    definition = re.compile(_BEFORE_DEFINITION + re.escape(search.text), re.MULTILINE)
    without_text = set()
    for file in sorted(indexed):
        text = tree.read(file)
        if text is not None and search.text not in text:
            without_text.add(file)
        elif text and definition.search(text):
            return
    # The server would find nothing, which is the right answer only if the search would find nothing too.
    for file in filter(is_read, tree.files_in(path) if is_folder else [path]):
        text = "" if file in without_text else tree.read(file)
        if text is None or search.text in text:
            raise Skip("can't do the job: the text may be there, but not as a definition that is indexed")
