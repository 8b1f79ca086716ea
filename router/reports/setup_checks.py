"""The checks of a setup that are the same on every host. Only an error means that routing doesn't work."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from router.config.lint import lint_config
from router.engine.facts import LiveFacts
from router.health.evidence import probed_tools
from router.model.finding import ERROR, OK, WARNING, Finding
from router.model.kinds import HEALTHY
from router.model.sets import Role
from router.model.tools import ASK, DOWNLOAD, split_tool
from router.policy.programs import missing_programs
from router.policy.samples import survey_route


def check_state(facts: LiveFacts) -> Iterator[Finding]:
    state = Path(facts.request.folders.state)
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    if not facts.request.folders.state or not nearest.is_dir() or not os.access(nearest, os.W_OK):
        yield Finding(
            ERROR,
            f"the state folder {facts.request.folders.state} can't be written, so redirects are only advice",
            "set TOOL_ROUTER_HOME to a folder of your own",
        )


def check_config(facts: LiveFacts, host_tools: Sequence[str]) -> Iterator[Finding]:
    modes = {facts.mode(route) for route in facts.config.routes.values()}
    if modes == {"off"}:
        yield Finding(ERROR, "every route is off", 'unset TOOL_ROUTER_MODE, or set "mode" to "enforce"')
    findings = lint_config(facts.config, probed_tools(facts.memory.health), host_tools)
    yield from (Finding(WARNING, finding.problem, finding.fix) for finding in findings)
    if not findings:
        yield Finding(OK, f"the config is valid; mode {', '.join(sorted(modes))}")


def check_programs(facts: LiveFacts) -> Iterator[Finding]:
    """This command has the user's PATH. The hooks have noted what they could not find on theirs."""
    for program, rules in missing_programs(facts).items():
        yield Finding(
            WARNING, f"{program} is not on PATH, so these rules are off: {', '.join(rules)}", "install it"
        )
    for program in facts.memory.health["missingPrograms"]:
        if path := facts.disk.find_program(program):
            yield Finding(
                WARNING,
                f"your shell has {path}, but the last session's hooks didn't find it, so its rules were off",
                "start the agent from this shell, or link the program into a folder on the agent's PATH",
            )


def check_rungs(facts: LiveFacts) -> Iterator[Finding]:
    """A server that the user doesn't have is no problem; one that is set up and unusable is."""
    configured = {facts.config.server_key(server.name) for server in facts.host.servers}
    for operation, route in facts.config.routes.items():
        for step, is_usable in survey_route(route, facts):
            if step["tool"] in (ASK, DOWNLOAD):
                continue
            rung = f"{operation} {step['priority']}. {step['tool']}"
            if is_usable:
                yield Finding(OK, f"{rung}: usable")
            elif "optOut" in step or facts.config.server_key(split_tool(step["tool"])[0]) in configured:
                yield Finding(
                    WARNING,
                    f"{rung}: {step['reason']}",
                    step.get("optOut", "see that the server works, then run `tool-router check-health`"),
                )
            else:
                yield Finding(OK, f"{rung}: not in use ({step['reason']})")


def stand_ins(facts: LiveFacts) -> Iterator[tuple[str, Role]]:
    """The MCP editors and shells of the servers that the user has, under the user's names for them."""
    names = {facts.config.server_key(server.name): server.key for server in facts.host.servers}
    for tool, entry in facts.config.all_tools().items():
        server, bare = split_tool(tool)
        if server and entry["role"] != "other":
            health = facts.roster.health_of(tool)
            if health.state == HEALTHY or server in names:
                yield (
                    health.name if health.state == HEALTHY else f"mcp__{names[server]}__{bare}",
                    entry["role"],
                )
