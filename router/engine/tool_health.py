"""Learn from outcomes which tools we must not name for a while.

There are three kinds of lesson. A server's breaker opens when the server is down. A tool rests when it keeps
failing at one task. And a server may refuse a folder or a command.
"""

from __future__ import annotations

from router.front.calls import BASH, SYSTEM_MCP, ToolCall, split_tool
from router.front.codec import as_text
from router.front.config import Config
from router.front.context import Context
from router.front.events import Failure
from router.front.memory import BREAKER, MAX_ENTRIES, MAX_SERVERS, server_record
from router.front.outcomes import MAX_PER_TOOL, Outcome
from router.front.paths import absolute, is_inside, parent
from router.front.store import conform, put_bounded
from router.health import breaker
from router.health.breaker import FAILURES_TO_REST, LONGEST_REST, REST_STEP_SECONDS
from router.model.memory import Breaker, FolderRefusal, HealthRecord, RegistryEntry, ServerRecord

_MAX_SESSIONS = 16
_MAX_FOLDERS = 32


def kept_server_record(health: HealthRecord, server: str) -> ServerRecord:
    """Return a server's record for changing it. If there is none, one is added."""
    if server not in health["servers"]:
        put_bounded(health["servers"], server, server_record(health, server), MAX_SERVERS)
    return health["servers"][server]


def start_trial(tool: str, target: str, context: Context) -> None:
    """Naming a server whose breaker is half open, or a tool whose rest is over, uses up its one trial."""
    health = context.memory.health
    session = context.request.caller.session
    if server := health["servers"].get(split_tool(tool)[0]):
        for record in breaker.of_server(server, session):
            breaker.start_trial(record, session, target, context.now)
    for rest in health["rests"].get(context.config.canonical(tool), {}).values():
        breaker.start_trial(rest, session, target, context.now, LONGEST_REST)


def update_server(outcome: Outcome, context: Context) -> None:
    """Note what an MCP tool's outcome shows about its server."""
    failure = outcome.failure
    if failure is None:
        _update_breaker(outcome.call.server, None, context)
        _forget_folder_refusals(outcome.call, context)
    elif failure.kind in ("transport", "rate-limit", "auth"):
        _update_breaker(outcome.call.server, failure, context)
    elif failure.kind == "folder-refused":
        _note_folder_refusal(outcome, failure, context)
    elif failure.kind == "command-refused":
        for job in outcome.jobs.values():
            for fingerprint in job["redirected"]:
                key = f"{outcome.group} {fingerprint}"
                put_bounded(context.memory.agent["off"], key, failure.reason, MAX_ENTRIES)


def _update_breaker(server: str, failure: Failure | None, context: Context) -> None:
    record = kept_server_record(context.memory.health, server)
    session = context.request.caller.session
    before = breaker.worst_state(record, session, context.now)
    reason = ""
    if failure:
        reason = failure.reason
        at_fault = _breaker_at_fault(server, record, failure, context)
        breaker.note_failure(at_fault, failure.kind, reason, session, context.now)
    else:
        breaker.note_success(record["breaker"])
        record["sessions"].pop(session, None)
    after = breaker.worst_state(record, session, context.now)
    if after != before:
        context.log({"event": "health", "server": server, "state": after, "reason": reason})


def _breaker_at_fault(server: str, record: ServerRecord, failure: Failure, context: Context) -> Breaker:
    """Each session starts its own process of a local server, so one that dies says nothing of the others."""
    if failure.kind != "transport":
        return record["breaker"]
    if any(each.key == server and each.spec.get("url") for each in context.facts.host.servers):
        return record["breaker"]
    session = context.request.caller.session
    own = conform(record["sessions"].get(session), BREAKER)
    put_bounded(record["sessions"], session, own, _MAX_SESSIONS)
    return own


def update_streak(outcome: Outcome, context: Context) -> bool:
    """Count a tool's failures in a row at a task, or end them. Return whether this failure rests the tool."""
    entry = outcome.entry
    if entry is None:
        return False
    if outcome.failure is None:
        if outcome.task in entry["streaks"]:
            _end_streak(outcome, entry, context)
        return False
    # An exit code is the command's own, and a built-in tool that the agent chose and got wrong is no news.
    if outcome.call.server or (outcome.follows_redirect and outcome.group != BASH):
        return _extend_streak(outcome, outcome.failure, entry, context)
    return False


def _extend_streak(outcome: Outcome, failure: Failure, entry: RegistryEntry, context: Context) -> bool:
    call = outcome.call
    # The breaker holds back a server that is down, so only the tool's own error starts a rest.
    is_own_error = failure.kind in ("mistake", "command-refused")
    if is_own_error:
        put_bounded(entry["streaks"], outcome.task, entry["streaks"].get(outcome.task, 0) + 1, MAX_PER_TOOL)
    count = entry["streaks"].get(outcome.task, 0)
    if server := context.memory.health["servers"].get(call.server):
        count += sum(each["failures"] for each in breaker.of_server(server, context.request.caller.session))
    if count < FAILURES_TO_REST:
        return False

    at_task = f" at {outcome.task}" if outcome.task else ""
    if is_own_error:
        _rest(
            outcome,
            count,
            f"it rests after failing{at_task} {count} times running ({failure.reason})",
            context,
        )
    if _is_on_a_route(call, context.config):
        context.tell_once(
            f"tool-router: {call.tool} has failed{at_task} {FAILURES_TO_REST} times running, so it rests: "
            "it is named again after a trial succeeds. See `tool-router show-health`."
        )
    return is_own_error


def _rest(outcome: Outcome, count: int, reason: str, context: Context) -> None:
    rests = context.memory.health["rests"]
    tool = context.config.canonical(outcome.call.tool)
    put_bounded(rests, tool, rests.get(tool, {}), MAX_SERVERS)
    rest = conform(rests[tool].get(outcome.task), BREAKER)
    put_bounded(rests[tool], outcome.task, rest, MAX_PER_TOOL)
    was_resting = breaker.seconds_left(rest, context.now, LONGEST_REST)
    rest.update({"failures": count, "reason": reason})
    breaker.trip(rest, context.now, REST_STEP_SECONDS, LONGEST_REST)
    if not was_resting:
        context.log({"event": "health", "server": outcome.call.tool, "state": "open", "reason": reason})


def _end_streak(outcome: Outcome, entry: RegistryEntry, context: Context) -> None:
    del entry["streaks"][outcome.task]
    rests = context.memory.health["rests"]
    tool = context.config.canonical(outcome.call.tool)
    if rests.get(tool, {}).pop(outcome.task, None):
        context.log({"event": "health", "server": outcome.call.tool, "state": "closed"})
    if not rests.get(tool):
        rests.pop(tool, None)


def _is_on_a_route(call: ToolCall, config: Config) -> bool:
    """Return whether any route may name this tool, so that its rest changes a redirect."""
    named = [
        tool for route in config.routes.values() for rung in route["preferences"] for tool in rung["tools"]
    ]
    if config.covers(named, call.tool):
        return True
    return bool(call.server and SYSTEM_MCP in named and config.system_of(call.server))


def _note_folder_refusal(outcome: Outcome, failure: Failure, context: Context) -> None:
    server = outcome.call.server
    disk = context.facts.disk
    project = disk.real_path(context.request.folders.project)
    path = _refused_path(outcome)
    if not path or not is_inside(disk.real_path(path), project):
        return  # We name no MCP tool outside the project, so a refusal there teaches nothing.
    path = disk.real_path(path)

    allowed = _allowed_folders(outcome, project, context)
    if allowed is not None and not any(is_inside(path, folder) for folder in allowed):
        # The server has listed where it works, so the rest of the project is off too.
        folder = project
        exceptions = [inner for inner in allowed if is_inside(inner, project)][:_MAX_FOLDERS]
    else:
        folder = path if disk.is_folder(path) else parent(path)
        exceptions = []
    refusal: FolderRefusal = {"at": context.now, "reason": failure.reason, "allowed": exceptions}
    record = kept_server_record(context.memory.health, server)
    record["folders"] = breaker.current_refusals(record["folders"], context.now)
    put_bounded(record["folders"], folder, refusal, _MAX_FOLDERS)
    context.tell_once(
        f"tool-router: {server} refuses to work in {folder} ({failure.reason}), so it is not named there. "
        "To use it, allow that folder in the server's own settings, then run `tool-router clear-registry`."
    )


def _refused_path(outcome: Outcome) -> str:
    """Return the call's file, or else the argument that the refusal quotes."""
    if outcome.call.path:
        return outcome.call.path
    for value in map(as_text, outcome.call.input.values()):
        if value.startswith("/") and value in outcome.text:
            return value
    return ""


def _allowed_folders(outcome: Outcome, project: str, context: Context) -> list[str] | None:
    """Return the folders that a refusal lists as the server's only ones, or None if it lists none."""
    entry = context.config.servers.get(context.config.server_key(outcome.call.server))
    if not entry or not entry["foldersAfter"] or entry["foldersAfter"] not in outcome.text:
        return None
    line = outcome.text.rpartition(entry["foldersAfter"])[2].strip().partition("\n")[0]
    folders = []
    for name in line.split(", "):
        name = name.strip(" '\"")
        if name.startswith("~"):
            name = context.request.folders.home + name[1:]
        folders.append(context.disk.real_path(absolute(name, project)))
    return folders


def _forget_folder_refusals(call: ToolCall, context: Context) -> None:
    """A success in a folder that the server has refused shows that its settings have changed."""
    refusals = context.memory.health["servers"][call.server]["folders"]
    if call.path and refusals:
        path = context.disk.real_path(call.path)
        while folder := breaker.refused_folder(refusals, path, context.now):
            del refusals[folder]
