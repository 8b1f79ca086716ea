"""Words of tool names and requests, for matching one against the other."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def words_of(text: str) -> list[str]:
    """`listOpenIssues`, `list_open_issues` and `List open issues.` all give list, open, issue."""
    spaced, previous = [], ""
    for letter in text:
        if letter.isupper() and previous.islower():
            spaced.append(" ")
        spaced.append(letter if letter.isalnum() else " ")
        previous = letter
    return [_singular(word) for word in "".join(spaced).lower().split()]


def _singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes")) else word[:-1]


def listed(items: Iterable[str], joint: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {joint} {last}" if others else last


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    """A sentence to append to an error, or nothing when no known word is close."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return f'; did you mean "{by_lower[close[0]]}"?' if close else ""
