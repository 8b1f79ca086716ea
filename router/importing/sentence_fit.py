"""Find obvious signs that a drafted rule differs from the sentence that it quotes.

We can't read a sentence's meaning. But its code spans show what it is about, in any language.
"""

import re

from router.config.lint_matches import programs_of
from router.config.rule_text import better_rungs, code
from router.front.calls import BASH, EDIT, READ, WRITE
from router.importing.project import Project
from router.importing.recommended import CODE_SPAN, Recommended
from router.importing.trial import DraftTrial, only_adds
from router.model.config import Match, Route

_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
_EVERYDAY_TOOLS = (BASH, EDIT, READ, WRITE)
_EVERY_FILE = ("*", "**", "**/*")
# A whole sentence that bans a command, with no condition before or after it.
_OUTRIGHT_BAN = re.compile(
    r"(?:^|[.!] )[-*\d. ]*(?:never|do not|don't)\W+(?:run|use)\W+`([^`]+)`[* ]*"
    r"(?:[.;!]|yourself|$(?!\s*\w))",
    re.IGNORECASE | re.MULTILINE,
)


def wider_than_sentence(route: Route, quote: str) -> str:
    """Say how a firm ban covers more than its sentence does, or return an empty string."""
    match = route["match"]
    if not match or route["mode"] != "never" or _is_narrowed(match):
        return ""
    spans = CODE_SPAN.findall(quote)
    if match["writes"]:
        if spans and any(glob in _EVERY_FILE for glob in match["writes"]):
            return f"it protects every file, but its sentence is about {code(spans[0])}"
        return ""
    if not match["programs"]:
        for tool in match["tools"]:
            if tool in _EVERYDAY_TOOLS and not re.search(rf"\b{tool}\b|(?i:\b{tool}\W+tool)", quote):
                return f"it forbids every use of {tool}, which its sentence doesn't name"
    for words in match["programs"]:
        if narrower := _narrower_span(words.split(), spans, CODE_SPAN.sub(" ", quote)):
            return f"it forbids every {code(words)}, but its sentence is about {code(narrower)}"
    return ""


def _is_narrowed(match: Match) -> bool:
    limits = (match["except"], match["folders"], match["branches"], match["arguments"], match["input"])
    return any(limits) or bool(match["paths"] or match["hosts"]) or match["operands"] != "any"


def _narrower_span(words: list[str], spans: list[str], prose: str) -> str:
    """Return a span that adds a flag or a subcommand to the words, unless the sentence has them alone too."""
    has_flag = any(word.startswith("-") for word in words)
    endings = {span: span.split()[len(words) :] for span in spans if span.split()[: len(words)] == words}
    is_in_prose = re.search(rf"\b{re.escape(words[-1])}\b", prose, re.IGNORECASE)
    if has_flag or (is_in_prose and len(words) == 1):
        return ""
    if spans and all(span.startswith("-") for span in spans):
        return spans[0]  # "Never commit with `--no-verify`" is about that flag.
    if is_in_prose:
        return ""
    for ending in endings.values():
        first = next(iter(ending), "")
        adds_subcommand = len(words) == 1 and _SUBCOMMAND.fullmatch(first)
        if not first.startswith("-") and not adds_subcommand:
            return ""
    return next(iter(endings), "")


def forbidden_replacement(route: Route, project: Project, recommended: list[Recommended]) -> str:
    """Say that a rule sends the agent to a command which the instructions ban, or return an empty string."""
    wanted = {rung["command"] for rung in better_rungs(route)} | {route["after"]}
    wanted -= {each.command for each in recommended}
    for file in project.instructions:
        for command in _OUTRIGHT_BAN.findall(file.text):
            if command in wanted and not file.folder:
                return f"it tells the agent to run {code(command)}, which {file.path} forbids"
    return ""


def adds_unmentioned_flag(route: Route, quote: str, trial: DraftTrial, folder: str) -> str:
    """Say that a rule adds a flag to a command which its sentence gives with other flags, or return ""."""
    if not only_adds(route):
        return ""
    own_words = {word for words in programs_of(route) for word in words.split()}
    quoted_words = set(re.split(r"[\s`]+", quote))
    added = [word for rung in better_rungs(route) for word in (rung["command"] or "").split()]
    unquoted = [word for word in added if word.startswith("-") and word not in own_words | quoted_words]
    if not unquoted:
        return ""
    for span in CODE_SPAN.findall(quote):
        has_other_flag = any(word.startswith("-") and word not in own_words for word in span.split())
        if has_other_flag and trial.stops(route, span, folder):
            return f"it adds {code(unquoted[0])} to {code(span)}, and its sentence doesn't name that flag"
    return ""
