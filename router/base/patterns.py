"""Search with a user's regular expression, for a bounded time. The standard `re` has no way to give up."""

from __future__ import annotations

import regex

from router.base.errors import SlowPattern

MOST_SECONDS = 0.05


def searches(pattern: str, text: str) -> bool:
    """Raises SlowPattern."""
    try:
        return regex.search(pattern, text, timeout=MOST_SECONDS) is not None
    except TimeoutError:
        raise SlowPattern(f"a regular expression takes more than {MOST_SECONDS * 1000:.0f} ms") from None
