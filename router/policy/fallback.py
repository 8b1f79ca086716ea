"""What the agent is told, at once, when a tool fails at a job."""

from __future__ import annotations

from router.model.kinds import (
    ABSENT,
    ASK_STEP,
    AUTH,
    DOWNLOAD_STEP,
    FOLDER_REFUSED,
    HEALTHY,
    MISTAKE,
    RATE_LIMIT,
    TRANSPORT,
)
from router.model.tools import split_tool
from router.policy.ladder import why_not_again
from router.policy.messages import loading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.memory import JobView, Option
    from router.model.sets import FailureKind
    from router.policy.facts import Facts

MAX_FAILED_TOOLS = 3
READ_BACK = "The write may have gone through: read it back before any retry."
_REMEDIES: dict[FailureKind, str] = {
    RATE_LIMIT: "Wait before you use it again.",
    FOLDER_REFUSED: "Its server doesn't work in that folder, so don't try it there again.",
    AUTH: "Tell the user to sign in to it again, or to check its key and quota.",
}
_NEEDS: dict[FailureKind, str] = {
    MISTAKE: "input that {} accepts",
    TRANSPORT: "a running server for {}",
    RATE_LIMIT: "a wait for {}",
    AUTH: "a new sign-in, key or quota for {}",
    ABSENT: "access to {}",
    FOLDER_REFUSED: "access to that folder for {}",
}


def retry_message(tool: str, reason: str) -> str:
    return (
        f"tool-router: {tool} works, but rejected this call ({reason}). "
        "Fix the arguments and try it once more."
    )


def refused_command_message(tool: str, reason: str) -> str:
    return (
        f"tool-router: {tool} won't run this command ({reason}). Your own call will not be redirected again."
    )


def read_first_message(tool: str) -> str:
    return f"tool-router: {tool} works, but needs the file read first. Read it, then {tool} again."


def next_way(
    tool: str,
    kind: FailureKind,
    reason: str,
    may_have_written: bool,
    target: str,
    record: JobView,
    facts: Facts,
) -> tuple[str, Option | None]:
    """The message, and the rung that it names."""
    is_built_in = not split_tool(tool)[0]
    sentences = [
        f"tool-router: {facts.host.spell(tool)} failed ({reason}).",
        READ_BACK if may_have_written else "",
        _REMEDIES.get(kind, ""),
    ]
    option = None
    if len(record["failed"]) >= MAX_FAILED_TOOLS:
        sentences.append(_report(record, facts))
    elif record["state"] == "released" and kind == ABSENT and is_built_in:
        sentences.append("Your own call will not be redirected again.")
    elif option := _first_usable(target, record, facts):
        choice = "Correct the call, or use" if kind == MISTAKE and is_built_in else "Use"
        deferred = facts.roster.health_of(option["tool"], target).deferred
        named = facts.host.spell(option["tool"])
        sentences += [f"{choice} {named} for this job; it will go through.", option["how"]]
        sentences.append(loading(option["tool"], deferred, facts))
    else:
        opening = "Unless you can correct the call, no" if kind == MISTAKE else "No"
        sentences.append(f"{opening} other way is left. {_last_resort(record, facts)}")
    return " ".join(filter(None, sentences)), option


def _first_usable(target: str, record: JobView, facts: Facts) -> Option | None:
    route = facts.config.routes.get(record["route"])
    paths = [record["path"]] if record["path"] else []
    for option in record["options"]:
        tool = option["tool"]
        if option["step"] in (ASK_STEP, DOWNLOAD_STEP) or why_not_again(tool, [target], paths, route, facts):
            continue
        if facts.roster.health_of(tool, target).state == HEALTHY:
            return option
    return None


def _last_resort(record: JobView, facts: Facts) -> str:
    ask = next((option for option in record["options"] if option["step"] == ASK_STEP), None)
    request = f" {ask['how']}" if ask and ask["how"] else " what to do"
    if ask and ask["tool"] and (health := facts.roster.health_of(ask["tool"])).state == HEALTHY:
        return f"Use {facts.host.spell(health.name)} to ask the user{request}."
    return f"Nobody can be asked now, so stop and report. In the report, ask the user{request}."


def _report(record: JobView, facts: Facts) -> str:
    failed = [(facts.host.spell(tool), failure) for tool, failure in record["failed"].items()]
    tried = "; ".join(f"{tool} ({failure['reason']})" for tool, failure in failed)
    needs = ", or ".join(
        _NEEDS[failure["kind"]].format(tool) for tool, failure in failed if failure["kind"] in _NEEDS
    )
    return (
        f"Three ways have now failed, so report to the user. Tried: {tried}. Needed: {needs}. "
        "This job will not be redirected again."
    )
