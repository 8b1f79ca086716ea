"""Check MCP tool definitions against the conventions of good tool design, for the command `lint-tools`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, TypedDict

from router.assist.definitions import inputs_of
from router.front.codec import Json, as_text, as_texts
from router.front.words import words_of
from router.model.wording import listed

_MAX_WORDS = 100
_SHARE_OF_WORDS_IN_AN_OVERLAP = 0.8
_SYNONYMOUS_VERBS = (
    ("get", "read", "fetch", "retrieve", "load", "show", "view"),
    ("create", "add", "make", "new"),
    ("update", "edit", "modify", "change", "patch"),
    ("delete", "remove", "destroy", "drop"),
    ("search", "find", "query", "lookup"),
)
_VERBS = {verb for verbs in _SYNONYMOUS_VERBS for verb in verbs} | set(
    """analyze append apply approve archive ask assign audit build calculate call cancel check
    classify clear click clone close commit compare compile compose compute connect convert copy
    count deploy describe disable download enable evaluate execute explain explore export extract
    fill fix force fork format generate give import index init insert inspect install interact
    invalidate invite isolate kill link lint list manage mark merge move navigate open parse plan
    play post predict prune publish pull push put refresh reject rename render replace replay reply
    request reset resolve restart restore review run save scan schedule scrape select send set
    share simulate start stop submit summarize sync take terminate test transcribe translate
    trigger uninstall upload upsert validate verify wait watch write""".split()
)
_MODE_INPUTS = {"mode", "action", "operation", "op", "method", "command"}
_SAYS_WHEN_TO_USE = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )\buse (?:this |it |this tool )?(?:when|for|to|if|after|before)\b"
    r"|\bwhen you\b|\bprefer\b|\bwhen to use\b"
)
_SAYS_WHEN_NOT_TO_USE = re.compile(
    r"(?i)\b(?:do not|don't|never) use\b|\bnot (?:for|when|to use)\b|\binstead\b|\bavoid\b"
)
_FIXES = {
    "verb-noun-name": "name it for its action and then its object",
    "mode-parameter": "make each job a tool of its own",
    "undescribed-input": "say what each input means, with an example",
    "no-description": "say what it does, when to use it and when not to",
    "long-description": f"cut it to under {_MAX_WORDS} words; move details to the inputs",
    "when-to-use": 'add "Use when ..."',
    "when-not-to-use": 'add "Not for ...; use OTHER_TOOL instead"',
    "overlap": "merge them, or say in each description when to use the other",
}


class ToolFinding(TypedDict):
    """One convention that one tool breaks."""

    server: str
    tool: str
    rule: str
    problem: str
    fix: str


class RuleSummary(TypedDict):
    """How often one convention is broken, in all and by each server."""

    rule: str
    count: int
    servers: dict[str, int]
    fix: str


class _Flaw(NamedTuple):
    tool: str
    rule: str
    problem: str
    fix: str = ""  # This is given only where it says more than the rule's usual fix.


def lint_tools(tools: list[Json], server: str = "") -> list[ToolFinding]:
    """Return the findings for the tools of one server."""
    prefixes = _name_prefixes(tools, server)
    flaws: list[_Flaw] = []
    for tool in tools:
        flaws += _lint_name(tool["name"], prefixes)
        flaws += _lint_inputs(tool["name"], inputs_of(tool.get("inputSchema")))
        flaws += _lint_description(tool["name"], as_text(tool.get("description")))
    flaws += _overlaps(tools, prefixes)
    return [
        {"server": server, "tool": tool, "rule": rule, "problem": problem, "fix": fix or _FIXES[rule]}
        for tool, rule, problem, fix in flaws
    ]


def summarise(findings: list[ToolFinding]) -> list[RuleSummary]:
    """Return the most broken rule first, and within each rule the server with the most findings."""
    summaries: list[RuleSummary] = []
    for rule, count in Counter(finding["rule"] for finding in findings).most_common():
        servers = Counter(finding["server"] for finding in findings if finding["rule"] == rule)
        summaries.append(
            {"rule": rule, "count": count, "servers": dict(servers.most_common()), "fix": _FIXES[rule]}
        )
    return summaries


def _name_prefixes(tools: list[Json], server: str) -> set[str]:
    """Return the words that only say whose tool it is, as `n8n` does in `n8n_list_workflows`."""
    first_words = Counter(word for tool in tools for word in words_of(tool["name"])[:1])
    common = [word for word, count in first_words.items() if count > max(len(tools) / 2, 2)]
    return {*words_of(server), *common} - _VERBS


def _words_after_prefix(name: str, prefixes: set[str]) -> list[str]:
    words = words_of(name)
    if len(words) > 1 and words[0] in prefixes:
        return words[1:]
    return words


def _lint_name(tool: str, prefixes: set[str]) -> Iterator[_Flaw]:
    words = _words_after_prefix(tool, prefixes)
    if len(words) < 2 or words[0] not in _VERBS:
        verb = next((word for word in words if word in _VERBS), "VERB")
        noun = "_".join(word for word in words if word != verb) or "NOUN"
        problem = "the name is not a verb and then a noun"
        yield _Flaw(tool, "verb-noun-name", problem, f"rename it, as in {verb}_{noun}")


def _lint_inputs(tool: str, inputs: dict[str, Json]) -> Iterator[_Flaw]:
    for name, spec in inputs.items():
        choices = as_texts(spec.get("enum"))
        jobs = choices
        if name not in ("action", "operation"):
            jobs = [choice for choice in choices if _VERBS.intersection(words_of(choice)[:1])]
        if len(jobs) > 1 and _MODE_INPUTS.intersection(words_of(name)):
            yield _Flaw(tool, "mode-parameter", f"{name} chooses between several jobs: {listed(choices[:6])}")
    undescribed = [name for name, spec in inputs.items() if not as_text(spec.get("description")).strip()]
    if undescribed:
        yield _Flaw(tool, "undescribed-input", f"no description for {listed(undescribed)}")


def _lint_description(tool: str, text: str) -> Iterator[_Flaw]:
    count = len(text.split())
    if not count:
        yield _Flaw(tool, "no-description", "it has no description")
        return
    if count >= _MAX_WORDS:
        yield _Flaw(tool, "long-description", f"the description has {count} words")
    if not _SAYS_WHEN_TO_USE.search(text):
        yield _Flaw(tool, "when-to-use", "the description doesn't say when to use it")
    if not _SAYS_WHEN_NOT_TO_USE.search(text):
        yield _Flaw(tool, "when-not-to-use", "the description doesn't say when not to use it")


def _overlaps(tools: list[Json], prefixes: set[str]) -> Iterator[_Flaw]:
    """Yield a flaw for each pair of tools whose names mean the same, or whose descriptions nearly agree."""
    usual_verbs = {verb: verbs[0] for verbs in _SYNONYMOUS_VERBS for verb in verbs}
    readings = []
    for tool in tools:
        job = {usual_verbs.get(word, word) for word in _words_after_prefix(tool["name"], prefixes)}
        readings.append((tool["name"], job, set(words_of(as_text(tool.get("description"))))))
    for (name, job, words), (other_name, other_job, other_words) in combinations(readings, 2):
        shares_most_words = len(words & other_words) >= _SHARE_OF_WORDS_IN_AN_OVERLAP * len(
            words | other_words
        )
        if job == other_job or (len(words) > 3 and shares_most_words):
            yield _Flaw(other_name, "overlap", f"it seems to do the same as {name}")
