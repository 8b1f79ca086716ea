"""Tell whether a rule contradicts another rule, or a command that the project's instructions recommend."""

import re

from router.config.lint_matches import includes, programs_of
from router.config.rule_text import better_rungs, code
from router.config.sources import has_quote
from router.front.config import Config
from router.front.hosts.base import Host
from router.importing.project import Project
from router.importing.recommended import CODE_SPAN, Recommended, recommended_commands
from router.importing.trial import DraftTrial, only_adds
from router.model.config import Route


def conflict_between(route: Route, other: Route, trial: DraftTrial) -> str:
    """Say how one of two rules stops what the other tells the agent to use, or return an empty string."""
    if "off" in (route["mode"], other["mode"]):
        return ""
    for first, second in ((route, other), (other, route)):
        if replacement := trial.stopped_replacement(first, second):
            return f"{first['operation']} suggests {code(replacement)}, which {second['operation']} stops"
    return ""


def overrules(route: Route, of_pack: Route) -> str:
    """Say that a firm rule bans the very calls for which a pack offers another way, or return ""."""
    is_on_same_calls = _unordered(route["match"]) == _unordered(of_pack["match"])
    offers_way = of_pack["pack"] and of_pack["mode"] != "off" and better_rungs(of_pack)
    if route["mode"] == "never" and offers_way and is_on_same_calls:
        return f"{route['operation']} forbids what {of_pack['operation']} would only redirect"
    return ""


def stopped_recommendation(route: Route, recommended: list[Recommended], trial: DraftTrial) -> str:
    commands = [rung["command"] or "" for rung in better_rungs(route)]
    only_wraps = bool(commands) and all(command.endswith(" {}") for command in commands)
    for each in recommended:
        if only_wraps and " " not in each.command:
            continue  # "Use `ruff`" names a program, and `uv run ruff` still uses it.
        if trial.stops(route, each.command, each.folder):
            return f"{route['operation']} stops {code(each.command)}, which {each.file} recommends"
    return ""


def packs_against_instructions(project: Project, config: Config, host: Host) -> dict[str, str]:
    """Return each redirecting rule of a pack that stops what the instructions recommend, with the reason."""
    trial = DraftTrial(config, host)
    recommended = recommended_commands(project)
    return {
        name: reason
        for name, route in config.routes.items()
        if route["pack"]
        and route["mode"] not in ("off", "ask", "never")
        and (reason := stopped_recommendation(route, recommended, trial))
    }


def asks_the_same(route: Route, other: Route) -> bool:
    def targets(of: Route) -> list[str]:
        return [rung["command"] or rung["tool"] for rung in better_rungs(of)]

    is_on_same_calls = _unordered(route["match"]) == _unordered(other["match"])
    return is_on_same_calls and route["after"] == other["after"] and targets(route) == targets(other)


def _unordered(value: object) -> object:
    if isinstance(value, dict):
        return {key: _unordered(each) for key, each in value.items()}
    if isinstance(value, list):
        return sorted(map(str, map(_unordered, value)))
    return value


def firmness(route: Route) -> str:
    if route["mode"] in (None, "rewrite"):
        return "enforce"
    return str(route["mode"])


def may_stop(route: Route, recommended: Recommended, quote: str) -> bool:
    """Return whether a rule is right to stop a command although the instructions show it."""
    command = recommended.command
    if route["after"]:
        return True  # The command still runs, behind its check.
    if " " not in command and route["match"] and route["match"]["operands"] == "none":
        return True  # "Use `pytest`" names a program, and doesn't ask for a run with no operand.
    if not recommended.is_order and _shows(quote, command):
        return True  # The rule's own sentence shows it, in words that we may not know for a ban.
    if only_adds(route):
        # A manual often leaves out a flag that it asks for elsewhere. A wrapper must be in the sentence.
        programs = {words.split()[0] for words in programs_of(route)} | {"{}"}
        starts = [(rung["command"] or "").split()[0] for rung in better_rungs(route)]
        return all(start in programs or start.partition("=")[0] in quote for start in starts)
    if route["mode"] == "ask":
        return not _is_beyond_sentence(route, command, quote)
    return False


def _shows(quote: str, command: str) -> bool:
    """Return whether a quote says something about a command. A bare line of a code block says nothing."""
    if not re.search(r"\w\w", re.sub(r"```\w*", "", quote.replace(" ".join(command.split()), ""))):
        return False
    if " " in command:
        return has_quote(quote, command)
    return f"`{command}`" in quote


def _is_beyond_sentence(route: Route, command: str, quote: str) -> bool:
    """A workflow may well use a command that needs leave.

    But "ask before `git push`" is not about all git.
    """
    program, *rest = command.split()
    shown = [span for span in CODE_SPAN.findall(quote) if span.split()[:1] == [program]]
    if program not in programs_of(route) or not shown or not rest:
        return False
    return rest[0] not in quote and not any(includes(span, command) for span in shown)
