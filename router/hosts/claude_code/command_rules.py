"""Claude Code's permission rules on shell commands, in the form that all hosts share."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.hosts.claude_code.rules import Rule
from router.hosts.common.settings import Flags
from router.model.command_rule import CommandRule

if TYPE_CHECKING:
    from router.model.request import Environment

_ALLOWING_FLAGS = ("--allowedTools", "--allowed-tools")


def command_rules(rules: list[Rule], environment: Environment) -> list[CommandRule]:
    """`rules` are those of the settings files. A run with nobody to ask often has its own as a flag."""
    # Flags that can't be read only hide an approval, which protects nothing, so they silence nothing.
    # One value of the flag may hold several rules, with spaces between them.
    given = " ".join(Flags(environment, "CLAUDE_PID").values(*_ALLOWING_FLAGS))
    flagged = [
        Rule("allow", text, _ALLOWING_FLAGS[0]) for text in re.findall(r"[^\s(]+(?:\([^)]*\))?", given)
    ]
    return [
        CommandRule(rule.kind, _pattern(rule.specifier), rule.source, _spelled)
        for rule in (*rules, *flagged)
        if rule.tool == "Bash" and rule.is_parsed
    ]


def _pattern(specifier: str) -> str:
    return re.sub(r":\*$", " *", specifier) or "*"


def _spelled(pattern: str) -> str:
    return f"Bash({re.sub(r' [*]$', ':*', pattern)})"
