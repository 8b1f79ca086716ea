"""The one line that the user sees for a redirect or a rewrite. The model never gets it.

It holds the words of a rule and the names of programs and tools, and no argument of the call.
"""

from __future__ import annotations

from router.front.events import OUR_OPENING
from router.policy.decide import Decision

_LONGEST_LINE = 300


def line_for_the_user(decision: Decision) -> str:
    """Return a line such as `tool-router: pip install -> uv add (rule uv-add)`."""
    better = decision.replacement or decision.shown_tool
    if decision.swaps:
        parts = (_swap(job.program, offer.words, job.route["operation"]) for job, offer in decision.swaps)
        text = ", ".join(dict.fromkeys(parts))
    elif better:
        text = _swap(decision.program, better, decision.route)
    elif decision.asks:
        text = f"{decision.program} waits for your reply (rule {decision.route})"
    else:
        text = f"{decision.program} is stopped (rule {decision.route})"
    if decision.action == "rewrite":
        text += ", rewritten"
    # A rule's words come from the repository, and must not move the cursor or start another line.
    shown = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return OUR_OPENING + shown[:_LONGEST_LINE]


def _swap(old: str, new: str, rule: str) -> str:
    return f"{old} -> {new} (rule {rule})"
