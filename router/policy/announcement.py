"""The one line that the user sees for a redirect or a rewrite. The model never gets it.

It holds the words of a rule and the names of programs and tools, and no argument of the call.
"""

from __future__ import annotations

from router.front.events import OUR_OPENING
from router.policy.decide import Decision

_LONGEST_LINE = 300


def line_for_the_user(decision: Decision) -> str:
    """Return a line such as `tool-router: pip install -> uv add (rule uv-add)`."""
    replacement = decision.replacement or decision.shown_tool
    matched = decision.program
    if decision.protected:
        matched += f" on {decision.protected}"
    if decision.swaps:
        parts = (_swap(job.program, offer.words, job.route["operation"]) for job, offer in decision.swaps)
        text = ", ".join(dict.fromkeys(parts))
    elif replacement:
        text = _swap(matched, replacement, decision.route)
    elif decision.asks:
        text = f"{matched} waits for your reply (rule {decision.route})"
    else:
        text = f"{matched} is stopped (rule {decision.route})"
    # A rule's words come from the repository, and must not move the cursor or start another line.
    shown = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    line = OUR_OPENING + shown[:_LONGEST_LINE]
    if decision.action == "rewrite":
        return f"{line}, rewritten"
    return line


def _swap(old: str, new: str, rule: str) -> str:
    return f"{old} -> {new} (rule {rule})"
