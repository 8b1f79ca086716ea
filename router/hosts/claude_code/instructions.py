"""Where Claude Code reads the generated section."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from router.base.errors import UserError
from router.base.paths import lineage
from router.config.compiled import Config
from router.config.textfile import read_text
from router.hosts.claude_code.view import INSTRUCTIONS_FILE
from router.hosts.common.instructions import instructions_change, owns_section, shares_its_file
from router.install.files import FileChange
from router.install.section import START, render_section
from router.install.section_file import holds_section, section_change, section_in
from router.model.folders import Folders

_HOST = "claude-code"
# Any CLAUDE.md switches every AGENTS.md off. A file of rules doesn't.
_RULES_FILE = ".claude/rules/tool-router.md"
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_RULES_FOLDERS = (".claude", "rules")
_MOST_FOLDERS = 20_000


def docs_changes(folders: Folders, config: Config | None) -> list[FileChange]:
    """With the section for `config`, or without the section when there is none. Its own file comes first."""
    rules = Path(folders.project, _RULES_FILE)
    section = render_section(config) if config else ""
    if shares_its_file(_HOST, folders):
        if not holds_section(rules):
            return [instructions_change(_HOST, folders, config)]
        if owns_section(_HOST, folders):
            return [instructions_change(_HOST, folders, config), _rules_change("", folders)]
        return [_rules_change(section, folders)]
    usual = Path(folders.project, INSTRUCTIONS_FILE)
    without = section_change(usual, "", folders)
    is_new = not os.path.lexists(usual)
    is_ours_alone = without.removes or is_new
    # A section that is in CLAUDE.md already moves only for an AGENTS.md that a user has written in.
    if holds_section(rules) or (section and is_ours_alone and _has_agents_file(folders, counts_ours=is_new)):
        return [_rules_change(section, folders), *([without] if without.is_needed else [])]
    return [instructions_change(_HOST, folders, config)]


def _rules_change(section: str, folders: Folders) -> FileChange:
    change = section_change(Path(folders.project, _RULES_FILE), section, folders)
    return replace(change, own_folders=_RULES_FOLDERS)


def has_section(folders: Folders) -> bool:
    return owns_section(_HOST, folders) or holds_section(Path(folders.project, _RULES_FILE))


def hides_agents_files(folders: Folders) -> bool:
    """Whether a CLAUDE.md that we created is keeping AGENTS.md from the model."""
    if shares_its_file(_HOST, folders):
        return False
    text = read_text(Path(folders.project, INSTRUCTIONS_FILE), lenient=True).text
    return (
        text.startswith(START) and "@AGENTS.md" not in text and _has_agents_file(folders, counts_ours=False)
    )


def _has_agents_file(folders: Folders, counts_ours: bool) -> bool:
    """`counts_ours` says whether a file counts that holds nothing but another host's generated section."""
    return any(counts_ours or not _is_only_a_section(path) for path in _agents_files(folders))


def _is_only_a_section(path: Path) -> bool:
    with suppress(UserError):
        text = read_text(path, lenient=True).text
        return holds_section(path) and text.replace("\r\n", "\n").strip() == section_in(path)
    return False


def _agents_files(folders: Folders) -> Iterator[Path]:
    above = (Path(folder, name) for folder in lineage(folders.project) for name in _AGENTS_FILES)
    yield from filter(Path.is_file, above)
    for folder, subfolders, names in islice(os.walk(folders.project), _MOST_FOLDERS):
        if "AGENTS.md" in names:
            yield Path(folder, "AGENTS.md")
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in ("node_modules", "venv")
        ]
