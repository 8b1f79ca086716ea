"""Typical jobs, to ask the policy about a route without a call at hand."""

from __future__ import annotations

from router.classify.work import AdhocWork, Analysis, CloudWork, LocalWork
from router.model.kinds import HEALTHY
from router.model.tools import ASK, BASH, DOWNLOAD, SYSTEM_MCP, ToolCall, split_tool
from router.policy.decision import Offer, Skip
from router.policy.job import Job
from router.policy.ladder import Ladder
from router.policy.modes import is_quiet
from router.policy.routes import jobs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.config import Route, Rung, System
    from router.model.sets import FileAction
    from router.policy.decision import Step
    from router.policy.facts import Facts


class _AnyJob(Job):
    """A job that every rung can do, so that only health, conditions and safeguards skip one."""

    def offers(self, rung: Rung) -> list[Offer]:
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD):
            tools = [
                names[0]
                for server in self.config.system_of_server
                if (names := self.facts.roster.tools_of(server))
            ]
            if not tools:
                raise Skip("no system's MCP server is known to this agent")
            return [Offer(tool) for tool in tools]
        command = ""
        if rung["command"]:
            from router.policy.swaps import located

            command = located(rung["command"], self.cwd, self)
        return [Offer(tool, acts_as=self.role_of(rung), command=command) for tool in self.tools_on(rung)]

    def is_at(self, rung: Rung) -> bool:
        return False


def survey_route(route: Route, facts: Facts) -> list[tuple[Step, bool]]:
    """Each rung of a route, and whether it is usable, whatever the job."""
    tools = (route["match"] and route["match"]["tools"]) or [BASH]
    job = _AnyJob(route, ToolCall(tools[0], {}), Analysis(), facts)
    job.targets = ["sample"]
    steps = []
    for rung, step in zip(route["preferences"], Ladder(job, to_the_end=True).trace, strict=True):
        is_usable = step["verdict"] != "skipped"
        if rung["tool"] == ASK:
            is_usable = facts.roster.health_of(ASK).state == HEALTHY
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD) or "*" in rung["tool"]:
            step["tool"] = rung["tool"]
        steps.append((step, is_usable))
    return steps


def best_for_edit(action: FileAction, facts: Facts) -> str:
    analysis = Analysis()
    analysis.local.append(LocalWork("sed", [f"{facts.place.project}/sample.txt"], action))
    return _best(analysis, facts)


def best_for_code(facts: Facts) -> str:
    analysis = Analysis()
    analysis.adhoc.append(AdhocWork("node", "javascript", "console.log(1)"))
    return _best(analysis, facts)


def usable_system_prefix(system: System, facts: Facts) -> str:
    """`mcp__SERVER__*` when the system's server may be named."""
    from router.classify.systems import is_mutating_tool
    from router.policy.safeguards import check_safeguards

    analysis = Analysis()
    analysis.cloud.append(CloudWork("curl", "http"))
    job = _AnyJob(
        facts.config.blank_route | {"match": None}, ToolCall(BASH, {"command": "curl"}), analysis, facts
    )
    for name in facts.roster.tools_of(system["server"]):
        if is_mutating_tool(name, system) and facts.roster.health_of(name).state == HEALTHY:
            try:
                check_safeguards(Offer(name), job)
            except Skip:
                continue
            return f"mcp__{split_tool(name)[0]}__*"
    return ""


def may_name(tool: str, facts: Facts) -> bool:
    """Whether no protection speaks against naming it with no call at hand."""
    from router.policy.safeguards import check_safeguards

    job = _AnyJob(facts.config.blank_route | {"match": None}, ToolCall(tool, {}), Analysis(), facts)
    role = facts.config.tool(tool)["role"]
    job.paths = [f"{facts.place.project}/sample.txt"] if role == "editor" else []
    try:
        check_safeguards(Offer(tool, acts_as=role), job)
    except Skip:
        return False
    return not facts.roster.folder_refusal(tool, map(facts.disk.real_path, [facts.place.cwd]))


def _best(analysis: Analysis, facts: Facts) -> str:
    job = jobs_of(ToolCall(BASH, {"command": "sample"}), analysis, [], facts)[0]
    best = Ladder(job).best
    return best.tool if best and not is_quiet(job.route, facts) else ""
