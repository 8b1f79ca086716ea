"""The user's permission rules that cover a command, and that miss the replacement which a route names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from router.base.paths import matches
from router.classify.command_line import CommandLine, read_line
from router.config.rule_text import better_rungs
from router.engine.judging import find_jobs
from router.model.command_rule import CommandRule
from router.model.config import Match, Route, Rung, Translation
from router.model.finding import WARNING, Finding
from router.model.tools import BASH, ToolCall
from router.policy.decision import Skip
from router.policy.facts import Facts
from router.policy.obeying import commands_in, only_renames, replacement_words


def missed_rules(routes: Iterable[Route], facts: Facts) -> Iterator[Finding]:
    """A finding for each such rule, with the rules to add beside it."""
    rules = facts.host.protections.command_rules()
    swaps = [swap for route in routes for swap in _swaps_of(route, facts)] if rules else []
    for rule in rules:
        needed = dict.fromkeys(pattern for swap in swaps for pattern in _new_patterns(rule, *swap))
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


def _swaps_of(route: Route, facts: Facts) -> Iterator[tuple[str, str, Translation, Match]]:
    """The matched words and the replacement of each swap that a route makes, with what governs the swap."""
    match = route["match"]
    if match is None or route["mode"] == "off":
        return
    for words in match["programs"]:
        for rung in better_rungs(route):
            if rung["command"]:
                spellings = [replacement_words(rung, words), *_spelled_here(route, words, rung, facts)]
                for command in dict.fromkeys(spellings):
                    yield words, command, rung["translations"][words], match


def _spelled_here(route: Route, words: str, rung: Rung, facts: Facts) -> list[str]:
    """The replacement with any flag that this project needs today, as in `uv run --no-sync`."""
    jobs = find_jobs(ToolCall(BASH, {"command": f"{words} sample"}), facts)[1]
    try:
        offers = [offer for job in jobs if job.route is route for offer in job.offers(rung)]
    except Skip:
        return []
    return [offer.command for offer in offers if offer.command]


def _new_patterns(
    rule: CommandRule, words: str, command: str, translation: Translation, match: Match
) -> list[str]:
    pattern = _new_pattern(rule, words, command, translation, match)
    parts = [part.text for part in commands_in(command) if not part.within]
    if not pattern or len(parts) < 2:
        return [pattern] if pattern else []
    # A host judges each part of `make db && pytest` by itself. Only the last part does the matched work.
    return [*(parts[:-1] if rule.kind == "allow" else []), pattern.replace(command, parts[-1], 1)]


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
