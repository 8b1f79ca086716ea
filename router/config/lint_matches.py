"""The lint's checks of a rule's match: rules that can never fire, and regular expressions that are too slow.

Only users' own rules are reported. `lint` calls these.
"""

import re
from collections.abc import Iterable, Iterator

from router.config.rule_text import better_rungs, is_firm
from router.front.config import Config
from router.front.errors import SlowPattern
from router.front.paths import matches
from router.front.regexes import searches
from router.model.config import Match, Route
from router.model.setup import ERROR, WARNING, Finding

_MOST_LETTERS_TO_TRY = 8


def dead_rules(config: Config) -> Iterator[Finding]:
    """Report each rule that can never redirect a call."""
    for name, route in config.routes.items():
        # A pack's rule is not reported, since overriding it with one's own is no fault.
        if route["pack"] or config.mode_of(route) == "off":
            continue
        if reason := why_it_never_fires(route, config):
            yield Finding(WARNING, f"routes[{name}]: it can never fire: {reason}", "change it, or remove it")


def why_it_never_fires(route: Route, config: Config) -> str:
    """Return the reason why a user's rule can't fire, or an empty string."""
    match = route["match"]
    if match is None:
        return ""
    return _why_dead(route, match, config) or _why_shadowed(route, match, config)


def wider_rules(route: Route, config: Config) -> list[str]:
    """Return the names of the rules that are about this rule's commands and more, as `uv` is for `uv run`."""
    own = programs_of(route)
    return [
        name
        for name, other in config.routes.items()
        if any(includes(wider, words) and wider != words for wider in programs_of(other) for words in own)
        or (own and own == programs_of(other) and _has_limits(route) and not _has_limits(other))
    ]


def _has_limits(route: Route) -> bool:
    return route["match"] is not None and _is_narrowed(route["match"])


def programs_of(route: Route) -> list[str]:
    if route["match"]:
        return route["match"]["programs"]
    return []


def includes(wider: str, words: str) -> bool:
    """Return whether the command that a rule names as `wider` is sure to cover a command with these words."""
    wider_flags, wider_others = _flags_and_others(wider)
    flags, others = _flags_and_others(words)
    if len(wider_others) > len(others) or not set(wider_flags) <= set(flags):
        return False
    return all(matches(pattern, word) for pattern, word in zip(wider_others, others, strict=False))


def _flags_and_others(words: str) -> tuple[list[str], list[str]]:
    flags = [word for word in words.split() if word.startswith("-")]
    return flags, [word for word in words.split() if word not in flags]


def catches(route: Route, command: str) -> bool:
    """Return whether a rule is sure to object to a command, wherever and whenever that runs."""
    match = route["match"]
    if match is None or route["after"] or match["tools"] or match["operands"] != "any":
        return False
    if _is_narrowed(match | {"except": []}):
        return False
    for exception in match["except"]:
        if not exception["programs"] or any(includes(words, command) for words in exception["programs"]):
            return False
    words = next((words for words in match["programs"] if includes(words, command)), "")
    replacements = [rung["command"].replace("{}", words) for rung in better_rungs(route) if rung["command"]]
    return bool(words) and not any(includes(replacement, command) for replacement in replacements)


def _why_dead(route: Route, match: Match, config: Config) -> str:
    """Return the reason why a rule can't fire even on its own, or an empty string."""
    shells = [name for name, entry in config.all_tools().items() if entry["role"] == "shell"]
    needs_shell = match["programs"] or match["arguments"] or match["operands"] == "some"
    if needs_shell and match["tools"] and not any(config.covers(match["tools"], name) for name in shells):
        return "it matches a shell command, but none of its tools is a shell"
    if not all(map(_is_matchable, match["programs"])):
        return (
            "a rule's command is plain words, or two commands with | between them, and has no other operator"
        )
    if route["after"] and any(includes(words, route["after"]) for words in match["programs"]):
        return "it would stop the very command that must run first"
    if any(_covers(exception, match) for exception in match["except"]):
        return 'its "except" exempts all that it matches'
    # Rules on tools are not checked here. One that prefers the edit tool that it matches is of use, because
    # it keeps the built-in route away.
    if route["preferences"] and match["programs"]:
        rungs = better_rungs(route)
        if not rungs or [rungs[0]["command"]] == match["programs"]:
            return "the matched call is itself the first preference"
    return ""


def _is_matchable(words: str) -> bool:
    """Return whether a rule's command has no operator of the shell's,
    apart from a pipe between two commands.
    """
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "quoted", words)
    has_empty_part = not all(part.strip() for part in unquoted.split("|"))
    return not has_empty_part and not re.search(r"[;&<>()`]", unquoted)


def _why_shadowed(route: Route, match: Match, config: Config) -> str:
    """Return the reason why the rules that are tried first leave this one no calls, or an empty string."""
    # A firm or an asking rule is tried before all others. If another stops the call too, no harm is done.
    if is_firm(route) or not match["programs"]:
        return ""
    earlier = [other for other in config.routes.values() if other["mode"] == "never"]
    for name, *_ in config.triggers:
        if name == route["operation"]:
            break
        earlier.append(config.routes[name])
    takers = [other for other in earlier if _takes_every_call(other, config)]
    names = [
        next((other["operation"] for other in takers if _covering_program(words, programs_of(other))), "")
        for words in match["programs"]
    ]
    if all(names):
        return f"the route {names[0]} comes first, and takes all its calls"
    return ""


def _covers(wider: Match, match: Match) -> bool:
    """Return whether every call that fits `match` is sure to fit `wider` too."""
    if match["writes"] and wider["writes"]:
        return set(match["writes"]) <= set(wider["writes"]) and not (wider["tools"] or wider["programs"])
    if _is_narrowed(wider) or wider["operands"] not in ("any", match["operands"]):
        return False
    if wider["tools"] and not (match["tools"] and set(match["tools"]) <= set(wider["tools"])):
        return False
    if not wider["programs"]:
        return True
    covered = [_covering_program(words, wider["programs"]) for words in match["programs"]]
    return bool(covered) and all(covered)


def _takes_every_call(route: Route, config: Config) -> bool:
    """Return whether a rule answers every call of its programs, so that no later rule sees one."""
    match = route["match"]
    if match is None or config.mode_of(route) in ("off", "ask") or route["after"]:
        return False
    if _is_narrowed(match) or match["tools"] or match["operands"] != "any":
        return False
    if not route["preferences"]:
        return True
    rungs = [rung for rung in better_rungs(route) if rung["command"] and not any(rung["conditions"].values())]
    # A call that obeys `git commit -s` still runs `git commit`, and goes on to the later rules.
    return any(not _keeps_program(rung["command"] or "", match) for rung in rungs)


def _keeps_program(command: str, match: Match) -> bool:
    return "{}" in command or any(words.split()[0] in command.split() for words in match["programs"])


def is_on_whole_tools(match: Match) -> bool:
    """Return whether a match covers every call of its tools."""
    return bool(match["tools"]) and not match["programs"] and not _is_narrowed(match)


def _is_narrowed(match: Match) -> bool:
    """Return whether a match asks for more than tools, programs and operands."""
    tests = [
        match["arguments"],
        match["input"],
        match["paths"],
        match["writes"],
        match["hosts"],
        match["branches"],
        match["folders"],
        match["except"],
    ]
    return any(tests) or match["flags"] is not None


def _covering_program(words: str, programs: Iterable[str]) -> str:
    """Return the first of the programs that covers a command with these words, or an empty string."""
    for program in programs:
        if includes(program, words):
            return program
    return ""


def slow_patterns(config: Config) -> Iterator[Finding]:
    """Report each rule with a regular expression that some text would keep busy."""
    for name, route in config.routes.items():
        if route["pack"] or not route["match"]:
            continue
        try:
            for pattern in _patterns_in(route["match"]):
                _try_pattern(pattern)
        except SlowPattern as slow:
            fix = "take out any repeat inside a repeat, as in (a|aa)+, or use a wildcard"
            yield Finding(ERROR, f"routes[{name}]: on some text, {slow}", fix)


def _patterns_in(match: Match) -> Iterator[str]:
    for tests in (match["arguments"], *match["input"].values()):
        yield from (test.removeprefix("re:") for test in tests if test.startswith("re:"))
    for exception in match["except"]:
        yield from _patterns_in(exception)


def _try_pattern(pattern: str) -> None:
    """Raise SlowPattern if a pattern backtracks badly.

    Such a pattern shows it on a long run of one of its own letters that then fails to match.
    """
    letters = dict.fromkeys(["a", "0", " ", *re.findall(r"(?<!\\)[\w/-]", pattern)])
    for letter in list(letters)[:_MOST_LETTERS_TO_TRY]:
        searches(pattern, letter * 100 + "\0")
