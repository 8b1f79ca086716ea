"""Ask the policy about routes and tools when there is no call at hand, by trying a made-up job.

The session's briefing, the plans and `check-setup` use this, so that they name only what a redirect would.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.config.rule_text import better_rungs
from router.front.analysis import Analysis
from router.front.calls import ASK, BASH, DOWNLOAD, SYSTEM_MCP, Arguments, ToolCall, split_tool
from router.front.programs import SHELLS_OWN
from router.front.systems import is_mutating_tool
from router.front.work import AdhocWork, CloudWork, LocalWork
from router.model.facts import Facts, is_quiet
from router.model.sets import FileAction
from router.policy.job import Job, Offer, Skip
from router.policy.ladder import Ladder, RungReport
from router.policy.routes import jobs_of
from router.policy.safeguards import check_safeguards
from router.policy.swaps import located

if TYPE_CHECKING:
    from router.model.config import Route, Rung, System


class _SampleJob(Job):
    """A job that every rung can do, so that only health, conditions and safeguards skip one."""

    def offers(self, rung: Rung) -> list[Offer]:
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD):
            return self._one_tool_of_each_system()
        command = ""
        if rung["command"]:
            command = located(rung["command"], self.cwd, self)
        return [Offer(tool, acts_as=self.role_of(rung), command=command) for tool in self.tools_on(rung)]

    def _one_tool_of_each_system(self) -> list[Offer]:
        offers = []
        for server in self.config.system_of_server:
            if tools := self.facts.roster.tools_of(server):
                offers.append(Offer(tools[0]))
        if not offers:
            raise Skip("no system's MCP server is known to this agent")
        return offers

    def is_at(self, rung: Rung) -> bool:
        return False


def survey_route(route: Route, facts: Facts) -> list[tuple[RungReport, bool]]:
    """Return a report on each rung of the route, with whether it is usable, whatever the job."""
    proposed_tool = BASH
    if route["match"] and route["match"]["tools"]:
        proposed_tool = route["match"]["tools"][0]
    job = _SampleJob(route, _sample_call(proposed_tool, {}, facts), Analysis(), facts)
    job.targets = ["sample"]

    survey = []
    for rung, report in zip(route["preferences"], Ladder(job, to_the_end=True).trace, strict=True):
        is_usable = report["verdict"] != "skipped"
        if rung["tool"] == ASK:
            is_usable = facts.roster.health_of(ASK).state == "healthy"
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD) or "*" in rung["tool"]:
            report["tool"] = rung["tool"]  # The rung stands for many tools, and the ladder tried just one.
        survey.append((report, is_usable))
    return survey


def best_for_edit(action: FileAction, facts: Facts) -> str:
    """Return the tool to which a shell's edit would be redirected, or an empty string."""
    analysis = Analysis()
    analysis.local.append(LocalWork("sed", [_sample_file(facts)], action))
    return _best_tool(analysis, facts)


def best_for_code(facts: Facts) -> str:
    """Return the tool to which a one-liner would be redirected, or an empty string."""
    analysis = Analysis()
    analysis.adhoc.append(AdhocWork("node", "javascript", "console.log(1)"))
    return _best_tool(analysis, facts)


def _best_tool(analysis: Analysis, facts: Facts) -> str:
    job = jobs_of(_sample_call(BASH, {"command": "sample"}, facts), analysis, [], facts)[0]
    best = Ladder(job).best
    if best is None or is_quiet(job.route, facts):
        return ""
    return best.tool


def usable_system_prefix(system: System, facts: Facts) -> str:
    """Return `mcp__SERVER__*` if the system's server may be named for changes, or else an empty string."""
    analysis = Analysis()
    analysis.cloud.append(CloudWork("curl", "http"))
    job = _job_on_no_route(_sample_call(BASH, {"command": "curl"}, facts), analysis, facts)
    for tool in facts.roster.tools_of(system["server"]):
        if not is_mutating_tool(tool, system) or facts.roster.health_of(tool).state != "healthy":
            continue
        if _passes_safeguards(Offer(tool), job):
            return f"mcp__{split_tool(tool)[0]}__*"
    return ""


def may_name(tool: str, facts: Facts) -> bool:
    """Return whether no protection, and no refusal by its server, speaks against naming this tool."""
    job = _job_on_no_route(_sample_call(tool, {}, facts), Analysis(), facts)
    role = facts.config.tool(tool)["role"]
    if role == "editor":
        job.paths = [_sample_file(facts)]
    if not _passes_safeguards(Offer(tool, acts_as=role), job):
        return False
    return not facts.roster.folder_refusal(tool, [facts.disk.real_path(facts.place.cwd)])


def _sample_file(facts: Facts) -> str:
    return f"{facts.place.project}/sample.txt"


def _job_on_no_route(call: ToolCall, analysis: Analysis, facts: Facts) -> Job:
    return _SampleJob(facts.config.blank_route | {"match": None}, call, analysis, facts)


def _passes_safeguards(offer: Offer, job: Job) -> bool:
    try:
        check_safeguards(offer, job)
    except Skip:
        return False
    return True


def missing_programs(facts: Facts) -> dict[str, list[str]]:
    """Return the programs that are not on PATH, each with the rules that are off for lack of it."""
    missing: dict[str, list[str]] = {}
    for name, _, _, kind in facts.config.triggers:
        route = facts.config.routes[name]
        # A rule on files names a command for each kind of file, and no project has them all.
        if kind == "edit" or is_quiet(route, facts):
            continue
        programs = [(rung["command"] or "").partition(" ")[0] for rung in better_rungs(route)]
        if programs and all(_is_missing(program, facts) for program in programs):
            missing.setdefault(programs[0], []).append(name)
    return missing


def _is_missing(program: str, facts: Facts) -> bool:
    # A path, a word of the shell's own and the placeholder for the matched program are never on PATH.
    if not re.fullmatch(r"[\w.+-]+", program) or program in SHELLS_OWN:
        return False
    return not facts.disk.has_program(program)


def _sample_call(tool: str, tool_input: Arguments, facts: Facts) -> ToolCall:
    return ToolCall(tool, tool_input).read(facts.config, facts.place.cwd)
