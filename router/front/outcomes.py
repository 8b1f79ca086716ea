"""A call has ended. Count its outcome once, and remember what it shows about the tool.

An ordinary outcome is settled here: a success, or a command's own exit code, that belongs to no open job.
The engine follows up on every other outcome. A job is a piece of work that we redirected, or that has failed.
"""

from __future__ import annotations

from router.front.calls import BASH, task_alike
from router.front.codec import digest
from router.front.config import CLOUD_ROUTE, EXPENSIVE, LOCAL_ROUTE
from router.front.events import OUR_OPENING, BatchEnded, Failure, Finished, NotRun, Proposed
from router.front.failures import UNKNOWN_ERROR, error_signature, failure_of, has_failed_on_quoting
from router.front.memory import (
    BREAKER,
    COUNTS,
    MAX_ENTRIES,
    PENDING,
    REGISTRY_ENTRY,
    RESTING,
    file_target,
    stored_registry,
)
from router.front.paths import absolute
from router.front.store import add_bounded, conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from router.front.calls import ToolCall
    from router.front.context import Context
    from router.front.events import Event
    from router.model.checks import Checks
    from router.model.memory import AgentRecord, Fix, JobRecord, Pending, RegistryEntry

MAX_TOOLS = 100  # The registry keeps this many tools.
MAX_PER_TOOL = 8  # For each tool, it keeps this many tasks, fixes and tools that came next.
_MAX_ARGUMENTS = 24
_MAX_ARGUMENT_NAME = 64
_BATCHES_TO_FORGET_A_JOB = 30
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()'\"", " "))
# These failures say nothing about how well a tool works, so the registry doesn't count them.
_NOT_THE_TOOLS_FAULT = ("absent", "unread", "refused", "folder-refused")


class Outcome:
    """A call that has ended, with its failure if it had one, and the jobs that it was an attempt at."""

    __slots__ = (
        "call", "compound", "entry", "failure", "follows_redirect", "group", "jobs", "obstacle", "rewrite",
        "route", "targets", "task", "text",
    )  # fmt: skip

    def __init__(self, call: ToolCall, text: str, failure: Failure | None, context: Context) -> None:
        config = context.config
        self.call = call.read(config, context.request.cwd)
        self.text = text
        self.failure = failure
        self.group = config.group_of(call.tool)
        self.task = ""  # The task that the registry counts the call under.
        self.entry: RegistryEntry | None = None  # The tool's entry in the registry, if it counts the call.

        pending = context.memory.agent["pending"].get(call.id) or conform({}, PENDING)
        self.obstacle = ""  # Why a command that we chose could not run, once the engine has found that.
        self.rewrite: Pending | None = None  # What we noted when we rewrote the call, if we did.
        if pending["action"] == "rewrite":
            self.rewrite = pending
        self.route = pending["route"]
        self.compound = pending["compound"]
        self.targets = list(pending["targets"])
        # An edit that passed has left no pending record, so its own files are its targets.
        is_edit = call.path and config.tool(call.tool)["role"] == "editor"
        is_cloud_tool = call.server and config.system_of(call.server)
        if is_edit and not is_cloud_tool and not context.place.is_scratch(call.path):
            self.route = self.route or LOCAL_ROUTE
            paths = [call.path, *(absolute(path, context.request.cwd) for path in call.more_paths)]
            self.targets += map(file_target, paths)
        self.find_jobs(context.memory.agent, self._may_be_about_file)

    @property
    def is_exit_code(self) -> bool:
        """Whether the command itself failed, and not the shell tool that ran it."""
        return self.group == BASH and self.failure is not None and self.failure.kind == "mistake"

    def find_jobs(self, agent: AgentRecord, may_be_about: Callable[[str, JobRecord], bool]) -> None:
        """Set `jobs` to the call's own jobs, or else to those of the oldest redirect that named its tool.

        `may_be_about` takes a job's target and record, and says whether this call may be about that job.
        """
        unfinished = {target: job for target, job in agent["jobs"].items() if job["state"] != "done"}
        if self.rewrite:
            unfinished = {}  # We chose this call, so it follows no redirect.
        own = {target: unfinished[target] for target in self.targets if target in unfinished}
        self.jobs: dict[str, JobRecord] = {}
        for target, job in own.items():
            # Another spelling of the redirected command is no attempt at the replacement that we named.
            if self.group != BASH or not job["named"]["command"] or self._runs(job["named"]["command"]):
                self.jobs[target] = job
        if not own:
            self.jobs = self._jobs_that_named_this(unfinished, may_be_about)
        self.follows_redirect = any(
            job["state"] == "waiting" and job["named"]["group"] == self.group for job in self.jobs.values()
        )

    def _jobs_that_named_this(
        self, jobs: dict[str, JobRecord], may_be_about: Callable[[str, JobRecord], bool]
    ) -> dict[str, JobRecord]:
        oldest: dict[str, JobRecord] = {}
        for target, job in jobs.items():
            if job["named"]["group"] != self.group:
                continue
            if self.group == BASH:
                is_attempt = self._runs(job["named"]["command"])
            else:
                is_attempt = may_be_about(target, job)
            if is_attempt and all(job["call"] == other["call"] for other in oldest.values()):
                oldest[target] = job
        return oldest

    def _may_be_about_file(self, target: str, job: JobRecord) -> bool:
        return not self.call.path or job["path"] in ("", self.call.path)

    def _runs(self, replacement: str) -> bool:
        """Look for a replacement's first two words, flags aside.

        Parsing would be too slow after every call.
        """
        wanted = [word for word in replacement.translate(_SEPARATORS).split() if not word.startswith("-")]
        return bool(wanted) and set(self.call.command.translate(_SEPARATORS).split()).issuperset(wanted[:2])


def on_ended(event: Event, context: Context) -> None:
    """Handle the end of a call, or of a batch of calls."""
    if isinstance(event, Finished):
        _on_finished(event, context)
    elif isinstance(event, NotRun):
        _on_not_run(event, context)
    elif isinstance(event, BatchEnded):
        count_batch(event.calls, context)
        close_batch(context)


def catch_up(event: Event, context: Context) -> None:
    """Count what this host reports by no event: calls that have failed, and the end of a batch."""
    agent = context.memory.agent
    for failed in context.host.unreported_failures(context.request):
        if digest(failed.call.id) not in agent["counted"]:
            _on_finished(failed, context)

    batch = context.request.caller.batch
    if isinstance(event, Proposed) and batch and batch != agent["batchName"]:
        close_batch(context)
        agent["batchName"] = batch
    if isinstance(event, Proposed | Finished) and not event.call.id and agent["batchName"]:
        # The host gives no id, so we make one that is the same before and after the call.
        event.call.id = digest(event.call.fingerprint() + agent["batchName"])


def _on_finished(event: Finished, context: Context) -> None:
    failure = failure_of(event, context)
    if held := context.memory.agent["held"]:
        # Some hosts take advice about a call only after the call has run.
        context.reply.context.append(held.pop(event.call.fingerprint(), ""))
    count_outcome(event.call, event.text, failure, context, event.result)


def _on_not_run(event: NotRun, context: Context) -> None:
    failure = context.host.own_failure(event.text, context.config)
    if event.is_refusal and not (failure and failure.kind == "refused"):
        failure = Failure("refused", "a rule or a hook refused it")

    group = context.config.group_of(event.call.tool)
    jobs = context.memory.agent["jobs"].values()
    is_named = any(job["named"]["group"] == group and job["state"] != "done" for job in jobs)
    pending = context.memory.agent["pending"].get(event.call.id)
    is_rewritten = pending is not None and pending["action"] == "rewrite"
    if not failure and (is_named or is_rewritten):
        # We chose this call, and a protection may have stopped it.
        # So we must name no other tool in its place.
        failure = Failure("absent", "the host did not run it")
        if event.call.server:
            failure.kind = "refused"  # For an MCP tool, "absent" would move the job on to the next tool.
    if failure:
        count_outcome(event.call, event.text, failure, context)
    else:
        _note_for_checks(event.call, "", Failure("absent", "the host did not run it"), context)


def _note_for_checks(call: ToolCall, text: str, failure: Failure | None, context: Context) -> None:
    checks = context.config.checks
    if checks and _may_bear_on_checks(call.read(context.config, context.request.cwd), checks, context):
        from router.front.checks import note_end  # Only a config with an `after` rule needs it.

        note_end(call, text, failure, checks, context)


def _may_bear_on_checks(call: ToolCall, checks: Checks, context: Context) -> bool:
    """Return False for an ordinary call, without loading the word test."""
    config = context.config
    if not call.command:
        is_editor = config.tool(call.tool)["role"] == "editor"
        return is_editor or config.covers(checks["changing_tools"], call.tool)
    # A command hook sees every command of the host's own shell start, and notes those that matter.
    # The plugin lets some through unseen, and another host may name a call differently at its end.
    is_plugin = context.request.ask_host is not None
    if call.tool != BASH or is_plugin or not context.host.abilities.reports_every_end:
        return True
    return context.memory.key_of(call) in context.memory.session["started"]


def count_batch(calls: list[Finished], context: Context) -> None:
    """Count the calls of a batch that had no event of their own.

    A built-in tool's success has none, because that would cost a process for each call.
    """
    agent = context.memory.agent
    for ended in [ended for ended in calls if digest(ended.call.id) not in agent["counted"]]:
        if _was_redirected(ended, context):
            continue
        if context.host.has_succeeded(ended.call, ended.text, context.config):
            _on_finished(ended, context)
        else:
            _on_not_run(NotRun(ended.call, ended.text), context)


def _was_redirected(ended: Finished, context: Context) -> bool:
    if pending := context.memory.agent["pending"].get(ended.call.id):
        return pending["action"] == "redirect"
    # A very large batch pushes its first calls out of `pending`, but their results still show our message.
    return OUR_OPENING in ended.text[:200] and bool(context.host.own_failure(ended.text, context.config))


def close_batch(context: Context) -> None:
    """End the agent's batch, in its own record and in the session's record of checks."""
    end_batch(context.memory.agent)
    if context.config.checks:
        give_up_on_started_calls(context)


def give_up_on_started_calls(context: Context) -> None:
    """The agent has moved on, so a call of its that has not ended was most likely refused.

    Its times are kept, because a long command may still end later.
    """
    agent = digest(context.request.caller.agent)
    for started in context.memory.session["started"].values():
        if started["agent"] == agent:
            started["isUnderWay"] = False


def end_batch(agent: AgentRecord) -> None:
    """Forget old jobs and finished ones.

    A finished job was kept so that the rest of their batch would pass.
    """
    too_old = agent["batch"] - _BATCHES_TO_FORGET_A_JOB
    agent["jobs"] = {
        key: job for key, job in agent["jobs"].items() if job["state"] != "done" and job["batch"] > too_old
    }
    agent["evicted"] = {key: batch for key, batch in agent["evicted"].items() if batch > too_old}
    agent["pending"] = {}
    if agent["jobs"] or agent["evicted"]:
        agent["batch"] += 1


def count_outcome(
    call: ToolCall, text: str, failure: Failure | None, context: Context, result: object = None
) -> bool:
    """Count how a call ended. Return False if another event, or a second install, has counted it already."""
    if call.id and not add_bounded(context.memory.agent["counted"], digest(call.id), MAX_ENTRIES):
        return False
    outcome = Outcome(call, text, failure, context)
    _note_for_checks(call, text, failure, context)
    _note_what_the_agent_can_use(outcome, context)
    if context.config.registry["enabled"] and not (failure and failure.kind in _NOT_THE_TOOLS_FAULT):
        _note_in_registry(outcome, context)
    if _is_ordinary(outcome, context):
        log_outcome(outcome, context)
    else:
        from router.engine.outcomes import follow_up

        follow_up(outcome, result, context)
    return True


def log_outcome(outcome: Outcome, context: Context) -> None:
    jobs = list(outcome.jobs.values())
    route = outcome.route
    if jobs:
        route = jobs[0]["route"]
    context.log(
        {
            "event": "outcome",
            "id": outcome.call.id,
            "tool": outcome.call.tool,
            "tier": context.config.cost(outcome.call.tool),
            "route": route,
            "followed": outcome.follows_redirect or None,
        }
    )
    if outcome.follows_redirect:
        context.records[-1]["redirect"] = jobs[0]["call"]
    context.records[-1]["obstacle"] = outcome.obstacle
    if outcome.failure:
        context.records[-1].update({"failure": outcome.failure.kind, "reason": outcome.failure.reason})
    elif route and not outcome.obstacle and all(job["state"] == "done" for job in jobs):
        context.records[-1]["finished"] = True


def _is_ordinary(outcome: Outcome, context: Context) -> bool:
    """Return whether there is nothing more to remember, and nothing to say."""
    call = outcome.call
    config = context.config
    if outcome.jobs or outcome.rewrite or config.cost(call.tool) == EXPENSIVE:
        return False
    if outcome.failure:
        return _is_plain_exit_code(outcome, outcome.failure, context)
    if outcome.entry and outcome.task in outcome.entry["streaks"]:
        return False
    if not call.server:
        return True
    if config.system_of(call.server) or config.is_distilled(call.tool):
        return False
    server = context.memory.health["servers"].get(call.server)
    if not server or server["folders"] or context.request.caller.session in server["sessions"]:
        return False
    return server["breaker"] == conform({}, BREAKER)


def _is_plain_exit_code(outcome: Outcome, failure: Failure, context: Context) -> bool:
    """A failing test or build is ordinary work, unless it was a cloud write or we know what mends it."""
    call = outcome.call
    if not outcome.is_exit_code or failure.reason != UNKNOWN_ERROR or call.server:
        return False
    if outcome.route == CLOUD_ROUTE or has_failed_on_quoting(call.command, outcome.text):
        return False
    fixes = outcome.entry and outcome.entry["fixes"]
    if fixes and error_signature(outcome.text, call) in fixes:
        return False
    return not context.config.fixes_for(call.tool, outcome.text)


def _note_what_the_agent_can_use(outcome: Outcome, context: Context) -> None:
    """Keep the agent's lists of the tools that have worked for it, and of those that are off for it."""
    call = outcome.call
    failure = outcome.failure
    agent = context.memory.agent
    tool_at_file = f"{outcome.group} {call.path}"
    if failure is None:
        agent["off"].pop(call.tool, None)
        agent["off"].pop(tool_at_file, None)
        if outcome.group == BASH:
            _wake_replacements(call.command, agent)
        if not context.config.tool(call.tool)["standard"]:
            add_bounded(agent["worked"], call.tool, MAX_ENTRIES)
    elif failure.kind in ("absent", "refused"):
        # A refusal of one file or one command says nothing about a built-in tool's other calls.
        if call.server or failure.is_tool_missing:
            put_bounded(agent["off"], call.tool, failure.reason, MAX_ENTRIES)
        elif call.path and not call.command:
            put_bounded(agent["off"], tool_at_file, failure.reason, MAX_ENTRIES)


def _wake_replacements(command: str, agent: AgentRecord) -> None:
    """A replacement that could not run earlier may be named again, now that it has worked."""
    if any(mark in command for mark in ";|\n"):
        return  # The command's status may be that of its last part.
    for key in list(agent["off"]):
        if key.startswith(RESTING) and f"{command} ".startswith(f"{key.removeprefix(RESTING)} "):
            del agent["off"][key]


def _note_in_registry(outcome: Outcome, context: Context) -> None:
    """Count the call in the registry, which outlasts the session. It holds names, and never values."""
    tool = context.config.canonical(outcome.call.tool)
    tools = stored_registry(context.memory.store)
    entry = outcome.entry = conform(tools.get(tool), REGISTRY_ENTRY)
    put_bounded(tools, tool, entry, MAX_TOOLS)
    is_success = outcome.failure is None
    entry["calls"] += 1
    entry["successes"] += is_success

    outcome.task = _task_of(outcome.call, context)
    if outcome.task:
        counts = entry["tasks"].get(outcome.task) or COUNTS.copy()
        put_bounded(entry["tasks"], outcome.task, counts, MAX_PER_TOOL)
        counts["calls"] += 1
        counts["successes"] += is_success
    if is_success:
        _note_sequence(tool, tools, context.memory.agent)
        _note_fix(outcome.call, tool, entry, context.memory.agent)


def _task_of(call: ToolCall, context: Context) -> str:
    if call.command:
        start = call.command[:100].strip() + " "
        for task, programs in context.config.tool(BASH)["programs"].items():
            if any(start.startswith(f"{program} ") for program in programs):
                return task
    entry = context.config.tool(call.tool)
    if len(entry["capabilities"]) > 1 and len(entry["arguments"]) > 1:
        return task_alike(entry, call.task)
    return next(iter(entry["capabilities"]), "")


def _note_sequence(tool: str, tools: dict[str, object], agent: AgentRecord) -> None:
    """Count that `tool` came right after the agent's previous tool."""
    previous = agent["previous"]
    agent["previous"] = tool
    if previous not in tools or previous == tool:
        return
    entry = tools[previous] = conform(tools[previous], REGISTRY_ENTRY)
    followers = entry["next"]
    if tool not in followers and len(followers) >= MAX_PER_TOOL:
        rarest = min(followers, key=followers.__getitem__)
        del followers[rarest]
    followers[tool] = followers.get(tool, 0) + 1


def _note_fix(call: ToolCall, tool: str, entry: RegistryEntry, agent: AgentRecord) -> None:
    """If the tool's last call was a mistake, remember which arguments the agent added or left out."""
    mistake = agent["lastErrors"].pop(tool, None)
    if not mistake:
        return
    names = argument_names(call)
    fix: Fix = {
        "added": [name for name in names if name not in mistake["arguments"]],
        "removed": [name for name in mistake["arguments"] if name not in names],
    }
    if fix["added"] or fix["removed"]:
        put_bounded(entry["fixes"], mistake["error"], fix, MAX_PER_TOOL)


def argument_names(call: ToolCall) -> list[str]:
    """Return the keys of the call's input that look like names. Any other key may be a value in disguise."""
    names = [name for name in call.input if name.replace("-", "_").isidentifier()]
    return sorted(name for name in names if len(name) <= _MAX_ARGUMENT_NAME)[:_MAX_ARGUMENTS]
