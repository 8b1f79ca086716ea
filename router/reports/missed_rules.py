"""The user's permission rules that cover a command, and that miss the replacement which a route names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from router.base.paths import matches
from router.classify.command_line import CommandLine, read_line
from router.config.rule_text import better_rungs
from router.model.command_rule import CommandRule
from router.model.config import Match, Route, Translation
from router.model.finding import WARNING, Finding
from router.policy.obeying import commands_in, only_renames, replacement_words


def missed_rules(routes: Iterable[Route], rules: list[CommandRule]) -> Iterator[Finding]:
    """A finding for each such rule, with the rules to add beside it."""
    routes = list(routes)
    for rule in rules:
        needed = dict.fromkeys(pattern for route in routes for pattern in _new_patterns(route, rule))
        missing = [pattern for pattern in needed if not _is_covered(pattern, rule, rules)]
        if missing:
            yield Finding(
                WARNING,
                f"the {rule.kind} rule {rule.spell(rule.pattern)} in {rule.source} misses the new spelling",
                f"add {', '.join(dict.fromkeys(map(rule.spell, missing)))}",
            )


def _is_covered(pattern: str, rule: CommandRule, rules: list[CommandRule]) -> bool:
    """A rule that is stricter than this one has settled the matter too."""
    order = ["allow", "ask", "deny"]
    return any(
        matches(other.pattern, pattern) or other.pattern == f"{pattern} *"
        for other in rules
        if order.index(other.kind) >= order.index(rule.kind)
    )


def _new_patterns(route: Route, rule: CommandRule) -> Iterator[str]:
    match = route["match"]
    if match is None or route["mode"] == "off":
        return
    for words in match["programs"]:
        for rung in better_rungs(route):
            if not rung["command"]:
                continue
            command = replacement_words(rung, words)
            if pattern := _new_pattern(rule, words, command, rung["translations"][words], match):
                parts = commands_in(command)
                # A host judges each part of `make db && pytest` by itself.
                is_compound = sum(not part.within for part in parts) > 1
                if is_compound and rule.kind == "allow":
                    yield from (part.text for part in parts[:-1])
                yield pattern.replace(command, parts[-1].text, 1) if is_compound else pattern


def _new_pattern(rule: CommandRule, words: str, command: str, translation: Translation, match: Match) -> str:
    """The rule's pattern as it would read for the replacement. Empty when it is about other words."""
    start, wildcard, rest = rule.pattern.partition("*")
    if wildcard and start and not rest and f"{words} ".startswith(start):
        return f"{command} *"  # The rule covers all that the route does, as `npm *` covers `npm test`.
    sample = commands_in(start) if not rest else []
    line = read_line(sample[0], words, translation["valued"]) if len(sample) == 1 else None
    if line is None or line.wrappers or line.argv != sample[0].argv or not _may_match(line, match, wildcard):
        return ""
    ending = start[len(start.rstrip()) :] + wildcard
    if only_renames(command, words):
        return rule.pattern.replace(line.argv[0], command.split()[0], 1)
    if translation["wraps"]:
        return command.removesuffix(words) + rule.pattern
    if line.has(*translation["passes"]):
        return ""
    flags = [translation["flags"].get(flag.name) for flag in line.flags if flag.value is None]
    known = [flag for flag in flags if isinstance(flag, str) and "{}" not in flag]
    if translation["syntax"] or len(known) < len(line.flags):
        # We can't spell these arguments for the replacement. A deny or ask rule may safely grow wider.
        return "" if rule.kind == "allow" else f"{command} *"
    return " ".join(filter(None, [command, *known, *line.operands])) + ending


def _may_match(line: CommandLine, match: Match, wildcard: str) -> bool:
    """Whether the route takes any of the commands that start with these words."""
    for exception in match["except"]:
        if any(read_line(line.command, words, ()) for words in exception["programs"]):
            return False
        if any(matches(test, word) for test in exception["arguments"] for word in line.arguments):
            return False
    if match["operands"] == "some":
        return bool(line.operands or wildcard)
    return match["operands"] == "any" or not line.operands
