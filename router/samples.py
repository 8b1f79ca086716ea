"""Typical jobs, to ask the policy about a route without a call at hand."""

from __future__ import annotations

from router.classify.call import ToolCall
from router.classify.work import AdhocWork, Analysis, CloudWork, LocalWork
from router.config.compiled import ASK, DOWNLOAD, SYSTEM_MCP, split_tool
from router.policy.decision import HEALTHY, Offer, Skip
from router.policy.job import Job
from router.policy.ladder import Ladder
from router.policy.routes import jobs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.world import World


class _AnyJob(Job):
    """A job that every rung can do, so that only health, conditions and safeguards skip one."""

    def offers(self, rung: Json) -> list[Offer]:
        if rung["tool"] in (SYSTEM_MCP, DOWNLOAD):
            tools = [
                names[0]
                for system in self.config["systems"].values()
                if (names := self.facts.roster.tools_of(system["server"]))
            ]
            if not tools:
                raise Skip("no system's MCP server is known to this agent")
            return [Offer(tool) for tool in tools]
        command = self.command_on(rung)
        return [Offer(tool, acts_as=self.role_of(rung), command=command) for tool in self.tools_on(rung)]

    def is_at(self, rung: Json) -> bool:
        return False


def survey_route(route: Json, world: World) -> list[Json]:
    """Each rung of a route with `usable` and `reason`, whatever the job."""
    tools = (route["match"] or {}).get("tools") or ["Bash"]
    analysis = Analysis()
    job = _AnyJob(route, ToolCall(tools[0], {}), analysis, world)
    job.targets = ["sample"]
    steps = []
    for rung, step in zip(route["preferences"], Ladder(job, to_the_end=True).trace, strict=True):
        usable = step["verdict"] != "skipped"
        if rung["tool"] == ASK:
            usable = world.roster.standing(ASK).state == HEALTHY
        is_pseudo = rung["tool"] in (SYSTEM_MCP, DOWNLOAD)
        steps.append(step | {"usable": usable, "tool": rung["tool"] if is_pseudo else step["tool"]})
    return steps


def best_for_edit(action: str, world: World) -> str:
    analysis = Analysis()
    analysis.local.append(LocalWork("sed", [f"{world.folders.project}/sample.txt"], action))
    return _best(analysis, world)


def best_for_code(world: World) -> str:
    analysis = Analysis()
    analysis.adhoc.append(AdhocWork("node", "javascript", "console.log(1)"))
    return _best(analysis, world)


def usable_system_prefix(system: Json, world: World) -> str:
    """`mcp__SERVER__*` when the system's server may be named."""
    from router.classify.systems import is_mutating_tool
    from router.policy.safeguards import check_safeguards

    analysis = Analysis()
    analysis.cloud.append(CloudWork("curl", "http"))
    job = _AnyJob({}, ToolCall("Bash", {"command": "curl"}), analysis, world)
    for name in world.roster.tools_of(system["server"]):
        if is_mutating_tool(name, system) and world.roster.standing(name).state == HEALTHY:
            try:
                check_safeguards(Offer(name), job)
            except Skip:
                continue
            return f"mcp__{split_tool(name)[0]}__*"
    return ""


def _best(analysis: Analysis, world: World) -> str:
    job = jobs_of(ToolCall("Bash", {"command": "sample"}), analysis, [], world)[0]
    best = Ladder(job).best
    return best.tool if best and not world.is_quiet(job.route) else ""
