"""Gemini's rules on shell commands, in the form that all hosts share."""

from __future__ import annotations

import json
from functools import partial

from router.base.codec import Json, as_text, as_texts
from router.model.command_rule import CommandRule

_SHELL_NAMES = ("run_shell_command", "ShellTool")
_KINDS = {"allow": "allow", "ask_user": "ask", "deny": "deny"}
# A policy with one of these holds only for some of the commands that its prefix fits.
_NARROWING = ("commandRegex", "argsPattern", "modes", "mcpName", "subagent", "interactive")


def rules_in_list(kind: str, source: str, entries: list[str]) -> list[CommandRule]:
    """From entries such as `run_shell_command(npm test)`."""
    parts = [entry.removesuffix(")").partition("(") for entry in entries]
    return [
        CommandRule(kind, f"{prefix} *".strip(), source, _spelled_as_entry)
        for name, _, prefix in parts
        if name in _SHELL_NAMES
    ]


def rules_in_policy(path: str, given: Json) -> list[CommandRule]:
    decision = as_text(given.get("decision"))
    names = as_texts(given.get("toolName")) or [as_text(given.get("toolName")) or "*"]
    if decision not in _KINDS or not {"*", *_SHELL_NAMES} & set(names) or set(given) & set(_NARROWING):
        return []
    prefixes = as_texts(given.get("commandPrefix")) or [as_text(given.get("commandPrefix"))]
    spell = partial(_spelled_as_policy, decision)
    return [CommandRule(_KINDS[decision], f"{prefix} *".strip(), path, spell) for prefix in prefixes]


def _spelled_as_entry(pattern: str) -> str:
    return f"run_shell_command({pattern.rstrip(' *')})"


def _spelled_as_policy(decision: str, pattern: str) -> str:
    return f'{{commandPrefix = {json.dumps(pattern.rstrip(" *"))}, decision = "{decision}"}}'
