"""A permission rule of the user's that goes by the first words of a shell command."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(eq=False, repr=False)
class CommandRule:
    kind: str  # "allow", "ask" or "deny".
    pattern: str  # The commands that it covers, such as "npm test *". A `*` stands for any text.
    source: str  # The file or the flag that holds the rule.
    # Writes a pattern as a rule of this kind, in the form that the host reads.
    spell: Callable[[str], str]
