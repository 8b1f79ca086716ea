"""Choose the file from which Claude Code reads the generated section.

That is normally CLAUDE.md. But any CLAUDE.md makes Claude Code ignore every AGENTS.md, and a file of rules
doesn't. So where we would have to create CLAUDE.md in a project with an AGENTS.md, we write a file of rules.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from router.config.textfile import read_text
from router.front.config import Config
from router.front.errors import UserError
from router.front.paths import lineage
from router.hosts.common.instructions import Instructions
from router.install.changes import FileChange
from router.install.section import START, render_section, section_change, section_in
from router.model.setup import WARNING, Finding

_RULES_FILE = Path(".claude/rules/tool-router.md")
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_MOST_FOLDERS = 20_000


class ClaudeCodeInstructions(Instructions):
    """CLAUDE.md, or our file of rules in its place."""

    def changes(self, config: Config | None) -> list[FileChange]:
        if len(self._sharers) > 1:
            if not self._is_in_rules():
                return super().changes(config)
            if super().has_section():
                return [*super().changes(config), self._rules_change(None)]
            return [self._rules_change(config)]

        removal = section_change(self._path, "", self._folders)
        if not self._is_in_rules() and not (config and self._should_use_rules(removal)):
            return super().changes(config)
        changes = [self._rules_change(config)]
        if removal.is_needed:
            changes.append(removal)
        return changes

    def removals(self) -> list[FileChange]:
        return [*super().removals(), self._rules_change(None)]

    def has_section(self) -> bool:
        return super().has_section() or self._is_in_rules()

    def _finding(self) -> Finding | None:
        if not self._hides_agents_files():
            return super()._finding()
        return Finding(
            WARNING,
            "the CLAUDE.md that tool-router created keeps AGENTS.md from the model",
            "run `tool-router sync-docs`; if CLAUDE.md has text of yours too, make its first line @AGENTS.md",
        )

    def _is_in_rules(self) -> bool:
        return bool(section_in(self._folders.project / _RULES_FILE))

    def _rules_change(self, config: Config | None) -> FileChange:
        section = ""
        if config:
            section = render_section(config, [self._audience_here(self._setup, config)])
        change = section_change(self._folders.project / _RULES_FILE, section, self._folders)
        return replace(change, own_folders=_RULES_FILE.parts[:-1])

    def _should_use_rules(self, removal: FileChange) -> bool:
        """Return whether CLAUDE.md would hide an AGENTS.md only for the sake of our section.

        `removal` is the change that would take the section out of CLAUDE.md.
        """
        if not os.path.lexists(self._path):
            return any(_agents_files(self._folders.project))
        # A section that is in CLAUDE.md already moves only for an AGENTS.md that a user has written in.
        return removal.removes and self._has_users_agents_file()

    def _hides_agents_files(self) -> bool:
        """Return whether a CLAUDE.md that we created is keeping a user's AGENTS.md from the model."""
        if len(self._sharers) > 1:
            return False
        text = read_text(self._path, lenient=True).text
        return text.startswith(START) and "@AGENTS.md" not in text and self._has_users_agents_file()

    def _has_users_agents_file(self) -> bool:
        return any(not _is_only_a_section(path) for path in _agents_files(self._folders.project))


def _is_only_a_section(path: Path) -> bool:
    with suppress(UserError):
        section = section_in(path)
        text = read_text(path, lenient=True).text
        return bool(section) and text.replace("\r\n", "\n").strip() == section
    return False


def _agents_files(project: str) -> Iterator[Path]:
    """Yield each AGENTS.md that Claude Code could read: in the project's folder, above it and below it."""
    for folder in lineage(project):
        for name in _AGENTS_FILES:
            if Path(folder, name).is_file():
                yield Path(folder, name)
    for folder, subfolders, names in islice(os.walk(project), _MOST_FOLDERS):
        if "AGENTS.md" in names:
            yield Path(folder, "AGENTS.md")
        subfolders[:] = [
            name for name in subfolders if not name.startswith(".") and name not in ("node_modules", "venv")
        ]
