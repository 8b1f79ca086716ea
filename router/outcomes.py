"""One finished call: update health and its jobs, and say what to do if it failed."""

from __future__ import annotations

from router.base.codec import digest
from router.classify.call import named_path, shell_command
from router.config.compiled import BUILT_IN_ROUTES
from router.policy import progress
from router.policy.decision import ABSENT, MISTAKE, REDIRECT, REFUSED
from router.state.memory import MAX_ENTRIES, PENDING, file_target
from router.state.store import add_bounded, conform, put_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.base.codec import Json
    from router.classify.call import ToolCall
    from router.classify.systems import Operation
    from router.health.kinds import Failure
    from router.host.payload import Reply
    from router.world import World


class Outcome:
    """A call with its result, and the jobs that it was an attempt at."""

    __slots__ = ("call", "compound", "failure", "jobs", "operation", "path", "route", "rung", "text")

    def __init__(self, call: ToolCall, text: str, failure: Failure | None, world: World) -> None:
        config = world.config
        pending = world.agent["pending"].get(call.id) or conform({}, PENDING)
        self.call = call
        self.text = text
        self.failure = failure
        self.rung = config.rung_of(call.tool)
        self.route: str = pending["route"]
        self.compound: bool = pending["compound"]
        self.path = named_path(call, config, world.caller.cwd)
        self.operation: Operation | None = None
        targets = list(pending["targets"])
        if call.server and (system := config.system_of(call.server)):
            from router.classify.systems import tool_operation

            self.operation = tool_operation(call, system)
        elif (
            self.path and config.tool(call.tool)["role"] == "editor" and not world.place.is_scratch(self.path)
        ):
            self.route = self.route or BUILT_IN_ROUTES["local-modify"]
            targets.append(file_target(self.path))
        self.jobs: dict[str, Json] = progress.jobs_attempted(world.agent, self.rung, targets, self._may_serve)

    @property
    def is_exit_code(self) -> bool:
        """Whether the failure is a command's own, and not its shell's."""
        return self.rung == "Bash" and self.failure is not None and self.failure.kind == MISTAKE

    def _may_serve(self, target: str, job: Json) -> bool:
        """False when the call is plainly about another file or object than the job."""
        if self.operation and self.operation.id:
            return self.operation.may_be(target)
        return not self.path or job["path"] in ("", self.path)


def was_redirected(call: ToolCall, world: World) -> bool:
    pending = world.agent["pending"].get(call.id)
    return bool(pending and pending["action"] == REDIRECT)


def settle(call: ToolCall, text: str, failure: Failure | None, world: World, reply: Reply) -> Outcome | None:
    """None when this call's outcome has been counted already, by another event or a second install."""
    if call.id and not add_bounded(world.agent["settled"], digest(call.id), MAX_ENTRIES):
        return None
    outcome = Outcome(call, text, failure, world)
    _update_health(outcome, world)
    if outcome.operation and outcome.operation.verb == "read" and outcome.operation.stored is not None:
        _keep_copy(outcome, outcome.operation, world, reply)
    followed = any(job["waiting"] and job["invited"]["rung"] == outcome.rung for job in outcome.jobs.values())
    route = next((job["route"] for job in outcome.jobs.values()), outcome.route)
    if failure:
        reply.context.append(_after_failure(outcome, failure, world))
    else:
        for job in outcome.jobs.values():
            step = progress.note_attempt(world.agent, job, outcome.rung)
            progress.note_success(job, call, outcome.rung, step)
    finished = route and not failure and all(job["done"] for job in outcome.jobs.values())
    world.log(
        "outcome",
        id=call.id,
        tool=call.tool,
        tier=world.config.cost(call.tool),
        failure=failure and failure.kind,
        reason=failure and failure.reason,
        route=route,
        followed=followed or None,
        finished=finished or None,
    )
    return outcome


def _after_failure(outcome: Outcome, failure: Failure, world: World) -> str:
    if outcome.is_exit_code:
        from router.quoting import quoting_advice

        if advice := quoting_advice(shell_command(outcome.call, world.config), outcome.text, world):
            return advice
        # An exit code says nothing of the job, unless that was a cloud write or this was the last way left.
        is_last_way = not outcome.compound and any(
            job["redirected"] and job["failed"] for job in outcome.jobs.values()
        )
        if outcome.route != BUILT_IN_ROUTES["cloud-modify"] and not is_last_way:
            return ""
    from router.recovery import recover

    return recover(outcome, failure, world)


def _update_health(outcome: Outcome, world: World) -> None:
    call, failure, memory = outcome.call, outcome.failure, world.agent
    if failure is None:
        memory["off"].pop(call.tool, None)
        memory["off"].pop(f"{outcome.rung} {outcome.path}", None)
        if not world.config.tool(call.tool)["standard"]:
            add_bounded(memory["worked"], call.tool, MAX_ENTRIES)
    elif failure.kind in (ABSENT, REFUSED):
        # Saying no to one path or one command says nothing of a built-in's other calls.
        if call.server or "No such tool" in failure.reason:
            put_bounded(memory["off"], call.tool, failure.reason, MAX_ENTRIES)
        elif outcome.path and not shell_command(call, world.config):
            put_bounded(memory["off"], f"{outcome.rung} {outcome.path}", failure.reason, MAX_ENTRIES)
    if call.server and (failure is None or failure.kind not in (MISTAKE, ABSENT, REFUSED)):
        _update_breaker(call.server, failure, world)


def _update_breaker(server: str, failure: Failure | None, world: World) -> None:
    from router.health import breaker
    from router.health.cache import server_entry

    record, session = server_entry(world.health, server)["breaker"], world.caller.id
    before = breaker.state(record, session, world.now)
    if failure:
        breaker.note_failure(record, failure.kind, failure.reason, session, world.now)
    else:
        breaker.note_success(record)
    if (after := breaker.state(record, session, world.now)) != before:
        world.log("health", server=server, state=after, reason=failure and failure.reason)


def _keep_copy(outcome: Outcome, operation: Operation, world: World, reply: Reply) -> None:
    """Trying to read a stored definition whole meets the prerequisite; what comes back is saved."""
    from router.cloud.reads import keep_reply
    from router.policy.downloads import note_read

    note_read(world.session, outcome.call, operation, outcome.jobs)
    route = world.config["routes"][BUILT_IN_ROUTES["cloud-modify"]]
    if outcome.failure or not route["downloadFirst"] or world.is_quiet(route):
        return
    try:
        message = keep_reply(outcome.call, operation, outcome.text, world.copies_folder(), world.now)
    except OSError as error:
        world.log("error", reason=f"could not save a copy: {type(error).__name__}")
        what = f"{operation.noun} {operation.id}"
        message = f"no copy of {what} could be saved; keep one yourself before changing it."
    reply.context.append(f"tool-router: {message}")
