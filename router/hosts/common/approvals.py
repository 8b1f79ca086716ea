"""Whether a swap would cost a shell command the approval that the user has given it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from router.base.paths import matches

if TYPE_CHECKING:
    from router.model.command_rule import CommandRule
    from router.shell.command import Command

# Hosts run these without asking. Whether they do so for a replacement depends on its flags.
_READ_ONLY = ("grep", "egrep", "fgrep", "find", "cat", "head", "tail", "ls", "wc", "sed", "git", "rg", "diff")


def covers(pattern: str, command: Command) -> bool:
    """Whether a rule is sure to cover the command. `npm test *` also covers a bare `npm test`."""
    spellings = (command.text, " ".join(command.argv))
    return any(matches(pattern, text) or pattern.removesuffix(" *") == text for text in spellings)


def allowing_rule(rules: list[CommandRule], command: Command) -> CommandRule | None:
    return next((rule for rule in rules if rule.kind == "allow" and covers(rule.pattern, command)), None)


def are_all_allowed(rules: list[CommandRule], commands: list[Command]) -> bool:
    return bool(commands) and all(each.program == "cd" or allowing_rule(rules, each) for each in commands)


def lost_with_nobody_to_ask(
    rules: list[CommandRule], proposed: list[Command], suggested: list[Command]
) -> str:
    """For a run in which a command that no rule allows is refused."""
    if are_all_allowed(rules, suggested):
        return ""
    if any(allowing_rule(rules, command) or command.program in _READ_ONLY for command in proposed):
        return "the command is allowed and its replacement is not, and nobody is there to approve that"
    return ""
