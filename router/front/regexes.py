"""Searches with a regular expression that a user wrote, for a bounded time.

The rule matcher loads this only for a `re:` test. It uses the `regex` package because `re` has no timeout.
"""

from __future__ import annotations

import regex

from router.front.errors import SlowPattern

MOST_SECONDS = 0.05


def searches(pattern: str, text: str) -> bool:
    """Return whether the pattern is found in the text. Raises SlowPattern if the search takes too long."""
    try:
        return regex.search(pattern, text, timeout=MOST_SECONDS) is not None
    except TimeoutError:
        raise SlowPattern(f"a regular expression takes more than {MOST_SECONDS * 1000:.0f} ms") from None
