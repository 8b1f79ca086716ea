"""Walk down a route's rungs, and find those that the agent could use for a job.

A rung is usable if the job has an offer for it, the tool is healthy and hasn't let this agent down, the
rung's conditions hold, and no safeguard stands in the way. Every kind of job goes through this one ladder.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NotRequired, TypedDict

from router.front.calls import ASK, ToolCall, split_tool
from router.front.checkouts import checkout_of, fits_globs
from router.front.memory import resting_keys
from router.front.paths import absolute
from router.model.facts import Facts
from router.model.memory import Option
from router.model.sets import Verdict
from router.policy.job import Job, Offer, Skip, cannot
from router.policy.safeguards import check_safeguards

if TYPE_CHECKING:
    from router.model.config import Conditions, Route, Rung

MAX_IGNORED = 3
_RUNTIME_PROGRAMS = {"node": "node", "python": "python3"}


class RungReport(TypedDict):
    """What became of one rung. `explain-call` shows one of these for each."""

    priority: int
    tool: str
    verdict: Verdict
    reason: str
    variant: NotRequired[str]  # The rung's command or runtime.
    optOut: NotRequired[str]  # What the user could change to make a skipped rung usable.


class Ladder:
    """The result of trying a job on each rung of its route.

    The rungs at and below the proposed call are tried only if a better one was found, since they are then
    its fallbacks, or if `to_the_end` is set.
    """

    def __init__(self, job: Job, to_the_end: bool = False) -> None:
        self.job = job
        self.best: Offer | None = None  # The first usable offer that ranks above the proposed call.
        self.usable: list[Offer] = []  # That offer, and those to fall back on.
        self.trace: list[RungReport] = []
        self.notice = ""  # What the user is told about a better rung that was skipped.

        rungs = job.route["preferences"]
        own_rung = next((rung for rung in rungs if job.is_at(rung)), None)
        for rung in rungs:
            is_above = own_rung is None or rung["priority"] < own_rung["priority"]
            if rung["tool"] == ASK:
                self._note(rung, "last resort", "named once the other ways have failed")
            elif is_above or self.best or to_the_end:
                self._try(rung, is_above, is_own=rung is own_rung)
            elif rung is own_rung:
                self._note(rung, "reached", "the proposed call stands here")
            else:
                self._note(rung, "not reached", "it doesn't rank above the proposed call")
        if own_rung is None:
            # A tool that the route doesn't list ranks last.
            self.usable.append(Offer(job.call.tool))

    def options(self) -> list[Option]:
        """Return the usable rungs as a job's record stores them, ending with what to ask of the user."""
        last_resort = Offer("", how=self.job.manual_steps(), step="ask")
        if any(rung["tool"] == ASK for rung in self.job.route["preferences"]):
            last_resort.tool = ASK
        return [
            {
                "tool": offer.tool,
                "group": self.job.config.group_of(offer.tool),
                "step": offer.step,
                "how": offer.how,
                "command": offer.command,
                "usesCopies": offer.uses_copies,
                "freesNothing": offer.frees_nothing,
            }
            for offer in [*self.usable, last_resort]
            if not offer.advice
        ]

    def _try(self, rung: Rung, is_above: bool, is_own: bool) -> None:
        would_be_best = is_above and not self.best
        try:
            offer, evidence = _first_usable_offer(self.job, rung, is_own)
        except Skip as skip:
            if would_be_best and not self.notice:
                self.notice = skip.notice
            self._note(rung, "skipped", skip.reason, skip.opt_out)
            return

        self.usable.append(offer)
        rung = rung | {"tool": offer.tool}
        if would_be_best:
            self.best = offer
            self._note(rung, "chosen", evidence)
        elif is_own:
            self._note(rung, "fallback", "the proposed call")
        else:
            self._note(rung, "fallback", evidence)

    def _note(self, rung: Rung, verdict: Verdict, reason: str, opt_out: str = "") -> None:
        report = RungReport(priority=rung["priority"], tool=rung["tool"], verdict=verdict, reason=reason)
        if variant := rung["command"] or rung["conditions"]["runtime"]:
            report["variant"] = variant
        if opt_out:
            report["optOut"] = opt_out
        self.trace.append(report)


def _first_usable_offer(job: Job, rung: Rung, is_own: bool) -> tuple[Offer, str]:
    """Return the rung's first usable offer, and the evidence that its tool works, or raise Skip."""
    skips = []
    for offer in job.offers(rung):
        is_same_tool = job.config.canonical(offer.tool) == job.config.canonical(job.call.tool)
        if is_own and is_same_tool and not offer.command:
            offer.tool = job.call.tool
            return offer, ""  # This is the proposed call itself, which needs no checks.
        try:
            return offer, _check_offer(offer, job, rung)
        except Skip as skip:
            skips.append(skip)
    # A reason that the user can do something about is the most useful one to show.
    raise next((skip for skip in skips if skip.opt_out), skips[0])


def _check_offer(offer: Offer, job: Job, rung: Rung) -> str:
    """Raise Skip unless the offer is usable, and return the evidence that its tool works.

    This also gives the offer the name by which this agent knows the tool.
    """
    health = job.facts.roster.health_of(offer.tool, job.targets[0], offer.task)
    if health.state != "healthy":
        raise Skip(f"{health.state}: {health.reason}")
    offer.tool = health.name
    offer.deferred = health.deferred
    # A rule on a command is checked later, once the whole suggestion is known.
    may_be_forbidden = job.config.firm_rules and not offer.command
    if may_be_forbidden and (rule := job.facts.firm_rule_against(ToolCall(offer.tool, {}), job.call)):
        raise Skip(f"the rule {rule} would stop it")
    if not offer.frees_nothing:
        reason = why_not_again(offer.tool, job.targets, job.paths, job.route, job.facts, offer.command)
        if reason:
            raise Skip(reason)
    _check_conditions(rung["conditions"], job)
    if split_tool(offer.tool)[0]:
        _check_server(offer.tool, job)
    job.prepare(offer)
    check_safeguards(offer, job)
    return f"healthy: {health.reason}"


def why_not_again(
    tool: str, targets: list[str], paths: list[str], route: Route | None, facts: Facts, command: str = ""
) -> str:
    """Return what this agent has been through that rules the tool out for a job, or an empty string."""
    memory = facts.memory.agent
    if reason := _failure_at_job(tool, targets, facts):
        return reason
    group = facts.config.group_of(tool)
    for path in paths:
        if reason := memory["off"].get(f"{group} {path}", ""):
            return f"it is off for this file ({reason})"
    if split_tool(tool)[0]:
        # `map` is lazy, so the links are followed only if the server has refused some folder.
        real_paths = map(facts.disk.real_path, paths or [facts.place.cwd])
        if reason := facts.roster.folder_refusal(tool, real_paths):
            return reason
    for words in resting_keys(command):
        if reason := memory["off"].get(words, ""):
            return f"it could not run earlier in this session ({reason})"
    if memory["ignored"].get(command or tool, 0) >= MAX_IGNORED and facts.mode(route) not in (
        "strict",
        "never",
    ):
        return f"this agent has ignored it {MAX_IGNORED} times running"
    return ""


def _failure_at_job(tool: str, targets: list[str], facts: Facts) -> str:
    """Return how the tool's group, or its server, has failed at this unfinished job, or an empty string."""
    group = facts.config.group_of(tool)
    server = split_tool(tool)[0]
    for target in targets:
        record = facts.memory.agent["jobs"].get(target)
        if record is None or record["state"] == "done":
            continue
        for failed_tool, failure in record["failed"].items():
            is_same_server = server and server == split_tool(failed_tool)[0]
            is_servers_fault = failure["kind"] not in ("mistake", "absent")
            if failure["group"] == group or (is_same_server and is_servers_fault):
                return f"it has just failed at this job ({failure['reason']})"
    return ""


def _check_conditions(conditions: Conditions, job: Job) -> None:
    roster = job.facts.roster
    if servers := conditions["mcpHealthy"]:
        tools = [tool for server in servers for tool in roster.tools_of(server)]
        if not any(roster.health_of(tool, job.targets[0]).state == "healthy" for tool in tools):
            raise Skip(f"condition mcpHealthy: none of {', '.join(servers)} is healthy")
    runtime = conditions["runtime"]
    if runtime and not job.facts.disk.has_program(_RUNTIME_PROGRAMS[runtime]):
        raise Skip(f"condition runtime: {runtime} is not installed")
    check_file_conditions(conditions, job)


def check_file_conditions(conditions: Conditions, job: Job) -> None:
    """Raise Skip unless the project's files, and the job's own, are as a rung's conditions ask."""
    if conditions["files"] and not any(_project_has(name, job) for name in conditions["files"]):
        raise Skip(f"condition files: the project has no {' or '.join(conditions['files'])}")
    if wanted := conditions["paths"]:
        are_all_wanted = all(fits_globs(wanted, path, job.facts) for path in job.paths)
        if not job.paths or not are_all_wanted:
            raise Skip("condition paths: the file doesn't match")
    excluded = conditions["excludePaths"]
    if excluded and any(fits_globs(excluded, path, job.facts) for path in job.paths):
        raise Skip("condition excludePaths: the file matches")


def _project_has(name: str, job: Job) -> bool:
    """A name that starts with `./` must be in the job's folder. Any other may be in a folder above it."""
    name = name.replace("{operand}", job.first_operand())
    folder = job.facts.disk.nearest(name, job.folder())
    if name.startswith("./"):
        return folder == job.folder()
    return bool(folder)


def _check_server(tool: str, job: Job) -> None:
    """Raise Skip if a rule of the user's leads away from this MCP tool, or its server won't do the job."""
    config = job.config
    switched_off = job.facts.memory.agent["off"]
    if switched_off and (reason := switched_off.get(f"{config.group_of(tool)} {job.call.fingerprint()}")):
        raise Skip(f"its server has refused this command ({reason})")
    if not job.route["match"]:
        _check_no_rule_replaces(tool, job)

    server = split_tool(tool)[0]
    if config.server_key(server) in config.one_checkout_servers:
        _check_same_checkout(server, job)
    entry = config.servers.get(config.server_key(server))
    if entry and entry["sourceFiles"]:
        # This brings in yaml and pathspec, which are slow to load and which few servers need.
        from router.policy.indexing import check_indexed

        check_indexed(entry, job)


def _check_no_rule_replaces(tool: str, job: Job) -> None:
    """Raise Skip if the user has a rule that sends calls of this tool to an installed program."""
    config = job.config
    for name, tools, programs, _ in config.triggers:
        if programs or not tools or not config.covers(tools, tool):
            continue
        rule = config.routes[name]
        if job.facts.mode(rule) == "off":
            continue
        commands = [rung["command"] for rung in rule["preferences"] if rung["command"]]
        if any(job.facts.disk.has_program(command.split()[0]) for command in commands):
            raise Skip(f"the route {name} prefers {commands[0]} to it")


def _check_same_checkout(server: str, job: Job) -> None:
    """Raise Skip unless a server that works in just one checkout works in that of the job."""
    disk = job.facts.disk
    project = absolute(".", job.facts.place.project)
    settings = job.facts.server_settings(server)
    servers_projects = [absolute(value, project) for flag, value in pairwise(settings) if flag == "--project"]
    jobs_paths = [absolute(path, project) for path in (job.folder(), *job.paths)]
    if len({checkout_of(path, disk) for path in (project, *jobs_paths, *servers_projects)}) > 1:
        raise cannot("the server works in another checkout")
    if any(folder != project and disk.is_folder(folder) for folder in servers_projects):
        raise cannot("the server was started with another folder as its project")
