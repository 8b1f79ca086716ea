"""Put the generated section into a Markdown file, and take it out again."""

from __future__ import annotations

import re
from pathlib import Path

from router.base.errors import UserError
from router.config.textfile import read_text
from router.install.files import FileChange, check_links
from router.install.section import END, START
from router.model.folders import Folders

_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})(.*)", re.DOTALL)


def holds_section(path: Path) -> bool:
    return bool(_markers(read_text(path, lenient=True).text))


def section_in(path: Path) -> str:
    """From the first marker to the last, with plain line ends. Empty for a file with no marker."""
    text = read_text(path, lenient=True).text
    if not (markers := _markers(text)):
        return ""
    last, at = markers[-1]
    return text[markers[0][1] : at + len(last)].replace("\r\n", "\n")


def section_change(path: Path, section: str, folders: Folders) -> FileChange:
    before = read_text(path, lenient=True)
    text, line_end = before.text, before.line_end
    section, markers = section.replace("\n", line_end), _markers(text)
    if section or markers:
        check_links(path, folders)
    if not markers:
        if not section or not path.exists():
            return FileChange(path, before, text or (section and section + line_end))
        # What comes before the section lets us restore the file, also one that was empty or had no line end.
        added = f"{line_end}{section}{line_end}" if text[-1:] in ("", "\n") else f"{line_end * 2}{section}"
        return FileChange(path, before, text + added)
    if [marker for marker, _ in markers] != [START, END]:
        raise UserError(
            f"{path}: the tool-router markers are unpaired or repeated",
            f"keep one {START} and, after it, one {END}",
        )
    head, tail = text[: markers[0][1]], text[markers[1][1] + len(END) :]
    if section:
        return FileChange(path, before, head + section + tail)
    if not head and not tail.strip():
        # We made the file. A user's link to it stays, and under a second name it can only be emptied.
        made = path.resolve() if path.is_symlink() else path
        return FileChange(made, before, "", removes=path.stat().st_nlink == 1)
    if head == line_end or head.endswith(line_end * 2):
        head = head.removesuffix(line_end if tail else line_end * 2)
    return FileChange(path, before, head + tail.removeprefix(line_end))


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
