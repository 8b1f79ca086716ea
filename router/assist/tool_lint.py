"""Check tool definitions against the design conventions. Each finding comes with its fix."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import TypedDict

from router.base.codec import Json, as_object, as_text, as_texts
from router.base.words import listed, words_of

Fault = tuple[str, str, str]  # rule, problem, and a fix where it says more than the rule's

_MAX_WORDS = 100
_SHARED_WORDS = 0.8
_SAME_VERBS = (
    ("get", "read", "fetch", "retrieve", "load", "show", "view"),
    ("create", "add", "make", "new"),
    ("update", "edit", "modify", "change", "patch"),
    ("delete", "remove", "destroy", "drop"),
    ("search", "find", "query", "lookup"),
)
_VERBS = {verb for verbs in _SAME_VERBS for verb in verbs} | set(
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
_MODE_NAMES = {"mode", "action", "operation", "op", "method", "command"}
_WHEN = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )\buse (?:this |it |this tool "
    r")?(?:when|for|to|if|after|before)\b|\bwhen you\b|\bprefer\b|\bwhen to use\b"
)
_WHEN_NOT = re.compile(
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
    server: str
    tool: str
    rule: str
    problem: str
    fix: str


class RuleSummary(TypedDict):
    rule: str
    count: int
    servers: dict[str, int]
    fix: str


def lint_tools(tools: list[Json], server: str = "") -> list[ToolFinding]:
    namespace = _namespace(tools, server)
    found = [(tool["name"], finding) for tool in tools for finding in _lint_tool(tool, namespace)]
    found += _overlaps(tools, namespace)
    return [
        {"server": server, "tool": tool, "rule": rule, "problem": problem, "fix": fix or _FIXES[rule]}
        for tool, (rule, problem, fix) in found
    ]


def summarise(findings: list[ToolFinding]) -> list[RuleSummary]:
    """The most broken rule first, and in each the server with the most findings."""
    return [
        {
            "rule": rule,
            "count": count,
            "servers": dict(
                Counter(each["server"] for each in findings if each["rule"] == rule).most_common()
            ),
            "fix": _FIXES[rule],
        }
        for rule, count in Counter(finding["rule"] for finding in findings).most_common()
    ]


def _namespace(tools: list[Json], server: str) -> set[str]:
    """Words that only say whose tool it is, as `n8n` does in `n8n_list_workflows`."""
    firsts = [word for tool in tools for word in words_of(tool["name"])[:1] if word not in _VERBS]
    return {*words_of(server), *(word for word in firsts if firsts.count(word) > max(len(tools) / 2, 2))}


def _name_words(name: str, namespace: set[str]) -> list[str]:
    words = words_of(name)
    return words[1:] if len(words) > 1 and words[0] in namespace and words[0] not in _VERBS else words


def _lint_tool(tool: Json, namespace: set[str]) -> Iterator[Fault]:
    words = _name_words(tool["name"], namespace)
    if len(words) < 2 or words[0] not in _VERBS:
        verb = next((word for word in words if word in _VERBS), "VERB")
        noun = "_".join(word for word in words if word != verb) or "NOUN"
        yield "verb-noun-name", "the name is not a verb and then a noun", f"rename it, as in {verb}_{noun}"

    properties = as_object(as_object(tool.get("inputSchema")).get("properties"))
    for name, schema in properties.items():
        choices = as_texts(as_object(schema).get("enum"))
        jobs = [choice for choice in choices if _VERBS.intersection(words_of(choice)[:1])]
        if _MODE_NAMES.intersection(words_of(name)) and (
            len(jobs) > 1 or (len(choices) > 1 and name in ("action", "operation"))
        ):
            yield ("mode-parameter", f"{name} chooses between several jobs: {listed(choices[:6])}", "")
    if bare := [
        name
        for name, schema in properties.items()
        if not as_text(as_object(schema).get("description")).strip()
    ]:
        yield ("undescribed-input", f"no description for {listed(bare)}", "")
    yield from _lint_description(as_text(tool.get("description")))


def _lint_description(text: str) -> Iterator[Fault]:
    count = len(text.split())
    if not count:
        yield "no-description", "it has no description", ""
        return
    if count >= _MAX_WORDS:
        yield ("long-description", f"the description has {count} words", "")
    if not _WHEN.search(text):
        yield "when-to-use", "the description doesn't say when to use it", ""
    if not _WHEN_NOT.search(text):
        yield ("when-not-to-use", "the description doesn't say when not to use it", "")


def _overlaps(tools: list[Json], namespace: set[str]) -> Iterator[tuple[str, Fault]]:
    def job(tool: Json) -> set[str]:
        return {
            next((same[0] for same in _SAME_VERBS if word in same), word)
            for word in _name_words(tool["name"], namespace)
        }

    facts = [(tool["name"], job(tool), set(words_of(as_text(tool.get("description"))))) for tool in tools]
    for (one, one_job, one_text), (other, other_job, other_text) in combinations(facts, 2):
        reads_alike = len(one_text) > 3 and len(one_text & other_text) >= _SHARED_WORDS * len(
            one_text | other_text
        )
        if one_job == other_job or reads_alike:
            yield (
                other,
                ("overlap", f"it seems to do the same as {one}", ""),
            )
