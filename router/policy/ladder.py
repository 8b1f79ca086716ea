"""Walk a route's rungs, and find those that the agent could use for a job."""

from __future__ import annotations

from router.base.paths import absolute
from router.model.kinds import ABSENT, ASK_STEP, HEALTHY, MISTAKE
from router.model.tools import ASK, split_tool
from router.policy.decision import Offer, Skip
from router.state.memory import resting_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from router.model.config import Conditions, Route, Rung
    from router.model.memory import Option
    from router.model.sets import Verdict
    from router.policy.decision import Step
    from router.policy.facts import Facts
    from router.policy.job import Job

MAX_IGNORED = 3
_RUNTIME_PROGRAMS = {"node": "node", "python": "python3"}


class Ladder:
    """`best` is the first usable rung above the proposed call; `usable` adds the rungs to fall back on."""

    __slots__ = ("best", "job", "notice", "trace", "usable")

    def __init__(self, job: Job, to_the_end: bool = False) -> None:
        self.job = job
        self.best: Offer | None = None
        self.usable: list[Offer] = []
        self.trace: list[Step] = []
        self.notice = ""
        rungs = job.route["preferences"]
        own = next((rung for rung in rungs if job.is_at(rung)), None)
        for rung in rungs:
            is_above = own is None or rung["priority"] < own["priority"]
            if rung["tool"] == ASK:
                self._note(rung, "last resort", "named once the other ways have failed")
            elif is_above or self.best or to_the_end:
                self._try(rung, is_above, rung is own)
            elif own and rung is own:
                self._note(own, "reached", "the proposed call stands here")
            else:
                self._note(rung, "not reached", "it doesn't rank above the proposed call")
        if own is None:
            # A tool that the route doesn't list ranks last.
            self.usable.append(Offer(job.call.tool))

    def options(self) -> list[Option]:
        """The usable rungs as a job's record keeps them, ending with what to ask of the user."""
        offers = [offer for offer in self.usable if not offer.advice]
        asks = any(rung["tool"] == ASK for rung in self.job.route["preferences"])
        offers.append(Offer(ASK if asks else "", how=self.job.manual_steps(), step=ASK_STEP))
        return [
            {
                "tool": offer.tool,
                "group": self.job.config.group_of(offer.tool),
                "step": offer.step,
                "how": offer.how,
                "command": offer.command,
                "usesCopies": offer.uses_copies,
            }
            for offer in offers
        ]

    def _try(self, rung: Rung, is_above: bool, is_own: bool) -> None:
        try:
            offer, evidence = self._usable_offer(rung, is_own)
        except Skip as skip:
            if is_above and not self.best:
                self.notice = self.notice or skip.notice
            self._note(rung, "skipped", skip.reason, skip.opt_out)
            return
        self.usable.append(offer)
        if is_above and not self.best:
            self.best = offer
            self._note(rung | {"tool": offer.tool}, "chosen", evidence)
        else:
            self._note(rung | {"tool": offer.tool}, "fallback", "the proposed call" if is_own else evidence)

    def _usable_offer(self, rung: Rung, is_own: bool) -> tuple[Offer, str]:
        skips = []
        for offer in self.job.offers(rung):
            try:
                return offer, self._check(offer, rung, is_own)
            except Skip as skip:
                skips.append(skip)
        raise next((skip for skip in skips if skip.opt_out), skips[0])

    def _check(self, offer: Offer, rung: Rung, is_own: bool) -> str:
        """Give the offer the session's name for its tool, and return the evidence for it. Raises Skip."""
        job, facts = self.job, self.job.facts
        if (
            is_own
            and not offer.command
            and job.config.canonical(offer.tool) == job.config.canonical(job.call.tool)
        ):
            offer.tool = job.call.tool
            return ""
        health = facts.roster.health_of(offer.tool, job.targets[0], offer.task)
        if health.state != HEALTHY:
            raise Skip(f"{health.state}: {health.reason}")
        offer.tool, offer.deferred = health.name, health.deferred
        if reason := why_not_again(offer.tool, job.targets, job.paths, job.route, facts, offer.command):
            raise Skip(reason)
        _check_conditions(rung["conditions"], job)
        if split_tool(offer.tool)[0]:
            _check_server(offer.tool, job)
        job.prepare(offer)

        from router.policy.safeguards import check_safeguards

        check_safeguards(offer, job)
        return f"healthy: {health.reason}"

    def _note(self, rung: Rung, verdict: Verdict, reason: str, opt_out: str = "") -> None:
        step: Step = {
            "priority": rung["priority"],
            "tool": rung["tool"],
            "verdict": verdict,
            "reason": reason,
        }
        if variant := rung["command"] or rung["conditions"]["runtime"]:
            step["variant"] = variant
        if opt_out:
            step["optOut"] = opt_out
        self.trace.append(step)


def why_not_again(
    tool: str, targets: list[str], paths: list[str], route: Route | None, facts: Facts, command: str = ""
) -> str:
    """What this agent has been through that rules a tool out for a job."""
    memory, group, server = facts.memory.agent, facts.config.group_of(tool), split_tool(tool)[0]
    for target in targets:
        record = memory["jobs"].get(target)
        for name, failure in record["failed"].items() if record and record["state"] != "done" else ():
            is_servers_fault = (
                server and server == split_tool(name)[0] and failure["kind"] not in (MISTAKE, ABSENT)
            )
            if failure["group"] == group or is_servers_fault:
                return f"it has just failed at this job ({failure['reason']})"
    for path in paths:
        if reason := memory["off"].get(f"{group} {path}"):
            return f"it is off for this file ({reason})"
    if server and (reason := facts.roster.folder_refusal(tool, _places(paths, facts))):
        return reason
    for words in resting_keys(command):
        if reason := memory["off"].get(words):
            return f"it could not run earlier in this session ({reason})"
    if memory["ignored"].get(command or tool, 0) >= MAX_IGNORED and facts.mode(route) != "strict":
        return f"this agent has ignored it {MAX_IGNORED} times running"
    return ""


def _places(paths: list[str], facts: Facts) -> Iterator[str]:
    """Where a job works, worked out only if a server has refused a folder."""
    return map(facts.disk.real_path, paths or [facts.place.cwd])


def _check_conditions(conditions: Conditions, job: Job) -> None:
    facts = job.facts
    roster, servers = facts.roster, conditions["mcpHealthy"]
    tools = (tool for server in servers for tool in roster.tools_of(server))
    if servers and not any(roster.health_of(tool, job.targets[0]).state == HEALTHY for tool in tools):
        raise Skip(f"condition mcpHealthy: none of {', '.join(servers)} is healthy")
    if (runtime := conditions["runtime"]) and not facts.disk.has_program(_RUNTIME_PROGRAMS[runtime]):
        raise Skip(f"condition runtime: {runtime} is not installed")
    check_file_conditions(conditions, job)


def check_file_conditions(conditions: Conditions, job: Job) -> None:
    """Raises Skip unless the project's files, and the job's own, are as the rung asks."""
    facts = job.facts
    names = [name.replace("{operand}", job.first_operand()) for name in conditions["files"]]
    if names and not any(_has_file(name, job) for name in names):
        raise Skip(f"condition files: the project has no {' or '.join(conditions['files'])}")

    if not conditions["paths"] and not conditions["excludePaths"]:
        return
    from router.policy.checkouts import fits_globs

    are_all_wanted = job.paths and all(fits_globs(conditions["paths"], path, facts) for path in job.paths)
    if conditions["paths"] and not are_all_wanted:
        raise Skip("condition paths: the file doesn't match")
    if any(fits_globs(conditions["excludePaths"], path, facts) for path in job.paths):
        raise Skip("condition excludePaths: the file matches")


def _has_file(name: str, job: Job) -> bool:
    folder = job.facts.disk.nearest(name, job.folder())
    return folder == job.folder() if name.startswith("./") else bool(folder)


def _check_server(tool: str, job: Job) -> None:
    """Raises Skip when a rule of the user's leads away from this tool, or its server won't do the job."""
    config, facts = job.config, job.facts
    off = facts.memory.agent["off"]
    if reason := off and off.get(f"{config.group_of(tool)} {job.call.fingerprint()}"):
        raise Skip(f"its server has refused this command ({reason})")
    for name, tools, programs, _ in config.triggers if not job.route["match"] else ():
        if tools and not programs and config.covers(tools, tool) and facts.mode(config.routes[name]) != "off":
            commands = [rung["command"] for rung in config.routes[name]["preferences"] if rung["command"]]
            if any(facts.disk.has_program(each.split()[0]) for each in commands):
                raise Skip(f"the route {name} prefers {commands[0]} to it")
    if config.server_key(split_tool(tool)[0]) in config.one_checkout_servers:
        settings = facts.server_settings(split_tool(tool)[0])
        given = [settings[at + 1] for at, word in enumerate(settings[:-1]) if word == "--project"]
        places = [absolute(path, facts.place.project) for path in (".", job.folder(), *job.paths, *given)]
        if len({facts.disk.nearest(".git", path) for path in places}) > 1:
            raise Skip("can't do the job: the server works in another checkout")
        if any(
            folder != places[0] and facts.disk.is_folder(folder)
            for folder in places[len(places) - len(given) :]
        ):
            raise Skip("can't do the job: the server takes another folder for the project")
    server = config.servers.get(config.server_key(split_tool(tool)[0]))
    if server and server["sourceFiles"]:
        from router.policy.indexed_files import check_indexed

        check_indexed(server, job)
