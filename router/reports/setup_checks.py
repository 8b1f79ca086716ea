"""The checks of a setup that are the same on every host, for the command `check-setup`.

Only an error means that routing doesn't work. The commands that add rules also use `missed_rules`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from router.config.lint import lint_config
from router.config.rule_text import better_rungs
from router.facts.live import LiveFacts
from router.front.calls import ASK, BASH, DOWNLOAD, ToolCall, split_tool
from router.front.classify.command_line import CommandLine, read_line
from router.front.config import Config
from router.front.memory import probed_tools
from router.front.paths import matches
from router.model.config import Match, Route, Rung, Translation
from router.model.sets import Role
from router.model.setup import ERROR, OK, WARNING, CommandRule, Finding
from router.model.wording import listed
from router.policy.job import Skip
from router.policy.samples import missing_programs, survey_route
from router.rules.replacements import commands_in, only_renames, replacement_words

_BY_STRICTNESS = ("allow", "ask", "deny")
_MOST_NAMES = 3


def check_state(facts: LiveFacts) -> Iterator[Finding]:
    """Check that the state folder can be written."""
    state = Path(facts.request.folders.state)
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    if not facts.request.folders.state or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        yield Finding(
            ERROR,
            f"the state folder {facts.request.folders.state} can't be written, so redirects are only advice",
            "set TOOL_ROUTER_HOME to a folder of your own",
        )


def check_config(facts: LiveFacts, host_tools: Sequence[str]) -> Iterator[Finding]:
    """Check that some route is on, and report the config's flaws as warnings."""
    modes = {facts.context.written_mode(route) for route in facts.config.routes.values()}
    if modes == {"off"}:
        yield Finding(ERROR, "every route is off", 'unset TOOL_ROUTER_MODE, or set "mode" to "enforce"')
    findings = lint_config(facts.config, probed_tools(facts.memory.health), host_tools)
    for finding in findings:
        yield Finding(WARNING, finding.problem, finding.fix)
    if not findings:
        yield Finding(OK, f"the config is valid; the top-level mode is {facts.context.written_mode(None)}")


def check_programs(facts: LiveFacts) -> Iterator[Finding]:
    """Check that the programs which the rules name are on the user's PATH, and were on the hooks' too."""
    for program, rules in missing_programs(facts).items():
        problem = f"{program} is not on PATH, so these rules are off: {', '.join(rules)}"
        yield Finding(WARNING, problem, "install it")
    for program in facts.memory.health["missingPrograms"]:
        if path := facts.disk.find_program(program):
            yield Finding(
                WARNING,
                f"your shell has {path}, but the last session's hooks didn't find it, so its rules were off",
                "start the agent from this shell, or link the program into a folder on the agent's PATH",
            )


def check_rungs(facts: LiveFacts, in_detail: bool) -> Iterator[Finding]:
    """Check each tool that a route prefers. An unusable one is a problem only if its server is set up.

    Unless `in_detail` is set, the rungs that are no problem are summed up.
    """
    usable = []
    unused = []
    configured = {facts.config.server_key(server.name) for server in facts.host.servers}
    for operation, route in facts.config.routes.items():
        for step, is_usable in survey_route(route, facts):
            # A rung that depends on the call's file can't be judged without a call.
            if step["tool"] in (ASK, DOWNLOAD) or step["reason"].startswith("condition paths"):
                continue
            rung = f"{operation} {step['priority']}. {step['tool']}"
            if route["match"] and "variant" in step:
                rung += f" (`{step['variant']}`)"
            if is_usable:
                usable.append(step["tool"])
                if in_detail:
                    yield Finding(OK, f"{rung}: usable")
            elif "optOut" in step or facts.config.server_key(split_tool(step["tool"])[0]) in configured:
                fix = step.get("optOut", "see that the server works, then run `tool-router check-health`")
                yield Finding(WARNING, f"{rung}: {step['reason']}", fix)
            else:
                if facts.mode(route) != "off":
                    unused.append(step["tool"])
                if in_detail:
                    yield Finding(OK, f"{rung}: not in use ({step['reason']})")
    if not in_detail:
        yield from _summary_of_rungs(usable, unused)


def _summary_of_rungs(usable: list[str], unused: list[str]) -> Iterator[Finding]:
    """Yield a line for the servers that are in use, and one for all the rungs that are not."""
    if servers := _servers_of(usable):
        yield Finding(OK, f"work is routed to {listed(servers)}")
    if not unused:
        return
    summary = f"{len(unused)} preferences are"
    if len(unused) == 1:
        summary = "1 preference is"
    summary += " not in use"
    if servers := _servers_of(unused):
        summary += f", such as those for {listed(servers[:_MOST_NAMES])}"
    yield Finding(OK, f"{summary}; --verbose says why")


def _servers_of(tools: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (split_tool(tool)[0] for tool in tools))))


def stand_ins(facts: LiveFacts) -> Iterator[tuple[str, Role]]:
    """Yield the MCP editors and shells that the user has, under the user's names for their servers."""
    configured = {facts.config.server_key(server.name): server.key for server in facts.host.servers}
    for tool, entry in facts.config.all_tools().items():
        server, name = split_tool(tool)
        if not server or entry["role"] == "other":
            continue
        health = facts.roster.health_of(tool)
        if health.state == "healthy":
            yield health.name, entry["role"]
        elif server in configured:
            yield f"mcp__{configured[server]}__{name}", entry["role"]


@dataclass
class _Swap:
    """A route's replacement of the command that starts with `words` by `command`."""

    words: str
    command: str
    translation: Translation
    match: Match
    config: Config


def missed_rules(routes: Iterable[Route], facts: LiveFacts) -> Iterator[Finding]:
    """Warn of each permission rule that covers a command but not the replacement which a route names.

    The fix lists the rules to add beside it.
    """
    rules = facts.host.protections.command_rules()
    if not rules:
        return
    swaps = [swap for route in routes for swap in _swaps_of(route, facts)]
    for rule in rules:
        needed = [pattern for swap in swaps for pattern in _patterns_for(rule, swap)]
        missing = [rule.spell(pattern) for pattern in needed if not _is_covered(pattern, rule, rules)]
        if missing:
            yield Finding(
                WARNING,
                f"the {rule.kind} rule {rule.spell(rule.pattern)} in {rule.source} misses the new spelling",
                f"add {', '.join(dict.fromkeys(missing))}",
            )


def _is_covered(pattern: str, rule: CommandRule, rules: list[CommandRule]) -> bool:
    """Return whether a rule that is at least as strict as this one covers the pattern."""
    return any(
        matches(other.pattern, pattern) or other.pattern == f"{pattern} *"
        for other in rules
        if _BY_STRICTNESS.index(other.kind) >= _BY_STRICTNESS.index(rule.kind)
    )


def _swaps_of(route: Route, facts: LiveFacts) -> Iterator[_Swap]:
    match = route["match"]
    if match is None or route["mode"] == "off":
        return
    for words in match["programs"]:
        for rung in better_rungs(route):
            if rung["command"]:
                commands = [
                    replacement_words(rung, words),
                    *_commands_in_this_project(route, words, rung, facts),
                ]
                for command in dict.fromkeys(commands):
                    yield _Swap(words, command, rung["translations"][words], match, facts.config)


def _commands_in_this_project(route: Route, words: str, rung: Rung, facts: LiveFacts) -> list[str]:
    """Return the replacement with any flag that this project needs today, as in `uv run --no-sync`."""
    _, jobs = facts.find_jobs(ToolCall(BASH, {"command": f"{words} sample"}))
    try:
        offers = [offer for job in jobs if job.route is route for offer in job.offers(rung)]
    except Skip:
        return []
    return [offer.command for offer in offers if offer.command]


def _patterns_for(rule: CommandRule, swap: _Swap) -> list[str]:
    """Return the patterns that would extend the rule to the replacement."""
    pattern = _translated_pattern(rule, swap)
    if not pattern:
        return []
    parts = [part.text for part in commands_in(swap.command) if not part.within]
    if len(parts) < 2:
        return [pattern]
    # A host judges each part of `make db && pytest` by itself. Only the last part does the matched work.
    *preparations, last = parts
    pattern = pattern.replace(swap.command, last, 1)
    if rule.kind == "allow":
        return [*preparations, pattern]
    return [pattern]


def _translated_pattern(rule: CommandRule, swap: _Swap) -> str:
    """Return the rule's pattern as it would read for the replacement, or an empty string if it has none."""
    translation = swap.translation
    start, wildcard, rest = rule.pattern.partition("*")
    if rest:
        return ""
    if wildcard and start and f"{swap.words} ".startswith(start):
        return f"{swap.command} *"  # The rule covers all that the route does, as `npm *` covers `npm test`.
    commands = commands_in(start)
    if len(commands) != 1:
        return ""
    line = read_line(commands[0], swap.words, translation["valued"], catalogue=swap.config.flags)
    if line is None or line.wrappers or line.argv != commands[0].argv:
        return ""
    if not _may_match(line, swap, has_wildcard=bool(wildcard)):
        return ""

    if only_renames(swap.command, swap.words):
        return rule.pattern.replace(line.argv[0], swap.command.split()[0], 1)
    if translation["wraps"]:
        return swap.command.removesuffix(swap.words) + rule.pattern
    if line.has(*translation["passes"]):
        return ""
    flags = [translation["flags"].get(flag.name) for flag in line.flags if flag.value is None]
    known = [flag for flag in flags if isinstance(flag, str) and "{}" not in flag]
    if translation["syntax"] or len(known) < len(line.flags):
        # We can't spell these arguments for the replacement. Only a deny or ask rule may safely grow wider.
        if rule.kind == "allow":
            return ""
        return f"{swap.command} *"
    words = [word for word in (swap.command, *known, *line.operands) if word]
    space_before_wildcard = start[len(start.rstrip()) :]
    return " ".join(words) + space_before_wildcard + wildcard


def _may_match(line: CommandLine, swap: _Swap, has_wildcard: bool) -> bool:
    """Return whether the route takes any of the commands that start with this line."""
    match, flags = swap.match, swap.config.flags
    for exception in match["except"]:
        if any(read_line(line.command, words, (), catalogue=flags) for words in exception["programs"]):
            return False
        if any(matches(test, word) for test in exception["arguments"] for word in line.arguments):
            return False
    if match["operands"] == "some":
        return bool(line.operands) or has_wildcard
    return match["operands"] == "any" or not line.operands
