"""Put the generated section where the model reads it, and take it out again."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import Path

from router.base.errors import UserError
from router.base.paths import lineage
from router.config.compiled import Config
from router.config.textfile import read_text
from router.install.files import Change, check_links
from router.install.section import END, START, render_section
from router.state.folders import Folders

# Any CLAUDE.md switches every AGENTS.md off. A file of rules doesn't.
_RULES_FILE = ".claude/rules/tool-router.md"
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})(.*)", re.DOTALL)
_MOST_FOLDERS = 20_000


def docs_changes(folders: Folders, config: Config | None) -> list[Change]:
    """With the section for `config`, or without the section when there is none. Its own file comes first."""
    usual, rules = Path(folders.project, "CLAUDE.md"), Path(folders.project, _RULES_FILE)
    section = render_section(config) if config else ""
    without = _change(usual, "", folders)
    is_ours_alone = without.removes or not os.path.lexists(usual)
    if _has_section(rules) or (section and is_ours_alone and _has_agents_file(folders)):
        return [_change(rules, section, folders), *([without] if without.is_needed else [])]
    return [_change(usual, section, folders)]


def has_section(folders: Folders) -> bool:
    return any(_has_section(Path(folders.project, name)) for name in ("CLAUDE.md", _RULES_FILE))


def hides_agents_files(folders: Folders) -> bool:
    """Whether a CLAUDE.md that we created is keeping AGENTS.md from the model."""
    text = read_text(Path(folders.project, "CLAUDE.md"), lenient=True).text
    return text.startswith(START) and "@AGENTS.md" not in text and _has_agents_file(folders)


def _has_agents_file(folders: Folders) -> bool:
    if any(Path(folder, name).is_file() for folder in lineage(folders.project) for name in _AGENTS_FILES):
        return True
    for _, subfolders, names in islice(os.walk(folders.project), _MOST_FOLDERS):
        if "AGENTS.md" in names:
            return True
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in ("node_modules", "venv")
        ]
    return False


def _has_section(path: Path) -> bool:
    return bool(_markers(read_text(path, lenient=True).text))


def _change(path: Path, section: str, folders: Folders) -> Change:
    before = read_text(path, lenient=True)
    text, line_end = before.text, before.line_end
    section, markers = section.replace("\n", line_end), _markers(text)
    if section or markers:
        check_links(path, folders)
    if not markers:
        if not section or not path.exists():
            return Change(path, before, text or (section and section + line_end))
        # What comes before the section lets us restore the file, also one that was empty or had no line end.
        added = f"{line_end}{section}{line_end}" if text[-1:] in ("", "\n") else f"{line_end * 2}{section}"
        return Change(path, before, text + added)
    if [marker for marker, _ in markers] != [START, END]:
        raise UserError(
            f"{path}: the tool-router markers are unpaired or repeated",
            f"keep one {START} and, after it, one {END}",
        )
    head, tail = text[: markers[0][1]], text[markers[1][1] + len(END) :]
    if section:
        return Change(path, before, head + section + tail)
    is_ours_alone = not head and not tail.strip()
    if head == line_end or head.endswith(line_end * 2):
        head = head.removesuffix(line_end if tail else line_end * 2)
    return Change(
        path, before, "" if is_ours_alone else head + tail.removeprefix(line_end), removes=is_ours_alone
    )


def _markers(text: str) -> list[tuple[str, int]]:
    """Each marker that has a line to itself outside a code block, and where it starts."""
    found: list[tuple[str, int]] = []
    fenced: list[tuple[str, int]] = []
    fence, at = "", 0
    for line in text.split("\n"):
        if match := _FENCE.fullmatch(line):
            if not fence:
                fence = match[1]
            elif match[1].startswith(fence) and not match[2].strip():
                fence, fenced = "", []
        elif line.rstrip() in (START, END):
            (fenced if fence else found).append((line.rstrip(), at))
        at += len(line) + 1
    # A block that is never closed would hide the section that we added after it.
    return found + fenced if text.rstrip().endswith(END) and "`tool-router sync-docs`" in text else found
