"""Copilot's rules on shell commands, in the form that all hosts share."""

from __future__ import annotations

from router.base.codec import Json, as_list, as_object, as_texts
from router.base.paths import is_inside
from router.model.command_rule import CommandRule

# Copilot knows a command by its program, and for these by the verb too. No rule matches a further word.
_WITH_VERBS = "git gh npm npx pnpm yarn cargo go pip poetry dotnet gradle mvn composer bundle".split()


def rules_in_flag(kind: str, source: str, entries: list[str]) -> list[CommandRule]:
    """From entries such as `shell(npm test)` and `shell(git:*)`."""
    parts = [entry.removesuffix(")").partition("(") for entry in entries]
    return _rules(kind, source, [words for name, _, words in parts if name.lower() == "shell"])


def managed_rules(path: str, settings: Json) -> list[CommandRule]:
    """From entries such as `Shell(git push *)`, which hold a pattern for the whole command."""
    rules = []
    for kind in ("allow", "ask", "deny"):
        for entry in as_texts(as_object(settings.get("permissions")).get(kind)):
            name, _, pattern = entry.removesuffix(")").partition("(")
            if name.lower() == "shell":
                rules.append(CommandRule(kind, pattern.replace(":*", " *") or "*", path, "Shell({})".format))
    return rules


def saved_approvals(path: str, saved: Json, project: str) -> list[CommandRule]:
    """The commands that the user has approved for good in this project."""
    approved = [
        words
        for folder, location in as_object(saved.get("locations")).items()
        if is_inside(project, folder)
        for approval in as_list(as_object(location).get("tool_approvals"))
        for words in as_texts(as_object(approval).get("commandIdentifiers"))
    ]
    return _rules("allow", path, approved)


def _rules(kind: str, source: str, specifiers: list[str]) -> list[CommandRule]:
    rules = []
    for specifier in specifiers:
        words = specifier.removesuffix(":*").split()
        if words == _known_by(words):
            needs_verb = len(words) == 1 and words[0] in _WITH_VERBS and not specifier.endswith(":*")
            pattern = " ".join(words if needs_verb else [*words, "*"])
            rules.append(CommandRule(kind, pattern, source, _spelled))
    return rules


def _known_by(words: list[str]) -> list[str]:
    return words[:2] if words and words[0] in _WITH_VERBS else words[:1]


def _spelled(pattern: str) -> str:
    return f"shell({' '.join(_known_by(pattern.rstrip(' *').split()))}:*)"
