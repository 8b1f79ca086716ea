"""Phrases that the messages of every layer are built from."""

from __future__ import annotations

from collections.abc import Iterable


def listed(items: Iterable[str], joint: str = "and") -> str:
    """Return one or more items as an English list, such as "a, b and c"."""
    *others, last = items
    if not others:
        return last
    return f"{', '.join(others)} {joint} {last}"


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    """Return a suggestion to append to an error, or an empty string if no known word is close."""
    from difflib import get_close_matches  # A redirect loads this module, and has no use for difflib.

    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), spellings, n=1, cutoff=cutoff)
    if not close:
        return ""
    return f'; did you mean "{spellings[close[0]]}"?'
