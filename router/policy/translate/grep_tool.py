"""What a search tool that is built on ripgrep might miss, where a grep or an rg in the shell would not.

Each finding is a mark. The tool's entry in the catalogue maps the marks that it has an answer to, and any
other leaves the search alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.policy.translate.ignore_files import RipgrepRules

if TYPE_CHECKING:
    from router.policy.translate.grep_files import Reach
    from router.policy.translate.grep_text import Reading
    from router.policy.translate.search_setting import Setting
    from router.policy.translate.tree import Entry, Tree

_LONGEST_LINE = 500
_MOST_LINES = 250


def marks_for_tool(
    reach: Reach, reading: Reading, tree: Tree, setting: Setting, prints_lines: bool
) -> set[str]:
    """Raises Skip and Unseen."""
    facts = setting.job.facts
    rules = RipgrepRules(facts)
    marks = {":skip"} if reach.skipped else set()
    count = 0
    for file in reach.files:
        lines = reading.checked_text(file, tree).split(b"\n")
        if lines == [b""]:
            continue
        if setting.command.program == "rg":
            if _is_hidden(file):
                marks.add(":hidden")
        elif file.depth and rules.may_skip(facts.disk.real_path(tree.locate(file.path))):
            marks.add(":ignored")
        if not prints_lines:
            count += 1
            continue
        shown = lines if reading.has_context else list(filter(reading.may_select, lines))
        count += len(shown) + reading.has_context  # a separator may follow each file's lines
        if any(len(line) >= _LONGEST_LINE for line in shown):
            marks.add(":long-lines")
    if count > _MOST_LINES and not setting.later_stages:
        marks.add(":many")
    return marks


def _is_hidden(file: Entry) -> bool:
    """Below its operand. rg skips such a file, and a tool may not."""
    return file.depth > 0 and any(name.startswith(".") for name in file.path.split("/")[-file.depth :])
