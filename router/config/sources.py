"""Tell whether the sentence that a rule quotes is still in the project's file.

A rule's `source` may come from whoever wrote the repository, so no file outside the project is ever read.
"""

import os
from pathlib import Path

from router.config.textfile import read_text
from router.front.errors import UserError
from router.model.config import Source

SECTION_START = "<!-- tool-router:start -->"
SECTION_END = "<!-- tool-router:end -->"


def file_inside(project: str | Path, name: str) -> Path | None:
    """Return the real path of a project's file, or None if the name or a link leads out of the project."""
    try:
        root = Path(os.path.realpath(project))
        path = Path(os.path.realpath(root / name))
    except (OSError, ValueError):
        return None
    if os.path.isabs(name) or not path.is_relative_to(root):
        return None
    return path


def has_quote(text: str, quote: str) -> bool:
    """Tell whether a text holds a quote, whitespace aside. An empty quote is in no text."""
    wanted = "".join(quote.split())
    return bool(wanted) and wanted in "".join(text.split())


def source_problem(project: str | Path, source: Source) -> str:
    """Say why a source doesn't hold in this project. Return "" if its quote is in its file."""
    path = file_inside(project, source["file"])
    if path is None:
        return "its source file is not inside the project"
    if not os.path.isfile(path):
        return "its source file does not exist"
    try:
        text = read_text(path, lenient=True).text
    except UserError:
        return "its source file can't be read"
    if not has_quote(_without_our_section(text), source["quote"]):
        return "its quote is not in its source file"
    return ""


def own_text(project: str | Path, name: str) -> str:
    """Return a project's file without our section. It is empty if we can't read it, or may not."""
    path = file_inside(project, name)
    if path is None:
        return ""
    try:
        return _without_our_section(read_text(path, lenient=True).text)
    except UserError:
        return ""


def _without_our_section(text: str) -> str:
    """Leave out the generated section, which says only what the config already does."""
    before, _, rest = text.partition(SECTION_START)
    _, end, after = rest.partition(SECTION_END)
    if not end:
        return text
    return f"{before}\n{after}"
