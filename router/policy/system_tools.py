"""Picks the MCP tools of a cloud system that can do an operation, with their arguments, for `CloudJob`."""

from __future__ import annotations

from router.front.calls import Arguments, split_tool
from router.front.shell.options import Options
from router.front.systems import Operation
from router.front.work import CloudWork
from router.policy.job import MAX_BLOCKED_BYTES, Job, cannot
from router.rules.cloud_commands import carried_values
from router.rules.translator import Refusal, fill_input, has_slots_for

# The arguments that are known, and the names of those that the agent must add.
PartialCall = tuple[Arguments, list[str]]

_CURL_VALUED = "-X --request -H --header -d --data --json"
_CURL_WITHOUT_BODY = "-X --request -H --header -s --silent -S --show-error -f --fail -L --location -i".split()


def calls_for(operation: Operation, names: list[str], work: CloudWork, job: Job) -> dict[str, PartialCall]:
    """Return a call for each tool that can do the operation. Raises Skip if none can.

    `names` are the server's tools that this agent has.
    """
    tools = operation.tools_among(names)
    if not tools:
        what = f"{operation.verb} {operation.noun}".strip() or "this call"
        raise cannot(f"the {operation.system['title']} server lists no tool for {what}")
    if work.via != "mcp" and operation.entry["forms"]:
        return _translated_calls(operation, tools, names, work, job)
    if work.via != "mcp" and operation.system["carry"]["listedOnly"] and not operation.entry["tools"]:
        raise cannot("this command is not known to carry over")
    calls = {tool: _call_by_id(operation, tool, names) for tool in tools}
    if operation.verb in ("read", "delete") or work.via != "http" or _sends_nothing(job):
        return calls
    # Where the id is all that a tool takes, the request's body would be lost.
    calls = {tool: (known, missing) for tool, (known, missing) in calls.items() if missing or not known}
    if not calls:
        raise cannot("the tool would drop what the request sends")
    return calls


def _translated_calls(
    operation: Operation, tools: list[str], names: list[str], work: CloudWork, job: Job
) -> dict[str, PartialCall]:
    """Return the calls for an operation that has forms, by which all that the command sends carries over."""
    try:
        values = carried_values(work, operation, job, MAX_BLOCKED_BYTES)
    except Refusal as refusal:
        raise cannot(str(refusal)) from None
    calls: dict[str, PartialCall] = {}
    for tool in tools:
        template = operation.input_of(tool, names)
        if template and has_slots_for(template, values):
            calls[tool] = fill_input(template, values)
        elif not template and split_tool(tool)[1] in operation.entry["tools"]:
            calls[tool] = {}, []
    if not calls:
        raise cannot("the server's tool would drop a part of it")
    return calls


def _call_by_id(operation: Operation, tool: str, names: list[str]) -> PartialCall:
    """Return a call in which at most the id of the object is known."""
    if not operation.shown_id:
        return {}, []
    if template := operation.input_of(tool, names):
        return fill_input(template, {"id": operation.id})
    if not operation.stored or operation.entry["inputs"]:
        return {}, []
    arguments = {operation.stored["idArgument"]: operation.id}
    if operation.verb in ("read", "delete"):
        return arguments, []
    return arguments, ["the change itself"]


def _sends_nothing(job: Job) -> bool:
    """Return whether the request plainly has no body and no query."""
    for command in job.analysis.commands:
        if command.program == job.program == "curl":
            options = Options(command.words, _CURL_VALUED)
            has_no_body = all(flag.name in _CURL_WITHOUT_BODY or flag.value == "{}" for flag in options.flags)
            return has_no_body and "?" not in "".join(options.operands)
    return False
