"""Describe a rule in one line, for the briefing, the generated section and the commands.

Hooks load this module, so it must not import the schema.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import TYPE_CHECKING

from router.front.calls import ASK, BASH
from router.front.config import FIRM_MODES
from router.model.wording import listed

if TYPE_CHECKING:
    from router.model.config import Match, Route, Rung

# Returns a host's own name for a tool of the config.
Spell = Callable[[str], str]

# The words before a path rule's globs, by the rule's `files` and by whether it covers reading.
_VERBS = {
    ("any", False): "change a file like ",
    ("any", True): "read or change a file like ",
    ("existing", False): "change a committed file like ",
    ("existing", True): "read or change a committed file like ",
    ("new", False): "make a new file like ",
    ("new", True): "read or make a new file like ",
}
_NOUNS = {
    ("any", False): "changes to ",
    ("any", True): "reads of or changes to ",
    ("existing", False): "changes to committed files like ",
    ("existing", True): "reads of or changes to committed files like ",
    ("new", False): "new files like ",
    ("new", True): "new files like ",
}


def rule_in_words(route: Route, spell: Spell = str) -> str:
    """Return a rule as one short sentence for the agent, without the rule's message."""
    if not route["match"]:
        return ""
    return _sentence(route, route["match"], better_rungs(route), spell)


def rule_line(route: Route, match: Match, rungs: list[Rung], spell: Spell = str) -> str:
    """Return a rule in words, naming only these rungs. Its message is added where the words need it."""
    sentence = _sentence(route, match, rungs, spell)
    message = route["message"].rstrip(". ")
    # A swap speaks for itself, unless its match has tests, which the sentence doesn't show.
    is_plain_swap = bool(rungs) and not is_firm(route) and not _has_tests(match)
    if not message or is_plain_swap:
        return sentence
    if rungs or is_firm(route) or route["after"]:
        return f"{sentence.removesuffix('.')}: {message}."
    # Such a message may be a hint rather than a ban, so we add no "don't" to it.
    return f"{describe_match(match, spell)}: {message}."


def reason_for(route: Route, spell: Spell = str) -> str:
    """Return the reason to give in a rule's redirect, as a clause.

    Without a message, it is the rule itself.
    """
    if message := route["message"].rstrip(". "):
        return message
    if route["match"] and route["preferences"] and not route["after"]:
        return f"it is preferred here for {describe_match(route['match'], spell, with_exceptions=False)}"
    sentence = rule_in_words(route, spell).removesuffix(".")
    return sentence[:1].lower() + sentence[1:]


def is_firm(route: Route) -> bool:
    """Return whether a rule is firm or asking, so that no repeat lifts it."""
    return route["mode"] in FIRM_MODES


def firm_first(routes: Iterable[Route]) -> list[Route]:
    """Return the firm rules, then the asking ones, and then the others, each in the order given."""
    return sorted(routes, key=lambda route: (route["mode"] != "never", route["mode"] != "ask"))


def _sentence(route: Route, match: Match, rungs: list[Rung], spell: Spell) -> str:
    deed = _deed(match, rungs, spell) + _exceptions(match, spell)
    if route["mode"] == "never":
        if route["after"]:
            deed += f" until {code(route['after'])} has passed"
        if rungs:
            deed += f"; use {_targets(rungs, spell)} instead"
        return f"Never {deed}."
    if route["mode"] == "ask":
        if route["after"]:
            deed += f", unless {code(route['after'])} has passed"
        if rungs:
            deed += f", or use {_targets(rungs, spell)} instead"
        return f"Ask the user before you {deed}."
    if route["after"]:
        return f"Run {code(route['after'])} before {describe_match(match, spell)}."
    if not rungs:
        return f"Don't {deed}."
    if match["writes"] and all(rung["conditions"]["paths"] for rung in rungs):
        pairs = ", ".join(f"{any_of(rung['conditions']['paths'])} ({_target(rung, spell)})" for rung in rungs)
        return f"Don't edit, but regenerate: {pairs}."
    # A pack's exceptions are many, and the agent loses nothing by keeping the rule there too.
    calls = describe_match(match, spell, with_exceptions=not route["pack"])
    return f"Use {_targets(rungs, spell)} for {calls}."


def better_rungs(route: Route) -> list[Rung]:
    """Return the rungs to which a matched call may be sent.

    Those are all the rungs before the shell itself, a tool that the route matches, or asking the user.
    """
    no_better = [BASH, ASK, *_matched_tools(route)]
    return list(
        takewhile(lambda rung: rung["command"] or rung["tool"] not in no_better, route["preferences"])
    )


def changes_the_tool(route: Route, rung: Rung, spell: Spell) -> bool:
    """Return False if a host has a single tool for both what the rule matches and what this rung prefers."""
    return bool(rung["command"]) or spell(rung["tool"]) not in map(spell, _matched_tools(route))


def code(text: str) -> str:
    """Return a Markdown code span that no backtick in the text can end."""
    backticks = re.findall("`+", text)
    if not backticks:
        return f"`{text}`"
    fence = max(backticks, key=len) + "`"
    return f"{fence} {text} {fence}"


def any_of(items: Iterable[str]) -> str:
    """Return "`a`, `b` or `c`". Repeats are dropped, since a host may have one name for several tools."""
    return listed(map(code, dict.fromkeys(items)), "or")


def describe_match(match: Match, spell: Spell = str, with_exceptions: bool = True) -> str:
    """Return the calls that a match covers, as a noun, such as "`git push` on the branch `main`"."""
    parts = {
        "calls to ": list(map(spell, match["tools"])),
        "": match["programs"],
        "files like ": match["paths"],
        _NOUNS[match["files"], match["reads"]]: match["writes"],
        "URLs on ": match["hosts"],
    }
    text = ", ".join(label + any_of(items) for label, items in parts.items() if items)
    if match["writes"] and (means := _means(match, spell)):
        text = f"{_NOUNS[match['files'], match['reads']]}{any_of(match['writes'])} with {means}"
    if _tests_only_flags(match):
        text += f" with {any_of(match['arguments'])}{_limits(match, 'and')}"
    elif _has_tests(match) and text.startswith("`"):
        text = f"some uses of {text}{_limits(match)}"
    elif _has_tests(match):
        text = f"some {text}{_limits(match)}"
    else:
        text += _limits(match)
    if with_exceptions:
        text += _exceptions(match, spell)
    return text


def _deed(match: Match, rungs: list[Rung], spell: Spell) -> str:
    """Return what a matched call does, as a verb with its object, such as "run `git push`"."""
    means = _means(match, spell)
    if match["writes"]:
        text = _VERBS[match["files"], match["reads"]] + any_of(match["writes"])
        if means:
            text += f" with {means}"
    elif match["programs"] and _adds_to_command(match, rungs):
        text = f"run plain {means}"
    elif match["programs"]:
        text = f"run {means}"
    else:
        text = f"use {means or 'a tool'}"
    if match["paths"]:
        text += f" on a file like {any_of(match['paths'])}"
    if match["hosts"]:
        text += f" for a URL on {any_of(match['hosts'])}"
    if match["arguments"]:
        text += f" with an argument like {any_of(match['arguments'])}"
    for key, tests in match["input"].items():
        text += f" with a {code(key)} like {any_of(tests)}"
    return text + _limits(match)


def _means(match: Match, spell: Spell) -> str:
    """Return the commands of a match, or else its tools. It may have neither."""
    if match["programs"]:
        return any_of(match["programs"])
    if match["tools"]:
        return any_of(map(spell, match["tools"]))
    return ""


def _adds_to_command(match: Match, rungs: list[Rung]) -> bool:
    """Return whether a replacement is the matched command with more words, as `git commit -s` is."""
    commands = [rung["command"] or "" for rung in rungs]
    return any(
        "{}" in command or set(program.split()) <= set(command.split())
        for command in commands
        for program in match["programs"]
    )


def _limits(match: Match, joining_word: str = "with") -> str:
    text = ""
    if match["operands"] == "none":
        text += f" {joining_word} no operand"
    if match["branches"]:
        text += f" on the branch {any_of(match['branches'])}"
    if match["folders"]:
        text += f" in the folder {any_of(match['folders'])}"
    return text


def _exceptions(match: Match, spell: Spell) -> str:
    """Return a match's exceptions in brackets, or an empty string if it has none."""
    described = []
    for exception in match["except"]:
        if exception["arguments"] and not exception["programs"]:
            described.append(f"with {any_of(exception['arguments'])}")
        elif exception["writes"] and not exception["tools"] and not exception["programs"]:
            described.append(any_of(exception["writes"]))
        else:
            described.append(_excepted_calls(exception, spell))
    if not described:
        return ""
    return f" (except {listed(described, 'or')})"


def _excepted_calls(exception: Match, spell: Spell) -> str:
    """Describe an exception. Any exceptions of its own are put in words, since nested brackets read badly."""
    text = describe_match(exception, spell, with_exceptions=False).strip() or "some calls"
    own_words = {word for program in exception["programs"] for word in program.split()}
    for inner in exception["except"]:
        words = [word for program in inner["programs"] for word in program.split() if word not in own_words]
        words += inner["arguments"]
        if len(words) == 1 and words[0].startswith("-"):
            text += f" without {code(words[0])}"
        else:
            text += f", but not {_excepted_calls(inner, spell)}"
    return text


def _tests_only_flags(match: Match) -> bool:
    """Return whether a match's tests are all plain flags, which a sentence can simply name."""
    are_flags = all(re.fullmatch(r"-[\w-]+", argument) for argument in match["arguments"])
    return bool(match["programs"] and match["arguments"]) and are_flags and not match["input"]


def _targets(rungs: list[Rung], spell: Spell) -> str:
    return listed(dict.fromkeys(_target(rung, spell) for rung in rungs), "or")


def _has_tests(match: Match) -> bool:
    return bool(match["input"] or match["arguments"])


def _target(rung: Rung, spell: Spell) -> str:
    if rung["command"]:
        return code(rung["command"].replace("{}", "..."))
    return code(spell(rung["tool"]))


def _matched_tools(route: Route) -> list[str]:
    if route["match"]:
        return route["match"]["tools"]
    return []
