"""The findings that `check-setup` shares between the hosts that are built on this package."""

from __future__ import annotations

from collections.abc import Iterator

from router.engine.facts import LiveFacts
from router.model.finding import ERROR, Finding
from router.model.tools import BASH, EDIT, READ, WEB_FETCH


def check_protections(facts: LiveFacts) -> Iterator[Finding]:
    """Report a protection that leaves us no tool to name."""
    protections = facts.host.protections
    reasons = [protections.rule_against_tool(tool, "") for tool in (BASH, EDIT, READ, WEB_FETCH)]
    if all(reasons):
        yield Finding(
            ERROR,
            f"{reasons[-1]} may stop any call, so none is redirected",
            'for a hook that stops nothing, set "safeguards": {"guardHooks": false} in your user config; '
            "for a rule, ask its owner to change it",
        )
