"""Find the text that places one change in a file, for a swap or for a sketch. Line ends are LF here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

UNCHANGED = "// ... existing code ..."
_WIDENINGS = (0, 1, 2, 4, 8, 16, 32)  # in lines
_CONTEXT_LINES = 2


def swaps(before: str, after: str, hint: tuple[str, str] | None) -> Iterator[tuple[str, str, int]]:
    """Each (old, new, matches) that turns `before` into `after` in any edit tool, the plainest first."""
    seen = set()
    for old, new in _candidates(before, after, hint):
        if (old, new) not in seen and is_safe_swap(before, old, new) and before.replace(old, new) == after:
            yield old, new, before.count(old)
        seen.add((old, new))


def is_safe_swap(text: str, old: str, new: str) -> bool:
    """Whether every edit tool takes this swap as plain replacement."""
    if not old or old == new or any(mark in old + new for mark in "\ufeff\r"):
        return False
    if not new and not old.endswith("\n") and f"{old}\n" in text:
        return False  # Edit would take the newline too
    at = text.find(old)
    while at >= 0:  # some count matches that overlap, and some don't
        following = text.find(old, at + 1)
        if 0 <= following < at + len(old):
            return False
        at = following
    return True


def _candidates(before: str, after: str, hint: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    if hint:
        yield hint
    start, tail = _common_ends(before, after)
    for lines in _WIDENINGS:
        for above, below in dict.fromkeys(((lines, 0), (0, lines), (lines, lines))):
            first, last = _up(before, start, above), _down(before, len(before) - tail, below)
            end = len(before) - tail
            # Without the rest of its line, when that ends in blanks that a tool would strip.
            for stop in (max(end, len(before[:last].rstrip())), last):
                yield before[first:stop], after[first : stop + len(after) - len(before)]
    if hint:
        yield f"{hint[0]}\n", f"{hint[1]}\n"


def sketch(before: str, after: str) -> str:
    """The changed lines between unchanged ones that stand only there; empty when there are none."""
    start, tail = _common_ends(before, after)
    known = before.removesuffix("\n").split("\n")
    # With nothing shown beyond them, removed lines would pass for those that are left out.
    removes_lines = after.count("\n") < before.count("\n")
    for lines in _WIDENINGS[_CONTEXT_LINES:]:
        first, last = _up(before, start, lines), _down(before, len(before) - tail, lines)
        head, foot = (
            before[first : _up(before, start, 0)],
            before[_down(before, len(before) - tail, 0) : last],
        )
        body = after[first : last + len(after) - len(before)].removesuffix("\n")
        shown = body.split("\n")
        sides = ((head, first == 0, 1), (foot, last == len(before), -1))
        if all(
            (side.strip() and before.count(side) == 1)
            or (is_edge and not removes_lines and _is_start(shown[::step], known[::step]))
            for side, is_edge, step in sides
        ):
            return f"{UNCHANGED}\n{body}\n{UNCHANGED}"
    return ""


def _is_start(shown: list[str], known: list[str]) -> bool:
    """Whether a sketch's first lines can pass neither for spacing nor for lines further down."""
    return bool(shown[0].strip()) and all(known[at : at + 2] != shown[:2] for at in range(1, len(known)))


def _common_ends(one: str, other: str) -> tuple[int, int]:
    """The lengths of the start and of the end that two texts share."""
    start = _common_start(one, other)
    tail = _common_start(one[start:][::-1], other[start:][::-1])
    return start, tail


def _common_start(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:  # by halves: a loop over a large file's characters would be felt
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _up(text: str, at: int, lines: int) -> int:
    """The start of the line that is so many above the one at `at`."""
    at = text.rfind("\n", 0, at) + 1
    for _ in range(lines):
        at = text.rfind("\n", 0, max(at - 1, 0)) + 1
    return at


def _down(text: str, at: int, lines: int) -> int:
    for _ in range(lines + 1):
        at = text.find("\n", at) + 1 or len(text)
    return at
