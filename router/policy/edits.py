"""Work out whether an edit tool can leave a file just as the proposed call would, and with which values.

A tool is trusted with plain text alone, and with those further traits that its catalogue entry says it
`handles`, such as `crlf` or `trailing-space`. There are two ways to describe a change to an editor:

- A swap replaces an old text with a new one.
- A sketch shows the changed lines among a few unchanged ones, and a model merges that into the file.

`LocalJob` makes a `FileEdit` for each file. The functions for swaps and sketches expect LF line ends.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from router.front.calls import Arguments, slots_in
from router.front.codec import as_list, as_object, as_text, as_texts, read_object
from router.front.paths import basename, matches_any
from router.front.work import LocalWork, Unsure
from router.model.facts import FileView
from router.model.sets import FileAction

if TYPE_CHECKING:
    from router.model.config import ToolEntry

_BOM = "\ufeff"
_TEXT_BYTES = bytes([9, 10, 13, *range(32, 127), *range(128, 256)])
_LONGEST_QUOTE = 120
_UNCHANGED = "// ... existing code ..."
# How many lines of context to try around a change, until it fits only one place in the file.
_SWAP_CONTEXTS = (0, 1, 2, 4, 8, 16, 32)
_SKETCH_CONTEXTS = (2, 4, 8, 16, 32)


class FileEdit:
    """All that a call does to one file. The constructor raises Unsure if no edit tool may be named for it."""

    def __init__(self, path: str, works: Sequence[LocalWork], view: FileView | None) -> None:
        if view and view.obstacle:
            raise Unsure(view.obstacle)
        if path != path.strip() or not path.isprintable():
            raise Unsure("a tool may not take the file's name as given")
        self.path = path
        self.view = view  # This is None when the file can't be seen.
        self.action = _overall_action(works)

        self.before: str | None = None  # The file's text now, if it is there and can be seen.
        if view:
            self.before = view.text
        self.after = _text_after(self.before, works)  # This is None when it can't be worked out.
        self.content = self.after  # The text to give to a tool that creates or appends.
        if self.action == "append" and self.after is not None:
            self.content = self.after[len(self.before or "") :]

        changes = [work.change for work in works if work.change]
        self.inserts = [text for change in changes for text in change.inserts]
        self.swap: tuple[str, str] | None = None  # The old and new text, if the call is one plain swap.
        if len(works) == 1 and changes:
            self.swap = changes[0].swap

        # An idle call leaves the file as it is.
        self.is_idle = self.action != "write" and self.before is not None and self.after == self.before
        if self.is_idle:
            self._check_tool_finds_nothing(self.before or "")
            self.after = None  # There is no change to describe, so no values are suggested.
        if path.endswith(".ipynb") and self.action == "change" and self.before:
            self._check_changes_only_cells(self.before)

    def _check_changes_only_cells(self, text: str) -> None:
        cells = map(as_object, as_list(read_object(text.encode()).get("cells")))
        sources = [as_text(cell.get("source")) or "".join(as_texts(cell.get("source"))) for cell in cells]
        if self.swap is None or text.count(self.swap[0]) != "\n".join(sources).count(self.swap[0]):
            raise Unsure("the call may change more of the notebook than its cells")

    def _check_tool_finds_nothing(self, text: str) -> None:
        """A call that changes nothing may go only to a tool that is sure to find nothing either."""
        old, _ = self.swap or ("", "")
        if old in text or not (text + old).isascii() or any(mark in old for mark in "\\\n<"):
            raise Unsure("the call changes nothing, and a tool that matches loosely might change something")

    def tasks(self) -> list[str]:
        """Return the catalogue's tasks that would make this edit, best first."""
        if self.path.endswith(".ipynb"):
            return {"write": ["create-notebook"], "change": ["edit-notebook"], "append": []}[self.action]
        if self.action == "change":
            return ["edit-file"]
        if self.action == "append" and (self.before or not self.view):
            return ["append-file", "edit-file"]
        return ["create-file"]

    def values(self, tool: ToolEntry, task: str) -> Arguments:
        """Return the values with which the tool makes exactly this edit. Raise Unsure if it can't.

        They are empty when the tool can do it, but the exact call is not known.
        """
        self._check_can_hold_file(tool, task)
        if self.content is None or self.after is None or not self.view or task == "edit-notebook":
            return {}
        if task != "edit-file":
            self._require(tool, _traits_of_texts([self.content]))
            return {"content": self.content, "instruction": "Create the file with this content"}
        before = _normalised(self.before or "")
        after = _normalised(self.after)
        if "$sketch" in tool["arguments"].get(task, {}).values():
            return self._sketch_values(tool, before, after)
        return self._swap_values(tool, before, after)

    def _swap_values(self, tool: ToolEntry, before: str, after: str) -> Arguments:
        slots = set(slots_in(tool["arguments"].get("edit-file", ["$all"])))
        can_replace_all = "$all" in slots or "$count" in slots
        for old, new, count in swaps(before, after, self.swap):
            if self._unhandled_trait(tool, _traits_of_texts([new])):
                continue
            if count == 1:
                return {"old": old, "new": new}
            if can_replace_all:
                return {"old": old, "new": new, "all": True, "count": count}
        raise Unsure("no replacement that it would write as given makes this change")

    def _sketch_values(self, tool: ToolEntry, before: str, after: str) -> Arguments:
        lines = _lines_of_sketch(before, after)
        if lines is None or before.endswith("\n") != after.endswith("\n"):
            raise Unsure("no excerpt of the file would show it exactly where this change goes")
        self._require(tool, _traits_of_texts([lines]))
        sketch = f"{_UNCHANGED}\n{lines}\n{_UNCHANGED}"
        return {"sketch": sketch, "instruction": self._instruction(before, after)}

    def _instruction(self, before: str, after: str) -> str:
        """Return the sentence that tells the merging model what a sketch is for."""
        if self.action == "append":
            return "Add the new lines at the end of the file"
        old, new = self.swap or ("", "")
        is_quotable = new and len(old + new) <= _LONGEST_QUOTE and "\n" not in old + new
        if not is_quotable or before.replace(old, new) != after:
            return "Change the lines shown to read as shown, and nothing else"
        if before.count(old) > 1:
            return f"Replace every `{old}` with `{new}`"
        return f"Replace `{old}` with `{new}`"

    def _check_can_hold_file(self, tool: ToolEntry, task: str) -> None:
        """Raise Unsure unless the tool can read and write this file without harming it."""
        if matches_any(tool["exceptFiles"], basename(self.path).lower()):
            raise Unsure("it doesn't treat this kind of file as text")
        if tool["maxBytes"] and len(self.before or "") > tool["maxBytes"]:
            raise Unsure("the file is too large for it")
        takes_sketches = any("$sketch" in template.values() for template in tool["arguments"].values())
        texts = [self.after or self.before or "", *self.inserts]
        if takes_sketches and any("existing code" in text.lower() for text in texts):
            raise Unsure('it would take the words "existing code" in the text for one of its own markers')
        self._require(tool, self._traits_of_file(task))

    def _traits_of_file(self, task: str) -> set[str]:
        """Return all that sets this file apart from plain text, for a tool that does this task."""
        before = self.before or ""
        after = self.after
        if after is None:
            after = before
        traits = set()
        if _looks_binary(before) or _looks_binary(after):
            traits.add("control-characters")
        if task == "edit-file":
            traits |= _traits_of_change(before, after)
        elif task != "edit-notebook":
            if "\r" in before or "\r" in after:
                traits.add("any-line-ends")
            if before.startswith(_BOM) or after.startswith(_BOM):
                traits.add("bom")
        if task.startswith("create") and self.view:
            if self.before is not None:
                traits.add("overwrite")
            if not self.view.has_folder:
                traits.add("new-folder")
        return traits

    def check_unaided(self, tool: ToolEntry) -> None:
        """Raise Unsure if the call that an agent would write by itself may meet a quirk of the tool."""
        if self.action != "change" and self.content:
            self._require(tool, _traits_of_texts([self.content]))
        elif self.action != "change":
            self._require(tool, _traits_of_texts(self.inserts))
        elif self.before is not None:
            traits = _traits_of_texts(self.inserts)
            if "" in self.inserts:
                traits.add("empty-replacement")
            self._require(tool, traits)

    def check_writes_as_given(self, tool: ToolEntry, task: str) -> None:
        """Raise Unsure if the proposed edit tool may itself write something other than it is given."""
        self._check_can_hold_file(tool, task)
        if self.action == "change":
            self._require(tool, _traits_of_texts(self.inserts))
        else:
            self._require(tool, _traits_of_texts([self.content or ""]))
        if self.swap and self.before and not _is_safe_swap(self.before.replace("\r\n", "\n"), *self.swap):
            raise Unsure("edit tools differ in how they make this replacement")

    def _unhandled_trait(self, tool: ToolEntry, traits: set[str]) -> str:
        """Return the first of these traits that the tool doesn't handle in this file, or an empty string."""
        for trait in sorted(traits):
            # The catalogue has True for all files, or a list of patterns for some.
            handled_in = tool["handles"].get(trait)
            if handled_in is True:
                continue
            if not handled_in or not matches_any(handled_in, basename(self.path)):
                return trait
        return ""

    def _require(self, tool: ToolEntry, traits: set[str]) -> None:
        if trait := self._unhandled_trait(tool, traits):
            raise Unsure(f"it is not known to handle {trait}")


def _overall_action(works: Sequence[LocalWork]) -> FileAction:
    actions = {work.action for work in works}
    if "write" in actions:
        return "write"
    if "change" in actions:
        return "change"
    return "append"


def _text_after(text: str | None, works: Sequence[LocalWork]) -> str | None:
    """Return the file's text after all of these works, or None if that can't be worked out."""
    is_known = True
    for work in works:
        if work.action == "write":
            text = work.content
            is_known = text is not None
        elif work.action == "append" and work.content is not None:
            text = (text or "") + work.content
        elif work.change and is_known and text is not None:
            text = work.change.apply(text)
            is_known = text is not None
        else:
            is_known = False
    if not is_known or text is None:
        return None
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Unsure("what the call writes is not UTF-8 text") from None
    return text


def _normalised(text: str) -> str:
    """Return the text as an editor matches it: with no byte order mark, and with LF line ends."""
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def _looks_binary(text: str) -> bool:
    control_characters = text.encode().translate(None, delete=_TEXT_BYTES)
    return bool(control_characters) or text.startswith("%PDF-")


def _traits_of_texts(texts: Iterable[str]) -> set[str]:
    """Return the traits of texts that a tool is given to write. Some tools strip the ends of lines."""
    for text in texts:
        if any(line[-1:].isspace() or line.endswith(_BOM) for line in re.split(r"[\r\n]", text)):
            return {"trailing-space"}
    return set()


def _traits_of_change(before: str, after: str) -> set[str]:
    traits = set()
    if before.startswith(_BOM) and after.startswith(_BOM):
        traits.add("bom")
    elif before.startswith(_BOM) or after.startswith(_BOM):
        traits.add("changed-bom")
    if "\r" in before and _has_only_crlf(before) and _has_only_crlf(after):
        traits.add("crlf")
    elif "\r" in before or "\r" in after:
        traits.add("mixed-line-ends")
    return traits


def _has_only_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\r") == text.count("\n")


def swaps(before: str, after: str, hint: tuple[str, str] | None) -> Iterator[tuple[str, str, int]]:
    """Yield the swaps that turn `before` into `after` in any edit tool, the plainest first.

    Each is the old text, the new text and the number of matches. `hint` is the call's own swap, if any.
    """
    seen = set()
    for old, new in _candidate_swaps(before, after, hint):
        if (old, new) not in seen and _is_safe_swap(before, old, new) and before.replace(old, new) == after:
            yield old, new, before.count(old)
        seen.add((old, new))


def _is_safe_swap(text: str, old: str, new: str) -> bool:
    """Return whether every edit tool takes this swap as a plain replacement."""
    if not old or old == new or _BOM in old + new or "\r" in old + new:
        return False
    if not new and not old.endswith("\n") and f"{old}\n" in text:
        return False  # Edit would delete the newline too.
    # Some tools count matches that overlap, and some don't.
    at = text.find(old)
    while at >= 0:
        following = text.find(old, at + 1)
        if 0 <= following < at + len(old):
            return False
        at = following
    return True


def _candidate_swaps(before: str, after: str, hint: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    """Yield the hint, and then the changed lines with more and more context."""
    if hint:
        yield hint
    start, end = _changed_span(before, after)
    growth = len(after) - len(before)
    for context in _SWAP_CONTEXTS:
        for above, below in dict.fromkeys([(context, 0), (0, context), (context, context)]):
            first = _start_of_line(before, start, above)
            last = _end_of_line(before, end, below)
            # First try without the blanks at the end, which a tool might strip.
            trimmed = max(end, len(before[:last].rstrip()))
            for stop in (trimmed, last):
                yield before[first:stop], after[first : stop + growth]
    if hint:
        old, new = hint
        yield f"{old}\n", f"{new}\n"


def _lines_of_sketch(before: str, after: str) -> str | None:
    """Return the changed lines with enough context to fit only one place, or None if no context does."""
    start, end = _changed_span(before, after)
    growth = len(after) - len(before)
    file_lines = before.removesuffix("\n").split("\n")
    # With nothing shown beyond them, removed lines would pass for those that the sketch leaves out.
    keeps_lines = after.count("\n") >= before.count("\n")
    for context in _SKETCH_CONTEXTS:
        first = _start_of_line(before, start, context)
        last = _end_of_line(before, end, context)
        sketch = after[first : last + growth].removesuffix("\n")
        lines = sketch.split("\n")

        is_top_placed = _is_unique(before[first : _start_of_line(before, start)], before)
        if not is_top_placed and first == 0 and keeps_lines:
            is_top_placed = _can_only_be_start(lines, file_lines)
        is_bottom_placed = _is_unique(before[_end_of_line(before, end) : last], before)
        if not is_bottom_placed and last == len(before) and keeps_lines:
            is_bottom_placed = _can_only_be_start(lines[::-1], file_lines[::-1])
        if is_top_placed and is_bottom_placed:
            return sketch
    return None


def _is_unique(context: str, text: str) -> bool:
    return bool(context.strip()) and text.count(context) == 1


def _can_only_be_start(lines: list[str], file_lines: list[str]) -> bool:
    """Return whether a sketch's first lines can pass neither for spacing nor for lines further down."""
    if not lines[0].strip():
        return False
    return all(file_lines[at : at + 2] != lines[:2] for at in range(1, len(file_lines)))


def _changed_span(before: str, after: str) -> tuple[int, int]:
    """Return where the part of `before` that differs from `after` starts and ends."""
    start = _shared_start_length(before, after)
    shared_end_length = _shared_start_length(before[start:][::-1], after[start:][::-1])
    return start, len(before) - shared_end_length


def _shared_start_length(one: str, other: str) -> int:
    # This is a binary search, since a loop over the characters of a large file would be felt.
    low = 0
    high = min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _start_of_line(text: str, at: int, lines_above: int = 0) -> int:
    """Return the start of the line that is so many lines above the one at `at`."""
    at = text.rfind("\n", 0, at) + 1
    for _ in range(lines_above):
        at = text.rfind("\n", 0, max(at - 1, 0)) + 1
    return at


def _end_of_line(text: str, at: int, lines_below: int = 0) -> int:
    """Return the end, after its newline, of the line that is so many lines below the one at `at`."""
    for _ in range(lines_below + 1):
        newline = text.find("\n", at)
        if newline < 0:
            return len(text)
        at = newline + 1
    return at
