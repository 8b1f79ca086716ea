"""Which of a project's instruction files Claude Code loads as a session starts."""

import os
from itertools import islice

from router.front import system
from router.front.paths import lineage
from router.model.facts import StartFiles

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_PERSONAL_FILE = "CLAUDE.local.md"
# It reads this file only where it finds none of its own.
_FALLBACK = "AGENTS.md"
_RULES_FOLDER = ".claude/rules"
_MOST_FOLDERS = 50


def files_for_team(project: str) -> StartFiles:
    """Return the files that load for everyone. Nothing personal, and nothing above the project, counts."""
    names = [*_OWN_FILES, *_files_of_rules(project)]
    if not any(_is_projects_own(f"{project}/{name}") for name in _OWN_FILES):
        names.append(_FALLBACK)
    return StartFiles(names, follows_imports=True)


def files_for_user(project: str) -> StartFiles:
    """Return the files that load on this machine."""
    own_files = [*_OWN_FILES, _PERSONAL_FILE]
    names = [*own_files, *_files_of_rules(project)]
    if not any(system.is_file(f"{folder}/{name}") for folder in lineage(project) for name in own_files):
        names.append(_FALLBACK)
    return StartFiles(names, follows_imports=True)


def _is_projects_own(path: str) -> bool:
    """Return False for a missing file, and for one with only our section, which makes way for AGENTS.md."""
    if not system.is_file(path):
        return False
    text = (system.read_file(path) or b"").strip()
    return not (text.startswith(b"<!-- tool-router:start -->") and text.endswith(b"<!-- tool-router:end -->"))


def _files_of_rules(project: str) -> list[str]:
    paths = []
    for folder, _, names in islice(os.walk(f"{project}/{_RULES_FOLDER}"), _MOST_FOLDERS):
        paths += [os.path.relpath(f"{folder}/{name}", project) for name in names if name.endswith(".md")]
    return sorted(paths)
